/* A libFuzzer target: any bytes are either refused as bad input or read as a legacy state_dict. */
#include <assert.h>
#include <stdint.h>

#include "io/weights.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    if (size == 0) /* fmemopen may refuse it */
        return 0;
    FILE *stream = fmemopen((void *)bytes, size, "rb");
    assert(stream);
    TensorSet set = {};
    Error error = {};
    if (weights_read_legacy(stream, (long)size, &set, &error))
        assert(set.count > 0 && set.bytes <= 9 * size);
    else
        assert(error.status == NICEGAN_BAD_INPUT && set.count == 0);
    tensor_set_free(&set);
    fclose(stream);
    return 0;
}
