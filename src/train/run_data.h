/* For commands that look at a run: its checkpoint, and the data that it trained on. */
#ifndef TRAIN_RUN_DATA_H
#define TRAIN_RUN_DATA_H

#include "train/recipe.h"

/* Fills the empty `file`, and `recipe`, whose text borrows from it. `without` is null, or as in
 * checkpoint_read_without. */
bool run_read_checkpoint(const char *path, const char *const *without, TensorSet *file,
                         Recipe *recipe, Error *error);

/* The recipe's subset of the data at `path`, or if that is null, at the recipe's own. */
bool run_request_data(const Recipe *recipe, const char *path, DataRequest *request, Error *error);
bool run_read_data(const Recipe *recipe, const char *path, Dataset *data, Error *error);

/* Fails unless `data`, read from `path` as above, is what the run trained on. */
bool run_check_data(const Recipe *recipe, const char *path, const Dataset *data, Error *error);

#endif
