/* ADA's resampling, and its adjoint. Along an axis of length W, with the filter h and margins m0:
 *
 *   P = the image, reflected;   u[j] = 2 sum_i h[j - 2i + 5] P[i];
 *   g[j] = u at 2 X + 2 m0 + W - 1, bilinearly, where X is the map of (j - W - 4) / 2;
 *   y[i] = sum_t h[t] g[2i + t].
 *
 * A task is one image. Each filter mixes whole rows, so that it runs on full vectors, and the image
 * is transposed between the axes. P is never stored, and only the part of u that g reads is made.
 */
#include <math.h>
#include <string.h>

#include "kernels/common/pixel_maps.h"
#include "kernels/common/vector.h"

enum { UP_TAPS = WARP_TAPS / 2, BATCH = 16 };

/* The sym6 wavelet's low-pass filter, which is h times sqrt 2. */
static const double SYM6[WARP_TAPS] = {
    0.015404109327027373,  0.0034907120842174702, -0.11799011114819057,  -0.048311742585633,
    0.4910559419267466,    0.787641141030194,     0.3379294217276218,    -0.07263752278646252,
    -0.021060292512300564, 0.04472490177066578,   0.0017677118642428036, -0.007800708325034148};

/* Red, green, blue and 0. */
enum { PIXEL_REALS = 4, ROW_UNIT = LINE / PIXEL_REALS };
typedef real Pixel [[gnu::vector_size(PIXEL_REALS * sizeof(real))]];

/* Each row is filled out with zeros to whole cache lines. */
typedef struct {
    Pixel *pixels;
    long rows, columns, stride;
} Plane;

static Plane plane(Pixel *pixels, long rows, long columns) {
    return (Plane){pixels, rows, columns, round_up(columns, ROW_UNIT)};
}

static Pixel *row_of(Plane plane, long row) {
    return plane.pixels + row * plane.stride;
}

static void clear(Plane plane) {
    memset(plane.pixels, 0, plane.rows * plane.stride * sizeof(Pixel));
}

static void clear_row_ends(Plane plane) {
    for (long j = plane.columns; j < plane.stride; j++)
        for (long i = 0; i < plane.rows; i++)
            row_of(plane, i)[j] = (Pixel){};
}

static void transpose(Plane from, Plane to) {
    for (long i = 0; i < to.rows; i++) {
        Pixel *restrict row = row_of(to, i);
#pragma GCC unroll 4
        for (long j = 0; j < to.columns; j++)
            row[j] = row_of(from, j)[i];
    }
    clear_row_ends(to);
}

static void read_transposed(const real *image, Plane to) {
    for (long y = 0; y < to.columns; y++)
        for (long x = 0; x < to.rows; x++, image += RGB)
            row_of(to, x)[y] = (Pixel){image[0], image[1], image[2], 0};
    clear_row_ends(to);
}

static void write_transposed(Plane from, real *image) {
    for (long y = 0; y < from.columns; y++)
        for (long x = 0; x < from.rows; x++, image += RGB)
            memcpy(image, row_of(from, x) + y, RGB * sizeof(real));
}

/* One axis of one image's warp. The window is the entries of u that are made; it may overhang u,
 * with zeros. */
typedef struct {
    long length, grid; /* of the image, and of g */
    Margins margins;
    long window_first, window;
    double origin, across, down; /* g[i][j] is read at origin + j across + i down of the window */
} WarpAxis;

static long grid_length(long length) {
    return 2 * length + WARP_TAPS - 2;
}

static long padded_length(const WarpAxis *axis) {
    return axis->margins.before + axis->length + axis->margins.after;
}

/* NaN gives `least`, so that no map can lead outside the window. */
ALWAYS_INLINE double clamp(double value, double least, double most) {
    value = value > least ? value : least;
    return value < most ? value : most;
}

