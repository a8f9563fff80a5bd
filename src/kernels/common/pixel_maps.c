/* Changes of colour, and moves by whole pixels. A task is one image. */
#include "kernels/common/pixel_maps.h"

#include <string.h>

typedef struct {
    const void *parameters;
    Extent size;
    const real *x;
    real *y;
} PixelJob;

static double mean_of(const real *x, long count) {
    double total = 0;
#pragma omp simd reduction(+ : total)
    for (long i = 0; i < count; i++)
        total += x[i];
    return total / (double)count;
}

static void recolour_one(const void *context, long n, [[maybe_unused]] void *scratch) {
    const PixelJob *job = context;
    const ColourMap *map = (const ColourMap *)job->parameters + n;
    long pixels = job->size.h * job->size.w;
    const real *restrict x = job->x + n * pixels * RGB;
    real *restrict y = job->y + n * pixels * RGB;
    double grey = map->of_mean == 0 ? 0 : map->of_mean * mean_of(x, pixels * RGB);
    real m[RGB][RGB], offset[RGB];
    for (int to = 0; to < RGB; to++) {
        offset[to] = (real)(map->offset[to] + grey);
        for (int from = 0; from < RGB; from++)
            m[to][from] = (real)map->matrix[to][from];
    }
#pragma omp simd
    for (long i = 0; i < pixels; i++) {
        real r = x[RGB * i], g = x[RGB * i + 1], b = x[RGB * i + 2];
        y[RGB * i] = offset[0] + m[0][0] * r + m[0][1] * g + m[0][2] * b;
        y[RGB * i + 1] = offset[1] + m[1][0] * r + m[1][1] * g + m[1][2] * b;
        y[RGB * i + 2] = offset[2] + m[2][0] * r + m[2][1] * g + m[2][2] * b;
    }
}

void OWN(recolour)(const Workers *workers, const ColourMap *maps, Extent size, const void *x,
                   void *y) {
    parallel_for(workers, recolour_one, &(PixelJob){maps, size, x, y}, size.n,
                 size.h * size.w * RGB);
}

typedef struct {
    long first, end;
} Span;

static Span clipped(long first, long end, long length) {
    return (Span){max_long(first, 0), min_long(end, length)};
}

static void shift_one(const void *context, long n, [[maybe_unused]] void *scratch) {
    const PixelJob *job = context;
    Shift move = ((const Shift *)job->parameters)[n];
    long h = job->size.h, w = job->size.w;
    const real *x = job->x + n * h * w * RGB;
    real *y = job->y + n * h * w * RGB;
    size_t pixel = RGB * sizeof(real);
    memset(y, 0, h * w * pixel);

    Span rows = clipped(-move.y.shift, h - move.y.shift, h);
    Span run = clipped(-move.x.shift, w - move.x.shift, w);
    for (long i = rows.first; i < rows.end && run.first < run.end; i++)
        memcpy(y + (i * w + run.first) * RGB,
               x + ((i + move.y.shift) * w + run.first + move.x.shift) * RGB,
               (run.end - run.first) * pixel);

    rows = clipped(move.y.hole_first, move.y.hole_end, h);
    run = clipped(move.x.hole_first, move.x.hole_end, w);
    for (long i = rows.first; i < rows.end && run.first < run.end; i++)
        memset(y + (i * w + run.first) * RGB, 0, (run.end - run.first) * pixel);
}

void OWN(shift)(const Workers *workers, const Shift *shifts, Extent size, const void *x, void *y) {
    parallel_for(workers, shift_one, &(PixelJob){shifts, size, x, y}, size.n,
                 size.h * size.w * RGB);
}
