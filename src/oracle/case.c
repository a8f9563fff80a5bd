#include "oracle/case.h"

#include <stdio.h>
#include <string.h>

#include "base/random.h"
#include "base/text.h"
#include "io/checkpoint.h"
#include "io/metadata.h"
#include "io/output.h"
#include "io/safetensors.h"
#include "method/adam.h"
#include "method/nice.h"
#include "oracle/replay.h"
#include "oracle/results.h"
#include "train/batches.h"
#include "train/run_data.h"

typedef struct {
    const char *out, *checkpoint, *data;
    int step;
    long iters, classes;
} CaseOptions;

#define AT(field) offsetof(CaseOptions, field)

// clang-format off
const Option CASE_OPTIONS[] = {
    {"out", OPTION_TEXT, AT(out), "FILE|DIR", nullptr,
     "the case; with --iters, a folder", 0, 0, OPTION_UNSAVED},
    {"step", OPTION_CHOICE, AT(step), STEP_NAMES "|iteration", "d", "what the case runs", 0, 0, 0},
    {"checkpoint", OPTION_TEXT, AT(checkpoint), "FILE", nullptr,
     "take state, settings and data from this, in place of fresh ones", 0, 0, OPTION_UNSAVED},
    {"data", OPTION_TEXT, AT(data), "PATH", nullptr,
     "the real images; with no data set they are uniform noise", 0, 0, OPTION_UNSAVED},
    {"classes", OPTION_INTEGER, AT(classes), "N", "10",
     "number of classes, if there is no data set or checkpoint", 1, MAX_CLASSES, OPTION_UNSAVED},
    {"iters", OPTION_INTEGER, AT(iters), "N", nullptr,
     "write this many iterations in a row, each with its float64 results", 1, 1e5, OPTION_UNSAVED},
    {0},
};

const char *const CASE_DEFAULTS[] = {
    "width", "16", "latent-dim", "128", "batch", "4", "d-steps", "2", "beta", "0.3",
    "ema-start", "0", "ema-decay", "0.7", "ema-half-life", "0", "ada-p", "0.6", "ada-horizon", "100",
    "lecam-start", "0", nullptr};
// clang-format on

typedef struct {
    CaseOptions own;
    const char *checkpoint_file; /* --checkpoint, or the file inside it; null for a fresh state */
    char checkpoint_inside[PATH_SIZE];
    Recipe recipe;
    TensorSet checkpoint;
    Dataset data;
    Batches batches;
    Tape *tape;
    Gan gan;
} CaseWriter;

static bool read_options(CaseWriter *writer, const char *const *options, Error *error) {
    CaseOptions *own = &writer->own;
    Recipe *recipe = &writer->recipe;

    OptionGroup groups[] = {{CASE_OPTIONS, own},
                            {DATA_OPTIONS, &recipe->data},
                            {SETTINGS_OPTIONS, &recipe->settings},
                            {0}};
    options_reset(recipe_groups(recipe).groups);
    if (!settings_choose(groups, &recipe->settings, CASE_DEFAULTS, options, error))
        return false;
    if (own->checkpoint)
        writer->checkpoint_file = checkpoint_path(own->checkpoint, writer->checkpoint_inside);
    if (!output_check(own->out, writer->checkpoint_file, error) ||
        (!own->iters && !output_check(own->out, own->data, error)))
        return false;
    if (own->iters && options_given(options, "step") && own->step != CASE_ITERATION)
        return FAIL_INPUT(error, "--iters writes whole iterations, so --step cannot differ");
    if (own->iters)
        own->step = CASE_ITERATION;
    if (options_given(options, "classes") && (own->data || own->checkpoint))
        return FAIL_INPUT(
            error, "--classes cannot be given with --data or --checkpoint, which have their own");
    if (options_given(options, "subset") && !own->data && !own->checkpoint)
        return FAIL_INPUT(error, "--subset needs --data");
    recipe->settings.architecture.classes = own->classes;
    return !own->checkpoint || (run_read_checkpoint(writer->checkpoint_file, nullptr,
                                                    &writer->checkpoint, recipe, error) &&
                                settings_apply_over(groups, &recipe->settings, options, error));
}

