/* Ops that rearrange, select, repeat or sum along an axis. They come in adjoint pairs. */
#include <string.h>

#include "autograd/ops.h"

static bool has_axis(Shape shape, int axis) {
    return axis >= 0 && axis < shape.rank;
}

/* Ones for an axis that the shape lacks, which its op then refuses. */
static Axis axis_of(Shape shape, int axis) {
    Axis view = {1, 1, 1};
    for (int i = 0; i < shape.rank && has_axis(shape, axis); i++)
        *(i < axis ? &view.outer : i > axis ? &view.inner : &view.count) *= shape.dim[i];
    return view;
}

static Shape with_length(Shape shape, int axis, long length) {
    if (has_axis(shape, axis))
        // NOLINTNEXTLINE(*ArrayBound): a rank is at most MAX_RANK
        shape.dim[axis] = length;
    return shape;
}

static void backward_reshape(Node *node, Node *g, [[maybe_unused]] const bool *wanted,
                             Node **grads) {
    grads[0] = op_reshape(g, node->in[0]->shape);
}

static const Op RESHAPE = {.name = "reshape", .backward = backward_reshape};

Node *op_reshape(Node *x, Shape shape) {
    if (shape_equal(x->shape, shape))
        return x;
    return tape_record(x->tape, shape_count(shape) == shape_count(x->shape),
                       (Node){.op = &RESHAPE, .in = {x}, .shape = shape});
}

static const Op DETACH = {.name = "detach"};

Node *op_detach(Node *x) {
    return tape_record(x->tape, true, (Node){.op = &DETACH, .in = {x}, .shape = x->shape});
}

/* Copies between the whole and its part, in the direction that `to_whole` gives. */
static void copy_part(const Node *node, const Node *whole, const Node *part, bool to_whole) {
    Axis axis = axis_of(whole->shape, node->part.axis);
    size_t unit = axis.inner * dtype_size(node->tape->backend->dtype);
    size_t length = part->shape.dim[node->part.axis] * unit;
    for (long i = 0; i < axis.outer; i++) {
        char *in_whole = (char *)whole->data + (i * axis.count + node->part.first) * unit;
        char *in_part = (char *)part->data + i * length;
        memcpy(to_whole ? in_whole : in_part, to_whole ? in_part : in_whole, length);
    }
}

static void forward_slice([[maybe_unused]] const Kernels *kernels,
                          [[maybe_unused]] const Workers *workers, const Node *node) {
    copy_part(node, node->in[0], node, false);
}

static void backward_slice(Node *node, Node *g, [[maybe_unused]] const bool *wanted, Node **grads) {
    int axis = node->part.axis;
    grads[0] = op_pad(g, axis, node->part.first, node->in[0]->shape.dim[axis]);
}

static const Op SLICE = {.name = "slice", .forward = forward_slice, .backward = backward_slice};
static const Op SLICE_IN_PLACE = {.name = "slice", .backward = backward_slice};

Node *op_slice(Node *x, int axis, long first, long count) {
    Axis view = axis_of(x->shape, axis);
    return tape_record(x->tape,
                       has_axis(x->shape, axis) && first >= 0 && first + count <= view.count,
                       (Node){.op = view.outer == 1 ? &SLICE_IN_PLACE : &SLICE,
                              .in = {x},
                              .shape = with_length(x->shape, axis, count),
                              .part = {axis, first},
                              .view_offset = first * view.inner});
}

static void forward_pad([[maybe_unused]] const Kernels *kernels,
                        [[maybe_unused]] const Workers *workers, const Node *node) {
    Tensor whole = node_tensor(node);
    memset(whole.data, 0, tensor_bytes(&whole));
    copy_part(node, node, node->in[0], true);
}

static void backward_pad(Node *node, Node *g, [[maybe_unused]] const bool *wanted, Node **grads) {
    int axis = node->part.axis;
    grads[0] = op_slice(g, axis, node->part.first, node->in[0]->shape.dim[axis]);
}

static const Op PAD = {.name = "pad", .forward = forward_pad, .backward = backward_pad};

