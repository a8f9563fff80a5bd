/* The frozen convolution, which the plain and the tuned builds each define. */
#ifndef KERNELS_COMMON_FROZEN_H
#define KERNELS_COMMON_FROZEN_H

#include "kernels/common/variant.h"
#include "kernels/inference.h"

size_t OWN(frozen_packed_bytes)(const FrozenLayer *layer);
void OWN(frozen_pack)(const FrozenLayer *layer, const void *weight, void *packed);
size_t OWN(frozen_scratch_bytes)(const FrozenLayer *layer);
void OWN(frozen_convolve)(const FrozenLayer *layer, void *scratch);

/* Adds the bias to `count` pixels of the result from pixel `first` on, and applies the ReLU. */
void OWN(frozen_finish)(const FrozenLayer *layer, long first, long count);

/* Pixels of padding before the first, along a side of the window with so many taps. */
static inline long window_pad(Window window, int taps) {
    return window.padded ? taps / 2 : 0;
}

#endif
