/* Properties of NICE and BigGAN that hold whatever the weights. */
#include <math.h>

#include "method/nice.h"
#include "oracle/results.h"
#include "program.h"

static TensorSet run_step(int step, const char *const *options) {
    Error error;
    Settings settings = settings_with(options);
    settings.architecture.width = 5;
    settings.batch = 3;
    Tape *tape = new_tape(DTYPE_F32, "auto", 1);
    Gan gan;
    TensorSet results = {};
    ASSERT_OK(gan_open(&gan, &settings, tape, nullptr, GAN_WHOLE, &error) &&
                  results_run(&gan, step, (Draws){.generate = true}, &results, &error),
              error);
    gan_close(&gan);
    tape_free(tape);
    return results;
}

static bool agree(const TensorSet *a, const TensorSet *b, const char *name) {
    const Tensor *one = tensor_set_find(a, name), *other = tensor_set_find(b, name);
    ck_assert_msg(one && other, "%s is missing", name);
    return memcmp(one->data, other->data, tensor_bytes(one)) == 0;
}

START_TEST(at_beta_zero_nice_is_the_plain_gan) {
    TensorSet nice = run_step(_i, LIST("reg", "nice")), plain = run_step(_i, LIST("reg", "none"));
    ck_assert_double_eq(tensor_get(tensor_set_find(&nice, "loss.consistency"), 0), 0);
    ck_assert(agree(&nice, &plain, _i == STEP_D ? "new.D.linear.weight" : "new.G.linear.weight"));
    tensor_set_free(&nice);
    tensor_set_free(&plain);
}
END_TEST

START_TEST(only_branch_one_is_scored_and_early_blocks_are_clean) {
    TensorSet nice = run_step(STEP_D, LIST("beta", "0.3", "noise-blocks", "3-4"));
    TensorSet an = run_step(STEP_D, LIST("beta", "0.3", "noise-blocks", "3-4", "reg", "an"));
    TensorSet plain = run_step(STEP_D, LIST("reg", "none"));
    ck_assert(agree(&nice, &an, "out.score"));
    ck_assert(agree(&nice, &plain, "out.D.block.2.1"));
    ck_assert(!agree(&nice, &plain, "out.D.block.3.1"));
    ck_assert_double_gt(tensor_get(tensor_set_find(&nice, "loss.consistency"), 0), 0);
    tensor_set_free(&nice);
    tensor_set_free(&an);
    tensor_set_free(&plain);
}
END_TEST

START_TEST(beta_saturates_and_falls_again) {
    Settings settings = settings_with(LIST("dbeta", "0.25", "beta-max", "0.6"));
    static const double R[] = {1, 1, 1, 1, 0.5, -1, -1, -1},
                        BETA[] = {0.25, 0.5, 0.6, 0.6, 0.35, 0.1, 0, 0};
    double beta = 0;
    for (int i = 0; i < 8; i++) {
        beta = nice_next_beta(&settings, beta, R[i]);
        ck_assert_double_eq_tol(beta, BETA[i], 1e-12);
    }
}
END_TEST

START_TEST(a_score_of_zero_has_no_sign) {
    Error error;
    Tape *tape = new_tape(DTYPE_F64, "plain", 1);
    Node *r = nice_overfitting(
        tape_borrow(tape, &(Tensor){"", DTYPE_F64, SHAPE(4), (double[]){2, 1e-9, 0, -3}}));
    ASSERT_OK(tape_run(tape_keep(r)->tape, &error), error);
    ck_assert_double_eq(node_scalar(r), 0.25);
    tape_free(tape);
}
END_TEST

Suite *method_suite(void) {
    Suite *suite = suite_create("method");
    TCase *all = add_case(suite, "method");
    tcase_add_loop_test(all, at_beta_zero_nice_is_the_plain_gan, STEP_D, STEP_G + 1);
    tcase_add_test(all, only_branch_one_is_scored_and_early_blocks_are_clean);
    tcase_add_test(all, beta_saturates_and_falls_again);
    tcase_add_test(all, a_score_of_zero_has_no_sign);

    return suite;
}
