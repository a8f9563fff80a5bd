#include "io/path.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

static_assert(PATH_SIZE >= PATH_MAX, "realpath fills up to PATH_MAX bytes");

bool path_exists(const char *path) {
    struct stat status;
    return lstat(path, &status) == 0;
}

bool path_is_folder(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

bool path_is_empty_file(const char *path) {
    struct stat status;
    return lstat(path, &status) == 0 && S_ISREG(status.st_mode) && status.st_size == 0;
}

const char *path_name(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

bool path_has_extension(const char *path, const char *extension) {
    const char *dot = strrchr(path_name(path), '.');
    return dot && strcasecmp(dot, extension) == 0;
}

bool path_fail_too_long(const char *path, Error *error) {
    return FAIL_INPUT(error, "%.100s...: the path is too long", path);
}

bool path_join(char joined[PATH_SIZE], const char *folder, const char *name, Error *error) {
    size_t length = strlen(folder);
    const char *slash = length && folder[length - 1] != '/' ? "/" : "";
    return snprintf(joined, PATH_SIZE, "%s%s%s", folder, slash, name) < PATH_SIZE ||
           path_fail_too_long(folder, error);
}

bool path_beside(char sibling[PATH_SIZE], const char *path, const char *name) {
    int folder_length = (int)(path_name(path) - path);
    errno = ENAMETOOLONG;
    return snprintf(sibling, PATH_SIZE, "%.*s%s", folder_length, path, name) < PATH_SIZE;
}

bool path_is_same(const char *a, const char *b) {
    struct stat one, other;
    return stat(a, &one) == 0 && stat(b, &other) == 0 && one.st_dev == other.st_dev &&
           one.st_ino == other.st_ino;
}

bool path_is_inside(const char *file, const char *folder) {
    char parent[PATH_SIZE], real[PATH_SIZE];
    if (!path_beside(parent, file, ".") || !realpath(parent, real))
        return false;
    for (char *end = real + strlen(real); end; end = strrchr(real, '/')) {
        *end = '\0';
        if (path_is_same(real, folder))
            return true;
    }
    return false;
}
