/* Turns a constant table into a Transform. The compiler unrolls the table and drops its zeros. */
#ifndef KERNELS_TUNED_TRANSFORM_H
#define KERNELS_TUNED_TRANSFORM_H

#include "kernels/tuned/scheme.h"

typedef const float Table[MAX_POINTS][MAX_WINDOW];

/* Entry `index` of table * in, or of table' * in. */
ALWAYS_INLINE Vector combine(Table table, bool transposed, int index, const Vector *in, int count) {
    Vector sum = {};
    bool started = false;
    UNROLL
    for (int i = 0; i < count; i++) {
        float weight = transposed ? table[i][index] : table[index][i];
        if (weight != 0) {
            sum = started ? sum + weight * in[i] : weight * in[i];
            started = true;
        }
    }
    return sum;
}

ALWAYS_INLINE void gather_tile(Table table, int points, int window, float *const *rows, long offset,
                               long channels, float *out, long point_stride) {
    Vector half[MAX_POINTS][MAX_WINDOW];
    for (int y = 0; y < window; y++) {
        Vector row[MAX_WINDOW];
        UNROLL
        for (int x = 0; x < window; x++)
            row[x] = load(rows[y] + offset + x * channels);
        UNROLL
        for (int q = 0; q < points; q++)
            half[q][y] = combine(table, false, q, row, window);
    }
    for (int q = 0; q < points; q++) {
        Vector column[MAX_WINDOW];
        UNROLL
        for (int y = 0; y < window; y++)
            column[y] = half[q][y];
        UNROLL
        for (int p = 0; p < points; p++)
            store(out + (p * points + q) * point_stride, combine(table, false, p, column, window));
    }
}

ALWAYS_INLINE void scatter_tile(Table table, int points, int window, int overlap,
                                float *const *rows, long offset, long channels, const float *in,
                                long point_stride) {
    Vector half[MAX_WINDOW][MAX_POINTS];
    for (int q = 0; q < points; q++) {
        Vector column[MAX_POINTS];
        UNROLL
        for (int p = 0; p < points; p++)
            column[p] = load(in + (p * points + q) * point_stride);
        UNROLL
        for (int y = 0; y < window; y++)
            half[y][q] = combine(table, true, y, column, points);
    }
    for (int y = 0; y < window; y++) {
        Vector row[MAX_POINTS];
        UNROLL
        for (int q = 0; q < points; q++)
            row[q] = half[y][q];
        float *pixel = rows[y] + offset;
        UNROLL
        for (int x = 0; x < window; x++, pixel += channels) {
            Vector value = combine(table, true, x, row, points);
            store(pixel, y < overlap || x < overlap ? load(pixel) + value : value);
        }
    }
}

/* A scatter starts with a pixel's last vector, whose spare lanes land on the next pixel: they hold
 * zeros, and what they overwrite is written afterwards. */
#define DEFINE_TRANSFORM(name, table, points, window, step, pad)                                   \
    static void gather_##name(float *const *rows, long channels, long tiles, Points out) {         \
        for (long t = 0; t < tiles; t++)                                                           \
            for (long c = 0; c < channels; c += LANES)                                             \
                gather_tile(table, points, window, rows, t * channels * (step) + c, channels,      \
                            out.data + t * out.tile_stride + c, out.point_stride);                 \
    }                                                                                              \
    static void scatter_##name(float *const *rows, long channels, long tiles, Points in) {         \
        for (long t = 0; t < tiles; t++)                                                           \
            for (long c = (channels - 1) / LANES * LANES; c >= 0; c -= LANES)                      \
                scatter_tile(table, points, window, (window) - (step), rows,                       \
                             t * channels * (step) + c, channels,                                  \
                             in.data + t * in.tile_stride + c, in.point_stride);                   \
    }                                                                                              \
    static const Transform name = {points, window, step, pad, gather_##name, scatter_##name}

#endif
