/* Counter-based random numbers (Philox 4x32-10, Salmon et al., SC 2011). A value depends only on
 * seed, step, name and index, so there is no generator state to save, share or get out of step. */
#ifndef BASE_RANDOM_H
#define BASE_RANDOM_H

#include <stdint.h>

#include "base/parallel.h"
#include "base/tensor.h"

typedef struct {
    uint32_t word[4];
} RandomBlock;

RandomBlock philox(uint64_t key, uint64_t counter_low, uint64_t counter_high);

typedef struct {
    uint64_t key, step;
    long first_normal;
} RandomStream;

RandomStream random_stream(long seed, long step, const char *name);

/* In (0, 1). */
double random_uniform(RandomStream stream, long index);

/* In [0, limit). */
long random_below(RandomStream stream, long index, long limit);

/* The same stream, with its normals counted from the `first`. */
RandomStream random_normals_from(RandomStream stream, long first);

/* Element i becomes deviation * the stream's ith standard normal. */
void random_fill_normal(RandomStream stream, double deviation, Tensor *tensor,
                        const Workers *workers);

#endif
