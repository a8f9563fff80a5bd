/* NumPy's legacy shuffle, by which the published experiments drew their subsets. */
#ifndef IO_PERMUTATION_H
#define IO_PERMUTATION_H

#include <stdint.h>

/* order = numpy.random.RandomState(seed).permutation(count), for a count below 2^32. */
void numpy_permutation(long *order, long count, uint32_t seed);

enum { TWISTER_WORDS = 624 };

/* A RandomState, for one permutation after another. */
typedef struct {
    uint32_t state[TWISTER_WORDS];
    int next;
} Twister;

Twister twister_new(uint32_t seed);
void twister_permute(Twister *twister, long *order, long count);

#endif
