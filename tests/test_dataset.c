#include <stdlib.h>
#include <unistd.h>
#include <zlib.h>

#include "base/memory.h"
#include "io/dataset.h"
#include "io/permutation.h"
#include "support.h"

enum { IMAGE = 3072, RECORD_10 = 3073, RECORD_100 = 3074 };

static bool read_all(const char *path, Dataset *data, Error *error) {
    return dataset_read(&(DataRequest){path, .size = 32}, data, error);
}

static Dataset load(const char *path, long count, long classes) {
    Dataset data;
    Error error;
    ASSERT_OK(read_all(path, &data, &error), error);
    ck_assert_int_eq(data.count, count);
    ck_assert_int_eq(data.classes, classes);
    ck_assert_int_eq(data.size, 32);
    return data;
}

static void assert_loads(const char *path, long count, long classes) {
    Dataset data = load(path, count, classes);
    dataset_free(&data);
}

static void assert_refused(const char *path, const char *cause) {
    Dataset data;
    Error error;
    ASSERT_REFUSED(read_all(path, &data, &error), error, cause);
    ASSERT_CONTAINS(error.message, path);
    ck_assert(data.count == 0 && !data.pixels && !data.labels);
}

static void set_byte(const char *path, size_t at, uint8_t value) {
    Bytes file = read_whole_file(path);
    file.data[at] = value;
    write_whole_file(path, file.data, file.size);
    free(file.data);
}

/* CIFAR. */

static void assert_holds_records(const Dataset *data, long first, const char *path, long each) {
    Bytes file = read_whole_file(path);
    for (long i = 0; i < (long)file.size / each; i++) {
        const uint8_t *pixels = file.data + (i + 1) * each - IMAGE;
        ck_assert_int_eq(data->labels[first + i], pixels[-1]);
        ck_assert_mem_eq(data->pixels + (first + i) * IMAGE, pixels, IMAGE);
    }
    free(file.data);
}

START_TEST(a_cifar10_folder_is_its_training_files_in_order) {
    write_cifar_file(scratch("data_batch_5.bin"), 1, 10, 5);
    write_cifar_file(scratch("data_batch_2.bin"), 12, 10, 2);
    write_cifar_file(scratch("test_batch.bin"), 3, 10, 0);
    Dataset data = load(scratch(""), 13, 10);
    assert_holds_records(&data, 0, scratch("data_batch_2.bin"), RECORD_10);
    assert_holds_records(&data, 12, scratch("data_batch_5.bin"), RECORD_10);
    dataset_free(&data);
    assert_loads(scratch("test_batch.bin"), 3, 10);
}
END_TEST

START_TEST(cifar100_gives_fine_labels) {
    write_cifar_folder(scratch(""), 101, 100);
    write_cifar_file(scratch("test.bin"), 2, 100, 1);
    Dataset data = load(scratch(""), 101, 100);
    assert_holds_records(&data, 0, scratch("train.bin"), RECORD_100);
    ck_assert_int_eq(data.labels[99], 99);
    dataset_free(&data);
    assert_loads(scratch("test.bin"), 2, 100);
}
END_TEST

START_TEST(the_folder_around_an_unpacked_archive_works) {
    write_cifar_folder(scratch("ten/cifar-10-batches-bin"), 2, 10);
    write_cifar_folder(scratch("hundred/cifar-100-binary"), 3, 100);
    assert_loads(scratch("ten"), 2, 10);
    assert_loads(scratch("hundred/"), 3, 100);
    write_cifar_folder(scratch("ten/cifar-100-binary"), 3, 100);
    assert_refused(scratch("ten"), "two data sets");
}
END_TEST

START_TEST(any_other_name_is_told_by_its_size) {
    const char *path = scratch("mine");
    long classes = _i ? 100 : 10;
    write_cifar_file(path, 4, classes, 0);
    assert_loads(path, 4, classes);
    set_byte(path, 0, 20);
    assert_refused(path, "record 1 has");
    ck_assert_int_eq(truncate(path, 5000), 0);
    assert_refused(path, "truncated, or not a data set");
}
END_TEST

