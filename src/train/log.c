#include "train/log.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "io/checkpoint.h"
#include "train/log_row.h"

static bool fail_to_write(const Log *log, Error *error) {
    return FAIL_RUN(error, "%s: cannot write: %s", log->path, strerror(errno));
}

bool log_open(Log *log, const char *folder, Error *error) {
    if (!path_join(log->path, folder, LOG_NAME, error))
        return false;
    log->stream = fopen(log->path, "a+");
    if (!log->stream)
        return file_fail(log->path, "open", error);
    /* Some network file systems have no locks; that is no reason not to train. */
    return flock(fileno(log->stream), LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK ||
           FAIL_INPUT(error, "%s: another nicegan is training in this folder", folder);
}

void log_close(Log *log) {
    if (log->stream)
        fclose(log->stream);
    log->stream = nullptr;
}

json_t *log_next_row(FILE *stream, LogLine *line) {
    while (fgets(line->text, sizeof line->text, stream)) {
        json_t *row = strchr(line->text, '\n') ? json_loads(line->text, 0, nullptr) : nullptr;
        json_int_t number = 0;
        if (json_unpack(row, "{s:I, s:F}", "iteration", &number, "seconds", &line->seconds) == 0) {
            line->iteration = number;
            return row;
        }
        json_decref(row);
    }
    return nullptr;
}

/* In place, so that a kill leaves the row whole, with at worst a broken line after it. */
static bool end_row_at(int file, long offset) {
    int flags = fcntl(file, F_GETFL);
    bool done = fcntl(file, F_SETFL, flags & ~O_APPEND) == 0 && pwrite(file, "}\n", 2, offset) == 2;
    return fcntl(file, F_SETFL, flags) == 0 && done;
}

bool log_rewind(Log *log, long iteration, long log_every, double *seconds, Error *error) {
    LogLine line;
    long kept = 0, extras = 0; /* offsets */
    *seconds = 0;
    if (fseek(log->stream, 0, SEEK_SET) != 0)
        return file_fail(log->path, "read", error);
    for (json_t *row; (row = log_next_row(log->stream, &line));) {
        json_decref(row);
        if (line.iteration > iteration)
            break;
        *seconds = line.seconds;
        const char *mark = strstr(line.text, ", \"" UNSCHEDULED "\"");
        bool is_extra = mark && line.iteration % log_every != 0 && strstr(mark, "\"swd\"");
        if (is_extra)
            continue;
        kept = ftell(log->stream); /* lines of the user's own before this one stay too */
        extras = mark ? kept - (long)strlen(mark) : 0;
    }
    if (ferror(log->stream)) /* the rows beyond are unread, and must not be cut off */
        return file_fail(log->path, "read", error);
    int file = fileno(log->stream);
    return ((!extras || end_row_at(file, extras)) &&
            ftruncate(file, extras ? extras + 2 : kept) == 0 &&
            fseek(log->stream, 0, SEEK_END) == 0) ||
           fail_to_write(log, error);
}

bool log_append(Log *log, const json_t *row, Error *error) {
    return (row && json_dumpf(row, log->stream, JSON_REAL_PRECISION(9)) == 0 &&
            fputc('\n', log->stream) != EOF && fflush(log->stream) == 0) ||
           fail_to_write(log, error);
}

bool log_sync(Log *log, Error *error) {
    return fsync(fileno(log->stream)) == 0 || fail_to_write(log, error);
}
