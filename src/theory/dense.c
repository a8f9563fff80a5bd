#include "theory/dense.h"

static Node *activate(nicegan_activation activation, Node *x) {
    switch (activation) {
    case NICEGAN_TANH: return op_tanh(x);
    case NICEGAN_SOFTPLUS: return op_softplus(x);
    case NICEGAN_RELU: return op_at_least(x, 0);
    default: return op_multiply(x, x);
    }
}

static nicegan_matrix bias_of(const nicegan_dense *network, long layer) {
    return (nicegan_matrix){1, network->weights[layer].rows,
                            network->biases ? network->biases[layer] : nullptr};
}

Node *dense_apply(const nicegan_dense *network, Node *const *weights, Node *x) {
    for (long i = 0; i < network->layers; i++) {
        x = op_matmul(i ? activate(network->activation, x) : x, false, weights[i], true);
        Tensor bias = matrix_tensor("bias", bias_of(network, i));
        if (bias.data)
            x = op_add(x, tape_copy(x->tape, &bias));
    }
    return op_concat(op_matmul(x, false, weights[network->layers], true), x, 1);
}

static Node *record(const Subject *subject, Points points, Node *z) {
    Node *weights[MAX_LAYERS] = {nullptr};
    for (long i = 0; i < subject->layer_count; i++)
        weights[i] = tape_copy(z->tape, &subject->layers[i].weight);
    return dense_apply(&((const Dense *)subject)->network, weights,
                       op_multiply(z, points_record(z->tape, points)));
}

static bool add_layer(Subject *subject, const char *name, nicegan_matrix weight, long inputs,
                      Error *error) {
    subject->layers[subject->layer_count++].weight = matrix_tensor(name, weight);
    return matrix_check(name, weight, inputs, error);
}

static bool add_layers(Subject *subject, const nicegan_dense *network, Error *error) {
    subject->multipliers = subject->features = network->weights[0].columns;
    for (long i = 0; i < network->layers; i++) {
        nicegan_matrix bias = bias_of(network, i);
        if (!add_layer(subject, "weights", network->weights[i], subject->features, error) ||
            (bias.values && !matrix_check("biases", bias, bias.columns, error)))
            return false;
        subject->features = network->weights[i].rows;
    }
    return add_layer(subject, "head", (nicegan_matrix){1, subject->features, network->head},
                     subject->features, error);
}

static bool add_points(Points *points, const char *name, nicegan_matrix matrix, long inputs,
                       bool needed, Error *error) {
    points->values = matrix_tensor(name, matrix);
    return (!needed && matrix.rows == 0) || matrix_check(name, matrix, inputs, error);
}

static Smoothness smoothness_of(const nicegan_dense *network) {
    if (network->layers == 1 || (network->layers == 2 && network->activation == NICEGAN_SQUARE))
        return QUADRATIC;
    return network->activation == NICEGAN_RELU ? KINKED : SMOOTH;
}

bool dense_open(Dense *dense, const nicegan_dense *network, Tape *tape, Error *error) {
    if (network->layers < 1 || network->layers >= MAX_LAYERS || !network->weights)
        return FAIL_INPUT(error, "a network needs the weights of 1 to %d layers", MAX_LAYERS - 1);
    if ((unsigned)network->activation > NICEGAN_SQUARE)
        return FAIL_INPUT(error, "there is no activation %d", (int)network->activation);
    *dense = (Dense){{.record = record,
                      .smoothness = smoothness_of(network),
                      .tape = tape,
                      .fast_tape = tape,
                      .batch = DENSE_BATCH,
                      .draws = DENSE_DRAWS},
                     *network};
    Subject *subject = &dense->subject;
    long inputs = network->weights[0].columns;
    return add_layers(subject, network, error) &&
           add_points(&subject->seen, "seen", network->seen, inputs, true, error) &&
           add_points(&subject->unseen, "unseen", network->unseen, inputs, false, error) &&
           add_points(&subject->fake, "fake", network->fake, inputs, false, error);
}
