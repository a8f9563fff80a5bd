#include "autograd/ops_augment.h"
#include "oracle/pieces.h"

#define INPUT(name, ...) fixture_input(f, name, SHAPE(__VA_ARGS__))

/* A piece that is one expression in the fixture f. */
#define OP(name, expression)                                                                       \
    static Node *record_##name(Fixture *f) {                                                       \
        return expression;                                                                         \
    }

/* Likewise with `first` recorded as a, beforehand: the order of arguments is the compiler's. */
#define OP2(name, first, expression)                                                               \
    static Node *record_##name(Fixture *f) {                                                       \
        Node *a = first;                                                                           \
        return expression;                                                                         \
    }

OP2(add, INPUT("a", 6, 3), op_add(a, INPUT("b", 2, 3)))
OP2(subtract, INPUT("a", 2, 3), op_subtract(a, INPUT("b", 2, 3)))
OP2(multiply, INPUT("a", 2, 3), op_multiply(a, INPUT("b", 4, 3)))
OP2(times, INPUT("x", 2, 3), op_times(a, INPUT("factor", 1)))
OP2(dot, INPUT("a", 2, 3), op_dot(a, INPUT("b", 2, 3)))
OP(linear, op_linear(INPUT("x", 2, 3), -1.5, 0.25))
OP(power, op_power(op_linear(INPUT("x", 2, 3), 0.1, 1), -0.5))
OP(at_least, op_at_least(INPUT("x", 4, 5), 0.1))
OP(sigmoid, op_sigmoid(INPUT("x", 2, 3)))
OP(reshape, op_reshape(INPUT("x", 2, 6), SHAPE(3, 4)))
OP(slice, op_slice(INPUT("x", 2, 5, 3), 1, 1, 3))
OP(slice_rows, op_slice(INPUT("x", 5, 3), 0, 2, 2))
OP(pad, op_pad(INPUT("x", 2, 3, 4), 1, 1, 6))
OP2(concat, INPUT("a", 2, 3), op_concat(a, INPUT("b", 2, 4), 1))
OP(sum, op_sum(INPUT("x", 2, 3, 4), 1))
OP(repeat, op_repeat(INPUT("x", 2, 3), 1, 4))
OP(repeat_rows, op_repeat_rows(INPUT("x", 2, 3), 6))
OP(transpose, op_transpose(INPUT("x", 2, 3, 4)))
OP(batch_mean, op_batch_mean(INPUT("x", 4, 3)))
OP2(matmul, INPUT("a", 2, 3), op_matmul(a, false, INPUT("b", 3, 4), false))
OP2(matmul_at, INPUT("a", 3, 2), op_matmul(a, true, INPUT("b", 3, 4), false))
OP2(matmul_bt, INPUT("a", 1, 3), op_matmul(a, false, INPUT("b", 4, 3), true))
OP2(matmul_at_bt, INPUT("a", 3, 2), op_matmul(a, true, INPUT("b", 4, 3), true))
OP2(matmul_stacked, INPUT("a", 2, 3, 4), op_matmul(a, false, INPUT("b", 2, 5, 4), true))
OP(sum_last, op_sum(INPUT("x", 2, 3, 4), 2))
OP(softmax, op_softmax(INPUT("x", 2, 3, 4)))
OP(log_sum_exp, op_log_sum_exp(INPUT("x", 3, 4)))
OP(max_pool, op_max_pool(fixture_images(f, 3)))

static Node *plane(Fixture *f) {
    return draw_normal(&f->draws, f->tape, "plane", SHAPE(2, 4, 6));
}

OP2(outer, plane(f), op_outer(a, INPUT("scale", 2, 3)))
OP2(weigh_pixels, plane(f), op_weigh_pixels(fixture_images(f, 3), a))

static Node *affine(Fixture *f, long scale_rows, long shift_rows, double slope) {
    Node *x = fixture_images(f, 3), *scale = INPUT("scale", scale_rows, 3);
    return op_affine(x, scale, INPUT("shift", shift_rows, 3), slope);
}

OP(affine, affine(f, 2, 1, NO_ACTIVATION))
OP(affine_relu, affine(f, 1, 2, RELU))
OP(affine_branches, affine(f, 4, 2, 0.2))

static Node *record_moments(Fixture *f) {
    Moments moments = op_pixel_moments(fixture_images(f, 3));
    return op_concat(moments.mean, moments.variance, 0);
}

static ConvForm form(Resample resample, bool transposed, double gain) {
    return (ConvForm){.kernel = 3, .resample = resample, .transposed = transposed, .gain = gain};
}

OP2(conv_transposed, fixture_images(f, 3),
    op_conv(a, INPUT("weight", 3, 2, 3, 3), nullptr, form(RESAMPLE_NONE, true, 0.5)))

static Node *weight_grad(Fixture *f, ConvForm how, long height, long width) {
    Node *x = fixture_images(f, 3);
    return op_conv_weight_grad(x, INPUT("dy", x->shape.dim[0], height, width, 2), how);
}

OP(conv_weight_grad, weight_grad(f, form(RESAMPLE_NONE, false, 0.5), 4, 6))
OP(conv_weight_grad_down, weight_grad(f, form(RESAMPLE_DOWN, true, 0.25), 2, 3))
OP(conv_weight_grad_up, weight_grad(f, form(RESAMPLE_UP, false, 0.1), 8, 12))

static const ColourMap COLOURS[] = {
    {{{0.9, 0.2, -0.4}, {0.1, -0.7, 0.3}, {0.5, 0.6, 1.1}}, {0.1, -0.2, 0.3}, 0.8},
    {{{0.3, -1.2, 0}, {0.4, 0.5, 0.6}, {-0.8, 0.1, 0.2}}, {0, 0, 0}, 0}};
static const Shift SHIFTS[] = {{{1, 1, 3}, {-2, 3, 8}}, {{-1, -1, 1}, {1, 0, 2}}};
static const PointMap POINTS[] = {{{{0.9, -0.6, 0.3}, {0.5, 1.2, -1.4}}},
                                  {{{1, 0, -1}, {0, 1, 0}}}}; /* takes the kernel's shortcut */

OP(recolour, op_recolour(fixture_images(f, RGB), COLOURS))
OP(shift, op_shift(fixture_images(f, RGB), SHIFTS))
OP(warp, op_warp(fixture_images(f, RGB), POINTS))

#define ROW(name) {#name, record_##name}

// clang-format off
const Piece TAPE_OPS[] = {
    ROW(add), ROW(subtract), ROW(multiply), ROW(times), ROW(dot), ROW(linear), ROW(power),
    ROW(at_least), ROW(sigmoid), ROW(reshape), ROW(slice), ROW(slice_rows), ROW(pad), ROW(concat),
    ROW(sum), ROW(repeat), ROW(repeat_rows), ROW(transpose), ROW(batch_mean), ROW(matmul),
    ROW(matmul_at), ROW(matmul_bt), ROW(matmul_at_bt), ROW(affine), ROW(affine_relu),
    ROW(affine_branches), ROW(moments), ROW(conv_transposed), ROW(conv_weight_grad),
    ROW(conv_weight_grad_down), ROW(conv_weight_grad_up), ROW(matmul_stacked), ROW(sum_last),
    ROW(softmax), ROW(log_sum_exp), ROW(max_pool), ROW(outer), ROW(weigh_pixels), ROW(recolour),
    ROW(shift), ROW(warp), {0},
};
// clang-format on
