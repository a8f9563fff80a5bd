/* A libFuzzer target: any bytes are either refused as bad input or accounted for as tensors. */
#include <assert.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#include "io/safetensors.h"

/* The tensors, end to end, must be exactly the bytes that follow the header. */
static void check_accepted(const TensorSet *set, const uint8_t *bytes, size_t size) {
    uint64_t header_length;
    memcpy(&header_length, bytes, sizeof header_length);
    size_t at = sizeof header_length + header_length;
    for (long i = 0; i < set->count; i++) {
        const Tensor *tensor = set->tensors[i];
        assert(tensor_set_find(set, tensor->name) == tensor);
        assert(memcmp(tensor->data, bytes + at, tensor_bytes(tensor)) == 0);
        at += tensor_bytes(tensor);
    }
    assert(at == size);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    if (size == 0) /* fmemopen may refuse it */
        return 0;
    FILE *stream = fmemopen((void *)bytes, size, "rb");
    assert(stream);
    TensorSet set = {};
    Error error = {};
    if (safetensors_read_stream(stream, (long)size, &set, &error))
        check_accepted(&set, bytes, size);
    else
        assert(error.status == NICEGAN_BAD_INPUT && set.count == 0 && set.metadata_count == 0);
    tensor_set_free(&set);
    fclose(stream);
    return 0;
}
