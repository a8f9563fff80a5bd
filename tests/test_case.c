/* Writing cases, and replaying good and bad ones. */
#include <math.h>
#include <stdlib.h>

#include "base/memory.h"
#include "io/checkpoint.h"
#include "io/safetensors.h"
#include "oracle/case.h"
#include "oracle/compare.h"
#include "program.h"

/* Every tensor of `state` equals the one of that name behind "new." in `results`. */
static void assert_is_new_state(const char *state_path, const char *results_path) {
    TensorSet state = read_tensors(state_path), results = read_tensors(results_path);
    for (long i = 0; i < state.count; i++) {
        const Tensor *tensor = state.tensors[i];
        char name[300];
        snprintf(name, sizeof name, "new.%s", tensor->name);
        const Tensor *result = tensor_set_find(&results, name);
        ck_assert_msg(strncmp(tensor->name, "in.", 3) == 0 ||
                          (result && result->dtype == tensor->dtype &&
                           memcmp(result->data, tensor->data, tensor_bytes(tensor)) == 0),
                      "%s differs", name);
    }
    tensor_set_free(&state);
    tensor_set_free(&results);
}

START_TEST(replaying_a_checkpoints_case_is_training) {
    Error error;
    const char *checkpoint = scratch("run/" CHECKPOINT_NAME), *beta = _i ? "0" : "0.2";
    ASSERT_RUNS(train_tiny("run", LIST("beta", beta, "eta", "1", "subset", "7"), &error), error);
    ASSERT_RUNS(
        nicegan_case(LIST("checkpoint", checkpoint, "step", "iteration", "out", scratch("case")),
                     &error),
        error);
    ASSERT_RUNS(nicegan_replay(scratch("case"), LIST("precision", "f32", "out", scratch("results")),
                               &error),
                error);
    ASSERT_RUNS(
        nicegan_train(LIST("resume", scratch("run"), "iters", "3"), nullptr, nullptr, &error),
        error);
    assert_is_new_state(checkpoint, scratch("results"));
    TensorSet file = read_tensors(scratch("case"));
    ck_assert_double_eq(strtod(tensor_set_metadata(&file, "beta"), nullptr),
                        tensor_get(tensor_set_find(&file, "beta"), 0));
    ASSERT_STOPS(
        nicegan_case(LIST("checkpoint", checkpoint, "classes", "3", "out", scratch("x")), &error),
        error, "have their own");
    ck_assert_ptr_nonnull(tensor_set_find(&file, "in.d2.noise.2.4.c2"));
    tensor_set_free(&file);
}
END_TEST

START_TEST(each_iteration_starts_from_the_last_ones_results) {
    ck_assert_int_eq(program_run(LIST("case", "--width", "3", "--batch", "2", "--iters", "2",
                                      "--out", scratch("cases"))),
                     0);
    ck_assert_int_eq(count_folder_entries(scratch("cases")), 4);
    assert_is_new_state(scratch("cases/000002.case.safetensors"),
                        scratch("cases/000001.expected.safetensors"));
}
END_TEST

START_TEST(float32_follows_float64_in_any_configuration) {
    Error error;
    TestRandom random = {_i};
    char width[8], batch[8], classes[8], blocks[8];
    long first = test_random_between(&random, 1, 4);
    snprintf(width, sizeof width, "%ld", test_random_between(&random, 2, 20));
    snprintf(batch, sizeof batch, "%ld", test_random_between(&random, 1, 4));
    snprintf(classes, sizeof classes, "%ld", test_random_between(&random, 1, 12));
    snprintf(blocks, sizeof blocks, "%ld-%ld", first, test_random_between(&random, first, 4));
    ASSERT_RUNS(
        nicegan_case(LIST("step", _i % 2 ? "g" : "d", "reg", LIST("nice", "an", "none")[_i % 3],
                          "width", width, "batch", batch, "classes", classes, "noise-blocks",
                          blocks, "out", scratch("case")),
                     &error),
        error);
    ASSERT_RUNS(nicegan_replay(scratch("case"), LIST("out", scratch("f64")), &error), error);
    ASSERT_RUNS(
        nicegan_replay(scratch("case"), LIST("precision", "f32", "out", scratch("f32")), &error),
        error);
    ASSERT_RUNS(nicegan_compare(scratch("f64"), scratch("f32"), LIST("profile", "f32"), &error),
                error);
}
END_TEST

