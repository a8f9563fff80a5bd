/* `nicegan eval` and the scorer, on seeded weights for 64 features. */
#include <jansson.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>

#include "base/memory.h"
#include "faults.h"
#include "io/checkpoint.h"
#include "io/picture.h"
#include "io/safetensors.h"
#include "metrics_support.h"
#include "program.h"
#include "train/run_data.h"
#include "train/scorer.h"

#define WEIGHTS scratch("weights.safetensors")
#define SAVED scratch("saved.safetensors")

static void write_weights(const char *path, long dims, double first_bias) {
    Error error;
    TensorSet weights = seeded_weights(dims);
    tensor_put(tensor_set_find(&weights, "Conv2d_1a_3x3.bn.bias"), 0, first_bias);
    ASSERT_OK(safetensors_write(path, &weights, &error), error);
    tensor_set_free(&weights);
}

static void set_up(void) {
    write_weights(WEIGHTS, 64, 0);
    write_cifar_file(scratch("a.bin"), 5, 10, 1);
    write_cifar_file(scratch("b.bin"), 4, 10, 2);
}

static void write_photos(const char *folder, long count, long size) {
    Error error;
    Images images = seeded_images("photos", count, size, 1);
    ASSERT_OK(folder_create(scratch(folder), &error), error);
    for (long i = 0; i < count; i++) {
        char path[PATH_SIZE];
        snprintf(path, sizeof path, "%s/%03ld.png", scratch(folder), i);
        ASSERT_OK(picture_write(path, images.bytes + i * 3 * size * size, size, &error), error);
    }
    free((void *)images.bytes);
}

static nicegan_scores eval(const char *a, const char *b, const char *const *options) {
    Error error;
    nicegan_scores scores = {};
    ASSERT_RUNS(nicegan_eval(scratch(a), b ? scratch(b) : nullptr, options, nullptr, nullptr,
                             &scores, &error),
                error);
    return scores;
}

static void assert_same(nicegan_scores a, nicegan_scores b) {
    ck_assert(a.fid > 0 && a.swd > 0);
    ck_assert(a.fid == b.fid && a.kid == b.kid && a.swd == b.swd);
    ck_assert(a.dims == b.dims && a.count_a == b.count_a && a.count_b == b.count_b);
}

START_TEST(saved_statistics_and_threads_change_nothing) {
    set_up();
    nicegan_scores direct =
        eval("a.bin", "b.bin",
             LIST("inception", WEIGHTS, "resize", "pytorch-fid", "threads", "1", "out", SAVED));
    ck_assert(direct.dims == 64 && direct.count_a == 5 && direct.count_b == 4 && isnan(direct.is));
    assert_same(direct,
                eval("saved.safetensors", "b.bin", LIST("inception", WEIGHTS, "threads", "3")));
    eval("b.bin", nullptr,
         LIST("inception", WEIGHTS, "resize", "pytorch-fid", "out", scratch("b.safetensors")));
    assert_same(direct, eval("saved.safetensors", "b.safetensors", nullptr));
    ck_assert(eval("a.bin", "b.bin", LIST("inception", WEIGHTS)).fid != direct.fid);
    nicegan_scores without = eval("saved.safetensors", "b.bin", nullptr);
    ck_assert(without.swd == direct.swd && isnan(without.fid) && without.dims == 0);
}
END_TEST

START_TEST(the_inception_score_is_saved_with_2048_features) {
    set_up();
    write_weights(WEIGHTS, 2048, 0);
    write_cifar_file(scratch("a.bin"), 11, 10, 1);
    nicegan_scores direct = eval("a.bin", nullptr, LIST("inception", WEIGHTS, "out", SAVED));
    ck_assert(direct.dims == 2048 && direct.is > 1 && direct.is_spread > 0);
    nicegan_scores saved = eval("saved.safetensors", "b.bin", nullptr);
    ck_assert(saved.is == direct.is && saved.is_spread == direct.is_spread);
}
END_TEST

START_TEST(a_checkpoint_is_its_samples) {
    Error error;
    set_up();
    ASSERT_RUNS(train_tiny("run", nullptr, &error), error);
    ASSERT_RUNS(nicegan_sample(scratch("run"),
                               LIST("out", scratch("samples"), "count", "4", "seed", "3"), &error),
                error);
    nicegan_scores same =
        eval("run", "samples", LIST("inception", WEIGHTS, "count", "4", "seed", "3"));
    ck_assert(same.fid == 0 && same.swd == 0 && same.count_a == 4 && same.count_b == 4);
    double in_twos =
        eval("run", "samples", LIST("count", "4", "seed", "3", "batch-statistics", "2")).swd;
    nicegan_scores in_threes =
        eval("run", "samples", LIST("count", "4", "seed", "3", "batch-statistics", "3"));
    ck_assert(in_twos > 0 && in_threes.swd != in_twos && in_threes.count_a == 4);
}
END_TEST

