/* Scores a run's generator, again and again, against one reference. See docs/metrics.md. */
#ifndef TRAIN_SCORER_H
#define TRAIN_SCORER_H

#include "io/dataset.h"
#include "train/sampler.h"

typedef struct Scorer Scorer;

typedef struct {
    const Dataset *images; /* the reference, or if null: */
    DataRequest reference; /* a data set or saved statistics; `size` is the generator's */
    long reference_count;  /* use only the first so many of its images; 0 is all */
    const char *inception; /* a file of weights, or null for SWD alone */
    long dims;             /* 0: the saved statistics', or else the weights' most */
    long count;            /* samples for each score, from seed 0; at least 2 */
} ScorerRequest;

/* Reads the weights and measures the reference, so nothing in `request` need outlast the call. The
 * tape, which must, gives the kernels and the threads. */
Scorer *scorer_open(const ScorerRequest *request, Tape *tape, Error *error);
void scorer_close(Scorer *scorer); /* takes null */

/* The samples are set A. KID takes one subset of all the images. The scores depend only on the
 * generator, the request and the kernels. */
bool scorer_score(Scorer *scorer, Sampler *sampler, nicegan_scores *scores, Error *error);

/* The work of one score, or of measuring a reference of `count` images, without that of drawing the
 * samples. It is in multiplications as direct convolutions would need them, on any machine. `dims`
 * is 0 for SWD alone. */
double scorer_multiplies(long size, long dims, long count);

/* What ScorerRequest.dims came to; 0 without weights. */
long scorer_dims(const Scorer *scorer);

#endif
