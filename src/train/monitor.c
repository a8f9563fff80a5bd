#include "train/monitor.h"

#include <jansson.h>
#include <math.h>
#include <stdlib.h>

#include "base/memory.h"
#include "train/best.h"
#include "train/gallery.h"
#include "train/intervals.h"
#include "train/log_row.h"
#include "train/report.h"
#include "train/run.h"

enum { SHEET_IMAGES = 100 };

/* The page waits at least so many seconds, and so many times as long as it took to write. */
static constexpr double REPORT_PAUSE = 5;
static constexpr double REPORT_PAUSE_RATIO = 200;

struct Monitor {
    Measures measures;
    Best best;
    char inception[PATH_SIZE], eval_data[PATH_SIZE], held_out[PATH_SIZE];
    History history;
    double seconds; /* spent measuring */
    double next_report;
};

static bool make_absolute(const char **path, const char *option, char absolute[PATH_SIZE],
                          Error *error) {
    const char *given = *path;
    if (!given)
        return true;
    if (!path_exists(given))
        return FAIL_INPUT(error, "%s: not found; --%s says where it is", given, option);
    *path = run_path_to_save(given, absolute);
    return *path ||
           FAIL_INPUT(error, "%s: --%s needs a path that resolves, in UTF-8", given, option);
}

bool monitor_open(Run *run, const DataRequest *request, const char *const *options, Error *error) {
    RunOptions *own = &run->recipe.run;
    Monitor *monitor = run->monitor = memory_new(1, sizeof *monitor, error);
    if (!monitor || !best_open(&monitor->best, run->folder, own, error))
        return false;
    if (own->eval_every == 0 && (own->resume || options_given(options, "eval-every")))
        return !options_given(options, "inception") ||
               FAIL_INPUT(error, "--inception has no use while --eval-every is 0");
    return make_absolute(&own->inception, "inception", monitor->inception, error) &&
           make_absolute(&own->eval_data, "eval-data", monitor->eval_data, error) &&
           make_absolute(&own->held_out, "held-out", monitor->held_out, error) &&
           measures_open(&monitor->measures, own, request, &run->data, run->tape, error) &&
           intervals_choose(&run->recipe, &run->gan, options, error);
}

void monitor_close(Monitor *monitor) {
    if (monitor)
        measures_close(&monitor->measures);
    free(monitor);
}

bool monitor_rewind(Run *run, Error *error) {
    const RunOptions *own = &run->recipe.run;
    return log_rewind(&run->log, *run->gan.iteration, own->log_every, &run->seconds, error) &&
           best_rewind(&run->monitor->best, own, error) &&
           history_read(&run->monitor->history, run->folder, error);
}

void monitor_describe(const Run *run, nicegan_run *about) {
    const RunOptions *own = &run->recipe.run;
    about->eval_every = own->eval_every;
    about->fid_every = run->monitor->measures.full ? own->fid_every : 0;
    about->held_out = run->monitor->measures.unseen.count;
}

static bool write_sheet(const Run *run, Sampler *sampler, Error *error) {
    char name[32], folder[PATH_SIZE], path[PATH_SIZE];
    snprintf(name, sizeof name, SHEET_FORMAT, *run->gan.iteration);
    return path_join(folder, run->folder, SAMPLES_NAME, error) && folder_create(folder, error) &&
           path_join(path, folder, name, error) &&
           gallery_write_sheet(sampler, &(SampleRequest){0, SHEET_IMAGES, ANY_CLASS, 1, 1, 0}, path,
                               error);
}

static bool draw_and_measure(Run *run, bool sheet, MeasureDepth depth, Error *error) {
    Sampler sampler = {};
    double start = wall_seconds();
    bool done =
        sampler_open(&sampler, &run->gan.settings.architecture, run->tape, &run->gan.state,
                     error) &&
        (!depth || measures_take(&run->monitor->measures, depth, &run->gan, &sampler, error));
    run->monitor->seconds += depth ? wall_seconds() - start : 0;
    done = done && (!sheet || write_sheet(run, &sampler, error));
    sampler_close(&sampler);
    return done;
}

static bool write_row(Run *run, const nicegan_progress *progress, MeasureDepth due,
                      MeasureDepth depth, Error *error) {
    LogExtra extra = due == depth ? EXTRA_NOTHING : due ? EXTRA_FID : EXTRA_MEASURES;
    json_t *row = log_row(progress, extra);
    bool done = log_append(&run->log, row, error);
    if (done)
        history_add(&run->monitor->history, row);
    json_decref(row);
    return done;
}

bool monitor_observe(Run *run, nicegan_progress *progress, bool spent, Error *error) {
    Monitor *monitor = run->monitor;
    const RunOptions *own = &run->recipe.run;
    long iteration = progress->iteration;
    MeasureDepth due = intervals_due(own, iteration);
    MeasureDepth depth = spent && own->eval_every ? MEASURE_ALL : due;
    bool sheet = own->sample_every && (spent || iteration % own->sample_every == 0);
    if ((sheet || depth) &&
        (!run_check_state(run, error) || !draw_and_measure(run, sheet, depth, error)))
        return false;
    if (depth == MEASURE_ALL &&
        !best_consider(&monitor->best, &run->recipe, &run->gan.state, iteration,
                       &monitor->measures.scores, due == depth, error))
        return false;
    const Tensor *ada_p = tensor_set_find(&run->gan.state, "ada.p");
    progress->ada_p = ada_p ? tensor_get(ada_p, 0) : NAN;
    progress->scores = depth ? &monitor->measures.scores : nullptr;
    progress->diagnostics = depth ? &monitor->measures.diagnostics : nullptr;
    progress->best_iteration = monitor->best.written;
    progress->measuring_seconds = monitor->seconds;
    return (!depth && iteration % own->log_every != 0) ||
           write_row(run, progress, due, depth, error);
}

bool monitor_publish(Run *run, bool saved, bool last, Error *error) {
    Monitor *monitor = run->monitor;
    if (saved)
        best_settle(&monitor->best);
    double start = wall_seconds();
    if (!last && start < monitor->next_report)
        return true;
    char path[PATH_SIZE];
    Report report = {{{run->folder, &run->recipe, &monitor->history, ""}}, 1};
    bool done =
        path_join(path, run->folder, REPORT_NAME, error) && report_write(&report, path, error);
    double end = wall_seconds();
    monitor->next_report = end + fmax(REPORT_PAUSE, REPORT_PAUSE_RATIO * (end - start));
    return done;
}
