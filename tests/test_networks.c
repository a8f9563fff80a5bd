/* Each network and remedy: its size, its gradients, and that it trains, resumes and samples. */
#include <math.h>
#include <stdlib.h>

#include "base/memory.h"
#include "faults.h"
#include "method/step.h"
#include "oracle/case.h"
#include "program.h"
#include "train/estimate.h"

static long count_parameters(const Network *net) {
    long count = 0;
    for (long i = 0; i < net->parameters.count; i++)
        count += shape_count(net->parameters.nodes[i]->shape);
    return count;
}

// clang-format off
#define STYLE_256 "model", "stylegan2", "size", "256", "width", "512", "latent-dim", "512"
static const struct {
    const char *options[15];
    long classes, g, d;
} PUBLISHED[] = {
    {{"width", "256"}, 10, 4304387, 4207361},
    {{"width", "256"}, 100, 4580867, 4230401},
    {{"width", "1024"}, 10, 62044163, 67161089},
    {{"width", "1024"}, 100, 63150083, 67253249},
    {{"model", "omnigan", "width", "256"}, 10, 4304387, 4207628},
    {{"model", "omnigan", "width", "256"}, 100, 4580867, 4230758},
    {{"model", "omnigan", "width", "1024"}, 10, 62044163, 67162124},
    {{"model", "omnigan", "width", "1024"}, 100, 63150083, 67254374},
    {{STYLE_256, "channel-base", "16384"}, 1, 24767458, 24001089},
    {{STYLE_256, "mapping-layers", "2"}, 1, 28458402, 28864129},
    {{STYLE_256}, 1, 30034338, 28864129},
};

#define STYLE "model", "stylegan2", "mapping-layers", "2"
#define BIGGAN_64 "size", "64", "width", "32", "embed-dim", "3", "latent-dim", "11"
static const char *const RECIPES[][23] = {
    {"model", "omnigan", "augment", "da", "lecam", "0.3", "lecam-start", "2"},
    {BIGGAN_64, "attention", "8", "init", "ortho", "batch", "4", "accumulate", "2"},
    {STYLE, "size", "32", "width", "20", "batch", "6", "path-length", "2", "path-every", "2", "r1-every", "3",
     "ada-p", "0.5", "ada-images", "200"},
    {STYLE, "size", "64", "batch", "4", "accumulate", "2", "path-length", "2", "lecam", "0.1", "augment", "da"},
    {"augment", "ada-linear", "ada-horizon", "6", "r1", "1", "r1-every", "2"},
};

static const struct {
    const char *options[9], *message;
} MISTAKES[] = {
    {{"size", "128"}, "this model has 32 and 64"},
    {{STYLE, "size", "48"}, "stylegan2 has 32, 64, 128 and 256"},
    {{STYLE, "channel-base", "32"}, "leaves no channel"},
    {{STYLE, "init", "ortho"}, "only biggan and omnigan have a choice of init"},
    {{STYLE, "attention", "8"}, "only biggan and omnigan have attention"},
    {{STYLE, "noise-blocks", "3-5"}, "this discriminator has 4 blocks"},
    {{"size", "64", "width", "24"}, "a multiple of 16"},
    {{"size", "64", "width", "16", "latent-dim", "4"}, "at least 5"},
    {{"size", "64", "width", "64", "attention", "32"}, "a width of at least 128"},
    {{"size", "64", "width", "64", "attention", "12"}, "must be 0, 8, 16, 32 or 64"},
    {{"attention", "16"}, "attention needs size 64"},
    {{"accumulate", "2"}, "does not divide the batch"},
    {{"path-length", "2"}, "a generator with styles"},
};
// clang-format on

START_TEST(parameter_counts_are_the_published_networks) {
    Error error;
    Settings settings = settings_with(PUBLISHED[_i].options);
    settings.architecture.classes = PUBLISHED[_i].classes;
    settings.batch = 1;
    Tape *tape = new_tape(DTYPE_F32, "auto", 1);
    Gan gan;
    ASSERT_OK(gan_open(&gan, &settings, tape, nullptr, GAN_OUTLINE, &error), error);
    Objective step = objective_record(&gan, STEP_G, 0, &(Draws){.generate = true, .scope = ""});
    ck_assert_int_eq(count_parameters(&step.g), PUBLISHED[_i].g);
    ck_assert_int_eq(count_parameters(&step.d), PUBLISHED[_i].d);
    gan_close(&gan);
    tape_free(tape);
}
END_TEST

