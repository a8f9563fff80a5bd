/* What a row of the log holds. */
#ifndef TRAIN_LOG_ROW_H
#define TRAIN_LOG_ROW_H

#include <jansson.h>

#include "nicegan.h"

#define UNSCHEDULED "unscheduled"

/* What a row has only because the run ended there. It comes last, after "unscheduled": true. */
typedef enum { EXTRA_NOTHING, EXTRA_FID, EXTRA_MEASURES } LogExtra;

/* Null without memory, which log_append reports. A value that is not finite becomes null. */
json_t *log_row(const nicegan_progress *progress, LogExtra extra);

#endif
