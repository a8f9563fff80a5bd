/* What a person sees on standard error while image files load. */
#ifndef CLI_LOADING_H
#define CLI_LOADING_H

#include "nicegan.h"

/* Starts as zeros. */
typedef struct {
    bool line_open;
    double next_time;
} LoadingMeter;

/* A nicegan_watcher whose `user` is a LoadingMeter. It passes over calls that are not about
 * loading. */
int loading_watch(const nicegan_run *run, const nicegan_progress *progress, void *user);

/* Erases an open line, so that other text can follow. */
void loading_finish(LoadingMeter *meter);

#endif
