/* A state dictionary that torch.save pickled: names, each with a view of a storage. The storages'
 * contents come later in the file. Messages have no path. */
#ifndef IO_TORCH_STATE_H
#define IO_TORCH_STATE_H

#include "base/tensor_set.h"
#include "io/pickle.h"

/* Adds an empty tensor to `storages` for each that is viewed, under its key. They must fit in a
 * file of `file_size` bytes. */
bool torch_declare_storages(const Pickled *state, long file_size, TensorSet *storages,
                            Error *error);

/* Adds a dense copy of each view to `set`. */
bool torch_copy_tensors(const Pickled *state, const TensorSet *storages, TensorSet *set,
                        Error *error);

#endif
