/* What a run measures, and when: SWD and the diagnostics at --eval-every, FID at --fid-every. */
#ifndef TRAIN_MEASURES_H
#define TRAIN_MEASURES_H

#include "method/gan.h"
#include "train/recipe.h"
#include "train/scorer.h"

typedef enum { MEASURE_NOTHING, MEASURE_CHEAP, MEASURE_ALL } MeasureDepth;

/* Starts as zeros. Close it even after a failure. */
typedef struct {
    Dataset seen, unseen; /* for the diagnostics */
    Scorer *cheap, *full; /* without and with Inception; the second may be NULL */
    nicegan_scores scores;
    nicegan_diagnostics diagnostics;
} Measures;

/* Settles the intervals that the user's `options` leave open, by counting multiplications. They
 * depend on the networks and the batch, and on no clock, thread count or length of the run. It
 * follows measures_open. */
bool measures_choose_intervals(Recipe *recipe, Gan *gan, const char *const *options, Error *error);

/* `data` came from `request`. Settles own->eval_dims. */
bool measures_open(Measures *measures, RunOptions *own, const DataRequest *request,
                   const Dataset *data, Tape *tape, Error *error);
void measures_close(Measures *measures);

/* What the intervals ask for after this iteration. Without weights, the cheap measures are all. */
MeasureDepth measures_due(const RunOptions *own, long iteration);

/* Fills `scores` and `diagnostics`. */
bool measures_take(Measures *measures, MeasureDepth depth, Gan *gan, Sampler *sampler,
                   Error *error);

#endif
