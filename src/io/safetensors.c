#include "io/safetensors.h"

#include <jansson.h>
#include <stdckdint.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/text.h"
#include "io/file.h"

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "data is read and written as it lies");

enum { LENGTH_SIZE = sizeof(uint64_t), WIDEST_ELEMENT = 8 };

static const char METADATA_KEY[] = "__metadata__";

static bool check_counts(long tensors, long metadata_keys, Error *error) {
    if (tensors > SAFETENSORS_MAX_TENSORS)
        return FAIL_INPUT(error, "%ld tensors are too many: the limit is %d", tensors,
                          SAFETENSORS_MAX_TENSORS);
    if (metadata_keys > SAFETENSORS_MAX_METADATA)
        return FAIL_INPUT(error, "%ld metadata keys are too many: the limit is %d", metadata_keys,
                          SAFETENSORS_MAX_METADATA);
    return true;
}

static bool fail_in_json(const json_error_t *cause, const char *what, Error *error) {
    if (json_error_code(cause) == json_error_out_of_memory || !cause->text[0])
        return FAIL_RUN(error, "out of memory for the header");
    return FAIL_INPUT(error, "%s: %s", what, cause->text);
}

/* Reading. The whole header is checked against the file's size before any tensor is allocated. */

typedef struct {
    Tensor tensor; /* without data; the name belongs to the header */
    long begin, end;
    long position; /* in the header, which orders empty tensors that share an offset */
} Entry;

static bool read_header_length(FILE *stream, long size, long *length, Error *error) {
    uint64_t claimed;
    if (size < LENGTH_SIZE)
        return FAIL_INPUT(error, "truncated: %ld bytes cannot hold a safetensors header", size);
    if (!file_read(stream, &claimed, LENGTH_SIZE, error))
        return false;
    if (claimed > SAFETENSORS_MAX_HEADER)
        return FAIL_INPUT(error,
                          "not a safetensors file, or its header is too large (%llu bytes; the "
                          "limit is %d)",
                          (unsigned long long)claimed, SAFETENSORS_MAX_HEADER);
    *length = (long)claimed;
    if (*length > size - LENGTH_SIZE)
        return FAIL_INPUT(error, "truncated: the header needs %ld bytes, but only %ld follow",
                          *length, size - LENGTH_SIZE);
    return true;
}

static json_t *read_header(FILE *stream, long length, Error *error) {
    char *text = memory_new(length, 1, error);
    json_t *header = nullptr;
    if (text && file_read(stream, text, length, error)) {
        json_error_t cause = {};
        header = json_loadb(text, length, JSON_REJECT_DUPLICATES, &cause);
        if (!header)
            fail_in_json(&cause, "the header is not valid JSON", error);
    }
    free(text);
    return header;
}

static bool parse_natural(const json_t *json, long *value) {
    *value = (long)json_integer_value(json);
    return json_is_integer(json) && *value >= 0;
}

static bool parse_dtype(const json_t *json, Tensor *tensor, Error *error) {
    const char *name = json_string_value(json);
    if (!name)
        return FAIL_INPUT(error, "tensor '%s' has no dtype", tensor->name);
    for (tensor->dtype = 0; tensor->dtype < DTYPE_COUNT; tensor->dtype++)
        if (strcmp(name, dtype_name(tensor->dtype)) == 0)
            return true;
    return FAIL_INPUT(error, "tensor '%s' has dtype %s; F64, F32, F16, BF16, I64 and U8 are read",
                      tensor->name, name);
}

static bool parse_shape(const json_t *json, Tensor *tensor, Error *error) {
    if (!json_is_array(json))
        return FAIL_INPUT(error, "tensor '%s' has no shape", tensor->name);
    if (json_array_size(json) > MAX_RANK)
        return FAIL_INPUT(error, "tensor '%s' has rank %zu: the limit is %d", tensor->name,
                          json_array_size(json), MAX_RANK);
    Shape *shape = &tensor->shape;
    shape->rank = (int)json_array_size(json);
    long bytes = (long)dtype_size(tensor->dtype);
    for (int axis = 0; axis < shape->rank; axis++) {
        if (!parse_natural(json_array_get(json, axis), &shape->dim[axis]))
            return FAIL_INPUT(error, "the shape of tensor '%s' must be whole numbers, 0 or more",
                              tensor->name);
        /* A 0 counts as 1, so that no product of any of the axes overflows later. */
        if (ckd_mul(&bytes, bytes, max_long(shape->dim[axis], 1)))
            return FAIL_INPUT(error, "the shape of tensor '%s' overflows", tensor->name);
    }
    return true;
}

