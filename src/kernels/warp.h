/* Linear maps of RGB images, with parameters for each image: what augmentations are made of. */
#ifndef KERNELS_WARP_H
#define KERNELS_WARP_H

#include "kernels/kernels.h"

enum { RGB = 3 };

/* Each pixel c becomes matrix c + offset + of_mean * (the mean of all the image's values). */
typedef struct {
    double matrix[RGB][RGB], offset[RGB], of_mean;
} ColourMap;

/* Along an axis, result[i] = image[i + shift], or 0 where that is outside. The result is also 0 in
 * the hole: where hole_first <= i < hole_end on both axes. */
typedef struct {
    struct ShiftAxis {
        long shift, hole_first, hole_end;
    } y, x;
} Shift;

/* Where a point (x, y) of the result is read, in pixels from the centre: at[0] . (x, y, 1) across,
 * and at[1] . (x, y, 1) down. */
typedef struct {
    double at[2][3];
} PointMap;

/* Pixels of reflection around the image, with zeros beyond. Each is less than the axis's length. */
typedef struct {
    long before, after;
} Margins;

enum { WARP_TAPS = 12 }; /* of the low-pass filter */

/* ADA's resampling: reflect, double with a low-pass filter, sample bilinearly, filter and halve. */
typedef struct {
    Extent size;
    const PointMap *maps;
    Margins margins[2]; /* across, then down */
    bool transposed;    /* apply the adjoint */
} Warp;

typedef struct WarpKernels {
    void (*recolour)(const Workers *, const ColourMap *maps, Extent size, const void *x, void *y);
    void (*shift)(const Workers *, const Shift *shifts, Extent size, const void *x, void *y);
    ScratchSize (*warp_scratch)(Extent size, int threads);
    void (*warp)(const Workers *, const Warp *, const void *x, void *y);
} WarpKernels;

#endif
