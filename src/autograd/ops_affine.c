/* y = act(x * scale + shift), and the op that gives its three gradients in one pass. */
#include "autograd/operands.h"
#include "base/memory.h"

static long rows_of(const Node *per_channel, long channels) {
    return shape_count(per_channel->shape) / channels;
}

static Shape with_rows(Shape shape, long rows) {
    shape.dim[0] = rows;
    return shape;
}

static Source make_source(Shape shape, const Node *node, Node *const *operands) {
    Extent size = extent_of(shape);
    const Node *x = operands[0], *scale = operands[1], *shift = operands[2];
    return (Source){.kind = SOURCE_AFFINE,
                    .size = size,
                    .x = {x ? x->data : nullptr, size.n / node->affine.x_rows},
                    .scale = {scale->data, size.n / rows_of(scale, size.c)},
                    .shift = {shift->data, size.n / rows_of(shift, size.c)},
                    .slope = node->affine.slope};
}

static Source affine_source(const Node *node) {
    return make_source(node->shape, node, node->in);
}

static void backward_affine(Node *node, Node *g, const bool *wanted, Node **grads);

static const Op AFFINE = {.name = "affine",
                          .forward = store_source,
                          .backward = backward_affine,
                          .offers = FUSE_AS_SOURCE,
                          .source = affine_source,
                          .accepts = {FUSE_INTO_AFFINE_SUM}};

static bool spreads_over(const Node *per_channel, Extent size) {
    Shape shape = per_channel->shape;
    return (shape.rank == 1 || shape.rank == 2) && shape.dim[shape.rank - 1] == size.c &&
           size.n % rows_of(per_channel, size.c) == 0;
}

static Node *or_constant(Node *per_channel, const Node *x, double value) {
    return per_channel ? per_channel : tape_constant(x->tape, SHAPE(extent_of(x->shape).c), value);
}

static Node *affine(Node *x, Node *scale, Node *shift, double slope, long rows) {
    scale = or_constant(scale, x, 1);
    shift = or_constant(shift, x, 0);
    Extent size = extent_of(x->shape);
    long x_rows = size.n;
    size.n = rows;
    bool fits = x->shape.rank > 0 && rows % x_rows == 0 && spreads_over(scale, size) &&
                spreads_over(shift, size);
    return tape_record(x->tape, fits,
                       (Node){.op = &AFFINE,
                              .in = {x, scale, shift},
                              .shape = with_rows(x->shape, rows),
                              .affine = {.slope = slope, .x_rows = x_rows}});
}

Node *op_affine(Node *x, Node *scale, Node *shift, double slope) {
    if (!scale && !shift && slope == NO_ACTIVATION)
        return x;
    Extent size = extent_of(x->shape);
    long rows = max_long(scale ? rows_of(scale, size.c) : 1, shift ? rows_of(shift, size.c) : 1);
    return affine(x, scale, shift, slope, max_long(size.n, rows));
}

Node *op_repeat_rows(Node *x, long rows) {
    return rows == extent_of(x->shape).n ? x : affine(x, nullptr, nullptr, NO_ACTIVATION, rows);
}

/* Sums N x C over the images that shared each row of `like`. */
static Node *fold_rows(Node *per_image, const Node *like) {
    Extent size = extent_of(per_image->shape);
    long rows = max_long(rows_of(like, size.c), 1);
    if (rows < size.n)
        per_image = op_sum(op_reshape(per_image, SHAPE(rows, size.n / rows, size.c)), 1);
    return op_reshape(per_image, like->shape);
}

/* affine_grad(g, x, scale, shift) is dx or, with sums, the flat [dx, dscale, dshift] of AffineGrad.
 * Only slices read the flat form, so it is never fused into a sum. */

typedef struct {
    Node *dx, *dscale, *dshift;
} Parts;

static Parts unpack(Node *packed, const Node *grad) {
    if (!grad->affine.with_sums)
        return (Parts){packed, nullptr, nullptr};
    Extent size = extent_of(grad->in[0]->shape);
    Shape x_shape = with_rows(grad->in[0]->shape, grad->affine.x_rows),
          sums = SHAPE(size.n, size.c);
    long x_count = shape_count(x_shape), count = shape_count(sums);
    Parts parts = {op_reshape(op_slice(packed, 0, 0, x_count), x_shape), nullptr, nullptr};
    parts.dscale = op_reshape(op_slice(packed, 0, x_count, count), sums);
    parts.dshift = op_reshape(op_slice(packed, 0, x_count + count, count), sums);
    return parts;
}

