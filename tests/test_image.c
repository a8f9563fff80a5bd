#include <math.h>
#include <stdlib.h>
#include <zlib.h>

#include "base/memory.h"
#include "io/image.h"
#include "pictures.h"

enum { MOST = 24, JPEG_ROUNDING = 4 };

static void decode(Bytes file, long size, uint8_t *planes) {
    Error error;
    ASSERT_OK(image_decode(file.data, file.size, size, planes, &error), error);
    free(file.data);
}

static void assert_refused(const void *bytes, size_t length, const char *cause) {
    uint8_t planes[3];
    Error error;
    ASSERT_REFUSED(image_decode(bytes, length, 1, planes, &error), error, cause);
}

static double sample_of(Picture picture, long pixel, int channel) {
    const uint8_t *at = picture.samples + (pixel * picture.channels + channel) * (1 + picture.wide);
    return picture.wide ? round((at[0] * 256 + at[1]) / 257.0) : at[0];
}

static double png_colour(Picture picture, long pixel, int channel) {
    double colour = sample_of(picture, pixel, picture.channels < 3 ? 0 : channel);
    double alpha = picture.channels % 2 ? 255 : sample_of(picture, pixel, picture.channels - 1);
    if (picture.palette) {
        alpha = picture.palette[3 * 256 + (int)colour];
        colour = picture.palette[3 * (int)colour + channel];
    }
    return colour * alpha / 255 + 255 - alpha;
}

static double jpeg_colour(Picture picture, long pixel, int channel) {
    double colour = sample_of(picture, pixel, picture.channels == 1 ? 0 : channel);
    return picture.channels == 4 ? colour * sample_of(picture, pixel, 3) / 255 : colour;
}

/* The stored pixel that shows at (x, y), by EXIF's table of where row 0 and column 0 appear. */
static long stored_pixel(Picture picture, long x, long y) {
    long width = picture.width, bottom = picture.height - 1, right = width - 1;
    switch (picture.orientation) {
    case 2: return y * width + right - x;
    case 3: return (bottom - y) * width + right - x;
    case 4: return (bottom - y) * width + x;
    case 5: return x * width + y;
    case 6: return (bottom - x) * width + y;
    case 7: return (bottom - x) * width + right - y;
    case 8: return x * width + right - y;
    default: return y * width + x;
    }
}

static void assert_upright_centre(Picture picture, bool jpeg) {
    long side = min_long(picture.width, picture.height);
    bool sideways = picture.orientation >= 5 && picture.orientation <= 8;
    long left = ((sideways ? picture.height : picture.width) - side) / 2;
    long top = ((sideways ? picture.width : picture.height) - side) / 2;
    uint8_t planes[3 * MOST * MOST];
    decode((jpeg ? encode_jpeg : encode_png)(picture), side, planes);
    for (long i = 0; i < 3 * side * side; i++) {
        long pixel = stored_pixel(picture, left + i % side, top + i / side % side);
        double want = (jpeg ? jpeg_colour : png_colour)(picture, pixel, (int)(i / side / side));
        if (!(fabs(planes[i] - want) <= (jpeg ? JPEG_ROUNDING : 0.5)))
            ck_abort_msg("%ld x %ld x %d, orientation %d: byte %ld is %d, not %g", picture.width,
                         picture.height, picture.channels, picture.orientation, i, planes[i], want);
    }
}

/* Orientations 0 and 9 are a missing and a meaningless one. */
START_TEST(any_picture_gives_its_upright_centre) {
    TestRandom random = {_i};
    uint8_t samples[8 * MOST * MOST], palette[4 * 256];
    bool jpeg = _i;
    for (int round = 0; round < 400; round++) {
        test_random_fill(&random, samples, sizeof samples);
        test_random_fill(&random, palette, sizeof palette);
        Picture picture = {.samples = samples, .orientation = round % 10};
        picture.width = test_random_between(&random, 1, MOST);
        picture.height = test_random_between(&random, 1, MOST);
        picture.channels = (int)test_random_between(&random, 1, 4);
        picture.channels += jpeg && picture.channels == 2;
        picture.wide = !jpeg && test_random_between(&random, 0, 1);
        picture.in_passes = test_random_between(&random, 0, 1);
        if (!jpeg && picture.channels == 1 && !picture.wide && test_random_between(&random, 0, 1))
            picture.palette = palette;
        assert_upright_centre(picture, jpeg);
    }
}
END_TEST

START_TEST(one_colour_stays_itself_at_any_size) {
    static uint8_t samples[200 * 200], planes[3 * 70 * 70];
    TestRandom random = {};
    for (int round = 0; round < 100; round++) {
        long side = round < 10 ? round + 1 : test_random_between(&random, 1, 200);
        long size = round % 9 ? test_random_between(&random, 1, 70) : 1;
        int grey = round < 2 ? 255 * round : (int)test_random_between(&random, 0, 255);
        memset(samples, grey, sizeof samples);
        decode(encode_png((Picture){side, side, 1, .samples = samples}), size, planes);
        for (long i = 0; i < 3 * size * size; i++)
            if (planes[i] != grey)
                ck_abort_msg("%ld to %ld turns %d into %d", side, size, grey, planes[i]);
    }
}
END_TEST

