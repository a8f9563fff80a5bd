/* The reference convolution: gather each output pixel's patch, then multiply with BLAS. */
#include <assert.h>
#include <cblas.h>
#include <string.h>

#include "kernels/common/source.h"

/* The weight gradient is summed in this many parts, whatever the thread count. */
enum { PARTS = 8 };

static long patch_length(ConvForm form, const Source *x) {
    return (long)form.kernel * form.kernel * x->size.c;
}

/* Along an axis, the inputs that one tap of the kernel meets for one output, and their weights. */
typedef struct {
    int count;
    long at[4];
    real weight[4];
} Reach;

static Reach reach(ConvForm form, long out, int tap, long length) {
    long offset = tap - form.kernel / 2;
    long centre = form.resample == RESAMPLE_DOWN ? 2 * out + offset
                  : form.resample == RESAMPLE_UP ? (out + offset) / 2
                                                 : out + offset;
    Reach found = {};
    for (long in = max_long(centre - 1, 0); in < min_long(centre + 3, length); in++) {
        int weight = form.resample == RESAMPLE_DOWN ? resample_weight(form.smooth, in - centre)
                     : form.resample == RESAMPLE_UP
                         ? resample_weight(form.smooth, out + offset - 2 * in)
                         : in == centre;
        if (weight) {
            found.at[found.count] = in;
            found.weight[found.count++] = (real)weight;
        }
    }
    return found;
}

static void add_pixels(const real *image, Extent size, const Reach *down, const Reach *across,
                       real *restrict sum) {
    for (int i = 0; i < down->count; i++)
        for (int j = 0; j < across->count; j++) {
            const real *pixel = image + (down->at[i] * size.w + across->at[j]) * size.c;
            real weight = down->weight[i] * across->weight[j];
            for (long c = 0; c < size.c; c++)
                sum[c] += weight * pixel[c];
        }
}

/* patches[pixel of out, tap, c] for image n, with any resampling done. */
static void gather_patches(ConvForm form, const Source *x, long n, Extent out, real *patches) {
    assert(x->kind == SOURCE_STORED);
    const real *image = OWN(source_row)(x, n, 0, nullptr);
    Extent size = x->size;
    long length = patch_length(form, x);
    memset(patches, 0, out.h * out.w * length * sizeof(real));
    /* A strip of columns at a time, so that its reaches are found once for all the rows. */
    enum { STRIP = 32 };
    Reach across[STRIP][3];
    for (long left = 0; left < out.w; left += STRIP) {
        long columns = min_long(STRIP, out.w - left);
        for (long column = 0; column < columns; column++)
            for (int tap_x = 0; tap_x < form.kernel; tap_x++)
                across[column][tap_x] = reach(form, left + column, tap_x, size.w);
        for (long y = 0; y < out.h; y++)
            for (int tap_y = 0; tap_y < form.kernel; tap_y++) {
                Reach down = reach(form, y, tap_y, size.h);
                real *patch = patches + (y * out.w + left) * length + tap_y * form.kernel * size.c;
                for (long column = 0; column < columns; column++, patch += length)
                    for (int tap_x = 0; tap_x < form.kernel; tap_x++)
                        add_pixels(image, size, &down, &across[column][tap_x],
                                   patch + tap_x * size.c);
            }
    }
}

/* Where entry [o, tap, i] of the weights as a matrix is stored. */
static long weight_index(WeightLayout layout, long inputs, long o, long column) {
    return layout.first + o * layout.out + column / inputs * layout.tap +
           column % inputs * layout.in;
}

static ScratchSize scratch_size(ConvForm form, const Source *x, Extent out, long matrices) {
    size_t patch = patch_length(form, x) * sizeof(real);
    return (ScratchSize){matrices * out.c * patch, out.h * out.w * patch};
}

ScratchSize OWN(conv_scratch)(const Conv *conv) {
    return scratch_size(conv->form, &conv->x, conv->size, 1);
}

