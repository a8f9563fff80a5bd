#include "models/layers.h"

#include <math.h>

static constexpr double NORM_EPSILON = 1e-5;

static Node *weight_for(Network *net, const char *name, Shape shape) {
    bool orthogonal = net->shape->weights == WEIGHTS_ORTHO;
    return network_parameter(net, name, "weight", shape,
                             orthogonal ? (Init){INIT_ORTHOGONAL, 1} : (Init){INIT_NORMAL, 0.02});
}

/* x / max(|x|, epsilon), as a constant. */
static Node *direction(Node *x, double epsilon) {
    Node *square = op_at_least(op_dot(x, x), epsilon * epsilon);
    return op_detach(op_times(x, op_power(square, -0.5)));
}

/* W / sigma, after one power iteration on W as out x rest. Gradients pass through sigma = u' W v,
 * but not through u and v. */
static Node *spectral_weight(Network *net, const char *name, Shape shape) {
    network_begin_layer(net, name);
    long rows = shape.dim[0];
    Node *weight = weight_for(net, name, shape);
    Node *matrix = op_reshape(weight, SHAPE(rows, shape_count(shape) / rows));
    Node *u = network_buffer(net, name, "u0", SHAPE(1, rows), STANDARD_NORMAL);
    Node *v = direction(op_matmul(u, false, matrix, false), net->shape->spectral_epsilon);
    Node *image = op_matmul(v, false, matrix, true);
    u = direction(image, net->shape->spectral_epsilon);
    if (net->mode == MODE_TRAINING)
        network_update(net, name, "u0", u);
    Node *sigma = op_dot(u, image);
    node_list_add(&net->outputs, tape_format(net->tape, "sigma.%s", net->tape->layer), sigma);
    return op_times(weight, op_power(sigma, -1));
}

static Node *conv_weight(Network *net, const char *name, const Node *x, long outputs, int kernel) {
    return spectral_weight(net, name, SHAPE(outputs, x->shape.dim[3], kernel, kernel));
}

static Node *bias_for(Network *net, const char *name, long outputs, long fan_in) {
    return network_parameter(net, name, "bias", SHAPE(outputs),
                             (Init){INIT_UNIFORM, 1 / sqrt((double)fan_in)});
}

ConvForm layer_conv_form(int kernel, Resample resample) {
    return (ConvForm){
        .kernel = kernel, .resample = resample, .gain = resample == RESAMPLE_DOWN ? 0.25 : 1};
}

Node *layer_conv(Network *net, const char *name, Node *x, long outputs, int kernel,
                 Resample resample) {
    Node *weight = conv_weight(net, name, x, outputs, kernel);
    Node *bias = bias_for(net, name, outputs, x->shape.dim[3] * kernel * kernel);
    return op_conv(x, weight, bias, layer_conv_form(kernel, resample));
}

static Node *spectral_product(Network *net, const char *name, Node *x, long outputs) {
    return op_matmul(x, false, spectral_weight(net, name, SHAPE(outputs, x->shape.dim[1])), true);
}

Node *layer_linear(Network *net, const char *name, Node *x, long outputs) {
    Node *product = spectral_product(net, name, x, outputs);
    return op_affine(product, nullptr, bias_for(net, name, outputs, x->shape.dim[1]),
                     NO_ACTIVATION);
}

Node *layer_table(Network *net, const char *name, Node *labels, long outputs) {
    return op_matmul(labels, false, weight_for(net, name, SHAPE(labels->shape.dim[1], outputs)),
                     false);
}

Node *layer_embedding(Network *net, const char *name, Node *labels, long outputs) {
    return op_matmul(labels, false,
                     spectral_weight(net, name, SHAPE(labels->shape.dim[1], outputs)), false);
}

static Node *projection(Network *net, const char *name, const char *part, Node *x, long outputs) {
    name = tape_format(net->tape, "%s.%s", name, part);
    return op_conv(x, conv_weight(net, name, x, outputs, 1), nullptr,
                   layer_conv_form(1, RESAMPLE_NONE));
}

/* N x pixels x C */
static Node *as_tokens(Node *x) {
    const long *dim = x->shape.dim;
    return op_reshape(x, SHAPE(dim[0], dim[1] * dim[2], dim[3]));
}

