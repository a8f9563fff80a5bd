#include <math.h>
#include <stdlib.h>

#include "base/memory.h"
#include "base/tensor_set.h"
#include "support.h"

START_TEST(errors_gain_context_and_lose_control_characters) {
    Error error;
    ck_assert(!FAIL_RUN(&error, "bad %s", "\x1b[2J\n\x7fé"));
    error_add_context(&error, "file");
    ck_assert_str_eq(error.message, "file: bad ?[2J??é");
    ck_assert_int_eq(error.status, NICEGAN_FAILED);
}
END_TEST

START_TEST(long_messages_are_cut) {
    Error error;
    error_set(&error, NICEGAN_BAD_INPUT, "%5000d", 1);
    error_add_context(&error, "file");
    ck_assert_uint_eq(strlen(error.message), sizeof error.message - 1);
}
END_TEST

START_TEST(a_size_that_overflows_leaves_the_old_memory) {
    Error error;
    char *text = memory_format(&error, "%s-%d", "a", 12);
    ASSERT_FAILS(memory_resize(text, SIZE_MAX / 2 + 2, 2, &error), error, NICEGAN_FAILED,
                 "out of memory");
    ck_assert_str_eq(text, "a-12");
    free(text);
}
END_TEST

START_TEST(aligned_memory_starts_on_a_cache_line) {
    Error error;
    for (size_t bytes = 0; bytes < 8 << 20; bytes = 7 * bytes + 1) {
        void *memory = memory_aligned(bytes, &error);
        ASSERT_OK(memory != nullptr, error);
        ck_assert_uint_eq((uintptr_t)memory % CACHE_LINE, 0);
        free(memory);
    }
}
END_TEST

START_TEST(shapes_count_compare_and_print) {
    ck_assert_int_eq(shape_count(SCALAR), 1);
    ck_assert_int_eq(shape_count(SHAPE(2, 3, 4)), 24);
    ck_assert_int_eq(shape_count(SHAPE(2, 0)), 0);
    ck_assert(shape_equal(SHAPE(2, 3), SHAPE(2, 3)));
    ck_assert(!shape_equal(SHAPE(2, 3), SHAPE(3, 2)));
    ck_assert(!shape_equal(SCALAR, SHAPE(1)));
    ShapeText scalar = shape_text(SCALAR), matrix = shape_text(SHAPE(2, 30));
    ck_assert_str_eq(scalar.text, "[]");
    ck_assert_str_eq(matrix.text, "[2, 30]");
}
END_TEST

START_TEST(the_longest_shape_fits_its_text) {
    Shape shape = {MAX_RANK, {0}};
    for (int axis = 0; axis < MAX_RANK; axis++)
        shape.dim[axis] = INT64_MIN;
    ShapeText longest = shape_text(shape);
    ASSERT_CONTAINS(longest.text, ", -9223372036854775808]");
}
END_TEST

static double widen(Dtype dtype, uint16_t bits) {
    return tensor_get(&(Tensor){"x", dtype, SCALAR, &bits}, 0);
}

START_TEST(f16_has_the_standard_values) {
    ck_assert_double_eq(widen(DTYPE_F16, 0x3c00), 1);
    ck_assert_double_eq(widen(DTYPE_F16, 0xc100), -2.5);
    ck_assert_double_eq(widen(DTYPE_F16, 0x7bff), 65504);
    ck_assert_double_eq(widen(DTYPE_F16, 0x0400), 0x1p-14);
    ck_assert_double_eq(widen(DTYPE_F16, 0x03ff), 0x1p-14 - 0x1p-24);
    ck_assert_double_eq(widen(DTYPE_F16, 0x0001), 0x1p-24);
    ck_assert_double_eq(widen(DTYPE_F16, 0xfc00), -INFINITY);
    ck_assert_double_nan(widen(DTYPE_F16, 0x7c01));
    ck_assert(widen(DTYPE_F16, 0x8000) == 0 && signbit(widen(DTYPE_F16, 0x8000)));
}
END_TEST

START_TEST(every_bf16_is_the_top_half_of_a_float) {
    for (uint32_t bits = 0; bits <= UINT16_MAX; bits++) {
        uint32_t word = bits << 16;
        float want;
        memcpy(&want, &word, sizeof want);
        double got = widen(DTYPE_BF16, (uint16_t)bits);
        if (isnan(want) ? !isnan(got) : got != want)
            ck_abort_msg("0x%04x gives %g, not %g", bits, got, want);
    }
}
END_TEST

START_TEST(bytes_survive_a_copy_through_every_writable_dtype) {
    const Dtype dtypes[] = {DTYPE_F32, DTYPE_I64, DTYPE_F64, DTYPE_F64, DTYPE_U8};
    uint8_t bytes[100];
    test_random_fill(&(TestRandom){1}, bytes, sizeof bytes);
    TensorSet set = {};
    Error error;
    const Tensor *from = &(Tensor){"bytes", DTYPE_U8, SHAPE(100), bytes};
    for (long i = 0; i < COUNT_OF(dtypes); i++) {
        const char name[] = {(char)('a' + i), '\0'};
        Tensor *to = tensor_set_add(&set, name, dtypes[i], SHAPE(4, 25), &error);
        tensor_copy(to, from);
        ck_assert_double_eq(tensor_get(to, 99), bytes[99]);
        from = to;
    }
    ck_assert_mem_eq(from->data, bytes, sizeof bytes);
    tensor_set_free(&set);
}
END_TEST

