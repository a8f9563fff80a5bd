/* Arithmetic on raw arrays. Each kernel is written once, for the type `real`, and compiled for each
 * precision and instruction set; a Kernels table is one such build. Images are N x H x W x C, and
 * weights are out x in x kernel x kernel. Unless stated, no output may overlap an input. */
#ifndef KERNELS_KERNELS_H
#define KERNELS_KERNELS_H

#include "base/parallel.h"

typedef enum {
    MAP_ADD,      /* a + b */
    MAP_MULTIPLY, /* a * b */
    MAP_TIMES,    /* a * b[0] */
    MAP_LINEAR,   /* p * a + q; this one may work in place */
    MAP_BLEND,    /* p * a + q * b; likewise */
    MAP_POWER,    /* a ^ p */
    MAP_AT_LEAST, /* max(a, p) */
    MAP_STEP,     /* a > p ? 1 : q */
    MAP_TANH,
    MAP_SIGMOID,
    MAP_SOFTPLUS /* log(1 + exp(a)) */
} MapFunction;

typedef struct {
    MapFunction function;
    double p, q;
    const void *a, *b;
    void *y;
    long count;
} Map;

/* An array seen as outer x count x inner, for work on the middle axis. */
typedef struct {
    long outer, count, inner;
} Axis;

/* y[m, n] = a[m, k] b[k, n], `count` times. A transposed operand is stored the other way round. */
typedef struct {
    const void *a, *b;
    void *y;
    long count, m, n, k;
    bool transpose_a, transpose_b;
} Matmul;

/* With beta1 = 0:  m = gradient + decay * value;  v = beta2 v + (1 - beta2) m^2;
 * value -= rate * m / (sqrt(v / (1 - beta2^step)) + epsilon) */
typedef struct {
    double rate, beta2, epsilon, decay;
    long step, count;
    const void *gradient;
    void *value, *m, *v;
} Adam;

typedef struct {
    long n, h, w, c;
} Extent;

/* Image n reads entry n / repeat: how the two NICE branches share one prefix. */
typedef struct {
    const void *data;
    long repeat;
} PerImage;

/* Images that are computed row by row as a kernel reads them, and so never stored. */
typedef struct {
    enum {
        SOURCE_STORED,   /* x */
        SOURCE_AFFINE,   /* act(x * scale[n, c] + shift[n, c]), act(v) = v > 0 ? v : slope * v */
        SOURCE_UPSAMPLE, /* gain * x, spread by resample_weight */
        SOURCE_OUTER     /* plane[n, y, x] * scale[n, c] */
    } kind;
    Extent size; /* as read */
    PerImage x, scale, shift;
    const void *plane;
    double slope, gain;
    bool smooth;
} Source;

/* The gradients of a SOURCE_AFFINE, with m = g * act'(x * scale + shift):
 *   dx = m * scale, summed over repeats;  dscale[n, c] = sum of m * x;  dshift[n, c] = sum of m.
 * dscale and dshift may both be null, and then with a slope of 1 so may affine.x.data. */
typedef struct {
    Source affine;
    void *dx, *dscale, *dshift;
    const Source *addend; /* if not null, added to dx */
} AffineGrad;

typedef enum {
    RESAMPLE_NONE,
    RESAMPLE_DOWN, /* convolve, then gather by resample_weight */
    RESAMPLE_UP    /* spread by resample_weight, then convolve */
} Resample;

/* Along an axis, how much pixel i of the small image has to do with pixel 2i + d of the large one:
 * a box of 1 1, or if `smooth`, StyleGAN2's 1 3 3 1. */
static inline int resample_weight(bool smooth, long d) {
    return d == 0 || d == 1 ? 1 + 2 * smooth : smooth && (d == -1 || d == 2);
}

/* A cross-correlation of a zero-padded image, times `gain`. Only the end result is cropped. */
typedef struct {
    int kernel; /* 1 or 3; resampling needs 3 */
    Resample resample;
    bool transposed; /* use weight[i, o] turned by half a turn in place of weight[o, i] */
    double gain;
    bool smooth;
    bool flipped; /* turn the kernel by another half turn */
} ConvForm;

