#include "metrics/swd.h"

#include <cblas.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/random.h"

enum {
    PATCH = 7,
    PATCH_ROW = 3 * PATCH,
    LENGTH = PATCH * PATCH_ROW,
    PATCHES_PER_PIXEL = 4, /* of a level's side */
    BLOCK = 64,            /* patches in one product */
    DIRECTIONS = 128,
    BINS = 256,
    LEVEL_COUNTS = DIRECTIONS * BINS
};

/* The bins are of equal width in sign(v) sqrt|v|, so they are finest where most values are. The
 * last edge is at 2621 grey levels, and the end bins take whatever lies beyond. */
static constexpr float BINS_PER_ROOT = 2.5F;

static long halved(long side) {
    return (side + 1) / 2;
}

static long count_levels(long size) {
    return halved(size) < SWD_SMALLEST ? 1 : 1 + count_levels(halved(size));
}

Shape swd_shape(long size) {
    return SHAPE(count_levels(size), DIRECTIONS, BINS);
}

/* Reflects about the first and the last pixel. */
static long mirror(long index, long side) {
    return index < 0 ? -index : index >= side ? 2 * side - 2 - index : index;
}

/* Filters the middle axis of outer x side x inner by (1, 4, 6, 4, 1) / 16. Going down, it keeps the
 * even pixels; going up, it first puts a zero after each pixel and doubles it. `fine` is the larger
 * of the two sides. */
static void resample(const float *from, long outer, long fine, long inner, bool up, float *to) {
    static const float TAPS[] = {1 / 16.0F, 4 / 16.0F, 6 / 16.0F, 4 / 16.0F, 1 / 16.0F};
    long before = up ? halved(fine) : fine, after = up ? fine : halved(fine);
    memset(to, 0, outer * after * inner * sizeof *to);
    for (long i = 0; i < after; i++)
        for (long tap = 0; tap < COUNT_OF(TAPS); tap++) {
            long at = mirror((up ? i : 2 * i) + tap - 2, fine);
            if (up && at % 2)
                continue;
            float weight = up ? 2 * TAPS[tap] : TAPS[tap];
            for (long o = 0; o < outer; o++) {
                const float *in = from + (o * before + (up ? at / 2 : at)) * inner;
                float *out = to + (o * after + i) * inner;
                for (long c = 0; c < inner; c++)
                    out[c] += weight * in[c];
            }
        }
}

/* Leaves in `image` what `coarse`, which it fills, cannot give back. */
static void split_level(float *image, long side, float *coarse, float *work, float *smooth) {
    resample(image, 1, side, 3 * side, false, work);
    resample(work, halved(side), side, 3, false, coarse);
    resample(coarse, halved(side), side, 3, true, work);
    resample(work, 1, side, 3 * side, true, smooth);
    for (long i = 0; i < 3 * side * side; i++)
        image[i] -= smooth[i];
}

/* Every image has its patches in the same places, spread evenly by the R2 sequence. */
static void copy_patch(const float *level, long side, long index, float *patch) {
    static constexpr double PLASTIC = 1.324717957244746;
    double places = (double)(side - PATCH + 1);
    double across = 0.5 + (double)index / PLASTIC, down = 0.5 + (double)index / (PLASTIC * PLASTIC);
    long x = (long)((across - floor(across)) * places), y = (long)((down - floor(down)) * places);
    for (long row = 0; row < PATCH; row++)
        memcpy(patch + row * PATCH_ROW, level + 3 * ((y + row) * side + x),
               PATCH_ROW * sizeof *patch);
}

typedef struct {
    const Images *images;
    float directions[DIRECTIONS * LENGTH];
} Job;

/* A thread's scratch. Its own counts follow, and then room for four images. */
typedef struct {
    float patches[BLOCK * LENGTH], values[DIRECTIONS * BLOCK];
    long counts[];
} Scratch;

static void count_values(float *values, long count, long *histogram) {
    int bins[BLOCK];
    for (long i = 0; i < count; i++) {
        float place = BINS / 2.0F + BINS_PER_ROOT * copysignf(sqrtf(fabsf(values[i])), values[i]);
        bins[i] = (int)(place < 0 ? 0 : place > BINS - 1 ? BINS - 1 : place);
    }
    for (long i = 0; i < count; i++)
        histogram[bins[i]]++;
}

static void count_level(const Job *job, const float *level, long side, Scratch *scratch,
                        long *counts) {
    for (long first = 0; first < PATCHES_PER_PIXEL * side; first += BLOCK) {
        int count = (int)min_long(BLOCK, PATCHES_PER_PIXEL * side - first);
        for (long i = 0; i < count; i++)
            copy_patch(level, side, first + i, scratch->patches + i * LENGTH);
        cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasTrans, DIRECTIONS, count, LENGTH, 1,
                    job->directions, LENGTH, scratch->patches, LENGTH, 0, scratch->values, BLOCK);
        for (long direction = 0; direction < DIRECTIONS; direction++)
            count_values(scratch->values + direction * BLOCK, count, counts + direction * BINS);
    }
}