static bool load_data(CaseWriter *writer, Error *error) {
    const CaseOptions *own = &writer->own;
    Recipe *recipe = &writer->recipe;
    Architecture *shape = &recipe->settings.architecture;
    bool has_reals = own->step == CASE_ITERATION || step_trains_d(own->step);
    if (!own->data && (!recipe->run.data || !has_reals))
        return true;
    if (!run_read_data(recipe, own->data, &writer->data, error))
        return false;
    if (!own->checkpoint)
        shape->classes = writer->data.classes;
    if (writer->data.classes > shape->classes)
        return FAIL_INPUT(error, "the data has %ld classes, but the checkpoint has %ld",
                          writer->data.classes, shape->classes);
    return !has_reals || batches_open(&writer->batches, &writer->data, &recipe->settings,
                                      recipe->run.mirror, error);
}

static bool open_gan(CaseWriter *writer, Dtype dtype, const TensorSet *file, Error *error) {
    gan_close(&writer->gan);
    tape_free(writer->tape);
    writer->tape = compute_new_tape(&(Compute){0, "auto"}, dtype, error);
    return writer->tape &&
           gan_open(&writer->gan, &writer->recipe.settings, writer->tape, file, GAN_WHOLE, error);
}

/* A lone step needs neither the averaged generator nor the other network's Adam. */
static bool is_needed(const char *name, int step, const Settings *settings) {
    if (step == CASE_ITERATION)
        return true;
    const char *other_adam = step_trains_d(step) ? "adam.G." : "adam.D.";
    return !starts_with(name, "G_ema.") && !starts_with(name, other_adam) &&
           (settings->lecam > 0 || strcmp(name, "iteration") != 0);
}

/* Recording a step, without running it, makes its draws. A port reads noise even at beta 0. */
static bool add_draws(Gan *gan, StepKind kind, Draws draws, const char *scope, Error *error) {
    draws.scope = scope;
    objective_record(gan, kind, NOISY_BETA, &draws);
    return tape_check(gan->tape, error);
}

static bool add_inputs(CaseWriter *writer, TensorSet *file, Error *error) {
    Gan *gan = &writer->gan;
    TensorSet *reals = &writer->batches.tensors;
    Draws draws = {.given = reals,
                   .generate = true,
                   .seed = gan->settings.seed,
                   .iteration = *gan->iteration,
                   .used = file,
                   .parts = gan->settings.accumulate};
    if (reals->count)
        batches_fill(&writer->batches, *gan->iteration);
    if (writer->own.step == CASE_ITERATION) {
        Schedule schedule = schedule_for(&gan->settings, *gan->iteration);
        for (long i = 0; i < schedule.count; i++)
            if (!add_draws(gan, schedule.steps[i].kind, draws, schedule.steps[i].scope.text, error))
                return false;
        return true;
    }
    return (!reals->count ||
            (tensor_set_add_copy(reals, "in.real", reals->tensors[0], error) &&
             tensor_set_add_copy(reals, "in.real_label", reals->tensors[1], error))) &&
           add_draws(gan, writer->own.step, draws, "", error);
}

static bool build_case(CaseWriter *writer, TensorSet *file, Error *error) {
    const TensorSet *state = &writer->gan.state;
    for (long i = 0; i < state->count; i++)
        if (is_needed(state->tensors[i]->name, writer->own.step, &writer->gan.settings) &&
            !tensor_set_add_copy(file, state->tensors[i]->name, state->tensors[i], error))
            return false;
    OptionGroup groups[] = {
        {CASE_OPTIONS, &writer->own}, {SETTINGS_OPTIONS, &writer->gan.settings}, {0}};
    writer->gan.settings.beta = *writer->gan.beta; /* so that metadata and tensor agree */
    return settings_check(&writer->gan.settings, error) && add_inputs(writer, file, error) &&
           metadata_write(file, groups, error);
}

static bool write_numbered(const CaseWriter *writer, const char *kind, const TensorSet *file,
                           Error *error) {
    char name[64], path[PATH_SIZE];
    snprintf(name, sizeof name, "%06ld.%s.safetensors", *writer->gan.iteration + 1, kind);
    return folder_create(writer->own.out, error) && path_join(path, writer->own.out, name, error) &&
           safetensors_write(path, file, error);
}

