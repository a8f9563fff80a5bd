/* Every derivative against central differences, and proof that the check can fail. */
#include <math.h>

#include "oracle/gradcheck.h"
#include "oracle/pieces.h"
#include "program.h"

static void expect_pass(const nicegan_gradcheck_row *row, void *rows) {
    ck_assert_msg(row->passed, "%s, order %d: %s[%ld] is %g, not %g", row->name, row->order,
                  row->variable, row->index, row->analytic, row->numeric);
    ck_assert_msg(row->checked > 2 * row->kinks, "%s is mostly kinks", row->name);
    ++*(long *)rows;
}

static long count_pieces(const Piece *piece) {
    return piece->name ? 1 + count_pieces(piece + 1) : 0;
}

START_TEST(every_op_block_and_loss_passes_to_second_order) {
    Error error;
    long rows = 0;
    ASSERT_OK(!nicegan_gradcheck(LIST("probes", "1", "threads", "1"), expect_pass, &rows, &error),
              error);
    ck_assert_int_eq(rows, 2 * (count_pieces(TAPE_OPS) + count_pieces(PIECES) + 2));
}
END_TEST

START_TEST(the_third_order_passes_too) {
    Error error;
    long rows = 0;
    const char *only = _i ? "affine" : "conv_weight_grad";
    ASSERT_OK(!nicegan_gradcheck(LIST("only", only, "order", "3", "threads", "1"), expect_pass,
                                 &rows, &error),
              error);
    ck_assert_int_eq(rows, 9);
}
END_TEST

typedef struct {
    Op op;
    const Op *original;
    double factor;
} PlantedOp;

static void wrong_backward(Node *node, Node *g, const bool *wanted, Node **grads) {
    const PlantedOp *planted = (const PlantedOp *)node->op;
    planted->original->backward(node, op_linear(g, planted->factor, 0), wanted, grads);
}

/* Whether the check passes when the rule of the piece's first op named `name` is off by `factor`.
 */
static bool passes_with(const Piece *piece, const char *name, double factor) {
    Error error;
    Settings settings = settings_with(GRADCHECK_DEFAULTS);
    Tape *tape = new_tape(DTYPE_F64, "plain", 1);
    Fixture fixture;
    fixture_open(&fixture, &settings, tape, nullptr);
    Node *y = fixture_record(&fixture, piece), *target = name ? nullptr : y;
    for (long i = 0; !target && i < tape->count; i++)
        if (strcmp(tape->nodes[i]->op->name, name) == 0)
            target = tape->nodes[i];
    ck_assert_ptr_nonnull(target);
    PlantedOp planted = {*target->op, target->op, factor};
    planted.op.backward = wrong_backward;
    target->op = &planted.op;
    y = gradcheck_scalar_of(y);
    nicegan_gradcheck_row row = {};
    ASSERT_OK(tape_hold_detached(tape, &error) &&
                  gradcheck_next_order(&y, &fixture.variables, 16, &row, &error),
              error);
    fixture_close(&fixture);
    tape_free(tape);
    return row.passed;
}

static const Piece *piece_named(const Piece *piece, const char *name) {
    return strcmp(piece->name, name) == 0 ? piece : piece_named(piece + 1, name);
}

START_TEST(a_planted_error_fails) {
    double factor = (double[]){1, 1.01, -1, NAN}[_i];
    static const char *const INSIDE_A_BLOCK[] = {"conv",     "moments", "matmul",
                                                 "upsample", "affine",  nullptr};
    for (const char *const *name = INSIDE_A_BLOCK; *name; name++)
        ck_assert_msg(passes_with(piece_named(PIECES, "g_block"), *name, factor) == (factor == 1),
                      "%s times %g", *name, factor);
    for (const Piece *piece = TAPE_OPS; piece->name; piece++)

        ck_assert_msg(passes_with(piece, nullptr, factor) == (factor == 1), "%s times %g",
                      piece->name, factor);
}
END_TEST

/* f = relu(x0) + x1^3 x2 + 1e-5 x3. `user` scales the derivatives by x1 and x3. */
static double value(const double *x, [[maybe_unused]] void *user) {
    return fmax(x[0], 0) + pow(x[1], 3) * x[2] + 1e-5 * x[3];
}

