/* Files that torch.save wrote. */
#include <stdlib.h>

#include "base/memory.h"
#include "io/weights.h"
#include "program.h"

#define FOLDER "tests/metrics/"

static const char *const FILES[] = {FOLDER "state-legacy.pth", FOLDER "state-zip.pth",
                                    FOLDER "state-protocol-4.pth", FOLDER "state.safetensors"};

START_TEST(convert_keeps_every_bit) {
    ck_assert_int_eq(program_run(LIST("convert", FILES[_i], "--out", scratch("out"))), 0);
    TensorSet got = read_tensors(scratch("out")), want = read_tensors(FOLDER "state.safetensors");
    ck_assert_int_eq(got.count, want.count);
    for (long i = 0; i < want.count; i++) {
        const Tensor *a = want.tensors[i], *b = tensor_set_find(&got, a->name);
        ck_assert_msg(b && a->dtype == b->dtype && shape_equal(a->shape, b->shape) &&
                          memcmp(a->data, b->data, tensor_bytes(a)) == 0,
                      "%s differs", a->name);
    }
    tensor_set_free(&got);
    tensor_set_free(&want);
}
END_TEST

START_TEST(a_damaged_file_is_read_or_refused) {
    Bytes file = read_whole_file(FILES[_i]);
    const char *path = scratch("damaged.pth");
    for (size_t at = 0; at < file.size; at += 17) {
        Error error;
        TensorSet set = {};
        write_whole_file(path, file.data, at);
        ASSERT_REFUSED(weights_read(path, &set, &error), error, path);
        file.data[at] ^= 1 << at % 8;
        write_whole_file(path, file.data, file.size);
        file.data[at] ^= 1 << at % 8;
        ck_assert(weights_read(path, &set, &error) ||
                  (error.status == NICEGAN_BAD_INPUT && set.count == 0));
        tensor_set_free(&set);
    }
    free(file.data);
}
END_TEST

/* As Python 2 wrote them: entries in pairs, and one storage of 2 bytes. */
#define LEGACY(tensor)                                                                             \
    "N.N.N.ccollections\nOrderedDict\n]]U\1wa" tensor "aa\x85R.]U\1ka.\2\0\0\0\0\0\0\0xy"
#define VIEW(offset, length, stride)                                                               \
    "ctorch._utils\n_rebuild_tensor\n(("                                                           \
    "U\7storagectorch\nByteStorage\nU\1kU\3cpuK\2NtQ" offset length "\x85" stride "\x85tR"
#define READ(text, set, error) read_legacy(text, sizeof(text) - 1, set, error)

static bool read_legacy(const char *bytes, long size, TensorSet *set, Error *error) {
    FILE *stream = fmemopen((void *)bytes, size, "rb");
    ck_assert(stream);
    bool done = weights_read_legacy(stream, size, set, error);
    fclose(stream);
    return done;
}

START_TEST(a_view_must_lie_in_its_storage) {
    Error error;
    TensorSet set = {};
    ASSERT_REFUSED(READ(LEGACY(VIEW("K\1", "K\2", "K\1")), &set, &error), error,
                   "'w' does not lie");
    ASSERT_REFUSED(READ(LEGACY(VIEW("K\0", "K\3", "K\0")), &set, &error), error,
                   "'w' does not lie");
    ASSERT_REFUSED(READ(LEGACY(VIEW("K\0", "K\2", "J\xff\xff\xff\xff")), &set, &error), error,
                   "'w' does not lie");
    ASSERT_OK(READ(LEGACY(VIEW("K\1", "K\1", "K\1")), &set, &error), error);
    ck_assert(tensor_get(tensor_set_find(&set, "w"), 0) == 'y');
    tensor_set_free(&set);
}
END_TEST

START_TEST(anything_but_tensors_is_refused) {
    Error error;
    TensorSet set = {};
    ASSERT_REFUSED(READ(LEGACY("cbuiltins\nprint\n)R"), &set, &error), error,
                   "'w' is not a tensor");
    assert_program_refuses(LIST("convert", "tests/metrics/nested.pth", "--out", scratch("out")),
                           "nested.pth: 'model' is not a tensor");
    assert_program_refuses(LIST("convert", "Makefile", "--out", scratch("out")), "Makefile");
    ck_assert(!path_exists(scratch("out")));
}
END_TEST

Suite *weights_suite(void) {
    Suite *suite = suite_create("weights");
    TCase *all = add_case(suite, "weights");
    tcase_add_loop_test(all, convert_keeps_every_bit, 0, COUNT_OF(FILES));
    tcase_add_loop_test(all, a_damaged_file_is_read_or_refused, 0, 2);
    tcase_add_test(all, a_view_must_lie_in_its_storage);
    tcase_add_test(all, anything_but_tensors_is_refused);
    return suite;
}
