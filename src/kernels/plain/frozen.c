/* The reference for a frozen convolution: each row's patches times the weights, through BLAS. */
#include "kernels/common/frozen.h"

#include <cblas.h>
#include <string.h>

static long patch_length(const FrozenLayer *layer) {
    return layer->in.c * layer->window.height * layer->window.width;
}

size_t OWN(frozen_packed_bytes)(const FrozenLayer *layer) {
    return layer->out.c * patch_length(layer) * sizeof(real);
}

void OWN(frozen_pack)(const FrozenLayer *layer, const void *weight, void *packed) {
    memcpy(packed, weight, OWN(frozen_packed_bytes)(layer));
}

size_t OWN(frozen_scratch_bytes)(const FrozenLayer *layer) {
    return layer->out.w * patch_length(layer) * sizeof(real);
}

/* channels x height x width, as a filter is. */
static void write_patch(const FrozenLayer *layer, long n, long y, long x, real *patch) {
    Window window = layer->window;
    Extent in = layer->in;
    const real *image = (const real *)layer->x + n * in.h * in.w * in.c;
    long top = y * window.stride - window_pad(window, window.height);
    long left = x * window.stride - window_pad(window, window.width);
    for (long c = 0; c < in.c; c++)
        for (long i = top; i < top + window.height; i++)
            for (long j = left; j < left + window.width; j++)
                *patch++ =
                    i >= 0 && i < in.h && j >= 0 && j < in.w ? image[(i * in.w + j) * in.c + c] : 0;
}

void OWN(frozen_convolve)(const FrozenLayer *layer, void *scratch) {
    Extent out = layer->out;
    int length = (int)patch_length(layer);
    real *patches = scratch;
    for (long row = 0; row < out.n * out.h; row++) {
        for (long x = 0; x < out.w; x++)
            write_patch(layer, row / out.h, row % out.h, x, patches + x * length);
        real_gemm(CblasRowMajor, CblasNoTrans, CblasTrans, (int)out.w, (int)out.c, length, 1,
                  patches, length, layer->packed, length, 0,
                  (real *)layer->y + row * out.w * layer->pitch, (int)layer->pitch);
        OWN(frozen_finish)(layer, row * out.w, out.w);
    }
}
