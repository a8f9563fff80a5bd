/* A convolution's weights, carried to the points of its scheme, and the products with them. */
#ifndef KERNELS_TUNED_WEIGHTS_H
#define KERNELS_TUNED_WEIGHTS_H

#include "kernels/tuned/gemm.h"
#include "kernels/tuned/scheme.h"

enum { PACKED_INPUTS = 16, PACKING_FLOATS = 9 * PACKED_INPUTS * PANEL };

/* [filter point][panel][input channel][panel's columns] */
typedef struct {
    float *data;
    long inputs, columns, panel; /* output channels in whole vectors, and in one panel */
    long matrix_size;
} Weights;

/* The layout for so many channels. It takes filter_count() matrices. */
Weights OWN(weights_new)(long inputs, long outputs);

/* Packs one panel of outputs from `first_out`, for up to PACKED_INPUTS inputs from `first_in`, at
 * `place` in each of the matrices. `scratch` has PACKING_FLOATS. */
void OWN(weights_pack)(const Conv *conv, long first_in, long first_out, const Weights *weights,
                       long place, float *scratch);

/* out (+)= in * weights, at each point of `tiles` tiles. */
void OWN(weights_multiply)(const Scheme *scheme, const Weights *weights, long tiles, Points in,
                           Points out, bool accumulate, Lookahead *ahead);

#endif
