/* Every build of the kernels that this CPU runs, against loops written from the definitions.
 * Buffers have their exact sizes and start as NaN, so overruns and unwritten or assumed memory
 * show. */
#include <check.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/random.h"
#include "kernels/backend.h"

enum { MAX_BUFFERS = 128, GUARD = 64, RANDOM_SHAPES = 12 };

typedef struct {
    const Backend *backend;
    Workers workers;
    long seed, buffer_count;
    struct {
        char *data;
        size_t bytes;
    } buffers[MAX_BUFFERS];
} Rig;

static void *take(Rig *rig, size_t bytes) {
    Error error;
    char *data = memory_aligned(bytes + GUARD, &error);
    ck_assert(data && rig->buffer_count < MAX_BUFFERS);
    rig->buffers[rig->buffer_count].data = data;
    rig->buffers[rig->buffer_count++].bytes = bytes;
    return memset(data, 0xff, bytes + GUARD);
}

static void release(Rig *rig) {
    for (long i = 0; i < rig->buffer_count; i++) {
        bool intact = true;
        for (int j = 0; j < GUARD; j++)
            intact &= rig->buffers[i].data[rig->buffers[i].bytes + j] == (char)0xff;
        ck_assert_msg(intact, "%s wrote past buffer %ld", rig->backend->name, i);
        free(rig->buffers[i].data);
    }
    rig->buffer_count = 0;
}

static Tensor blank(Rig *rig, long count) {
    Dtype dtype = rig->backend->dtype;
    return (Tensor){"", dtype, SHAPE(count), take(rig, count * dtype_size(dtype))};
}

static Tensor normal(Rig *rig, long count) {
    Tensor tensor = blank(rig, count);
    random_fill_normal(random_stream(rig->seed++, 0, "test"), 1, &tensor, &(Workers){.threads = 1});
    return tensor;
}

static double *zeros(Rig *rig, long count) {
    return memset(take(rig, count * sizeof(double)), 0, count * sizeof(double));
}

static double at(const Rig *rig, const void *data, long index) {
    return rig->backend->dtype == DTYPE_F64 ? ((const double *)data)[index]
                                            : ((const float *)data)[index];
}

static void give_scratch(Rig *rig, ScratchSize size) {
    rig->workers.thread_scratch_size = round_up((long)size.per_thread, CACHE_LINE);
    rig->workers.shared_scratch = take(rig, size.shared);
    rig->workers.thread_scratch =
        take(rig, rig->workers.threads * rig->workers.thread_scratch_size);
}

/* The worst element, relative to the root mean square; NaN fails. */
static void expect_close(const Rig *rig, const char *what, Tensor got, const double *want) {
    long count = shape_count(got.shape), wrong = 0;
    double squares = 0, limit = got.dtype == DTYPE_F64 ? 1e-12 : 5e-5;
    for (long i = 0; i < count; i++)
        squares += want[i] * want[i];
    limit *= fmax(sqrt(squares / (double)count), 1);
    for (long i = 0; i < count; i++)
        wrong += !(fabs(tensor_get(&got, i) - want[i]) <= limit);
    ck_assert_msg(wrong == 0, "%s on %s %s: %ld of %ld elements are wrong", what,
                  rig->backend->name, dtype_name(got.dtype), wrong, count);
}

static long volume(Extent size) {
    return size.n * size.h * size.w * size.c;
}

/* An affine source has two branches if the batch is even. An upsampled one needs even sides. */
static Source make_source(Rig *rig, Extent size, long kind) {
    Source source = {.size = size, .x.repeat = 1, .slope = 0.2, .gain = 0.5};
    if (kind % 4 == SOURCE_AFFINE) {
        source.kind = SOURCE_AFFINE;
        source.x.repeat = 2 - size.n % 2;
        source.shift = (PerImage){normal(rig, size.c).data, size.n};
    } else if (kind % 4 == SOURCE_UPSAMPLE && size.h % 2 == 0 && size.w % 2 == 0) {
        source.kind = SOURCE_UPSAMPLE;
        source.smooth = kind / 4 % 2;
    }
    source.scale = (PerImage){normal(rig, size.n * size.c).data, 1};
    if (kind % 4 == SOURCE_OUTER) {
        source.kind = SOURCE_OUTER;
        source.plane = normal(rig, volume(size) / size.c).data;
    } else {
        source.x.data =
            normal(rig, volume(size) / source.x.repeat / (source.kind == SOURCE_UPSAMPLE ? 4 : 1))
                .data;
    }
    return source;
}