Node *op_pad(Node *x, int axis, long before, long total) {
    bool fits = has_axis(x->shape, axis) && before >= 0 && before + x->shape.dim[axis] <= total;
    return tape_record(x->tape, fits,
                       (Node){.op = &PAD,
                              .in = {x},
                              .shape = with_length(x->shape, axis, total),
                              .part = {axis, before}});
}

Node *op_concat(Node *a, Node *b, int axis) {
    long first = axis_of(a->shape, axis).count, total = first + axis_of(b->shape, axis).count;
    Node *start = op_pad(a, axis, 0, total);
    return op_add(start, op_pad(b, axis, first, total));
}

static void forward_sum(const Kernels *kernels, const Workers *workers, const Node *node) {
    const Node *x = node->in[0];
    kernels->sum_axis(workers, x->data, axis_of(x->shape, node->part.axis), node->data);
}

static void backward_sum(Node *node, Node *g, [[maybe_unused]] const bool *wanted, Node **grads) {
    grads[0] = op_repeat(g, node->part.axis, node->in[0]->shape.dim[node->part.axis]);
}

static const Op SUM = {.name = "sum", .forward = forward_sum, .backward = backward_sum};

Node *op_sum(Node *x, int axis) {
    Shape shape = SCALAR;
    for (int i = 0; i < x->shape.rank; i++)
        if (i != axis)
            shape.dim[shape.rank++] = x->shape.dim[i];
    return tape_record(x->tape, has_axis(x->shape, axis),
                       (Node){.op = &SUM, .in = {x}, .shape = shape, .part = {.axis = axis}});
}

static void forward_repeat(const Kernels *kernels, const Workers *workers, const Node *node) {
    kernels->repeat_axis(workers, node->in[0]->data, axis_of(node->shape, node->part.axis),
                         node->data);
}

static void backward_repeat(Node *node, Node *g, [[maybe_unused]] const bool *wanted,
                            Node **grads) {
    grads[0] = op_sum(g, node->part.axis);
}

static const Op REPEAT = {.name = "repeat", .forward = forward_repeat, .backward = backward_repeat};

Node *op_repeat(Node *x, int axis, long count) {
    bool fits = axis >= 0 && axis <= x->shape.rank && x->shape.rank < MAX_RANK;
    Shape shape = {fits ? x->shape.rank + 1 : 0, {0}};
    for (int i = 0; i < shape.rank; i++)
        shape.dim[i] = i == axis ? count : x->shape.dim[i - (i > axis)];
    return tape_record(x->tape, fits,
                       (Node){.op = &REPEAT, .in = {x}, .shape = shape, .part = {.axis = axis}});
}

static void forward_transpose(const Kernels *kernels, const Workers *workers, const Node *node) {
    const Node *x = node->in[0];
    kernels->transpose(workers, x->data, axis_of(x->shape, x->shape.rank - 2), node->data);
}

static void backward_transpose([[maybe_unused]] Node *node, Node *g,
                               [[maybe_unused]] const bool *wanted, Node **grads) {
    grads[0] = op_transpose(g);
}

static const Op TRANSPOSE = {
    .name = "transpose", .forward = forward_transpose, .backward = backward_transpose};

Node *op_transpose(Node *x) {
    int last = x->shape.rank - 1;
    Axis view = axis_of(x->shape, last - 1);
    Shape shape = with_length(with_length(x->shape, last - 1, view.inner), last, view.count);
    return tape_record(x->tape, last > 0, (Node){.op = &TRANSPOSE, .in = {x}, .shape = shape});
}

Node *op_channels_last(Node *x) {
    const long *dim = x->shape.dim;
    return op_reshape(op_transpose(op_reshape(x, SHAPE(dim[0], dim[1], dim[2] * dim[3]))),
                      SHAPE(dim[0], dim[2], dim[3], dim[1]));
}

Node *op_channels_first(Node *x) {
    const long *dim = x->shape.dim;
    return op_reshape(op_transpose(op_reshape(x, SHAPE(dim[0], dim[1] * dim[2], dim[3]))),
                      SHAPE(dim[0], dim[3], dim[1], dim[2]));
}
