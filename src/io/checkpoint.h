/* A checkpoint is a safetensors file whose metadata has a checksum of all the rest. Saved
 * statistics are written and read in the same way. */
#ifndef IO_CHECKPOINT_H
#define IO_CHECKPOINT_H

#include "base/tensor_set.h"
#include "io/file.h"

/* What a run's folder holds. */
#define CHECKPOINT_NAME "checkpoint.safetensors"
#define LOG_NAME "log.jsonl"
#define SAMPLES_NAME "samples"

bool folder_holds_run(const char *folder);

/* `path`, or if that is a run's folder, its checkpoint, written to `buffer`. */
const char *checkpoint_path(const char *path, char buffer[PATH_SIZE]);

/* Adds the checksum to `set`, and replaces `path`, whole or not at all. */
bool checkpoint_write(const char *path, TensorSet *set, Error *error);

/* Fills the empty `set`. A file without a checksum, such as one made in PyTorch, is taken as it is.
 */
bool checkpoint_read(const char *path, TensorSet *set, Error *error);

/* The same, less the tensors whose names begin with one of `prefixes`, which end with null. Those
 * take no memory, but the checksum still covers them. */
bool checkpoint_read_without(const char *path, const char *const *prefixes, TensorSet *set,
                             Error *error);

/* Prefixes that leave only the metadata, and only what sampling needs. */
#define ALL_TENSORS ((const char *const[]){"", nullptr})
#define TRAINING_TENSORS ((const char *const[]){"G.", "D.", "adam.", nullptr})

#endif
