#include "autograd/operands.h"

Extent extent_of(Shape shape) {
    long n = shape.rank > 0 ? shape.dim[0] : 1, c = shape.rank > 1 ? shape.dim[shape.rank - 1] : 1;
    long w = shape.rank > 2 ? shape.dim[shape.rank - 2] : 1;
    return (Extent){n, shape_count(shape) / (n * w * c), w, c};
}

Source source_of(const Node *node) {
    if (node->plan.fused)
        return node->op->source(node);
    return (Source){.kind = SOURCE_STORED, .size = extent_of(node->shape), .x = {node->data, 1}};
}

void store_source(const Kernels *kernels, const Workers *workers, const Node *node) {
    Source source = node->op->source(node);
    kernels->store(workers, &source, node->data);
}

ScratchSize source_scratch([[maybe_unused]] const Kernels *kernels, const Node *node) {
    Extent size = extent_of(node->in[0]->shape);
    return (ScratchSize){0, SOURCE_SCRATCH_ROWS * size.w * size.c *
                                dtype_size(node->tape->backend->dtype)};
}
