/* Reverse-mode differentiation: walk the tape backwards, recording each op's backward rule. */
#include "autograd/ops.h"

/* Marks the nodes up to y whose value changes with one of `wrt`. */
static void mark_dependents(const Node *y, Node *const *wrt, long count, bool *depends) {
    for (long i = 0; i < count; i++)
        depends[wrt[i]->index] = true;
    for (long index = 0; index <= y->index; index++) {
        const Node *node = y->tape->nodes[index];
        for (int i = 0; i < MAX_INPUTS && node->op->backward; i++)
            depends[index] |= node->in[i] && depends[node->in[i]->index];
    }
}

static void pass_back(Node *node, const bool *depends, Node **total) {
    bool wanted[MAX_INPUTS], any = false;
    for (int i = 0; i < MAX_INPUTS; i++) {
        wanted[i] = node->in[i] && depends[node->in[i]->index];
        any |= wanted[i];
    }
    if (!any || !node->op->backward)
        return;
    Node *grads[MAX_INPUTS] = {nullptr};
    node->tape->layer = node->layer;
    node->op->backward(node, total[node->index], wanted, grads);
    for (int i = 0; i < MAX_INPUTS; i++)
        if (wanted[i] && grads[i]) {
            Node **sum = &total[node->in[i]->index];
            *sum = *sum ? op_add(grads[i], *sum) : grads[i];
        }
}

void tape_grad(Node *y, Node *const *wrt, long count, Node **grads) {
    Tape *tape = y->tape;
    const char *layer = tape->layer;
    Node *seed = op_reshape(tape_constant(tape, SCALAR, 1), y->shape);
    bool *depends = tape_take(tape, tape->count, sizeof(bool));
    Node **total = tape_take(tape, tape->count, sizeof(Node *));
    if (total) {
        mark_dependents(y, wrt, count, depends);
        total[y->index] = seed;
        for (long index = y->index; index >= 0; index--)
            if (total[index])
                pass_back(tape->nodes[index], depends, total);
    }
    tape->layer = layer;
    for (long i = 0; i < count; i++) {
        Node *grad = total ? total[wrt[i]->index] : nullptr;
        grads[i] = grad ? grad : tape_constant(tape, wrt[i]->shape, 0);
    }
}
