/* A libFuzzer target: any dataset.json is refused as bad input or gives every image a class. */
#include <assert.h>

#include "base/memory.h"
#include "io/labels.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    Entry entries[] = {{"set/a.png", .is_image = true, .label = NO_LABEL},
                       {"set/b/", .label = NO_LABEL},
                       {"set/b/c.png", .is_image = true, .label = NO_LABEL}};
    Folder folder = {entries, COUNT_OF(entries), sizeof "set/" - 1};
    long classes;
    Error error = {};
    if (labels_from_json(bytes, size, folder, &classes, &error))
        assert(min_long(entries[0].label, entries[2].label) >= 0 && classes <= MAX_DATA_CLASSES &&
               classes == max_long(entries[0].label, entries[2].label) + 1);
    else
        assert(error.status == NICEGAN_BAD_INPUT);
    return 0;
}
