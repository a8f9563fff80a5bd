#include "io/weights.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/text.h"
#include "io/archive.h"
#include "io/file.h"
#include "io/safetensors.h"
#include "io/torch_state.h"

typedef struct {
    long file_size;
    Arena arena;
    const Pickled *state;
    TensorSet storages;
    TensorSet filled; /* an empty tensor for each storage that has been read */
} Reading;

static bool read_state(Reading *reading, FILE *stream, Error *error) {
    reading->state = pickle_read(stream, &reading->arena, error);
    return reading->state &&
           torch_declare_storages(reading->state, reading->file_size, &reading->storages, error);
}

/* Where the next `bytes` of the file belong. */
static void *claim_storage(Reading *reading, const char *key, size_t bytes, Error *error) {
    const Tensor *storage = tensor_set_find(&reading->storages, key);
    if (storage && tensor_bytes(storage) == bytes)
        return tensor_set_add(&reading->filled, key, DTYPE_U8, SHAPE(0), error) ? storage->data
                                                                                : nullptr;
    error_set(error, NICEGAN_BAD_INPUT, "storage '%s' is not the one that its tensors describe",
              key);
    return nullptr;
}

static bool finish(Reading *reading, bool read, TensorSet *set, Error *error) {
    bool done = read &&
                (reading->filled.count == reading->storages.count ||
                 FAIL_INPUT(error, "some of its tensors have no data")) &&
                torch_copy_tensors(reading->state, &reading->storages, set, error);
    if (!done)
        tensor_set_free(set);
    tensor_set_free(&reading->storages);
    tensor_set_free(&reading->filled);
    arena_free(&reading->arena);
    return done;
}

/* Five pickles: a magic number, a version, facts about the system, the state and the storages'
 * keys. Then for each key, a count of elements and the elements. */
static bool read_legacy(Reading *reading, FILE *stream, Error *error) {
    for (int i = 0; i < 3; i++)
        if (!pickle_read(stream, &reading->arena, error))
            return false;
    const Pickled *keys =
        read_state(reading, stream, error) ? pickle_read(stream, &reading->arena, error) : nullptr;
    for (const PickledItem *key = keys ? keys->first : nullptr; key; key = key->next) {
        const Tensor *known = tensor_set_find(&reading->storages, key->value->text);
        uint32_t count[2];
        if (!file_read(stream, count, sizeof count, error))
            return false;
        size_t bytes = known && !count[1] ? count[0] * dtype_size(known->dtype) : SIZE_MAX;
        void *data = claim_storage(reading, key->value->text, bytes, error);
        if (!data || !file_read(stream, data, bytes, error))
            return false;
    }
    return keys != nullptr;
}

bool weights_read_legacy(FILE *stream, long size, TensorSet *set, Error *error) {
    Reading reading = {.file_size = size};
    return finish(&reading, read_legacy(&reading, stream, error), set, error);
}

/* With a zero byte after it. */
static char *read_member(Reading *reading, Archive *archive, long size, Error *error) {
    if (size < 1 || size > reading->file_size) {
        error_set(error, NICEGAN_BAD_INPUT, "it is damaged, or compressed as PyTorch never does");
        return nullptr;
    }
    char *bytes = memory_new(size + 1, 1, error);
    if (bytes && archive_content(archive, (uint8_t *)bytes, size, error))
        return bytes;
    free(bytes);
    return nullptr;
}

static bool read_zipped_state(Reading *reading, Archive *archive, long size, Error *error) {
    char *bytes = read_member(reading, archive, size, error);
    FILE *stream = bytes ? fmemopen(bytes, size, "rb") : nullptr;
    bool done =
        bytes && (stream || FAIL_RUN(error, "out of memory")) && read_state(reading, stream, error);
    if (stream)
        fclose(stream);
    free(bytes);
    return done;
}

static bool check_byte_order(Reading *reading, Archive *archive, long size, Error *error) {
    char *order = read_member(reading, archive, size, error);
    bool done =
        order && (strcmp(order, "little") == 0 || FAIL_INPUT(error, "it is not little-endian"));
    free(order);
    return done;
}

/* <folder>/data.pkl is the state, and <folder>/data/<key> is a storage. */
static bool take_member(Reading *reading, Archive *archive, Member member, bool second_pass,
                        Error *error) {
    const char *name = strchr(member.name, '/');
    if (!name || member.is_folder)
        return true;
    if (second_pass && starts_with(name, "/data/")) {
        void *data = claim_storage(reading, name + strlen("/data/"), member.size, error);
        return data && archive_content(archive, data, member.size, error);
    }
    if (!second_pass && !reading->state && strcmp(name, "/data.pkl") == 0)
        return read_zipped_state(reading, archive, member.size, error);
    return second_pass || strcmp(name, "/byteorder") != 0 ||
           check_byte_order(reading, archive, member.size, error);
}

/* Members may come in any order, so one pass finds the state and another fills its storages. */
static bool read_zip(const char *path, long size, TensorSet *set, Error *error) {
    Reading reading = {.file_size = size};
    bool read = true;
    for (int pass = 0; read && pass < 2; pass++) {
        Archive *archive = archive_open(path, error);
        if (!archive)
            return finish(&reading, false, set, error);
        for (Member member = {.name = ""}; read && member.name;)
            read = archive_next(archive, &member, error) &&
                   (!member.name || take_member(&reading, archive, member, pass == 1, error));
        archive_close(archive);
        read =
            read && (reading.state || FAIL_INPUT(error, "not from torch.save: it has no data.pkl"));
    }
    if (finish(&reading, read, set, error))
        return true;
    error_add_context(error, path);
    return false;
}

bool weights_read(const char *path, TensorSet *set, Error *error) {
    static const char LEGACY_MAGIC[] = "\x8a\x0a\x6c\xfc\x9c\x46\xf9\x20\x6a\xa8\x50\x19";
    enum { AFTER_PROTOCOL = 2, AFTER_FRAME = 11 };
    char start[AFTER_FRAME + sizeof LEGACY_MAGIC] = "";
    long size;
    FILE *stream = file_open(path, &size, error);
    if (!stream)
        return false;
    bool done = file_read(stream, start, min_long(size, sizeof start), error) &&
                (fseek(stream, 0, SEEK_SET) == 0 || FAIL_RUN(error, "cannot seek"));
    if (memcmp(start, "PK\3\4", 4) == 0) {
        fclose(stream);
        return read_zip(path, size, set, error);
    }
    const char *magic = start + (start[AFTER_PROTOCOL] == '\x95' ? AFTER_FRAME : AFTER_PROTOCOL);
    bool legacy = memcmp(magic, LEGACY_MAGIC, sizeof LEGACY_MAGIC - 1) == 0;
    done =
        done && (legacy ? weights_read_legacy : safetensors_read_stream)(stream, size, set, error);
    fclose(stream);
    if (!done)
        error_add_context(error, path);
    return done;
}
