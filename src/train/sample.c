#include "train/sample.h"

#include "io/checkpoint.h"
#include "io/image.h"
#include "io/output.h"
#include "train/gallery.h"
#include "train/nearest.h"
#include "train/run_data.h"

enum { MAX_SHEET_IMAGES = 100000 };

#define AT(field) offsetof(SampleOptions, field)

// clang-format off
const Option SAMPLE_OPTIONS[] = {
    {"out", OPTION_TEXT, AT(out), "DIR|FILE.png", nullptr,
     "a folder for one PNG per image, or one sheet", 0, 0, 0},
    {"count", OPTION_INTEGER, AT(request.count), "N", "100", "number of seeds", 1, 1e8, 0},
    {"seed", OPTION_INTEGER, AT(request.seed), "N", "0",
     "the first image's seed; the others count on from it", 0, MAX_SEED, 0},
    {"class", OPTION_INTEGER, AT(request.label), "N", "-1",
     "one class for all; -1 takes the classes in turn", ANY_CLASS, MAX_CLASSES, 0},
    {"truncation", OPTION_REAL, AT(request.truncation), "X", "1",
     "scales z, or w about its mean: below 1, images are more typical and less varied", 0, 10, 0},
    {"interpolate", OPTION_INTEGER, AT(request.frames), "N", "1",
     "images for each seed, on the way from it to the next", 1, 1000, 0},
    {"nearest", OPTION_INTEGER, AT(nearest), "N", "0",
     "follow each image on the sheet with its N nearest training images", 0, MAX_NEIGHBOURS, 0},
    {"data", OPTION_TEXT, AT(data), "PATH", nullptr,
     "for --nearest: images to search in place of the run's", 0, 0, 0},
    {0},
};
// clang-format on

static bool is_sheet(const SampleOptions *own) {
    return path_has_extension(own->out, ".png");
}

static bool check_request(const SampleOptions *own, Error *error) {
    if (image_is_named(own->out) && !is_sheet(own))
        return FAIL_INPUT(error, "%s: a sheet is a PNG file, so its name must end in .png",
                          own->out);
    if (own->nearest && !is_sheet(own))
        return FAIL_INPUT(error, "--nearest makes a sheet, so --out must end in .png");
    if (own->data && !own->nearest)
        return FAIL_INPUT(error, "--data has no use without --nearest");
    long images = own->request.count * own->request.frames * (1 + own->nearest);
    return !is_sheet(own) || images <= MAX_SHEET_IMAGES ||
           FAIL_INPUT(error, "--count: a sheet holds at most %d images; give --out a folder",
                      MAX_SHEET_IMAGES);
}

/* Other images may be searched, but only when they are named. */
static bool read_neighbours(const Recipe *recipe, const char *path, Dataset *data, Error *error) {
    return run_read_data(recipe, path, data, error) &&
           (path || run_check_data(recipe, nullptr, data, error));
}

static bool open_checkpoint(Sampler *sampler, Dataset *data, const char *path,
                            const SampleOptions *own, Tape *tape, Error *error) {
    TensorSet file = {};
    Recipe recipe = {};
    const Architecture *shape = &recipe.settings.architecture;
    if (!run_read_checkpoint(path, TRAINING_TENSORS, &file, &recipe, error))
        return false;
    file.expendable = true;
    recipe.compute.threads = tape->workers.threads;
    bool done = model_of(shape)->check(shape, error) &&
                (own->request.label < shape->classes ||
                 FAIL_INPUT(error, "--class is %ld, but its classes are 0 to %ld",
                            own->request.label, shape->classes - 1)) &&
                sampler_open(sampler, shape, tape, &file, error);
    if (!done)
        error_add_context(error, path);
    done = done && (!own->nearest || read_neighbours(&recipe, own->data, data, error));
    tensor_set_free(&file);
    return done;
}

static bool write_images(Sampler *sampler, const Dataset *data, const SampleOptions *own,
                         Error *error) {
    if (own->nearest)
        return gallery_write_nearest(sampler, &own->request, data, own->nearest, own->out, error);
    return (is_sheet(own) ? gallery_write_sheet : gallery_write_files)(sampler, &own->request,
                                                                       own->out, error);
}

static bool sample(const char *checkpoint, const SampleOptions *own, Tape *tape, Error *error) {
    char inside[PATH_SIZE];
    checkpoint = checkpoint_path(checkpoint, inside);
    Sampler sampler = {};
    Dataset data = {};
    bool done = output_check(own->out, checkpoint, error) && check_request(own, error) &&
                open_checkpoint(&sampler, &data, checkpoint, own, tape, error) &&
                write_images(&sampler, &data, own, error);
    dataset_free(&data);
    sampler_close(&sampler);
    return done;
}

nicegan_status nicegan_sample(const char *checkpoint, const char *const *options,
                              nicegan_error *error) {
    SampleOptions own = {};
    Compute compute = {};
    OptionGroup groups[] = {{SAMPLE_OPTIONS, &own}, {COMPUTE_OPTIONS, &compute}, {0}};
    options_reset(groups);
    Tape *tape = options_apply(groups, options, error)
                     ? compute_new_tape(&compute, DTYPE_F32, error)
                     : nullptr;
    bool done = tape && sample(checkpoint, &own, tape, error);
    tape_free(tape);
    return done ? NICEGAN_OK : error->status;
}
