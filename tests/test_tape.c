/* The tape: higher derivatives, errors, memory reuse, and fusion. */
#include <math.h>

#include "base/memory.h"
#include "base/random.h"

#include "oracle/pieces.h"
#include "oracle/results.h"
#include "program.h"

START_TEST(derivatives_of_any_order_are_exact) {
    Error error;
    Tape *tape = new_tape(DTYPE_F64, "plain", 1);
    Node *x = tape_constant(tape, SCALAR, 2), *y = op_multiply(op_power(x, 2), op_power(x, 3));
    static const double DERIVATIVES[] = {80, 160, 240, 240, 120, 0}; /* of x^5 at 2 */
    for (long order = 0; order < COUNT_OF(DERIVATIVES); order++) {
        tape_grad(y, &x, 1, &y);
        ASSERT_OK(tape_run(tape_keep(y)->tape, &error), error);
        ck_assert_double_eq_tol(node_scalar(y), DERIVATIVES[order], 1e-10);
    }
    tape_free(tape);
}
END_TEST

START_TEST(detached_and_unused_values_have_no_gradient) {
    Error error;
    Tape *tape = new_tape(DTYPE_F64, "plain", 1);
    Node *wrt[] = {tape_constant(tape, SCALAR, 3), tape_constant(tape, SCALAR, 5)}, *grads[2];
    tape_grad(op_multiply(wrt[0], op_detach(wrt[0])), wrt, 2, grads);
    tape_keep(grads[0]);
    ASSERT_OK(tape_run(tape, &error), error);
    ck_assert_double_eq(node_scalar(grads[0]), 3);
    ck_assert_double_eq(node_scalar(grads[1]), 0);
    tape_free(tape);
}
END_TEST

START_TEST(the_first_shape_error_sticks_until_a_reset) {
    Error error;
    Tape *tape = new_tape(DTYPE_F32, "auto", 1);
    Node *a = tape_constant(tape, SHAPE(2, 3), 1);
    Node *y = op_pool(op_tanh(op_matmul(a, false, a, false)), 1);
    tape_grad(y, &a, 1, &y);
    ASSERT_REFUSED(tape_run(tape, &error), error,
                   "matmul: the arguments do not suit the shapes [2, 3] [2, 3]");
    tape_reset(tape);
    y = tape_keep(op_linear(tape_constant(tape, SCALAR, 1), 2, 3));
    ASSERT_OK(tape_run(tape, &error), error);
    ck_assert_double_eq(node_scalar(y), 5);
    tape_free(tape);
}
END_TEST

START_TEST(a_long_chain_needs_two_buffers) {
    enum { COUNT = 1 << 16 };
    Error error;
    Tape *tape = new_tape(DTYPE_F32, "auto", 2);
    Node *y = tape_constant(tape, SHAPE(COUNT), 0);
    for (int i = 0; i < 200; i++)
        y = op_linear(y, 1, 1);
    ASSERT_OK(tape_run(tape_keep(y)->tape, &error), error);
    ck_assert_double_eq(node_scalar(y), 200);
    ck_assert_uint_lt(tape->workspace_size, 3 * sizeof(float) * COUNT);
    tape_free(tape);
}
END_TEST

/* A piece's result, gradients, and the gradients of their squares. */
static TensorSet run_piece(const Piece *piece, Dtype dtype, const char *kernels) {
    Error error;
    Settings settings = settings_with((const char *[]){"width", "19", "beta", "0.3", nullptr});
    Tape *tape = new_tape(dtype, kernels, 2);
    Fixture fixture;
    fixture_open(&fixture, &settings, tape, nullptr);
    NodeList all = {};
    Node *y = node_list_add(&all, "y", fixture_record(&fixture, piece));
    y = op_linear(y, 0.25, 0); /* where tanh saturates, its float32 slope is all rounding */
    y = op_dot(op_tanh(y), draw_normal(&fixture.draws, tape, "dy", y->shape));
    for (int order = 1; order <= 2; order++) {
        NodeList grads = node_list_grad(y, &fixture.variables);
        y = tape_constant(tape, SCALAR, 0);
        for (long i = 0; i < grads.count; i++) {
            node_list_add(&all, tape_format(tape, "%d.%s", order, grads.names[i]), grads.nodes[i]);
            y = op_add(y, op_dot(grads.nodes[i], grads.nodes[i]));
        }
    }
    node_list_keep(&all);
    TensorSet results = {};
    ASSERT_OK(tape_run(tape, &error) && results_add(&results, "", &all, &error), error);
    fixture_close(&fixture);
    tape_free(tape);
    return results;
}

