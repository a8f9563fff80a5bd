/* Ops in which each element stands alone, and the dot product that is their adjoint. */
#include "autograd/operands.h"

static void run_map(const Kernels *kernels, const Workers *workers, const Node *node,
                    MapFunction function) {
    kernels->map(workers, &(Map){function, node->map.p, node->map.q, node->in[0]->data,
                                 node->in[1] ? node->in[1]->data : nullptr, node->data,
                                 shape_count(node->shape)});
}

#define MAP_FORWARD(name, function)                                                                \
    static void name(const Kernels *kernels, const Workers *workers, const Node *node) {           \
        run_map(kernels, workers, node, function);                                                 \
    }

/* An op of one input, whose backward rule is the expression `gradient` in x, y and g. */
#define UNARY_OP(OP, text, function, gradient)                                                     \
    MAP_FORWARD(forward_##OP, function)                                                            \
    static void backward_##OP(Node *y, Node *g, [[maybe_unused]] const bool *wanted,               \
                              Node **grads) {                                                      \
        [[maybe_unused]] Node *x = y->in[0];                                                       \
        grads[0] = (gradient);                                                                     \
    }                                                                                              \
    static const Op OP = {.name = (text), .forward = forward_##OP, .backward = backward_##OP}

static Node *unary(const Op *op, Node *x, double p, double q) {
    return tape_record(x->tape, true,
                       (Node){.op = op, .in = {x}, .shape = x->shape, .map = {p, q}});
}

static Node *binary(const Op *op, Node *a, Node *b) {
    if (a->shape.rank > 0 && b->shape.rank > 0) {
        if (a->shape.dim[0] < b->shape.dim[0])
            a = op_repeat_rows(a, b->shape.dim[0]);
        else
            b = op_repeat_rows(b, a->shape.dim[0]);
    }
    return tape_record(a->tape, shape_equal(a->shape, b->shape),
                       (Node){.op = op, .in = {a, b}, .shape = a->shape});
}

static void forward_add(const Kernels *kernels, const Workers *workers, const Node *node) {
    const Node *first = node->in[0];
    Source b = source_of(node->in[1]);
    if (first->plan.fused == FUSE_INTO_SUM) {
        first->op->forward_sum(kernels, workers, first, (Sum){&b, nullptr, node->data});
        return;
    }
    Source a = source_of(first);
    if (first->plan.fused && first->in[0]->plan.fused)
        first->in[0]->op->forward_sum(kernels, workers, first->in[0], (Sum){&b, &a, node->data});
    else if (a.kind == SOURCE_STORED && b.kind == SOURCE_STORED)
        run_map(kernels, workers, node, MAP_ADD);
    else
        kernels->add(workers, &a, &b, node->data);
}

static void backward_add([[maybe_unused]] Node *node, Node *g, [[maybe_unused]] const bool *wanted,
                         Node **grads) {
    grads[0] = grads[1] = g;
}

static ScratchSize add_scratch(const Kernels *kernels, const Node *node) {
    bool fused = node->in[0]->plan.fused || node->in[1]->plan.fused;
    return fused ? source_scratch(kernels, node) : (ScratchSize){0, 0};
}

static const Op ADD = {.name = "add",
                       .forward = forward_add,
                       .backward = backward_add,
                       .scratch = add_scratch,
                       .accepts = {FUSE_AS_SOURCE | FUSE_INTO_SUM, FUSE_AS_SOURCE}};

Node *op_add(Node *a, Node *b) {
    return binary(&ADD, a, b);
}

Node *op_subtract(Node *a, Node *b) {
    return op_add(a, op_linear(b, -1, 0));
}

MAP_FORWARD(forward_multiply, MAP_MULTIPLY)

static void backward_multiply(Node *node, Node *g, const bool *wanted, Node **grads) {
    for (int i = 0; i < 2; i++)
        if (wanted[i])
            grads[i] = op_multiply(g, node->in[1 - i]);
}

static const Op MULTIPLY = {
    .name = "multiply", .forward = forward_multiply, .backward = backward_multiply};

Node *op_multiply(Node *a, Node *b) {
    return binary(&MULTIPLY, a, b);
}

MAP_FORWARD(forward_times, MAP_TIMES)

static void backward_times(Node *node, Node *g, const bool *wanted, Node **grads) {
    if (wanted[0])
        grads[0] = op_times(g, node->in[1]);
    if (wanted[1])
        grads[1] = op_reshape(op_dot(g, node->in[0]), node->in[1]->shape);
}

static const Op TIMES = {.name = "times", .forward = forward_times, .backward = backward_times};

Node *op_times(Node *x, Node *factor) {
    return tape_record(x->tape, shape_count(factor->shape) == 1,
                       (Node){.op = &TIMES, .in = {x, factor}, .shape = x->shape});
}

static void forward_dot(const Kernels *kernels, const Workers *workers, const Node *node) {
    kernels->dot(workers, node->in[0]->data, node->in[1]->data, shape_count(node->in[0]->shape),
                 node->data);
}

static void backward_dot(Node *node, Node *g, const bool *wanted, Node **grads) {
    for (int i = 0; i < 2; i++)
        if (wanted[i])
            grads[i] = op_times(node->in[1 - i], g);
}

static const Op DOT = {.name = "dot", .forward = forward_dot, .backward = backward_dot};

Node *op_dot(Node *a, Node *b) {
    return tape_record(a->tape, shape_equal(a->shape, b->shape),
                       (Node){.op = &DOT, .in = {a, b}, .shape = SCALAR});
}

UNARY_OP(LINEAR, "linear", MAP_LINEAR, op_linear(g, y->map.p, 0));

Node *op_linear(Node *x, double factor, double offset) {
    return unary(&LINEAR, x, factor, offset);
}

/* The chain ends at x^0, so that higher derivatives of x^2 stay finite at 0. */
UNARY_OP(POWER, "power", MAP_POWER,
         y->map.p == 0 ? nullptr
                       : op_multiply(g, op_linear(op_power(x, y->map.p - 1), y->map.p, 0)));

Node *op_power(Node *x, double exponent) {
    return unary(&POWER, x, exponent, 0);
}

UNARY_OP(AT_LEAST, "at_least", MAP_AT_LEAST, op_multiply(g, op_step(x, y->map.p, 0)));

Node *op_at_least(Node *x, double floor) {
    return unary(&AT_LEAST, x, floor, 0);
}

MAP_FORWARD(forward_step, MAP_STEP)
static const Op STEP = {.name = "step", .forward = forward_step};

Node *op_step(Node *x, double threshold, double below) {
    return unary(&STEP, x, threshold, below);
}

UNARY_OP(TANH, "tanh", MAP_TANH, op_multiply(g, op_linear(op_multiply(y, y), -1, 1)));

Node *op_tanh(Node *x) {
    return unary(&TANH, x, 0, 0);
}

UNARY_OP(SIGMOID, "sigmoid", MAP_SIGMOID, op_multiply(g, op_multiply(y, op_linear(y, -1, 1))));

Node *op_sigmoid(Node *x) {
    return unary(&SIGMOID, x, 0, 0);
}

UNARY_OP(SOFTPLUS, "softplus", MAP_SOFTPLUS, op_multiply(g, op_sigmoid(x)));

Node *op_softplus(Node *x) {
    return unary(&SOFTPLUS, x, 0, 0);
}
