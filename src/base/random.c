#include "base/random.h"

#include <math.h>

#include "base/memory.h"
#include "base/tensor_set.h"

RandomBlock philox(uint64_t key, uint64_t counter_low, uint64_t counter_high) {
    uint32_t key0 = (uint32_t)key, key1 = (uint32_t)(key >> 32);
    RandomBlock block = {{(uint32_t)counter_low, (uint32_t)(counter_low >> 32),
                          (uint32_t)counter_high, (uint32_t)(counter_high >> 32)}};
    for (int round = 0; round < 10; round++) {
        uint64_t first = (uint64_t)0xD2511F53U * block.word[0];
        uint64_t second = (uint64_t)0xCD9E8D57U * block.word[2];
        block = (RandomBlock){{(uint32_t)(second >> 32) ^ block.word[1] ^ key0, (uint32_t)second,
                               (uint32_t)(first >> 32) ^ block.word[3] ^ key1, (uint32_t)first}};
        key0 += 0x9E3779B9U;
        key1 += 0xBB67AE85U;
    }
    return block;
}

static uint64_t first_64_bits(RandomBlock block) {
    return (uint64_t)block.word[1] << 32 | block.word[0];
}

RandomStream random_stream(long seed, long step, const char *name) {
    return (RandomStream){first_64_bits(philox(seed, name_hash(name), 0)), step, 0};
}

double random_uniform(RandomStream stream, long index) {
    return ((double)(first_64_bits(philox(stream.key, index, stream.step)) >> 12) + 0.5) * 0x1p-52;
}

long random_below(RandomStream stream, long index, long limit) {
    return (long)(first_64_bits(philox(stream.key, index, stream.step)) % (uint64_t)limit);
}

RandomStream random_normals_from(RandomStream stream, long first) {
    stream.first_normal = first;
    return stream;
}

typedef struct {
    RandomStream stream;
    double deviation;
    Tensor *tensor;
    long count;
} NormalFill;

/* Box-Muller: one block gives four normals. Single precision is ample for a draw. */
static void fill_four(const void *job, long index, [[maybe_unused]] void *scratch) {
    const NormalFill *fill = job;
    long skipped = fill->stream.first_normal, at = 4 * index - skipped % 4;
    RandomBlock block = philox(fill->stream.key, skipped / 4 + index, fill->stream.step);
    float normal[4];
    for (int i = 0; i < 4; i += 2) {
        float radius = sqrtf(-2 * logf(((float)block.word[i] + 0.5F) * 0x1p-32F));
        float angle = (float)block.word[i + 1] * (float)(2 * M_PI * 0x1p-32);
        normal[i] = radius * cosf(angle);
        normal[i + 1] = radius * sinf(angle);
    }
    for (long i = max_long(0, -at); i < min_long(4, fill->count - at); i++)
        tensor_put(fill->tensor, at + i, fill->deviation * normal[i]);
}

void random_fill_normal(RandomStream stream, double deviation, Tensor *tensor,
                        const Workers *workers) {
    NormalFill fill = {stream, deviation, tensor, shape_count(tensor->shape)};
    parallel_for(workers, fill_four, &fill, divide_up(fill.count + stream.first_normal % 4, 4),
                 128);
}
