#include "metrics/statistics.h"

#include <stdlib.h>

#include "base/memory.h"
#include "io/checkpoint.h"
#include "io/metadata.h"
#include "metrics/swd.h"

static const char PATCHES[] = "swd.counts", FEATURES[] = "features";

#define AT(field) offsetof(Statistics, field)

// clang-format off
static const Option SAVED[] = {
    {"count", OPTION_INTEGER, AT(count), "N", nullptr, "", 1, UINT32_MAX, 0},
    {"size", OPTION_INTEGER, AT(size), "N", nullptr, "", SWD_SMALLEST, MAX_SCORED_SIZE, 0},
    {"dims", OPTION_INTEGER, AT(kind.dims), "N", "0", "", 0, INCEPTION_FEATURES, 0},
    {"resize", OPTION_CHOICE, AT(kind.resize), RESIZE_NAMES, "tensorflow", "", 0, 0, 0},
    {"inception-checksum", OPTION_INTEGER, AT(kind.weights), "N", "0", "", 0, UINT32_MAX, 0},
    {"is", OPTION_REAL, AT(score.mean), "X", "0", "", 0, 2 * INCEPTION_CLASSES, 0},
    {"is-spread", OPTION_REAL, AT(score.spread), "X", "0", "", 0, INCEPTION_CLASSES, 0},
    {0},
};
// clang-format on

void statistics_free(Statistics *statistics) {
    free(statistics->patches);
    free(statistics->features);
    *statistics = (Statistics){};
}

static Tensor patches_tensor(const Statistics *statistics) {
    return (Tensor){PATCHES, DTYPE_I64, swd_shape(statistics->size), statistics->patches};
}

static Tensor features_tensor(const Statistics *statistics) {
    return (Tensor){FEATURES, DTYPE_F32, SHAPE(statistics->count, statistics->kind.dims),
                    statistics->features};
}

static bool add_features(Statistics *statistics, const Images *images, const Inception *inception,
                         Error *error) {
    statistics->kind = inception_kind(inception);
    long dims = statistics->kind.dims;
    float *all = memory_resize(statistics->features, statistics->count + images->count,
                               dims * sizeof *all, error);
    if (!all)
        return false;
    statistics->features = all;
    Tensor added = {"", DTYPE_F32, SHAPE(images->count, dims), all + statistics->count * dims};
    inception_features(inception, images, added.data);
    return tensor_is_finite(&added) ||
           FAIL_RUN(error, "Inception's features are not finite: its weights are too large");
}

bool statistics_add(Statistics *statistics, const Images *images, const Inception *inception,
                    int threads, Error *error) {
    statistics->size = images->size;
    if (!statistics->patches)
        statistics->patches = memory_new(shape_count(swd_shape(images->size)), sizeof(long), error);
    bool done = statistics->patches && swd_add(images, threads, statistics->patches, error) &&
                (!inception || add_features(statistics, images, inception, error));
    statistics->count += done ? images->count : 0;
    return done;
}

bool statistics_finish(Statistics *statistics, const Inception *inception, Error *error) {
    const double *classifier = inception ? inception_classifier(inception) : nullptr;
    return !classifier || statistics->count < SCORE_PARTS ||
           inception_score(statistics_features(statistics), classifier, INCEPTION_CLASSES,
                           &statistics->score, error);
}

Features statistics_features(const Statistics *statistics) {
    return (Features){statistics->features, statistics->count, statistics->kind.dims};
}

bool statistics_write(const char *path, const Statistics *statistics, Error *error) {
    Statistics values = *statistics;
    Tensor patches = patches_tensor(statistics), features = features_tensor(statistics);
    Tensor *borrowed[] = {&patches, &features};
    TensorSet file = {.tensors = borrowed, .count = statistics->kind.dims ? 2 : 1};
    bool done = metadata_write(&file, (OptionGroup[]){{SAVED, &values}, {0}}, error) &&
                checkpoint_write(path, &file, error);
    tensor_set_free_metadata(&file);
    return done;
}

bool statistics_are_in(const TensorSet *file) {
    return tensor_set_find(file, PATCHES) != nullptr;
}

/* The memory of the file's tensor of that name, shape and dtype. */
static void *take_tensor(TensorSet *file, Tensor like, Error *error) {
    if (!tensor_set_require(file, like.name, like.shape, error))
        return nullptr;
    Tensor *stored = tensor_set_find(file, like.name);
    if (stored->dtype != like.dtype) {
        error_set(error, NICEGAN_BAD_INPUT, "tensor '%s' must be %s", like.name,
                  dtype_name(like.dtype));
        return nullptr;
    }
    void *data = stored->data;
    stored->data = nullptr;
    return data;
}

bool statistics_read(TensorSet *file, Statistics *statistics, Error *error) {
    if (!metadata_read(file, (OptionGroup[]){{SAVED, statistics}, {0}}, error))
        return false;
    if (!statistics->count || !statistics->size)
        return FAIL_INPUT(error, "the metadata of statistics must give their count and size");
    statistics->patches = take_tensor(file, patches_tensor(statistics), error);
    if (!statistics->patches)
        return false;
    if (!swd_counts_add_up(statistics->size, statistics->count, statistics->patches))
        return FAIL_INPUT(error, "tensor '%s' does not count the patches of %ld images", PATCHES,
                          statistics->count);
    if (!statistics->kind.dims)
        return true;
    if (inception_check_dims(statistics->kind.dims, error))
        statistics->features = take_tensor(file, features_tensor(statistics), error);
    return statistics->features != nullptr;
}
