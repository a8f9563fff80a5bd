/* All that a run writes but its checkpoint: the log with its scores and diagnostics, the sheets,
 * the best checkpoint and the report. None of it changes what is trained. */
#ifndef TRAIN_MONITOR_H
#define TRAIN_MONITOR_H

#include "train/recipe.h"

typedef struct Run Run;
typedef struct Monitor Monitor;

/* Sets run->monitor, once the data and the networks are there. It reads what scoring needs, settles
 * the intervals in the recipe, and writes nothing. `request` gave the run's data. */
bool monitor_open(Run *run, const DataRequest *request, const char *const *options, Error *error);
void monitor_close(Monitor *monitor); /* takes null */

/* Takes a resumed run's files back to its checkpoint, and sets run->seconds. */
bool monitor_rewind(Run *run, Error *error);

/* Fills its own fields of `about`. */
void monitor_describe(const Run *run, nicegan_run *about);

/* After each iteration, and before it is saved. `spent`: the run has used up its iterations or its
 * time. Adds what was measured to `progress`. */
bool monitor_observe(Run *run, nicegan_progress *progress, bool spent, Error *error);

/* After each iteration, and at the start, once any checkpoint is written. */
bool monitor_publish(Run *run, bool saved, bool last, Error *error);

#endif
