#include <errno.h>
#include <stdlib.h>

#include "base/memory.h"
#include "io/safetensors.h"
#include "support.h"

/* Single quotes in `header` stand for double ones. The data is the bytes 1, 2, 3 and so on. */
static const char *write_by_hand(const char *header, size_t data_size) {
    uint64_t length = strlen(header);
    uint8_t *bytes = malloc(8 + length + data_size);
    memcpy(bytes, &length, 8);
    for (size_t i = 0; i < length; i++)
        bytes[8 + i] = header[i] == '\'' ? '"' : header[i];
    for (size_t i = 0; i < data_size; i++)
        bytes[8 + length + i] = (uint8_t)(i + 1);
    const char *path = scratch("by-hand");
    write_whole_file(path, bytes, 8 + length + data_size);
    free(bytes);
    return path;
}

static void assert_refused(const char *path, const char *cause) {
    TensorSet set = {};
    Error error;
    ASSERT_REFUSED(safetensors_read(path, &set, &error), error, cause);
    ASSERT_CONTAINS(error.message, path);
    ck_assert(set.count == 0 && set.metadata_count == 0);
}

static TensorSet random_set(uint64_t seed, long count) {
    TestRandom random = {seed};
    TensorSet set = {};
    Error error;
    for (long i = 0; i < count; i++) {
        char name[64];
        snprintf(name, sizeof name, "%ld.é\"\\\n%ld", test_random_between(&random, 0, 99), i);
        Shape shape = {(int)test_random_between(&random, 0, i == 5 ? MAX_RANK : 3), {0}};
        for (int axis = 0; axis < shape.rank; axis++)
            shape.dim[axis] = test_random_between(&random, 0, 3);
        Dtype dtype = (Dtype)test_random_between(&random, 0, DTYPE_COUNT - 1);
        Tensor *tensor = tensor_set_add(&set, name, dtype, shape, &error);
        ASSERT_OK(tensor && (i % 3 || tensor_set_put_metadata(&set, name, name, &error)), error);
        test_random_fill(&random, tensor->data, tensor_bytes(tensor));
    }
    return set;
}

static void assert_same_tensor(const Tensor *got, const Tensor *want) {
    ck_assert_str_eq(got->name, want->name);
    ck_assert(got->dtype == want->dtype && shape_equal(got->shape, want->shape));
    ck_assert(memcmp(got->data, want->data, tensor_bytes(want)) == 0);
}

/* Widest first, and otherwise in the order of adding. */
static void assert_same_tensors(const TensorSet *got, const TensorSet *want) {
    ck_assert_int_eq(got->count, want->count);
    long next = 0;
    for (size_t size = 8; size > 0; size /= 2)
        for (long i = 0; i < want->count; i++)
            if (dtype_size(want->tensors[i]->dtype) == size)
                assert_same_tensor(got->tensors[next++], want->tensors[i]);
}

START_TEST(any_set_survives_a_round_trip) {
    TensorSet set = random_set(_i, 3L * _i), back = {};
    Error error;
    ASSERT_OK(safetensors_write(scratch("a"), &set, &error), error);
    ASSERT_OK(safetensors_read(scratch("a"), &back, &error), error);
    assert_same_tensors(&back, &set);
    ck_assert_int_eq(back.metadata_count, set.metadata_count);
    for (long i = 0; i < set.metadata_count; i++)
        ck_assert_str_eq(tensor_set_metadata(&back, set.metadata[i].key), set.metadata[i].value);
    ASSERT_OK(safetensors_write(scratch("b"), &back, &error), error);
    ck_assert(files_are_equal(scratch("a"), scratch("b")));
    tensor_set_free(&set);
    tensor_set_free(&back);
}
END_TEST

