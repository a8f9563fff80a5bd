/* Each thread takes a few images through the whole network, so threads share only the weights. */
#include "metrics/inception.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <zlib.h>

#include "base/memory.h"
#include "io/weights.h"
#include "metrics/inception_layers.h"

static constexpr double NORM_EPSILON = 1e-3;
static const long DIMS[] = {64, 192, 768, INCEPTION_FEATURES};

struct Inception {
    FeatureKind kind;
    const InferenceKernels *kernels;
    InceptionLayer layers[MAX_INCEPTION_LAYERS];
    long count, group; /* of layers; of images that pass through them together */
    char *weights;     /* each convolution's packed filters, then its bias */
    double *classifier;
    Workers workers;
    size_t offsets[INCEPTION_BUFFERS + 1]; /* in a thread's scratch: the buffers', the kernels' */
};

bool inception_check_dims(long dims, Error *error) {
    for (long i = 0; i < COUNT_OF(DIMS); i++)
        if (dims == DIMS[i])
            return true;
    return FAIL_INPUT(error, "dims is %ld, but Inception gives 64, 192, 768 or 2048 features",
                      dims);
}

static Shape filter_shape(const InceptionLayer *layer) {
    const FrozenLayer *conv = &layer->frozen;
    return SHAPE(conv->out.c, conv->in.c, conv->window.height, conv->window.width);
}

typedef struct {
    char text[2 * LAYER_NAME_SIZE];
} TensorName;

static TensorName tensor_name(const InceptionLayer *layer, const char *part) {
    TensorName name;
    snprintf(name.text, sizeof name.text, "%s.%s", layer->name, part);
    return name;
}

/* The deepest features for which the file has any filter that shallower ones do not need. */
static long most_dims(const TensorSet *weights) {
    InceptionLayer layers[MAX_INCEPTION_LAYERS];
    long most = DIMS[0];
    for (long i = 0, next = 0; i < COUNT_OF(DIMS); i++)
        for (long count = inception_layers(DIMS[i], layers); next < count; next++)
            if (layers[next].kind == LAYER_CONV &&
                tensor_set_find(weights, tensor_name(&layers[next], "conv.weight").text))
                most = DIMS[i];
    return most;
}

/* With a = weight / sqrt(running_var + epsilon), the norm scales each filter by a and adds
 * bias - a running_mean. */
static bool fold_norm(const TensorSet *weights, const InceptionLayer *layer, float *filters,
                      float *bias, Error *error) {
    enum { FILTERS, GAIN, BIAS, MEAN, VARIANCE, PARTS };
    static const char *const NAMES[PARTS] = {"conv.weight", "bn.weight", "bn.bias",
                                             "bn.running_mean", "bn.running_var"};
    const Tensor *part[PARTS];
    Shape shape = filter_shape(layer);
    long outputs = shape.dim[0], length = shape_count(shape) / outputs;
    for (int i = 0; i < PARTS; i++) {
        part[i] = tensor_set_require(weights, tensor_name(layer, NAMES[i]).text,
                                     i == FILTERS ? shape : SHAPE(outputs), error);
        if (!part[i])
            return false;
    }
    for (long o = 0; o < outputs; o++) {
        double variance = tensor_get(part[VARIANCE], o);
        if (variance < 0)
            return FAIL_INPUT(error, "tensor '%s' holds a negative variance", part[VARIANCE]->name);
        double scale = tensor_get(part[GAIN], o) / sqrt(variance + NORM_EPSILON);
        bias[o] = (float)(tensor_get(part[BIAS], o) - scale * tensor_get(part[MEAN], o));
        for (long i = o * length; i < (o + 1) * length; i++)
            filters[i] = (float)(scale * tensor_get(part[FILTERS], i));
    }
    return true;
}

static size_t packed_bytes(const Inception *inception, const InceptionLayer *layer) {
    return round_up((long)inception->kernels->packed_bytes(&layer->frozen), CACHE_LINE);
}