/* A frame holds images, or images at twice their size, inside a margin. */
enum { MARGIN = 2 };

typedef struct {
    Extent size; /* of the images before any doubling */
    long zoom;
    bool smooth;
    double *values;
} Frame;

static Frame new_frame(Rig *rig, Extent size, bool doubled, bool smooth) {
    long zoom = 1 + doubled;
    long pixels = size.n * (zoom * size.h + 2 * MARGIN) * (zoom * size.w + 2 * MARGIN);
    return (Frame){size, zoom, doubled && smooth, zeros(rig, pixels * size.c)};
}

static double *frame_pixel(Frame frame, long n, long y, long x) {
    long height = frame.zoom * frame.size.h + 2 * MARGIN,
         width = frame.zoom * frame.size.w + 2 * MARGIN;
    return frame.values + ((n * height + y + MARGIN) * width + x + MARGIN) * frame.size.c;
}

/* Spreads the images over the frame or, as its transpose, gathers the frame into the images. */
static void exchange(Frame frame, double *images, bool spread) {
    static const double SMOOTH[] = {1, 3, 3, 1};
    Extent size = frame.size;
    long taps = frame.smooth ? 4 : frame.zoom;
    for (long pixel = 0; pixel < size.n * size.h * size.w; pixel++)
        for (long tap = 0; tap < taps * taps; tap++) {
            double weight = frame.smooth ? SMOOTH[tap / 4] * SMOOTH[tap % 4] : 1;
            double *small = images + pixel * size.c;
            double *large =
                frame_pixel(frame, pixel / size.w / size.h,
                            pixel / size.w % size.h * frame.zoom + tap / taps - frame.smooth,
                            pixel % size.w * frame.zoom + tap % taps - frame.smooth);
            for (long c = 0; c < size.c; c++)
                *(spread ? large + c : small + c) += weight * (spread ? small[c] : large[c]);
        }
}

static double *upsampled_values(Rig *rig, const Source *source) {
    Extent size = source->size, small = {size.n, size.h / 2, size.w / 2, size.c};
    double *x = zeros(rig, volume(small)), *values = zeros(rig, volume(size));
    for (long i = 0; i < volume(small); i++)
        x[i] = source->gain * at(rig, source->x.data, i);
    Frame frame = new_frame(rig, small, true, source->smooth);
    exchange(frame, x, true);
    exchange((Frame){size, 1, false, frame.values}, values, false);
    return values;
}

static double *source_values(Rig *rig, const Source *source) {
    if (source->kind == SOURCE_UPSAMPLE)
        return upsampled_values(rig, source);
    Extent size = source->size;
    long image = size.h * size.w * size.c;
    double *values = zeros(rig, volume(size));
    for (long i = 0; i < volume(size); i++) {
        long n = i / image, c = i % size.c;
        double scale = at(rig, source->scale.data, n * size.c + c);
        values[i] = source->kind == SOURCE_OUTER
                        ? scale * at(rig, source->plane, i / size.c)
                        : at(rig, source->x.data, n / source->x.repeat * image + i % image);
        if (source->kind == SOURCE_AFFINE) {
            double v = values[i] * scale + at(rig, source->shift.data, c);
            values[i] = v > 0 ? v : source->slope * v;
        }
    }
    return values;
}

typedef struct {
    AffineGrad grad;
    Tensor dx, dscale, dshift;
    Source addend; /* for a test that wants it */
} GradResults;

static GradResults make_affine_grad(Rig *rig, Extent size, long variation) {
    Source affine = make_source(rig, size, SOURCE_AFFINE);
    GradResults made = {.dx = blank(rig, volume(size) / affine.x.repeat),
                        .dscale = blank(rig, size.n * size.c),
                        .dshift = blank(rig, size.n * size.c)};
    made.grad = (AffineGrad){affine, made.dx.data, made.dscale.data, made.dshift.data, nullptr};
    size.n /= affine.x.repeat;
    made.addend = make_source(rig, size, variation);
    return made;
}

