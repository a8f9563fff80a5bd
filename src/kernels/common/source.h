/* A Source, a row at a time, for the kernels that read one. */
#ifndef KERNELS_COMMON_SOURCE_H
#define KERNELS_COMMON_SOURCE_H

#include "kernels/common/variant.h"

static inline const real *image_entry(PerImage array, long n, long entry_size) {
    return (const real *)array.data + n / array.repeat * entry_size;
}

/* The row of x that row y of image n is made from. */
static inline const real *stored_row(const Source *source, long n, long y) {
    Extent size = source->size;
    if (source->kind == SOURCE_UPSAMPLE)
        return (const real *)source->x.data + (n * size.h + y) / 2 * (size.w / 2) * size.c;
    return image_entry(source->x, n, size.h * size.w * size.c) + y * size.w * size.c;
}

/* As source_write_row for a SOURCE_AFFINE, but from the row `x`, which may be `row` itself. */
void OWN(affine_row)(const Source *source, long n, const real *x, long first, long count,
                     real *row);

/* Channels [first, first + count) of row y of image n, packed as W x count. */
void OWN(source_write_row)(const Source *source, long n, long y, long first, long count, real *row);

/* Row y of image n: in place if it is stored, and otherwise computed into `buffer`. */
const real *OWN(source_row)(const Source *source, long n, long y, real *buffer);

#endif
