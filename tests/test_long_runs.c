/* What can happen to a run overnight: signals, kills, a full disk, damage, a second copy. */
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "io/checkpoint.h"
#include "method/step.h"
#include "program.h"

static long iterations_saved(const char *path) {
    Error error;
    TensorSet set = {};
    ASSERT_OK(checkpoint_read(path, &set, &error), error);
    long iterations = (long)tensor_get(tensor_set_find(&set, "iteration"), 0);
    tensor_set_free(&set);
    return iterations;
}

/* Another process may be cutting or extending the file. */
static long count_lines(const char *path) {
    FILE *stream = fopen(path, "r");
    ck_assert_ptr_nonnull(stream);
    long lines = 0;
    for (int c; (c = fgetc(stream)) != EOF;)
        lines += c == '\n';
    fclose(stream);
    return lines;
}

/* Resumes run "b" without end, and returns once it has logged a new row. */
static pid_t start_endless(const char *save_every) {
    long rows = count_lines(scratch("b/log.jsonl"));
    pid_t process = program_start(LIST("train", "--resume", scratch("b"), "--iters", "100000",
                                       "--save-every", save_every, "--threads", "1"));
    while (count_lines(scratch("b/log.jsonl")) <= rows)
        usleep(1000);
    return process;
}

/* Takes run "b" one iteration further, and expects an unbroken run's files. */
static void assert_ends_as_if_unbroken(void) {
    Error error;
    char iters[24];
    long total = iterations_saved(scratch("b/" CHECKPOINT_NAME)) + 1;
    snprintf(iters, sizeof iters, "%ld", total);
    ASSERT_RUNS(nicegan_train(LIST("resume", scratch("b"), "iters", iters, "save-every", "0"),
                              nullptr, nullptr, &error),
                error);
    ASSERT_RUNS(train_tiny("a", LIST("iters", iters, "save-every", "0"), &error), error);
    assert_runs_are_equal(total);
    ck_assert_int_eq(count_folder_entries(scratch("b")), count_folder_entries(scratch("a")));
}

START_TEST(a_signal_saves_and_stops) {
    Error error;
    ASSERT_RUNS(train_tiny("b", nullptr, &error), error);
    signal(SIGHUP, SIG_DFL); /* in case the tests run under nohup */
    pid_t process = start_endless("0");
    kill(process, (int[]){SIGINT, SIGTERM, SIGHUP}[_i]);
    ck_assert_int_eq(program_wait(process), 0);
    assert_file_contains(scratch("stderr"), "Stopped and saved");
    ck_assert_int_eq(iterations_saved(scratch("b/" CHECKPOINT_NAME)),
                     count_lines(scratch("b/log.jsonl")));
    assert_ends_as_if_unbroken();
}
END_TEST

START_TEST(kills_at_random_moments_lose_nothing) {
    Error error;
    TestRandom random = {1};
    ASSERT_RUNS(train_tiny("b", nullptr, &error), error);
    for (int kills = getenv("NICEGAN_EVERY_FAULT") ? 200 : 12; kills > 0; kills--) {
        /* Every other kill comes while the run is still opening its files. */
        pid_t process =
            kills % 2 ? start_endless("1")
                      : program_start(LIST("train", "--resume", scratch("b"), "--iters", "100000"));
        usleep((useconds_t)test_random_between(&random, 0, 20000));
        kill(process, SIGKILL);
        ck_assert_int_eq(program_wait(process), -SIGKILL);
    }
    assert_ends_as_if_unbroken();
}
END_TEST

#define MEASURED                                                                                   \
    "eval-every", "1", "eval-count", "2", "subset", "3", "save-every", "4", "threads", "1"

static int die_at([[maybe_unused]] const nicegan_run *run, const nicegan_progress *progress,
                  void *iteration) {
    if (progress->iteration == *(long *)iteration && progress->best_iteration > 4)
        raise(SIGKILL);
    return 0;
}

/* Another count starts the contest anew, so the kill leaves a best that is ahead of the checkpoint.
 */
