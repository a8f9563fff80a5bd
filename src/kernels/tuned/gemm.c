#include "kernels/tuned/gemm.h"

/* Runs the statement for each accumulator (i, j) in use. Clang keeps them in registers only if the
 * loops' own bounds are literal. */
#define EACH_SUM(...)                                                                              \
    UNROLL                                                                                         \
    for (int i = 0; i < BLOCK_ROWS; i++) {                                                         \
        UNROLL                                                                                     \
        for (int j = 0; j < PANEL_VECTORS; j++) {                                                  \
            if (i < rows && j < vectors)                                                           \
                __VA_ARGS__;                                                                       \
        }                                                                                          \
    }

/* One block of c, held in registers. `rows` and `vectors` are constants at each call. It fetches
 * `depth` lines from `soon` on the way. */
ALWAYS_INLINE void multiply_block(const Gemm *gemm, const float *a, const float *b, float *c,
                                  const float *soon, int rows, int vectors) {
    long a_row = gemm->a_row, a_step = gemm->a_step, b_step = gemm->b_step, c_row = gemm->c_row;
    bool accumulate = gemm->accumulate;
    lookahead_fetch(gemm->ahead);
    Vector sum[BLOCK_ROWS][PANEL_VECTORS];
    EACH_SUM(sum[i][j] = (Vector){})
    for (long k = gemm->depth; k > 0; k--, a += a_step, b += b_step, soon += LINE) {
        __builtin_prefetch(soon, 0, 2);
        EACH_SUM(sum[i][j] = multiply_add(a[i * a_row], load(b + j * LANES), sum[i][j]))
    }
    if (accumulate) {
        EACH_SUM(sum[i][j] += load(c + i * c_row + j * LANES))
    }
    EACH_SUM(store(c + i * c_row + j * LANES, sum[i][j]))
}

/* The first blocks fetch the next panel between them. */
ALWAYS_INLINE void multiply_panel(const Gemm *gemm, const float *b, float *c, const float *next,
                                  int vectors) {
    const float *a = gemm->a;
    long rows = gemm->rows;
    for (long part = 0; rows >= BLOCK_ROWS; rows -= BLOCK_ROWS, part++) {
        multiply_block(gemm, a, b, c,
                       next + min_long(part, divide_up(PANEL, LINE) - 1) * gemm->depth * LINE,
                       BLOCK_ROWS, vectors);
        a += BLOCK_ROWS * gemm->a_row;
        c += BLOCK_ROWS * gemm->c_row;
    }
    UNROLL
    for (int rest = 1; rest < BLOCK_ROWS; rest++)
        if (rest == rows)
            multiply_block(gemm, a, b, c, next, rest, vectors);
}

void OWN(gemm)(const Gemm *gemm) {
    for (long first = 0; first < gemm->columns; first += PANEL) {
        long width = min_long(PANEL, gemm->columns - first);
        const float *b = gemm->b + first / PANEL * gemm->b_panel;
        const float *next = first + PANEL < gemm->columns ? b + gemm->b_panel : gemm->b_next;
        UNROLL
        for (int vectors = 1; vectors <= PANEL_VECTORS; vectors++)
            if (vectors * LANES == width)
                multiply_panel(gemm, b, gemm->c + first, next, vectors);
    }
}