START_TEST(the_scorer_agrees_with_eval) {
    Error error;
    set_up();
    ASSERT_RUNS(train_tiny("run", nullptr, &error), error);
    eval("a.bin", nullptr, LIST("inception", WEIGHTS, "first", "3", "out", SAVED));
    nicegan_scores got, want = eval("run", "saved.safetensors",
                                    LIST("inception", WEIGHTS, "count", "4", "kid-size", "0"));
    TensorSet file = {};
    Recipe recipe = {};
    Sampler sampler = {};
    Dataset data = {};
    Tape *tape = new_tape(DTYPE_F32, "auto", 2);
    DataRequest reference = {.path = scratch("a.bin"), .size = 32};
    ASSERT_OK(run_read_checkpoint(scratch("run/" CHECKPOINT_NAME), TRAINING_TENSORS, &file, &recipe,
                                  &error) &&
                  sampler_open(&sampler, &recipe.settings.architecture, tape, &file, &error) &&
                  dataset_read(&reference, &data, &error),
              error);
    ScorerRequest requests[] = {
        {.images = &data}, {.reference = reference}, {.reference = {.path = SAVED, .size = 32}}};
    for (ScorerRequest *request = requests; request < requests + COUNT_OF(requests); request++) {
        request->inception = WEIGHTS;
        request->reference_count = 3;
        request->count = 4;
        Scorer *scorer = scorer_open(request, tape, &error);
        ASSERT_OK(scorer && scorer_score(scorer, &sampler, &got, &error), error);
        assert_same(got, want);
        scorer_close(scorer);
    }
    ASSERT_REFUSED(
        scorer_open(&(ScorerRequest){.reference = {.path = SAVED, .size = 64}}, tape, &error),
        error, "side 32, not 64");
    dataset_free(&data);
    sampler_close(&sampler);
    tensor_set_free(&file);
    tape_free(tape);
}
END_TEST

/* More files than one round, against what `nicegan data` makes of them all at once. */
START_TEST(streamed_files_are_the_images_that_training_sees) {
    static const char *const OPTIONS[][4] = {{"subset-seed", "0", "skip-bad", "false"},
                                             {"subset", "40", "skip-bad", "false"},
                                             {"subset-seed", "0", "skip-bad", "true"},
                                             {"subset", "40", "skip-bad", "true"}};
    const char *const *own = OPTIONS[_i];
    Error error;
    write_photos("photos", 70, 20);
    if (_i >= 2)
        write_text_file(scratch("photos/000.png"), "not a picture");
    ASSERT_RUNS(nicegan_data(scratch("photos"),
                             LIST("out", scratch("all.safetensors"), "size", "20", own[0], own[1],
                                  own[2], own[3]),
                             nullptr, nullptr, &error),
                error);
    eval("photos", nullptr, LIST("out", SAVED, "threads", "1", own[0], own[1], own[2], own[3]));
    nicegan_scores scores = eval("saved.safetensors", "all.safetensors", nullptr);
    ck_assert(scores.swd == 0 && scores.count_a == scores.count_b && scores.size_a == 20);
    if (_i == 2)
        return; /* there the bad file counts among the first */
    eval("photos", nullptr, LIST("out", SAVED, "first", "35", own[0], own[1], own[2], own[3]));
    scores = eval("saved.safetensors", "all.safetensors", LIST("first", "35"));
    ck_assert(scores.swd == 0 && scores.count_a == 35 && scores.count_b == 35);
}
END_TEST

START_TEST(a_data_set_takes_the_size_of_the_other_set) {
    set_up();
    write_photos("large", 2, 48);
    write_photos("tiny", 1, 4);
    ck_assert_int_eq(eval("large", "a.bin", LIST("out", SAVED)).size_b, 48);
    ck_assert_int_eq(eval("a.bin", "large", nullptr).size_b, 32);
    ck_assert_int_eq(eval("a.bin", "saved.safetensors", nullptr).size_a, 48);
    ck_assert(isnan(eval("a.bin", "saved.safetensors", LIST("size", "24")).swd));
    nicegan_scores single = eval("tiny", "a.bin", LIST("inception", WEIGHTS));
    ck_assert(single.size_a == 16 && single.swd > 0 && isnan(single.fid) && isnan(single.kid));
}
END_TEST