static WarpAxis warp_axis(const Warp *warp, long n, int which) {
    const double *at = warp->maps[n].at[which];
    long w = warp->size.w, h = warp->size.h, length = which == 0 ? w : h;
    WarpAxis axis = {.length = length,
                     .grid = grid_length(length),
                     .margins = warp->margins[which],
                     .across = at[0],
                     .down = at[1]};
    double origin = 2 * at[2] - at[0] * (double)(w + 4) - at[1] * (double)(h + 4) +
                    (double)(2 * axis.margins.before + length - 1);
    double wide = at[0] * (double)(grid_length(w) - 1), tall = at[1] * (double)(grid_length(h) - 1);
    double end = 2 * (double)padded_length(&axis);
    double first = clamp(floor(origin + fmin(wide, 0) + fmin(tall, 0)), -1, end);
    double last = clamp(ceil(origin + fmax(wide, 0) + fmax(tall, 0)), first, end);
    axis.window_first = (long)first;
    axis.window = (long)(last - first) + 2; /* a sample on `last` also reads the next, times 0 */
    axis.origin = origin - first;
    return axis;
}

static long reflect(long i, long length) {
    return i < 0 ? -i : i < length ? i : 2 * (length - 1) - i;
}

/* A row of a filter's result is the sum of these rows of its input, weighted. */
typedef struct {
    long rows[WARP_TAPS];
    real weights[WARP_TAPS];
} Taps;

ALWAYS_INLINE void find_up_taps(const WarpAxis *axis, long row, Taps *taps) {
    long j = axis->window_first + row, padded = padded_length(axis);
    UNROLL
    for (int k = 0; k < UP_TAPS; k++) {
        long i = (j + 5) / 2 - k;
        bool inside = j >= 0 && j < 2 * padded && i >= 0 && i < padded;
        taps->rows[k] = inside ? reflect(i - axis->margins.before, axis->length) : 0;
        taps->weights[k] = inside ? (real)(M_SQRT2 * SYM6[j + 5 - 2 * i]) : 0;
    }
}

ALWAYS_INLINE void find_down_taps(long row, Taps *taps) {
    UNROLL
    for (int t = 0; t < WARP_TAPS; t++) {
        taps->rows[t] = 2 * row + t;
        taps->weights[t] = (real)(M_SQRT1_2 * SYM6[t]);
    }
}

/* Makes a row of `out` from `in`, or if `transposed`, adds to `in` from that row. */
ALWAYS_INLINE void mix_rows(const Taps *taps, int count, Plane in, Pixel *out, bool transposed) {
    long length = in.stride * PIXEL_REALS;
    real *restrict y = (real *)out, *x = (real *)in.pixels;
    if (transposed) {
        for (int t = 0; t < count; t++) {
            real *restrict row = x + taps->rows[t] * length, weight = taps->weights[t];
#pragma omp simd
            for (long i = 0; i < length; i++)
                row[i] += weight * y[i];
        }
        return;
    }
#pragma omp simd
    for (long i = 0; i < length; i++) {
        real sum = 0;
        UNROLL
        for (int t = 0; t < count; t++)
            sum += taps->weights[t] * x[taps->rows[t] * length + i];
        y[i] = sum;
    }
}

static void filter_up(const WarpAxis *axis, Plane in, Plane out, bool transposed) {
    for (long row = 0; row < out.rows; row++) {
        Taps taps;
        find_up_taps(axis, row, &taps);
        mix_rows(&taps, UP_TAPS, in, row_of(out, row), transposed);
    }
}

static void filter_down(Plane in, Plane out, bool transposed) {
    for (long row = 0; row < out.rows; row++) {
        Taps taps;
        find_down_taps(row, &taps);
        mix_rows(&taps, WARP_TAPS, in, row_of(out, row), transposed);
    }
}

/* Where BATCH neighbours in a row of g read u: the pixel above and to the left, and how far on. */
typedef struct {
    int corner[BATCH];
    real right[BATCH], below[BATCH];
} Places;

