/* Adding tensors to a state, from a file or afresh. */
#ifndef MODELS_STATE_H
#define MODELS_STATE_H

#include "base/tensor_set.h"

enum { NAME_SIZE = 256 };

/* The file's tensor of that name, which must have that shape, as `dtype`; or with no file, zeros.
 * From an expendable file it is moved, not copied. */
Tensor *state_declare(TensorSet *state, const char *name, Dtype dtype, Shape shape,
                      const TensorSet *file, Error *error);

/* A scalar that begins at `first` where `file` is null or lacks it. */
Tensor *state_declare_scalar(TensorSet *state, const char *name, Dtype dtype, double first,
                             const TensorSet *file, Error *error);

/* As state_declare, for a counter. */
long *state_declare_count(TensorSet *state, const char *name, const TensorSet *file, Error *error);

#endif
