/* How long a preset would take on this machine, without running it. */
#ifndef TRAIN_ESTIMATE_H
#define TRAIN_ESTIMATE_H

#include "train/recipe.h"

/* Multiplications a second. Narrow networks are bound by memory, so they have their own. */
typedef struct {
    double narrow, wide;
} Speeds;

/* Trains two small networks for a moment. */
bool estimate_speeds(Tape *tape, Speeds *speeds, Error *error);

typedef struct {
    long iterations;
    double seconds; /* of one iteration */
    size_t bytes;   /* without the data */
} Estimate;

bool estimate_preset(const Preset *preset, Tape *tape, Speeds speeds, Estimate *estimate,
                     Error *error);

#endif
