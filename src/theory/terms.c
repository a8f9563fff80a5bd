/* With D_u the derivative along u, each term is a sum over rows of directions (u, v):
 *
 *     Q: D_v D_u h     S1: |D_u f|^2     S2: |D_v D_u f|^2     S3: D_u f . D_v D_v D_u f
 *
 * Q and S1 take u = v = each axis, and S2 and S3 each pair of axes. If u and v hold independent
 * random signs, the cross terms cancel on average and a single row is an unbiased estimate. */
#include "theory/terms.h"

#include "base/memory.h"

typedef enum { EACH_AXIS, EACH_PAIR, RANDOM_SIGNS } Directions;

/* Each row's derivative along that row of `direction`. The pullback of y is linear in its
 * cotangent, so differentiating it once more gives the forward derivative of all outputs at once.
 */
static Node *along(Node *y, Node *z, Node *direction) {
    Node *cotangent = tape_constant(y->tape, y->shape, 0), *pullback = nullptr,
         *derivative = nullptr;
    tape_grad(op_dot(y, cotangent), &z, 1, &pullback);
    tape_grad(op_dot(pullback, direction), &cotangent, 1, &derivative);
    return derivative;
}

static Node *feature_products(Node *a, Node *b) {
    return op_sum(op_slice(op_multiply(a, b), 1, 1, a->shape.dim[1] - 1), 1);
}

static void record_rows(const Subject *subject, Points point, Node *u, Node *v, Term last,
                        Node **rows) {
    Node *z = tape_constant(u->tape, u->shape, 1);
    Node *first = along(subject->record(subject, point, z), z, u), *second = along(first, z, v);
    rows[TERM_Q] = op_slice(second, 1, 0, 1);
    rows[TERM_S1] = feature_products(first, first);
    rows[TERM_S2] = feature_products(second, second);
    if (last == TERM_S3)
        rows[TERM_S3] = feature_products(first, along(second, z, v));
}

/* Rows from `first` on of u (side 0) or v (side 1). */
static void fill_directions(Node *node, int side, Directions kind, RandomStream stream,
                            long first) {
    Tensor values = node_tensor(node);
    long length = node->shape.dim[1];
    for (long i = 0, count = shape_count(node->shape); i < count; i++) {
        long row = first + i / length, k = i % length;
        long axis = kind == EACH_PAIR && side ? row / length : row % length;
        long entry = kind == RANDOM_SIGNS
                         ? 2 * random_below(stream, 2 * (row * length + k) + side, 2) - 1
                         : k == axis;
        tensor_put(&values, i, (double)entry);
    }
}

/* Computes the terms from `first` to `last` in one pass. */
static bool sum_rows(const Subject *subject, Points point, Directions kind, Term first, Term last,
                     Terms *terms, Error *error) {
    long length = subject->multipliers;
    long total = kind == EACH_AXIS ? length : kind == EACH_PAIR ? length * length : subject->draws;
    long batch = min_long(subject->batch, total);
    RandomStream stream = subject_stream(subject, point, "directions");
    stream.step += last; /* so that the errors of S2 and S3 are independent */
    Tape *tape = subject->fast_tape;
    tape_reset(tape);
    Node *u = tape_input(tape, SHAPE(batch, length)), *v = tape_input(tape, u->shape);
    Node *rows[TERM_COUNT] = {nullptr};
    record_rows(subject, point, u, v, last, rows);
    for (Term term = first; term <= last; term++)
        tape_keep(rows[term]);
    if (!tape_check(tape, error))
        return false;

    Tally tallies[TERM_COUNT] = {{0}};
    for (long start = 0; start < total; start += batch) {
        fill_directions(u, 0, kind, stream, start);
        fill_directions(v, 1, kind, stream, start);
        if (!tape_run(tape, error))
            return false;
        for (Term term = first; term <= last; term++) {
            Tensor values = node_tensor(rows[term]);
            for (long i = 0; i < min_long(batch, total - start); i++)
                tally_add(&tallies[term], tensor_get(&values, i));
        }
    }
    for (Term term = first; term <= last; term++)
        terms->of[term] = kind == RANDOM_SIGNS ? tally_mean(tallies[term])
                                               : exactly(tallies[term].mean * (double)total);
    return true;
}

bool terms_compute(const Subject *subject, Points point, Terms *terms, Error *error) {
    bool few = subject->multipliers * subject->multipliers <= subject->draws;
    Directions pairs = few ? EACH_PAIR : RANDOM_SIGNS;
    terms->of[TERM_S3] = exactly(0); /* if kinked: linear in each multiplier, almost everywhere */
    return sum_rows(subject, point, EACH_AXIS, TERM_Q, TERM_S1, terms, error) &&
           sum_rows(subject, point, pairs, TERM_S2, TERM_S2, terms, error) &&
           (subject->smoothness == KINKED ||
            sum_rows(subject, point, pairs, TERM_S3, TERM_S3, terms, error));
}