START_TEST(a_best_from_after_the_checkpoint_is_taken_back) {
    Error error;
    ASSERT_RUNS(train_tiny("a", LIST(MEASURED, "iters", "4"), &error), error);
    ASSERT_RUNS(train_tiny("b", LIST(MEASURED, "iters", "4"), &error), error);
    const char *const *options =
        LIST("resume", scratch("b"), "iters", "9", "threads", "1", "eval-count", "3");
    pid_t process = fork();
    if (process == 0)
        _exit((int)nicegan_train(options, die_at, &(long){7}, &error));
    ck_assert_int_eq(program_wait(process), -SIGKILL);
    ck_assert_int_eq(iterations_saved(scratch("b/" CHECKPOINT_NAME)), 4);
    for (int i = 0; i < 2; i++) /* no more scores, so nothing replaces a wrong best */
        ASSERT_RUNS(nicegan_train(LIST("resume", scratch(i ? "b" : "a"), "iters", "5", "eval-every",
                                       "0", "eval-count", "2", "threads", "1"),
                                  nullptr, nullptr, &error),
                    error);
    assert_runs_are_equal(5);
    assert_best_are_equal();
}
END_TEST

START_TEST(kills_while_measuring_lose_nothing) {
    Error error;
    TestRandom random = {3};
    ASSERT_RUNS(train_tiny("b", LIST(MEASURED), &error), error);
    for (int kills = getenv("NICEGAN_EVERY_FAULT") ? 60 : 4; kills > 0; kills--) {
        pid_t process = start_endless("4");
        usleep((useconds_t)test_random_between(&random, 0, 100000));
        kill(process, SIGKILL);
        ck_assert_int_eq(program_wait(process), -SIGKILL);
    }
    char iters[24];
    long total = iterations_saved(scratch("b/" CHECKPOINT_NAME)) + 1;
    snprintf(iters, sizeof iters, "%ld", total);
    ASSERT_RUNS(nicegan_train(LIST("resume", scratch("b"), "iters", iters, "threads", "1"), nullptr,
                              nullptr, &error),
                error);
    ASSERT_RUNS(train_tiny("a", LIST(MEASURED, "iters", iters), &error), error);
    assert_runs_are_equal(total);
    assert_best_are_equal();
}
END_TEST

static int fill_disk([[maybe_unused]] const nicegan_run *run, const nicegan_progress *progress,
                     void *bytes) {
    if (progress->iteration == 3)
        limit_file_size(*(long *)bytes);
    return 0;
}

START_TEST(a_full_disk_spares_the_checkpoint) {
    Error error;
    ASSERT_RUNS(train_tiny("b", nullptr, &error), error);
    const char *const *options = LIST("resume", scratch("b"), "iters", "4", "save-every", "0");
    long bytes = _i ? 20000 : 600; /* within the checkpoint, or the log's last row */
    nicegan_status status = nicegan_train(options, fill_disk, &bytes, &error);
    limit_file_size(NO_FILE_SIZE_LIMIT);
    ASSERT_FAILS(status == NICEGAN_OK, error, NICEGAN_FAILED, _i ? CHECKPOINT_NAME : "log.jsonl");
    ck_assert_int_eq(iterations_saved(scratch("b/" CHECKPOINT_NAME)), 2);
    assert_ends_as_if_unbroken();
}
END_TEST

START_TEST(two_runs_cannot_share_a_folder) {
    Error error;
    ASSERT_RUNS(train_tiny("b", nullptr, &error), error);
    pid_t process = start_endless("0");
    nicegan_status status =
        nicegan_train(LIST("resume", scratch("b"), "iters", "3"), nullptr, nullptr, &error);
    kill(process, SIGKILL);
    program_wait(process);
    ASSERT_STOPS(status, error, "another nicegan is training in this folder");
}
END_TEST

