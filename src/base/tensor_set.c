#include "base/tensor_set.h"

#include <stdlib.h>
#include <string.h>

#include "base/machine.h"
#include "base/memory.h"

enum { LARGE_BYTES = 16 << 20 };

uint64_t name_hash(const char *name) {
    uint64_t hash = 0xcbf29ce484222325U;
    for (; *name; name++)
        hash = (hash ^ (unsigned char)*name) * 0x100000001b3U;
    return hash;
}

void tensor_set_free_metadata(TensorSet *set) {
    for (long i = 0; i < set->metadata_count; i++) {
        free(set->metadata[i].key);
        free(set->metadata[i].value);
    }
    free(set->metadata);
    set->metadata = nullptr;
    set->metadata_count = 0;
}

void tensor_set_free(TensorSet *set) {
    for (long i = 0; i < set->count; i++) {
        free(set->tensors[i]->data);
        free(set->tensors[i]);
    }
    tensor_set_free_metadata(set);
    free(set->tensors);
    free(set->buckets);
    *set = (TensorSet){};
}

/* The bucket that holds `name`, or the empty one where it belongs. */
static Tensor **bucket_of(const TensorSet *set, const char *name) {
    uint64_t mask = (uint64_t)set->bucket_count - 1;
    uint64_t at = name_hash(name) & mask;
    while (set->buckets[at] && strcmp(set->buckets[at]->name, name) != 0)
        at = (at + 1) & mask;
    return &set->buckets[at];
}

Tensor *tensor_set_find(const TensorSet *set, const char *name) {
    return set->count ? *bucket_of(set, name) : nullptr;
}

/* Keeps at least half of the buckets empty. */
static bool make_room(TensorSet *set, Error *error) {
    if (2 * set->count < set->bucket_count)
        return true;
    long bucket_count = max_long(64, 2 * set->bucket_count);
    Tensor **tensors = memory_resize(set->tensors, bucket_count / 2, sizeof(Tensor *), error);
    if (!tensors)
        return false;
    set->tensors = tensors;
    Tensor **buckets = memory_new(bucket_count, sizeof(Tensor *), error);
    if (!buckets)
        return false;
    free(set->buckets);
    set->buckets = buckets;
    set->bucket_count = bucket_count;
    for (long i = 0; i < set->count; i++)
        *bucket_of(set, tensors[i]->name) = tensors[i];
    return true;
}

Tensor *tensor_set_take(TensorSet *set, Tensor *from, Error *error) {
    if (tensor_set_find(set, from->name)) {
        error_set(error, NICEGAN_BAD_INPUT, "two tensors are named '%s'", from->name);
        return nullptr;
    }
    size_t name_size = strlen(from->name) + 1; /* the name follows the tensor */
    Tensor *tensor =
        make_room(set, error) ? memory_new(1, sizeof *tensor + name_size, error) : nullptr;
    if (!tensor)
        return nullptr;
    *tensor = *from;
    tensor->name = memcpy(tensor + 1, from->name, name_size);
    from->data = nullptr;
    set->bytes += tensor_bytes(tensor);
    *bucket_of(set, tensor->name) = tensor;
    set->tensors[set->count++] = tensor;
    return tensor;
}

Tensor *tensor_set_add(TensorSet *set, const char *name, Dtype dtype, Shape shape, Error *error) {
    Tensor fresh = {name, dtype, shape, nullptr};
    size_t bytes = tensor_bytes(&fresh);
    if (!set->outline && bytes >= LARGE_BYTES &&
        !machine_holds("a set of tensors", set->bytes + bytes, error))
        return nullptr;
    fresh.data = memory_aligned(bytes, error);
    Tensor *tensor = fresh.data ? tensor_set_take(set, &fresh, error) : nullptr;
    free(fresh.data);
    if (tensor && (!set->outline || shape.rank == 0))
        memset(tensor->data, 0, bytes);
    return tensor;
}

Tensor *tensor_set_add_copy(TensorSet *set, const char *name, const Tensor *from, Error *error) {
    Tensor *copy = tensor_set_add(set, name, from->dtype, from->shape, error);
    if (copy)
        tensor_copy(copy, from);
    return copy;
}

const Tensor *tensor_set_require(const TensorSet *set, const char *name, Shape shape,
                                 Error *error) {
    const Tensor *tensor = tensor_set_find(set, name);
    if (!tensor)
        error_set(error, NICEGAN_BAD_INPUT, "tensor '%s' is missing", name);
    else if (!shape_equal(tensor->shape, shape))
        error_set(error, NICEGAN_BAD_INPUT, "tensor '%s' has shape %s, where %s is needed", name,
                  shape_text(tensor->shape).text, shape_text(shape).text);
    else if (!tensor_is_finite(tensor))
        error_set(error, NICEGAN_BAD_INPUT, "tensor '%s' holds a NaN or an infinity", name);
    else
        return tensor;
    return nullptr;
}

static Metadata *find_metadata(const TensorSet *set, const char *key) {
    for (long i = 0; i < set->metadata_count; i++)
        if (strcmp(set->metadata[i].key, key) == 0)
            return &set->metadata[i];
    return nullptr;
}

const char *tensor_set_metadata(const TensorSet *set, const char *key) {
    const Metadata *entry = find_metadata(set, key);
    return entry ? entry->value : nullptr;
}

static Metadata *add_metadata(TensorSet *set, const char *key, Error *error) {
    Metadata *all = memory_resize(set->metadata, set->metadata_count + 1, sizeof *all, error);
    if (!all)
        return nullptr;
    set->metadata = all;
    all[set->metadata_count] = (Metadata){memory_format(error, "%s", key), nullptr};
    return all[set->metadata_count].key ? &all[set->metadata_count++] : nullptr;
}

bool tensor_set_put_metadata(TensorSet *set, const char *key, const char *value, Error *error) {
    char *copy = memory_format(error, "%s", value);
    Metadata *entry = copy ? find_metadata(set, key) : nullptr;
    if (copy && !entry)
        entry = add_metadata(set, key, error);
    if (!entry) {
        free(copy);
        return false;
    }
    free(entry->value);
    entry->value = copy;
    return true;
}
