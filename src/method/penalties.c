#include "method/penalties.h"

#include <math.h>

#include "models/state.h"

static constexpr double PATH_DECAY = 0.99;

bool penalties_declare(const Settings *settings, TensorSet *state, Dtype dtype,
                       const TensorSet *file, Error *error) {
    static const char *const LECAM[] = {"lecam.real", "lecam.fake", "lecam.weight"};
    for (int i = 0; i < 3 && settings->lecam > 0; i++)
        if (!state_declare_scalar(state, LECAM[i], dtype, 0, file, error))
            return false;
    return settings->path_length == 0 ||
           state_declare_scalar(state, "path.mean", dtype, 0, file, error);
}

static Node *running_mean(Network *running, const char *layer, const char *part, double decay,
                          Node *value) {
    Node *buffer = network_buffer(running, layer, part, SCALAR, ZEROS);
    return network_running_mean(running, layer, part, buffer, 1 - decay, value);
}

static Node *minus_scalar(Node *rows, Node *scalar) {
    return op_subtract(rows, op_repeat(scalar, 0, rows->shape.dim[0]));
}

static Node *mean_square_above_zero(Node *x) {
    x = op_at_least(x, 0);
    return op_batch_mean(op_multiply(x, x));
}

/* The running mean of 1 corrects the anchors for their start at 0. */
Node *lecam_term(Network *running, const Settings *settings, long iteration, Node *fake_scores,
                 Node *real_scores) {
    double decay = iteration + 1 < settings->lecam_start ? 0 : settings->lecam_decay;
    Node *real = running_mean(running, "lecam", "real", decay, op_batch_mean(real_scores));
    Node *fake = running_mean(running, "lecam", "fake", decay, op_batch_mean(fake_scores));
    Node *one = tape_constant(running->tape, SCALAR, 1);
    Node *correction = op_power(running_mean(running, "lecam", "weight", decay, one), -1);
    Node *on_reals =
        mean_square_above_zero(minus_scalar(real_scores, op_detach(op_times(fake, correction))));
    Node *below =
        op_linear(minus_scalar(fake_scores, op_detach(op_times(real, correction))), -1, 0);
    return op_add(on_reals, mean_square_above_zero(below));
}

double lecam_weight(const Settings *settings, long iteration) {
    return iteration >= settings->lecam_start ? settings->lecam : 0;
}

Node *r1_gradient(Node *scores, Node *images) {
    Node *gradient = nullptr;
    tape_grad(op_sum(scores, 0), &images, 1, &gradient);
    return gradient;
}

Node *squared_norms(Node *x) {
    long rows = x->shape.dim[0];
    return op_sum(op_reshape(op_multiply(x, x), SHAPE(rows, shape_count(x->shape) / rows)), 1);
}

Node *path_lengths(const NodeList *styles, Node *images, Node *direction) {
    const long *dim = images->shape.dim;
    Node *along = op_linear(op_dot(images, direction), 1 / sqrt((double)(dim[1] * dim[2])), 0);
    NodeList grads = node_list_grad(along, styles);
    Node *total = tape_constant(images->tape, SHAPE(dim[0]), 0);
    for (long slot = 0; slot < grads.count; slot++)
        total = op_add(total, squared_norms(grads.nodes[slot]));
    return op_power(op_linear(total, 1.0 / (double)styles->count, 0), 0.5);
}

Node *path_deviations(Network *running, Node *lengths) {
    Node *mean = running_mean(running, "path", "mean", PATH_DECAY, op_batch_mean(lengths));
    Node *deviation = minus_scalar(lengths, mean);
    return op_multiply(deviation, deviation);
}
