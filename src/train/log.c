#include "train/log.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "io/checkpoint.h"

#define UNSCHEDULED "unscheduled"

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
    log->stream = NULL;
}

json_t *log_next_row(FILE *stream, LogLine *line) {
    while (fgets(line->text, sizeof line->text, stream)) {
        json_t *row = strchr(line->text, '\n') ? json_loads(line->text, 0, NULL) : NULL;
        json_int_t number = 0;
        if (json_unpack(row, "{s:I, s:F}", "iteration", &number, "seconds", &line->seconds) == 0) {
            line->iteration = number;
            return row;
        }
        json_decref(row);
    }
    return NULL;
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
    rewind(log->stream);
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
    int file = fileno(log->stream);
    return ((!extras || end_row_at(file, extras)) &&
            ftruncate(file, extras ? extras + 2 : kept) == 0 &&
            fseek(log->stream, 0, SEEK_END) == 0) ||
           fail_to_write(log, error);
}

/* A failure frees the row and leaves it NULL. */
static void put(json_t **row, const char *name, const char *suffix, json_t *value) {
    char key[64];
    snprintf(key, sizeof key, "%s%s", name, suffix);
    if (json_object_set_new(*row, key, value) != 0) {
        json_decref(*row);
        *row = NULL;
    }
}

static json_t *number(double value) {
    return isfinite(value) ? json_real(value) : json_null();
}

static void put_gradients(json_t **row, const char *side, nicegan_gradients gradients) {
    put(row, "dl_df_", side, number(gradients.dl_df));
    put(row, "df_dx_", side, number(gradients.df_dx));
    put(row, "dl_dx_", side, number(gradients.dl_dx));
}

static void put_outputs(json_t **row, const char *name, nicegan_outputs outputs) {
    put(row, name, "", number(outputs.mean));
    put(row, name, "_spread", number(outputs.spread));
    put(row, name, "_count", json_integer(outputs.count));
}

static void put_measures(json_t **row, const nicegan_scores *scores, const nicegan_diagnostics *d) {
    put(row, "swd", "", number(scores->swd));
    put(row, "count_a", "", json_integer(scores->count_a));
    put(row, "count_b", "", json_integer(scores->count_b));
    put(row, "weight_norm", "", number(d->weight_norm));
    put(row, "weight_norm", "_spectral", number(d->weight_norm_spectral));
    put_gradients(row, "real", d->on_real);
    put_gradients(row, "fake", d->on_fake);
    put_outputs(row, "d_train", d->train);
    put_outputs(row, "d_held_out", d->held_out);
    put_outputs(row, "d_fake", d->fake);
    put(row, "d_gap", "", number(d->train.mean - d->held_out.mean));
}

json_t *log_row(const nicegan_progress *progress, LogExtra extra) {
    json_t *row = json_pack("{s:I, s:f, s:f, s:f, s:f, s:f, s:f, s:f}", "iteration",
                            (json_int_t)progress->iteration, "seconds", progress->seconds, "loss_d",
                            progress->loss_d, "loss_g", progress->loss_g, "consistency_d",
                            progress->consistency_d, "consistency_g", progress->consistency_g, "r",
                            progress->r, "beta", progress->beta);
    const nicegan_scores *scores = progress->scores;
    if (!isnan(progress->ada_p))
        put(&row, "ada_p", "", number(progress->ada_p));
    if (extra == EXTRA_MEASURES)
        put(&row, UNSCHEDULED, "", json_true());
    if (scores)
        put_measures(&row, scores, progress->diagnostics);
    if (extra == EXTRA_FID)
        put(&row, UNSCHEDULED, "", json_true());
    if (scores && scores->dims) {
        put(&row, "dims", "", json_integer(scores->dims));
        put(&row, "fid", "", number(scores->fid));
        put(&row, "kid", "", number(scores->kid));
        put(&row, "is", "", number(scores->is));
    }
    return row;
}

bool log_append(Log *log, const json_t *row, Error *error) {
    return (row && json_dumpf(row, log->stream, JSON_REAL_PRECISION(9)) == 0 &&
            fputc('\n', log->stream) != EOF && fflush(log->stream) == 0) ||
           fail_to_write(log, error);
}

bool log_sync(Log *log, Error *error) {
    return fsync(fileno(log->stream)) == 0 || fail_to_write(log, error);
}