/* In double: at 256 pixels, a float coordinate would be wrong by 1e-4. */
ALWAYS_INLINE void find_places(const WarpAxis *axes, Plane u, int row, int first, Places *places) {
    double x0 = axes[0].origin + row * axes[0].down, y0 = axes[1].origin + row * axes[1].down;
    double last_x = (double)u.columns - 2, last_y = (double)u.rows - 2;
    int stride = (int)u.stride;
#pragma omp simd
    for (int k = 0; k < BATCH; k++) {
        double x = clamp(x0 + (first + k) * axes[0].across, 0, last_x);
        double y = clamp(y0 + (first + k) * axes[1].across, 0, last_y);
        places->corner[k] = (int)y * stride + (int)x;
        places->right[k] = (real)(x - (int)x);
        places->below[k] = (real)(y - (int)y);
    }
}

ALWAYS_INLINE void gather(const Places *places, long count, Plane u, Pixel *restrict g) {
    for (long k = 0; k < count; k++) {
        const Pixel *top = u.pixels + places->corner[k], *bottom = top + u.stride;
        Pixel left = top[0] + places->below[k] * (bottom[0] - top[0]);
        Pixel right = top[1] + places->below[k] * (bottom[1] - top[1]);
        g[k] = left + places->right[k] * (right - left);
    }
}

ALWAYS_INLINE void scatter(const Places *places, long count, Plane u, const Pixel *restrict g) {
    for (long k = 0; k < count; k++) {
        Pixel *top = u.pixels + places->corner[k], *bottom = top + u.stride;
        Pixel right = places->right[k] * g[k], left = g[k] - right;
        Pixel low_left = places->below[k] * left, low_right = places->below[k] * right;
        top[0] += left - low_left;
        top[1] += right - low_right;
        bottom[0] += low_left;
        bottom[1] += low_right;
    }
}

static void sample(const WarpAxis *axes, Plane u, Plane g, bool transposed) {
    for (int row = 0; row < g.rows; row++)
        for (int first = 0; first < g.columns; first += BATCH) {
            Places places;
            find_places(axes, u, row, first, &places);
            long count = min_long(BATCH, g.columns - first);
            if (transposed)
                scatter(&places, count, u, row_of(g, row) + first);
            else
                gather(&places, count, u, row_of(g, row) + first);
        }
    clear_row_ends(g);
}

/* Step s leads from plane s to plane s + 1, and its adjoint leads back. */
enum { UP_ACROSS, TURN, UP_DOWN, SAMPLE, HALVE_DOWN, TURN_BACK, HALVE_ACROSS, STEPS };

static void run_step(int step, const WarpAxis *axes, Plane in, Plane out, bool transposed) {
    if (step == TURN || step == TURN_BACK) {
        transpose(transposed ? out : in, transposed ? in : out);
        return;
    }
    if (transposed)
        clear(in);
    if (step == UP_ACROSS || step == UP_DOWN)
        filter_up(&axes[step == UP_DOWN], in, out, transposed);
    else if (step == SAMPLE)
        sample(axes, in, out, transposed);
    else
        filter_down(in, out, transposed);
}

/* The planes alternate between two buffers, each sized for the widest margins and window. */
typedef struct {
    long even, odd; /* pixels */
} Buffers;

static long most_of_any_plane(long length) {
    return round_up(max_long(6 * length, grid_length(length)), ROW_UNIT);
}

static Buffers buffers_for(Extent size) {
    long wide = most_of_any_plane(size.w), tall = most_of_any_plane(size.h);
    return (Buffers){round_up(grid_length(size.h), ROW_UNIT) * wide, tall * wide};
}

static size_t task_bytes(Extent size) {
    Buffers buffers = buffers_for(size);
    return (buffers.even + buffers.odd) * sizeof(Pixel);
}

