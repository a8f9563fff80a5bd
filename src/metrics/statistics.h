/* All that the scores need to know of a set of images. docs/metrics.md describes its file. */
#ifndef METRICS_STATISTICS_H
#define METRICS_STATISTICS_H

#include "metrics/features.h"
#include "metrics/inception.h"

enum { MAX_SCORED_SIZE = 1024 };

/* Starts as zeros. Free it even after a failure. */
typedef struct {
    long count, size;
    long *patches;    /* for SWD */
    FeatureKind kind; /* its dims are 0 without features */
    float *features;  /* count x dims */
    Spread score;     /* IS, or zeros */
} Statistics;

void statistics_free(Statistics *statistics);

/* `inception` may be null. It and the images' size are the same at every call. */
bool statistics_add(Statistics *statistics, const Images *images, const Inception *inception,
                    int threads, Error *error);

/* After the last images. */
bool statistics_finish(Statistics *statistics, const Inception *inception, Error *error);

Features statistics_features(const Statistics *statistics);

bool statistics_write(const char *path, const Statistics *statistics, Error *error);

/* Whether the file claims to hold statistics. */
bool statistics_are_in(const TensorSet *file);

/* Takes the tensors' memory, so `file` can then only be freed. The message has no path. */
bool statistics_read(TensorSet *file, Statistics *statistics, Error *error);

#endif
