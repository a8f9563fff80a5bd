/* A libFuzzer target: any pair of IDX files is refused as bad input or read with sound labels. */
#include <assert.h>
#include <stdlib.h>
#include <unistd.h>

#include "io/dataset_formats.h"
#include "io/file.h"

static void write_file(char path[PATH_SIZE], const char *folder, const char *name,
                       const uint8_t *bytes, size_t size) {
    Error error;
    FILE *stream = path_join(path, folder, name, &error) ? fopen(path, "wb") : nullptr;
    if (!stream || fwrite(bytes, 1, size, stream) != size || fclose(stream) != 0)
        abort();
}

/* The first byte is the length of the labels file, and the images file is the rest. */
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    char folder[] = P_tmpdir "/nicegan-XXXXXX", labels[PATH_SIZE], images[PATH_SIZE];
    if (size == 0 || size <= bytes[0])
        return 0;
    if (!mkdtemp(folder))
        abort();
    write_file(labels, folder, "labels-idx1-ubyte", bytes + 1, bytes[0]);
    write_file(images, folder, "images-idx3-ubyte", bytes + 1 + bytes[0], size - 1 - bytes[0]);
    Dataset data = {.size = DATASET_SIDE};
    Error error = {};
    bool accepted = idx_load(images, &data, &error);
    assert(accepted ? data.count > 0 : error.status == NICEGAN_BAD_INPUT);
    for (long i = 0; i < data.count; i++)
        assert(data.labels[i] >= 0 && data.labels[i] < data.classes);
    dataset_free(&data);
    unlink(labels);
    unlink(images);
    rmdir(folder);
    return 0;
}
