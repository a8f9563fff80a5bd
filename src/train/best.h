/* best.safetensors: the state at the run's lowest FID or, without weights, SWD.
 *
 * It may be ahead of what a resumed run starts from: after a kill, or when a last iteration between
 * two intervals won. So the best that the checkpoint knows of is kept aside until a checkpoint
 * knows of its successor, and resuming brings it back. */
#ifndef TRAIN_BEST_H
#define TRAIN_BEST_H

#include "io/file.h"
#include "train/recipe.h"

#define BEST_NAME "best.safetensors"

typedef struct {
    char path[PATH_SIZE];
    char aside[2][PATH_SIZE];    /* what an unscheduled score replaced; what a scheduled one did */
    char kind[OPTION_TEXT_SIZE]; /* which the recipe borrows */
    long written;                /* the iteration of the file, or 0 */
    bool ahead;                  /* of the checkpoint, by a scheduled score */
} Best;

bool best_open(Best *best, const char *folder, const RunOptions *own, Error *error);

/* Undoes what came after the checkpoint whose options these are. */
bool best_rewind(const Best *best, const RunOptions *own, Error *error);

/* Writes `state` if its score is the lowest, or the first of its kind. Only a `scheduled` score
 * enters the recipe. */
bool best_consider(Best *best, Recipe *recipe, TensorSet *state, long iteration,
                   const nicegan_scores *scores, bool scheduled, Error *error);

/* A checkpoint has been written. */
void best_settle(Best *best);

#endif
