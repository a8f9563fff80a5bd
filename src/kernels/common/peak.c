/* The most arithmetic that this build's instructions can do: independent chains, in registers. */
#include "kernels/common/vector.h"

enum { CHAINS = BLOCK_ROWS * PANEL_VECTORS, ROUNDS = 1 << 20 };

double OWN(spin_multipliers)(void) {
    volatile float opaque = 0.5F; /* keeps the compiler from doing the sum itself */
    Vector factor = (Vector){} + opaque, chain[BLOCK_ROWS][PANEL_VECTORS];
    for (int i = 0; i < BLOCK_ROWS; i++)
        for (int j = 0; j < PANEL_VECTORS; j++)
            chain[i][j] = (Vector){} + opaque;
    for (long round = 0; round < ROUNDS; round++) {
        UNROLL
        for (int i = 0; i < BLOCK_ROWS; i++) {
            UNROLL
            for (int j = 0; j < PANEL_VECTORS; j++)
                chain[i][j] = chain[i][j] * factor + factor;
        }
    }
    Vector total = {};
    for (int i = 0; i < BLOCK_ROWS; i++)
        for (int j = 0; j < PANEL_VECTORS; j++)
            total += chain[i][j];
    for (int lane = 0; lane < LANES; lane++)
        opaque += total[lane];
    return (double)ROUNDS * CHAINS * LANES;
}