/* Writes the next iteration and its results, whose new.* then become the state. */
static bool write_iteration(CaseWriter *writer, Tape *truth, Error *error) {
    TensorSet file = {}, results = {}, next = {};
    bool done = build_case(writer, &file, error) && replay_case(&file, truth, &results, error) &&
                write_numbered(writer, "case", &file, error) &&
                write_numbered(writer, "expected", &results, error);
    for (long i = 0; done && i < results.count; i++)
        if (starts_with(results.tensors[i]->name, "new."))
            done =
                tensor_set_add_copy(&next, results.tensors[i]->name + 4, results.tensors[i], error);
    tensor_set_free(&file);
    tensor_set_free(&results);
    done = done && open_gan(writer, DTYPE_F64, &next, error);
    tensor_set_free(&next);
    return done;
}

static bool write_cases(CaseWriter *writer, Error *error) {
    if (!writer->own.iters) {
        TensorSet file = {};
        bool done =
            build_case(writer, &file, error) && safetensors_write(writer->own.out, &file, error);
        tensor_set_free(&file);
        return done;
    }
    Tape *truth = compute_new_tape(&(Compute){0, "auto"}, DTYPE_F64, error);
    bool done = truth != nullptr;
    for (long i = 0; done && i < writer->own.iters; i++)
        done = write_iteration(writer, truth, error);
    tape_free(truth);
    return done;
}

/* StyleGAN2's biases and noise strengths, and attention's gamma, begin at zero. That would hide
 * whole paths from a port's check, and put a cutout's pixels exactly on a kink. */
static void move_off_zero(Gan *gan) {
    const Architecture *shape = &gan->settings.architecture;
    Network any = gan_network(gan, "");
    for (long i = 0; i < gan->state.count && (model_of(shape)->style_based || shape->attention);
         i++) {
        Tensor *tensor = gan->state.tensors[i];
        if (adam_moment(&any, tensor->name, 'm') && tensor_get(tensor, 0) == 0)
            random_fill_normal(random_stream(gan->settings.seed, 0, tensor->name), 0.1, tensor,
                               &gan->tape->workers);
    }
}

/* Options that add or reshape a layer fail as it is read; this finds those that remove one. */
static bool check_layers_kept(const CaseWriter *writer, Error *error) {
    for (long i = 0; i < writer->checkpoint.count; i++) {
        const char *name = writer->checkpoint.tensors[i]->name;
        if ((starts_with(name, "G.") || starts_with(name, "D.")) && ends_with(name, ".weight") &&
            !tensor_set_find(&writer->gan.state, name))
            return FAIL_INPUT(error, "these options leave out its tensor '%s'", name);
    }
    return true;
}

static bool open_state(CaseWriter *writer, const char *const *options, Error *error) {
    const char *path = writer->checkpoint_file;
    if (!open_gan(writer, DTYPE_F32, path ? &writer->checkpoint : nullptr, error) ||
        !check_layers_kept(writer, error)) {
        if (path)
            error_add_context(error, path);
        return false;
    }
    if (!path)
        move_off_zero(&writer->gan);
    if (options_given(options, "beta"))
        *writer->gan.beta = writer->recipe.settings.beta;
    Tensor *ada_p = tensor_set_find(&writer->gan.state, "ada.p");
    if (ada_p && options_given(options, "ada-p"))
        tensor_put(ada_p, 0, writer->recipe.settings.ada_p);
    return true;
}

nicegan_status nicegan_case(const char *const *options, nicegan_error *error) {
    CaseWriter writer = {};
    bool done = read_options(&writer, options, error) &&
                results_check_step(&writer.recipe.settings, writer.own.step, error) &&
                load_data(&writer, error) && open_state(&writer, options, error) &&
                write_cases(&writer, error);
    gan_close(&writer.gan);
    tape_free(writer.tape);
    batches_close(&writer.batches);
    dataset_free(&writer.data);
    tensor_set_free(&writer.checkpoint);
    return done ? NICEGAN_OK : error->status;
}
