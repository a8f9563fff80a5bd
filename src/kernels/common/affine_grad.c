/* The gradients of y = act(x * scale[n, c] + shift[n, c]), a row at a time. */
#include <string.h>

#include "kernels/common/source.h"

static real *dx_row(const AffineGrad *grad, long n, long y) {
    Extent size = grad->affine.size;
    return (real *)grad->dx + (n / grad->affine.x.repeat * size.h + y) * size.w * size.c;
}

/* The flags are constants at each call, so each case gets a loop without branches. */
ALWAYS_INLINE void grad_row(const AffineGrad *grad, long n, long y, const real *g, bool accumulate,
                            bool with_sums) {
    const Source *affine = &grad->affine;
    Extent size = affine->size;
    const real *x = affine->x.data ? stored_row(affine, n, y) : g; /* absent x has no effect */
    const real *scale = image_entry(affine->scale, n, size.c),
               *shift = image_entry(affine->shift, n, size.c);
    real *dx = dx_row(grad, n, y);
    real *dscale = with_sums ? (real *)grad->dscale + n * size.c : nullptr;
    real *dshift = with_sums ? (real *)grad->dshift + n * size.c : nullptr;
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
    long repeat = grad->affine.x.repeat, channels = grad->affine.size.c;
    if (grad->addend && n % repeat == 0)
        OWN(source_write_row)(grad->addend, n / repeat, y, 0, channels, dx_row(grad, n, y));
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
