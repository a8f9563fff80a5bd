/* A trained discriminator, with the images that it saw, others that it did not, and its G's. */
#include "io/checkpoint.h"
#include "base/memory.h"
#include "io/held_out.h"
#include "models/draws.h"
#include "theory/discriminator.h"
#include "theory/equations.h"
#include "train/run_data.h"

typedef struct {
    TensorSet file;
    Recipe recipe;
    Dataset seen, unseen;
    TensorSet fakes; /* G.*, the images and their labels */
    Tape *fast_tape;
    Discriminator d;
} Trained;

static bool open_networks(Trained *run, Study *study, const char *const *options, Error *error) {
    Settings *settings = &study->options.settings;
    const Tensor *beta = tensor_set_require(&run->file, "beta", SCALAR, error);
    if (!beta)
        return false;
    *settings = run->recipe.settings;
    settings->beta = tensor_get(beta, 0);
    if (settings->beta < 0)
        return FAIL_INPUT(error, "tensor 'beta' is negative");
    return study_apply(study, options, error) &&
           discriminator_open(&run->d, settings, &run->file, study->tape, run->fast_tape, error);
}

static Points points_of(const char *name, const Dataset *data) {
    Shape shape = SHAPE(data->count, 3, data->size, data->size);
    return (Points){{name, DTYPE_U8, shape, data->pixels}, data->labels, 0};
}

static bool load_images(Trained *run, const Study *study, Error *error) {
    const char *data = study->options.data;
    Recipe recipe = run->recipe;
    recipe.compute = study->compute;
    DataRequest request;
    return run_request_data(&recipe, data, &request, error) &&
           dataset_read(&request, &run->seen, error) &&
           run_check_data(&recipe, data, &run->seen, error) &&
           held_out_read(&request, &run->seen, study->options.held_out, 0, &run->unseen, error);
}

/* As a training step draws them: from G itself, with the statistics of a whole batch. */
static bool draw_fakes(Trained *run, const Study *study, Error *error) {
    const Architecture *shape = &run->recipe.settings.architecture;
    long count = max_long(study->options.images, run->recipe.settings.batch);
    Tape *tape = run->fast_tape;
    tape_reset(tape);
    Network g = network_new(tape, &run->fakes, "G", shape, MODE_TRAINING);
    g.origin.file = &run->file;
    Draws draws = {.generate = true, .seed = study->options.seed, .scope = "", .used = &run->fakes};
    Node *z = draw_normal(&draws, tape, "z", SHAPE(count, shape->latent_dim));
    Node *labels = draw_labels(&draws, tape, "label", count, shape->classes);
    Node *images = tape_keep(op_channels_first(model_of(shape)->generate(&g, z, labels)));
    if (!tape_run(tape, error))
        return false;
    Tensor values = node_tensor(images);
    const Tensor *copy = tensor_set_add_copy(&run->fakes, "fake", &values, error);
    if (copy)
        run->d.subject.fake = (Points){*copy, tensor_set_find(&run->fakes, "in.label")->data, 0};
    return copy != nullptr;
}

static bool open_run(Trained *run, Study *study, const char *const *options, Error *error) {
    static const char *const UNUSED[] = {"G_ema.", "adam.", nullptr};
    char inside[PATH_SIZE];
    const char *path = checkpoint_path(study->options.checkpoint, inside);
    run->fast_tape = compute_new_tape(&study->compute, DTYPE_F32, error);
    if (!run->fast_tape || !run_read_checkpoint(path, UNUSED, &run->file, &run->recipe, error))
        return false;
    if (!open_networks(run, study, options, error) || !draw_fakes(run, study, error)) {
        error_add_context(error, path);
        return false;
    }
    if (!load_images(run, study, error))
        return false;
    run->d.subject.seen = points_of("seen", &run->seen);
    run->d.subject.unseen = points_of("unseen", &run->unseen);
    return true;
}

bool study_checkpoint(Study *study, const char *const *options, Error *error) {
    Trained run = {};
    bool done = open_run(&run, study, options, error) && study_response(study, error);
    study_begin(study, "checkpoint", &run.d.subject);
    done = done && study_network(study, &run.d.subject, nullptr, error);
    discriminator_close(&run.d);
    tape_free(run.fast_tape);
    tensor_set_free(&run.fakes);
    dataset_free(&run.unseen);
    dataset_free(&run.seen);
    tensor_set_free(&run.file);
    return done;
}