/* The form that maps a gradient of the output to the gradient of the input. */
static inline ConvForm conv_adjoint(ConvForm form) {
    form.transposed = !form.transposed;
    if (form.resample != RESAMPLE_NONE)
        form.resample = form.resample == RESAMPLE_UP ? RESAMPLE_DOWN : RESAMPLE_UP;
    return form;
}

/* Where the weight from input channel i to output channel o at tap t (row-major) is stored. */
typedef struct {
    long first, in, out, tap; /* first + i * in + o * out + t * tap */
} WeightLayout;

static inline WeightLayout weight_layout(ConvForm form, long inputs, long outputs) {
    long taps = (long)form.kernel * form.kernel;
    bool turned = form.transposed != form.flipped;
    return (WeightLayout){turned ? taps - 1 : 0, form.transposed ? outputs * taps : taps,
                          form.transposed ? taps : inputs * taps, turned ? -1 : 1};
}

typedef struct {
    ConvForm form;
    Source x;
    const void *weight, *bias; /* bias may be null */
    Extent size;               /* of the result */
    void *y;
    /* Tuned kernels can pass each row of the result on, in one of two ways, without storing it: */
    const AffineGrad *then; /* as its g; y is left alone */
    const Source *addend;   /* y = addend + the result, .. */
    const Source *through;  /* .. or + this SOURCE_AFFINE with the result as its x */
} Conv;

/* dweight = the gradient of <conv(x, weight), dy>. */
typedef struct {
    ConvForm form;
    Source x, dy;
    void *dweight;
} ConvWeightGrad;

/* Kernels that read a Source need this many of its rows as scratch for each thread. */
enum { SOURCE_SCRATCH_ROWS = 2 };

typedef struct {
    void (*map)(const Workers *, const Map *);
    void (*adam)(const Workers *, const Adam *);
    void (*matmul)(const Workers *, const Matmul *);
    void (*dot)(const Workers *, const void *a, const void *b, long count, void *y);
    void (*sum_axis)(const Workers *, const void *x, Axis axis, void *y);
    void (*repeat_axis)(const Workers *, const void *x, Axis axis, void *y);
    void (*transpose)(const Workers *, const void *x, Axis axis, void *y); /* count with inner */

    /* Along `count`, where `inner` is 1. Gives either the softmax or the log of the sum of exps. */
    void (*softmax)(const Workers *, const void *x, Axis axis, void *y, void *log_sum);

    void (*store)(const Workers *, const Source *x, void *y);
    void (*add)(const Workers *, const Source *a, const Source *b, void *y);
    void (*pool)(const Workers *, const Source *x, bool smooth, double gain, void *y);
    /* y[n, c] = the sum over pixels of x * plane[n, y, x]. */
    void (*weigh_pixels)(const Workers *, const Source *x, const void *plane, void *y);
    /* N x C each: the sums over pixels of x and, unless null, of (x - its mean)^2. */
    void (*moments)(const Workers *, const Source *x, void *sum, void *spread);
    void (*affine_grad)(const Workers *, const Source *g, const AffineGrad *);

    ScratchSize (*conv_scratch)(const Conv *);
    void (*conv)(const Workers *, const Conv *);
    ScratchSize (*conv_weight_grad_scratch)(const ConvWeightGrad *);
    void (*conv_weight_grad)(const Workers *, const ConvWeightGrad *);

    const struct WarpKernels *warp;           /* kernels/warp.h */
    const struct InferenceKernels *inference; /* kernels/inference.h */

    /* For benchmarks. Multiplications for each low-resolution pixel and pair of channels: */
    double (*conv_multiplies)(ConvForm);
    /* Multiplies and adds in registers for a few milliseconds, and gives the count. */
    double (*spin_multipliers)(void);
} Kernels;

#endif
