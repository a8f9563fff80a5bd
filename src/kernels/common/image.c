/* Single passes over images that are read through a Source. A task is one image. */
#include <string.h>

#include "kernels/common/source.h"

typedef struct {
    const Source *a, *b;
    real gain;
    real *y, *spread;
    const real *plane;
} ImageJob;

static void for_each_image(const Workers *workers, Task task, ImageJob job) {
    Extent size = job.a->size;
    parallel_for(workers, task, &job, size.n, size.h * size.w * size.c);
}

static void store_image(const void *data, long n, [[maybe_unused]] void *scratch) {
    const ImageJob *job = data;
    Extent size = job->a->size;
    for (long y = 0; y < size.h; y++)
        OWN(source_write_row)(job->a, n, y, 0, size.c, job->y + (n * size.h + y) * size.w * size.c);
}

void OWN(store)(const Workers *workers, const Source *x, void *y) {
    for_each_image(workers, store_image, (ImageJob){.a = x, .y = y});
}

static void add_image(const void *data, long n, void *scratch) {
    const ImageJob *job = data;
    Extent size = job->a->size;
    long length = size.w * size.c;
    for (long y = 0; y < size.h; y++) {
        const real *a = OWN(source_row)(job->a, n, y, scratch);
        const real *b = OWN(source_row)(job->b, n, y, (real *)scratch + length);
        real *sum = job->y + (n * size.h + y) * length;
#pragma omp simd
        for (long i = 0; i < length; i++)
            sum[i] = a[i] + b[i];
    }
}

void OWN(add)(const Workers *workers, const Source *a, const Source *b, void *y) {
    for_each_image(workers, add_image, (ImageJob){.a = a, .b = b, .y = y});
}

static void pool_image(const void *data, long n, void *scratch) {
    const ImageJob *job = data;
    Extent size = job->a->size;
    real gain = job->gain, *out = job->y + n * (size.h / 2) * (size.w / 2) * size.c;
    for (long y = 0; y < size.h; y += 2) {
        const real *top = OWN(source_row)(job->a, n, y, scratch);
        const real *bottom = OWN(source_row)(job->a, n, y + 1, (real *)scratch + size.w * size.c);
        for (long i = 0; i < size.w;
             i += 2, top += 2 * size.c, bottom += 2 * size.c, out += size.c) {
#pragma omp simd
            for (long c = 0; c < size.c; c++)
                out[c] = gain * ((top[c] + top[size.c + c]) + (bottom[c] + bottom[size.c + c]));
        }
    }
}

/* One row through 1 3 3 1, at every other pixel. */
static void smooth_across(const real *row, Extent size, real gain, real *out) {
    for (long i = 0; i < size.w; i += 2, row += 2 * size.c, out += size.c) {
        real left = i > 0 ? gain : 0, right = i + 2 < size.w ? gain : 0;
        const real *before = i > 0 ? row - size.c : row,
                   *after = i + 2 < size.w ? row + 2 * size.c : row;
#pragma omp simd
        for (long c = 0; c < size.c; c++)
            out[c] = 3 * gain * (row[c] + row[size.c + c]) + left * before[c] + right * after[c];
    }
}

/* Each row is read once, and goes to the two rows of the result that it touches. */
static void pool_smoothly(const void *data, long n, void *scratch) {
    const ImageJob *job = data;
    Extent size = job->a->size;
    long length = size.w / 2 * size.c;
    real *even = (real *)scratch + 2 * length, *odd = even + length;
    real *out = job->y + n * (size.h / 2) * length;
    memset(odd, 0, length * sizeof(real));
    for (long y = 0; y < size.h; y += 2, out += length) {
        smooth_across(OWN(source_row)(job->a, n, y, scratch), size, job->gain, even);
        for (long i = 0; y > 0 && i < length; i++)
            out[i - length] += even[i];
        for (long i = 0; i < length; i++)
            out[i] = odd[i] + 3 * even[i];
        smooth_across(OWN(source_row)(job->a, n, y + 1, scratch), size, job->gain, odd);
        for (long i = 0; i < length; i++)
            out[i] += 3 * odd[i];
    }
}

void OWN(pool)(const Workers *workers, const Source *x, bool smooth, double gain, void *y) {
    for_each_image(workers, smooth ? pool_smoothly : pool_image,
                   (ImageJob){.a = x, .gain = (real)gain, .y = y});
}

static void weigh_image(const void *data, long n, void *scratch) {
    const ImageJob *job = data;
    Extent size = job->a->size;
    const real *plane = job->plane + n * size.h * size.w;
    real *total = job->y + n * size.c, *of_row = (real *)scratch + size.w * size.c;
    memset(total, 0, size.c * sizeof(real));
    for (long y = 0; y < size.h; y++) {
        const real *row = OWN(source_row)(job->a, n, y, scratch);
        memset(of_row, 0, size.c * sizeof(real));
        for (long i = 0; i < size.w; i++, row += size.c) {
            real weight = *plane++;
#pragma omp simd
            for (long c = 0; c < size.c; c++)
                of_row[c] += weight * row[c];
        }
        for (long c = 0; c < size.c; c++)
            total[c] += of_row[c];
    }
}

void OWN(weigh_pixels)(const Workers *workers, const Source *x, const void *plane, void *y) {
    for_each_image(workers, weigh_image, (ImageJob){.a = x, .y = y, .plane = plane});
}

/* total[c] = the sum over pixels of x, or, given x's own `sum`, of (x - mean)^2. Columns are summed
 * first: that loop is long whatever the channel count, and partial sums stay short. */
static void sum_pixels(const Source *x, long n, const real *sum, real *total, real *scratch) {
    Extent size = x->size;
    long length = size.w * size.c;
    real *columns = scratch + length, share = 1 / (real)(size.h * size.w);
    memset(columns, 0, length * sizeof(real));
    for (long y = 0; y < size.h; y++) {
        const real *row = OWN(source_row)(x, n, y, scratch);
        if (!sum) {
#pragma omp simd
            for (long i = 0; i < length; i++)
                columns[i] += row[i];
            continue;
        }
        for (long i = 0; i < length; i += size.c) {
#pragma omp simd
            for (long c = 0; c < size.c; c++) {
                real deviation = row[i + c] - sum[c] * share;
                columns[i + c] += deviation * deviation;
            }
        }
    }
    memcpy(total, columns, size.c * sizeof(real));
    for (long i = size.c; i < length; i += size.c)
        for (long c = 0; c < size.c; c++)
            total[c] += columns[i + c];
}

static void moments_of_image(const void *data, long n, void *scratch) {
    const ImageJob *job = data;
    long at = n * job->a->size.c;
    sum_pixels(job->a, n, nullptr, job->y + at, scratch);
    if (job->spread)
        sum_pixels(job->a, n, job->y + at, job->spread + at, scratch);
}

void OWN(moments)(const Workers *workers, const Source *x, void *sum, void *spread) {
    for_each_image(workers, moments_of_image, (ImageJob){.a = x, .y = sum, .spread = spread});
}
