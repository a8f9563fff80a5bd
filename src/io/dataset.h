/* Training images, held in memory as bytes. */
#ifndef IO_DATASET_H
#define IO_DATASET_H

#include <stdint.h>

#include "base/options.h"

enum { MAX_DATA_CLASSES = 100000 };

typedef struct {
    long count, size, classes;
    uint8_t *pixels; /* count x 3 x size x size */
    long *labels;    /* count, each in [0, classes) */
} Dataset;

uint8_t *dataset_image(const Dataset *data, long index);

/* The options of every command that reads a data set. */
typedef struct {
    Amount subset; /* the first entries of NumPy's RandomState(subset_seed).permutation */
    long subset_seed;
    bool skip_bad;
} DataOptions;

extern const Option DATA_OPTIONS[];

/* Only `path` and `size` are needed. docs/data.md says what a path may be. */
typedef struct {
    const char *path;
    long size; /* the side that images are resized to */
    DataOptions options;
    long threads; /* 0: every core */
    nicegan_watcher watcher;
    void *user;
    long undecoded; /* of image files, without skip_bad: leaves out the subset's first so many */
} DataRequest;

/* Shows `state` to the request's watcher, if it has one. */
void dataset_report(const DataRequest *request, const nicegan_loading *state);

/* After a failure there is nothing to free. */
bool dataset_read(const DataRequest *request, Dataset *data, Error *error);

/* Takes a data set part by part, so that image files are never all in memory. Image files come in
 * their order of storage, and all with label 0. */
typedef struct {
    long first; /* if not 0, at most the first so many images, after any subset is drawn */
    long least_size, most_size; /* bound the first image's own side, which a size of 0 asks for */
    bool (*take)(const Dataset *part, void *context, Error *error);
    void *context;
} DataSink;

bool dataset_stream(const DataRequest *request, const DataSink *sink, Error *error);

/* The same for images in memory, whose labels may be null. request->path only names them. */
bool dataset_pour(const DataRequest *request, const Dataset *data, const DataSink *sink,
                  Error *error);

/* CRC-32 of pixels and labels: tells a resumed run whether its data has changed. */
uint32_t dataset_checksum(const Dataset *data);

void dataset_free(Dataset *data);

#endif
