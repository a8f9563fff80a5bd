#include "method/losses.h"

/* log(1 + the sum of exp(x) where `chosen` is 1), for each row. */
static Node *log_one_plus_sum(Node *x, Node *chosen) {
    static constexpr double ABSENT = -1e30;
    Node *kept = op_add(x, op_linear(op_linear(chosen, -1, 1), ABSENT, 0));
    return op_log_sum_exp(op_pad(kept, 1, 0, x->shape.dim[1] + 1));
}

/* Raises the positive logits and lowers the rest. Positive are the class and "real" or, with no
 * labels, "fake" alone. */
static Node *omni(Node *logits, Node *labels) {
    long rows = logits->shape.dim[0], count = logits->shape.dim[1];
    Node *one = tape_constant(logits->tape, SHAPE(rows, 1), 1);
    Node *positive =
        labels ? op_pad(op_concat(labels, one, 1), 1, 0, count) : op_pad(one, 1, count - 1, count);
    Node *of_negatives = log_one_plus_sum(logits, op_linear(positive, -1, 1));
    return op_add(of_negatives, log_one_plus_sum(op_linear(logits, -1, 0), positive));
}

/* The cost of images that should pass for real ones of `labels`, or else for fakes, with none. */
static Node *cost(LossKind kind, Node *logits, Node *labels, bool as_real) {
    double sign = as_real ? -1 : 1;
    if (kind == LOSS_OMNI)
        return op_batch_mean(omni(logits, labels));
    return op_batch_mean(kind == LOSS_HINGE ? op_at_least(op_linear(logits, sign, 1), 0)
                                            : op_softplus(op_linear(logits, sign, 0)));
}

Node *discriminator_loss(LossKind kind, Node *fake_logits, Node *real_logits, Node *real_labels) {
    Node *on_fakes = cost(kind, fake_logits, nullptr, false);
    return op_add(on_fakes, cost(kind, real_logits, real_labels, true));
}

Node *generator_loss(LossKind kind, Node *logits, Node *labels) {
    return kind == LOSS_HINGE ? op_linear(op_batch_mean(logits), -1, 0)
                              : cost(kind, logits, labels, true);
}
