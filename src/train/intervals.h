/* When a run measures: SWD and the diagnostics at --eval-every, FID at --fid-every. */
#ifndef TRAIN_INTERVALS_H
#define TRAIN_INTERVALS_H

#include "train/measures.h"

/* Settles the intervals that the user's `options` leave open, by counting multiplications. They
 * depend on the networks and the batch, and on no clock, thread count or length of the run. It
 * follows measures_open. */
bool intervals_choose(Recipe *recipe, Gan *gan, const char *const *options, Error *error);

/* What the intervals ask for after this iteration. Without weights, the cheap measures are all. */
MeasureDepth intervals_due(const RunOptions *own, long iteration);

#endif
