#include "io/permutation.h"

#include <assert.h>

/* MT19937 (Matsumoto and Nishimura, 1998), twisting one word at each draw. */
enum { WORDS = TWISTER_WORDS, MIDDLE = 397 };

Twister twister_new(uint32_t seed) {
    Twister twister = {.state = {seed}};
    uint32_t *state = twister.state;
    for (uint32_t i = 1; i < WORDS; i++)
        state[i] = 1812433253U * (state[i - 1] ^ (state[i - 1] >> 30)) + i;
    return twister;
}

static uint32_t twister_draw(Twister *twister) {
    uint32_t *state = twister->state;
    int at = twister->next;
    twister->next = (at + 1) % WORDS;
    uint32_t joined = (state[at] & 0x80000000U) | (state[twister->next] & 0x7fffffffU);
    state[at] = state[(at + MIDDLE) % WORDS] ^ (joined >> 1) ^ (joined & 1 ? 0x9908b0dfU : 0);
    uint32_t word = state[at];
    word ^= word >> 11;
    word ^= (word << 7) & 0x9d2c5680U;
    word ^= (word << 15) & 0xefc60000U;
    return word ^ (word >> 18);
}

/* Masks and rejects as NumPy does; any other uniform rule would give other subsets. */
static uint32_t draw_at_most(Twister *twister, uint32_t most) {
    uint32_t mask = UINT32_MAX >> __builtin_clz(most), value;
    do
        value = twister_draw(twister) & mask;
    while (value > most);
    return value;
}

void twister_permute(Twister *twister, long *order, long count) {
    assert(count <= UINT32_MAX);
    for (long i = 0; i < count; i++)
        order[i] = i;
    for (long i = count - 1; i > 0; i--) {
        long j = draw_at_most(twister, (uint32_t)i), moved = order[i];
        order[i] = order[j];
        order[j] = moved;
    }
}

void numpy_permutation(long *order, long count, uint32_t seed) {
    Twister twister = twister_new(seed);
    twister_permute(&twister, order, count);
}
