/* Training: reproducibility, resuming, and the batches. */
#include <stdlib.h>

#include "base/memory.h"
#include "io/safetensors.h"
#include "metrics_support.h"
#include "program.h"
#include "train/batches.h"

static nicegan_status resume(const char *folder, const char *name, const char *value,
                             Error *error) {
    return nicegan_train(LIST("resume", scratch(folder), "threads", "1", name, value), nullptr,
                         nullptr, error);
}

/* Large enough, in the first, for every kernel to split its work. */
static const char *const VARIATIONS[][4] = {
    {"width", "40", "batch", "7"},   {"reg", "an", "noise-blocks", "2-3"},
    {"reg", "none", "mirror", "no"}, {"kernels", "plain", "subset", "2"},
    {"beta", "0", "eta", "-1"},      {"kernels", "portable", "activation", "softplus"},
};

START_TEST(threads_and_resuming_change_no_bit) {
    Error error;
    const char *const *v = VARIATIONS[_i];
    ASSERT_RUNS(
        train_tiny("a", LIST(v[0], v[1], v[2], v[3], "iters", "12", "threads", "1"), &error),
        error);
    ASSERT_RUNS(train_tiny("b", LIST(v[0], v[1], v[2], v[3], "iters", "5", "threads", "3"), &error),
                error);
    ck_assert(
        !files_are_equal(scratch("a/checkpoint.safetensors"), scratch("b/checkpoint.safetensors")));
    ASSERT_RUNS(nicegan_train(LIST("resume", scratch("b"), "iters", "12", "threads", "3"), nullptr,
                              nullptr, &error),
                error);
    assert_runs_are_equal(12);
}
END_TEST

#define MEASURED "eval-every", "2", "eval-count", "8", "subset", "9", "threads", "1"

/* Run "b" ends between two scores, each time, and is scored there too. */
START_TEST(a_last_score_leaves_no_trace_when_the_run_goes_on) {
    Error error;
    const char *log_every = _i ? "4" : "1";
    ASSERT_RUNS(train_tiny("a", LIST(MEASURED, "iters", "8", "log-every", log_every), &error),
                error);
    ASSERT_RUNS(train_tiny("b", LIST(MEASURED, "iters", "1", "log-every", log_every), &error),
                error);
    ck_assert(path_exists(scratch("b/best.safetensors")));
    for (const char *const *iters = LIST("3", "5", "7", "8"); *iters; iters++) {
        assert_file_contains(scratch("b/log.jsonl"), "\"unscheduled\": true, \"swd\"");
        ASSERT_RUNS(resume("b", "iters", *iters, &error), error);
    }
    assert_runs_are_equal(_i ? 4 : 8);
    assert_best_are_equal();
}
END_TEST

/* Iteration 3 is due an SWD, and gets a FID only while it is the last. */
START_TEST(fid_has_its_own_interval_and_chooses_the_best) {
    Error error;
    const char *weights = scratch("weights.safetensors");
    TensorSet seeded = seeded_weights(64);
    ASSERT_OK(safetensors_write(weights, &seeded, &error), error);
    tensor_set_free(&seeded);
    for (int i = 0; i < 2; i++)
        ASSERT_RUNS(
            train_tiny(i ? "b" : "a",
                       LIST(MEASURED, "eval-every", "1", "eval-count", "2", "eval-first", "3",
                            "inception", weights, "fid-every", "2", "iters", i ? "3" : "4"),
                       &error),
            error);
    assert_file_contains(scratch("b/log.jsonl"), "\"unscheduled\": true, \"dims\": 64, \"fid\"");
    ASSERT_RUNS(resume("b", "iters", "4", &error), error);
    assert_runs_are_equal(4);
    assert_best_are_equal();
    TensorSet best = read_tensors(scratch("a/best.safetensors"));
    ck_assert_str_eq(tensor_set_metadata(&best, "best-kind"), "FID-64, 2 against 3");
    tensor_set_free(&best);
    ck_assert_int_eq(remove(weights), 0);
    ASSERT_STOPS(resume("b", "iters", "5", &error), error, "--inception says where it is");
}
END_TEST

