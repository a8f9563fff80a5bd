/* Files that are replaced whole or not at all, and folders. */
#ifndef IO_FILE_H
#define IO_FILE_H

#include <stdio.h>

#include "io/path.h"

/* Writes to `stream`. On false, an unset `error` means that errno has the cause. */
typedef bool (*FileWriter)(FILE *stream, const void *content, Error *error);

/* Writes a temporary file beside `path` and renames it over `path`. With `durable`, the bytes
 * reach the disk first. A path that cannot be created is bad input; a failed write, a failed run.
 */
bool file_replace(const char *path, FileWriter writer, const void *content, bool durable,
                  Error *error);

/* Fails if file_replace could not begin, so that long work need not come first. */
bool file_check_replace(const char *path, Error *error);

/* For reading. Anything but a regular file with something in it is bad input. */
FILE *file_open(const char *path, long *size, Error *error);

/* Exactly `size` bytes. The message has no path: the caller adds it. */
bool file_read(FILE *stream, void *bytes, size_t size, Error *error);

/* Reports errno, and is false. A wrong path is bad input; an exhausted machine, a failed run. */
bool file_fail(const char *path, const char *action, Error *error);

/* Removes what file_replace leaves behind when it is killed. */
void folder_remove_temporaries(const char *folder);

/* Like `mkdir -p`. */
bool folder_create(const char *path, Error *error);

#endif
