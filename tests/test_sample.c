/* Sampling from a checkpoint. */
#include <png.h>
#include <stdlib.h>

#include "base/memory.h"
#include "io/checkpoint.h"
#include "program.h"
#include "train/gallery.h"
#include "train/nearest.h"

static void train_first(void) {
    Error error;
    ASSERT_RUNS(train_tiny("run", nullptr, &error), error);
}

static void sample(const char *out, const char *count, const char *seed, const char *name,
                   const char *value) {
    Error error;
    ASSERT_RUNS(nicegan_sample(scratch("run/" CHECKPOINT_NAME),
                               LIST("out", scratch(out), "count", count, "seed", seed, name, value),
                               &error),
                error);
}

static bool same(const char *a, const char *b) {
    return files_are_equal(scratch(a), scratch(b));
}

/* The largest difference of two 32 x 32 images' bytes. */
static int distance(const char *a, const char *b) {
    uint8_t pixels[2][3 * 32 * 32];
    for (int i = 0; i < 2; i++) {
        png_image image = {.version = PNG_IMAGE_VERSION};
        ck_assert(png_image_begin_read_from_file(&image, scratch(i ? b : a)));
        ck_assert_uint_eq(PNG_IMAGE_SIZE(image), sizeof pixels[i]);
        ck_assert(png_image_finish_read(&image, nullptr, pixels[i], 0, nullptr));
    }
    long largest = 0;
    for (size_t i = 0; i < sizeof pixels[0]; i++)
        largest = max_long(largest, abs(pixels[0][i] - pixels[1][i]));
    return (int)largest;
}

static double aspect_of(const char *name) {
    png_image image = {.version = PNG_IMAGE_VERSION};
    ck_assert(png_image_begin_read_from_file(&image, scratch(name)));
    png_image_free(&image);
    return (double)image.width / image.height;
}

START_TEST(a_seed_gives_one_image_however_it_is_asked_for) {
    train_first();
    ck_assert_int_eq(rename(scratch("data"), scratch("gone")), 0);
    sample("many", "70", "3", "threads", "3");
    sample("one", "1", "37", "threads", "1");
    sample("class", "1", "37", "class", "7");
    sample("other", "1", "37", "class", "2");
    ck_assert_int_eq(count_folder_entries(scratch("many")), 70);
    ck_assert(same("many/000037.png", "one/000037.png"));
    ck_assert(same("many/000037.png", "class/000037.png"));
    ck_assert(!same("many/000037.png", "other/000037.png"));
    ck_assert(!same("many/000037.png", "many/000047.png"));
}
END_TEST

START_TEST(full_truncation_leaves_only_the_class) {
    train_first();
    sample("flat", "11", "0", "truncation", "0");
    ck_assert(same("flat/000000.png", "flat/000010.png"));
    ck_assert(!same("flat/000000.png", "flat/000001.png"));
}
END_TEST

START_TEST(an_interpolation_joins_one_seed_to_the_next) {
    train_first();
    sample("ends", "2", "6", nullptr, nullptr);
    sample("path", "1", "6", "interpolate", "5");
    /* A frame is at another row of its block than the seed alone, and BLAS may round it
     * differently. */
    ck_assert_int_le(distance("ends/000006.png", "path/000006-000.png"), 1);
    ck_assert_int_le(distance("ends/000007.png", "path/000006-004.png"), 1);
    ck_assert_int_gt(distance("ends/000006.png", "path/000006-001.png"), 5);
}
END_TEST

START_TEST(sheets_have_their_layouts) {
    train_first();
    sample("grid.PNG", "20", "0", nullptr, nullptr);
    sample("paths.png", "2", "0", "interpolate", "6");
    sample("near.png", "2", "0", "nearest", "3");
    ck_assert_double_eq_tol(aspect_of("grid.PNG"), 5, 0.2);
    ck_assert_double_eq_tol(aspect_of("paths.png"), 3, 0.1);
    ck_assert_double_eq_tol(aspect_of("near.png"), 2, 0.1);
}
END_TEST

START_TEST(a_copy_is_shown_its_original_even_if_mirrored) {
    enum { SIZE = 12, LENGTH = 3 * SIZE * SIZE, COUNT = 30, NEIGHBOURS = 3 };
    static uint8_t pixels[COUNT * LENGTH], copy[LENGTH], row[(1 + NEIGHBOURS) * LENGTH];
    TestRandom random = {_i};
    test_random_fill(&random, pixels, sizeof pixels);
    const uint8_t *original = pixels + test_random_between(&random, 0, COUNT - 1) * LENGTH;
    for (long c = 0; c < 3; c++)
        for (long y = 0; y < SIZE; y++)
            for (long x = 0; x < SIZE; x++)
                copy[(y * SIZE + x) * 3 + c] =
                    original[(c * SIZE + y) * SIZE + (_i % 2 ? SIZE - 1 - x : x)];
    Dataset data = {.count = COUNT, .size = SIZE, .pixels = pixels};
    nearest_fill_rows(&(Workers){.threads = 1}, copy, 1, &data, NEIGHBOURS, row);
    ck_assert_mem_eq(row, copy, LENGTH);
    ck_assert_mem_eq(row + LENGTH, copy, LENGTH);
    ck_assert_mem_ne(row + 2 * LENGTH, copy, LENGTH);
}
END_TEST

START_TEST(bad_requests_are_refused) {
    train_first();
    const char *run = scratch("run"), *checkpoint = scratch("run/" CHECKPOINT_NAME);
    assert_program_refuses(LIST("sample", run, "--out", checkpoint), "would replace the input");
    assert_program_refuses(LIST("sample", run, "--out", scratch("x.png"), "--class", "10"),
                           "classes are 0 to 9");
    assert_program_refuses(LIST("sample", run, "--out", scratch("x.jpg")), "must end in .png");
    assert_program_refuses(LIST("sample", run, "--out", scratch("x"), "--nearest", "2"),
                           "must end in .png");
    assert_program_refuses(LIST("sample", scratch("run/log.jsonl"), "--out", scratch("x.png")),
                           "log.jsonl");
    ck_assert(!path_exists(scratch("x")) && !path_exists(scratch("x.png")));
}
END_TEST

/* This sampler could not draw. */
START_TEST(a_sheet_is_refused_before_it_is_drawn) {
    Error error;
    Sampler sampler = {.architecture = {.size = 256, .classes = 1}};
    SampleRequest many = {.count = 20000, .frames = 1}, few = {.count = 4, .frames = 1};
    ASSERT_REFUSED(gallery_write_sheet(&sampler, &many, scratch("x.png"), &error), error,
                   "too large");
    ASSERT_REFUSED(gallery_write_nearest(&sampler, &many, &(Dataset){.count = 1, .size = 256}, 1,
                                         scratch("x.png"), &error),
                   error, "too large");
    ASSERT_REFUSED(gallery_write_sheet(&sampler, &few, scratch("no/x.png"), &error), error,
                   "cannot create");
}
END_TEST

Suite *sample_suite(void) {
    Suite *suite = suite_create("sample");
    TCase *all = add_case(suite, "sample");
    tcase_add_test(all, a_seed_gives_one_image_however_it_is_asked_for);
    tcase_add_test(all, full_truncation_leaves_only_the_class);
    tcase_add_test(all, an_interpolation_joins_one_seed_to_the_next);
    tcase_add_test(all, sheets_have_their_layouts);
    tcase_add_loop_test(all, a_copy_is_shown_its_original_even_if_mirrored, 0, 6);
    tcase_add_test(all, bad_requests_are_refused);
    tcase_add_test(all, a_sheet_is_refused_before_it_is_drawn);
    return suite;
}