/* Stripes finer than a pixel of the result lie over a ramp. The JPEG is shrunk as it is decoded. */
START_TEST(shrinking_keeps_a_ramp_and_removes_stripes) {
    enum { WIDTH = 803, SIDE = 601, SIZE = 8 };
    static uint8_t samples[WIDTH * SIDE];
    for (long i = 0; i < COUNT_OF(samples); i++)
        samples[i] = (uint8_t)(i % WIDTH * 100 / WIDTH + (i % WIDTH % 22 < 11 ? 20 : 120));
    uint8_t planes[3 * SIZE * SIZE];
    decode((_i ? encode_jpeg : encode_png)((Picture){WIDTH, SIDE, 1, .samples = samples}), SIZE,
           planes);
    for (int x = 1; x < SIZE - 1; x++) {
        double centre = (WIDTH - SIDE) / 2.0 + (x + 0.5) * SIDE / SIZE;
        ck_assert_double_eq_tol(planes[3 * SIZE + x], centre * 100 / WIDTH + 69.5, 1.5);
    }
}
END_TEST

static Bytes small_file(bool jpeg, bool in_passes) {
    uint8_t samples[3 * 9 * 9];
    test_random_fill(&(TestRandom){}, samples, sizeof samples);
    Picture picture = {9, 9, 3, samples, .in_passes = in_passes, .orientation = 6};
    return (jpeg ? encode_jpeg : encode_png)(picture);
}

START_TEST(zeros_before_a_jpegs_end_change_nothing) {
    enum { PADDING = 64, SIDE = 4 };
    Bytes file = small_file(1, _i);
    uint8_t *padded = calloc(file.size + PADDING, 1), want[3 * SIDE * SIDE], got[sizeof want];
    memcpy(padded, file.data, file.size - 2);
    memcpy(padded + file.size + PADDING - 2, file.data + file.size - 2, 2);
    Error error;
    ASSERT_OK(image_decode(file.data, file.size, SIDE, want, &error) &&
                  image_decode(padded, file.size + PADDING, SIDE, got, &error),
              error);
    ck_assert_mem_eq(got, want, sizeof want);
    padded[file.size + PADDING - 5] = 7;
    assert_refused(padded, file.size + PADDING, "extraneous");
    free(padded);
    free(file.data);
}
END_TEST

START_TEST(every_truncation_is_refused) {
    Bytes file = small_file(_i / 2, _i % 2);
    for (size_t length = 0; length < file.size; length++)
        assert_refused(file.data, length, _i / 2 ? "JPEG" : "PNG");
    free(file.data);
}
END_TEST

START_TEST(damage_to_any_byte_of_a_png_is_refused) {
    Bytes file = small_file(false, false);
    for (size_t i = 0; i < file.size; i++) {
        file.data[i] ^= 4;
        assert_refused(file.data, file.size, "PNG");
        file.data[i] ^= 4;
    }
    free(file.data);
}
END_TEST

static uint8_t *find_marker(Bytes jpeg, uint8_t marker) {
    uint8_t *at = jpeg.data;
    while (at[0] != 0xff || at[1] != marker)
        at++;
    return at;
}

START_TEST(a_cameras_odd_header_is_read) {
    uint8_t want[3 * 9 * 9], got[sizeof want];
    decode(small_file(true, false), 9, want);
    Bytes file = small_file(true, false);
    find_marker(file, 0xe0)[9] = 2;  /* JFIF's major version */
    find_marker(file, 0xda)[12] = 0; /* the last coefficient of a sequential scan */
    decode(file, 9, got);
    ck_assert_mem_eq(got, want, sizeof want);
}
END_TEST

START_TEST(too_many_pixels_are_refused_from_the_header) {
    Bytes png = small_file(false, false), jpeg = small_file(true, true);
    png.data[18] = png.data[22] = 0x40;
    uLong crc = crc32(0, png.data + 12, 17);
    for (int i = 0; i < 4; i++)
        png.data[29 + i] = (uint8_t)(crc >> (24 - 8 * i));
    assert_refused(png.data, png.size, "16393 x 16393 is more than the limit of 250 million");
    uint8_t *frame = find_marker(jpeg, 0xc2);
    frame[5] = frame[7] = 0x40;
    assert_refused(jpeg.data, jpeg.size, "16393 x 16393 is more than the limit");
    free(png.data);
    free(jpeg.data);
}
END_TEST

START_TEST(other_formats_are_named) {
    assert_refused("RIFF....WEBPVP8 ", 16, "WebP images are not read");
    assert_refused("\0\0\0\x18"
                   "ftypheic",
                   12, "HEIC images are not read");
    assert_refused("<html>", 6, "not a PNG or JPEG");
}
END_TEST

Suite *image_suite(void) {
    Suite *suite = suite_create("image");
    TCase *tests = add_case(suite, "image");
    tcase_add_loop_test(tests, any_picture_gives_its_upright_centre, 0, 2);
    tcase_add_test(tests, one_colour_stays_itself_at_any_size);
    tcase_add_loop_test(tests, shrinking_keeps_a_ramp_and_removes_stripes, 0, 2);
    tcase_add_loop_test(tests, zeros_before_a_jpegs_end_change_nothing, 0, 2);
    tcase_add_loop_test(tests, every_truncation_is_refused, 0, 4);
    tcase_add_test(tests, damage_to_any_byte_of_a_png_is_refused);
    tcase_add_test(tests, a_cameras_odd_header_is_read);
    tcase_add_test(tests, too_many_pixels_are_refused_from_the_header);
    tcase_add_test(tests, other_formats_are_named);
    return suite;
}