static const char *const MODELS[][10] = {
    {"model", "biggan", "accumulate", "3"},
    {"model", "omnigan", "lecam", "0.3"},
    {"model", "stylegan2", "size", "32", "preset", "demo", "path-length", "2"},
};

START_TEST(measuring_changes_no_bit_of_the_state) {
    Error error;
    const char *const *m = MODELS[_i];
    ASSERT_RUNS(
        train_tiny("a",
                   LIST(MEASURED, "iters", "3", m[0], m[1], m[2], m[3], m[4], m[5], m[6], m[7]),
                   &error),
        error);
    ASSERT_RUNS(train_tiny("b",
                           LIST("subset", "9", "iters", "3", "threads", "1", m[0], m[1], m[2], m[3],
                                m[4], m[5], m[6], m[7]),
                           &error),
                error);
    assert_file_contains(scratch("a/log.jsonl"), "\"d_held_out_count\": 14");
    ck_assert(!path_exists(scratch("b/best.safetensors")));
    TensorSet one = read_tensors(scratch("a/checkpoint.safetensors"));
    TensorSet other = read_tensors(scratch("b/checkpoint.safetensors"));
    ck_assert_int_eq(one.count, other.count);
    for (long i = 0; i < one.count; i++)
        ck_assert_mem_eq(one.tensors[i]->data, other.tensors[i]->data,
                         tensor_bytes(one.tensors[i]));
    tensor_set_free(&one);
    tensor_set_free(&other);
}
END_TEST

START_TEST(another_seed_gives_another_run) {
    Error error;
    ASSERT_RUNS(train_tiny("a", nullptr, &error), error);
    ASSERT_RUNS(train_tiny("b", LIST("seed", "1"), &error), error);
    TensorSet one = read_tensors(scratch("a/checkpoint.safetensors"));
    TensorSet other = read_tensors(scratch("b/checkpoint.safetensors"));
    ck_assert_double_ne(tensor_get(tensor_set_find(&one, "G.linear.weight"), 0),
                        tensor_get(tensor_set_find(&other, "G.linear.weight"), 0));
    tensor_set_free(&one);
    tensor_set_free(&other);
}
END_TEST

START_TEST(rows_past_the_checkpoint_are_dropped) {
    Error error;
    ASSERT_RUNS(train_tiny("a", LIST("iters", "4"), &error), error);
    ASSERT_RUNS(train_tiny("b", nullptr, &error), error);
    Bytes longer = read_whole_file(scratch("a/log.jsonl"));
    write_whole_file(scratch("b/log.jsonl"), longer.data, longer.size - 9); /* and a torn one */
    free(longer.data);
    ASSERT_RUNS(resume("b", "iters", "4", &error), error);
    assert_runs_are_equal(4);
}
END_TEST

START_TEST(a_finished_run_is_left_alone) {
    Error error;
    ASSERT_RUNS(train_tiny("a", nullptr, &error), error);
    ASSERT_RUNS(train_tiny("b", nullptr, &error), error);
    ASSERT_RUNS(resume("b", nullptr, nullptr, &error), error);
    ASSERT_RUNS(resume("b", "iters", "1", &error), error);
    ASSERT_STOPS(train_tiny("b", LIST("seed", "1"), &error), error, "already holds a run");
    assert_runs_are_equal(2);
}
END_TEST

START_TEST(resuming_names_a_conflict) {
    Error error;
    ASSERT_RUNS(train_tiny("a", nullptr, &error), error);
    ASSERT_RUNS(resume("a", "lr-d", "5e-4", &error), error);
    ASSERT_STOPS(resume("a", "width", "6", &error), error,
                 "--width 6 conflicts with this run, which has 5");
    ASSERT_STOPS(resume("a", "subset", "3", &error), error, "--subset 3 conflicts");
    ASSERT_STOPS(resume("a", "out", scratch("b"), &error), error, "--out cannot differ");
    ASSERT_STOPS(resume("data", nullptr, nullptr, &error), error, "needs a run's folder");
}
END_TEST

