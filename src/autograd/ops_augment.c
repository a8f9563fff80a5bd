/* Each op's adjoint is the same op with other parameters, so they differentiate to any order. */
#include "autograd/ops_augment.h"

#include <math.h>

#include "autograd/operands.h"

void *per_image(const Node *x, size_t size) {
    return tape_take(x->tape, node_share(x).total, size);
}

static Node *record(const Op *op, Node *x, const void *details) {
    bool fits =
        x->shape.rank == 4 && x->shape.dim[0] == node_share(x).count && x->shape.dim[3] == RGB;
    return tape_record(x->tape, fits,
                       (Node){.op = op, .in = {x}, .shape = x->shape, .details = details});
}

static void forward_recolour(const Kernels *kernels, const Workers *workers, const Node *node) {
    const ColourMap *maps = node->details;
    kernels->warp->recolour(workers, maps + node_share(node).first, extent_of(node->shape),
                            node->in[0]->data, node->data);
}

static void backward_recolour(Node *node, Node *g, [[maybe_unused]] const bool *wanted,
                              Node **grads) {
    const ColourMap *maps = node->details;
    ColourMap *adjoints = per_image(node, sizeof *adjoints);
    for (long n = 0; adjoints && n < node_share(node).total; n++) {
        adjoints[n].of_mean = maps[n].of_mean;
        for (int to = 0; to < RGB; to++)
            for (int from = 0; from < RGB; from++)
                adjoints[n].matrix[from][to] = maps[n].matrix[to][from];
    }
    grads[0] = op_recolour(g, adjoints);
}

static const Op RECOLOUR = {
    .name = "recolour", .forward = forward_recolour, .backward = backward_recolour};

Node *op_recolour(Node *x, const ColourMap *maps) {
    return record(&RECOLOUR, x, maps);
}

static void forward_shift(const Kernels *kernels, const Workers *workers, const Node *node) {
    const Shift *shifts = node->details;
    kernels->warp->shift(workers, shifts + node_share(node).first, extent_of(node->shape),
                         node->in[0]->data, node->data);
}

static struct ShiftAxis shift_back(struct ShiftAxis axis) {
    return (struct ShiftAxis){-axis.shift, axis.hole_first + axis.shift,
                              axis.hole_end + axis.shift};
}

static void backward_shift(Node *node, Node *g, [[maybe_unused]] const bool *wanted, Node **grads) {
    const Shift *shifts = node->details;
    Shift *adjoints = per_image(node, sizeof *adjoints);
    for (long n = 0; adjoints && n < node_share(node).total; n++)
        adjoints[n] = (Shift){shift_back(shifts[n].y), shift_back(shifts[n].x)};
    grads[0] = op_shift(g, adjoints);
}

static const Op SHIFT = {.name = "shift", .forward = forward_shift, .backward = backward_shift};

Node *op_shift(Node *x, const Shift *shifts) {
    return record(&SHIFT, x, shifts);
}

static Node *record_warp(Node *x, Warp warp);

static void forward_warp(const Kernels *kernels, const Workers *workers, const Node *node) {
    kernels->warp->warp(workers, node->details, node->in[0]->data, node->data);
}

static void backward_warp(Node *node, Node *g, [[maybe_unused]] const bool *wanted, Node **grads) {
    Warp adjoint = *(const Warp *)node->details;
    adjoint.transposed = !adjoint.transposed;
    grads[0] = record_warp(g, adjoint);
}

static ScratchSize warp_scratch(const Kernels *kernels, const Node *node) {
    return kernels->warp->warp_scratch(extent_of(node->shape), node->tape->workers.threads);
}

static const Op WARP = {
    .name = "warp", .forward = forward_warp, .backward = backward_warp, .scratch = warp_scratch};

static Node *record_warp(Node *x, Warp warp) {
    Warp *copy = tape_take(x->tape, 1, sizeof warp);
    if (copy)
        *copy = warp;
    return record(&WARP, x, copy);
}

/* For a corner that lies `reach` from the centre. The 1e-6 keeps the rounding of a sine from adding
 * a pixel. */
static long margin(double reach, long length) {
    double last = (double)length - 1;
    return (long)ceil(fmin(fmax(reach + WARP_TAPS / 2.0 - last / 2, 0), last) - 1e-6);
}

Node *op_warp(Node *x, const PointMap *maps) {
    if (tape_failed(x->tape))
        return x;
    Share share = node_share(x);
    Warp warp = {.size = extent_of(x->shape), .maps = maps + share.first};
    double half_width = (double)(warp.size.w - 1) / 2, half_height = (double)(warp.size.h - 1) / 2;
    for (int axis = 0; axis < 2; axis++) {
        double before = -INFINITY, after = -INFINITY;
        for (long n = 0; n < share.total; n++) {
            const double *at = maps[n].at[axis];
            double reach = fabs(at[0]) * half_width + fabs(at[1]) * half_height;
            if (!isfinite(reach + at[2]))
                error_set(&x->tape->error, NICEGAN_BAD_INPUT,
                          "the draws give image %ld a warp that is not finite", n);
            before = fmax(before, reach - at[2]);
            after = fmax(after, reach + at[2]);
        }
        long length = axis == 0 ? warp.size.w : warp.size.h;
        warp.margins[axis] = (Margins){margin(before, length), margin(after, length)};
    }
    return record_warp(x, warp);
}
