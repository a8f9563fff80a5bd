/* Computes the rows of a Source. */
#include "kernels/common/source.h"

void OWN(affine_row)(const Source *source, long n, const real *x, long first, long count,
                     real *row) {
    Extent size = source->size;
    const real *scale = image_entry(source->scale, n, size.c) + first;
    const real *shift = image_entry(source->shift, n, size.c) + first;
    real slope = (real)source->slope;
    x += first;
    for (long i = 0; i < size.w; i++, x += size.c, row += count) {
#pragma omp simd
        for (long c = 0; c < count; c++) {
            real value = x[c] * scale[c] + shift[c];
            row[c] = value > 0 ? value : slope * value;
        }
    }
}

static void write_scaled(const real *x, long count, real gain, real *row) {
#pragma omp simd
    for (long c = 0; c < count; c++)
        row[c] = gain * x[c];
}

/* Each pixel takes 3 parts of the nearest small pixel and 1 of the next nearest, on both axes. */
static void write_smooth(const Source *source, const real *near, long y, long count, real *row) {
    Extent size = source->size;
    bool inside = y > 0 && y < size.h - 1;
    const real *far = near + (inside ? (y % 2 ? 1 : -1) * size.w / 2 * size.c : 0);
    real near_gain = 3 * (real)source->gain, far_gain = inside ? (real)source->gain : 0;
    for (long i = 0; i < size.w; i++, row += count) {
        real beside = i > 0 && i < size.w - 1;
        long own = i / 2 * size.c, next = own + (beside ? (i % 2 ? size.c : -size.c) : 0);
#pragma omp simd
        for (long c = 0; c < count; c++)
            row[c] = near_gain * (3 * near[own + c] + beside * near[next + c]) +
                     far_gain * (3 * far[own + c] + beside * far[next + c]);
    }
}

static void write_outer(const Source *source, long n, long y, long first, long count, real *row) {
    Extent size = source->size;
    const real *plane = (const real *)source->plane + (n * size.h + y) * size.w;
    const real *scale = image_entry(source->scale, n, size.c) + first;
    for (long i = 0; i < size.w; i++)
        write_scaled(scale, count, plane[i], row + i * count);
}

void OWN(source_write_row)(const Source *source, long n, long y, long first, long count,
                           real *row) {
    if (source->kind == SOURCE_OUTER) {
        write_outer(source, n, y, first, count, row);
        return;
    }
    Extent size = source->size;
    const real *x = stored_row(source, n, y);
    if (source->kind == SOURCE_AFFINE)
        OWN(affine_row)(source, n, x, first, count, row);
    else if (source->smooth)
        write_smooth(source, x + first, y, count, row);
    else if (source->kind == SOURCE_UPSAMPLE)
        for (long i = 0; i < size.w; i++)
            write_scaled(x + i / 2 * size.c + first, count, (real)source->gain, row + i * count);
    else if (count == size.c)
        write_scaled(x, size.w * size.c, 1, row);
    else
        for (long i = 0; i < size.w; i++)
            write_scaled(x + i * size.c + first, count, 1, row + i * count);
}

const real *OWN(source_row)(const Source *source, long n, long y, real *buffer) {
    if (source->kind == SOURCE_STORED)
        return stored_row(source, n, y);
    OWN(source_write_row)(source, n, y, 0, source->size.c, buffer);
    return buffer;
}