START_TEST(a_flipped_bit_is_detected) {
    Error error;
    const char *path = scratch("b/" CHECKPOINT_NAME);
    ASSERT_RUNS(train_tiny("b", nullptr, &error), error);
    Bytes file = read_whole_file(path);
    TestRandom random = {2};
    long in_a_setting = strstr((char *)file.data + 8, "0.0005") - (char *)file.data + 5;
    for (int i = 0; i < 40; i++) {
        long at = i ? test_random_between(&random, 0, (long)file.size - 1) : in_a_setting;
        file.data[at] ^= 1;
        write_whole_file(path, file.data, file.size);
        file.data[at] ^= 1;
        ASSERT_STOPS(i % 2 ? nicegan_sample(path, LIST("out", scratch("x.png")), &error)
                           : nicegan_train(LIST("resume", scratch("b")), nullptr, nullptr, &error),
                     error, path);
    }
    free(file.data);
}
END_TEST

START_TEST(a_time_budget_saves_and_stops) {
    Error error;
    ASSERT_RUNS(train_tiny("b", LIST("iters", "100000", "minutes", "1e-9"), &error), error);
    ck_assert_int_eq(iterations_saved(scratch("b/" CHECKPOINT_NAME)), 1);
    assert_ends_as_if_unbroken();
}
END_TEST

START_TEST(a_run_that_cannot_fit_says_so_first) {
    Error error;
    Settings settings = settings_with(LIST("width", "4"));
    Tape *tape = new_tape(DTYPE_F32, "auto", 1);
    Gan gan;
    ASSERT_OK(gan_open(&gan, &settings, tape, nullptr, GAN_WHOLE, &error), error);
    ASSERT_FAILS(step_reserve(&gan, 1UL << 50, &error), error, NICEGAN_FAILED,
                 "this run needs at least");
    ASSERT_OK(step_reserve(&gan, 0, &error), error);
    size_t reserved = tape->workspace_size;
    IterationResult result;
    for (int i = 0; i < 2; i++) { /* one branch, then two */
        *gan.beta = 0.1 * i;
        ASSERT_OK(iteration_run(&gan, (Draws){.generate = true}, nullptr, &result, &error), error);
    }
    ck_assert_uint_eq(tape->workspace_size, reserved);
    gan_close(&gan);
    tape_free(tape);
}
END_TEST

/* Each release's checkpoint is kept in tests/released, and must open for ever. */
START_TEST(released_checkpoints_still_open) {
    Error error;
    Bytes file = read_whole_file("tests/released/nicegan-1.safetensors");
    ASSERT_OK(folder_create(scratch("old"), &error), error);
    write_whole_file(scratch("old/" CHECKPOINT_NAME), file.data, file.size);
    free(file.data);
    write_cifar_folder(scratch("data"), 23, 10);
    ASSERT_RUNS(nicegan_sample(scratch("old"), LIST("out", scratch("x.png")), &error), error);
    ASSERT_RUNS(nicegan_train(LIST("resume", scratch("old"), "data", scratch("data"), "iters", "4"),
                              nullptr, nullptr, &error),
                error);
    ck_assert_int_eq(iterations_saved(scratch("old/" CHECKPOINT_NAME)), 4);
    ck_assert_int_eq(count_lines(scratch("old/log.jsonl")), 1);
}
END_TEST

Suite *long_runs_suite(void) {
    Suite *suite = suite_create("long_runs");
    TCase *all = add_case(suite, "long_runs");
    tcase_set_timeout(all, 600);
    tcase_add_loop_test(all, a_signal_saves_and_stops, 0, 3);
    tcase_add_test(all, kills_at_random_moments_lose_nothing);
    tcase_add_test(all, a_best_from_after_the_checkpoint_is_taken_back);
    tcase_add_test(all, kills_while_measuring_lose_nothing);
    tcase_add_loop_test(all, a_full_disk_spares_the_checkpoint, 0, 2);
    tcase_add_test(all, two_runs_cannot_share_a_folder);
    tcase_add_test(all, a_flipped_bit_is_detected);
    tcase_add_test(all, a_time_budget_saves_and_stops);
    tcase_add_test(all, a_run_that_cannot_fit_says_so_first);
    tcase_add_test(all, released_checkpoints_still_open);
    return suite;
}