START_TEST(data_may_move_but_not_change) {
    Error error;
    ASSERT_RUNS(train_tiny("a", nullptr, &error), error);
    ck_assert_int_eq(rename(scratch("data"), scratch("moved")), 0);
    ASSERT_STOPS(resume("a", "iters", "3", &error), error, "--data can say where it is now");
    write_cifar_folder(scratch("data"), 24, 10);
    ASSERT_STOPS(resume("a", "iters", "3", &error), error,
                 "not the images that the run began with");
    ASSERT_RUNS(nicegan_train(LIST("resume", scratch("a"), "iters", "3", "data", scratch("moved")),
                              nullptr, nullptr, &error),
                error);
    ASSERT_RUNS(resume("a", "iters", "4", &error), error);
}
END_TEST

START_TEST(a_non_finite_value_stops_the_run_and_spares_the_checkpoint) {
    Error error;
    ASSERT_FAILS(train_tiny("a", LIST("lr-g", "1e38", "iters", "50", "save-every", "1"), &error) ==
                     NICEGAN_OK,
                 error, NICEGAN_FAILED, "is not finite");
    ASSERT_CONTAINS(error.message, "iteration ");
    TensorSet saved = read_tensors(scratch("a/checkpoint.safetensors"));
    for (long i = 0; i < saved.count; i++)
        ck_assert(tensor_is_finite(saved.tensors[i]));
    tensor_set_free(&saved);
}
END_TEST

START_TEST(each_epoch_shows_every_image_once) {
    enum { SIZE = 2, LENGTH = 3 * SIZE * SIZE, MOST = 9 };
    Error error;
    TestRandom random = {_i};
    long count = test_random_between(&random, 1, MOST), labels[MOST], seen[MOST] = {};
    uint8_t pixels[MOST * LENGTH];
    for (long i = 0; i < count * LENGTH; i++) {
        labels[i / LENGTH] = i / LENGTH;
        pixels[i] = i % SIZE ? 255 : 0;
    }
    Dataset data = {
        .count = count, .size = SIZE, .classes = count, .pixels = pixels, .labels = labels};
    Settings settings = {.batch = test_random_between(&random, 1, 12), .d_steps = 2, .seed = _i};
    Batches batches;
    ASSERT_OK(batches_open(&batches, &data, &settings, _i % 2, &error), error);
    long position = 0, flipped = 0;
    for (long step = 0; step < 60; step++) {
        batches_fill(&batches, step / 2);
        Tensor *const *pair = batches.tensors.tensors + 2 * (step % 2);
        for (long row = 0; row < settings.batch; row++, position++) {
            ck_assert_int_eq(seen[(long)tensor_get(pair[1], row)]++, position / count);
            ck_assert_double_eq(
                tensor_get(pair[0], row * LENGTH) * tensor_get(pair[0], row * LENGTH + 1), -1);
            flipped += tensor_get(pair[0], row * LENGTH) == 1;
        }
    }
    ck_assert(_i % 2 ? 4 * flipped > position && 4 * flipped < 3 * position : flipped == 0);
    batches_close(&batches);
}
END_TEST

Suite *train_suite(void) {
    Suite *suite = suite_create("train");
    TCase *all = add_case(suite, "train");
    tcase_add_loop_test(all, threads_and_resuming_change_no_bit, 0, COUNT_OF(VARIATIONS));
    tcase_add_loop_test(all, a_last_score_leaves_no_trace_when_the_run_goes_on, 0, 2);
    tcase_add_loop_test(all, measuring_changes_no_bit_of_the_state, 0, COUNT_OF(MODELS));
    tcase_add_test(all, fid_has_its_own_interval_and_chooses_the_best);
    tcase_add_test(all, another_seed_gives_another_run);
    tcase_add_test(all, rows_past_the_checkpoint_are_dropped);
    tcase_add_test(all, a_finished_run_is_left_alone);
    tcase_add_test(all, resuming_names_a_conflict);
    tcase_add_test(all, data_may_move_but_not_change);
    tcase_add_test(all, a_non_finite_value_stops_the_run_and_spares_the_checkpoint);
    tcase_add_loop_test(all, each_epoch_shows_every_image_once, 0, 8);
    return suite;
}