START_TEST(the_program_labels_its_scores) {
    set_up();
    const char *a = scratch("a.bin"), *b = scratch("b.bin");
    ck_assert_int_eq(program_run(LIST("eval", a, b, "--inception", WEIGHTS)), 0);
    assert_file_contains(scratch("stdout"), "FID-64 ");
    assert_file_contains(scratch("stdout"), "5 images against 4");
    assert_file_contains(scratch("stderr"), "4 images are too few for 64 features");
    ck_assert_int_eq(program_run(LIST("eval", a, a, "--inception", WEIGHTS, "--json")), 0);
    json_t *report = json_load_file(scratch("stdout"), 0, nullptr);
    double fid = NAN, kid = NAN, swd = NAN;
    int dims = 0, count_a = 0, count_b = 0;
    ck_assert_int_eq(json_unpack(report, "{sf sf sn sf si si si}", "fid", &fid, "kid", &kid, "is",
                                 "swd", &swd, "dims", &dims, "count_a", &count_a, "count_b",
                                 &count_b),
                     0);
    ck_assert(fid == 0 && kid < 0 && swd == 0 && dims == 64 && count_a == 5 && count_b == 5);
    json_decref(report);
}
END_TEST

START_TEST(bad_requests_are_refused) {
    set_up();
    const char *a = scratch("a.bin"), *other = scratch("other.safetensors");
    assert_program_refuses(LIST("eval", a), "B is needed");
    assert_program_refuses(LIST("eval", a, scratch("absent")), "absent");
    assert_program_refuses(LIST("eval", a, WEIGHTS), "not a nicegan file");
    assert_program_refuses(LIST("eval", a, a, "--dims", "64"), "without --inception");
    assert_program_refuses(LIST("eval", a, a, "--dims", "100"), "64, 192, 768 or 2048");
    assert_program_refuses(LIST("eval", a, a, "--kid-size", "1"), "at least 2");
    assert_program_refuses(LIST("eval", a, a, "--inception", a), "a.bin");
    assert_program_refuses(LIST("eval", a, "--out", scratch("x.npz")), "must end in");
    assert_program_refuses(LIST("eval", a, "--out", scratch("no/x.safetensors")), "cannot create");
    assert_program_refuses(LIST("eval", a, "--inception", WEIGHTS, "--out", WEIGHTS), "replace");
    Error error;
    ASSERT_OK(folder_create(scratch("folder.safetensors"), &error), error);
    assert_program_refuses(LIST("eval", "Makefile", "--out", scratch("folder.safetensors")),
                           "is a folder"); /* before A is read */

    eval("a.bin", nullptr, LIST("out", SAVED));
    assert_program_refuses(LIST("eval", a, SAVED, "--inception", WEIGHTS), "saved without");
    eval("a.bin", nullptr, LIST("out", SAVED, "inception", WEIGHTS));
    write_weights(other, 64, 0.5);
    assert_program_refuses(LIST("eval", a, SAVED, "--inception", other), "other Inception weights");
    assert_program_refuses(LIST("eval", SAVED, SAVED, "--dims", "192"), "64 features, not 192");
    assert_program_refuses(LIST("eval", SAVED, SAVED, "--resize", "pytorch-fid"),
                           "another --resize");
    Bytes file = read_whole_file(SAVED);
    file.data[file.size - 9] ^= 1;
    write_whole_file(SAVED, file.data, file.size);
    free(file.data);
    assert_program_refuses(LIST("eval", a, SAVED), "damaged");
}
END_TEST

/* As another program would write it, with no checksum. */
static void write_edited(TensorSet *file, const char *path) {
    Error error;
    TensorSet copy = {.tensors = file->tensors, .count = file->count};
    for (const Metadata *entry = file->metadata; entry < file->metadata + file->metadata_count;
         entry++)
        if (strcmp(entry->key, "checksum") != 0)
            ASSERT_OK(tensor_set_put_metadata(&copy, entry->key, entry->value, &error), error);
    ASSERT_OK(safetensors_write(path, &copy, &error), error);
    tensor_set_free_metadata(&copy);
    tensor_set_free(file);
}

