/* The ops. Each records one or more nodes on its first argument's tape.
 * Images are N x H x W x C. "Rows" are entries of the first axis. */
#ifndef AUTOGRAD_OPS_H
#define AUTOGRAD_OPS_H

#include "autograd/tape.h"

/* ops_map.c. Where one operand has k times the other's rows, each of the other's rows is used k
 * times in a row. */
Node *op_add(Node *a, Node *b);
Node *op_subtract(Node *a, Node *b);
Node *op_multiply(Node *a, Node *b);
Node *op_times(Node *x, Node *factor);                  /* factor has one element */
Node *op_dot(Node *a, Node *b);                         /* the sum of a * b: a scalar */
Node *op_linear(Node *x, double factor, double offset); /* factor * x + offset */
Node *op_power(Node *x, double exponent);
Node *op_at_least(Node *x, double floor);               /* max(x, floor); a floor of 0 is ReLU */
Node *op_step(Node *x, double threshold, double below); /* x > threshold ? 1 : below */
Node *op_tanh(Node *x);
Node *op_sigmoid(Node *x);
Node *op_softplus(Node *x);

/* ops_shape.c */
Node *op_reshape(Node *x, Shape shape);
Node *op_detach(Node *x); /* the value, as a constant */
Node *op_slice(Node *x, int axis, long first, long count);
Node *op_pad(Node *x, int axis, long before, long total); /* with zeros */
Node *op_concat(Node *a, Node *b, int axis);
Node *op_sum(Node *x, int axis);                /* drops the axis */
Node *op_repeat(Node *x, int axis, long count); /* inserts the axis */
Node *op_transpose(Node *x);                    /* the last two axes */
Node *op_channels_last(Node *x);                /* from N x C x H x W */
Node *op_channels_first(Node *x);

/* ops_batch.c. Whatever joins the rows of a batch passes through here, and so spans all ranks. */
Node *op_sum_ranks(Node *x);
Node *op_batch_mean(Node *x);  /* over rows */
Node *op_whole_batch(Node *x); /* every rank's rows */

/* ops_softmax.c, along the last axis */
Node *op_softmax(Node *x);
Node *op_log_sum_exp(Node *x); /* drops the axis */

/* ops_matmul.c: of two matrices, or of two stacks of as many */
Node *op_matmul(Node *a, bool transpose_a, Node *b, bool transpose_b);

/* ops_affine.c: act(x * scale[n, c] + shift[n, c]), with act(v) = v > 0 ? v : slope * v.
 * x is N x C or images. scale and shift are rows x C, or C, or null. Rows repeat as for op_add.
 * With nothing to do, it gives x itself. */
constexpr double NO_ACTIVATION = 1.0;
constexpr double RELU = 0.0;
Node *op_affine(Node *x, Node *scale, Node *shift, double slope);
Node *op_repeat_rows(Node *x, long rows); /* each of x's, in a row, until there are so many */

/* ops_resample.c */
Node *op_pool(Node *x, double gain);     /* gain * the sum of each 2 x 2 */
Node *op_upsample(Node *x, double gain); /* gain * each pixel, 2 x 2 times */
/* Likewise with the weights 1 3 3 1 on each axis, and zeros outside the image. */
Node *op_smooth_pool(Node *x, double gain);
Node *op_smooth_upsample(Node *x, double gain);
Node *op_max_pool(Node *x); /* of each 2 x 2; a tie goes to the first, row by row */

/* ops_image.c. `plane` is N x H x W, and a constant for gradients. */
Node *op_outer(Node *plane, Node *scale);    /* plane[n, y, x] * scale[n, c] */
Node *op_weigh_pixels(Node *x, Node *plane); /* N x C: the sum over pixels of x * plane */
Node *op_pixel_sum(Node *x);                 /* N x C */
typedef struct {
    Node *mean, *variance; /* the variance divides by the count */
} Moments;
Moments op_pixel_moments(Node *x); /* N x C each */

/* ops_conv.c. weight is out x in x kernel x kernel, and bias is out or null. */
Node *op_conv(Node *x, Node *weight, Node *bias, ConvForm form);
Node *op_conv_weight_grad(Node *x, Node *dy, ConvForm form);

#endif
