/* MNIST's format: the bytes 0, 0, 8 and the rank, a big-endian uint32 for each axis, then the data.
 */
#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "io/dataset_formats.h"
#include "io/file.h"
#include "io/gzip.h"

enum { UNSIGNED_BYTES = 0x800, LABELS_RANK = 1, IMAGES_RANK = 3 };
enum { MAX_COUNT = 1000000, FIRST_READ = 1 << 16 };

typedef struct {
    long count, height, width; /* a label is 1 x 1 */
    uint8_t *bytes;
} Items;

static bool read_word(gzFile file, long *word, Error *error) {
    uint8_t bytes[4];
    long got;
    if (!gzip_read(file, bytes, sizeof bytes, &got, error))
        return false;
    if (got < (long)sizeof bytes)
        return FAIL_INPUT(error, "truncated inside the IDX header");
    *word = (long)bytes[0] << 24 | bytes[1] << 16 | bytes[2] << 8 | bytes[3];
    return true;
}

static bool read_header(gzFile file, int rank, Items *items, Error *error) {
    const char *what = rank == IMAGES_RANK ? "images" : "labels";
    long magic;
    if (!read_word(file, &magic, error))
        return false;
    if (magic != UNSIGNED_BYTES + rank)
        return FAIL_INPUT(error, "not an IDX file of %s: its magic number is 0x%08lx, not 0x%08x",
                          what, magic, UNSIGNED_BYTES + rank);
    items->height = items->width = 1;
    if (!read_word(file, &items->count, error) ||
        (rank == IMAGES_RANK &&
         !(read_word(file, &items->height, error) && read_word(file, &items->width, error))))
        return false;
    if (items->count < 1 || items->count > MAX_COUNT)
        return FAIL_INPUT(error, "claims %ld %s; from 1 to %d are read", items->count, what,
                          MAX_COUNT);
    if (min_long(items->height, items->width) < 1 ||
        max_long(items->height, items->width) > DATASET_SIDE)
        return FAIL_INPUT(error, "its images are %ld x %ld; from 1 x 1 to %d x %d are read",
                          items->width, items->height, DATASET_SIDE, DATASET_SIDE);
    return true;
}

/* The buffer doubles as data arrives, so a false count costs no memory. */
static bool read_items(gzFile file, Items *items, Error *error) {
    long each = items->height * items->width, total = items->count * each;
    assert(total > 0);
    for (long have = 0, got; have < total; have += got) {
        long wanted = min_long(max_long(have, FIRST_READ), total - have);
        uint8_t *bytes = memory_resize(items->bytes, have + wanted, 1, error);
        if (!bytes)
            return false;
        items->bytes = bytes;
        if (!gzip_read(file, bytes + have, wanted, &got, error))
            return false;
        if (got < wanted)
            return FAIL_INPUT(error, "truncated: it holds %ld of its %ld items",
                              (have + got) / each, items->count);
    }
    return true;
}

/* Reading on is also what makes zlib check the CRC. */
static bool expect_end(gzFile file, Error *error) {
    uint8_t extra;
    long got;
    return gzip_read(file, &extra, 1, &got, error) &&
           (got == 0 || FAIL_INPUT(error, "trailing bytes follow the last item"));
}

static bool read_file(const char *path, int rank, Items *items, Error *error) {
    gzFile file = gzip_open(path, error);
    if (!file)
        return false;
    bool ok = read_header(file, rank, items, error) && read_items(file, items, error) &&
              expect_end(file, error);
    gzclose(file);
    if (!ok)
        error_add_context(error, path);
    return ok;
}

bool idx_is_named(const char *path) {
    return strstr(path_name(path), "idx3-ubyte") || strstr(path_name(path), "idx1-ubyte");
}

/* NAME-images-idx3-ubyte has NAME-labels-idx1-ubyte. Either may be compressed. */
static bool find_labels(const char *images, char labels[PATH_SIZE], Error *error) {
    const char *mark = strstr(path_name(images), "images-idx3-ubyte");
    if (!mark)
        mark = strstr(path_name(images), "images.idx3-ubyte");
    if (!mark)
        return FAIL_INPUT(error, "%s: to find its labels, its name must end in images-idx3-ubyte",
                          images);
    const char *const endings[] = {".gz", ""}; /* the message names the last */
    for (long i = 0; i < COUNT_OF(endings); i++)
        if (snprintf(labels, PATH_SIZE, "%.*slabels%cidx1-ubyte%s", (int)(mark - images), images,
                     mark[strlen("images")], endings[i]) < PATH_SIZE &&
            path_exists(labels))
            return true;
    return FAIL_INPUT(error, "%s: its labels are missing: expected %s[.gz] beside it", images,
                      path_name(labels));
}

static void centre_on_black(uint8_t *image, const uint8_t *grey, long height, long width) {
    memset(image, 0, DATASET_PLANE);
    uint8_t *corner =
        image + (DATASET_SIDE - height) / 2 * DATASET_SIDE + (DATASET_SIDE - width) / 2;
    for (long y = 0; y < height; y++)
        memcpy(corner + y * DATASET_SIDE, grey + y * width, width);
    for (long channel = 1; channel < 3; channel++)
        memcpy(image + channel * DATASET_PLANE, image, DATASET_PLANE);
}

static void fill(Dataset *data, const Items *images, const Items *labels) {
    data->count = images->count;
    for (long i = 0; i < data->count; i++) {
        centre_on_black(data->pixels + i * DATASET_IMAGE,
                        images->bytes + i * images->height * images->width, images->height,
                        images->width);
        data->labels[i] = labels->bytes[i];
        data->classes = max_long(data->classes, data->labels[i] + 1);
    }
}

bool idx_load(const char *path, Dataset *data, Error *error) {
    char labels_path[PATH_SIZE];
    Items images = {}, labels = {};
    bool ok = read_file(path, IMAGES_RANK, &images, error) &&
              find_labels(path, labels_path, error) &&
              read_file(labels_path, LABELS_RANK, &labels, error);
    if (ok && images.count != labels.count)
        ok = FAIL_INPUT(error, "%s: has %ld images, but %s has %ld labels", path, images.count,
                        path_name(labels_path), labels.count);
    ok = ok && dataset_reserve(data, images.count, error);
    if (ok)
        fill(data, &images, &labels);
    free(images.bytes);
    free(labels.bytes);
    return ok;
}
