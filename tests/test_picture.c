#include <errno.h>
#include <png.h>
#include <stdlib.h>

#include "io/picture.h"
#include "support.h"

enum { GAP = 2, DARK = 32 };

static uint8_t *read_png(const char *path, long width, long height) {
    png_image png = {.version = PNG_IMAGE_VERSION};
    ASSERT_OK(png_image_begin_read_from_file(&png, path), png);
    ck_assert_int_eq(png.width, width);
    ck_assert_int_eq(png.height, height);
    ck_assert_uint_eq(png.format, PNG_FORMAT_RGB);
    uint8_t *pixels = malloc(width * height * 3);
    ASSERT_OK(png_image_finish_read(&png, nullptr, pixels, 0, nullptr), png);
    return pixels;
}

START_TEST(an_image_reads_back_exactly) {
    const long sizes[] = {1, 7, 32};
    long size = sizes[_i];
    uint8_t image[32 * 32 * 3];
    test_random_fill(&(TestRandom){_i}, image, sizeof image);
    Error error;
    ASSERT_OK(picture_write(scratch("a.png"), image, size, &error), error);
    uint8_t *pixels = read_png(scratch("a.png"), size, size);
    ck_assert_mem_eq(pixels, image, size * size * 3);
    free(pixels);
}
END_TEST

START_TEST(a_sheet_holds_its_images_in_rows_on_dark) {
    TestRandom random = {_i};
    long count = test_random_between(&random, 1, 9), size = test_random_between(&random, 1, 5);
    long asked = test_random_between(&random, 1, 5), columns = asked < count ? asked : count;
    long pitch = size + GAP, rows = (count + columns - 1) / columns;
    long width = columns * pitch - GAP, height = rows * pitch - GAP;
    uint8_t images[9 * 5 * 5 * 3];
    test_random_fill(&random, images, sizeof images);
    Error error;
    ASSERT_OK(picture_write_sheet(scratch("a.png"), images, count, size, asked, &error), error);
    uint8_t *pixels = read_png(scratch("a.png"), width, height);
    const uint8_t dark[] = {DARK, DARK, DARK};
    for (long y = 0; y < height; y++)
        for (long x = 0; x < width; x++) {
            long image = y / pitch * columns + x / pitch;
            bool inside = image < count && y % pitch < size && x % pitch < size;
            long at = (image * size + y % pitch) * size + x % pitch;
            ck_assert_mem_eq(pixels + (y * width + x) * 3, inside ? images + at * 3 : dark, 3);
        }
    free(pixels);
}
END_TEST

START_TEST(a_sheet_too_large_for_png_is_refused) {
    Error error;
    ASSERT_REFUSED(
        picture_write_sheet(scratch("a.png"), nullptr, 1000000, 32, _i ? 1000 : 1, &error), error,
        "too large");
}
END_TEST

START_TEST(a_full_disk_leaves_the_old_picture) {
    uint8_t image[64 * 64 * 3];
    test_random_fill(&(TestRandom){}, image, sizeof image);
    Error error;
    const char *path = scratch("a.png");
    ASSERT_OK(picture_write(path, image, 2, &error), error);
    limit_file_size(100);
    bool written = picture_write(path, image, 64, &error);
    limit_file_size(NO_FILE_SIZE_LIMIT);
    ASSERT_FAILS(written, error, NICEGAN_FAILED, strerror(EFBIG));
    free(read_png(path, 2, 2));
    ck_assert_int_eq(count_folder_entries(scratch("")), 1);
}
END_TEST

START_TEST(threads_write_into_one_folder) {
    enum { COUNT = 64 };
    const char *paths[COUNT];
    uint8_t images[COUNT][4 * 4 * 3];
    test_random_fill(&(TestRandom){}, images, sizeof images);
    for (int i = 0; i < COUNT; i++) {
        char name[32];
        snprintf(name, sizeof name, "%d.png", i);
        paths[i] = scratch(name);
    }
    int written = 0;
#pragma omp parallel for num_threads(4) reduction(+ : written)
    for (int i = 0; i < COUNT; i++)
        written += picture_write(paths[i], images[i], 4, &(Error){});
    ck_assert_int_eq(written, COUNT);
    ck_assert_int_eq(count_folder_entries(scratch("")), COUNT);
    for (int i = 0; i < COUNT; i++) {
        uint8_t *pixels = read_png(paths[i], 4, 4);
        ck_assert_mem_eq(pixels, images[i], sizeof images[i]);
        free(pixels);
    }
}
END_TEST

Suite *picture_suite(void) {
    Suite *suite = suite_create("picture");
    TCase *tests = add_case(suite, "picture");
    tcase_add_loop_test(tests, an_image_reads_back_exactly, 0, 3);
    tcase_add_loop_test(tests, a_sheet_holds_its_images_in_rows_on_dark, 0, 12);
    tcase_add_loop_test(tests, a_sheet_too_large_for_png_is_refused, 0, 2);
    tcase_add_test(tests, a_full_disk_leaves_the_old_picture);
    tcase_add_test(tests, threads_write_into_one_folder);
    return suite;
}