static void expect_affine_grad(Rig *rig, const GradResults *got, const double *g) {
    const Source *affine = &got->grad.affine;
    Extent size = affine->size;
    long image = size.h * size.w * size.c;
    const double *y = source_values(rig, affine);
    double *dx = got->grad.addend ? source_values(rig, got->grad.addend) : zeros(rig, volume(size));
    double *dscale = zeros(rig, size.n * size.c), *dshift = zeros(rig, size.n * size.c);
    for (long i = 0; i < volume(size); i++) {
        long channel = i / image * size.c + i % size.c;
        long from = i / image / affine->x.repeat * image + i % image;
        double masked = y[i] > 0 ? g[i] : affine->slope * g[i];
        dx[from] += masked * at(rig, affine->scale.data, channel);
        dscale[channel] += masked * at(rig, affine->x.data, from);
        dshift[channel] += masked;
    }
    expect_close(rig, "dx", got->dx, dx);
    expect_close(rig, "dscale", got->dscale, dscale);
    expect_close(rig, "dshift", got->dshift, dshift);
}

/* y += conv(x, w) and dw += its gradient for dy, at the full resolution, tap by tap. Smoothing
 * reaches one pixel past the edge. */
static void convolve(Rig *rig, const Conv *conv, double *x, double *dy, double *y, double *dw) {
    ConvForm form = conv->form;
    Extent in = conv->x.size, out = conv->size;
    Frame large_x = new_frame(rig, in, form.resample == RESAMPLE_UP, form.smooth);
    Frame large_y = new_frame(rig, out, form.resample == RESAMPLE_DOWN, form.smooth);
    Frame large_dy = new_frame(rig, out, form.resample == RESAMPLE_DOWN, form.smooth);
    exchange(large_x, x, true);
    exchange(large_dy, dy, true);
    long height = in.h * large_x.zoom + 2, width = in.w * large_x.zoom + 2,
         taps = form.kernel * form.kernel;
    for (long pixel = 0; pixel < in.n * height * width; pixel++)
        for (long tap = 0; tap < taps; tap++) {
            long n = pixel / width / height, row = pixel / width % height - 1,
                 column = pixel % width - 1;
            const double *from = frame_pixel(large_x, n, row + tap / form.kernel - form.kernel / 2,
                                             column + tap % form.kernel - form.kernel / 2);
            const double *g = frame_pixel(large_dy, n, row, column);
            double *to = frame_pixel(large_y, n, row, column);
            long turned = form.flipped ? taps - 1 - tap : tap;
            for (long o = 0; o < out.c; o++)
                for (long i = 0; i < in.c; i++) {
                    long w = form.transposed ? (i * out.c + o) * taps + taps - 1 - turned
                                             : (o * in.c + i) * taps + turned;
                    to[o] += form.gain * from[i] * at(rig, conv->weight, w);
                    dw[w] += form.gain * from[i] * g[o];
                }
        }
    exchange(large_y, y, false);
}

typedef struct {
    long n, h, w, inputs, outputs; /* h and w at the lower resolution */
} ConvShape;

static const ConvShape CONV_SHAPES[] = {
    {1, 1, 1, 1, 1},     /* part of one tile, part of one vector */
    {1, 4, 4, 16, 16},   /* exactly one of each */
    {2, 5, 3, 3, 17},    /* few channels in */
    {3, 6, 9, 19, 3},    /* few channels out */
    {4, 2, 6, 33, 65},   /* one past a panel */
    {1, 2, 2, 131, 135}, /* several blocks of channels */
    {2, 1, 2, 260, 7},   /* and the largest blocks */
    {2, 1, 2, 263, 251}, /* weights that are packed as they are used */
    {1, 3, 210, 2, 5},   /* a strip wider than a block */
    {2, 106, 5, 4, 2},   /* an image taller than a block */
    {70, 8, 8, 2, 3},    /* many tasks and parts */
};

static ConvShape conv_shape(long index) {
    if (index < COUNT_OF(CONV_SHAPES))
        return CONV_SHAPES[index];
    RandomStream stream = random_stream(index, 0, "shape");
    return (ConvShape){1 + random_below(stream, 0, 4), 1 + random_below(stream, 1, 9),
                       1 + random_below(stream, 2, 9), 1 + random_below(stream, 3, 24),
                       1 + random_below(stream, 4, 24)};
}