START_TEST(one_non_finite_element_is_found_anywhere) {
    TensorSet set = {};
    Error error;
    Tensor *tensor = tensor_set_add(&set, "x", _i ? DTYPE_F32 : DTYPE_F64, SHAPE(37), &error);
    for (long at = 0; at < 37; at++) {
        ck_assert(tensor_is_finite(tensor));
        tensor_put(tensor, at, at % 2 ? NAN : -INFINITY);
        ck_assert(!tensor_is_finite(tensor));
        tensor_put(tensor, at, 3e38);
    }
    tensor_set_free(&set);
}
END_TEST

START_TEST(a_growing_set_keeps_order_and_addresses) {
    enum { COUNT = 1000 };
    TensorSet set = {};
    Error error;
    Tensor *added[COUNT];
    char name[32];
    for (long i = 0; i < COUNT; i++) {
        snprintf(name, sizeof name, "t%ld", i);
        ck_assert_ptr_null(tensor_set_find(&set, name));
        added[i] = tensor_set_add(&set, name, DTYPE_F32, SHAPE(i % 3), &error);
        ASSERT_OK(added[i] != nullptr, error);
    }
    for (long i = 0; i < COUNT; i++) {
        snprintf(name, sizeof name, "t%ld", i);
        ck_assert_ptr_eq(tensor_set_find(&set, name), added[i]);
        ck_assert_ptr_eq(set.tensors[i], added[i]);
    }
    ASSERT_REFUSED(tensor_set_add(&set, "t7", DTYPE_U8, SCALAR, &error), error, "'t7'");
    ck_assert_int_eq(set.count, COUNT);
    tensor_set_free(&set);
    ck_assert_ptr_null(tensor_set_find(&set, "t7"));
}
END_TEST

START_TEST(require_names_what_is_wrong) {
    TensorSet set = {};
    Error error;
    double values[] = {1, 2};
    Tensor *copy =
        tensor_set_add_copy(&set, "w", &(Tensor){"", DTYPE_F64, SHAPE(2), values}, &error);
    values[1] = NAN;
    ck_assert_ptr_eq(tensor_set_require(&set, "w", SHAPE(2), &error), copy);
    ASSERT_REFUSED(tensor_set_require(&set, "v", SHAPE(2), &error), error, "'v' is missing");
    ASSERT_REFUSED(tensor_set_require(&set, "w", SHAPE(1, 2), &error), error, "[2], where [1, 2]");
    tensor_put(copy, 1, NAN);
    ASSERT_REFUSED(tensor_set_require(&set, "w", SHAPE(2), &error), error, "NaN");
    tensor_set_free(&set);
}
END_TEST

START_TEST(metadata_is_added_or_replaced) {
    TensorSet set = {};
    Error error;
    ASSERT_OK(tensor_set_put_metadata(&set, "a", "1", &error), error);
    ASSERT_OK(tensor_set_put_metadata(&set, "b", "2", &error), error);
    ASSERT_OK(tensor_set_put_metadata(&set, "a", "3", &error), error);
    ck_assert_int_eq(set.metadata_count, 2);
    ck_assert_str_eq(tensor_set_metadata(&set, "a"), "3");
    ck_assert_str_eq(tensor_set_metadata(&set, "b"), "2");
    ck_assert_ptr_null(tensor_set_metadata(&set, "c"));
    tensor_set_free(&set);
}
END_TEST

START_TEST(names_hash_as_fnv_1a) {
    ck_assert_uint_eq(name_hash("a"), 0xaf63dc4c8601ec8cU);
    ck_assert_uint_eq(name_hash("foobar"), 0x85944171f73967e8U);
}
END_TEST

Suite *base_suite(void) {
    Suite *suite = suite_create("base");
    TCase *tests = add_case(suite, "base");
    tcase_add_test(tests, errors_gain_context_and_lose_control_characters);
    tcase_add_test(tests, long_messages_are_cut);
    tcase_add_test(tests, a_size_that_overflows_leaves_the_old_memory);
    tcase_add_test(tests, aligned_memory_starts_on_a_cache_line);
    tcase_add_test(tests, shapes_count_compare_and_print);
    tcase_add_test(tests, the_longest_shape_fits_its_text);
    tcase_add_test(tests, f16_has_the_standard_values);
    tcase_add_test(tests, every_bf16_is_the_top_half_of_a_float);
    tcase_add_test(tests, bytes_survive_a_copy_through_every_writable_dtype);
    tcase_add_loop_test(tests, one_non_finite_element_is_found_anywhere, 0, 2);
    tcase_add_test(tests, a_growing_set_keeps_order_and_addresses);
    tcase_add_test(tests, require_names_what_is_wrong);
    tcase_add_test(tests, metadata_is_added_or_replaced);
    tcase_add_test(tests, names_hash_as_fnv_1a);
    return suite;
}