/* x + gamma * o(softmax(theta phi') g), with phi and g max-pooled. */
Node *layer_attention(Network *net, const char *name, Node *x) {
    const long *dim = x->shape.dim;
    Node *queries = as_tokens(projection(net, name, "theta", x, dim[3] / 8));
    Node *keys = as_tokens(op_max_pool(projection(net, name, "phi", x, dim[3] / 8)));
    Node *values = as_tokens(op_max_pool(projection(net, name, "g", x, dim[3] / 2)));
    Node *mixed =
        op_matmul(op_softmax(op_matmul(queries, false, keys, true)), false, values, false);
    mixed = projection(net, name, "o", op_reshape(mixed, SHAPE(dim[0], dim[1], dim[2], dim[3] / 2)),
                       dim[3]);
    Node *gamma = op_repeat(network_parameter(net, name, "gamma", SCALAR, ZEROS), 0, dim[3]);
    return op_add(op_affine(mixed, gamma, nullptr, NO_ACTIVATION), x);
}

static Node *stored_statistic(Network *net, const char *name, const char *part, long channels,
                              Init init, Node *batch_value) {
    Node *stored = network_buffer(net, name, part, SHAPE(channels), init);
    if (batch_value)
        network_running_mean(net, name, part, stored, net->momentum, batch_value);
    return stored;
}

/* The variance over the batch is the mean of each image's own, plus the variance of their means. */
static Moments batch_moments(Node *x) {
    Moments image = op_pixel_moments(x);
    Node *mean = op_batch_mean(image.mean);
    Node *offset = op_affine(image.mean, nullptr, op_linear(mean, -1, 0), NO_ACTIVATION);
    return (Moments){mean, op_batch_mean(op_add(image.variance, op_multiply(offset, offset)))};
}

/* Normalising divides the variance by the count; the stored variance divides by count - 1. */
static Moments statistics(Network *net, const char *name, Node *x) {
    long channels = x->shape.dim[3];
    double count = (double)(node_share(x).total * x->shape.dim[1] * x->shape.dim[2]);
    Moments batch = net->mode == MODE_SAMPLING ? (Moments){nullptr, nullptr} : batch_moments(x);
    Node *unbiased = batch.variance ? op_linear(batch.variance, count / (count - 1), 0) : nullptr;
    Node *mean = stored_statistic(net, name, "stored_mean", channels, ZEROS, batch.mean);
    Node *variance = stored_statistic(net, name, "stored_var", channels, ONES, unbiased);
    return batch.mean ? batch : (Moments){mean, variance};
}

/* The gain or the bias: rows x channels, or with no condition, one row. `plain` is the constant at
 * which it starts without a condition, and which is added to it with one. */
static Node *norm_term(Network *net, const char *name, const char *part, Condition condition,
                       long channels, Init plain) {
    if (!condition.labels && !condition.vector)
        return op_reshape(network_parameter(net, name, part, SHAPE(channels), plain),
                          SHAPE(1, channels));
    name = tape_format(net->tape, "%s.%s", name, part);
    Node *learned = condition.labels ? layer_table(net, name, condition.labels, channels)
                                     : spectral_product(net, name, condition.vector, channels);
    return op_linear(learned, 1, plain.size);
}

Node *layer_norm_relu(Network *net, const char *name, Node *x, Condition condition) {
    long channels = x->shape.dim[3];
    network_begin_layer(net, name);
    Node *gain = norm_term(net, name, "gain", condition, channels, ONES);
    Node *bias = norm_term(net, name, "bias", condition, channels, ZEROS);
    network_begin_layer(net, name);
    Moments moments = statistics(net, name, x);

    /* gain * (x - mean) / sqrt(variance + epsilon) + bias, as x * scale + shift */
    Node *inverse_deviation = op_power(op_linear(moments.variance, 1, NORM_EPSILON), -0.5);
    Node *scale = op_affine(gain, inverse_deviation, nullptr, NO_ACTIVATION);
    Node *shift = op_affine(scale, op_linear(moments.mean, -1, 0), bias, NO_ACTIVATION);
    return op_affine(x, scale, shift, RELU);
}
