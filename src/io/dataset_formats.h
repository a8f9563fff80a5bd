/* What the files that read data sets share. After a failure the caller frees `data`. */
#ifndef IO_DATASET_FORMATS_H
#define IO_DATASET_FORMATS_H

#include "base/parallel.h"
#include "io/listing.h"

/* Of CIFAR and IDX images, until they are resized. */
enum {
    DATASET_SIDE = 32,
    DATASET_PLANE = DATASET_SIDE * DATASET_SIDE,
    DATASET_IMAGE = 3 * DATASET_PLANE
};

enum { IMAGE_TASK = 1 << 20 }; /* for parallel_for: even a small image is worth a thread */

Workers dataset_workers(const DataRequest *request);

/* Makes room for `more` images after the present ones, and leaves data->count as it is. */
bool dataset_reserve(Dataset *data, long more, Error *error);

/* With its label. */
void dataset_copy_image(Dataset *to, long place, const Dataset *from, long index);

/* Fills `part` with images [first, end), or unless `order` is null, with those listed there.
 * Without labels, they get 0. Free `part` even after a failure. */
bool dataset_gather(const Dataset *data, const long *order, long first, long end, Dataset *part,
                    Error *error);

/* An order of `all` images, whose first *count are the requested subset. The caller frees it. */
long *subset_draw(const DataRequest *request, long all, long *count, Error *error);

/* Does nothing if no subset is requested. */
bool subset_keep(const DataRequest *request, Dataset *data, Error *error);

/* Fills the empty `data` from a path of any kind. Image files come resized, and only the requested
 * subset of them; then *is_final is set. They may go to `sink`, unless that is null, and leave
 * `data` with none. */
bool source_load(const DataRequest *request, const DataSink *sink, Dataset *data, bool *is_final,
                 Error *error);

bool image_files_load(Listing *listing, const DataSink *sink, Dataset *data, Error *error);

/* Resizes every image. On failure the caller frees `data`. */
bool dataset_resize(const DataRequest *request, long size, Dataset *data, Error *error);

enum { PART_IMAGES = 32 }; /* for each thread, in one part for a sink */

/* The size for images of this side, where the request names none. */
long sink_size(const DataSink *sink, long own_side);

/* How many of `count` images it wants. */
long sink_count(const DataSink *sink, long count);

/* Appends the records of one CIFAR-10 or CIFAR-100 file. */
bool cifar_append(const char *path, Dataset *data, Error *error);

/* The same, from the `size` bytes of a file with this name. The message has no path. */
bool cifar_append_bytes(const uint8_t *bytes, long size, const char *name, Dataset *data,
                        Error *error);

/* Always false: says which download to use in place of the pickles. */
bool cifar_refuse_pickles(Error *error);

/* Whether the file's name marks it as IDX. */
bool idx_is_named(const char *path);

/* Fills the empty `data` from an images file and the labels file beside it. */
bool idx_load(const char *path, Dataset *data, Error *error);

/* Whether the path is a folder in which any new image would join the data set. */
bool source_is_image_folder(const char *path);

#endif
