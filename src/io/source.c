/* Tells what kind of data set a path holds. */
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "io/dataset_formats.h"
#include "io/file.h"
#include "io/image.h"

/* One way in which a folder can hold CIFAR or IDX files. */
typedef struct {
    const char *subfolder;
    const char *const *files; /* ends with null */
    bool files_are_parts;     /* otherwise they are spellings of one file, and the first is read */
    bool (*read)(const char *path, Dataset *data, Error *error);
} Source;

static const char *const CIFAR10_FILES[] = {"data_batch_1.bin", "data_batch_2.bin",
                                            "data_batch_3.bin", "data_batch_4.bin",
                                            "data_batch_5.bin", nullptr};
static const char *const CIFAR100_FILES[] = {"train.bin", nullptr};
static const char *const IDX_FILES[] = {"train-images-idx3-ubyte", "train-images-idx3-ubyte.gz",
                                        "train-images.idx3-ubyte", "train-images.idx3-ubyte.gz",
                                        nullptr};

static const Source SOURCES[] = {
    {"", CIFAR10_FILES, true, cifar_append},
    {"", CIFAR100_FILES, true, cifar_append},
    {"", IDX_FILES, false, idx_load},
    {"cifar-10-batches-bin/", CIFAR10_FILES, true, cifar_append},
    {"cifar-100-binary/", CIFAR100_FILES, true, cifar_append},
};

static const char *const PICKLE_SIGNS[] = {"data_batch_1", "batches.meta", "meta", nullptr};

static bool join_inside(char path[PATH_SIZE], const char *folder, const char *subfolder,
                        const char *name, Error *error) {
    char inner[PATH_SIZE];
    return path_join(inner, folder, subfolder, error) && path_join(path, inner, name, error);
}

/* The first of `names` that exists, or null. */
static const char *first_present(const char *folder, const char *subfolder,
                                 const char *const *names) {
    char path[PATH_SIZE];
    Error too_long; /* then there is no such file */
    for (; *names; names++)
        if (join_inside(path, folder, subfolder, *names, &too_long) && path_exists(path))
            return *names;
    return nullptr;
}

static bool read_source(const char *folder, const Source *source, Dataset *data, Error *error) {
    for (const char *const *name = source->files; *name; name++) {
        char path[PATH_SIZE];
        if (!join_inside(path, folder, source->subfolder, *name, error))
            return false;
        if (path_exists(path) && (source->files_are_parts || data->count == 0) &&
            !source->read(path, data, error))
            return false;
    }
    return true;
}

/* *found is null for a folder that has to be listed. */
static bool find_source(const char *folder, const Source **found, Error *error) {
    *found = nullptr;
    const char *found_file = nullptr;
    for (const Source *source = SOURCES; source < SOURCES + COUNT_OF(SOURCES); source++) {
        const char *file = first_present(folder, source->subfolder, source->files);
        if (!file)
            continue;
        if (*found)
            return FAIL_INPUT(error, "%s: holds two data sets (%s%s and %s%s): name one of them",
                              folder, (*found)->subfolder, found_file, source->subfolder, file);
        *found = source;
        found_file = file;
    }
    return true;
}

bool source_is_image_folder(const char *path) {
    const Source *source = nullptr;
    Error reported_later;
    return path_is_folder(path) && find_source(path, &source, &reported_later) && !source;
}

static bool is_among(const Entry *entry, const char *const *names) {
    while (*names && strcmp(*names, path_name(entry->name)) != 0)
        names++;
    return *names != nullptr;
}

static bool fail_without_source(const Listing *listing, Error *error) {
    error_set(error, NICEGAN_BAD_INPUT,
              "no training images here: expected PNG or JPEG files, data_batch_1.bin (CIFAR-10), "
              "train.bin (CIFAR-100) or train-images-idx3-ubyte[.gz] (IDX)");
    for (long i = 0; i < listing->count; i++) {
        const Entry *entry = &listing->entries[i];
        if (is_among(entry, PICKLE_SIGNS))
            cifar_refuse_pickles(error);
        else if (is_among(entry, IDX_FILES))
            error_set(error, NICEGAN_BAD_INPUT, "IDX is read from its own folder: %sname %s",
                      listing->is_archive ? "unpack this and " : "", entry->name);
    }
    error_add_context(error, listing->path);
    return false;
}

/* data_batch_1.bin and data_batch_2.bin in one folder differ in one character. */
static bool are_parts_of_one(const Entry *a, const Entry *b) {
    size_t length = strlen(a->name);
    return is_among(a, CIFAR10_FILES) && is_among(b, CIFAR10_FILES) && length == strlen(b->name) &&
           memcmp(a->name, b->name, length - strlen("1.bin")) == 0;
}

static bool append_listed_cifar(Listing *listing, const Entry *entry, Dataset *data, Error *error) {
    uint8_t *bytes = listing_read(listing, entry, error);
    bool ok = bytes && (cifar_append_bytes(bytes, entry->size, entry->name, data, error) ||
                        listing_blame(listing, entry->name, error));
    free(bytes);
    return ok;
}

static bool read_listed_cifar(Listing *listing, Dataset *data, Error *error) {
    const Entry *first = nullptr;
    for (long i = 0; i < listing->count; i++) {
        const Entry *entry = &listing->entries[i];
        if (!is_among(entry, CIFAR10_FILES) && !is_among(entry, CIFAR100_FILES))
            continue;
        if (first && !are_parts_of_one(first, entry))
            return FAIL_INPUT(error, "%s: holds two data sets (%s and %s): name one of them",
                              listing->path, first->name, entry->name);
        first = first ? first : entry;
        if (!append_listed_cifar(listing, entry, data, error))
            return false;
    }
    return first || fail_without_source(listing, error);
}

bool source_load(const DataRequest *request, const DataSink *sink, Dataset *data, bool *is_final,
                 Error *error) {
    const char *path = request->path;
    *data = (Dataset){.size = DATASET_SIDE};
    if (path_is_folder(path)) {
        const Source *source;
        if (!find_source(path, &source, error))
            return false;
        if (source)
            return read_source(path, source, data, error);
    } else if (idx_is_named(path)) {
        return idx_load(path, data, error);
    } else if (!archive_is_at(path) && !image_is_named(path)) {
        return cifar_append(path, data, error);
    }
    Listing listing;
    bool ok = listing_open(&listing, request, error);
    *is_final = listing.images > 0;
    ok = ok && (*is_final ? image_files_load(&listing, sink, data, error)
                          : read_listed_cifar(&listing, data, error));
    listing_close(&listing);
    return ok;
}
