/* log.jsonl: one JSON object on each line. The open log is also the lock on its run's folder. */
#ifndef TRAIN_LOG_H
#define TRAIN_LOG_H

#include <jansson.h>
#include <stdio.h>

#include "io/file.h"

typedef struct {
    FILE *stream;
    char path[PATH_SIZE];
} Log;

/* Opens or creates the folder's log, and changes nothing in it. Close it even after a failure. */
bool log_open(Log *log, const char *folder, Error *error);
void log_close(Log *log);

/* Drops the rows after `iteration`, a broken last row, and the LogExtra of the row before. Gives
 * the last kept row's seconds. */
bool log_rewind(Log *log, long iteration, long log_every, double *seconds, Error *error);

bool log_append(Log *log, const json_t *row, Error *error);

/* Passes over lines that are not whole rows. Null at the end; otherwise the caller frees `row`. */
typedef struct {
    char text[4096];
    long iteration;
    double seconds;
} LogLine;
json_t *log_next_row(FILE *stream, LogLine *line);

/* Returns when the rows are on the disk. */
bool log_sync(Log *log, Error *error);

#endif