static void count_image(const void *context, long index, void *memory) {
    const Job *job = context;
    Scratch *scratch = memory;
    long side = job->images->size, levels = count_levels(side), floats = 3 * side * side;
    float *image = (float *)(scratch->counts + levels * LEVEL_COUNTS), *coarse = image + floats;
    float *work = coarse + floats, *smooth = work + floats;
    for (long pixel = 0; pixel < side * side; pixel++)
        for (long c = 0; c < 3; c++)
            image[3 * pixel + c] = images_value(job->images, index, pixel, c) - 127.5F;
    for (long level = 0; level < levels; level++, side = halved(side)) {
        if (level + 1 < levels)
            split_level(image, side, coarse, work, smooth);
        count_level(job, image, side, scratch, scratch->counts + level * LEVEL_COUNTS);
        float *spent = image;
        image = coarse;
        coarse = spent;
    }
}

/* Of unit length, with random signs. */
static void draw_directions(float *directions) {
    for (long i = 0; i < DIRECTIONS * LENGTH; i++)
        directions[i] = (philox(0, i, 0).word[0] % 2 ? 1.0F : -1.0F) / sqrtf(LENGTH);
}

bool swd_add(const Images *images, int threads, long *counts, Error *error) {
    long total = shape_count(swd_shape(images->size)), floats = 3 * images->size * images->size;
    size_t each = round_up(
        (long)(sizeof(Scratch) + total * sizeof(long) + 4 * floats * sizeof(float)), CACHE_LINE);
    Job *job = memory_new(1, sizeof *job, error);
    char *memory = job ? memory_new(threads, each, error) : nullptr;
    if (memory) {
        job->images = images;
        draw_directions(job->directions);
        Workers workers = {
            .threads = threads, .thread_scratch = memory, .thread_scratch_size = each};
        parallel_for(&workers, count_image, job, images->count, LEVEL_COUNTS);
        for (int thread = 0; thread < threads; thread++)
            for (long i = 0; i < total; i++)
                counts[i] += ((const Scratch *)(memory + thread * each))->counts[i];
    }
    free(job);
    free(memory);
    return memory != nullptr;
}

bool swd_counts_add_up(long size, long images, const long *counts) {
    for (long level = count_levels(size), side = size; level > 0; level--, side = halved(side))
        for (long direction = 0; direction < DIRECTIONS; direction++) {
            long left = images * PATCHES_PER_PIXEL * side;
            for (long bin = 0; bin < BINS; bin++, counts++) {
                if (*counts < 0 || *counts > left)
                    return false;
                left -= *counts;
            }
            if (left > 0)
                return false;
        }
    return true;
}

/* The value at the lower edge of a bin. */
static double edge(long bin) {
    double root = ((double)bin - BINS / 2.0) / BINS_PER_ROOT;
    return root * fabs(root);
}

/* The Wasserstein distance on a line is the area between two cumulative distributions, and the mean
 * absolute value is that between one of them and a step at 0. Both go by the trapezoid rule in
 * the root, with the Euler-Maclaurin correction for its kink at 0. */
static void add_areas(const long *a, const long *b, double *distance, double *magnitude) {
    double total_a = 0, total_b = 0, below_a = 0, below_b = 0;
    for (long bin = 0; bin < BINS; bin++) {
        total_a += (double)a[bin];
        total_b += (double)b[bin];
    }
    for (long bin = 1; bin < BINS; bin++) {
        below_a += (double)a[bin - 1];
        below_b += (double)b[bin - 1];
        double width = (edge(bin + 1) - edge(bin - 1)) / (bin == BINS / 2 ? 6 : 2);
        double mean = (below_a / total_a + below_b / total_b) / 2;
        *distance += width * fabs(below_a / total_a - below_b / total_b);
        *magnitude += width * (bin < BINS / 2 ? mean : bin > BINS / 2 ? 1 - mean : 0.5);
    }
}

double swd_distance(long size, const long *a, const long *b) {
    long levels = count_levels(size);
    double sum = 0;
    for (long level = 0; level < levels; level++) {
        double distance = 0, magnitude = 0;
        for (long at = level * LEVEL_COUNTS; at < (level + 1) * LEVEL_COUNTS; at += BINS)
            add_areas(a + at, b + at, &distance, &magnitude);
        sum += distance / magnitude;
    }
    return 100 * sum / (double)levels;
}

/* Counting a value takes about as long as its projection. */
double swd_multiplies(long size) {
    double own = 2.0 * PATCHES_PER_PIXEL * (double)size * DIRECTIONS * LENGTH;
    return count_levels(size) > 1 ? own + swd_multiplies(halved(size)) : own;
}
