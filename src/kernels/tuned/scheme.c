/* The tables. Winograd's F(m, r) evaluates polynomials at m + r - 2 points and at infinity. With
 * P(z) the product of (z - point) over the finite points, the rows for point p are
 *
 *     B: the coefficients of P(z) / (z - p)      G: (1, p, p^2, ..) / P'(p)      A: (1, p, p^2, ..)
 *
 * and those for infinity are P's own coefficients, (.., 0, 1) and (.., 0, 1). */
#include "kernels/tuned/transform.h"

/* 3 x 3 at stride 1: F(4, 3) at 0, +-U, +-V. 36 products for 4 x 4 pixels, in place of 144. These
 * points are exact in binary, and lose less than the textbook's +-1, +-2. */
static constexpr float U = 0.625F;
static constexpr float V = 1.5F;
#define SAME_B(p, other) {0, -(p) * (other) * (other), -(other) * (other), p, 1, 0}
#define SAME_DIVISOR(p, other) (2 * (p) * (p) * ((p) * (p) - (other) * (other)))
#define SAME_G(p, other)                                                                           \
    {1 / SAME_DIVISOR(p, other), (p) / SAME_DIVISOR(p, other), (p) * (p) / SAME_DIVISOR(p, other)}
#define POWERS(p) {1, p, (p) * (p), (p) * (p) * (p)}

// clang-format off
static Table SAME_INPUT = {
    {U * U * V * V, 0, -(U * U + V * V), 0, 1, 0},
    SAME_B(U, V), SAME_B(-U, V), SAME_B(V, U), SAME_B(-V, U),
    {0, U * U * V * V, 0, -(U * U + V * V), 0, 1},
};
static Table SAME_FILTER = {
    {1 / (U * U * V * V), 0, 0},
    SAME_G(U, V), SAME_G(-U, V), SAME_G(V, U), SAME_G(-V, U),
    {0, 0, 1},
};
static Table SAME_OUTPUT = {POWERS(0), POWERS(U), POWERS(-U), POWERS(V), POWERS(-V), {0, 0, 0, 1}};

/* 3 x 3, then 2 x 2 sums. With s[j] = x[j] + x[j + 1] along an axis,
 *
 *     y[i] = (w[0] s[2i] + w[2] s[2i + 2]) + w[1] s[2i + 1].
 *
 * The bracket is F(4, 2) at 0, 1, -1, 1/2, and the rest is 4 plain products. So 81 products give
 * 4 x 4 pooled pixels, in place of 576. */
#define DOWN_ROWS(EVEN, ODD) {                \
    EVEN(0.5F,    -1, -0.5F,     1, 0),       \
    EVEN(   0, -0.5F,  0.5F,     1, 0),       \
    EVEN(   0,  0.5F, -1.5F,     1, 0),       \
    EVEN(   0,    -1,     0,     1, 0),       \
    EVEN(   0,  0.5F,    -1, -0.5F, 1),       \
    ODD(1), ODD(3), ODD(5), ODD(7),           \
}
#define EVEN_SUMS(a, b, c, d, e) {a, a, b, b, c, c, d, d, e, e}
#define ODD_SUM(j) {[j] = 1, 1}
static Table DOWN_INPUT = DOWN_ROWS(EVEN_SUMS, ODD_SUM);

/* The same with s[j] = x[j] + 3 x[j + 1] + 3 x[j + 2] + x[j + 3], so the smoothing is free. */
#define MEET(a, b) 3 * (a) + (b), (a) + 3 * (b)
#define EVEN_SMOOTH(a, b, c, d, e) {MEET(0, a), MEET(a, b), MEET(b, c), MEET(c, d), MEET(d, e), MEET(e, 0)}
#define ODD_SMOOTH(j) {[j] = 1, 3, 3, 1}
static Table SMOOTH_INPUT = DOWN_ROWS(EVEN_SMOOTH, ODD_SMOOTH);

static Table DOWN_FILTER = {
    {2, 0, 0}, {1, 0, 1}, {-1 / 3.0F, 0, 1 / 3.0F}, {-8 / 3.0F, 0, -4 / 3.0F}, {0, 0, 1},
    {0, 1, 0},
};
static Table DOWN_OUTPUT = {
    POWERS(0), POWERS(1), POWERS(-1), POWERS(0.5F), {0, 0, 0, 1},
    {[0] = 1}, {[1] = 1}, {[2] = 1}, {[3] = 1},
};

/* 1 x 1: the pixels are the points. */
static Table IDENTITY = {{[0] = 1}, {[1] = 1}, {[2] = 1}, {[3] = 1}};
// clang-format on

/*               name, table, points, window, step, pad */
DEFINE_TRANSFORM(same_input, SAME_INPUT, 6, 6, 4, 1);
DEFINE_TRANSFORM(same_filter, SAME_FILTER, 6, 3, 3, 0);
DEFINE_TRANSFORM(same_output, SAME_OUTPUT, 6, 4, 4, 0);
DEFINE_TRANSFORM(down_input, DOWN_INPUT, 9, 10, 8, 1);
DEFINE_TRANSFORM(smooth_input, SMOOTH_INPUT, 9, 12, 8, 2);
DEFINE_TRANSFORM(down_filter, DOWN_FILTER, 6, 3, 3, 0);
DEFINE_TRANSFORM(down_output, DOWN_OUTPUT, 9, 4, 4, 0);
DEFINE_TRANSFORM(pixels, IDENTITY, 4, 4, 4, 0);
DEFINE_TRANSFORM(one_tap, IDENTITY, 1, 1, 1, 0);

static const Scheme SAME = {&same_input, &same_filter, &same_output, {0, 1, 2, 3, 4, 5}};
static const Scheme DOWN = {&down_input, &down_filter, &down_output, {0, 1, 2, 3, 4, 5, 5, 5, 5}};
static const Scheme SMOOTH = {
    &smooth_input, &down_filter, &down_output, {0, 1, 2, 3, 4, 5, 5, 5, 5}};
static const Scheme POINTWISE = {&pixels, &one_tap, &pixels, {0, 0, 0, 0}};

const Scheme *OWN(scheme_for)(ConvForm form) {
    if (form.resample != RESAMPLE_NONE)
        return form.smooth ? &SMOOTH : &DOWN;
    return form.kernel == 1 ? &POINTWISE : &SAME;
}

double OWN(conv_multiplies)(ConvForm form) {
    const Transform *output = OWN(scheme_for)(form)->output;
    return (double)(output->points * output->points) / (output->step * output->step);
}