enum { MOST_OPTIONS = 40 };

static const char *const *joined(const char **all, const char *const *first,
                                 const char *const *second) {
    long count = 0;
    for (; *first; first++)
        all[count++] = *first;
    for (; *second; second++)
        all[count++] = *second;
    all[count] = nullptr;
    return all;
}

START_TEST(threads_and_resuming_change_no_bit) {
    Error error;
    const char *all[MOST_OPTIONS];
    ASSERT_RUNS(
        train_tiny("a", joined(all, RECIPES[_i], LIST("iters", "9", "threads", "1")), &error),
        error);
    ASSERT_RUNS(
        train_tiny("b", joined(all, RECIPES[_i], LIST("iters", "3", "threads", "3")), &error),
        error);
    ASSERT_RUNS(nicegan_train(LIST("resume", scratch("b"), "iters", "9", "threads", "2"), nullptr,
                              nullptr, &error),
                error);
    assert_runs_are_equal(9);
}
END_TEST

static void count_pass(const nicegan_gradcheck_row *row, void *rows) {
    ck_assert_msg(row->passed && row->checked > 2 * row->kinks, "%s: %s[%ld] is %g, not %g",
                  row->name, row->variable, row->index, row->analytic, row->numeric);
    ++*(long *)rows;
}

/* The pieces have their own checks, to second order. */
START_TEST(whole_losses_pass_the_gradient_check) {
    static const struct {
        const char *options[13];
        long losses;
    } CHECKS[] = {
        {{"model", "omnigan", "augment", "da", "lecam", "0.3", "r1", "1"}, 3},
        {{"model", "stylegan2", "augment", "ada", "batch", "3", "width", "2"}, 4},
        {{"size", "64", "width", "16", "embed-dim", "2", "latent-dim", "5", "reg", "none"}, 2},
    };
    Error error;
    const char *all[MOST_OPTIONS];
    long rows = 0;
    joined(all, CHECKS[_i].options,
           LIST("only", "_loss", "order", "1", "probes", "1", "threads", "1"));
    ASSERT_RUNS(nicegan_gradcheck(all, count_pass, &rows, &error), error);
    ck_assert_int_eq(rows, CHECKS[_i].losses);
}
END_TEST

START_TEST(a_shape_that_cannot_be_built_is_refused) {
    Error error;
    ASSERT_STOPS(train_tiny("a", MISTAKES[_i].options, &error), error, MISTAKES[_i].message);
    ck_assert(!path_exists(scratch("a")));
}
END_TEST

START_TEST(orthogonal_weights_are_orthonormal) {
    Error error;
    TestRandom random = {_i};
    long rows = test_random_between(&random, 1, 90), columns = test_random_between(&random, 1, 90);
    TensorSet set = {};
    Tensor *w = tensor_set_add(&set, "w", DTYPE_F32, SHAPE(rows, columns), &error);
    ASSERT_OK(w && init_fill(w, (Init){INIT_ORTHOGONAL, 1}, _i, &(Workers){.threads = 1}, &error),
              error);
    long count = min_long(rows, columns), across = rows > columns ? 1 : columns,
         along = rows > columns ? columns : 1;
    double worst = 0;
    for (long pair = 0; pair < count * count; pair++) {
        double product = 0;
        for (long i = 0; i < max_long(rows, columns); i++)
            product += tensor_get(w, pair / count * across + i * along) *
                       tensor_get(w, pair % count * across + i * along);
        worst = fmax(worst, fabs(product - (pair / count == pair % count)));
    }
    ck_assert_double_lt(worst, 1e-5);
    tensor_set_free(&set);
}
END_TEST

static void sample_one(const char *name, const char *seed, const char *truncation) {
    Error error;
    ASSERT_RUNS(nicegan_sample(scratch("a"),
                               LIST("count", "1", "class", "0", "seed", seed, "truncation",
                                    truncation, "out", scratch(name)),
                               &error),
                error);
}

