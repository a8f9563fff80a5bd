/* Other people's weights: a safetensors file, or a state_dict in either container that torch.save
 * writes. Nothing in a file is executed. */
#ifndef IO_WEIGHTS_H
#define IO_WEIGHTS_H

#include <stdio.h>

#include "base/options.h"
#include "base/tensor_set.h"

/* Fills the empty `set`. On failure it stays empty. */
bool weights_read(const char *path, TensorSet *set, Error *error);

/* Likewise from `size` bytes in PyTorch's legacy container. The message has no path. */
bool weights_read_legacy(FILE *stream, long size, TensorSet *set, Error *error);

extern const Option CONVERT_OPTIONS[]; /* convert.c */

#endif
