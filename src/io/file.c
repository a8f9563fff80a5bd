#include "io/file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

bool file_fail(const char *path, const char *action, Error *error) {
    int cause = errno;
    bool exhausted = cause == ENOSPC || cause == EDQUOT || cause == ENOMEM || cause == EMFILE ||
                     cause == ENFILE || cause == EIO;
    error_set(error, exhausted ? NICEGAN_FAILED : NICEGAN_BAD_INPUT, "%s: cannot %s: %s", path,
              action, strerror(cause));
    return false;
}

bool folder_create(const char *path, Error *error) {
    char prefix[PATH_SIZE];
    size_t length = strlen(path);
    if (length >= PATH_SIZE)
        return path_fail_too_long(path, error);
    for (size_t end = 1; end <= length; end++) {
        if (end < length && path[end] != '/')
            continue;
        memcpy(prefix, path, end);
        prefix[end] = '\0';
        if (!path_is_folder(prefix) && mkdir(prefix, 0777) != 0 && errno != EEXIST)
            return file_fail(path, "create the folder", error);
    }
    return path_is_folder(path) || FAIL_INPUT(error, "'%s' is not a folder", path);
}

/* Opening a pipe would block, and renaming over a device would destroy it. */
static bool require_regular(const char *path, const struct stat *status, Error *error) {
    if (S_ISDIR(status->st_mode))
        return FAIL_INPUT(error, "%s: is a folder, not a file", path);
    return S_ISREG(status->st_mode) || FAIL_INPUT(error, "%s: is not a regular file", path);
}

static bool find_size(const char *path, long *size, Error *error) {
    struct stat status;
    if (stat(path, &status) != 0)
        return file_fail(path, "open", error);
    *size = status.st_size;
    return require_regular(path, &status, error) &&
           (*size > 0 || FAIL_INPUT(error, "%s: the file is empty", path));
}

FILE *file_open(const char *path, long *size, Error *error) {
    if (!find_size(path, size, error))
        return nullptr;
    FILE *stream = fopen(path, "rb");
    if (!stream)
        file_fail(path, "open", error);
    return stream;
}

bool file_read(FILE *stream, void *bytes, size_t size, Error *error) {
    if (fread(bytes, 1, size, stream) == size)
        return true;
    return ferror(stream) ? FAIL_RUN(error, "cannot read: %s", strerror(errno))
                          : FAIL_INPUT(error, "the file is truncated");
}

/* The file to replace: links are followed, as a plain write would follow them. */
static bool find_target(const char *path, char target[PATH_SIZE], Error *error) {
    struct stat status;
    if (!*path)
        return FAIL_INPUT(error, "the name of the file to write is empty");
    if (stat(path, &status) != 0)
        return snprintf(target, PATH_SIZE, "%s", path) < PATH_SIZE ||
               path_fail_too_long(path, error);
    return require_regular(path, &status, error) &&
           (realpath(path, target) || file_fail(path, "create", error));
}

bool file_check_replace(const char *path, Error *error) {
    char target[PATH_SIZE], folder[PATH_SIZE];
    return find_target(path, target, error) &&
           ((path_beside(folder, target, ".") && access(folder, W_OK) == 0) ||
            file_fail(path, "create", error));
}

/* Not mkstemp, whose files are private whatever the umask. Mode "x" keeps threads apart. */
static FILE *create_temporary(char temporary[PATH_SIZE], const char *target) {
    for (long attempt = 0;; attempt++) {
        char name[64];
        snprintf(name, sizeof name, ".nicegan-%ld-%ld.tmp", (long)getpid(), attempt);
        FILE *stream = path_beside(temporary, target, name) ? fopen(temporary, "wbx") : nullptr;
        if (stream || errno != EEXIST)
            return stream;
    }
}

void folder_remove_temporaries(const char *folder) {
    DIR *entries = opendir(folder);
    if (!entries)
        return;
    int descriptor = dirfd(entries);
    for (const struct dirent *entry; descriptor >= 0 && (entry = readdir(entries));)
        if (fnmatch(".nicegan-*-*.tmp", entry->d_name, 0) == 0)
            unlinkat(descriptor, entry->d_name, 0);
    closedir(entries);
}

static bool write_and_close(FILE *stream, FileWriter writer, const void *content, bool durable,
                            Error *error) {
    Error cause = {};
    bool ok = writer(stream, content, &cause) && fflush(stream) == 0 && !ferror(stream) &&
              (!durable || fsync(fileno(stream)) == 0);
    int number = errno;
    if (fclose(stream) != 0 && ok) {
        ok = false;
        number = errno;
    }
    if (ok)
        return true;
    if (cause.status == NICEGAN_OK)
        return FAIL_RUN(error, "cannot write: %s", strerror(number));
    *error = cause;
    return false;
}

/* Makes the rename durable. Some file systems cannot; either file is whole, so that is no error. */
static void sync_folder_of(const char *path) {
    char folder[PATH_SIZE];
    int descriptor = path_beside(folder, path, ".") ? open(folder, O_RDONLY) : -1;
    if (descriptor >= 0) {
        fsync(descriptor);
        close(descriptor);
    }
}

bool file_replace(const char *path, FileWriter writer, const void *content, bool durable,
                  Error *error) {
    char target[PATH_SIZE], temporary[PATH_SIZE];
    if (!find_target(path, target, error))
        return false;
    FILE *stream = create_temporary(temporary, target);
    if (!stream)
        return file_fail(path, "create", error);
    bool ok = write_and_close(stream, writer, content, durable, error);
    if (!ok)
        error_add_context(error, path);
    ok = ok && (rename(temporary, target) == 0 || file_fail(path, "create", error));
    if (!ok)
        unlink(temporary);
    else if (durable)
        sync_folder_of(target);
    return ok;
}