/* StyleGAN2 normalises z, so only a truncation of w can have this effect. */
START_TEST(full_truncation_leaves_one_image) {
    Error error;
    ASSERT_RUNS(train_tiny("a",
                           _i ? LIST(STYLE, "size", "128", "channel-base", "256") : LIST(BIGGAN_64),
                           &error),
                error);
    sample_one("0.png", "0", "0");
    sample_one("1.png", "41", "0");
    sample_one("2.png", "41", "0.5");
    sample_one("3.png", "41", "1");
    ck_assert(files_are_equal(scratch("0.png"), scratch("1.png")));
    ck_assert(!files_are_equal(scratch("1.png"), scratch("2.png")));
    ck_assert(!files_are_equal(scratch("2.png"), scratch("3.png")));
}
END_TEST

static Settings chosen(const char *const *options) {
    Error error;
    Recipe recipe;
    ASSERT_OK(recipe_from_options(&recipe, options, &error) &&
                  settings_check(&recipe.settings, &error),
              error);
    return recipe.settings;
}

START_TEST(defaults_follow_the_model_and_the_size) {
    ck_assert_int_eq(chosen(LIST("model", "stylegan2")).architecture.size, 64);
    ck_assert_int_eq(chosen(LIST("model", "stylegan2", "size", "32")).noise_blocks.last, 3);
    ck_assert_int_eq(chosen(LIST("preset", "photos", "size", "256")).noise_blocks.first, 3);
    ck_assert_int_eq(chosen(LIST("preset", "photos", "noise-blocks", "1-2")).noise_blocks.last, 2);
    ck_assert_double_eq(chosen(LIST("preset", "cifar", "model", "omnigan")).weight_decay_g, 1e-3);
    ck_assert_double_eq(chosen(LIST("preset", "photos", "ema-decay", "0.5")).ema_half_life, 0);
    ck_assert_int_eq(chosen(LIST("augment", "ada-linear", "iters", "77")).ada_horizon, 77);
}
END_TEST

START_TEST(a_presets_decay_beats_the_models_half_life) {
    ck_assert_double_eq(chosen(LIST("preset", "demo", "model", "stylegan2")).ema_half_life, 0);
    ck_assert_double_eq(chosen(LIST("ema-half-life", "9", "ema-decay", "0.5")).ema_half_life, 9);
}
END_TEST

START_TEST(train_notes_an_option_that_has_no_effect) {
    write_cifar_folder(scratch("data"), 3, 10);
    ck_assert_int_eq(program_run(LIST("train", "--data", scratch("data"), "--out", scratch("a"),
                                      "--width", "1", "--batch", "1", "--iters", "1", "--threads",
                                      "1", "--eval-every", "0", "--ada-p", "0.5")),
                     0);
    assert_file_contains(scratch("stderr"), "--ada-p has no effect without --augment ada");
    Settings photos = chosen(LIST("preset", "photos"));
    ck_assert_ptr_null(settings_unmet_need(&photos, "ada-p"));
    ck_assert_ptr_null(settings_unmet_need(&photos, "width"));
    ck_assert_str_eq(settings_unmet_need(&photos, "embed-dim"), "--model biggan or omnigan");
}
END_TEST

START_TEST(a_given_ada_p_beats_a_checkpoints) {
    Error error;
    ASSERT_RUNS(train_tiny("a", LIST("augment", "ada", "ada-p", "1"), &error), error);
    ASSERT_RUNS(nicegan_case(LIST("checkpoint", scratch("a"), "ada-p", "0.25", "out", scratch("c")),
                             &error),
                error);
    TensorSet file = read_tensors(scratch("c"));
    ck_assert_double_eq(tensor_get(tensor_set_find(&file, "ada.p"), 0), 0.25);
    tensor_set_free(&file);
}
END_TEST

/* Parts of one image would have no minibatch deviation, and parts of two poor batch norms. */
START_TEST(a_presets_parts_keep_their_size) {
    ck_assert_int_eq(chosen(LIST("preset", "low-shot")).accumulate, 8);
    ck_assert_int_eq(chosen(LIST("preset", "low-shot", "batch", "8")).accumulate, 1);
    ck_assert_int_eq(chosen(LIST("preset", "low-shot", "batch", "3")).accumulate, 1);
    ck_assert_int_eq(chosen(LIST("preset", "imagenet", "batch", "2048")).accumulate, 64);
    ck_assert_int_eq(chosen(LIST("preset", "imagenet", "batch", "70")).accumulate, 2);
    ck_assert_int_eq(chosen(LIST("preset", "ffhq", "batch", "8", "accumulate", "4")).accumulate, 4);
    ck_assert_int_eq(chosen(LIST("batch", "256")).accumulate, 1);
}
END_TEST

