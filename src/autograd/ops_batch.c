/* Ops over the whole batch, of which a rank may hold only a share. A gradient on this tape is that
 * of the sum of all ranks' y, so the sum over ranks is its own adjoint. */
#include <string.h>

#include "autograd/ops.h"

static void forward_sum_ranks([[maybe_unused]] const Kernels *kernels,
                              [[maybe_unused]] const Workers *workers, const Node *node) {
    Tensor sum = node_tensor(node);
    memcpy(sum.data, node->in[0]->data, tensor_bytes(&sum));
    group_sum(node->tape->group, &sum);
}

static void backward_sum_ranks([[maybe_unused]] Node *node, Node *g,
                               [[maybe_unused]] const bool *wanted, Node **grads) {
    grads[0] = op_sum_ranks(g);
}

static const Op SUM_RANKS = {
    .name = "sum_ranks", .forward = forward_sum_ranks, .backward = backward_sum_ranks};

Node *op_sum_ranks(Node *x) {
    if (x->tape->group.size == 1)
        return x;
    return tape_record(x->tape, true, (Node){.op = &SUM_RANKS, .in = {x}, .shape = x->shape});
}

Node *op_batch_mean(Node *x) {
    Share share = node_share(x);
    long rows = x->shape.dim[0] * share.total / share.count;
    return op_linear(op_sum_ranks(op_sum(x, 0)), 1.0 / (double)rows, 0);
}

Node *op_whole_batch(Node *x) {
    Share share = node_share(x);
    return share.count == share.total ? x : op_sum_ranks(op_pad(x, 0, share.first, share.total));
}
