/* Sums and statistics over each image's pixels, and the outer product that is a sum's adjoint. */
#include "autograd/operands.h"

static Source outer_source(const Node *node) {
    return (Source){.kind = SOURCE_OUTER,
                    .size = extent_of(node->shape),
                    .plane = node->in[1]->data,
                    .scale = {node->in[0]->data, 1}};
}

static void backward_outer(Node *node, Node *g, const bool *wanted, Node **grads) {
    if (wanted[0])
        grads[0] = op_weigh_pixels(g, node->in[1]);
}

static const Op OUTER = {.name = "outer",
                         .forward = store_source,
                         .backward = backward_outer,
                         .offers = FUSE_AS_SOURCE,
                         .source = outer_source};

Node *op_outer(Node *plane, Node *scale) {
    const long *dim = plane->shape.dim;
    bool fits = plane->shape.rank == 3 && scale->shape.rank == 2 && scale->shape.dim[0] == dim[0];
    return tape_record(plane->tape, fits,
                       (Node){.op = &OUTER,
                              .in = {scale, plane},
                              .shape = SHAPE(dim[0], dim[1], dim[2], scale->shape.dim[1])});
}

static void forward_weigh(const Kernels *kernels, const Workers *workers, const Node *node) {
    Source x = source_of(node->in[0]);
    kernels->weigh_pixels(workers, &x, node->in[1]->data, node->data);
}

static void backward_weigh(Node *node, Node *g, const bool *wanted, Node **grads) {
    if (wanted[0])
        grads[0] = op_outer(node->in[1], g);
}

static const Op WEIGH_PIXELS = {.name = "weigh_pixels",
                                .forward = forward_weigh,
                                .backward = backward_weigh,
                                .scratch = source_scratch,
                                .accepts = {FUSE_AS_SOURCE}};

Node *op_weigh_pixels(Node *x, Node *plane) {
    Extent size = extent_of(x->shape);
    return tape_record(
        x->tape, shape_equal(plane->shape, SHAPE(size.n, size.h, size.w)),
        (Node){.op = &WEIGH_PIXELS, .in = {x, plane}, .shape = SHAPE(size.n, size.c)});
}

static void forward_pixel_sum(const Kernels *kernels, const Workers *workers, const Node *node) {
    Source x = source_of(node->in[0]);
    kernels->moments(workers, &x, node->data, nullptr);
}

static void backward_pixel_sum(Node *node, Node *g, [[maybe_unused]] const bool *wanted,
                               Node **grads) {
    Extent size = extent_of(node->in[0]->shape);
    grads[0] = op_reshape(op_repeat(g, 1, size.h * size.w), node->in[0]->shape);
}

static const Op PIXEL_SUM = {.name = "pixel_sum",
                             .forward = forward_pixel_sum,
                             .backward = backward_pixel_sum,
                             .scratch = source_scratch,
                             .accepts = {FUSE_AS_SOURCE}};

Node *op_pixel_sum(Node *x) {
    Extent size = extent_of(x->shape);
    return tape_record(x->tape, true,
                       (Node){.op = &PIXEL_SUM, .in = {x}, .shape = SHAPE(size.n, size.c)});
}

/* The node is 2N x C: the sums of x, then the sums of (x - mean)^2. */
static void forward_moments(const Kernels *kernels, const Workers *workers, const Node *node) {
    Source x = source_of(node->in[0]);
    Tensor both = node_tensor(node);
    kernels->moments(workers, &x, both.data, (char *)both.data + tensor_bytes(&both) / 2);
}

/* dx = g_sum + 2 g_spread (x - mean). */
static void backward_moments(Node *node, Node *g, [[maybe_unused]] const bool *wanted,
                             Node **grads) {
    Extent size = extent_of(node->in[0]->shape);
    Node *mean = op_linear(op_slice(node, 0, 0, size.n), 1.0 / (double)(size.h * size.w), 0);
    Node *scale = op_linear(op_slice(g, 0, size.n, size.n), 2, 0);
    Node *centre = op_multiply(scale, mean);
    grads[0] = op_affine(node->in[0], scale, op_subtract(op_slice(g, 0, 0, size.n), centre),
                         NO_ACTIVATION);
}

static const Op MOMENTS = {.name = "moments",
                           .forward = forward_moments,
                           .backward = backward_moments,
                           .scratch = source_scratch,
                           .accepts = {FUSE_AS_SOURCE}};

Moments op_pixel_moments(Node *x) {
    Extent size = extent_of(x->shape);
    Node *sums = tape_record(x->tape, true,
                             (Node){.op = &MOMENTS, .in = {x}, .shape = SHAPE(2 * size.n, size.c)});
    Node *both = op_linear(sums, 1.0 / (double)(size.h * size.w), 0);
    Node *mean = op_slice(both, 0, 0, size.n);
    return (Moments){mean, op_slice(both, 0, size.n, size.n)};
}