/* A batch too large for the machine must be refused before its images fill the memory. */
START_TEST(a_plan_counts_the_inputs_but_draws_none) {
    Error error;
    Settings settings = settings_with(LIST("width", "1", "batch", "500"));
    Tape *tape = new_tape(DTYPE_F32, "auto", 1);
    Gan gan;
    Cost cost;
    ASSERT_OK(gan_open(&gan, &settings, tape, nullptr, GAN_OUTLINE, &error), error);
    tape_reset(tape);
    float *z = tape_constant(tape, SHAPE(500, 128), 7)->data; /* where each step's z will lie */
    ASSERT_OK(iteration_cost(&gan, &cost, &error), error);
    ck_assert_uint_gt(cost.inputs, 500L * 3 * 32 * 32 * sizeof(float));
    ck_assert_ptr_eq(tape->nodes[0]->data, z);
    ck_assert_float_eq(*z, 7);
    gan_close(&gan);
    tape_free(tape);
}
END_TEST

// clang-format off
static const struct {
    int network;
    const char *name;
    double mean, deviation;
} FIRST_VALUES[] = {
    {0, "G.linear.weight", 0, 0.02},
    {0, "G.linear.bias", 0, 0.05103}, /* uniform within 1 / sqrt(128) */
    {0, "G.linear.u0", 0, 1},
    {0, "G.blocks.0.0.bn1.gain.weight", 0, 0.02},
    {0, "G.blocks.0.0.bn1.stored_var", 1, 0},
    {0, "G.output_layer.0.gain", 1, 0},
    {0, "G.output_layer.0.bias", 0, 0},
    {0, "D.blocks.0.0.conv1.bias", 0, 0.1111}, /* within 1 / sqrt(27) */
    {0, "D.embed.weight", 0, 0.02},
    {1, "G.shared.weight", 0, 0.08839}, /* orthonormal rows of 128 */
    {1, "G.blocks.3.0.bn2.bias.weight", 0, 0.08085}, /* of 128 + 25 */
    {1, "D.blocks.2.1.gamma", 0, 0},
    {2, "G.mapping.embed.weight", 0, 1},
    {2, "G.mapping.fc1.weight", 0, 100},
    {2, "G.mapping.fc1.bias", 0, 0},
    {2, "G.synthesis.b4.const", 0, 1},
    {2, "G.synthesis.b8.conv0.weight", 0, 1},
    {2, "G.synthesis.b8.conv0.affine.weight", 0, 1},
    {2, "G.synthesis.b8.conv0.affine.bias", 1, 0},
    {2, "G.synthesis.b8.conv0.noise_strength", 0, 0},
    {2, "G.synthesis.b32.conv1.noise_const", 0, 1},
    {2, "G.synthesis.b8.torgb.affine.bias", 1, 0},
    {2, "D.b32.conv0.bias", 0, 0},
    {2, "D.b4.fc.weight", 0, 1},
    {2, "D.mapping.fc7.weight", 0, 100},
};
// clang-format on

/* Goldens bring their own weights, so they cannot see these. The limits are 4 standard errors. */
START_TEST(first_values_are_the_published_ones) {
    static const char *const NETWORKS[][9] = {
        {"width", "64"},
        {"size", "64", "width", "64", "init", "ortho", "attention", "8"},
        {STYLE, "width", "32"}};
    Error error;
    Settings settings = settings_with(NETWORKS[_i]);
    settings.noise_blocks.last = 3;
    Tape *tape = new_tape(DTYPE_F32, "auto", 1);
    Gan gan;
    ASSERT_OK(gan_open(&gan, &settings, tape, nullptr, GAN_FOR_STEP, &error), error);
    for (long row = 0; row < COUNT_OF(FIRST_VALUES); row++) {
        if (FIRST_VALUES[row].network != _i)
            continue;
        const Tensor *tensor = tensor_set_find(&gan.state, FIRST_VALUES[row].name);
        ck_assert_msg(tensor, "%s is missing", FIRST_VALUES[row].name);
        double count = (double)shape_count(tensor->shape), sum = 0, squares = 0;
        for (long i = 0; i < (long)count; i++) {
            double offset = tensor_get(tensor, i) - FIRST_VALUES[row].mean;
            sum += offset;
            squares += offset * offset;
        }
        double want = FIRST_VALUES[row].deviation, got = sqrt(squares / count);
        ck_assert_msg(fabs(sum / count) <= 4 * want / sqrt(count) &&
                          fabs(got - want) <= 4 * want / sqrt(2 * count),
                      "%s is off by %g, with deviation %g", tensor->name, sum / count, got);
    }
    gan_close(&gan);
    tape_free(tape);
}
END_TEST

