/* All that the tuned kernels know of an instruction set: its registers and its multiply-add. */
#ifndef KERNELS_COMMON_VECTOR_H
#define KERNELS_COMMON_VECTOR_H

#if defined(__FMA__)
#include <immintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif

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

/* a b + c, rounded alike in every block of a product. Left to choose, GCC fuses it except in
 * a block with one accumulator, and which rows fall there depends on the number of threads. */
ALWAYS_INLINE Vector multiply_add(float a, Vector b, Vector c) {
#if defined(__FMA__) && defined(__AVX512F__)
    return _mm512_fmadd_ps(_mm512_set1_ps(a), b, c);
#elif defined(__FMA__) && defined(__AVX2__)
    return _mm256_fmadd_ps(_mm256_set1_ps(a), b, c);
#elif defined(__FMA__)
    return _mm_fmadd_ps(_mm_set1_ps(a), b, c);
#elif defined(__aarch64__)
    return vfmaq_n_f32(c, b, a);
#else
    return a * b + c;
#endif
}

#ifdef __clang__
#define UNROLL _Pragma("clang loop unroll(full)")
#else
#define UNROLL _Pragma("GCC unroll 16")
#endif

#endif