START_TEST(a_cut_or_lost_file_is_named) {
    const char *path = scratch("data_batch_2.bin");
    write_cifar_folder(scratch(""), 2, 10);
    write_cifar_file(path, 3, 10, 0);
    ck_assert_int_eq(truncate(path, 2 * RECORD_10 + 7), 0);
    assert_refused(scratch(""), "data_batch_2.bin: truncated: record 3 has only 7");
    write_text_file(path, "");
    assert_refused(scratch(""), "data_batch_2.bin: the file is empty");
    ck_assert(unlink(path) == 0 && symlink("nowhere", path) == 0);
    assert_refused(scratch(""), "data_batch_2.bin: cannot open");
}
END_TEST

START_TEST(a_label_out_of_range_is_named_with_its_record) {
    write_cifar_folder(scratch("ten"), 3, 10);
    set_byte(scratch("ten/data_batch_1.bin"), 2 * RECORD_10, 10);
    assert_refused(scratch("ten"), "data_batch_1.bin: record 3 has label 10");
    write_cifar_folder(scratch("hundred"), 3, 100);
    set_byte(scratch("hundred/train.bin"), RECORD_100 + 1, 100);
    assert_refused(scratch("hundred"), "train.bin: record 2 has label 100");
    set_byte(scratch("hundred/train.bin"), 0, 20);
    assert_refused(scratch("hundred"), "record 1 has coarse label 20");
}
END_TEST

/* 3,073 records of one kind have the size of 3,074 of the other. */
START_TEST(one_kind_under_the_others_name_is_refused) {
    write_cifar_file(scratch("data_batch_1.bin"), _i ? RECORD_10 : 2, 100, 0);
    assert_refused(scratch("data_batch_1.bin"), "CIFAR-10 file, but holds CIFAR-100 records");
    write_cifar_file(scratch("train.bin"), _i ? RECORD_100 : 2, 10, 0);
    assert_refused(scratch("train.bin"), "CIFAR-100 file, but holds CIFAR-10 records");
}
END_TEST

START_TEST(a_size_that_fits_both_is_settled_by_labels_then_by_name) {
    const char *path = scratch("mine");
    write_cifar_file(path, RECORD_10, 100, 0);
    assert_loads(path, RECORD_10, 100);
    ck_assert(truncate(path, 0) == 0 && truncate(path, RECORD_10 * RECORD_100) == 0);
    assert_refused(path, "ambiguous");
    ck_assert_int_eq(rename(path, scratch("data_batch_1.bin")), 0);
    assert_loads(scratch(""), RECORD_100, 10);
}
END_TEST

START_TEST(the_wrong_download_is_explained) {
    assert_refused(scratch("absent"), "cannot open");
    assert_refused(scratch(""), "no training images");
    write_text_file(scratch("data_batch_1"), "\x80\x02}q");
    assert_refused(scratch("data_batch_1"), "cifar-10-binary.tar.gz");
    assert_refused(scratch(""), "Python version");
}
END_TEST

/* IDX. */

#define IMAGES "train-images-idx3-ubyte"
#define LABELS "train-labels-idx1-ubyte"

typedef struct {
    uint32_t magic, axes[3];
    long data_size;
} Idx;

static uint8_t idx_byte(long index) {
    return (uint8_t)(index % 251 + 1);
}

/* Compressed if the name ends in .gz. */
static void write_idx(const char *name, Idx idx) {
    gzFile file = gzopen(scratch(name), strstr(name, ".gz") ? "wb" : "wbT");
    ck_assert_ptr_nonnull(file);
    for (uint32_t word = 0; word <= (idx.magic & 3); word++)
        for (int shift = 24; shift >= 0; shift -= 8)
            gzputc(file, (uint8_t)((word ? idx.axes[word - 1] : idx.magic) >> shift));
    for (long i = 0; i < idx.data_size; i++)
        gzputc(file, idx_byte(i));
    ck_assert_int_eq(gzclose(file), Z_OK);
}

