/* CIFAR's binary files: records of one or two label bytes, then red, green and blue planes. They
 * have no header, so a file's name, size and labels are all that tell the two kinds apart. */
#include <fnmatch.h>

#include "io/dataset_formats.h"
#include "io/file.h"

enum { MAX_LABELS = 2 };

typedef struct {
    const char *name;
    const char *official_files[2]; /* as shell patterns */
    int label_count;
    int classes[MAX_LABELS]; /* of each label; training uses the last */
} Kind;

static const Kind CIFAR10 = {"CIFAR-10", {"data_batch_[1-5].bin", "test_batch.bin"}, 1, {10}};
static const Kind CIFAR100 = {"CIFAR-100", {"train.bin", "test.bin"}, 2, {20, 100}};

static long record_size(const Kind *kind) {
    return kind->label_count + DATASET_IMAGE;
}

static bool is_official_name(const Kind *kind, const char *name) {
    return fnmatch(kind->official_files[0], name, 0) == 0 ||
           fnmatch(kind->official_files[1], name, 0) == 0;
}

bool cifar_refuse_pickles(Error *error) {
    return FAIL_INPUT(error, "this is CIFAR's Python version (pickles); use the binary version, "
                             "cifar-10-binary.tar.gz or cifar-100-binary.tar.gz, which "
                             "scripts/get-data downloads");
}

/* A pickle's signature cannot begin a record, whose first byte is below 20. */
static bool is_pickle(FILE *stream) {
    int first = getc(stream), second = getc(stream);
    return first == 0x80 && second >= 2 && second <= 5;
}

static bool read_label(FILE *stream, const Kind *kind, long record, long *label, Error *error) {
    uint8_t labels[MAX_LABELS];
    if (!file_read(stream, labels, kind->label_count, error))
        return false;
    for (int i = 0; i < kind->label_count; i++) {
        *label = labels[i];
        if (*label >= kind->classes[i])
            return FAIL_INPUT(error, "record %ld has %slabel %ld, outside %s's range of 0 to %d",
                              record + 1, i + 1 < kind->label_count ? "coarse " : "", *label,
                              kind->name, kind->classes[i] - 1);
    }
    return true;
}

/* Whether the file is whole records of this kind, with every label in range. */
static bool check_kind(FILE *stream, long size, const Kind *kind, Error *error) {
    long each = record_size(kind), count = size / each, label;
    if (size % each != 0)
        return FAIL_INPUT(error, "truncated: record %ld has only %ld of %s's %ld bytes", count + 1,
                          size % each, kind->name, each);
    for (long record = 0; record < count; record++) {
        if (fseek(stream, record * each, SEEK_SET) != 0)
            return FAIL_RUN(error, "cannot seek to record %ld", record + 1);
        if (!read_label(stream, kind, record, &label, error))
            return false;
    }
    return true;
}

static const Kind *confirm_kind(FILE *stream, long size, const Kind *named, const Kind *other,
                                Error *error) {
    if (check_kind(stream, size, named, error))
        return named;
    Error not_other;
    if (check_kind(stream, size, other, &not_other))
        error_set(error, NICEGAN_BAD_INPUT, "has the name of a %s file, but holds %s records",
                  named->name, other->name);
    return nullptr;
}

static const Kind *infer_kind(FILE *stream, long size, Error *error) {
    Error not_10, not_100;
    bool is_10 = check_kind(stream, size, &CIFAR10, &not_10);
    bool is_100 = check_kind(stream, size, &CIFAR100, &not_100);
    if (is_10 != is_100)
        return is_10 ? &CIFAR10 : &CIFAR100;
    if (is_10)
        error_set(error, NICEGAN_BAD_INPUT,
                  "ambiguous: it reads both as CIFAR-10 and as CIFAR-100; name it "
                  "data_batch_1.bin or train.bin to say which");
    else if (size % record_size(&CIFAR10) == 0)
        *error = not_10;
    else if (size % record_size(&CIFAR100) == 0)
        *error = not_100;
    else
        error_set(error, NICEGAN_BAD_INPUT,
                  "truncated, or not a data set: %ld bytes are not whole records of CIFAR-10 (%ld "
                  "bytes) or CIFAR-100 (%ld), an IDX file has 'idx3-ubyte' in its name, and an "
                  "archive is zip, tar or tar.gz",
                  size, record_size(&CIFAR10), record_size(&CIFAR100));
    return nullptr;
}

static const Kind *find_kind(FILE *stream, long size, const char *name, Error *error) {
    if (is_official_name(&CIFAR10, name))
        return confirm_kind(stream, size, &CIFAR10, &CIFAR100, error);
    if (is_official_name(&CIFAR100, name))
        return confirm_kind(stream, size, &CIFAR100, &CIFAR10, error);
    return infer_kind(stream, size, error);
}

static bool append_records(FILE *stream, long size, const Kind *kind, Dataset *data, Error *error) {
    long count = size / record_size(kind);
    if (!dataset_reserve(data, count, error))
        return false;
    data->classes = kind->classes[kind->label_count - 1];
    if (fseek(stream, 0, SEEK_SET) != 0)
        return FAIL_RUN(error, "cannot seek to record 1");
    for (long record = 0; record < count; record++, data->count++)
        if (!read_label(stream, kind, record, &data->labels[data->count], error) ||
            !file_read(stream, data->pixels + data->count * DATASET_IMAGE, DATASET_IMAGE, error))
            return false;
    return true;
}

static bool append_and_close(FILE *stream, long size, const char *path, Dataset *data,
                             Error *error) {
    const Kind *kind = nullptr;
    if (is_pickle(stream))
        cifar_refuse_pickles(error);
    else
        kind = find_kind(stream, size, path_name(path), error);
    bool ok = kind && append_records(stream, size, kind, data, error);
    fclose(stream);
    return ok;
}

bool cifar_append(const char *path, Dataset *data, Error *error) {
    long size;
    FILE *stream = file_open(path, &size, error);
    if (!stream)
        return false;
    bool ok = append_and_close(stream, size, path, data, error);
    if (!ok)
        error_add_context(error, path);
    return ok;
}

bool cifar_append_bytes(const uint8_t *bytes, long size, const char *name, Dataset *data,
                        Error *error) {
    FILE *stream = fmemopen((void *)bytes, size, "rb");
    return stream ? append_and_close(stream, size, name, data, error)
                  : FAIL_RUN(error, "out of memory");
}
