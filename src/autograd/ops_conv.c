/* Convolution and its weight gradient. Both are faces of <conv(x, w), dy>, which is linear in each
 * of x, w and dy, so every derivative of either is made of the two. */
#include "autograd/operands.h"

static bool suits(ConvForm form, Shape x) {
    bool even = x.dim[1] % 2 == 0 && x.dim[2] % 2 == 0;
    return x.rank == 4 && (form.kernel == 3 || (form.kernel == 1 && !form.resample)) &&
           (form.resample != RESAMPLE_DOWN || even);
}

static Shape result_shape(ConvForm form, Shape x, long channels) {
    long halves = form.resample == RESAMPLE_UP ? 4 : form.resample == RESAMPLE_DOWN ? 1 : 2;
    return SHAPE(x.dim[0], x.dim[1] * halves / 2, x.dim[2] * halves / 2, channels);
}

static Shape weight_shape(ConvForm form, long inputs, long outputs) {
    return form.transposed ? SHAPE(inputs, outputs, form.kernel, form.kernel)
                           : SHAPE(outputs, inputs, form.kernel, form.kernel);
}

Conv conv_of(const Node *node) {
    return (Conv){.form = node->conv,
                  .x = source_of(node->in[0]),
                  .weight = node->in[1]->data,
                  .bias = node->in[2] ? node->in[2]->data : nullptr,
                  .size = extent_of(node->shape),
                  .y = node->data};
}

static ScratchSize conv_scratch(const Kernels *kernels, const Node *node) {
    Conv conv = conv_of(node);
    return kernels->conv_scratch(&conv);
}

static void forward_conv_sum(const Kernels *kernels, const Workers *workers, const Node *node,
                             Sum sum) {
    Conv conv = conv_of(node);
    conv.addend = sum.addend;
    conv.through = sum.through;
    conv.y = sum.y;
    kernels->conv(workers, &conv);
}

static void forward_conv(const Kernels *kernels, const Workers *workers, const Node *node) {
    forward_conv_sum(kernels, workers, node, (Sum){.y = node->data});
}

static void backward_conv(Node *node, Node *g, const bool *wanted, Node **grads) {
    if (wanted[2])
        grads[2] = op_sum(op_pixel_sum(g), 0);
    if (wanted[1])
        grads[1] = op_conv_weight_grad(node->in[0], g, node->conv);
    if (wanted[0])
        grads[0] = op_conv(g, node->in[1], nullptr, conv_adjoint(node->conv));
}

static double multiplies(const Node *node, long outputs) {
    double values = (double)shape_count(node->in[0]->shape);
    return values / (node->conv.resample == RESAMPLE_DOWN ? 4 : 1) * (double)outputs *
           node->tape->backend->kernels->conv_multiplies(node->conv);
}

static double conv_multiplies(const Node *node) {
    return multiplies(node, node->shape.dim[3]);
}

static double weight_grad_multiplies(const Node *node) {
    return multiplies(node, node->in[1]->shape.dim[3]);
}

static const Op CONV = {.name = "conv",
                        .forward = forward_conv,
                        .backward = backward_conv,
                        .scratch = conv_scratch,
                        .offers = FUSE_INTO_GRAD | FUSE_INTO_SUM | FUSE_INTO_AFFINE_SUM,
                        .forward_sum = forward_conv_sum,
                        .accepts = {FUSE_AS_SOURCE},
                        .multiplies = conv_multiplies};

Node *op_conv(Node *x, Node *weight, Node *bias, ConvForm form) {
    long outputs = weight->shape.dim[form.transposed];
    bool fits = suits(form, x->shape) &&
                shape_equal(weight->shape, weight_shape(form, x->shape.dim[3], outputs)) &&
                (!bias || shape_equal(bias->shape, SHAPE(outputs)));
    return tape_record(x->tape, fits,
                       (Node){.op = &CONV,
                              .in = {x, weight, bias},
                              .shape = result_shape(form, x->shape, outputs),
                              .conv = form});
}

static ConvWeightGrad weight_grad_of(const Node *node) {
    return (ConvWeightGrad){node->conv, source_of(node->in[0]), source_of(node->in[1]), node->data};
}

static ScratchSize weight_grad_scratch(const Kernels *kernels, const Node *node) {
    ConvWeightGrad grad = weight_grad_of(node);
    return kernels->conv_weight_grad_scratch(&grad);
}

static void forward_weight_grad(const Kernels *kernels, const Workers *workers, const Node *node) {
    ConvWeightGrad grad = weight_grad_of(node);
    kernels->conv_weight_grad(workers, &grad);
}

static void backward_weight_grad(Node *node, Node *g, const bool *wanted, Node **grads) {
    if (wanted[0])
        grads[0] = op_conv(node->in[1], g, nullptr, conv_adjoint(node->conv));
    if (wanted[1])
        grads[1] = op_conv(node->in[0], g, nullptr, node->conv);
}

static const Op WEIGHT_GRAD = {.name = "conv_weight_grad",
                               .forward = forward_weight_grad,
                               .backward = backward_weight_grad,
                               .scratch = weight_grad_scratch,
                               .accepts = {FUSE_AS_SOURCE, FUSE_AS_SOURCE},
                               .multiplies = weight_grad_multiplies};

Node *op_conv_weight_grad(Node *x, Node *dy, ConvForm form) {
    long outputs = dy->shape.dim[3];
    bool fits =
        suits(form, x->shape) && shape_equal(dy->shape, result_shape(form, x->shape, outputs));
    return tape_record(x->tape, fits,
                       (Node){.op = &WEIGHT_GRAD,
                              .in = {x, dy},
                              .shape = weight_shape(form, x->shape.dim[3], outputs),
                              .conv = form});
}