static void assert_centred(const Dataset *data, long height, long width) {
    for (long at = 0; at < data->count * IMAGE; at++) {
        long y = at / 32 % 32 - (32 - height) / 2, x = at % 32 - (32 - width) / 2;
        bool inside = y >= 0 && y < height && x >= 0 && x < width;
        int want = inside ? idx_byte((at / IMAGE * height + y) * width + x) : 0;
        if (data->pixels[at] != want)
            ck_abort_msg("byte %ld is %d, not %d", at, data->pixels[at], want);
    }
}

static const struct {
    const char *images, *labels;
    uint32_t count, height, width;
} IDX_SETS[] = {
    {IMAGES, LABELS, 3, 28, 28},
    {IMAGES ".gz", LABELS ".gz", 200, 32, 32},
    {IMAGES ".gz", LABELS, 1, 1, 1},
    {"train-images.idx3-ubyte", "train-labels.idx1-ubyte.gz", 2, 5, 30},
};

START_TEST(idx_images_are_centred_on_black) {
    uint32_t count = IDX_SETS[_i].count, height = IDX_SETS[_i].height, width = IDX_SETS[_i].width;
    write_idx(IDX_SETS[_i].images, (Idx){0x803, {count, height, width}, count * height * width});
    write_idx(IDX_SETS[_i].labels, (Idx){0x801, {count}, count});
    Dataset data = load(scratch(""), count, count + 1);
    assert_centred(&data, height, width);
    for (long i = 0; i < count; i++)
        ck_assert_int_eq(data.labels[i], idx_byte(i));
    dataset_free(&data);
    assert_loads(scratch(IDX_SETS[_i].images), count, count + 1);
}
END_TEST

#define GOOD_IMAGES 0x803, {2, 3, 3}, 18
#define GOOD_LABELS 0x801, {2}, 2

static const struct {
    Idx images, labels;
    const char *cause;
} BAD_IDX[] = {
    {{GOOD_LABELS}, {GOOD_LABELS}, IMAGES ": not an IDX file of images"},
    {{0xd03, {2, 3, 3}, 72}, {GOOD_LABELS}, "magic number is 0x00000d03"},
    {{GOOD_IMAGES}, {GOOD_IMAGES}, LABELS ": not an IDX file of labels"},
    {{GOOD_IMAGES}, {0x801, {3}, 3}, "has 2 images, but " LABELS " has 3 labels"},
    {{0x803, {2, 3, 3}, 17}, {GOOD_LABELS}, IMAGES ": truncated: it holds 1 of its 2"},
    {{GOOD_IMAGES}, {0x801, {2}, 1}, LABELS ": truncated"},
    {{0x803, {2, 3, 3}, 19}, {GOOD_LABELS}, IMAGES ": trailing bytes"},
    {{GOOD_IMAGES}, {0x801, {2}, 3}, LABELS ": trailing bytes"},
    {{0x803, {0, 3, 3}, 0}, {GOOD_LABELS}, "claims 0 images"},
    {{0x803, {UINT32_MAX, 3, 3}, 18}, {GOOD_LABELS}, "claims 4294967295 images"},
    {{0x803, {1000000, 32, 32}, 18}, {GOOD_LABELS}, "holds 0 of its 1000000"},
    {{0x803, {2, 1, 33}, 66}, {GOOD_LABELS}, "images are 33 x 1"},
    {{0x803, {2, 0, 3}, 0}, {GOOD_LABELS}, "images are 3 x 0"},
};

START_TEST(a_malformed_idx_file_is_refused_with_its_cause) {
    write_idx(IMAGES, BAD_IDX[_i].images);
    write_idx(LABELS, BAD_IDX[_i].labels);
    assert_refused(scratch(""), BAD_IDX[_i].cause);
}
END_TEST

