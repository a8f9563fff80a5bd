#include "train/eval_set.h"

#include <stdlib.h>

#include "base/memory.h"
#include "io/checkpoint.h"
#include "io/export.h"
#include "io/metadata.h"
#include "metrics/scores.h"
#include "metrics/swd.h"

bool eval_prepare_blas(Tape *tape, Error *error) {
    tape_reset(tape);
    return tape_reserve(tape, CACHE_LINE, error) && tape_run(tape, error);
}

static bool classify(EvalSet *set, Error *error) {
    const Tensor *images = tensor_set_find(&set->file, EXPORTED_IMAGES);
    if (images) {
        const long *dim = images->shape.dim;
        set->kind = SET_TENSOR;
        return (images->dtype == DTYPE_U8 && images->shape.rank == 4 && dim[0] > 0 && dim[1] == 3 &&
                dim[2] > 0 && dim[2] == dim[3]) ||
               FAIL_INPUT(error, "tensor 'images' is %s %s, where U8 [N, 3, size, size] is needed",
                          dtype_name(images->dtype), shape_text(images->shape).text);
    }
    if (statistics_are_in(&set->file)) {
        set->kind = SET_STATISTICS;
        bool done = statistics_read(&set->file, &set->statistics, error);
        set->size = set->statistics.size;
        tensor_set_free(&set->file);
        return done;
    }
    set->kind = SET_CHECKPOINT;
    if (!metadata_read(&set->file, recipe_groups(&set->recipe).groups, error))
        return false;
    const Architecture *shape = &set->recipe.settings.architecture;
    set->size = shape->size;
    return model_of(shape)->check(shape, error);
}

bool eval_set_open(EvalSet *set, const char *path, Error *error) {
    char inside[PATH_SIZE];
    bool is_run = path_is_folder(path) && folder_holds_run(path);
    if (!path_exists(path))
        return file_fail(path, "open", error);
    snprintf(set->path, sizeof set->path, "%s", is_run ? checkpoint_path(path, inside) : path);
    if (!path_has_extension(set->path, ".safetensors"))
        return true;
    if (!checkpoint_read_without(set->path, TRAINING_TENSORS, &set->file, error))
        return false;
    if (classify(set, error))
        return true;
    error_add_context(error, set->path);
    return false;
}

void eval_set_close(EvalSet *set) {
    tensor_set_free(&set->file);
    statistics_free(&set->statistics);
}

typedef struct {
    const Measuring *measuring;
    Statistics *statistics;
} Gathering;

static bool gather(const Gathering *gathering, Images images, Error *error) {
    const Measuring *measuring = gathering->measuring;
    return statistics_add(gathering->statistics, &images, measuring->inception,
                          measuring->tape->workers.threads, error);
}

static bool gather_part(const Dataset *part, void *gathering, Error *error) {
    return gather(gathering, (Images){part->pixels, part->count, part->size, true}, error);
}

bool eval_measure_data(const Dataset *images, const Measuring *measuring, Statistics *statistics,
                       Error *error) {
    DataRequest request = measuring->data;
    request.threads = measuring->tape->workers.threads;
    DataSink sink = {measuring->first, SWD_SMALLEST, MAX_SCORED_SIZE, gather_part,
                     &(Gathering){measuring, statistics}};
    return (images ? dataset_pour(&request, images, &sink, error)
                   : dataset_stream(&request, &sink, error)) &&
           (statistics->count > 0 ||
            FAIL_INPUT(error, "%s: none of its images can be read", request.path)) &&
           statistics_finish(statistics, measuring->inception, error);
}

bool eval_measure_sampler(Sampler *sampler, const Measuring *measuring, Statistics *statistics,
                          Error *error) {
    SampleRequest request = {.seed = measuring->seed,
                             .count = measuring->count,
                             .label = ANY_CLASS,
                             .truncation = 1,
                             .frames = 1,
                             .batch = measuring->batch};
    long part =
        request.batch ? request.batch : SAMPLER_BLOCK * (long)measuring->tape->workers.threads;
    uint8_t *bytes = memory_new(part, sampler_image_bytes(sampler), error);
    nicegan_loading state = {.total = request.count};
    bool done = bytes != nullptr;
    while (done && state.done < state.total) {
        dataset_report(&measuring->data, &state);
        long to_boundary =
            part - (request.seed + state.done) % part; /* or blocks are drawn twice */
        Images images = {bytes, min_long(to_boundary, state.total - state.done),
                         sampler->architecture.size, false};
        done = sampler_draw(sampler, &request, state.done, images.count, bytes, error) &&
               gather(&(Gathering){measuring, statistics}, images, error);
        state.done += images.count;
    }
    free(bytes);
    return done && statistics_finish(statistics, measuring->inception, error);
}

static bool measure_checkpoint(EvalSet *set, const Measuring *measuring, Error *error) {
    Sampler sampler = {};
    set->file.expendable = true;
    bool done = sampler_open(&sampler, &set->recipe.settings.architecture, measuring->tape,
                             &set->file, error) &&
                eval_measure_sampler(&sampler, measuring, &set->statistics, error);
    sampler_close(&sampler);
    return done;
}

static bool check_saved(const Statistics *saved, const Inception *inception, Error *error) {
    return !inception || feature_kinds_agree(saved->kind, inception_kind(inception), error);
}

bool eval_set_measure(EvalSet *set, const Measuring *measuring, Error *error) {
    Measuring own = *measuring;
    own.data.path = set->path;
    if (set->kind == SET_DATA)
        return eval_measure_data(nullptr, &own, &set->statistics, error);
    if (set->kind == SET_TENSOR) {
        const Tensor *tensor = tensor_set_find(&set->file, EXPORTED_IMAGES);
        Dataset images = {tensor->shape.dim[0], tensor->shape.dim[2], 1, tensor->data, nullptr};
        return eval_measure_data(&images, &own, &set->statistics, error);
    }
    if (set->kind == SET_CHECKPOINT ? measure_checkpoint(set, &own, error)
                                    : check_saved(&set->statistics, own.inception, error))
        return true;
    error_add_context(error, set->path);
    return false;
}