START_TEST(written_bytes_are_padded_and_aligned) {
    TensorSet set = {};
    Error error;
    uint8_t bytes[] = {1, 2, 3, 4, 5, 6, 7};
    tensor_set_add_copy(&set, "u", &(Tensor){"", DTYPE_U8, SHAPE(1, 3), bytes + 4}, &error);
    tensor_set_add_copy(&set, "f", &(Tensor){"", DTYPE_F32, SCALAR, bytes}, &error);
    tensor_set_put_metadata(&set, "k", "v", &error);
    ASSERT_OK(safetensors_write(scratch("a"), &set, &error), error);
    const char *header = "{'__metadata__':{'k':'v'},"
                         "'f':{'dtype':'F32','shape':[],'data_offsets':[0,4]},"
                         "'u':{'dtype':'U8','shape':[1,3],'data_offsets':[4,7]}}    ";
    ck_assert_uint_eq(strlen(header) % 8, 0);
    ck_assert(files_are_equal(scratch("a"), write_by_hand(header, 7)));
    tensor_set_free(&set);
}
END_TEST

#define U8(name, shape, begin, end)                                                                \
    "'" name "':{'dtype':'U8','shape':[" shape "],'data_offsets':[" #begin "," #end "]}"

START_TEST(another_writers_file_is_read_in_data_order) {
    const char *header = "{'late': {'data_offsets': [1, 3], 'shape': [], 'dtype': 'F16'},"
                         "'__metadata__': null," U8("empty", "0", 1, 1) "," U8("a", "1", 0, 1) "}";
    TensorSet set = {};
    Error error;
    ASSERT_OK(safetensors_read(write_by_hand(header, 3), &set, &error), error);
    ck_assert_int_eq(set.count, 3);
    assert_same_tensor(set.tensors[0], &(Tensor){"a", DTYPE_U8, SHAPE(1), "\1"});
    assert_same_tensor(set.tensors[1], &(Tensor){"empty", DTYPE_U8, SHAPE(0), ""});
    assert_same_tensor(set.tensors[2], &(Tensor){"late", DTYPE_F16, SCALAR, "\2\3"});
    tensor_set_free(&set);
}
END_TEST

static const struct {
    const char *header;
    size_t data_size;
    const char *cause;
} MALFORMED[] = {
    {"", 0, "not valid JSON"},
    {"{} x", 0, "not valid JSON"},
    {"{'\xff':1}", 0, "not valid JSON"},
    {"[]", 0, "not a JSON object"},
    {"{" U8("a", "1", 0, 1) "," U8("a", "1", 1, 2) "}", 2, "duplicate"},
    {"{" U8("a\\u0000b", "1", 0, 1) "}", 1, "not valid JSON"},
    {"{'a':3}", 0, "'a' has no dtype"},
    {"{'a':{'dtype':'I32'}}", 0, "dtype I32"},
    {"{'a':{'dtype':'U8'}}", 0, "no shape"},
    {"{'a':{'dtype':'U8','shape':[]}}", 1, "data_offsets"},
    {"{'a':{'dtype':'U8','shape':[],'data_offsets':[0,1,1]}}", 1, "data_offsets"},
    {"{" U8("a", "-1", 0, 1) "}", 1, "whole numbers"},
    {"{" U8("a", "1.0", 0, 1) "}", 1, "whole numbers"},
    {"{" U8("a", "1,1,1,1,1,1,1,1,1", 0, 1) "}", 1, "rank 9"},
    {"{" U8("a", "4294967296,4294967296", 0, 0) "}", 0, "overflows"},
    {"{" U8("a", "4294967296,0,4294967296", 0, 0) "}", 0, "overflows"},
    {"{'a':{'dtype':'F64','shape':[2305843009213693952],'data_offsets':[0,0]}}", 0, "overflows"},
    {"{" U8("a", "18446744073709551616", 0, 0) "}", 0, "too big"},
    {"{" U8("a", "1", 1, 0) "}", 1, "data_offsets"},
    {"{" U8("a", "1", -1, 0) "}", 1, "data_offsets"},
    {"{" U8("a", "2", 0, 3) "}", 3, "needs 2 bytes"},
    {"{" U8("a", "2", 0, 2) "," U8("b", "2", 1, 3) "}", 3, "'a' and 'b' overlap"},
    {"{" U8("a", "2", 0, 2) "," U8("b", "2", 0, 2) "}", 2, "'a' and 'b' overlap"},
    {"{" U8("a", "1", 1, 2) "}", 2, "gap"},
    {"{" U8("a", "1", 0, 1) "," U8("b", "1", 2, 3) "}", 3, "before tensor 'b'"},
    {"{" U8("a", "1", 0, 1) "}", 3, "2 trailing bytes"},
    {"{" U8("a", "1000000000000000", 0, 1000000000000000) "}", 1, "truncated"},
    {"{'__metadata__':{'j':'v','k':1}}", 0, "'k' is not a string"},
    {"{'__metadata__':['k']}", 0, "not a map"},
};