START_TEST(idx_labels_are_found_by_name_or_missed) {
    write_idx(IMAGES, (Idx){GOOD_IMAGES});
    write_idx(IMAGES ".gz", (Idx){GOOD_IMAGES});
    write_idx("t10k-images-idx3-ubyte", (Idx){0x803, {1, 3, 3}, 9});
    write_idx("t10k-labels-idx1-ubyte", (Idx){0x801, {1}, 1});
    assert_loads(scratch("t10k-images-idx3-ubyte"), 1, 2);
    assert_refused(scratch("t10k-labels-idx1-ubyte"), "not an IDX file of images");
    assert_refused(scratch(""), "labels are missing: expected " LABELS);
    write_idx(LABELS, (Idx){GOOD_LABELS});
    assert_loads(scratch(""), 2, 3);
    write_idx("mine.idx3-ubyte", (Idx){GOOD_IMAGES});
    assert_refused(scratch("mine.idx3-ubyte"), "to find its labels");
}
END_TEST

START_TEST(every_truncation_of_an_idx_file_is_refused) {
    const char *name = _i ? IMAGES ".gz" : IMAGES, *path = scratch(name);
    write_idx(name, (Idx){GOOD_IMAGES});
    write_idx(LABELS, (Idx){GOOD_LABELS});
    Bytes file = read_whole_file(path);
    for (size_t size = 1; size < file.size; size++) {
        write_whole_file(path, file.data, size);
        assert_refused(path, "truncated");
    }
    free(file.data);
}
END_TEST

/* Large reads bypass zlib's buffer and can stop just short of the gzip trailer. */
START_TEST(the_gzip_trailer_is_checked) {
    const char *path = scratch(IMAGES ".gz");
    uint32_t count = _i ? 300 : 1;
    write_idx(IMAGES ".gz", (Idx){0x803, {count, 28, 28}, count * 28 * 28});
    write_idx(LABELS, (Idx){0x801, {count}, count});
    Bytes file = read_whole_file(path);
    for (size_t cut = 1; cut <= 9; cut++) {
        write_whole_file(path, file.data, file.size - cut);
        assert_refused(path, "truncated");
    }
    file.data[file.size - 8] ^= 1;
    write_whole_file(path, file.data, file.size);
    assert_refused(path, "CRC");
    free(file.data);
}
END_TEST

/* Compressed, damage that gets through must be harmless. Plain, it may change only pixels. */
START_TEST(damage_to_any_byte_of_an_idx_file_is_handled) {
    const char *name = _i ? IMAGES ".gz" : IMAGES, *path = scratch(name);
    write_idx(name, (Idx){GOOD_IMAGES});
    write_idx(LABELS, (Idx){GOOD_LABELS});
    Bytes file = read_whole_file(path);
    for (size_t bit = 0; bit < 8 * file.size; bit++) {
        file.data[bit / 8] ^= 1 << bit % 8;
        write_whole_file(path, file.data, file.size);
        file.data[bit / 8] ^= 1 << bit % 8;
        Dataset data;
        Error error;
        if (!read_all(path, &data, &error))
            ck_assert_int_eq(error.status, NICEGAN_BAD_INPUT);
        else if (_i)
            assert_centred(&data, 3, 3);
        else
            ck_assert(data.count == 2 && bit / 8 >= 16);
        dataset_free(&data);
    }
    free(file.data);
}
END_TEST

/* Subsets. */

START_TEST(the_permutation_is_numpys) {
    const long ten[] = {2, 8, 4, 9, 1, 6, 7, 3, 0, 5}, last_seed[] = {6, 9, 5, 1, 8, 0, 7, 4, 2, 3};
    const long cifar[] = {11841, 19602, 45519, 25747, 42642, 31902, 30346, 12363};
    static long order[50000];
    numpy_permutation(order, 10, 0);
    ck_assert_mem_eq(order, ten, sizeof ten);
    numpy_permutation(order, 10, UINT32_MAX);
    ck_assert_mem_eq(order, last_seed, sizeof last_seed);
    numpy_permutation(order, 50000, 0);
    ck_assert_mem_eq(order, cifar, sizeof cifar);
}
END_TEST