static void resample(const Warp *warp, const WarpAxis *axes, const real *x, real *y, Pixel *even) {
    Pixel *odd = even + buffers_for(warp->size).even;
    const WarpAxis *w = &axes[0], *h = &axes[1];
    Plane planes[STEPS + 1] = {plane(even, w->length, h->length), plane(odd, w->window, h->length),
                               plane(even, h->length, w->window), plane(odd, h->window, w->window),
                               plane(even, h->grid, w->grid),     plane(odd, h->length, w->grid),
                               plane(even, w->grid, h->length),   plane(odd, w->length, h->length)};
    read_transposed(x, planes[warp->transposed ? STEPS : 0]);
    for (int i = 0; i < STEPS; i++) {
        int step = warp->transposed ? STEPS - 1 - i : i;
        run_step(step, axes, planes[step], planes[step + 1], warp->transposed);
    }
    write_transposed(planes[warp->transposed ? 0 : STEPS], y);
}

/* h is orthogonal to its even shifts, so where the map moves by whole pixels and the margins hold
 * all the taps, the filters cancel to 2e-12. A flip is no such case, as h is not symmetric. */
static bool only_shifts(const Warp *warp, long n) {
    for (int axis = 0; axis < 2; axis++) {
        const double *at = warp->maps[n].at[axis];
        Margins margins = warp->margins[axis];
        if (at[axis] != 1 || at[1 - axis] != 0 || at[2] != floor(at[2]) ||
            2 * fmin((double)margins.before + at[2], (double)margins.after - at[2]) < UP_TAPS)
            return false;
    }
    return true;
}

static void shift_reflected(const Warp *warp, long n, const real *restrict x, real *restrict y) {
    long h = warp->size.h, w = warp->size.w;
    long across = (long)warp->maps[n].at[0][2], down = (long)warp->maps[n].at[1][2];
    if (warp->transposed)
        memset(y, 0, h * w * RGB * sizeof(real));
    for (long i = 0; i < h; i++)
        for (long j = 0; j < w; j++) {
            long to = (i * w + j) * RGB;
            long from = (reflect(i + down, h) * w + reflect(j + across, w)) * RGB;
            if (warp->transposed)
                for (int c = 0; c < RGB; c++)
                    y[from + c] += x[to + c];
            else
                memcpy(y + to, x + from, RGB * sizeof(real));
        }
}

typedef struct {
    const Warp *warp;
    const real *x;
    real *y;
    char *shared; /* if not null, scratch for each image */
} WarpJob;

static void warp_one(const void *context, long n, void *scratch) {
    const WarpJob *job = context;
    const Warp *warp = job->warp;
    long first = n * warp->size.h * warp->size.w * RGB;
    if (only_shifts(warp, n)) {
        shift_reflected(warp, n, job->x + first, job->y + first);
        return;
    }
    WarpAxis axes[] = {warp_axis(warp, n, 0), warp_axis(warp, n, 1)};
    if (job->shared)
        scratch = job->shared + n * task_bytes(warp->size);
    resample(warp, axes, job->x + first, job->y + first, scratch);
}

/* A task needs 50 MB at 256 pixels, so threads that can get no image get no memory. */
static ScratchSize warp_scratch(Extent size, int threads) {
    return size.n < threads ? (ScratchSize){.shared = size.n * task_bytes(size)}
                            : (ScratchSize){.per_thread = task_bytes(size)};
}

static void warp_images(const Workers *workers, const Warp *warp, const void *x, void *y) {
    Extent size = warp->size;
    char *shared = warp_scratch(size, workers->threads).shared ? workers->shared_scratch : nullptr;
    parallel_for(workers, warp_one, &(WarpJob){warp, x, y, shared}, size.n,
                 grid_length(size.h) * grid_length(size.w) * WARP_TAPS);
}

const WarpKernels OWN(warp_kernels) = {.recolour = OWN(recolour),
                                       .shift = OWN(shift),
                                       .warp_scratch = warp_scratch,
                                       .warp = warp_images};