START_TEST(statistics_that_do_not_add_up_are_refused) {
    static const long CHANGES[][2] = {{0, 0}, {1, 0}, {-1, 1}, {LONG_MAX, LONG_MAX}};
    set_up();
    eval("a.bin", nullptr, LIST("out", SAVED));
    TensorSet file = read_tensors(SAVED);
    Tensor *counts = tensor_set_find(&file, "swd.counts");
    long *last = (long *)counts->data + shape_count(counts->shape) - 2; /* two empty bins */
    memcpy(last, CHANGES[_i], sizeof CHANGES[_i]);
    if (_i == 0)
        memset(counts->data, 0, tensor_bytes(counts));
    write_edited(&file, SAVED);
    assert_program_refuses(LIST("eval", scratch("a.bin"), SAVED),
                           "saved.safetensors: tensor 'swd.counts' does not count");
}
END_TEST

START_TEST(a_checkpoint_of_an_impossible_size_is_refused) {
    Error error;
    set_up();
    ASSERT_RUNS(train_tiny("run", nullptr, &error), error);
    TensorSet file = read_tensors(scratch("run/" CHECKPOINT_NAME));
    ASSERT_OK(tensor_set_put_metadata(&file, "size", "48", &error), error);
    write_edited(&file, SAVED);
    assert_program_refuses(LIST("eval", SAVED, scratch("a.bin"), "--count", "2"), "size is 48");
    assert_program_refuses(LIST("sample", SAVED, "--out", scratch("x.png")), "size is 48");
}
END_TEST

START_TEST(a_set_without_images_is_refused) {
    Error error;
    set_up();
    write_text_file(scratch("empty.bin"), "");
    ASSERT_OK(folder_create(scratch("photos"), &error), error);
    assert_program_refuses(LIST("eval", scratch("a.bin"), scratch("empty.bin")), "is empty");
    assert_program_refuses(LIST("eval", scratch("photos"), scratch("a.bin")), "no training images");
    write_text_file(scratch("photos/0.png"), "not a picture");
    assert_program_refuses(LIST("eval", scratch("photos"), scratch("a.bin"), "--skip-bad"),
                           "none of its images can be read");
}
END_TEST

static nicegan_status fallible(int which, Error *error) {
    nicegan_scores scores;
    if (which > 0)
        return nicegan_convert(which == 1 ? "tests/metrics/state-zip.pth"
                                          : "tests/metrics/state-legacy.pth",
                               LIST("out", scratch("out")), error);
    return nicegan_eval(
        scratch("photos"), SAVED,
        LIST("inception", WEIGHTS, "threads", "1", "out", scratch("out.safetensors")), nullptr,
        nullptr, &scores, error);
}

START_TEST(no_memory_is_a_clean_error) {
    set_up();
    write_photos("photos", 2, 16);
    eval("photos", nullptr, LIST("out", SAVED, "inception", WEIGHTS));
    long stride = _i > 0 || getenv("NICEGAN_EVERY_FAULT") ? 1 : 5;
    for (long skipped = 0;; skipped += stride) {
        Error error = {};
        fault_arm(FAULT_ALLOCATION, skipped);
        nicegan_status status = fallible(_i, &error);
        if (!fault_disarm()) {
            ASSERT_RUNS(status, error);
            ck_assert_int_gt(skipped, 0);
            break;
        }
        ASSERT_FAILS(status == NICEGAN_OK, error, NICEGAN_FAILED, "out of memory");
    }
}
END_TEST

Suite *eval_suite(void) {
    Suite *suite = suite_create("eval");
    TCase *all = add_case(suite, "eval");
    tcase_add_test(all, saved_statistics_and_threads_change_nothing);
    tcase_add_test(all, the_inception_score_is_saved_with_2048_features);
    tcase_add_test(all, a_checkpoint_is_its_samples);
    tcase_add_test(all, the_scorer_agrees_with_eval);
    tcase_add_loop_test(all, streamed_files_are_the_images_that_training_sees, 0, 4);
    tcase_add_test(all, a_data_set_takes_the_size_of_the_other_set);
    tcase_add_test(all, the_program_labels_its_scores);
    tcase_add_test(all, bad_requests_are_refused);
    tcase_add_loop_test(all, statistics_that_do_not_add_up_are_refused, 0, 4);
    tcase_add_test(all, a_checkpoint_of_an_impossible_size_is_refused);
    tcase_add_test(all, a_set_without_images_is_refused);
    tcase_add_loop_test(all, no_memory_is_a_clean_error, 0, 3);
    return suite;
}
