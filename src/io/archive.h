/* Reading zip, tar and tar.gz files from start to end. Nothing is written to disk. Except in
 * archive_open, messages have no path: the caller adds it. */
#ifndef IO_ARCHIVE_H
#define IO_ARCHIVE_H

#include <stdint.h>

#include "base/error.h"

constexpr long MAX_UNPACKED_BYTES = 256L << 30;

typedef struct Archive Archive;

typedef struct {
    const char *name; /* Null after the last; it lasts until the next call */
    long size;
    bool is_folder, is_link;
} Member;

/* Judged by the file's first bytes. */
bool archive_is_at(const char *path);

Archive *archive_open(const char *path, Error *error);
void archive_close(Archive *archive); /* takes null */

bool archive_next(Archive *archive, Member *member, Error *error);

/* The whole of the present member, which must have `size` bytes. */
bool archive_content(Archive *archive, uint8_t *bytes, long size, Error *error);

#endif
