/* One side of a comparison, whatever it comes from, turned into statistics. */
#ifndef TRAIN_EVAL_SET_H
#define TRAIN_EVAL_SET_H

#include "io/file.h"
#include "metrics/statistics.h"
#include "train/recipe.h"
#include "train/sampler.h"

typedef struct {
    Tape *tape;
    const Inception *inception; /* may be null */
    DataRequest data;           /* for data sets, but for its path; its watcher sees all progress */
    long first;                 /* likewise: at most so many images, unless 0 */
    long count, seed;           /* for generators */
    long batch;                 /* likewise: if not 0, batch norm uses batches of so many */
} Measuring;

/* Metrics call BLAS outside any run of the tape. This holds it to one thread, and checks that it
 * has room, as a run does. It resets the tape. */
bool eval_prepare_blas(Tape *tape, Error *error);

/* Starts as zeros. Close it even after a failure. */
typedef struct {
    enum { SET_DATA, SET_TENSOR, SET_CHECKPOINT, SET_STATISTICS } kind;
    char path[PATH_SIZE];
    long size; /* of its images; 0 for a data set, which can take any */
    TensorSet file;
    Recipe recipe;
    Statistics statistics;
} EvalSet;

/* Tells what `path` is, and reads it unless it is a data set. */
bool eval_set_open(EvalSet *set, const char *path, Error *error);
void eval_set_close(EvalSet *set);

/* Fills set->statistics. Saved ones must suit measuring->inception, unless that is null. */
bool eval_set_measure(EvalSet *set, const Measuring *measuring, Error *error);

/* Each fills the empty `statistics`. If `images` are null, they are read from the path. */
bool eval_measure_data(const Dataset *images, const Measuring *measuring, Statistics *statistics,
                       Error *error);
bool eval_measure_sampler(Sampler *sampler, const Measuring *measuring, Statistics *statistics,
                          Error *error);

#endif
