#include <signal.h>
#include <stdio.h>

#include "cli/command.h"
#include "cli/loading.h"
#include "cli/progress.h"
#include "train/best.h"
#include "train/report.h"
#include "train/run.h"

static volatile sig_atomic_t stop_asked;

static void ask_to_stop([[maybe_unused]] int number) {
    stop_asked = 1;
}

/* The first signal saves and stops; a second acts as usual. */
static void catch_stop_signals(void) {
    struct sigaction action = {.sa_handler = ask_to_stop, .sa_flags = SA_RESETHAND | SA_RESTART};
    sigaction(SIGINT, &action, nullptr);
    sigaction(SIGTERM, &action, nullptr);
    action.sa_flags = SA_RESTART; /* a hangup can come twice, from the terminal and the shell */
    if (signal(SIGHUP, SIG_IGN) != SIG_IGN) /* a closed terminal, unless under nohup */
        sigaction(SIGHUP, &action, nullptr);
    signal(SIGPIPE, SIG_IGN); /* a run outlives whatever reads its progress */
}

typedef struct {
    LoadingMeter loading;
    Meter meter;
    const char *folder;
    long done, iterations, best;
    bool silent; /* on every rank but the first */
} Watch;

static int watch(const nicegan_run *run, const nicegan_progress *progress, void *user) {
    Watch *seen = user;
    if (progress->loading)
        return !seen->silent && loading_watch(run, progress, &seen->loading);
    if (!seen->folder)
        catch_stop_signals();
    if (!seen->silent)
        meter_update(&seen->meter, run, progress);
    seen->folder = run->folder; /* one of argv's strings */
    seen->done = progress->iteration;
    seen->best = progress->best_iteration;
    seen->iterations = run->iterations;
    return stop_asked;
}

/* A note and no error, so that one command line can serve a sweep over models or remedies. */
static void note_idle_options(const char *const *options) {
    Recipe recipe;
    if (options_given(options, "resume") || !recipe_from_options(&recipe, options, &(Error){}))
        return;
    for (; *options; options += 2) {
        const char *need = settings_unmet_need(&recipe.settings, *options);
        if (need)
            fprintf(stderr, "Note: --%s has no effect without %s\n", *options, need);
    }
}

static nicegan_status run(const Arguments *arguments, Error *error) {
    group_start();
    Watch seen = {.silent = group_of_job().rank > 0};
    if (!seen.silent)
        note_idle_options(arguments->options);
    nicegan_status status = nicegan_train(arguments->options, watch, &seen, error);
    loading_finish(&seen.loading);
    meter_finish(&seen.meter);
    if (status != NICEGAN_OK || seen.silent)
        return status;
    if (!seen.folder)
        fputs("This run is finished. A larger --iters makes it go on.\n", stderr);
    else if (seen.done < seen.iterations)
        fprintf(stderr,
                "Stopped and saved at iteration %ld. To go on: nicegan train --resume '%s'\n",
                seen.done, seen.folder);
    else
        fprintf(stderr, "Saved %s/%s\n", seen.folder, CHECKPOINT_NAME);
    if (seen.best)
        fprintf(stderr, "Iteration %ld scored best: %s/" BEST_NAME "\n", seen.best, seen.folder);
    if (seen.folder)
        fprintf(stderr, "Curves and samples: %s/" REPORT_NAME "\n", seen.folder);
    return NICEGAN_OK;
}

const Command TRAIN_COMMAND = {
    .name = "train",
    .summary = "Train a GAN, or go on with a run",
    .usage = "  nicegan train --data PATH --out DIR [OPTIONS]\n"
             "  nicegan train --resume DIR [--iters N]\n",
    .examples = "  nicegan train --data photos --preset photos --out run\n"
                "  nicegan train --data data/cifar10 --subset 500 --out run\n"
                "  nicegan train --data data/cifar10 --subset 500 --reg none --out plain\n"
                "  nicegan train --data data/cifar100 --subset 10% --preset cifar --out paper\n"
                "  nicegan train --resume run --iters 60000\n",
    .tables = {RUN_OPTIONS, DATA_OPTIONS, SETTINGS_OPTIONS, COMPUTE_OPTIONS},
    .defaults = LAPTOP_PRESET,
    .run = run,
};