/* `result` is the convolution alone. */
static void check_conv_sum(Rig *rig, Conv conv, Tensor result, long variation) {
    Source addend = make_source(rig, conv.size, variation);
    Source through = make_source(rig, conv.size, variation % 4 < 2 ? SOURCE_AFFINE : SOURCE_STORED);
    through.x = (PerImage){result.data, 1};
    double *want = source_values(rig, &addend);
    const double *term = source_values(rig, &through);
    for (long i = 0; i < volume(conv.size); i++)
        want[i] += term[i];
    Tensor sum = blank(rig, volume(conv.size));
    conv.y = sum.data;
    conv.addend = &addend;
    conv.through = through.kind == SOURCE_AFFINE ? &through : nullptr;
    rig->backend->kernels->conv(&rig->workers, &conv);
    expect_close(rig, "the convolution and a sum", sum, want);
}

static void check_conv(Rig *rig, ConvShape shape, ConvForm form, long variation) {
    const Kernels *kernels = rig->backend->kernels;
    long in_zoom = form.resample == RESAMPLE_DOWN ? 2 : 1,
         out_zoom = form.resample == RESAMPLE_UP ? 2 : 1;
    Extent in = {shape.n, shape.h * in_zoom, shape.w * in_zoom, shape.inputs};
    Extent out = {shape.n, shape.h * out_zoom, shape.w * out_zoom, shape.outputs};
    long weights = in.c * out.c * form.kernel * form.kernel;
    bool tuned = rig->backend->tuned;
    Tensor y = blank(rig, volume(out)), dw = blank(rig, weights);
    Conv conv = {form,
                 make_source(rig, in, tuned ? variation : 0),
                 normal(rig, weights).data,
                 nullptr,
                 out,
                 y.data,
                 nullptr,
                 nullptr,
                 nullptr};
    ConvWeightGrad grad = {form, conv.x, make_source(rig, out, tuned ? variation / 3 : 0), dw.data};
    double *want_y = zeros(rig, volume(out)), *want_dw = zeros(rig, weights);
    convolve(rig, &conv, source_values(rig, &conv.x), source_values(rig, &grad.dy), want_y,
             want_dw);

    give_scratch(rig, kernels->conv_weight_grad_scratch(&grad));
    kernels->conv_weight_grad(&rig->workers, &grad);
    expect_close(rig, "the weight gradient", dw, want_dw);

    give_scratch(rig, kernels->conv_scratch(&conv));
    if (tuned) {
        GradResults results = make_affine_grad(rig, out, variation);
        results.grad.addend = variation % 2 ? &results.addend : nullptr;
        Conv fused = conv;
        fused.then = &results.grad;
        kernels->conv(&rig->workers, &fused);
        expect_affine_grad(rig, &results, want_y);
    }
    if (variation % 2) {
        conv.bias = normal(rig, out.c).data;
        for (long i = 0; i < volume(out); i++)
            want_y[i] += at(rig, conv.bias, i % out.c);
    }
    kernels->conv(&rig->workers, &conv);
    expect_close(rig, "the convolution", y, want_y);
    if (tuned)
        check_conv_sum(rig, conv, y, variation);
    release(rig);
}

/* Steps to the next backend that runs here. Start with {}. */
static bool next_backend(Rig *rig, int *index) {
    while ((rig->backend = backend_at((*index)++)) && !rig->backend->runs_here())
        continue;
    rig->workers.threads = 1 + *index % 3;
    return rig->backend != nullptr;
}

START_TEST(convolutions_match_their_definition) {
    static const ConvForm FORMS[] = {
        {.kernel = 3, .gain = 1},
        {.kernel = 3, .resample = RESAMPLE_DOWN, .gain = 0.25},
        {.kernel = 3, .resample = RESAMPLE_UP, .gain = 1},
        {.kernel = 1, .gain = -2},
        {.kernel = 3, .resample = RESAMPLE_UP, .gain = 0.0625, .smooth = true, .flipped = true}};
    Rig rig = {.seed = 1000L * _i};
    for (int index = 0; next_backend(&rig, &index);)
        for (long form = 0; form < COUNT_OF(FORMS); form++) {
            check_conv(&rig, conv_shape(_i), FORMS[form], _i + form);
            check_conv(&rig, conv_shape(_i), conv_adjoint(FORMS[form]), _i + form + 5);
        }
}
END_TEST

