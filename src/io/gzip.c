#include "io/gzip.h"

#include <errno.h>
#include <string.h>

#include "io/file.h"

gzFile gzip_open(const char *path, Error *error) {
    long size;
    FILE *checked = file_open(path, &size, error); /* gzopen takes folders and waits on pipes */
    if (!checked)
        return nullptr;
    fclose(checked);
    gzFile file = gzopen(path, "rb");
    if (!file)
        error_set(error, NICEGAN_FAILED, "%s: cannot open: %s", path, strerror(errno));
    return file;
}

bool gzip_read(gzFile file, void *bytes, long size, long *got, Error *error) {
    gzclearerr(file); /* with no input left, zlib would not look for a trailer that was cut off */
    *got = gzread(file, bytes, (unsigned)size);
    int status;
    gzerror(file, &status);
    switch (status) {
    case Z_OK: return true;
    case Z_BUF_ERROR: return FAIL_INPUT(error, "truncated: the gzip data ends early");
    case Z_ERRNO: return FAIL_RUN(error, "cannot read: %s", strerror(errno));
    case Z_MEM_ERROR: return FAIL_RUN(error, "out of memory");
    default: return FAIL_INPUT(error, "the gzip data is damaged or fails its CRC");
    }
}
