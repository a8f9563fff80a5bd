#include "autograd/ops.h"

/* The rows (0) or columns (1) of x's matrices. */
static long side(const Node *x, int which) {
    return x->shape.dim[(x->shape.rank == 3) + which];
}

static void forward_matmul(const Kernels *kernels, const Workers *workers, const Node *node) {
    bool transpose_a = node->matmul.transpose_a;
    kernels->matmul(workers,
                    &(Matmul){node->in[0]->data, node->in[1]->data, node->data,
                              node->shape.rank == 3 ? node->shape.dim[0] : 1, side(node, 0),
                              side(node, 1), side(node->in[0], !transpose_a), transpose_a,
                              node->matmul.transpose_b});
}

/* For y = a b: da = g b' and db = a' g, each transposed if its operand was. */
static void backward_matmul(Node *node, Node *g, const bool *wanted, Node **grads) {
    Node *a = node->in[0], *b = node->in[1];
    bool a_turned = node->matmul.transpose_a, b_turned = node->matmul.transpose_b;
    if (wanted[0])
        grads[0] = a_turned ? op_matmul(b, b_turned, g, true) : op_matmul(g, false, b, !b_turned);
    if (wanted[1])
        grads[1] = b_turned ? op_matmul(g, true, a, a_turned) : op_matmul(a, !a_turned, g, false);
}

static const Op MATMUL = {.name = "matmul", .forward = forward_matmul, .backward = backward_matmul};

Node *op_matmul(Node *a, bool transpose_a, Node *b, bool transpose_b) {
    bool stacked = a->shape.rank == 3;
    bool fits = a->shape.rank == b->shape.rank && side(a, !transpose_a) == side(b, transpose_b) &&
                (stacked ? a->shape.dim[0] == b->shape.dim[0] : a->shape.rank == 2);
    long m = side(a, transpose_a), n = side(b, !transpose_b);
    return tape_record(a->tape, fits,
                       (Node){.op = &MATMUL,
                              .in = {a, b},
                              .shape = stacked ? SHAPE(a->shape.dim[0], m, n) : SHAPE(m, n),
                              .matmul = {transpose_a, transpose_b}});
}
