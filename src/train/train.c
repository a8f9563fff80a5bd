/* The training loop. */
#include <math.h>
#include <stdlib.h>

#include "base/memory.h"
#include "method/step.h"
#include "train/run.h"

static bool iterate(Run *run, nicegan_progress *progress, Error *error) {
    Gan *gan = &run->gan;
    double start = wall_seconds();
    IterationResult result;
    batches_fill(&run->batches, *gan->iteration);
    Draws draws = {.given = &run->batches.tensors, .generate = true};
    if (!iteration_run(gan, draws, nullptr, &result, error)) {
        char context[32];
        snprintf(context, sizeof context, "iteration %ld", *gan->iteration + 1);
        error_add_context(error, context);
        return false;
    }
    run->seconds += wall_seconds() - start;
    *progress = (nicegan_progress){.iteration = *gan->iteration,
                                   .seconds = run->seconds,
                                   .loss_d = result.d.adversarial,
                                   .loss_g = result.g.adversarial,
                                   .consistency_d = result.d.consistency,
                                   .consistency_g = result.g.consistency,
                                   .r = result.d.r,
                                   .beta = *gan->beta};
    return true;
}

static bool on_any_rank(const Run *run, bool here) {
    return group_total(run->group, here) > 0;
}

static bool watcher_stops(const Run *run, const nicegan_run *about,
                          const nicegan_progress *progress) {
    return on_any_rank(run, run->watcher && run->watcher(about, progress, run->user));
}

static bool write_files(Run *run, bool saving, bool last, Error *error) {
    return !run_leads(run) ||
           ((!saving || run_save(run, error)) && monitor_publish(run, saving, last, error));
}

static bool train(Run *run, Error *error) {
    const RunOptions *own = &run->recipe.run;
    nicegan_run about = {run->folder,
                         run->tape->backend->name,
                         run->data.count,
                         run->data.classes,
                         own->iters,
                         run->tape->workers.threads,
                         run->gan.settings.beta_max,
                         .minutes = own->minutes};
    if (run_leads(run))
        monitor_describe(run, &about);
    double deadline = own->minutes > 0 ? wall_seconds() + 60 * own->minutes : INFINITY;
    nicegan_progress progress = {*run->gan.iteration, run->seconds, .beta = *run->gan.beta};
    bool last = watcher_stops(run, &about, &progress) || progress.iteration >= own->iters;
    /* Saving at once makes the run resumable from its start, and finds a bad folder early. */
    if (!write_files(run, true, last, error))
        return false;
    while (!last) {
        if (!iterate(run, &progress, error))
            return false;
        long done = progress.iteration;
        bool spent = on_any_rank(run, done == own->iters || wall_seconds() >= deadline);
        if (run_leads(run) && !monitor_observe(run, &progress, spent, error))
            return false;
        last = watcher_stops(run, &about, &progress) || spent;
        if (!write_files(run, last || (own->save_every && done % own->save_every == 0), last,
                         error))
            return false;
    }
    return true;
}

nicegan_status nicegan_train(const char *const *options, nicegan_watcher watcher, void *user,
                             nicegan_error *error) {
    Run *run = memory_new(1, sizeof *run, error);
    if (!run)
        return error->status;
    run->watcher = watcher;
    run->user = user;
    bool done = run_open(run, options, error) && (run->finished || train(run, error));
    run_close(run);
    free(run);
    return done ? NICEGAN_OK : error->status;
}
