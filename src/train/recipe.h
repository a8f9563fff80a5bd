/* All the options of `train`, and how presets, a checkpoint and the user's own combine. */
#ifndef TRAIN_RECIPE_H
#define TRAIN_RECIPE_H

#include "base/tensor_set.h"
#include "io/dataset.h"
#include "train/presets.h"

typedef struct {
    const char *data, *out, *resume;
    int preset, mirror;
    long iters, save_every, sample_every, log_every;
    long data_checksum;
    double minutes;

    const char *inception, *eval_data, *held_out;
    long eval_every, fid_every, eval_dims, eval_count, eval_first;

    /* The lowest of the scores taken at the intervals so far. */
    long best_iteration;
    double best_score;
    const char *best_kind;
} RunOptions;

extern const Option RUN_OPTIONS[];

typedef struct {
    RunOptions run;
    DataOptions data;
    Settings settings;
    Compute compute;
} Recipe;

typedef struct {
    OptionGroup groups[5];
} RecipeGroups;

RecipeGroups recipe_groups(Recipe *recipe);

/* The chosen preset, then `options` over it. */
bool recipe_from_options(Recipe *recipe, const char *const *options, Error *error);

/* The checkpoint's recipe, then those of `options` that may change; any other must agree. Text
 * borrows from both. */
bool recipe_from_checkpoint(Recipe *recipe, const TensorSet *checkpoint, const char *const *options,
                            Error *error);

#endif
