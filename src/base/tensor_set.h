/* Tensors by name, in the order of adding, with string metadata: a safetensors file in memory. */
#ifndef BASE_TENSOR_SET_H
#define BASE_TENSOR_SET_H

#include <stdint.h>

#include "base/error.h"
#include "base/tensor.h"

typedef struct {
    char *key, *value;
} Metadata;

/* {0} is the empty set. The set owns its tensors, whose addresses never change. */
typedef struct {
    Tensor **tensors;
    long count;
    size_t bytes; /* of all the data */
    Metadata *metadata;
    long metadata_count;
    Tensor **buckets; /* open addressing by name */
    long bucket_count;
    bool expendable; /* its owner lets others take its tensors' data */
    bool outline;    /* only its shapes and scalars count, so its other tensors are never filled */
} TensorSet;

void tensor_set_free(TensorSet *set);

/* For a set that is only written, and whose `tensors` and `count` the caller has lent it. */
void tensor_set_free_metadata(TensorSet *set);

/* A new tensor of zeros. A name already in the set is an error. */
Tensor *tensor_set_add(TensorSet *set, const char *name, Dtype dtype, Shape shape, Error *error);

/* A copy of `from` under `name`. */
Tensor *tensor_set_add_copy(TensorSet *set, const char *name, const Tensor *from, Error *error);

/* Takes over the data of `from`, which is left with none unless this fails. */
Tensor *tensor_set_take(TensorSet *set, Tensor *from, Error *error);

/* Null if absent. */
Tensor *tensor_set_find(const TensorSet *set, const char *name);

/* As tensor_set_find, but absence, another shape or a non-finite value is bad input. */
const Tensor *tensor_set_require(const TensorSet *set, const char *name, Shape shape, Error *error);

/* Adds or replaces. */
bool tensor_set_put_metadata(TensorSet *set, const char *key, const char *value, Error *error);

/* Null if absent. */
const char *tensor_set_metadata(const TensorSet *set, const char *key);

/* FNV-1a. Random streams are keyed by it, so it never changes. */
uint64_t name_hash(const char *name);

#endif
