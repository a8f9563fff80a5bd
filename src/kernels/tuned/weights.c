#include "kernels/tuned/weights.h"

#include <string.h>

enum { ROWS_AHEAD = 6 };

Weights OWN(weights_new)(long inputs, long outputs) {
    long columns = round_up(outputs, LANES), panel = min_long(PANEL, columns);
    return (Weights){nullptr, inputs, columns, panel,
                     round_up(inputs * round_up(columns, panel), LINE) + LINE};
}

/* Each channel's kernel is a tile of the filter transform. */
void OWN(weights_pack)(const Conv *conv, long first_in, long first_out, const Weights *weights,
                       long place, float *scratch) {
    long panel = weights->panel, inputs = min_long(PACKED_INPUTS, conv->x.size.c - first_in);
    long outputs = min_long(panel, conv->size.c - first_out);
    int kernel = conv->form.kernel, taps = kernel * kernel;
    WeightLayout layout = weight_layout(conv->form, conv->x.size.c, conv->size.c);
    const float *weight =
        (const float *)conv->weight + layout.first + first_in * layout.in + first_out * layout.out;
    float gain = (float)conv->form.gain, *rows[3];
    for (int y = 0; y < 3; y++)
        rows[y] = scratch + y * inputs * kernel * panel;
    /* Each kernel is read whole. A channel's stride is often a multiple of the cache's, so a walk
     * across channels for each tap would evict its own lines. */
    long places[9] = {};
    for (int tap = 0; tap < taps; tap++) {
        /* The adjoint's scheme takes the adjoint's kernel, which is turned by half a turn. */
        int at = conv->form.resample == RESAMPLE_UP ? taps - 1 - tap : tap;
        places[tap] = (at / kernel * inputs * kernel + at % kernel) * panel;
    }
    if (outputs < panel)
        memset(scratch, 0, inputs * taps * panel * sizeof(float));
    for (long o = 0; o < outputs; o++)
        for (long i = 0; i < inputs; i++) {
            const float *from = weight + i * layout.in + o * layout.out;
            float *to = rows[0] + i * kernel * panel + o;
            __builtin_prefetch(
                from + ROWS_AHEAD * layout.out); /* the runs are too short for the CPU to see */
            if (taps == 1)
                *to = gain * *from;
            else {
                UNROLL
                for (int tap = 0; tap < 9; tap++)
                    to[places[tap]] = gain * from[tap * layout.tap];
            }
        }
    OWN(scheme_for)(conv->form)
        ->filter->gather(rows, panel, inputs,
                         (Points){weights->data + place, panel, weights->matrix_size});
}

void OWN(weights_multiply)(const Scheme *scheme, const Weights *weights, long tiles, Points in,
                           Points out, bool accumulate, Lookahead *ahead) {
    int count = scheme->input->points * scheme->input->points;
    Gemm gemm = {.rows = tiles,
                 .columns = weights->columns,
                 .depth = weights->inputs,
                 .a_row = in.tile_stride,
                 .a_step = 1,
                 .b_step = weights->panel,
                 .b_panel = weights->inputs * weights->panel,
                 .c_row = out.tile_stride,
                 .accumulate = accumulate,
                 .ahead = ahead};
    lookahead_pace(ahead, count * gemm_blocks(&gemm));
    for (int point = 0; point < count; point++) {
        gemm.a = in.data + point * in.point_stride;
        gemm.b = weights->data + filter_of_point(scheme, point) * weights->matrix_size;
        gemm.b_next =
            weights->data + filter_of_point(scheme, (point + 1) % count) * weights->matrix_size;
        gemm.c = out.data + point * out.point_stride;
        OWN(gemm)(&gemm);
    }
}
