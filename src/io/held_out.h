/* Real images for a run to be measured on: those that it does not train on, and some that it does.
 */
#ifndef IO_HELD_OUT_H
#define IO_HELD_OUT_H

#include "io/dataset.h"

/* `seen` came from `training`. Fills `unseen` with a random `most` images, or if that is 0, all:
 * of `path`, or if that is null, of those that the subset left out, which may be none. After a
 * failure there is nothing to free. */
bool held_out_read(const DataRequest *training, const Dataset *seen, const char *path, long most,
                   Dataset *unseen, Error *error);

/* Fills `part` with a random `most` of the images, or all, in a random order that never varies.
 * Free it even after a failure. */
bool dataset_sample(const Dataset *data, long most, Dataset *part, Error *error);

#endif
