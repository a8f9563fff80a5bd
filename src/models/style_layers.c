#include "models/style_layers.h"

#include <math.h>

#include "base/memory.h"

static constexpr double LEAK = 0.2;
static constexpr double EPSILON = 1e-8;
static constexpr double DOWN_GAIN = 1.0 / 64;
static constexpr double UP_GAIN = 1.0 / 16;

/* Upstream upsamples by a transposed convolution, which meets the kernel the other way round. */
ConvForm style_conv_form(int kernel, Resample resample, double gain) {
    gain *= resample == RESAMPLE_DOWN ? DOWN_GAIN : resample == RESAMPLE_UP ? UP_GAIN : 1;
    return (ConvForm){.kernel = kernel,
                      .resample = resample,
                      .gain = gain,
                      .smooth = true,
                      .flipped = resample == RESAMPLE_UP};
}

Node *style_downsample(Node *x) {
    return op_smooth_pool(x, DOWN_GAIN);
}

Node *style_upsample(Node *x) {
    return op_smooth_upsample(x, UP_GAIN);
}

Node *style_activate(Node *x, Node *scale, double gain) {
    long channels = x->shape.dim[x->shape.rank - 1];
    scale = scale ? op_linear(scale, gain, 0) : tape_constant(x->tape, SHAPE(channels), gain);
    return op_affine(x, scale, nullptr, LEAK);
}

static Node *dense(Network *net, const char *name, Node *x, long outputs, double rate, Init bias) {
    long inputs = x->shape.dim[1];
    Node *weight = network_parameter(net, name, "weight", SHAPE(outputs, inputs),
                                     (Init){INIT_NORMAL, 1 / rate});
    Node *product = op_linear(op_matmul(x, false, weight, true), rate / sqrt((double)inputs), 0);
    Node *shift = op_linear(network_parameter(net, name, "bias", SHAPE(outputs), bias), rate, 0);
    return op_affine(product, nullptr, shift, NO_ACTIVATION);
}

Node *style_dense(Network *net, const char *name, Node *x, long outputs, double rate) {
    network_begin_layer(net, name);
    return dense(net, name, x, outputs, rate, ZEROS);
}

static Node *conv_weight(Network *net, const char *name, const Node *x, long outputs, int kernel) {
    network_begin_layer(net, name);
    return network_parameter(net, name, "weight", SHAPE(outputs, x->shape.dim[3], kernel, kernel),
                             STANDARD_NORMAL);
}

static Node *bias_for(Network *net, const char *name, long outputs) {
    return network_parameter(net, name, "bias", SHAPE(outputs), ZEROS);
}

/* 1 / sqrt(fan-in) */
static double equalising_gain(const Node *x, int kernel) {
    return 1 / (kernel * sqrt((double)x->shape.dim[3]));
}

Node *style_conv(Network *net, const char *name, Node *x, long outputs, int kernel,
                 Resample resample) {
    Node *weight = conv_weight(net, name, x, outputs, kernel);
    return op_conv(x, weight, bias_for(net, name, outputs),
                   style_conv_form(kernel, resample, equalising_gain(x, kernel)));
}

Node *style_skip(Network *net, const char *name, Node *x, long outputs, double gain) {
    Node *weight = conv_weight(net, name, x, outputs, 1);
    return op_conv(style_downsample(x), weight, nullptr,
                   style_conv_form(1, RESAMPLE_NONE, gain * equalising_gain(x, 1)));
}

/* s: N x x's channels. */
static Node *style_of(Network *net, const char *name, const Node *x, Node *w) {
    return dense(net, tape_format(net->tape, "%s.affine", name), w, x->shape.dim[3], 1, ONES);
}

/* N x outputs: the norm of each image's own filter, weight[o, i, ..] * s[n, i]. */
static Node *filter_norms(Node *weight, Node *s) {
    Node *taps = op_reshape(weight, SHAPE(weight->shape.dim[0], weight->shape.dim[1], 9));
    Node *squares = op_sum(op_multiply(taps, taps), 2);
    return op_power(op_linear(op_matmul(op_multiply(s, s), false, squares, true), 1, EPSILON), 0.5);
}

