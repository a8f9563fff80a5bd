/* A run and its folder: starting, resuming and saving. */
#ifndef TRAIN_RUN_H
#define TRAIN_RUN_H

#include "io/checkpoint.h"
#include "method/gan.h"
#include "train/batches.h"
#include "train/log.h"
#include "train/monitor.h"

struct Run {
    nicegan_watcher watcher; /* told how loading goes; may be null */
    void *user;
    Group group;
    int default_threads;
    Recipe recipe;
    TensorSet saved; /* a resumed checkpoint's metadata, which the recipe borrows */
    const char *folder;
    char checkpoint[PATH_SIZE], data_path[PATH_SIZE];
    Dataset data;
    Batches batches;
    Tape *tape;
    Gan gan;
    Log log;
    Monitor *monitor;
    double seconds;
    bool finished; /* resumed with nothing left to do; then no data is loaded */
};

/* Rank 0 alone measures and writes. */
static inline bool run_leads(const Run *run) {
    return run->group.rank == 0;
}

/* `run` starts as zeros, but for its watcher. Nothing is written until all input has proved good.
 * Close it even after a failure. */
bool run_open(Run *run, const char *const *options, Error *error);
void run_close(Run *run);

/* A checkpoint holds absolute paths, so that a run resumes from any folder. Null if there is none
 * in UTF-8, which JSON needs. */
const char *run_path_to_save(const char *path, char absolute[PATH_SIZE]);

/* Fails, naming the tensor, unless the state is finite. */
bool run_check_state(const Run *run, Error *error);

/* Replaces the checkpoint, unless the state is not finite. */
bool run_save(Run *run, Error *error);

#endif
