/* Winograd tiles for frozen convolutions, square or along a line. They follow the construction in
 * scheme.c, at 0, infinity and pairs of points +-p. A pair shares its even and its odd sums, which
 * halves the work of a transform and lets its coefficients be plain numbers. */
#ifndef KERNELS_TUNED_TILE_H
#define KERNELS_TUNED_TILE_H

#include "kernels/common/vector.h"
#include "kernels/inference.h"

enum { MAX_PAIRS = 5, MAX_TILE_SIDE = 2 * MAX_PAIRS + 2, MAX_TILE_POINTS = 64, MAX_TAPS = 7 };

typedef struct Tile Tile;

/* What becomes of a tile's sums: max(sum + bias, 0), or without `relu` the plain value. */
typedef struct {
    const float *bias;
    bool relu;
} Finish;

typedef struct {
    int taps, points; /* along each axis that the window extends in */
    bool square;
    /* `pixels` are the tile's, row after row. Point i is at points + i * stride. */
    void (*gather)(const Tile *, const float *const *pixels, long channels, float *points,
                   long stride);
    void (*scatter)(const Tile *, float *const *pixels, long channels, const float *points,
                    long stride, Finish finish);
    double at[MAX_PAIRS];
} TileKind;

/* The points' order is 0, then each +p and -p, then infinity. */
struct Tile {
    const TileKind *kind;
    int height, width;                     /* of its input, which has a pixel for each point */
    int step_y, step_x;                    /* of its output */
    float all[MAX_PAIRS + 1];              /* the product of (z^2 - p^2), in powers of z^2 */
    float even[MAX_PAIRS][MAX_PAIRS];      /* the same without one pair */
    float power[MAX_PAIRS][MAX_TILE_SIDE]; /* p^i */
    double filter[MAX_TILE_SIDE][MAX_TAPS];
};

/* The kind that covers this output with the fewest products. Its `kind` is null if none fits. */
Tile OWN(tile_choose)(Window window, Extent out);

/* One kernel's value at each point. */
void OWN(tile_filter)(const Tile *tile, const float *kernel, float *points);

#endif