/* A metadata value to set, or a tensor to drop or to give a first value; then the message. */
static const struct {
    const char *name, *text;
    double value;
    const char *message;
} FAULTS[] = {
    {"format", "nicegan-2", 0, "its format is 'nicegan-2'"},
    {"step", "both", 0, "metadata 'step': 'both' is not one of"},
    {"step", "piece", 0, "metadata 'piece'"},
    {"width", "4", 0, "has shape [48, 128], where [64, 128] is needed"},
    {"augment", "mixup", 0, "metadata 'augment'"},
    {"augment", "da", 0, "'in.aug.fake.uniform' is missing"},
    {"noise-blocks", "2-9", 0, "has 4 blocks"},
    {"in.fake_label", nullptr, 10, "holds 10, but the classes are 0 to 9"},
    {"in.z", nullptr, INFINITY, "'in.z' holds a NaN or an infinity"},
    {"beta", nullptr, -1, "'beta' is negative"},
    {"adam.D.steps", nullptr, -1, "not a count"},
    {"in.noise.2.3.c1", nullptr, 0, "'in.noise.2.3.c1' is missing"},
    {"D.embed.u0", nullptr, 0, "'D.embed.u0' is missing"},
    {"adam.D.linear.bias.v", nullptr, 0, "'adam.D.linear.bias.v' is missing"},
};

START_TEST(a_faulty_case_is_refused_by_name) {
    Error error;
    ASSERT_RUNS(nicegan_case(LIST("width", "3", "out", scratch("case")), &error), error);
    TensorSet file = read_tensors(scratch("case"));
    Tensor *tensor = tensor_set_find(&file, FAULTS[_i].name);
    if (FAULTS[_i].text)
        ASSERT_OK(tensor_set_put_metadata(&file, FAULTS[_i].name, FAULTS[_i].text, &error), error);
    else if (FAULTS[_i].value != 0)
        tensor_put(tensor, 0, FAULTS[_i].value);
    else
        tensor->name = "renamed";
    ASSERT_OK(safetensors_write(scratch("faulty"), &file, &error), error);
    tensor_set_free(&file);
    ASSERT_STOPS(nicegan_replay(scratch("faulty"), LIST("out", scratch("results")), &error), error,
                 FAULTS[_i].message);
    ASSERT_CONTAINS(error.message, scratch("faulty"));
    ck_assert(!path_exists(scratch("results")));
}
END_TEST

START_TEST(a_case_does_not_replace_its_data) {
    const char *data = scratch("a.bin");
    write_cifar_file(data, 4, 10, 1);
    assert_program_refuses(LIST("case", "--data", data, "--out", data), "would replace the input");
}
END_TEST

START_TEST(a_given_decay_beats_a_checkpoints_half_life) {
    Error error;
    ASSERT_RUNS(train_tiny("run", LIST("model", "stylegan2", "size", "32"), &error), error);
    ASSERT_RUNS(
        nicegan_case(LIST("checkpoint", scratch("run"), "ema-decay", "0.5", "out", scratch("case")),
                     &error),
        error);
    TensorSet file = read_tensors(scratch("case"));
    ck_assert_str_eq(tensor_set_metadata(&file, "ema-half-life"), "0");
    tensor_set_free(&file);
}
END_TEST

START_TEST(options_cannot_drop_a_checkpoints_layers) {
    Error error;
    ASSERT_RUNS(
        train_tiny("run", LIST("model", "stylegan2", "size", "32", "mapping-layers", "2"), &error),
        error);
    ASSERT_STOPS(nicegan_case(LIST("checkpoint", scratch("run"), "mapping-layers", "1", "out",
                                   scratch("case")),
                              &error),
                 error, "leave out its tensor 'G.mapping.fc1.weight'");
}
END_TEST

Suite *case_suite(void) {
    Suite *suite = suite_create("case");
    TCase *all = add_case(suite, "case");
    tcase_add_loop_test(all, replaying_a_checkpoints_case_is_training, 0, 2);
    tcase_add_test(all, each_iteration_starts_from_the_last_ones_results);
    tcase_add_loop_test(all, float32_follows_float64_in_any_configuration, 0, 12);
    tcase_add_loop_test(all, a_faulty_case_is_refused_by_name, 0, COUNT_OF(FAULTS));
    tcase_add_test(all, a_case_does_not_replace_its_data);
    tcase_add_test(all, a_given_decay_beats_a_checkpoints_half_life);
    tcase_add_test(all, options_cannot_drop_a_checkpoints_layers);
    return suite;
}
