#include "base/tensor.h"

#include <assert.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

static const struct {
    const char *name;
    size_t size;
} DTYPES[DTYPE_COUNT] = {
    [DTYPE_F64] = {"F64", 8},   [DTYPE_F32] = {"F32", 4}, [DTYPE_F16] = {"F16", 2},
    [DTYPE_BF16] = {"BF16", 2}, [DTYPE_I64] = {"I64", 8}, [DTYPE_U8] = {"U8", 1},
};

const char *dtype_name(Dtype dtype) {
    return DTYPES[dtype].name;
}

size_t dtype_size(Dtype dtype) {
    return DTYPES[dtype].size;
}

long shape_count(Shape shape) {
    long count = 1;
    for (int axis = 0; axis < shape.rank; axis++)
        count *= shape.dim[axis];
    return count;
}

bool shape_equal(Shape a, Shape b) {
    return a.rank == b.rank && memcmp(a.dim, b.dim, (size_t)a.rank * sizeof a.dim[0]) == 0;
}

ShapeText shape_text(Shape shape) {
    ShapeText out = {"["};
    size_t used = 1;
    for (int axis = 0; axis < shape.rank; axis++)
        used += (size_t)snprintf(out.text + used, sizeof out.text - used, "%s%ld", axis ? ", " : "",
                                 shape.dim[axis]);
    out.text[used] = ']';
    return out;
}

size_t tensor_bytes(const Tensor *tensor) {
    return (size_t)shape_count(tensor->shape) * dtype_size(tensor->dtype);
}

/* A 16-bit float: sign, exponent, then `fraction_bits` of fraction. */
static double widen_16(unsigned bits, int fraction_bits) {
    int all_ones = (1 << (15 - fraction_bits)) - 1;
    int exponent = (int)(bits >> fraction_bits) & all_ones;
    double fraction = ldexp(bits & ((1U << fraction_bits) - 1), -fraction_bits);
    double size = exponent == all_ones ? (fraction == 0 ? INFINITY : NAN)
                  : exponent == 0      ? ldexp(fraction, 1 - all_ones / 2)
                                       : ldexp(1 + fraction, exponent - all_ones / 2);
    return bits >> 15 ? -size : size;
}

double tensor_get_other(const Tensor *tensor, long index) {
    switch (tensor->dtype) {
    case DTYPE_F16: return widen_16(((const uint16_t *)tensor->data)[index], 10);
    case DTYPE_BF16: return widen_16(((const uint16_t *)tensor->data)[index], 7);
    case DTYPE_I64: return (double)((const int64_t *)tensor->data)[index];
    default: return ((const uint8_t *)tensor->data)[index];
    }
}

void tensor_put(Tensor *tensor, long index, double value) {
    switch (tensor->dtype) {
    case DTYPE_F64: ((double *)tensor->data)[index] = value; break;
    case DTYPE_F32: ((float *)tensor->data)[index] = (float)value; break;
    case DTYPE_I64: ((int64_t *)tensor->data)[index] = (int64_t)value; break;
    default: assert(tensor->dtype == DTYPE_U8); ((uint8_t *)tensor->data)[index] = (uint8_t)value;
    }
}

void tensor_copy(Tensor *to, const Tensor *from) {
    long count = shape_count(to->shape);
    assert(count == shape_count(from->shape));
    if (to->dtype == from->dtype)
        memcpy(to->data, from->data, tensor_bytes(to));
    else
        for (long i = 0; i < count; i++)
            tensor_put(to, i, tensor_get(from, i));
}

bool tensor_is_finite(const Tensor *tensor) {
    long count = shape_count(tensor->shape);
    int bad = 0;
    if (tensor->dtype == DTYPE_F32) /* every gradient of every step: worth a loop that vectorises */
        for (long i = 0; i < count; i++)
            bad |= !isfinite(((const float *)tensor->data)[i]);
    else
        for (long i = 0; i < count; i++)
            bad |= !isfinite(tensor_get(tensor, i));
    return !bad;
}
