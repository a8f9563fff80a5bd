#include "train/report.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "io/checkpoint.h"
#include "train/run_data.h"

typedef struct {
    const char *out;
} ReportOptions;

const Option REPORT_OPTIONS[] = {
    {"out", OPTION_TEXT, offsetof(ReportOptions, out), "FILE.html|FILE.svg", nullptr,
     "the page, or the figure alone; unless given, " REPORT_NAME " here, or in a lone run's folder",
     0, 0, 0},
    {0},
};

/* The end of `text`, if all does not fit. */
static void set_name(ReportRun *run, const char *text) {
    size_t length = strlen(text), room = sizeof run->name - sizeof "...";
    const char *start = length > room ? text + length - room : text;
    while ((*start & 0xc0) == 0x80) /* within a character of UTF-8 */
        start++;
    snprintf(run->name, sizeof run->name, "%s%.*s", start > text ? "..." : "", (int)room, start);
}

/* The folders' own names, or if two are alike, their paths. */
static void name_runs(Report *report) {
    bool alike = false;
    for (long i = 0; i < report->count; i++) {
        char absolute[PATH_SIZE];
        ReportRun *run = &report->runs[i];
        set_name(run, realpath(run->folder, absolute) ? path_name(absolute) : run->folder);
        for (long j = 0; j < i; j++)
            alike |= strcmp(run->name, report->runs[j].name) == 0;
    }
    for (long i = 0; alike && i < report->count; i++)
        set_name(&report->runs[i], report->runs[i].folder);
}

bool report_write(Report *report, const char *path, Error *error) {
    name_runs(report);
    bool figure = path_has_extension(path, ".svg");
    return file_replace(path, figure ? report_write_figure : report_write_page, report, false,
                        error);
}

const char *report_path(const char *const *runs, const char *out, char buffer[PATH_SIZE]) {
    Error too_long; /* then the run cannot be read either */
    if (out)
        return out;
    return !runs[1] && path_join(buffer, runs[0], REPORT_NAME, &too_long) ? buffer : REPORT_NAME;
}

typedef struct {
    TensorSet metadata; /* which the recipe borrows */
    Recipe recipe;
    History history;
} SavedRun;

static bool read_run(const char *folder, SavedRun *run, Error *error) {
    if (!folder_holds_run(folder))
        return FAIL_INPUT(error, "%s: not a run's folder, with " CHECKPOINT_NAME " in it", folder);
    char inside[PATH_SIZE];
    return run_read_checkpoint(checkpoint_path(folder, inside), ALL_TENSORS, &run->metadata,
                               &run->recipe, error) &&
           history_read(&run->history, folder, error);
}

static bool check_request(long count, const char *out, Error *error) {
    if (count < 1 || count > MAX_REPORT_RUNS)
        return FAIL_INPUT(error, "a report takes 1 to %d runs, not %ld", MAX_REPORT_RUNS, count);
    return !out || path_has_extension(out, ".html") || path_has_extension(out, ".svg") ||
           FAIL_INPUT(error, "%s: --out must end in .html or .svg", out);
}

nicegan_status nicegan_report(const char *const *runs, const char *const *options,
                              nicegan_error *error) {
    ReportOptions own = {};
    Report report = {};
    while (runs && runs[report.count])
        report.count++;
    if (!options_apply((OptionGroup[]){{REPORT_OPTIONS, &own}, {0}}, options, error) ||
        !check_request(report.count, own.out, error))
        return error->status;
    SavedRun *saved = memory_new(report.count, sizeof *saved, error);
    bool done = saved != nullptr;
    for (long i = 0; done && i < report.count; i++) {
        report.runs[i] = (ReportRun){runs[i], &saved[i].recipe, &saved[i].history, ""};
        done = read_run(runs[i], &saved[i], error);
    }
    char buffer[PATH_SIZE];
    done = done && report_write(&report, report_path(runs, own.out, buffer), error);
    for (long i = 0; saved && i < report.count; i++)
        tensor_set_free(&saved[i].metadata);
    free(saved);
    return done ? NICEGAN_OK : error->status;
}
