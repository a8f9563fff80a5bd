/* A libFuzzer target: any bytes are either refused as bad input or read as whole CIFAR records. */
#include <assert.h>
#include <string.h>

#include "base/memory.h"
#include "io/dataset_formats.h"

static void check_accepted(const Dataset *data, const uint8_t *bytes, long size) {
    long each = DATASET_IMAGE + (data->classes == 100 ? 2 : 1);
    assert(data->count * each == size);
    for (long i = 0; i < data->count; i++) {
        const uint8_t *pixels = bytes + (i + 1) * each - DATASET_IMAGE;
        assert(data->labels[i] == pixels[-1] && data->labels[i] < data->classes);
        assert(memcmp(dataset_image(data, i), pixels, DATASET_IMAGE) == 0);
    }
}

/* The first byte chooses the file's name and the next two its size. The rest repeats to fill it,
 * since chance would seldom give whole records. */
int LLVMFuzzerTestOneInput(const uint8_t *input, size_t length) {
    static const char *const NAMES[] = {"data_batch_1.bin", "train.bin", "other"};
    uint8_t bytes[4 * (DATASET_IMAGE + 4)] = {};
    if (length < 4)
        return 0;
    long size = max_long(input[1] % 4 * (DATASET_IMAGE + 1 + input[2] % 2) + input[2] / 64, 1);
    for (long i = 0; i < size; i++)
        bytes[i] = input[3 + i % (length - 3)];
    Dataset data = {.size = DATASET_SIDE};
    Error error = {};
    if (cifar_append_bytes(bytes, size, NAMES[input[0] % COUNT_OF(NAMES)], &data, &error))
        check_accepted(&data, bytes, size);
    else
        assert(error.status == NICEGAN_BAD_INPUT);
    dataset_free(&data);
    return 0;
}
