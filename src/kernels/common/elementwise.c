/* Kernels in which each element stands alone. */
#include <tgmath.h>

#include "kernels/common/vector.h"

enum { CHUNK = 4096 };

/* Lambert's continued fraction x / (1 + x^2 / (3 + x^2 / (5 + ..))), which vectorises where the C
 * library's tanh does not. It is within a few roundings up to 9, where a float's tanh is 1. */
ALWAYS_INLINE real float_tanh(real x) {
    x = x > 9 ? 9 : x < -9 ? -9 : x;
    real square = x * x, upper = 1, lower = 0;
    UNROLL
    for (int odd = 31; odd > 0; odd -= 2) {
        real next = (real)odd * upper + square * lower;
        lower = upper;
        upper = next;
    }
    real y = x * lower / upper;
    return y > 1 ? 1 : y < -1 ? -1 : y;
}

static void map_chunk(const void *job, long index, [[maybe_unused]] void *scratch) {
    const Map *map = job;
    const real *a = map->a, *b = map->b;
    real *y = map->y;
    real p = (real)map->p, q = (real)map->q;
    long first = index * CHUNK, end = min_long(first + CHUNK, map->count);

#define EACH(value) _Pragma("omp simd") for (long i = first; i < end; i++) y[i] = (value)

    // NOLINTBEGIN(bugprone-branch-clone): it cannot see inside an OpenMP loop
    switch (map->function) {
    case MAP_ADD: EACH(a[i] + b[i]); break;
    case MAP_MULTIPLY: EACH(a[i] * b[i]); break;
    case MAP_TIMES:
        p = b[0];
        EACH(a[i] * p);
        break;
    case MAP_LINEAR: EACH(p * a[i] + q); break;
    case MAP_BLEND: EACH(p * a[i] + q * b[i]); break;
    case MAP_POWER: EACH(pow(a[i], p)); break;
    case MAP_AT_LEAST: EACH(a[i] < p ? p : a[i]); break; /* keeps a NaN */
    case MAP_STEP: EACH(a[i] > p ? 1 : q); break;
    case MAP_TANH: EACH(sizeof(real) == sizeof(float) ? float_tanh(a[i]) : tanh(a[i])); break;
    case MAP_SIGMOID: EACH(1 / (1 + exp(-a[i]))); break;
    case MAP_SOFTPLUS: EACH((a[i] < 0 ? 0 : a[i]) + log1p(exp(-fabs(a[i])))); break;
    }
    // NOLINTEND(bugprone-branch-clone)
}

void OWN(map)(const Workers *workers, const Map *map) {
    parallel_for(workers, map_chunk, map, divide_up(map->count, CHUNK), CHUNK);
}

static void adam_chunk(const void *job, long index, [[maybe_unused]] void *scratch) {
    const Adam *adam = job;
    const real *gradient = adam->gradient;
    real *value = adam->value, *m = adam->m, *v = adam->v;
    real keep_v = (real)adam->beta2, take_v = (real)(1 - adam->beta2);
    real rate = (real)adam->rate;
    real unbias = (real)(1 / sqrt(1 - pow(adam->beta2, (double)adam->step)));
    real epsilon = (real)adam->epsilon, decay = (real)adam->decay;
    long end = min_long((index + 1) * CHUNK, adam->count);
#pragma omp simd
    for (long i = index * CHUNK; i < end; i++) {
        real g = gradient[i] + decay * value[i];
        m[i] = g;
        v[i] = keep_v * v[i] + take_v * g * g;
        value[i] -= rate * g / (sqrt(v[i]) * unbias + epsilon);
    }
}

void OWN(adam)(const Workers *workers, const Adam *adam) {
    parallel_for(workers, adam_chunk, adam, divide_up(adam->count, CHUNK), 2L * CHUNK);
}
