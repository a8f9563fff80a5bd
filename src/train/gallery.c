#include "train/gallery.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/memory.h"
#include "io/file.h"
#include "io/picture.h"
#include "train/nearest.h"

/* A path to a row; or nearly square, with a class to a column where that fits. */
static long sheet_columns(const Sampler *sampler, const SampleRequest *request) {
    if (request->frames > 1)
        return request->frames;
    long side = (long)ceil(sqrt((double)request->count)), classes = sampler->architecture.classes;
    bool by_class = request->label == ANY_CLASS && classes <= 2 * side;
    return min_long(by_class ? round_up(side, classes) : side, request->count);
}

static uint8_t *draw_all(Sampler *sampler, const SampleRequest *request, Error *error) {
    long count = request->count * request->frames;
    uint8_t *images = memory_new(count, sampler_image_bytes(sampler), error);
    if (images && sampler_draw(sampler, request, 0, count, images, error))
        return images;
    free(images);
    return nullptr;
}

bool gallery_write_sheet(Sampler *sampler, const SampleRequest *request, const char *path,
                         Error *error) {
    long count = request->count * request->frames, columns = sheet_columns(sampler, request);
    long size = sampler->architecture.size;
    if (!picture_check_sheet(path, count, size, columns, error))
        return false;
    uint8_t *images = draw_all(sampler, request, error);
    bool done = images && picture_write_sheet(path, images, count, size, columns, error);
    free(images);
    return done;
}

bool gallery_write_nearest(Sampler *sampler, const SampleRequest *request, const Dataset *data,
                           long neighbours, const char *path, Error *error) {
    long count = request->count * request->frames, columns = 1 + min_long(neighbours, data->count);
    if (!picture_check_sheet(path, count * columns, data->size, columns, error))
        return false;
    uint8_t *images = draw_all(sampler, request, error);
    uint8_t *rows =
        images ? memory_new(count * columns, sampler_image_bytes(sampler), error) : nullptr;
    if (rows)
        nearest_fill_rows(&sampler->tape->workers, images, count, data, columns - 1, rows);
    bool done =
        rows && picture_write_sheet(path, rows, count * columns, data->size, columns, error);
    free(images);
    free(rows);
    return done;
}

typedef struct {
    Sampler *sampler;
    const SampleRequest *request;
    const char *folder;
    long first;
    uint8_t *images;
    Error *errors; /* one for each image */
} FileJob;

static void write_file(const void *data, long index, [[maybe_unused]] void *scratch) {
    const FileJob *job = data;
    long frames = job->request->frames, image = job->first + index;
    char name[64], path[PATH_SIZE];
    if (frames == 1)
        snprintf(name, sizeof name, "%06ld.png", job->request->seed + image);
    else
        snprintf(name, sizeof name, "%06ld-%03ld.png", job->request->seed + image / frames,
                 image % frames);
    if (path_join(path, job->folder, name, &job->errors[index]))
        picture_write(path, job->images + index * sampler_image_bytes(job->sampler),
                      job->sampler->architecture.size, &job->errors[index]);
}

static bool write_block(FileJob job, long count, Error *error) {
    Error errors[SAMPLER_BLOCK] = {};
    job.errors = errors;
    if (!sampler_draw(job.sampler, job.request, job.first, count, job.images, error))
        return false;
    parallel_for(&job.sampler->tape->workers, write_file, &job, count,
                 64 * sampler_image_bytes(job.sampler));
    for (long i = 0; i < count; i++)
        if (errors[i].status != NICEGAN_OK) {
            *error = errors[i];
            return false;
        }
    return true;
}

bool gallery_write_files(Sampler *sampler, const SampleRequest *request, const char *folder,
                         Error *error) {
    FileJob job = {
        sampler, request, folder, 0, memory_new(SAMPLER_BLOCK, sampler_image_bytes(sampler), error),
        nullptr};
    bool done = job.images && folder_create(folder, error);
    long start = request->seed * request->frames, total = request->count * request->frames;
    while (done && job.first < total) {
        long count =
            min_long(SAMPLER_BLOCK - (start + job.first) % SAMPLER_BLOCK, total - job.first);
        done = write_block(job, count, error);
        job.first += count;
    }
    free(job.images);
    return done;
}
