/* All that the tuned kernels know of an instruction set: the width and number of its registers. */
#ifndef KERNELS_COMMON_VECTOR_H
#define KERNELS_COMMON_VECTOR_H

#include "kernels/common/variant.h"

/* The product's accumulators are BLOCK_ROWS x PANEL_VECTORS registers: 24 of 32, or 12 of 16. */
#if defined(__AVX512F__)
enum { LANES = 16, PANEL_VECTORS = 4 };
#elif defined(__AVX2__)
enum { LANES = 8, PANEL_VECTORS = 2 };
#elif defined(__aarch64__)
enum { LANES = 4, PANEL_VECTORS = 4 };
#else
enum { LANES = 4, PANEL_VECTORS = 2 };
#endif

enum { BLOCK_ROWS = 6, PANEL = PANEL_VECTORS * LANES, LINE = CACHE_LINE / sizeof(float) };

typedef float Vector [[gnu::vector_size(LANES * sizeof(float))]];
typedef Vector UnalignedVector [[gnu::aligned(sizeof(float)), gnu::may_alias]];

ALWAYS_INLINE Vector load(const float *from) {
    return *(const UnalignedVector *)from;
}

ALWAYS_INLINE void store(float *to, Vector value) {
    *(UnalignedVector *)to = value;
}

#ifdef __clang__
#define UNROLL _Pragma("clang loop unroll(full)")
#else
#define UNROLL _Pragma("GCC unroll 16")
#endif

#endif