static bool parse_offsets(const json_t *json, Entry *entry, Error *error) {
    const Tensor *tensor = &entry->tensor;
    if (json_array_size(json) != 2 || !parse_natural(json_array_get(json, 0), &entry->begin) ||
        !parse_natural(json_array_get(json, 1), &entry->end) || entry->begin > entry->end)
        return FAIL_INPUT(error, "tensor '%s' needs data_offsets with 0 <= begin <= end",
                          tensor->name);
    if ((size_t)(entry->end - entry->begin) != tensor_bytes(tensor))
        return FAIL_INPUT(error, "tensor '%s' (%s %s) needs %zu bytes, but its offsets span %ld",
                          tensor->name, dtype_name(tensor->dtype), shape_text(tensor->shape).text,
                          tensor_bytes(tensor), entry->end - entry->begin);
    return true;
}

static bool parse_entries(json_t *header, Entry *entries, Error *error) {
    const char *name;
    json_t *fields;
    long position = 0;
    json_object_foreach(header, name, fields) {
        if (strcmp(name, METADATA_KEY) == 0)
            continue;
        Entry *entry = &entries[position];
        *entry = (Entry){.tensor.name = name, .position = position};
        position++;
        if (!parse_dtype(json_object_get(fields, "dtype"), &entry->tensor, error) ||
            !parse_shape(json_object_get(fields, "shape"), &entry->tensor, error) ||
            !parse_offsets(json_object_get(fields, "data_offsets"), entry, error))
            return false;
    }
    return true;
}

static int compare_entries(const void *left, const void *right) {
    const Entry *a = left, *b = right;
    if (a->begin != b->begin)
        return a->begin < b->begin ? -1 : 1;
    if (a->end != b->end)
        return a->end < b->end ? -1 : 1;
    return (int)(a->position - b->position);
}

/* Sorts the entries by offset. They must cover the data exactly. */
static bool arrange_entries(Entry *entries, long count, long data_size, Error *error) {
    qsort(entries, count, sizeof *entries, compare_entries);
    long end = 0;
    for (long i = 0; i < count; i++) {
        const char *name = entries[i].tensor.name;
        if (i > 0 && entries[i].begin < end)
            return FAIL_INPUT(error, "tensors '%s' and '%s' overlap", entries[i - 1].tensor.name,
                              name);
        if (entries[i].begin > end)
            return FAIL_INPUT(error, "a gap of %ld bytes lies before tensor '%s'",
                              entries[i].begin - end, name);
        end = entries[i].end;
    }
    if (end > data_size)
        return FAIL_INPUT(error, "truncated: the tensors need %ld bytes, but only %ld follow", end,
                          data_size);
    if (end < data_size)
        return FAIL_INPUT(error, "%ld trailing bytes follow the last tensor", data_size - end);
    return true;
}

static bool parse_metadata(json_t *metadata, TensorSet *set, Error *error) {
    if (metadata && !json_is_null(metadata) && !json_is_object(metadata))
        return FAIL_INPUT(error, "the metadata is not a map of strings");
    const char *key;
    json_t *value;
    json_object_foreach(metadata, key, value) {
        if (!json_is_string(value))
            return FAIL_INPUT(error, "metadata '%s' is not a string", key);
        if (!tensor_set_put_metadata(set, key, json_string_value(value), error))
            return false;
    }
    return true;
}

static bool read_tensor(FILE *stream, const Tensor *entry, Omission omission, TensorSet *set,
                        Error *error) {
    for (const char *const *prefix = omission.prefixes; prefix && *prefix; prefix++)
        if (starts_with(entry->name, *prefix))
            return omission.pass(entry, stream, omission.user, error);
    Tensor *tensor = tensor_set_add(set, entry->name, entry->dtype, entry->shape, error);
    return tensor && file_read(stream, tensor->data, tensor_bytes(tensor), error);
}

static bool read_contents(FILE *stream, json_t *header, long data_size, Omission omission,
                          TensorSet *set, Error *error) {
    if (!json_is_object(header))
        return FAIL_INPUT(error, "the header is not a JSON object");
    json_t *metadata = json_object_get(header, METADATA_KEY);
    long count = (long)json_object_size(header) - (metadata != nullptr);
    if (!check_counts(count, (long)json_object_size(metadata), error))
        return false;
    Entry *entries = memory_new(count, sizeof *entries, error);
    bool ok = entries && parse_entries(header, entries, error) &&
              arrange_entries(entries, count, data_size, error) &&
              parse_metadata(metadata, set, error);
    for (long i = 0; ok && i < count; i++)
        ok = read_tensor(stream, &entries[i].tensor, omission, set, error);
    free(entries);
    return ok;
}

static bool read_stream(FILE *stream, long size, Omission omission, TensorSet *set, Error *error) {
    long length;
    if (!read_header_length(stream, size, &length, error))
        return false;
    json_t *header = read_header(stream, length, error);
    bool ok =
        header && read_contents(stream, header, size - LENGTH_SIZE - length, omission, set, error);
    json_decref(header);
    if (!ok)
        tensor_set_free(set);
    return ok;
}

bool safetensors_read_stream(FILE *stream, long size, TensorSet *set, Error *error) {
    return read_stream(stream, size, (Omission){}, set, error);
}