/* Threads move a tile between blocks of every height, down to one with a lone accumulator. */
START_TEST(threads_change_no_bit_of_a_convolution) {
    Rig rig = {.seed = 1000L * _i};
    Extent in = {_i, 4, 4, 9}, out = {_i, 4, 4, 3};
    for (int index = 0; next_backend(&rig, &index); release(&rig)) {
        Conv conv = {.form = {.kernel = 3, .gain = 1},
                     .x = make_source(&rig, in, SOURCE_STORED),
                     .weight = normal(&rig, in.c * out.c * 9).data,
                     .size = out};
        Tensor first = blank(&rig, volume(out));
        for (rig.workers.threads = 1; rig.workers.threads <= 4; rig.workers.threads++) {
            Tensor y = rig.workers.threads == 1 ? first : blank(&rig, volume(out));
            conv.y = y.data;
            give_scratch(&rig, rig.backend->kernels->conv_scratch(&conv));
            rig.backend->kernels->conv(&rig.workers, &conv);
            ck_assert_msg(memcmp(y.data, first.data, tensor_bytes(&y)) == 0,
                          "%s differs on %d threads", rig.backend->name, rig.workers.threads);
        }
    }
}
END_TEST

static void check_image_kernels(Rig *rig, Extent size, long variation) {
    const Kernels *kernels = rig->backend->kernels;
    Source a = make_source(rig, size, variation), b = make_source(rig, size, variation / 3);
    double *x = source_values(rig, &a), *other = source_values(rig, &b);
    long count = volume(size), channels = size.n * size.c, image = count / size.n;
    double *sum = zeros(rig, count), *pooled = zeros(rig, count / 4),
           *weighed = zeros(rig, channels);
    Tensor plane = normal(rig, count / size.c);
    bool smooth = variation % 3 == 0;
    Frame frame = new_frame(rig, (Extent){size.n, size.h / 2, size.w / 2, size.c}, true, smooth);
    exchange((Frame){size, 1, false, frame.values}, x, true);
    exchange(frame, pooled, false);
    for (long i = 0; i < count / 4; i++)
        pooled[i] *= 0.25;
    double *total = zeros(rig, channels), *spread = zeros(rig, channels);
    for (long i = 0; i < count; i++) {
        sum[i] = x[i] + other[i];
        weighed[i / image * size.c + i % size.c] += x[i] * tensor_get(&plane, i / size.c);
        total[i / image * size.c + i % size.c] += x[i];
    }
    for (long i = 0; i < count; i++) {
        long channel = i / image * size.c + i % size.c;
        spread[channel] += pow(x[i] - total[channel] / (double)(size.h * size.w), 2);
    }
    give_scratch(rig, (ScratchSize){0, SOURCE_SCRATCH_ROWS * size.w * size.c *
                                           dtype_size(rig->backend->dtype)});
    Tensor y = blank(rig, count), small = blank(rig, count / 4);
    Tensor first = blank(rig, channels), second = blank(rig, channels);
    kernels->store(&rig->workers, &a, y.data);
    expect_close(rig, "store", y, x);
    kernels->add(&rig->workers, &a, &b, y.data);
    expect_close(rig, "add", y, sum);
    kernels->pool(&rig->workers, &a, smooth, 0.25, small.data);
    expect_close(rig, "pool", small, pooled);
    kernels->weigh_pixels(&rig->workers, &a, plane.data, first.data);
    expect_close(rig, "weigh_pixels", first, weighed);
    kernels->moments(&rig->workers, &a, first.data, second.data);
    expect_close(rig, "sum", first, total);
    expect_close(rig, "spread", second, spread);
    GradResults results = make_affine_grad(rig, size, variation);
    results.grad.addend = variation % 2 ? &results.addend : nullptr;
    kernels->affine_grad(&rig->workers, &a, &results.grad);
    expect_affine_grad(rig, &results, x);
    release(rig);
}

