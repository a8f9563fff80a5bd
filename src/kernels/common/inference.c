/* What the builds of a frozen network share: the pools, the bias and the ReLU. */
#include <math.h>

#include "kernels/common/frozen.h"

enum { SIDE = 3, TAPS = SIDE * SIDE };

/* A NaN in `a` survives. */
ALWAYS_INLINE real larger(real a, real b) {
    return a < b ? b : a;
}

static real least_output(const FrozenLayer *layer) {
    return layer->relu ? 0 : -INFINITY;
}

void OWN(frozen_finish)(const FrozenLayer *layer, long first, long count) {
    const real *bias = layer->bias;
    real least = least_output(layer);
    for (long pixel = first; pixel < first + count; pixel++) {
        real *y = (real *)layer->y + pixel * layer->pitch;
#pragma omp simd
        for (long c = 0; c < layer->out.c; c++)
            y[c] = larger(y[c] + bias[c], least);
    }
}

/* A tap in the padding reads the window's centre, which changes no maximum, and has no share. */
ALWAYS_INLINE void pool_pixel(const FrozenLayer *layer, bool average, long n, long y, long x,
                              real *out) {
    Extent in = layer->in;
    long offset = 1 - window_pad(layer->window, SIDE), inside = 0;
    y = y * layer->window.stride + offset;
    x = x * layer->window.stride + offset;
    const real *centre = (const real *)layer->x + ((n * in.h + y) * in.w + x) * in.c, *tap[TAPS];
    real share[TAPS], least = least_output(layer);
    for (long i = 0; i < TAPS; i++) {
        long down = i / SIDE - 1, right = i % SIDE - 1;
        bool real_pixel = y + down >= 0 && y + down < in.h && x + right >= 0 && x + right < in.w;
        tap[i] = real_pixel ? centre + (down * in.w + right) * in.c : centre;
        share[i] = real_pixel;
        inside += real_pixel;
    }
    real scale = average ? 1 / (real)inside : 1;
#pragma omp simd
    for (long c = 0; c < in.c; c++) {
        real value = average ? 0 : centre[c];
#pragma GCC unroll 9
        for (long i = 0; i < TAPS; i++)
            value = average ? value + share[i] * tap[i][c] : larger(value, tap[i][c]);
        out[c] = larger(value * scale, least);
    }
}

ALWAYS_INLINE void pool(const FrozenLayer *layer, bool average) {
    real *out = layer->y;
    for (long n = 0; n < layer->out.n; n++)
        for (long y = 0; y < layer->out.h; y++)
            for (long x = 0; x < layer->out.w; x++, out += layer->pitch)
                pool_pixel(layer, average, n, y, x, out);
}

static void max_pool(const FrozenLayer *layer) {
    pool(layer, false);
}

static void average_pool(const FrozenLayer *layer) {
    pool(layer, true);
}

const InferenceKernels OWN(inference_kernels) = {
    .packed_bytes = OWN(frozen_packed_bytes),
    .pack = OWN(frozen_pack),
    .scratch_bytes = OWN(frozen_scratch_bytes),
    .convolve = OWN(frozen_convolve),
    .max_pool = max_pool,
    .average_pool = average_pool,
};
