#include "train/best.h"

#include <math.h>
#include <string.h>
#include <unistd.h>

#include "base/memory.h"
#include "io/checkpoint.h"
#include "io/metadata.h"
#include "metrics/scores.h"
#include "train/run_data.h"

bool best_open(Best *best, const char *folder, const RunOptions *own, Error *error) {
    best->written = own->best_iteration;
    return path_join(best->path, folder, BEST_NAME, error) &&
           path_join(best->aside[false], folder, ".scheduled-" BEST_NAME, error) &&
           path_join(best->aside[true], folder, ".earlier-" BEST_NAME, error);
}

/* 0 if there is no such file, or it is not a run's best. */
static bool read_iteration(const char *path, long *iteration, Error *error) {
    TensorSet file = {};
    Recipe recipe = {};
    bool known = path_exists(path) && run_read_checkpoint(path, ALL_TENSORS, &file, &recipe, error);
    tensor_set_free(&file);
    *iteration = known ? recipe.run.best_iteration : 0;
    return known || !path_exists(path) || error->status == NICEGAN_BAD_INPUT;
}

bool best_rewind(const Best *best, const RunOptions *own, Error *error) {
    long iteration = 0;
    if (!own->best_iteration && !read_iteration(best->path, &iteration, error))
        return false;
    if (iteration)
        unlink(best->path);
    for (long i = 0; i < COUNT_OF(best->aside); i++) {
        if (!read_iteration(best->aside[i], &iteration, error))
            return false;
        if (iteration && iteration == own->best_iteration &&
            rename(best->aside[i], best->path) != 0)
            return file_fail(best->path, "restore", error);
        unlink(best->aside[i]);
    }
    return true;
}

/* A link leaves no moment without a best; not every file system has them. */
static bool set_aside(Best *best, bool scheduled, Error *error) {
    const char *aside = best->aside[scheduled];
    bool known = !scheduled || !best->ahead; /* to this checkpoint or the next */
    best->ahead |= scheduled;
    return !known || !path_exists(best->path) || link(best->path, aside) == 0 ||
           rename(best->path, aside) == 0 || file_fail(aside, "create", error);
}

bool best_consider(Best *best, Recipe *recipe, TensorSet *state, long iteration,
                   const nicegan_scores *scores, bool scheduled, Error *error) {
    char kind[sizeof best->kind];
    snprintf(kind, sizeof kind, "%s, %ld against %ld",
             scores->dims ? score_name("FID", scores->dims).text : "SWD", scores->count_a,
             scores->count_b);
    double score = scores->dims ? scores->fid : scores->swd;
    if (!isfinite(score) ||
        (strcmp(kind, recipe->run.best_kind) == 0 && score >= recipe->run.best_score))
        return true;
    /* It is saved as a run that ends here, so that a later --iters leaves no trace. */
    Recipe own = *recipe;
    own.run.iters = own.run.best_iteration = best->written = iteration;
    own.run.best_score = score;
    own.run.best_kind = kind;
    if (!set_aside(best, scheduled, error) ||
        !metadata_write(state, recipe_groups(&own).groups, error) ||
        !checkpoint_write(best->path, state, error))
        return false;
    if (scheduled) {
        recipe->run.best_iteration = iteration;
        recipe->run.best_score = score;
        recipe->run.best_kind = memcpy(best->kind, kind, sizeof kind);
    }
    return true;
}

void best_settle(Best *best) {
    if (best->ahead)
        unlink(best->aside[true]);
    best->ahead = false;
}