static Node *noise_plane(Network *net, const char *name, const char *draw, Shape images) {
    long rows = images.dim[0], height = images.dim[1], width = images.dim[2];
    Node *fixed = network_buffer(net, name, "noise_const", SHAPE(height, width), STANDARD_NORMAL);
    if (!net->draws)
        return op_repeat(fixed, 0, rows);
    draw = tape_format(net->tape, "pixel_noise.%s", draw);
    return op_reshape(draw_normal(net->draws, net->tape, draw, SHAPE(rows, 1, height, width)),
                      SHAPE(rows, height, width));
}

/* act(conv(x * s) / norm + strength * noise + bias). The noise goes in times the norm, so that it
 * is added as the convolution's rows leave, and one affine does the rest. */
Node *style_synthesis(Network *net, const char *name, const char *draw, Node *x, Node *w,
                      long outputs, Resample resample) {
    Node *weight = conv_weight(net, name, x, outputs, 3);
    Node *s = style_of(net, name, x, w), *norm = filter_norms(weight, s);
    Node *strength = network_parameter(net, name, "noise_strength", SCALAR, ZEROS);
    Node *bias = op_linear(bias_for(net, name, outputs), M_SQRT2, 0);
    Node *y = op_conv(op_affine(x, s, nullptr, NO_ACTIVATION), weight, nullptr,
                      style_conv_form(3, resample, 1));
    Node *plane = noise_plane(net, name, draw, y->shape);
    y = op_add(y, op_outer(plane, op_times(norm, strength)));
    return op_affine(y, op_linear(op_power(norm, -1), M_SQRT2, 0), bias, LEAK);
}

Node *style_to_rgb(Network *net, const char *name, Node *x, Node *w) {
    Node *weight = conv_weight(net, name, x, 3, 1);
    Node *modulated = op_affine(x, style_of(net, name, x, w), nullptr, NO_ACTIVATION);
    return op_conv(modulated, weight, bias_for(net, name, 3),
                   style_conv_form(1, RESAMPLE_NONE, equalising_gain(x, 1)));
}

/* A value for each row of one batch. Of M groups, row n is in group n mod M. */
static Node *group_deviations(Node *x, long largest_group) {
    Share share = node_share(x);
    long size = min_long(largest_group, share.total);
    while (share.total % size != 0)
        size--;
    long groups = share.total / size, length = shape_count(x->shape) / x->shape.dim[0];
    Node *members = op_reshape(op_whole_batch(x), SHAPE(size, groups * length));
    Node *offset = op_affine(members, nullptr,
                             op_linear(op_sum(members, 0), -1.0 / (double)size, 0), NO_ACTIVATION);
    Node *variance = op_linear(op_sum(op_multiply(offset, offset), 0), 1.0 / (double)size, EPSILON);
    Node *deviation = op_reshape(op_power(variance, 0.5), SHAPE(groups, length));
    Node *mean = op_linear(op_sum(deviation, 1), 1.0 / (double)length, 0);
    return op_slice(op_reshape(op_repeat(mean, 0, size), SHAPE(share.total)), 0, share.first,
                    share.count);
}

/* In a D step, x is the fakes and then the reals, which never share a group. */
Node *style_minibatch_deviation(Node *x, long largest_group) {
    const long *dim = x->shape.dim;
    long rows = node_share(x).count;
    Node *all = group_deviations(op_slice(x, 0, 0, rows), largest_group);
    for (long first = rows; first < dim[0]; first += rows)
        all = op_concat(all, group_deviations(op_slice(x, 0, first, rows), largest_group), 0);
    return op_concat(
        x, op_reshape(op_repeat(all, 1, dim[1] * dim[2]), SHAPE(dim[0], dim[1], dim[2], 1)), 3);
}