static bool pack_layers(Inception *inception, const TensorSet *weights, Error *error) {
    InceptionLayer *layer, *end = inception->layers + inception->count;
    size_t bytes = 0;
    long largest = 0;
    for (layer = inception->layers; layer < end; layer++)
        if (layer->kind == LAYER_CONV) {
            bytes += packed_bytes(inception, layer) + layer->frozen.out.c * sizeof(float);
            largest = max_long(largest, shape_count(filter_shape(layer)));
        }
    char *next = inception->weights = memory_aligned(bytes, error);
    float *filters = next ? memory_new(largest, sizeof *filters, error) : nullptr;
    uLong checksum = 0;
    for (layer = inception->layers; filters && layer < end; layer++) {
        if (layer->kind != LAYER_CONV)
            continue;
        float *bias = (float *)(next + packed_bytes(inception, layer));
        if (!fold_norm(weights, layer, filters, bias, error))
            break;
        inception->kernels->pack(&layer->frozen, filters, next);
        layer->frozen.packed = next;
        layer->frozen.bias = bias;
        next = (char *)(bias + layer->frozen.out.c);
        checksum = crc32_z(checksum, (const Bytef *)filters,
                           shape_count(filter_shape(layer)) * sizeof *filters);
        checksum = crc32_z(checksum, (const Bytef *)bias, layer->frozen.out.c * sizeof *bias);
    }
    free(filters);
    inception->kind.weights = (long)checksum;
    return layer == end;
}

static bool read_classifier(Inception *inception, const TensorSet *weights, Error *error) {
    Shape shape = SHAPE(INCEPTION_CLASSES, INCEPTION_FEATURES);
    const Tensor *stored = tensor_set_require(weights, "fc.weight", shape, error);
    inception->classifier =
        stored ? memory_new(shape_count(shape), sizeof(double), error) : nullptr;
    if (inception->classifier)
        tensor_copy(&(Tensor){"", DTYPE_F64, shape, inception->classifier}, stored);
    return inception->classifier != nullptr;
}

static bool reserve_scratch(Inception *inception, int threads, Error *error) {
    long floats[INCEPTION_BUFFERS] = {3L * INCEPTION_SIDE * INCEPTION_SIDE}, for_kernels = 0;
    for (long i = 0; i < inception->count; i++) {
        const InceptionLayer *layer = &inception->layers[i];
        const FrozenLayer *frozen = &layer->frozen;
        floats[layer->to] =
            max_long(floats[layer->to], frozen->out.h * frozen->out.w * frozen->pitch);
        if (layer->kind == LAYER_CONV)
            for_kernels = max_long(for_kernels, (long)inception->kernels->scratch_bytes(frozen));
    }
    size_t *offsets = inception->offsets;
    for (int i = 0; i < INCEPTION_BUFFERS; i++)
        offsets[i + 1] =
            offsets[i] + round_up(inception->group * floats[i] * (long)sizeof(float), CACHE_LINE);
    size_t each = offsets[INCEPTION_BUFFERS] + round_up(for_kernels, CACHE_LINE);
    inception->workers = (Workers){.threads = threads, .thread_scratch_size = each};
    if (machine_holds("Inception", threads * each, error))
        inception->workers.thread_scratch = memory_aligned(threads * each, error);
    return inception->workers.thread_scratch != nullptr;
}

Inception *inception_new(const TensorSet *weights, long dims, int resize, const Backend *backend,
                         int threads, Error *error) {
    long most = most_dims(weights);
    dims = dims ? dims : most;
    bool possible =
        inception_check_dims(dims, error) &&
        (dims <= most || most == DIMS[0] ||
         FAIL_INPUT(error, "these weights end at %ld features, short of %ld", most, dims));
    Inception *inception = possible ? memory_new(1, sizeof *inception, error) : nullptr;
    if (!inception)
        return nullptr;
    inception->kind = (FeatureKind){.dims = dims, .resize = resize};
    /* One image stays in cache best, but the last modules have too many weights to read for one. */
    inception->group = dims == INCEPTION_FEATURES ? 2 : 1;
    inception->kernels = backend->kernels->inference;
    inception->count = inception_layers(dims, inception->layers);
    if (pack_layers(inception, weights, error) &&
        (dims < INCEPTION_FEATURES || read_classifier(inception, weights, error)) &&
        reserve_scratch(inception, threads, error))
        return inception;
    inception_free(inception);
    return nullptr;
}

