/* Reading part of a checkpoint, and moving its tensors into a state. */
#include <stdlib.h>

#include "io/checkpoint.h"
#include "models/state.h"
#include "support.h"

enum { LONG_TENSOR = 20011 }; /* several buffers and a part */

/* The last tensor in the file is D's. */
static const char *write_checkpoint(void) {
    TensorSet set = {};
    Error error;
    TestRandom random = {1};
    for (const char *const *name = LIST("G.w", "G_ema.w", "adam.G.w.m", "D.w"); *name; name++) {
        Tensor *tensor = tensor_set_add(&set, *name, DTYPE_F32, SHAPE(LONG_TENSOR), &error);
        for (long i = 0; i < LONG_TENSOR; i++)
            tensor_put(tensor, i, test_random_uniform(&random));
    }
    const char *path = scratch(CHECKPOINT_NAME);
    ASSERT_OK(checkpoint_write(path, &set, &error), error);
    tensor_set_free(&set);
    return path;
}

START_TEST(what_is_left_out_takes_no_memory) {
    const char *path = write_checkpoint();
    TensorSet whole = {}, part = {}, none = {};
    Error error;
    ASSERT_OK(checkpoint_read(path, &whole, &error), error);
    ASSERT_OK(checkpoint_read_without(path, TRAINING_TENSORS, &part, &error), error);
    ASSERT_OK(checkpoint_read_without(path, ALL_TENSORS, &none, &error), error);
    ck_assert(whole.count == 4 && part.count == 1 && none.count == 0 && none.metadata_count == 1);
    ck_assert_mem_eq(part.tensors[0]->data, tensor_set_find(&whole, "G_ema.w")->data, part.bytes);
    tensor_set_free(&whole);
    tensor_set_free(&part);
    tensor_set_free(&none);
}
END_TEST

START_TEST(damage_to_what_is_left_out_is_refused) {
    const char *path = write_checkpoint();
    Bytes file = read_whole_file(path);
    file.data[file.size - 1] ^= 1;
    write_whole_file(path, file.data, file.size);
    free(file.data);
    TensorSet part = {};
    Error error;
    ASSERT_REFUSED(checkpoint_read_without(path, TRAINING_TENSORS, &part, &error), error,
                   "damaged");
    ck_assert_int_eq(part.count, 0);
}
END_TEST

START_TEST(only_an_expendable_file_gives_up_its_data) {
    TensorSet file = {}, state = {};
    Error error;
    ASSERT_OK(checkpoint_read(write_checkpoint(), &file, &error), error);
    const Tensor *g = tensor_set_find(&file, "G.w"), *d = tensor_set_find(&file, "D.w");
    const void *g_data = g->data;
    ck_assert_ptr_ne(state_declare(&state, "D.w", DTYPE_F32, d->shape, &file, &error)->data,
                     d->data);
    file.expendable = true;
    ck_assert_ptr_eq(state_declare(&state, "G.w", DTYPE_F32, g->shape, &file, &error)->data,
                     g_data);
    ck_assert(d->data && !g->data && state.bytes == 2 * tensor_bytes(d));
    tensor_set_free(&file);
    tensor_set_free(&state);
}
END_TEST

Suite *checkpoint_suite(void) {
    Suite *suite = suite_create("checkpoint");
    TCase *all = add_case(suite, "checkpoint");
    tcase_add_test(all, what_is_left_out_takes_no_memory);
    tcase_add_test(all, damage_to_what_is_left_out_is_refused);
    tcase_add_test(all, only_an_expendable_file_gives_up_its_data);
    return suite;
}
