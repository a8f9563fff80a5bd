/* Every tuned convolution is one bilinear algorithm, applied along both axes of each tile:
 *
 *     y = A' [ (G w) . (B x) ]
 *
 * B, G and A carry a window of input pixels, the kernel and a window of output pixels to "points",
 * where the convolution is one matrix product over channels for each point. The weight gradient is
 * G' [ (B x) . (A dy) ], and the adjoint convolution is B' [ (G w) . (A dy) ]. */
#ifndef KERNELS_TUNED_SCHEME_H
#define KERNELS_TUNED_SCHEME_H

#include "kernels/common/vector.h"

enum { MAX_POINTS = 9, MAX_WINDOW = 12 };

/* Channel c of point (p, q) of a tile is at data[tile * tile_stride + (p * points + q) *
 * point_stride + c]. Channels are padded to whole vectors. */
typedef struct {
    float *data;
    long tile_stride, point_stride;
} Points;

/* One of B, G and A. Tile t covers pixels [t * step - pad, + window) of an axis. */
typedef struct {
    int points, window, step, pad;
    /* A strip of `tiles` tiles side by side. `rows` are its `window` padded rows of pixels; each is
     * followed by a spare vector, as the last vector of a pixel may run past its channels. */
    void (*gather)(float *const *rows, long channels, long tiles, Points points);
    /* The transpose of gather. It adds to the first window - step rows and columns, which the
     * strip above and the caller have written, and overwrites the rest. */
    void (*scatter)(float *const *rows, long channels, long tiles, Points points);
} Transform;

typedef struct {
    const Transform *input, *filter, *output;
    int filter_point[MAX_POINTS]; /* the point of G that meets each point of B and A */
} Scheme;

/* For RESAMPLE_UP this is the scheme of its adjoint, RESAMPLE_DOWN. */
const Scheme *OWN(scheme_for)(ConvForm form);

static inline long filter_count(const Scheme *scheme) {
    return (long)scheme->filter->points * scheme->filter->points;
}

/* Which of the filter's matrices multiplies point number `point` of a tile. */
static inline long filter_of_point(const Scheme *scheme, int point) {
    int points = scheme->input->points;
    return scheme->filter_point[point / points] * scheme->filter->points +
           scheme->filter_point[point % points];
}

#endif
