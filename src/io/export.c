#include "io/export.h"

#include <math.h>
#include <stdlib.h>

#include "base/memory.h"
#include "io/dataset_formats.h"
#include "io/file.h"
#include "io/metadata.h"
#include "io/output.h"
#include "io/picture.h"
#include "io/pixels.h"
#include "io/safetensors.h"

typedef struct {
    const char *out;
    DataRequest request;
} Export;

#define AT(field) offsetof(Export, field)

// clang-format off
const Option EXPORT_OPTIONS[] = {
    {"out", OPTION_TEXT, AT(out), "FILE", nullptr,
     "FILE.safetensors for tensors, or FILE.png for a sheet", 0, 0, OPTION_UNSAVED},
    {"size", OPTION_INTEGER, AT(request.size), "N", "32", "side of the images, in pixels", 1, 1024, 0},
    {"threads", OPTION_INTEGER, AT(request.threads), "N", "0",
     "0 means every core; results do not depend on it", 0, MAX_THREADS, OPTION_UNSAVED},
    {0},
};
// clang-format on

static bool write_sheet(const char *path, const Dataset *data, Error *error) {
    long length = 3 * data->size * data->size;
    uint8_t *images = memory_new(data->count, length, error);
    if (!images)
        return false;
    for (long i = 0; i < data->count; i++)
        planes_to_pixels(dataset_image(data, i), data->size, false, images + i * length);
    long columns = (long)ceil(sqrt((double)data->count));
    bool ok = picture_write_sheet(path, images, data->count, data->size, columns, error);
    free(images);
    return ok;
}

static bool write_tensors(const char *path, const Dataset *data, const OptionGroup *groups,
                          Error *error) {
    Tensor images = {EXPORTED_IMAGES, DTYPE_U8, SHAPE(data->count, 3, data->size, data->size),
                     data->pixels};
    Tensor labels = {"labels", DTYPE_I64, SHAPE(data->count), data->labels};
    Tensor *tensors[] = {&images, &labels};
    /* The pixels may fill most of memory, so they are not copied. */
    TensorSet borrowed = {.tensors = tensors, .count = COUNT_OF(tensors)};
    bool ok = metadata_write(&borrowed, groups, error) && safetensors_write(path, &borrowed, error);
    tensor_set_free_metadata(&borrowed);
    return ok;
}

static bool check_out(const Export *own, Error *error) {
    if (own->out && path_has_extension(own->out, ".png") &&
        source_is_image_folder(own->request.path) && path_is_inside(own->out, own->request.path))
        return FAIL_INPUT(error,
                          "%s: the sheet would become one of the images in %s; write it elsewhere",
                          own->out, own->request.path);
    return output_check(own->out, own->request.path, error) &&
           (path_has_extension(own->out, ".png") || path_has_extension(own->out, ".safetensors") ||
            FAIL_INPUT(error, "%s: --out must end in .safetensors or .png", own->out));
}

nicegan_status nicegan_data(const char *path, const char *const *options, nicegan_watcher watcher,
                            void *user, nicegan_error *error) {
    Export own = {.request = {.path = path, .watcher = watcher, .user = user}};
    OptionGroup groups[] = {{EXPORT_OPTIONS, &own}, {DATA_OPTIONS, &own.request.options}, {0}};
    options_reset(groups);
    Dataset data = {};
    bool done =
        options_apply(groups, options, error) && check_out(&own, error) &&
        dataset_read(&own.request, &data, error) &&
        (path_has_extension(own.out, ".png") ? write_sheet(own.out, &data, error)
                                             : write_tensors(own.out, &data, groups, error));
    if (done && watcher)
        watcher(&(nicegan_run){.images = data.count, .classes = data.classes},
                &(nicegan_progress){}, user);
    dataset_free(&data);
    return done ? NICEGAN_OK : error->status;
}
