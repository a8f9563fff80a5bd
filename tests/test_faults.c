/* Each allocation and each write fails in turn. `make sanitize` shows that nothing leaks. */
#include <stdlib.h>

#include "base/memory.h"
#include "faults.h"
#include "io/checkpoint.h"
#include "io/picture.h"
#include "oracle/case.h"
#include "oracle/compare.h"
#include "oracle/gradcheck.h"
#include "program.h"

#define SMALLEST "width", "1", "batch", "1", "d-steps", "1", "latent-dim", "1"

static nicegan_status train(const char *out, Error *error) {
    return nicegan_train(LIST("data", scratch("photos"), "out", out, SMALLEST, "threads", "1",
                              "iters", "2", "beta", "0.1", "subset", "2", "save-every", "1",
                              "eval-count", "2"),
                         nullptr, nullptr, error);
}

static nicegan_status resume([[maybe_unused]] const char *out, Error *error) {
    return nicegan_train(LIST("resume", scratch("run"), "iters", "100000", "minutes", "1e-9",
                              "sample-every", "0", "threads", "1"),
                         nullptr, nullptr, error);
}

static nicegan_status sample_files(const char *out, Error *error) {
    return nicegan_sample(scratch("run"), LIST("out", out, "count", "2", "threads", "1"), error);
}

static nicegan_status sample_nearest([[maybe_unused]] const char *out, Error *error) {
    return nicegan_sample(
        scratch("run"),
        LIST("out", scratch("near.png"), "count", "2", "nearest", "1", "threads", "1"), error);
}

static nicegan_status export_data([[maybe_unused]] const char *out, Error *error) {
    return nicegan_data(scratch("cifar"), LIST("out", scratch("data.safetensors"), "size", "8"),
                        nullptr, nullptr, error);
}

static nicegan_status write_case(const char *out, Error *error) {
    return nicegan_case(LIST("out", out, SMALLEST, "data", scratch("cifar")), error);
}

static nicegan_status replay(const char *out, Error *error) {
    return nicegan_replay("golden/block-g_block.case.safetensors", LIST("out", out), error);
}

static nicegan_status compare([[maybe_unused]] const char *out, Error *error) {
    const char *file = "golden/op-conv3x3.expected.safetensors";
    return nicegan_compare(file, file, nullptr, error);
}

static nicegan_status gradcheck([[maybe_unused]] const char *out, Error *error) {
    return nicegan_gradcheck(LIST("only", "spectral_linear"), nullptr, nullptr, error);
}

static nicegan_status report([[maybe_unused]] const char *out, Error *error) {
    return nicegan_report(LIST(scratch("run"), scratch("run")), LIST("out", scratch("x.html")),
                          error);
}

static nicegan_status (*const CALLS[])(const char *out, Error *error) = {
    train,      resume, sample_files, sample_nearest, export_data,
    write_case, replay, compare,      gradcheck,      report};

static void set_up(void) {
    Error error;
    static const uint8_t GREY[3 * 4 * 4] = {128};
    write_cifar_folder(scratch("cifar"), 3, 10);
    ASSERT_OK(folder_create(scratch("photos/a"), &error) &&
                  folder_create(scratch("photos/b"), &error) &&
                  picture_write(scratch("photos/a/1.png"), GREY, 4, &error) &&
                  picture_write(scratch("photos/b/1.png"), GREY, 4, &error),
              error);
    ASSERT_RUNS(train(scratch("run"), &error), error);
}

static void assert_checkpoint_is_whole_if_any(const char *folder) {
    Error error;
    char path[PATH_SIZE];
    TensorSet set = {};
    ASSERT_OK(path_join(path, folder, CHECKPOINT_NAME, &error) &&
                  (!path_exists(path) || checkpoint_read(path, &set, &error)),
              error);
    tensor_set_free(&set);
}

START_TEST(a_failure_anywhere_is_a_clean_error) {
    Fault kind = _i % 2 ? FAULT_WRITE : FAULT_ALLOCATION;
    /* Most allocations are one tensor after another, so by default only some of those are tried. */
    long stride = kind == FAULT_ALLOCATION && !getenv("NICEGAN_EVERY_FAULT") ? 23 : 1;
    set_up();
    for (long skipped = 0;; skipped += skipped < 8 ? 1 : stride) {
        char name[32];
        snprintf(name, sizeof name, "out%ld", skipped);
        const char *out = scratch(name);
        Error error = {};
        fault_arm(kind, skipped);
        nicegan_status status = CALLS[_i / 2](out, &error);
        if (!fault_disarm()) {
            ASSERT_RUNS(status, error);
            ck_assert(skipped > 0 || kind == FAULT_WRITE);
            break;
        }
        /* Only syncing a folder, after its file is whole, may fail unreported. */
        ck_assert_msg(status == NICEGAN_FAILED || (status == NICEGAN_OK && kind == FAULT_WRITE),
                      "call %ld gave status %d: %s", skipped, status, error.message);
        if (status != NICEGAN_OK)
            ASSERT_CONTAINS(error.message, kind == FAULT_WRITE ? "No space" : "out of memory");
        assert_checkpoint_is_whole_if_any(CALLS[_i / 2] == train ? out : scratch("run"));
    }
}
END_TEST

static int arm_when_steady([[maybe_unused]] const nicegan_run *run,
                           const nicegan_progress *progress, void *allocated) {
    if (progress->iteration == 3)
        fault_arm(FAULT_ALLOCATION, 0);
    if (progress->iteration == 9)
        *(bool *)allocated = fault_disarm();
    return 0;
}

START_TEST(a_steady_step_allocates_nothing) {
    Error error;
    bool allocated = true;
    write_cifar_folder(scratch("cifar"), 5, 10);
    ASSERT_RUNS(nicegan_train(LIST("data", scratch("cifar"), "out", scratch("run"), "width", "8",
                                   "batch", "4", "iters", "10", "eta", "-1", "sample-every", "0"),
                              arm_when_steady, &allocated, &error),
                error);
    ck_assert(!allocated);
}
END_TEST

Suite *faults_suite(void) {
    Suite *suite = suite_create("faults");
    TCase *all = add_case(suite, "faults");
    tcase_set_timeout(all, 600);
    tcase_add_loop_test(all, a_failure_anywhere_is_a_clean_error, 0, 2 * COUNT_OF(CALLS));
    tcase_add_test(all, a_steady_step_allocates_nothing);
    return suite;
}
