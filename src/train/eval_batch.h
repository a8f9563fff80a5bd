/* Samples as a generator in training mode makes them, which is how some experiments are scored. */
#ifndef TRAIN_EVAL_BATCH_H
#define TRAIN_EVAL_BATCH_H

#include "train/sampler.h"

/* The images of `count` seeds from `seed` on, as sampler_draw gives them, but with each batch norm
 * on the statistics of just these. */
bool eval_draw_batch(Sampler *sampler, long seed, long count, uint8_t *images, Error *error);

#endif