START_TEST(image_kernels_match_their_definition) {
    ConvShape shape = conv_shape(_i);
    Rig rig = {.seed = 1000L * _i};
    for (int index = 0; next_backend(&rig, &index);)
        check_image_kernels(&rig, (Extent){shape.n, 2 * shape.h, 2 * shape.w, shape.outputs}, _i);
}
END_TEST

static double map_definition(const Map *map, double a, double b, double first_b) {
    switch (map->function) {
    case MAP_ADD: return a + b;
    case MAP_MULTIPLY: return a * b;
    case MAP_TIMES: return a * first_b;
    case MAP_LINEAR: return map->p * a + map->q;
    case MAP_BLEND: return map->p * a + map->q * b;
    case MAP_POWER: return pow(a, map->p);
    case MAP_AT_LEAST: return fmax(a, map->p);
    case MAP_STEP: return a > map->p ? 1 : map->q;
    case MAP_TANH: return tanh(a);
    case MAP_SIGMOID: return 1 / (1 + exp(-a));
    default: return a > 50 ? a : log(1 + exp(a));
    }
}

START_TEST(maps_match_their_definition) {
    enum { COUNT = 20011 };
    Rig rig = {};
    for (int index = 0; next_backend(&rig, &index); release(&rig)) {
        Tensor a = normal(&rig, COUNT), b = normal(&rig, COUNT), y = blank(&rig, COUNT);
        for (long i = 0; i < 40; i++) /* from tiny to where exp overflows */
            tensor_put(&a, i, (i % 2 ? 1 : -1) * pow(1.6, (double)i - 28));
        Map map = {(MapFunction)_i, 2, -0.5, a.data, b.data, y.data, COUNT};
        double *want = zeros(&rig, COUNT);
        for (long i = 0; i < COUNT; i++)
            want[i] = map_definition(&map, tensor_get(&a, i), tensor_get(&b, i), tensor_get(&b, 0));
        rig.backend->kernels->map(&rig.workers, &map);
        expect_close(&rig, "a map", y, want);

        tensor_put(&a, 77, NAN);
        rig.backend->kernels->map(&rig.workers, &map);
        ck_assert_msg(isnan(tensor_get(&y, 77)) || map.function == MAP_STEP, "a NaN was hidden");
    }
}
END_TEST

static const Axis AXES[] = {{1, 1, 1},     {1, 7, 1100}, {5, 130, 3},
                            {33, 17, 530}, {3, 1, 70},   {9, 40, 1}};

START_TEST(axis_kernels_match_their_definition) {
    Axis axis = AXES[_i];
    long count = axis.outer * axis.count * axis.inner, small = count / axis.count;
    Rig rig = {};
    for (int index = 0; next_backend(&rig, &index); release(&rig)) {
        const Kernels *kernels = rig.backend->kernels;
        Tensor x = normal(&rig, count), y = blank(&rig, count);
        Tensor sums = blank(&rig, small), dot = blank(&rig, 1);
        double *summed = zeros(&rig, small), *repeated = zeros(&rig, count);
        double *turned = zeros(&rig, count), squares = 0;
        for (long i = 0; i < count; i++) {
            long row = i / (axis.count * axis.inner) * axis.inner + i % axis.inner;
            summed[row] += tensor_get(&x, i);
            repeated[i] = tensor_get(&x, row);
            turned[row * axis.count + i / axis.inner % axis.count] = tensor_get(&x, i);
            squares += pow(tensor_get(&x, i), 2);
        }
        kernels->sum_axis(&rig.workers, x.data, axis, sums.data);
        expect_close(&rig, "sum_axis", sums, summed);
        kernels->repeat_axis(&rig.workers, x.data, axis, y.data);
        expect_close(&rig, "repeat_axis", y, repeated);
        kernels->transpose(&rig.workers, x.data, axis, y.data);
        expect_close(&rig, "transpose", y, turned);
        kernels->dot(&rig.workers, x.data, x.data, count, dot.data);
        expect_close(&rig, "dot", dot, &squares);
    }
}
END_TEST

