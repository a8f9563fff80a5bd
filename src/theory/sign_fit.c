#include "theory/sign_fit.h"

#include <stdlib.h>

#include "base/memory.h"

enum { SIGN_DRAWS = 16, STEPS = 200, SQUARINGS = 8 };
static constexpr double FIRST_RATE = 0.3;  /* as shares of a weight's size */
static constexpr double LAST_RATE = 0.003; /* as shares of a weight's size */

Node *row_lengths(Node *x) {
    long rows = x->shape.dim[0];
    Node *squares = op_reshape(op_multiply(x, x), SHAPE(rows, shape_count(x->shape) / rows));
    return op_power(op_sum(squares, 1), 0.5);
}

/* (sum_i sigma_i^p)^(1/p) for p = 2^(SQUARINGS + 1), by squaring W'W. It is smooth, and exceeds the
 * largest singular value by a factor of at most rank^(1/p), so dividing by it is always enough. */
static Node *spectral_bound(Node *w) {
    bool tall = w->shape.dim[0] > w->shape.dim[1];
    Node *gram = op_matmul(w, tall, w, !tall), *bound = tape_constant(w->tape, SCALAR, 1);
    for (int i = 0; i < SQUARINGS; i++) {
        Node *square = op_dot(gram, gram);
        bound = op_multiply(bound, op_power(square, ldexp(0.25, -i)));
        gram = op_times(op_matmul(gram, false, gram, false), op_power(square, -1));
    }
    return bound;
}

/* Scales `raw` until the tighter of the two constraints holds with equality. */
static Node *constrained(Node *raw, double k, double b) {
    Node *by_k = op_linear(spectral_bound(raw), 1 / k, 0);
    Node *by_b = op_linear(op_sum(row_lengths(raw), 0), 1 / b, 0);
    Node *larger = op_add(by_k, op_at_least(op_subtract(by_b, by_k), 0));
    return op_times(raw, op_power(larger, -1));
}

/* The raw weight after a step of length rate * |raw| along its gradient. */
static Node *ascended(Node *raw, Node *gradient, Node *rate) {
    Node *inverse = op_power(op_linear(op_dot(gradient, gradient), 1, 1e-200), -1);
    Node *length = op_multiply(rate, op_power(op_multiply(op_dot(raw, raw), inverse), 0.5));
    return op_add(raw, op_times(gradient, length));
}

bool sign_fit(const Subject *subject, const nicegan_dense *network, const Norms *norms,
              const double *signs, RandomStream start, double *best, Error *error) {
    Tape *tape = subject->tape;
    long n = points_count(subject->seen), layers = subject->layer_count;
    Node *raw[MAX_LAYERS] = {nullptr}, *weights[MAX_LAYERS] = {nullptr},
         *next[MAX_LAYERS] = {nullptr};
    tape_reset(tape);
    for (long i = 0; i < layers; i++) {
        raw[i] = tape_input(tape, subject->layers[i].weight.shape);
        weights[i] = constrained(raw[i], norms->k[i], norms->b[i]);
    }
    nicegan_dense unbiased = *network;
    unbiased.biases = nullptr;
    Node *h =
        op_slice(dense_apply(&unbiased, weights, points_record(tape, subject->seen)), 1, 0, 1);
    Tensor column = matrix_tensor("signs", (nicegan_matrix){n, 1, signs});
    Node *sum = tape_keep(op_dot(h, tape_borrow(tape, &column))), *rate = tape_input(tape, SCALAR);
    tape_grad(op_multiply(sum, sum), raw, layers, next); /* -h is in the class whenever h is */
    for (long i = 0; i < layers; i++)
        next[i] = tape_keep(ascended(raw[i], next[i], rate));
    if (!tape_check(tape, error))
        return false;

    for (long i = 0; i < layers; i++, start.step++) {
        Tensor values = node_tensor(raw[i]);
        random_fill_normal(start, 1, &values, &tape->workers);
    }
    *best = 0;
    for (int step = 0; step < STEPS; step++) {
        *(double *)rate->data = FIRST_RATE * pow(LAST_RATE / FIRST_RATE, (double)step / STEPS);
        if (!tape_run(tape, error))
            return false;
        *best = fmax(*best, fabs(node_scalar(sum)) / (double)n);
        for (long i = 0; i < layers; i++) {
            Tensor to = node_tensor(raw[i]), from = node_tensor(next[i]);
            tensor_copy(&to, &from);
        }
    }
    return true;
}

bool sign_fit_mean(const Subject *subject, const nicegan_dense *network, const Norms *norms,
                   Estimate *mean, Error *error) {
    long n = points_count(subject->seen);
    double *signs = memory_new(n, sizeof(double), error);
    Tally tally = {};
    bool done = signs != nullptr;
    for (long draw = 0; done && draw < SIGN_DRAWS; draw++) {
        RandomStream stream = random_stream(subject->seed, draw, "signs");
        for (long i = 0; i < n; i++)
            signs[i] = random_below(stream, i, 2) ? 1 : -1;
        double best = 0;
        done = sign_fit(subject, network, norms, signs,
                        random_stream(subject->seed, draw * MAX_LAYERS, "start"), &best, error);
        tally_add(&tally, best);
    }
    free(signs);
    *mean = tally_mean(tally);
    return done;
}
