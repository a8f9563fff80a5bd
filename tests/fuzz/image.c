/* A libFuzzer target: any image file is refused as bad input or decoded. It needs FUZZ_SEEDS. */
#include <assert.h>

#include "io/image.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length) {
    enum { MOST = 40 };
    uint8_t planes[3 * MOST * MOST];
    Error error = {};
    bool decoded = image_decode(bytes, length, 1 + (long)(length % MOST), planes, &error);
    assert(decoded || error.status == NICEGAN_BAD_INPUT);
    return 0;
}
