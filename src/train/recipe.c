#include "train/recipe.h"

#include <float.h>
#include <string.h>

#include "base/memory.h"
#include "io/metadata.h"
#include "method/augment.h"

// clang-format off
#define AT(field) offsetof(RunOptions, field)

const Option RUN_OPTIONS[] = {
    {"data", OPTION_TEXT, AT(data), "PATH", nullptr,
     "a folder, zip or tar.gz of PNG and JPEG files; CIFAR; IDX", 0, 0, OPTION_CHANGEABLE},
    {"out", OPTION_TEXT, AT(out), "DIR", nullptr, "the folder for a new run", 0, 0, OPTION_UNSAVED},
    {"resume", OPTION_TEXT, AT(resume), "DIR", nullptr,
     "go on with the run in this folder", 0, 0, OPTION_UNSAVED},
    {"preset", OPTION_CHOICE, AT(preset), PRESET_NAMES, "laptop",
     "a set of defaults; nicegan presets lists them", 0, 0, 0},
    {"iters", OPTION_INTEGER, AT(iters), "N", nullptr,
     "iterations in all", 0, MAX_ITERATIONS, OPTION_CHANGEABLE},
    {"minutes", OPTION_REAL, AT(minutes), "X", "0",
     "save and stop after this long; 0 sets no limit", 0, 1e9, OPTION_UNSAVED},
    {"mirror", OPTION_CHOICE, AT(mirror), "no|yes", "yes",
     "flip real images left to right at random", 0, 0, 0},
    {"save-every", OPTION_INTEGER, AT(save_every), "N", "500",
     "iterations between checkpoints; 0 saves only at the start and end", 0, MAX_ITERATIONS, OPTION_CHANGEABLE},
    {"sample-every", OPTION_INTEGER, AT(sample_every), "N", "500",
     "iterations between sample sheets; 0 writes none", 0, MAX_ITERATIONS, OPTION_CHANGEABLE},
    {"log-every", OPTION_INTEGER, AT(log_every), "N", "1",
     "iterations between rows of log.jsonl", 1, MAX_ITERATIONS, OPTION_CHANGEABLE},
    {"eval-every", OPTION_INTEGER, AT(eval_every), "N", nullptr,
     "iterations between scores and diagnostics; 0 takes none; unless given, for about 4% of the time",
     0, MAX_ITERATIONS, OPTION_CHANGEABLE},
    {"eval-count", OPTION_INTEGER, AT(eval_count), "N", "1000",
     "samples for each score", 2, 1e7, OPTION_CHANGEABLE},
    {"eval-data", OPTION_TEXT, AT(eval_data), "PATH", nullptr,
     "data or saved statistics to score against; unless given, up to 5,000 training images",
     0, 0, OPTION_CHANGEABLE},
    {"eval-first", OPTION_INTEGER, AT(eval_first), "N", "0",
     "score against at most N of those images; 0 sets no limit", 0, 1e9, OPTION_CHANGEABLE},
    {"inception", OPTION_TEXT, AT(inception), "FILE", nullptr,
     "Inception's weights, to score by FID as well as SWD", 0, 0, OPTION_CHANGEABLE},
    {"eval-dims", OPTION_INTEGER, AT(eval_dims), "64|192|768|2048", nullptr,
     "FID's features; unless given, as in saved statistics or the most that the weights give",
     0, 2048, OPTION_CHANGEABLE},
    {"fid-every", OPTION_INTEGER, AT(fid_every), "N", nullptr,
     "iterations between FIDs; unless given, your --eval-every, or for about 4% of the time",
     0, MAX_ITERATIONS, OPTION_CHANGEABLE},
    {"held-out", OPTION_TEXT, AT(held_out), "PATH", nullptr,
     "unseen real images for the diagnostics; unless given, those outside --subset",
     0, 0, OPTION_CHANGEABLE},
    {"best-iteration", OPTION_INTEGER, AT(best_iteration), "N", "0",
     "where the lowest score was", 0, MAX_ITERATIONS, OPTION_DERIVED},
    {"best-score", OPTION_REAL, AT(best_score), "X", "0", "its value", -DBL_MAX, DBL_MAX, OPTION_DERIVED},
    {"best-kind", OPTION_TEXT, AT(best_kind), "TEXT", "none",
     "its features and counts", 0, 0, OPTION_DERIVED},
    {"data-checksum", OPTION_INTEGER, AT(data_checksum), "N", "0",
     "CRC-32 of the training images", 0, MAX_SEED, OPTION_DERIVED},
    {0},
};
// clang-format on

RecipeGroups recipe_groups(Recipe *recipe) {
    return (RecipeGroups){{{RUN_OPTIONS, &recipe->run},
                           {DATA_OPTIONS, &recipe->data},
                           {SETTINGS_OPTIONS, &recipe->settings},
                           {COMPUTE_OPTIONS, &recipe->compute},
                           {0}}};
}

bool recipe_from_options(Recipe *recipe, const char *const *options, Error *error) {
    *recipe = (Recipe){};
    RecipeGroups all = recipe_groups(recipe);
    Settings *settings = &recipe->settings;
    /* Once to learn the preset, and again to override it. */
    if (!settings_choose(all.groups, settings, nullptr, options, error) ||
        !settings_choose(all.groups, settings,
                         preset_options(recipe->run.preset, &settings->architecture), options,
                         error))
        return false;
    /* Fixed now, so that a later --iters changes no schedule. */
    if (augmentation_of(settings)->scheduled && settings->ada_horizon == 0)
        settings->ada_horizon = max_long(recipe->run.iters, 1);
    return true;
}

static bool check_unchanged(const Option *option, const void *before, const void *after,
                            Error *error) {
    char old_buffer[OPTION_TEXT_SIZE], new_buffer[OPTION_TEXT_SIZE];
    const char *old = option_text(option, before, old_buffer);
    const char *new = option_text(option, after, new_buffer);
    return option->flags & (OPTION_CHANGEABLE | OPTION_UNSAVED) || !new ||
           (old && strcmp(old, new) == 0) ||
           FAIL_INPUT(error, "--%s %s conflicts with this run, which has %s", option->name, new,
                      old ? old : "none");
}

bool recipe_from_checkpoint(Recipe *recipe, const TensorSet *checkpoint, const char *const *options,
                            Error *error) {
    Recipe saved = {};
    RecipeGroups before = recipe_groups(&saved), after = recipe_groups(recipe);
    if (!metadata_read(checkpoint, before.groups, error))
        return false;
    *recipe = saved;
    if (!options_apply(after.groups, options, error))
        return false;
    for (int i = 0; after.groups[i].table; i++)
        for (const Option *option = after.groups[i].table; option->name; option++)
            if (!check_unchanged(option, before.groups[i].values, after.groups[i].values, error))
                return false;
    return true;
}