static void expect_same_as_reference(const Piece *piece) {
    TensorSet want = run_piece(piece, DTYPE_F64, "plain");
    const Backend *backend = nullptr;
    for (int index = 1; (backend = backend_at(index)); index++) {
        if (!backend->runs_here())
            continue;
        TensorSet got = run_piece(piece, DTYPE_F32, backend->name);
        double gaps[3] = {}, sizes[3] = {}; /* for each order */
        for (long i = 0; i < want.count; i++)
            for (long j = 0; j < shape_count(want.tensors[i]->shape); j++) {
                int order = i ? want.tensors[i]->name[0] - '0' : 0;
                gaps[order] +=
                    pow(tensor_get(got.tensors[i], j) - tensor_get(want.tensors[i], j), 2);
                sizes[order] += pow(tensor_get(want.tensors[i], j), 2);
            }
        for (int order = 0; order < 3; order++)
            ck_assert_msg(sizes[order] > 0 && sqrt(gaps[order] / sizes[order]) < 1e-4,
                          "%s on %s, order %d: %g", piece->name, backend->name, order,
                          sqrt(gaps[order] / sizes[order]));
        tensor_set_free(&got);
    }
    tensor_set_free(&want);
}

START_TEST(fused_float32_agrees_with_float64_to_second_order) {
    for (const Piece *piece = _i ? PIECES : TAPE_OPS; piece->name; piece++)
        expect_same_as_reference(piece);
}
END_TEST

/* Known answers from the authors' Random123 library. */
START_TEST(philox_gives_the_published_values) {
    RandomBlock zeros = philox(0, 0, 0), ones = philox(~0UL, ~0UL, ~0UL);
    RandomBlock pi = philox(0x299f31d0a4093822, 0x85a308d3243f6a88, 0x0370734413198a2e);
    ck_assert_mem_eq(zeros.word, ((uint32_t[]){0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8}),
                     16);
    ck_assert_mem_eq(ones.word, ((uint32_t[]){0x408f276d, 0x41c83b0e, 0xa20bc7c6, 0x6d5451fd}), 16);
    ck_assert_mem_eq(pi.word, ((uint32_t[]){0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1}), 16);
}
END_TEST

START_TEST(normals_are_normal_and_streams_are_independent) {
    enum { COUNT = 200000 };
    static double values[4][COUNT];
    RandomStream streams[] = {random_stream(0, 0, "a"), random_stream(1, 0, "a"),
                              random_stream(0, 1, "a"), random_stream(0, 0, "b")};
    for (int i = 0; i < 4; i++)
        random_fill_normal(streams[i], 1, &(Tensor){"", DTYPE_F64, SHAPE(COUNT), values[i]},
                           &(Workers){.threads = 1 + i});
    double moments[5] = {}, products[4] = {}, unit = 1 / sqrt(COUNT);
    for (long i = 0; i < COUNT; i++) {
        for (int power = 1; power <= 4; power++)
            moments[power] += pow(values[0][i], power) / COUNT;
        for (int other = 0; other < 4; other++) /* with its own neighbour, then the other streams */
            products[other] += values[0][i] * values[other][other ? i : (i + 1) % COUNT] / COUNT;
    }
    ck_assert_double_eq_tol(moments[1], 0, 4 * unit);
    ck_assert_double_eq_tol(moments[2], 1, 4 * sqrt(2) * unit);
    ck_assert_double_eq_tol(moments[3], 0, 4 * sqrt(15) * unit);
    ck_assert_double_eq_tol(moments[4], 3, 4 * sqrt(96) * unit);
    for (int other = 0; other < 4; other++)
        ck_assert_double_eq_tol(products[other], 0, 4 * unit);
}
END_TEST

static void count_visit(const void *visits, long index, [[maybe_unused]] void *scratch) {
    (*(int *const *)visits)[index]++;
}

static void run_many_jobs(void *workers) {
    int visits[300] = {}, *job = visits;
    for (long count = 0; count <= 300; count++)
        parallel_for(workers, count_visit, &job, count, 1L << count % 16);
    long wrong = 0;
    for (long i = 0; i < 300; i++)
        wrong += visits[i] != 300 - i;
    ck_assert_int_eq(wrong, 0);
}

START_TEST(every_task_runs_once) {
    Workers workers = {.threads = _i};
    parallel_team(&workers, run_many_jobs, &workers);
}
END_TEST

Suite *tape_suite(void) {
    Suite *suite = suite_create("tape");
    TCase *all = add_case(suite, "tape");
    tcase_add_test(all, derivatives_of_any_order_are_exact);
    tcase_add_test(all, detached_and_unused_values_have_no_gradient);
    tcase_add_test(all, the_first_shape_error_sticks_until_a_reset);
    tcase_add_test(all, a_long_chain_needs_two_buffers);
    tcase_add_loop_test(all, fused_float32_agrees_with_float64_to_second_order, 0, 2);
    tcase_add_test(all, philox_gives_the_published_values);
    tcase_add_test(all, normals_are_normal_and_streams_are_independent);
    tcase_add_loop_test(all, every_task_runs_once, 1, 6);
    return suite;
}