/* Memory comes in blocks, so a real shortage strikes at few places. Here the list of nodes fails to
 * grow at any chosen node, after which all the models' code runs on placeholders. */
START_TEST(recording_can_fail_at_any_node) {
    Error error;
    const char *all[MOST_OPTIONS];
    Settings settings = chosen(joined(all, LIST("width", "4", "batch", "2"), RECIPES[_i]));
    Tape *tape = new_tape(DTYPE_F32, "auto", 1);
    Gan gan;
    Draws draws = {.generate = true, .scope = "", .unfilled = true};
    long stride = getenv("NICEGAN_EVERY_FAULT") ? 1 : 37;
    ASSERT_OK(gan_open(&gan, &settings, tape, nullptr, GAN_OUTLINE, &error), error);
    for (StepKind kind = 0; kind < STEP_KINDS; kind++)
        for (long node = 0, count = 1; node < count && step_interval(&settings, kind);
             node += stride) {
            tape->capacity = node ? node : tape->capacity; /* the first pass takes the count */
            fault_arm(node ? FAULT_ALLOCATION : FAULT_NONE, 0);
            Objective step = objective_record(&gan, kind, 1, &draws);
            node_list_grad(step.total, &trained_network(&step)->parameters);
            ck_assert_int_eq(fault_disarm(), node > 0);
            ck_assert_int_eq(tape->error.status, node ? NICEGAN_FAILED : NICEGAN_OK);
            count = node ? count : tape->count;
        }
    gan_close(&gan);
    tape_free(tape);
}
END_TEST

START_TEST(every_preset_is_sound_and_fits_a_laptop) {
    Error error;
    Tape *tape = new_tape(DTYPE_F32, "auto", 1);
    for (const Preset *preset = PRESETS; preset->name; preset++) {
        Recipe recipe;
        Estimate estimate;
        ASSERT_OK(recipe_from_options(&recipe, LIST("preset", preset->name), &error) &&
                      estimate_preset(preset, tape, (Speeds){1, 1}, &estimate, &error),
                  error);
        ck_assert_ptr_eq(&PRESETS[recipe.run.preset], preset);
        ck_assert_double_gt(estimate.seconds, 1e8);
        ck_assert_uint_lt(estimate.bytes, 4L << 30);
    }
    tape_free(tape);
}
END_TEST

Suite *networks_suite(void) {
    Suite *suite = suite_create("networks");
    TCase *all = add_case(suite, "networks");
    tcase_add_loop_test(all, parameter_counts_are_the_published_networks, 0, COUNT_OF(PUBLISHED));
    tcase_add_loop_test(all, threads_and_resuming_change_no_bit, 0, COUNT_OF(RECIPES));
    tcase_add_loop_test(all, whole_losses_pass_the_gradient_check, 0, 3);
    tcase_add_loop_test(all, a_shape_that_cannot_be_built_is_refused, 0, COUNT_OF(MISTAKES));
    tcase_add_loop_test(all, orthogonal_weights_are_orthonormal, 0, 6);
    tcase_add_loop_test(all, full_truncation_leaves_one_image, 0, 2);
    tcase_add_test(all, defaults_follow_the_model_and_the_size);
    tcase_add_test(all, a_presets_decay_beats_the_models_half_life);
    tcase_add_test(all, train_notes_an_option_that_has_no_effect);
    tcase_add_test(all, a_given_ada_p_beats_a_checkpoints);
    tcase_add_test(all, a_presets_parts_keep_their_size);
    tcase_add_test(all, a_plan_counts_the_inputs_but_draws_none);
    tcase_add_loop_test(all, first_values_are_the_published_ones, 0, 3);
    tcase_add_loop_test(all, recording_can_fail_at_any_node, 0, COUNT_OF(RECIPES));
    tcase_add_test(all, every_preset_is_sound_and_fits_a_laptop);
    return suite;
}
