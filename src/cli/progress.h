/* What a person watching a run sees on standard error: one line that redraws on a terminal, and
 * elsewhere a plain line now and then. */
#ifndef CLI_PROGRESS_H
#define CLI_PROGRESS_H

#include "nicegan.h"

/* Starts as zeros. */
typedef struct {
    bool started, terminal, line_open, warned;
    long first_iteration;
    double start_time, shown_time;
    double r; /* smoothed: one iteration's is mostly noise */
} Meter;

void meter_update(Meter *meter, const nicegan_run *run, const nicegan_progress *progress);

/* Says so if there are too few for the FID in `scores`. */
void warn_of_few_images(const nicegan_scores *scores);

/* Ends an open line, so that other text can follow. */
void meter_finish(Meter *meter);

#endif
