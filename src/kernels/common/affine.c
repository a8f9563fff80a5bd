/* y = act(x * scale[n, c] + shift[n, c]) and its gradients, a row at a time. This one op is
 * adaptive noise, the affine half of batch norm and the activations. */
#include <string.h>

#include "kernels/common/variant.h"

static const real *entry(PerImage array, long n, long entry_size) {
    return (const real *)array.data + n / array.repeat * entry_size;
}

const real *OWN(stored_row)(const Source *source, long n, long y) {
    Extent size = source->size;
    if (source->kind == SOURCE_UPSAMPLE)
        return (const real *)source->x.data + (n * size.h + y) / 2 * (size.w / 2) * size.c;
    return entry(source->x, n, size.h * size.w * size.c) + y * size.w * size.c;
}

void OWN(affine_row)(const Source *source, long n, const real *x, long first, long count,
                     real *row) {
    Extent size = source->size;
    const real *scale = entry(source->scale, n, size.c) + first;
    const real *shift = entry(source->shift, n, size.c) + first;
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
    const real *scale = entry(source->scale, n, size.c) + first;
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
    const real *x = OWN(stored_row)(source, n, y);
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
        return OWN(stored_row)(source, n, y);
    OWN(source_write_row)(source, n, y, 0, source->size.c, buffer);
    return buffer;
}

static real *dx_row(const AffineGrad *grad, long n, long y) {
    Extent size = grad->affine.size;
    return (real *)grad->dx + (n / grad->affine.x.repeat * size.h + y) * size.w * size.c;
}

/* The flags are constants at each call, so each case gets a loop without branches. */
ALWAYS_INLINE void grad_row(const AffineGrad *grad, long n, long y, const real *g, bool accumulate,
                            bool with_sums) {
    const Source *affine = &grad->affine;
    Extent size = affine->size;
    const real *x = affine->x.data ? OWN(stored_row)(affine, n, y) : g; /* absent x has no effect */
    const real *scale = entry(affine->scale, n, size.c), *shift = entry(affine->shift, n, size.c);
    real *dx = dx_row(grad, n, y);
    real *dscale = with_sums ? (real *)grad->dscale + n * size.c : NULL;
    real *dshift = with_sums ? (real *)grad->dshift + n * size.c : NULL;
    real slope = (real)affine->slope;
    if (with_sums && y == 0) {
        memset(dscale, 0, size.c * sizeof(real));
        memset(dshift, 0, size.c * sizeof(real));
    }
    for (long i = 0; i < size.w; i++, x += size.c, g += size.c, dx += size.c) {
#pragma omp simd
        for (long c = 0; c < size.c; c++) {
            real masked = x[c] * scale[c] + shift[c] > 0 ? g[c] : slope * g[c];
            if (with_sums) {
                dscale[c] += masked * x[c];
                dshift[c] += masked;
            }
            dx[c] = accumulate ? dx[c] + masked * scale[c] : masked * scale[c];
        }
    }
}

void OWN(affine_grad_row)(const AffineGrad *grad, long n, long y, const real *g) {
    long repeat = grad->affine.x.repeat;
    if (grad->addend && n % repeat == 0)
        OWN(source_write_row)
    (grad->addend, n / repeat, y, 0, grad->affine.size.c, dx_row(grad, n, y));
    bool accumulate = grad->addend || n % repeat != 0;
    if (accumulate && grad->dscale)
        grad_row(grad, n, y, g, true, true);
    else if (accumulate)
        grad_row(grad, n, y, g, true, false);
    else if (grad->dscale)
        grad_row(grad, n, y, g, false, true);
    else
        grad_row(grad, n, y, g, false, false);
}

typedef struct {
    const Source *g;
    const AffineGrad *grad;
} GradJob;

static void grad_of_image(const void *job, long index, void *scratch) {
    const GradJob *both = job;
    long repeat = both->grad->affine.x.repeat;
    for (long y = 0; y < both->g->size.h; y++)
        for (long n = index * repeat; n < (index + 1) * repeat; n++)
            OWN(affine_grad_row)(both->grad, n, y, OWN(source_row)(both->g, n, y, scratch));
}

void OWN(affine_grad)(const Workers *workers, const Source *g, const AffineGrad *grad) {
    long repeat = grad->affine.x.repeat;
    parallel_for(workers, grad_of_image, &(GradJob){g, grad}, g->size.n / repeat,
                 repeat * g->size.h * g->size.w * g->size.c);
}