START_TEST(softmax_matches_its_definition) {
    Axis axis = {AXES[_i].outer, AXES[_i].inner, 1};
    long count = axis.outer * axis.count;
    Rig rig = {};
    for (int index = 0; next_backend(&rig, &index); release(&rig)) {
        Tensor x = normal(&rig, count), y = blank(&rig, count), log_sum = blank(&rig, axis.outer);
        double *want = zeros(&rig, count), *sums = zeros(&rig, axis.outer);
        for (long i = 0; i < count; i++) { /* past where a float's exp overflows */
            tensor_put(&x, i, 100 + (i % 2 ? 1 : 20) * tensor_get(&x, i));
            sums[i / axis.count] += exp(tensor_get(&x, i));
        }
        for (long i = 0; i < count; i++)
            want[i] = exp(tensor_get(&x, i)) / sums[i / axis.count];
        for (long row = 0; row < axis.outer; row++)
            sums[row] = log(sums[row]);
        rig.backend->kernels->softmax(&rig.workers, x.data, axis, y.data, nullptr);
        expect_close(&rig, "softmax", y, want);
        rig.backend->kernels->softmax(&rig.workers, x.data, axis, nullptr, log_sum.data);
        expect_close(&rig, "log-sum-exp", log_sum, sums);
    }
}
END_TEST

START_TEST(matrix_products_match_their_definition) {
    long m = AXES[_i / 4].outer, k = AXES[_i / 4].count, n = AXES[_i / 4].inner;
    Rig rig = {};
    for (int index = 0; next_backend(&rig, &index); release(&rig)) {
        Tensor a = normal(&rig, m * k), b = normal(&rig, k * n), y = blank(&rig, m * n);
        Matmul product = {a.data, b.data, y.data, 1, m, n, k, _i & 1, _i & 2};
        double *want = zeros(&rig, m * n);
        for (long i = 0; i < m * n; i++)
            for (long j = 0; j < k; j++)
                want[i] += at(&rig, a.data, product.transpose_a ? j * m + i / n : i / n * k + j) *
                           at(&rig, b.data, product.transpose_b ? i % n * k + j : j * n + i % n);
        rig.backend->kernels->matmul(&rig.workers, &product);
        expect_close(&rig, "matmul", y, want);
    }
}
END_TEST

START_TEST(adam_matches_its_definition) {
    enum { COUNT = 9001 };
    Rig rig = {};
    for (int index = 0; next_backend(&rig, &index); release(&rig)) {
        Tensor g = normal(&rig, COUNT), value = normal(&rig, COUNT), m = normal(&rig, COUNT);
        Tensor v = blank(&rig, COUNT);
        double *want = zeros(&rig, COUNT), *want_m = zeros(&rig, COUNT);
        for (long i = 0; i < COUNT; i++) {
            tensor_put(&v, i, 0.25);
            double decayed = tensor_get(&g, i) + 0.7 * tensor_get(&value, i);
            want_m[i] = decayed;
            double second = 0.9 * 0.25 + 0.1 * decayed * decayed;
            want[i] = tensor_get(&value, i) - 2 * decayed / (sqrt(second / 0.271) + 0.3);
        }
        rig.backend->kernels->adam(
            &rig.workers, &(Adam){2, 0.9, 0.3, 0.7, 3, COUNT, g.data, value.data, m.data, v.data});
        expect_close(&rig, "adam", value, want);
        expect_close(&rig, "adam's m", m, want_m);
    }
}
END_TEST

Suite *kernels_suite(void) {
    Suite *suite = suite_create("kernels");
    TCase *all = tcase_create("kernels");
    tcase_set_timeout(all, 120);
    int shapes = (int)COUNT_OF(CONV_SHAPES) + RANDOM_SHAPES;
    tcase_add_loop_test(all, convolutions_match_their_definition, 0, shapes);
    tcase_add_loop_test(all, threads_change_no_bit_of_a_convolution, 2, 9);
    tcase_add_loop_test(all, image_kernels_match_their_definition, 0, shapes);
    tcase_add_loop_test(all, maps_match_their_definition, 0, MAP_SOFTPLUS + 1);
    tcase_add_loop_test(all, axis_kernels_match_their_definition, 0, COUNT_OF(AXES));
    tcase_add_loop_test(all, matrix_products_match_their_definition, 0, 4 * COUNT_OF(AXES));
    tcase_add_loop_test(all, softmax_matches_its_definition, 0, COUNT_OF(AXES));
    tcase_add_test(all, adam_matches_its_definition);
    suite_add_tcase(suite, all);
    return suite;
}
