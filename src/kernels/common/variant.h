/* What differs between builds of the kernels: the type `real`, and a suffix on every symbol. */
#ifndef KERNELS_COMMON_VARIANT_H
#define KERNELS_COMMON_VARIANT_H

#include "base/memory.h"
#include "kernels/kernels.h"

#if defined(REAL_BITS) && REAL_BITS == 64
typedef double real;
#define real_gemm cblas_dgemm
#define real_gemv cblas_dgemv
#else
typedef float real;
#define real_gemm cblas_sgemm
#define real_gemv cblas_sgemv
#endif

#define JOIN(name, variant) name##_##variant
#define EXPAND_AND_JOIN(name, variant) JOIN(name, variant)
#define OWN(name) EXPAND_AND_JOIN(name, VARIANT)

#define ALWAYS_INLINE [[gnu::always_inline]] static inline

void OWN(map)(const Workers *workers, const Map *map);
void OWN(adam)(const Workers *workers, const Adam *adam);
void OWN(matmul)(const Workers *workers, const Matmul *product);
void OWN(dot)(const Workers *workers, const void *a, const void *b, long count, void *y);
void OWN(sum_axis)(const Workers *workers, const void *x, Axis axis, void *y);
void OWN(repeat_axis)(const Workers *workers, const void *x, Axis axis, void *y);
void OWN(transpose)(const Workers *workers, const void *x, Axis axis, void *y);
void OWN(softmax)(const Workers *workers, const void *x, Axis axis, void *y, void *log_sum);

void OWN(store)(const Workers *workers, const Source *x, void *y);
void OWN(add)(const Workers *workers, const Source *a, const Source *b, void *y);
void OWN(pool)(const Workers *workers, const Source *x, bool smooth, double gain, void *y);
void OWN(weigh_pixels)(const Workers *workers, const Source *x, const void *plane, void *y);
void OWN(moments)(const Workers *workers, const Source *x, void *sum, void *spread);
void OWN(affine_grad)(const Workers *workers, const Source *g, const AffineGrad *grad);

ScratchSize OWN(conv_scratch)(const Conv *conv);
void OWN(conv)(const Workers *workers, const Conv *conv);
ScratchSize OWN(conv_weight_grad_scratch)(const ConvWeightGrad *grad);
void OWN(conv_weight_grad)(const Workers *workers, const ConvWeightGrad *grad);

/* Takes row y of image n of g. One thread passes an image's rows, and its repeats', in order. */
void OWN(affine_grad_row)(const AffineGrad *grad, long n, long y, const real *g);

double OWN(conv_multiplies)(ConvForm form);
double OWN(spin_multipliers)(void);

#endif
