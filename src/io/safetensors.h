/* The one file format: checkpoints, cases and results. See docs/formats.md. */
#ifndef IO_SAFETENSORS_H
#define IO_SAFETENSORS_H

#include <stdio.h>

#include "base/tensor_set.h"

/* They bound the time and memory that a header can cost, and hold for writing too. */
enum {
    SAFETENSORS_MAX_HEADER = 4 << 20,
    SAFETENSORS_MAX_TENSORS = 32768,
    SAFETENSORS_MAX_METADATA = 1024
};

/* Fills the empty `set`, in the order of the data in the file. On failure it stays empty. */
bool safetensors_read(const char *path, TensorSet *set, Error *error);

/* Tensors to leave out: those whose names begin with one of `prefixes`, which end with null. For
 * each, `pass` gets a tensor without data, and must read its bytes from the stream. */
typedef struct {
    const char *const *prefixes;
    bool (*pass)(const Tensor *tensor, FILE *stream, void *user, Error *error);
    void *user;
} Omission;

bool safetensors_read_without(const char *path, Omission omission, TensorSet *set, Error *error);

/* As safetensors_read, from the next `size` bytes of `stream`. */
bool safetensors_read_stream(FILE *stream, long size, TensorSet *set, Error *error);

/* Replaces `path`, whole or not at all. The same set always gives the same bytes. Wider dtypes come
 * first, which keeps all data aligned; tensors of one element size stay in the set's order. */
bool safetensors_write(const char *path, const TensorSet *set, Error *error);

#endif
