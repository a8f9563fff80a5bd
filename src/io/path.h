/* The names of files, and what they lead to. */
#ifndef IO_PATH_H
#define IO_PATH_H

#include "base/error.h"

enum { PATH_SIZE = 4096 };

/* A dangling link exists, so that it is reported instead of passed over. */
bool path_exists(const char *path);
bool path_is_folder(const char *path);
bool path_is_empty_file(const char *path);

/* What follows the last slash. */
const char *path_name(const char *path);

/* `extension` has its dot. Letter case does not matter. */
bool path_has_extension(const char *path, const char *extension);

/* "folder/name". A result that does not fit is bad input. */
bool path_join(char joined[PATH_SIZE], const char *folder, const char *name, Error *error);

/* `name` in the folder of `path`. On false errno is set. */
bool path_beside(char sibling[PATH_SIZE], const char *path, const char *name);

/* Always false. */
bool path_fail_too_long(const char *path, Error *error);

/* Whether both paths exist and lead to one file or folder. */
bool path_is_same(const char *a, const char *b);

/* Whether the file, which need not exist, would be in the folder or below it. */
bool path_is_inside(const char *file, const char *folder);

#endif
