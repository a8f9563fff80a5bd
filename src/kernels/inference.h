/* Layers of a frozen network: forward only, with weights that are packed once. Each call runs on
 * the caller's thread, and an image's result does not depend on the others in the call. */
#ifndef KERNELS_INFERENCE_H
#define KERNELS_INFERENCE_H

#include "kernels/kernels.h"

/* Outputs come in multiples of this, and so do the inputs of a padded or stride-1 window. */
enum { CHANNEL_UNIT = 16 };

/* A padded window keeps the size: its sides are odd and its stride is 1. */
typedef struct {
    int height, width, stride;
    bool padded;
} Window;

static inline Extent window_output(Window window, Extent in, long channels) {
    if (window.padded)
        return (Extent){in.n, in.h, in.w, channels};
    return (Extent){in.n, (in.h - window.height) / window.stride + 1,
                    (in.w - window.width) / window.stride + 1, channels};
}

/* The result may be some channels of a concatenation: its pixels are `pitch` elements apart. */
typedef struct {
    Window window;
    Extent in, out;
    long pitch;
    bool relu; /* applied last */
    const void *x;
    void *y;
    const void *packed, *bias; /* a convolution's */
} FrozenLayer;

typedef struct InferenceKernels {
    /* The tuned builds pad only 3 x 3 and 5 x 5 windows, and lines of 3 or 7. */
    size_t (*packed_bytes)(const FrozenLayer *);
    void (*pack)(const FrozenLayer *, const void *weight, void *packed);
    size_t (*scratch_bytes)(const FrozenLayer *);
    void (*convolve)(const FrozenLayer *, void *scratch);

    /* Over 3 x 3 windows. Padding takes no part, not even in the divisor. */
    void (*max_pool)(const FrozenLayer *);
    void (*average_pool)(const FrozenLayer *);
} InferenceKernels;

#endif