START_TEST(a_malformed_header_is_refused_with_its_cause) {
    assert_refused(write_by_hand(MALFORMED[_i].header, MALFORMED[_i].data_size),
                   MALFORMED[_i].cause);
}
END_TEST

START_TEST(other_kinds_of_file_are_refused) {
    const char *path = scratch("a");
    assert_refused(path, "cannot open");
    assert_refused(scratch(""), "is a folder");
    write_text_file(path, "");
    assert_refused(path, "is empty");
    write_text_file(path, "\xff\xff\xff\xff\xff\xff\xff\xff{}");
    assert_refused(path, "header is too large");
    char nested[100000] = {};
    memset(nested, '[', sizeof nested - 1);
    assert_refused(write_by_hand(nested, 0), "not valid JSON");
}
END_TEST

static const char *write_many_keys(const char *opening, long count, const char *value,
                                   const char *closing) {
    char *header;
    size_t size;
    FILE *stream = open_memstream(&header, &size);
    for (long i = 0; i < count; i++)
        fprintf(stream, "%s'%ld':%s", i ? "," : opening, i, value);
    fputs(closing, stream);
    fclose(stream);
    const char *path = write_by_hand(header, 0);
    free(header);
    return path;
}

START_TEST(the_tensor_limit_is_exact_both_ways) {
    const char *empty = "{'dtype':'U8','shape':[0],'data_offsets':[0,0]}";
    assert_refused(write_many_keys("{", SAFETENSORS_MAX_TENSORS + 1, "0", "}"), "are too many");
    const char *path = write_many_keys("{", SAFETENSORS_MAX_TENSORS, empty, "}");
    TensorSet set = {};
    Error error;
    ASSERT_OK(safetensors_read(path, &set, &error), error);
    ASSERT_OK(tensor_set_add(&set, "more", DTYPE_U8, SCALAR, &error) != nullptr, error);
    ASSERT_REFUSED(safetensors_write(path, &set, &error), error, "tensors are too many");
    tensor_set_free(&set);
}
END_TEST

START_TEST(the_metadata_limit_is_exact_both_ways) {
    const char *opening = "{'__metadata__':{";
    assert_refused(write_many_keys(opening, SAFETENSORS_MAX_METADATA + 1, "''", "}}"),
                   "are too many");
    const char *path = write_many_keys(opening, SAFETENSORS_MAX_METADATA, "''", "}}");
    TensorSet set = {};
    Error error;
    ASSERT_OK(safetensors_read(path, &set, &error), error);
    ASSERT_OK(tensor_set_put_metadata(&set, "more", "", &error), error);
    ASSERT_REFUSED(safetensors_write(path, &set, &error), error, "keys are too many");
    tensor_set_free(&set);
}
END_TEST

START_TEST(what_could_not_be_read_back_is_not_written) {
    TensorSet set = {};
    Error error;
    const char *path = scratch("a");
    char *huge = memory_format(&error, "%*s", SAFETENSORS_MAX_HEADER, "");
    tensor_set_put_metadata(&set, "k", huge, &error);
    free(huge);
    ASSERT_REFUSED(safetensors_write(path, &set, &error), error, "header is too large");
    tensor_set_put_metadata(&set, "k", "\xff", &error);
    ASSERT_REFUSED(safetensors_write(path, &set, &error), error, "UTF-8");
    tensor_set_free(&set);
    tensor_set_add(&set, "\xff", DTYPE_U8, SCALAR, &error);
    ASSERT_REFUSED(safetensors_write(path, &set, &error), error, "UTF-8");
    tensor_set_free(&set);
    tensor_set_add(&set, "__metadata__", DTYPE_U8, SCALAR, &error);
    ASSERT_REFUSED(safetensors_write(path, &set, &error), error, "cannot be named");
    tensor_set_free(&set);
    ck_assert_int_eq(count_folder_entries(scratch("")), 0);
}
END_TEST

