#include "io/dataset.h"

#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#include "base/memory.h"
#include "io/dataset_formats.h"
#include "io/square.h"

#define AT(field) offsetof(DataOptions, field)

// clang-format off
const Option DATA_OPTIONS[] = {
    {"subset", OPTION_AMOUNT, AT(subset), "N|P%", nullptr, "use part of the data", 1, 1e9, 0},
    {"subset-seed", OPTION_INTEGER, AT(subset_seed), "N", "0",
     "draws another subset", 0, UINT32_MAX, 0},
    {"skip-bad", OPTION_FLAG, AT(skip_bad), "true|false", "false",
     "leave out images that cannot be read, and name them", 0, 0, OPTION_CHANGEABLE},
    {0},
};
// clang-format on

static size_t image_bytes(const Dataset *data) {
    return (size_t)(3 * data->size * data->size);
}

uint8_t *dataset_image(const Dataset *data, long index) {
    return data->pixels + index * image_bytes(data);
}

void dataset_copy_image(Dataset *to, long place, const Dataset *from, long index) {
    memmove(dataset_image(to, place), dataset_image(from, index), image_bytes(from));
    to->labels[place] = from->labels ? from->labels[index] : 0;
}

bool dataset_reserve(Dataset *data, long more, Error *error) {
    long count = data->count + more;
    uint8_t *pixels = memory_resize(data->pixels, count, image_bytes(data), error);
    if (!pixels)
        return FAIL_RUN(error, "out of memory: %ld images of %ld x %ld need %.1f MiB", count,
                        data->size, data->size, (double)(count * image_bytes(data)) / (1 << 20));
    data->pixels = pixels;
    long *labels = memory_resize(data->labels, count, sizeof *labels, error);
    if (labels)
        data->labels = labels;
    return labels != nullptr;
}

bool dataset_gather(const Dataset *data, const long *order, long first, long end, Dataset *part,
                    Error *error) {
    *part = (Dataset){.size = data->size, .classes = data->classes};
    if (!dataset_reserve(part, end - first, error))
        return false;
    for (long i = first; i < end; i++)
        dataset_copy_image(part, part->count++, data, order ? order[i] : i);
    return true;
}

void dataset_report(const DataRequest *request, const nicegan_loading *state) {
    if (request->watcher)
        request->watcher(&(nicegan_run){}, &(nicegan_progress){.loading = state}, request->user);
}

Workers dataset_workers(const DataRequest *request) {
    return (Workers){.threads = machine_threads(request->threads)};
}

typedef struct {
    const Dataset *from, *to;
} Resizing;

/* A thread's scratch is its Error. */
static void resize_image(const void *context, long index, void *error) {
    const Resizing *job = context;
    job->to->labels[index] = job->from->labels[index];
    planes_resize(dataset_image(job->from, index), job->from->size, job->to->size,
                  dataset_image(job->to, index), error);
}

bool dataset_resize(const DataRequest *request, long size, Dataset *data, Error *error) {
    if (data->size == size)
        return true;
    Dataset original = *data;
    *data = (Dataset){.size = size, .classes = original.classes};
    Workers workers = dataset_workers(request);
    Error *errors = memory_new(workers.threads, sizeof *errors, error);
    bool ok = errors && dataset_reserve(data, original.count, error);
    data->count = original.count;
    workers.thread_scratch = (char *)errors;
    workers.thread_scratch_size = sizeof *errors;
    if (ok)
        parallel_for(&workers, resize_image, &(Resizing){&original, data}, data->count, IMAGE_TASK);
    for (int i = 0; ok && i < workers.threads; i++)
        ok = errors[i].status == NICEGAN_OK || FAIL_RUN(error, "%s", errors[i].message);
    free(errors);
    dataset_free(&original);
    return ok;
}

bool dataset_read(const DataRequest *request, Dataset *data, Error *error) {
    bool is_final = false;
    bool ok = source_load(request, nullptr, data, &is_final, error) &&
              (is_final || (subset_keep(request, data, error) &&
                            dataset_resize(request, request->size, data, error)));
    if (!ok)
        dataset_free(data);
    return ok;
}

uint32_t dataset_checksum(const Dataset *data) {
    uLong crc = crc32_z(0, data->pixels, data->count * image_bytes(data));
    return (uint32_t)crc32_z(crc, (const Bytef *)data->labels, data->count * sizeof(long));
}

void dataset_free(Dataset *data) {
    free(data->pixels);
    free(data->labels);
    *data = (Dataset){};
}
