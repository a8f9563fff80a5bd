#include "io/checkpoint.h"

#include <stdio.h>
#include <string.h>
#include <zlib.h>

#include "base/memory.h"
#include "io/safetensors.h"

static const char KEY[] = "checksum";

typedef struct {
    char text[16];
} Checksum;

static uLong entry_crc(const char *name, const void *data, size_t size) {
    return crc32_z(crc32_z(0, (const Bytef *)name, strlen(name) + 1), data, size);
}

/* A sum of each entry's CRC-32, so the order of entries does not matter. `sum` is that of the
 * entries left out of `set`. */
static Checksum checksum_of(const TensorSet *set, uint32_t sum) {
    for (long i = 0; i < set->count; i++)
        sum +=
            entry_crc(set->tensors[i]->name, set->tensors[i]->data, tensor_bytes(set->tensors[i]));
    for (const Metadata *entry = set->metadata; entry < set->metadata + set->metadata_count;
         entry++)
        if (strcmp(entry->key, KEY) != 0)
            sum += entry_crc(entry->key, entry->value, strlen(entry->value));
    Checksum checksum;
    snprintf(checksum.text, sizeof checksum.text, "%08x", sum);
    return checksum;
}

bool folder_holds_run(const char *folder) {
    char path[PATH_SIZE];
    Error too_long; /* then there is no such file */
    return path_join(path, folder, CHECKPOINT_NAME, &too_long) && path_exists(path);
}

const char *checkpoint_path(const char *path, char buffer[PATH_SIZE]) {
    Error too_long; /* then reading the folder itself fails */
    return path_is_folder(path) && path_join(buffer, path, CHECKPOINT_NAME, &too_long) ? buffer
                                                                                       : path;
}

bool checkpoint_write(const char *path, TensorSet *set, Error *error) {
    return tensor_set_put_metadata(set, KEY, checksum_of(set, 0).text, error) &&
           safetensors_write(path, set, error);
}

static bool add_to_sum(const Tensor *tensor, FILE *stream, void *sum, Error *error) {
    Bytef part[1 << 15];
    uLong crc = entry_crc(tensor->name, "", 0);
    for (long left = (long)tensor_bytes(tensor); left > 0; left -= (long)sizeof part) {
        long size = min_long(left, sizeof part);
        if (!file_read(stream, part, size, error))
            return false;
        crc = crc32_z(crc, part, size);
    }
    *(uint32_t *)sum += crc;
    return true;
}

bool checkpoint_read(const char *path, TensorSet *set, Error *error) {
    return checkpoint_read_without(path, nullptr, set, error);
}

bool checkpoint_read_without(const char *path, const char *const *prefixes, TensorSet *set,
                             Error *error) {
    uint32_t sum = 0;
    if (!safetensors_read_without(path, (Omission){prefixes, add_to_sum, &sum}, set, error))
        return false;
    const char *saved = tensor_set_metadata(set, KEY);
    if (!saved || strcmp(saved, checksum_of(set, sum).text) == 0)
        return true;
    tensor_set_free(set);
    return FAIL_INPUT(error,
                      "%s: the file is damaged: it does not match its checksum (if you edited "
                      "it, remove '%s' from its metadata)",
                      path, KEY);
}