START_TEST(a_subset_is_the_start_of_the_permutation) {
    TestRandom random = {_i};
    long total = test_random_between(&random, 1, 1 + 5L * _i), order[40];
    long count = test_random_between(&random, 1, total);
    uint32_t seed = (uint32_t)test_random_bits(&random);
    write_cifar_folder(scratch(""), total, 100);
    Dataset all = load(scratch(""), total, 100), subset;
    Error error;
    DataRequest request = {scratch(""), .size = 32,
                           .options = {{(double)total + 1, false}, seed, false}};
    ASSERT_REFUSED(dataset_read(&request, &subset, &error), error, "--subset asks for");
    request.options.subset = (Amount){0.1, true};
    ASSERT_REFUSED(dataset_read(&request, &subset, &error), error, "asks for 0");
    request.options.subset =
        _i % 2 ? (Amount){100.0 * count / total, true} : (Amount){count, false};
    ASSERT_OK(dataset_read(&request, &subset, &error), error);
    ck_assert(subset.count == count && subset.classes == 100 && subset.size == 32);
    numpy_permutation(order, total, seed);
    for (long i = 0; i < count; i++) {
        ck_assert_int_eq(subset.labels[i], order[i]);
        ck_assert_mem_eq(subset.pixels + i * IMAGE, all.pixels + order[i] * IMAGE, IMAGE);
    }
    dataset_free(&all);
    dataset_free(&subset);
}
END_TEST

/* Checkpoints store it, so it never changes. The value is from Python's zlib.crc32. */
START_TEST(the_checksum_covers_pixels_and_labels) {
    Dataset data = {2, 1, 10, (uint8_t[]){1, 2, 3, 4, 5, 6}, (long[]){7, 8}};
    ck_assert_uint_eq(dataset_checksum(&data), 0x70d6a15a);
}
END_TEST

static void add_cifar_tests(TCase *tests) {
    tcase_add_test(tests, a_cifar10_folder_is_its_training_files_in_order);
    tcase_add_test(tests, cifar100_gives_fine_labels);
    tcase_add_test(tests, the_folder_around_an_unpacked_archive_works);
    tcase_add_loop_test(tests, any_other_name_is_told_by_its_size, 0, 2);
    tcase_add_test(tests, a_cut_or_lost_file_is_named);
    tcase_add_test(tests, a_label_out_of_range_is_named_with_its_record);
    tcase_add_loop_test(tests, one_kind_under_the_others_name_is_refused, 0, 2);
    tcase_add_test(tests, a_size_that_fits_both_is_settled_by_labels_then_by_name);
    tcase_add_test(tests, the_wrong_download_is_explained);
}

static void add_idx_tests(TCase *tests) {
    tcase_add_loop_test(tests, idx_images_are_centred_on_black, 0, COUNT_OF(IDX_SETS));
    tcase_add_loop_test(tests, a_malformed_idx_file_is_refused_with_its_cause, 0,
                        COUNT_OF(BAD_IDX));
    tcase_add_test(tests, idx_labels_are_found_by_name_or_missed);
    tcase_add_loop_test(tests, every_truncation_of_an_idx_file_is_refused, 0, 2);
    tcase_add_loop_test(tests, the_gzip_trailer_is_checked, 0, 2);
    tcase_add_loop_test(tests, damage_to_any_byte_of_an_idx_file_is_handled, 0, 2);
}

Suite *dataset_suite(void) {
    Suite *suite = suite_create("dataset");
    add_cifar_tests(add_case(suite, "cifar"));
    add_idx_tests(add_case(suite, "idx"));
    TCase *tests = add_case(suite, "subset");
    tcase_add_test(tests, the_permutation_is_numpys);
    tcase_add_loop_test(tests, a_subset_is_the_start_of_the_permutation, 0, 8);
    tcase_add_test(tests, the_checksum_covers_pixels_and_labels);
    return suite;
}