static void gradient(const double *x, double *result, void *user) {
    const double *factor = user;
    result[0] = x[0] > 0;
    result[1] = factor[0] * 3 * x[1] * x[1] * x[2];
    result[2] = pow(x[1], 3);
    result[3] = factor[1] * 1e-5;
}

static void hessian_times(const double *x, const double *v, double *result,
                          [[maybe_unused]] void *user) {
    result[0] = result[3] = 0;
    result[1] = 6 * x[1] * x[2] * v[1] + 3 * x[1] * x[1] * v[2];
    result[2] = 3 * x[1] * x[1] * v[1];
}

START_TEST(a_users_function_is_checked_and_its_kinks_counted) {
    Error error;
    nicegan_gradcheck_row row;
    double factor[] = {1, 1}, x[] = {(double)_i * 2e-7, 0.8, -1.3, 0.4}; /* on or by the corner */
    nicegan_function function = {4, value, gradient, hessian_times, factor};
    for (int order = 1; order <= 2; order++) {
        factor[0] = 1;
        ck_assert_int_eq(nicegan_gradcheck_function(&function, x, order, &row, &error), NICEGAN_OK);
        ck_assert_int_eq(row.kinks, 1);
        ck_assert_int_eq(row.checked, 3);
        factor[0] = 1.01;
        ck_assert_int_eq(nicegan_gradcheck_function(&function, x, order, &row, &error),
                         NICEGAN_DIFFERENT);
    }
    factor[0] = 1;
    factor[1] = -1;
    ck_assert_int_eq(nicegan_gradcheck_function(&function, x, 1, &row, &error), NICEGAN_DIFFERENT);
    ck_assert_int_eq(row.index, 3);
    function.hessian_times = nullptr;
    ck_assert_int_eq(nicegan_gradcheck_function(&function, x, 2, &row, &error), NICEGAN_BAD_INPUT);
}
END_TEST

/* f = user[0] + log(x0) + x1, with the first derivative times user[1]. */
static double steep_value(const double *x, void *user) {
    return ((double *)user)[0] + log(x[0]) + x[1];
}

static void steep_gradient(const double *x, double *result, void *user) {
    result[0] = ((double *)user)[1] / x[0];
    result[1] = 1;
}

START_TEST(neither_steepness_nor_a_large_value_hides_an_error) {
    static const struct {
        double offset, x, factor;
        nicegan_status status;
    } CASES[] = {{0, 1e-4, 1, NICEGAN_OK},
                 {0, 1e-4, 1.01, NICEGAN_DIFFERENT},
                 {1e3, 0.7, 1, NICEGAN_OK},
                 {1e7, 0.7, 1.01, NICEGAN_DIFFERENT},
                 {1e9, 0.7, -1, NICEGAN_DIFFERENT}};
    Error error;
    nicegan_gradcheck_row row;
    double user[] = {CASES[_i].offset, CASES[_i].factor};
    nicegan_function function = {2, steep_value, steep_gradient, nullptr, user};
    ck_assert_int_eq(
        nicegan_gradcheck_function(&function, (double[]){CASES[_i].x, 1}, 1, &row, &error),
        CASES[_i].status);
}
END_TEST

START_TEST(the_command_prints_text_and_json) {
    ck_assert_int_eq(program_run(LIST("gradcheck", "--only", "tanh")), 0);
    assert_file_contains(scratch("stdout"), "2 of 2 checks passed");
    ck_assert_int_eq(program_run(LIST("gradcheck", "--only", "tanh", "--json")), 0);
    assert_file_contains(scratch("stdout"), "\"passed\": true");
    assert_program_refuses(LIST("gradcheck", "--only", "nothing"), "no check has 'nothing'");
}
END_TEST

Suite *gradcheck_suite(void) {
    Suite *suite = suite_create("gradcheck");
    TCase *all = add_case(suite, "gradcheck");
    tcase_add_test(all, every_op_block_and_loss_passes_to_second_order);
    tcase_add_loop_test(all, the_third_order_passes_too, 0, 2);
    tcase_add_loop_test(all, a_planted_error_fails, 0, 4);
    tcase_add_loop_test(all, a_users_function_is_checked_and_its_kinks_counted, 0, 9);
    tcase_add_loop_test(all, neither_steepness_nor_a_large_value_hides_an_error, 0, 5);
    tcase_add_test(all, the_command_prints_text_and_json);
    return suite;
}
