#include "autograd/ops.h"

static Axis last_axis(Shape shape) {
    long count = shape.dim[shape.rank - 1];
    return (Axis){shape_count(shape) / count, count, 1};
}

/* `value` for each entry of the last axis of `like`. */
static Node *spread(Node *value, const Node *like) {
    return op_repeat(value, like->shape.rank - 1, last_axis(like->shape).count);
}

static void forward_softmax(const Kernels *kernels, const Workers *workers, const Node *node) {
    kernels->softmax(workers, node->in[0]->data, last_axis(node->shape), node->data, nullptr);
}

/* dx = y (g - the sum of g y) */
static void backward_softmax(Node *y, Node *g, [[maybe_unused]] const bool *wanted, Node **grads) {
    Node *mean = op_sum(op_multiply(g, y), y->shape.rank - 1);
    grads[0] = op_multiply(y, op_add(g, spread(op_linear(mean, -1, 0), y)));
}

static const Op SOFTMAX = {
    .name = "softmax", .forward = forward_softmax, .backward = backward_softmax};

Node *op_softmax(Node *x) {
    return tape_record(x->tape, x->shape.rank > 0,
                       (Node){.op = &SOFTMAX, .in = {x}, .shape = x->shape});
}

static void forward_log_sum(const Kernels *kernels, const Workers *workers, const Node *node) {
    const Node *x = node->in[0];
    kernels->softmax(workers, x->data, last_axis(x->shape), nullptr, node->data);
}

static void backward_log_sum(Node *node, Node *g, [[maybe_unused]] const bool *wanted,
                             Node **grads) {
    Node *weights = op_softmax(node->in[0]);
    grads[0] = op_multiply(weights, spread(g, node->in[0]));
}

static const Op LOG_SUM_EXP = {
    .name = "log_sum_exp", .forward = forward_log_sum, .backward = backward_log_sum};

Node *op_log_sum_exp(Node *x) {
    Shape shape = x->shape;
    shape.rank -= shape.rank > 0;
    return tape_record(x->tape, x->shape.rank > 0,
                       (Node){.op = &LOG_SUM_EXP, .in = {x}, .shape = shape});
}