Inception *inception_open(const char *path, long dims, int resize, const Backend *backend,
                          int threads, Error *error) {
    TensorSet weights = {};
    if ((dims && !inception_check_dims(dims, error)) || !weights_read(path, &weights, error))
        return nullptr;
    Inception *inception = inception_new(&weights, dims, resize, backend, threads, error);
    if (!inception)
        error_add_context(error, path);
    tensor_set_free(&weights);
    return inception;
}

void inception_free(Inception *inception) {
    if (!inception)
        return;
    free(inception->weights);
    free(inception->classifier);
    free(inception->workers.thread_scratch);
    free(inception);
}

FeatureKind inception_kind(const Inception *inception) {
    return inception->kind;
}

const double *inception_classifier(const Inception *inception) {
    return inception->classifier;
}

static void run_layer(const Inception *inception, const InceptionLayer *layer, long images,
                      char *scratch) {
    FrozenLayer frozen = layer->frozen;
    frozen.in.n = frozen.out.n = images;
    frozen.x = scratch + inception->offsets[layer->from];
    frozen.y = (float *)(scratch + inception->offsets[layer->to]) + layer->channel;
    if (layer->kind == LAYER_CONV)
        inception->kernels->convolve(&frozen, scratch + inception->offsets[INCEPTION_BUFFERS]);
    else if (layer->kind == LAYER_MAX_POOL)
        inception->kernels->max_pool(&frozen);
    else
        inception->kernels->average_pool(&frozen);
}

static void average_pixels(const float *image, long pixels, long channels, float *means) {
    double sums[INCEPTION_FEATURES] = {};
    for (long pixel = 0; pixel < pixels; pixel++, image += channels)
        for (long c = 0; c < channels; c++)
            sums[c] += image[c];
    for (long c = 0; c < channels; c++)
        means[c] = (float)(sums[c] / (double)pixels);
}

typedef struct {
    const Inception *inception;
    const Images *images;
    float *features;
} Job;

static void run_group(const void *context, long group, void *scratch) {
    const Job *job = context;
    const Inception *inception = job->inception;
    long first = group * inception->group,
         images = min_long(inception->group, job->images->count - first);
    for (long n = 0; n < images; n++)
        resize_for_inception(job->images, first + n, inception->kind.resize,
                             (float *)scratch + n * 3 * INCEPTION_SIDE * INCEPTION_SIDE);
    for (long i = 0; i < inception->count; i++)
        run_layer(inception, &inception->layers[i], images, scratch);
    // NOLINTNEXTLINE(*ArrayBound): there is always a layer
    const InceptionLayer *last = &inception->layers[inception->count - 1];
    const float *output = (const float *)((char *)scratch + inception->offsets[last->to]);
    long dims = inception->kind.dims, pixels = last->frozen.out.h * last->frozen.out.w;
    for (long n = 0; n < images; n++)
        average_pixels(output + n * pixels * dims, pixels, dims,
                       job->features + (first + n) * dims);
}

void inception_features(const Inception *inception, const Images *images, float *features) {
    parallel_for(&inception->workers, run_group, &(Job){inception, images, features},
                 divide_up(images->count, inception->group), INCEPTION_SIDE * INCEPTION_SIDE);
}

double inception_multiplies(long dims) {
    InceptionLayer layers[MAX_INCEPTION_LAYERS];
    long total = 0;
    for (long i = 0, count = inception_layers(dims, layers); i < count; i++)
        if (layers[i].kind == LAYER_CONV)
            total += shape_count(filter_shape(&layers[i])) * layers[i].frozen.out.h *
                     layers[i].frozen.out.w;
    return (double)total;
}