static void forward_grad_sum(const Kernels *kernels, const Workers *workers, const Node *node,
                             Sum sum) {
    const Node *g = node->in[0];
    AffineGrad grad = {
        .affine = make_source(g->shape, node, node->in + 1), .dx = sum.y, .addend = sum.addend};
    if (node->affine.with_sums) {
        Tensor packed = node_tensor(node);
        size_t sums = grad.affine.size.n * grad.affine.size.c * dtype_size(packed.dtype);
        grad.dshift = (char *)node->data + tensor_bytes(&packed) - sums;
        grad.dscale = (char *)grad.dshift - sums;
    }
    if (g->plan.fused == FUSE_INTO_GRAD) {
        Conv conv = conv_of(g);
        conv.then = &grad;
        kernels->conv(workers, &conv);
    } else {
        Source source = source_of(g);
        kernels->affine_grad(workers, &source, &grad);
    }
}

static void forward_grad(const Kernels *kernels, const Workers *workers, const Node *node) {
    forward_grad_sum(kernels, workers, node, (Sum){.y = node->data});
}

static void backward_grad(Node *node, Node *cotangent, const bool *wanted, Node **grads);

static const Op AFFINE_GRAD = {.name = "affine_grad",
                               .forward = forward_grad,
                               .backward = backward_grad,
                               .scratch = source_scratch,
                               .offers = FUSE_INTO_SUM,
                               .forward_sum = forward_grad_sum,
                               .accepts = {FUSE_AS_SOURCE | FUSE_INTO_GRAD}};

static Parts affine_grad(Node *g, Node *x, Node *scale, Node *shift, double slope, bool with_sums) {
    long x_rows = extent_of(x->shape).n;
    Extent size = extent_of(g->shape);
    bool reads_x = with_sums || slope != NO_ACTIVATION;
    Node *grad = tape_record(
        g->tape, true,
        (Node){.op = &AFFINE_GRAD,
               .in = {g, reads_x ? x : nullptr, scale, or_constant(shift, x, 0)},
               .shape = with_sums ? SHAPE(shape_count(x->shape) + 2 * size.n * size.c) : x->shape,
               .affine = {slope, x_rows, with_sums}});
    return tape_failed(g->tape) ? (Parts){grad, grad, grad} : unpack(grad, grad);
}

/* The mask act'(x * scale + shift) is constant almost everywhere. With cotangents (cx, cs, cb), the
 * three results pair to the sum of mask * g * (cx * scale + x * cs + cb). */
static void backward_grad(Node *node, Node *cotangent, const bool *wanted, Node **grads) {
    Node *g = node->in[0], *x = node->in[1], *scale = node->in[2], *shift = node->in[3];
    long rows = extent_of(g->shape).n;
    Parts c = unpack(cotangent, node);
    Node *along = affine(c.dx, scale, nullptr, NO_ACTIVATION, rows), *masked = g;
    if (c.dscale)
        along = op_add(along, affine(x, c.dscale, c.dshift, NO_ACTIVATION, rows));
    if (node->affine.slope != NO_ACTIVATION) {
        Node *mask = op_step(affine(x, scale, shift, NO_ACTIVATION, rows), 0, node->affine.slope);
        along = op_multiply(along, mask);
        masked = op_multiply(g, mask);
    }
    grads[0] = along;
    if (wanted[1] && c.dscale)
        grads[1] = affine_grad(masked, x, c.dscale, nullptr, NO_ACTIVATION, false).dx;
    if (wanted[2])
        grads[2] = fold_rows(op_pixel_sum(op_multiply(masked, c.dx)), scale);
}

static void backward_affine(Node *node, Node *g, const bool *wanted, Node **grads) {
    Node *x = node->in[0], *scale = node->in[1], *shift = node->in[2];
    bool with_sums = wanted[1] || wanted[2];
    if (node->affine.slope == NO_ACTIVATION && !with_sums && shape_equal(x->shape, g->shape)) {
        grads[0] =
            op_affine(g, scale, nullptr, NO_ACTIVATION); /* a source: it need not be stored */
        return;
    }
    Parts parts = affine_grad(g, x, scale, shift, node->affine.slope, with_sums);
    grads[0] = parts.dx;
    if (wanted[1] && parts.dscale)
        grads[1] = fold_rows(parts.dscale, scale);
    if (wanted[2] && parts.dshift)
        grads[2] = fold_rows(parts.dshift, shift);
}