static Bytes valid_file(void) {
    TensorSet set = random_set(1, 4);
    Error error;
    ASSERT_OK(safetensors_write(scratch("valid"), &set, &error), error);
    tensor_set_free(&set);
    return read_whole_file(scratch("valid"));
}

START_TEST(every_truncation_is_refused) {
    Bytes file = valid_file();
    const char *path = scratch("cut");
    for (size_t size = 1; size < file.size; size++) {
        write_whole_file(path, file.data, size);
        assert_refused(path, "truncated");
    }
    free(file.data);
}
END_TEST

/* Refused as bad input, or read with every byte of the data accounted for. */
static void assert_handled(Bytes file) {
    FILE *stream = fmemopen(file.data, file.size, "rb");
    TensorSet set = {};
    Error error;
    if (safetensors_read_stream(stream, (long)file.size, &set, &error)) {
        uint64_t accounted;
        memcpy(&accounted, file.data, 8);
        for (long i = 0; i < set.count; i++)
            accounted += tensor_bytes(set.tensors[i]);
        ck_assert_uint_eq(8 + accounted, file.size);
    } else {
        ck_assert_msg(error.status == NICEGAN_BAD_INPUT && set.count == 0, "%s", error.message);
    }
    tensor_set_free(&set);
    fclose(stream);
}

START_TEST(damage_to_any_byte_is_handled) {
    Bytes file = valid_file();
    for (size_t at = 0; at < file.size; at++) {
        uint8_t kept = file.data[at];
        const uint8_t damaged[] = {0, 0xff, '9', '-', '"', kept ^ 1};
        for (long i = 0; i < COUNT_OF(damaged); i++) {
            file.data[at] = damaged[i];
            assert_handled(file);
        }
        file.data[at] = kept;
    }
    free(file.data);
}
END_TEST

START_TEST(a_disk_that_fills_at_any_point_leaves_the_old_file) {
    Bytes old = valid_file();
    const char *path = scratch("a"), *copy = scratch("valid");
    write_whole_file(path, old.data, old.size);
    TensorSet set = random_set(2, 100);
    Error error;
    tensor_set_add(&set, "large", DTYPE_F32, SHAPE(5000), &error);
    for (long room = 0; room < 25000; room += 997) {
        limit_file_size(room);
        bool written = safetensors_write(path, &set, &error);
        limit_file_size(NO_FILE_SIZE_LIMIT);
        ASSERT_FAILS(written, error, NICEGAN_FAILED, strerror(EFBIG));
        ck_assert(files_are_equal(path, copy));
    }
    ck_assert_int_eq(count_folder_entries(scratch("")), 2);
    tensor_set_free(&set);
    free(old.data);
}
END_TEST

Suite *safetensors_suite(void) {
    Suite *suite = suite_create("safetensors");
    TCase *tests = add_case(suite, "safetensors");
    tcase_add_loop_test(tests, any_set_survives_a_round_trip, 0, 12);
    tcase_add_test(tests, written_bytes_are_padded_and_aligned);
    tcase_add_test(tests, another_writers_file_is_read_in_data_order);
    tcase_add_loop_test(tests, a_malformed_header_is_refused_with_its_cause, 0,
                        COUNT_OF(MALFORMED));
    tcase_add_test(tests, other_kinds_of_file_are_refused);
    tcase_add_test(tests, the_tensor_limit_is_exact_both_ways);
    tcase_add_test(tests, the_metadata_limit_is_exact_both_ways);
    tcase_add_test(tests, what_could_not_be_read_back_is_not_written);
    tcase_add_test(tests, every_truncation_is_refused);
    tcase_add_test(tests, damage_to_any_byte_is_handled);
    tcase_add_test(tests, a_disk_that_fills_at_any_point_leaves_the_old_file);
    return suite;
}
