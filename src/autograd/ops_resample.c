/* Halving and doubling of images. Pooling and upsampling are each other's adjoints. */
#include "autograd/operands.h"

static Node *pool(Node *x, double gain, bool smooth);
static Node *upsample(Node *x, double gain, bool smooth);

static void forward_pool(const Kernels *kernels, const Workers *workers, const Node *node) {
    Source x = source_of(node->in[0]);
    kernels->pool(workers, &x, node->resample.smooth, node->resample.gain, node->data);
}

static void backward_pool(Node *node, Node *g, [[maybe_unused]] const bool *wanted, Node **grads) {
    grads[0] = upsample(g, node->resample.gain, node->resample.smooth);
}

static const Op POOL = {.name = "pool",
                        .forward = forward_pool,
                        .backward = backward_pool,
                        .scratch = source_scratch,
                        .accepts = {FUSE_AS_SOURCE}};

static Node *pool(Node *x, double gain, bool smooth) {
    Extent size = extent_of(x->shape);
    return tape_record(x->tape, x->shape.rank == 4 && size.h % 2 == 0 && size.w % 2 == 0,
                       (Node){.op = &POOL,
                              .in = {x},
                              .shape = SHAPE(size.n, size.h / 2, size.w / 2, size.c),
                              .resample = {gain, smooth}});
}

static Source upsample_source(const Node *node) {
    return (Source){.kind = SOURCE_UPSAMPLE,
                    .size = extent_of(node->shape),
                    .x = {node->in[0]->data, 1},
                    .gain = node->resample.gain,
                    .smooth = node->resample.smooth};
}

static void backward_upsample(Node *node, Node *g, [[maybe_unused]] const bool *wanted,
                              Node **grads) {
    grads[0] = pool(g, node->resample.gain, node->resample.smooth);
}

static const Op UPSAMPLE = {.name = "upsample",
                            .forward = store_source,
                            .backward = backward_upsample,
                            .offers = FUSE_AS_SOURCE,
                            .source = upsample_source};

static Node *upsample(Node *x, double gain, bool smooth) {
    Extent size = extent_of(x->shape);
    return tape_record(x->tape, x->shape.rank == 4,
                       (Node){.op = &UPSAMPLE,
                              .in = {x},
                              .shape = SHAPE(size.n, 2 * size.h, 2 * size.w, size.c),
                              .resample = {gain, smooth}});
}

Node *op_pool(Node *x, double gain) {
    return pool(x, gain, false);
}

Node *op_upsample(Node *x, double gain) {
    return upsample(x, gain, false);
}

Node *op_smooth_pool(Node *x, double gain) {
    return pool(x, gain, true);
}

Node *op_smooth_upsample(Node *x, double gain) {
    return upsample(x, gain, true);
}

/* The larger of each pair of neighbouring runs of `length` values. Masks keep it exact. */
static Node *larger_of_pairs(Node *x, long length) {
    Node *pairs = op_reshape(x, SHAPE(shape_count(x->shape) / length / 2, 2, length));
    Node *first = op_slice(pairs, 1, 0, 1), *second = op_slice(pairs, 1, 1, 1);
    Node *takes_second = op_step(op_subtract(second, first), 0, 0);
    first = op_multiply(first, op_linear(takes_second, -1, 1));
    return op_add(first, op_multiply(second, takes_second));
}

Node *op_max_pool(Node *x) {
    Shape shape = op_pool(x, 1)->shape; /* never run: it checks x */
    Node *across = larger_of_pairs(x, shape.dim[3]);
    return op_reshape(larger_of_pairs(across, shape.dim[2] * shape.dim[3]), shape);
}