typedef struct {
    const Conv *conv;
    const real *matrix; /* out x (tap, in) */
} ConvJob;

static void convolve_image(const void *data, long n, void *patches) {
    const ConvJob *job = data;
    const Conv *conv = job->conv;
    int pixels = (int)(conv->size.h * conv->size.w), outputs = (int)conv->size.c;
    int length = (int)patch_length(conv->form, &conv->x);
    real *y = (real *)conv->y + n * pixels * outputs;
    for (long i = 0; i < (long)pixels * outputs; i++)
        y[i] = conv->bias ? ((const real *)conv->bias)[i % outputs] : 0;
    gather_patches(conv->form, &conv->x, n, conv->size, patches);
    real_gemm(CblasRowMajor, CblasNoTrans, CblasTrans, pixels, outputs, length,
              (real)conv->form.gain, patches, length, job->matrix, length, 1, y, outputs);
}

void OWN(conv)(const Workers *workers, const Conv *conv) {
    assert(!conv->then && !conv->addend);
    long inputs = conv->x.size.c, length = patch_length(conv->form, &conv->x);
    WeightLayout layout = weight_layout(conv->form, inputs, conv->size.c);
    real *matrix = workers->shared_scratch;
    for (long o = 0; o < conv->size.c; o++)
        for (long j = 0; j < length; j++)
            matrix[o * length + j] =
                ((const real *)conv->weight)[weight_index(layout, inputs, o, j)];
    parallel_for(workers, convolve_image, &(ConvJob){conv, matrix}, conv->size.n,
                 conv->size.h * conv->size.w * length);
}

ScratchSize OWN(conv_weight_grad_scratch)(const ConvWeightGrad *grad) {
    return scratch_size(grad->form, &grad->x, grad->dy.size, PARTS);
}

typedef struct {
    const ConvWeightGrad *grad;
    real *parts; /* PARTS x out x (tap, in) */
} GradJob;

static void sum_part(const void *data, long part, void *patches) {
    const GradJob *job = data;
    const ConvWeightGrad *grad = job->grad;
    assert(grad->dy.kind == SOURCE_STORED);
    Extent out = grad->dy.size;
    int outputs = (int)out.c, length = (int)patch_length(grad->form, &grad->x);
    real *matrix = job->parts + part * outputs * length;
    memset(matrix, 0, (size_t)outputs * length * sizeof(real));
    for (long n = part * out.n / PARTS; n < (part + 1) * out.n / PARTS; n++) {
        gather_patches(grad->form, &grad->x, n, out, patches);
        real_gemm(CblasRowMajor, CblasTrans, CblasNoTrans, outputs, length, (int)(out.h * out.w),
                  (real)grad->form.gain, OWN(source_row)(&grad->dy, n, 0, nullptr), outputs,
                  patches, length, 1, matrix, length);
    }
}

void OWN(conv_weight_grad)(const Workers *workers, const ConvWeightGrad *grad) {
    Extent out = grad->dy.size;
    long inputs = grad->x.size.c, length = patch_length(grad->form, &grad->x);
    WeightLayout layout = weight_layout(grad->form, inputs, out.c);
    real *parts = workers->shared_scratch;
    parallel_for(workers, sum_part, &(GradJob){grad, parts}, PARTS,
                 divide_up(out.n, PARTS) * out.h * out.w * length);
    for (long o = 0; o < out.c; o++)
        for (long j = 0; j < length; j++) {
            double total = 0;
            for (long part = 0; part < PARTS; part++)
                total += parts[(part * out.c + o) * length + j];
            ((real *)grad->dweight)[weight_index(layout, inputs, o, j)] = (real)total;
        }
}

double OWN(conv_multiplies)(ConvForm form) {
    return form.kernel * form.kernel * (form.resample == RESAMPLE_UP ? 4 : 1);
}