bool safetensors_read_without(const char *path, Omission omission, TensorSet *set, Error *error) {
    long size;
    FILE *stream = file_open(path, &size, error);
    if (!stream)
        return false;
    bool ok = read_stream(stream, size, omission, set, error);
    fclose(stream);
    if (!ok)
        error_add_context(error, path);
    return ok;
}

bool safetensors_read(const char *path, TensorSet *set, Error *error) {
    return safetensors_read_without(path, (Omission){}, set, error);
}

/* Writing. */

/* The set's tensors in the order of their data. */
static const Tensor **widest_first(const TensorSet *set, Error *error) {
    const Tensor **order = memory_new(set->count, sizeof(Tensor *), error);
    long placed = 0;
    for (size_t size = WIDEST_ELEMENT; order && size > 0; size /= 2)
        for (long i = 0; i < set->count; i++)
            if (dtype_size(set->tensors[i]->dtype) == size)
                order[placed++] = set->tensors[i];
    return order;
}

/* Moves the one pair in `pair` into `object`. Pairs come from json_pack_ex, since only it tells
 * text that is not UTF-8 from a lack of memory. */
static bool add_pair(json_t *object, json_t *pair, const json_error_t *cause, const char *key,
                     Error *error) {
    bool ok = json_object_update(object, pair) == 0;
    json_decref(pair);
    return ok || fail_in_json(cause, key, error);
}

static bool describe_metadata(json_t *header, const TensorSet *set, Error *error) {
    if (set->metadata_count == 0)
        return true;
    json_t *metadata = json_object();
    if (json_object_set_new(header, METADATA_KEY, metadata) != 0)
        return FAIL_RUN(error, "out of memory for the header");
    for (long i = 0; i < set->metadata_count; i++) {
        const Metadata *entry = &set->metadata[i];
        json_error_t cause = {};
        json_t *pair = json_pack_ex(&cause, 0, "{s:s}", entry->key, entry->value);
        if (!add_pair(metadata, pair, &cause, entry->key, error))
            return false;
    }
    return true;
}

static json_t *describe_shape(Shape shape) {
    json_t *axes = json_array();
    for (int axis = 0; axis < shape.rank; axis++)
        if (json_array_append_new(axes, json_integer(shape.dim[axis])) != 0) {
            json_decref(axes);
            return nullptr;
        }
    return axes;
}

static bool describe_tensors(json_t *header, const Tensor **order, long count, Error *error) {
    json_int_t begin = 0;
    for (long i = 0; i < count; i++) {
        const Tensor *tensor = order[i];
        if (strcmp(tensor->name, METADATA_KEY) == 0)
            return FAIL_INPUT(error, "a tensor cannot be named '%s'", METADATA_KEY);
        json_t *shape = describe_shape(tensor->shape);
        if (!shape)
            return FAIL_RUN(error, "out of memory for the header");
        json_int_t end = begin + (json_int_t)tensor_bytes(tensor);
        json_error_t cause = {};
        json_t *pair =
            json_pack_ex(&cause, 0, "{s:{s:s, s:o, s:[I, I]}}", tensor->name, "dtype",
                         dtype_name(tensor->dtype), "shape", shape, "data_offsets", begin, end);
        if (!add_pair(header, pair, &cause, tensor->name, error))
            return false;
        begin = end;
    }
    return true;
}

/* Spaces pad the header, so that the data starts aligned. */
static bool write_header(FILE *stream, const json_t *header, Error *error) {
    char *text = json_dumps(header, JSON_COMPACT);
    if (!text)
        return FAIL_RUN(error, "out of memory for the header");
    long length = round_up((long)strlen(text), WIDEST_ELEMENT);
    bool ok = length <= SAFETENSORS_MAX_HEADER ||
              FAIL_INPUT(error, "the header is too large (%ld bytes; the limit is %d)", length,
                         SAFETENSORS_MAX_HEADER);
    ok = ok && fwrite(&length, LENGTH_SIZE, 1, stream) == 1 &&
         fprintf(stream, "%-*s", (int)length, text) == length;
    free(text);
    return ok;
}

static bool write_set(FILE *stream, const void *content, Error *error) {
    const TensorSet *set = content;
    const Tensor **order = widest_first(set, error);
    json_t *header = json_object();
    bool ok = order && check_counts(set->count, set->metadata_count, error) &&
              describe_metadata(header, set, error) &&
              describe_tensors(header, order, set->count, error) &&
              write_header(stream, header, error);
    for (long i = 0; ok && i < set->count; i++)
        ok = fwrite(order[i]->data, 1, tensor_bytes(order[i]), stream) == tensor_bytes(order[i]);
    json_decref(header);
    free(order);
    return ok;
}

bool safetensors_write(const char *path, const TensorSet *set, Error *error) {
    return file_replace(path, write_set, set, true, error);
}
