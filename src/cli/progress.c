#include "cli/progress.h"

#include <math.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/group.h"
#include "base/memory.h"
#include "base/parallel.h"
#include "metrics/scores.h"

static constexpr double TERMINAL_INTERVAL = 0.2; /* seconds */
static constexpr double PLAIN_INTERVAL = 10;     /* seconds */

static void begin(Meter *meter, const nicegan_run *run, const nicegan_progress *progress) {
    *meter = (Meter){.started = true,
                     .terminal = isatty(STDERR_FILENO),
                     .first_iteration = progress->iteration,
                     .start_time = wall_seconds()};
    fprintf(stderr, "%s %ld image%s of %ld class%s, with %s kernels on %d thread%s\n",
            progress->iteration ? "Resuming on" : "Training on", run->images,
            run->images == 1 ? "" : "s", run->classes, run->classes == 1 ? "" : "es", run->kernels,
            run->threads, run->threads == 1 ? "" : "s");
    if (group_of_job().size > 1)
        fprintf(stderr, "Each batch is shared among %d ranks\n", group_of_job().size);
    if (!run->eval_every)
        return;
    fprintf(stderr, "Measuring every %ld iteration%s", run->eval_every,
            run->eval_every == 1 ? "" : "s");
    if (run->fid_every)
        fprintf(stderr, ", and FID every %ld", run->fid_every);
    if (run->held_out)
        fprintf(stderr, ", with %ld held-out image%s", run->held_out,
                run->held_out == 1 ? "" : "s");
    fputc('\n', stderr);
}

/* A line that wraps could not be redrawn, so it loses whole fields from its end. */
static int length_that_fits(const char *line) {
    struct winsize size;
    int length =
        ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 1 ? size.ws_col - 1 : 79;
    if (strlen(line) <= (size_t)length)
        return length;
    while (length > 0 && strncmp(line + length, "  ", 2) != 0)
        length--;
    return length;
}

static void show(Meter *meter, const nicegan_run *run, const nicegan_progress *progress,
                 double now) {
    double each =
        (now - meter->start_time) / (double)(progress->iteration - meter->first_iteration);
    long left = lround(each * (double)(run->iterations - progress->iteration));
    if (run->minutes > 0)
        left = lround(fmax(0, fmin((double)left, 60 * run->minutes - (now - meter->start_time))));
    char line[256];
    snprintf(line, sizeof line,
             "%ld/%ld  %.*f %s  %ld:%02ld:%02ld left  D %.2f  G %.2f  r %+.2f  beta %.3f%s  N %.2g",
             progress->iteration, run->iterations, each > 1 ? 2 : 1, each > 1 ? each : 1 / each,
             each > 1 ? "s/it" : "it/s", left / 3600, left / 60 % 60, left % 60, progress->loss_d,
             progress->loss_g, meter->r, progress->beta,
             progress->beta > 0 && progress->beta >= run->beta_max ? " (at its limit)" : "",
             progress->consistency_d);
    if (meter->terminal)
        fprintf(stderr, "\r%.*s\033[K", length_that_fits(line), line);
    else
        fprintf(stderr, "%s\n", line);
    meter->line_open = meter->terminal;
    meter->shown_time = now;
}

void warn_of_few_images(const nicegan_scores *scores) {
    long fewest = min_long(scores->count_a, scores->count_b);
    if (fewest < 2)
        fputs("Warning: FID and KID need at least 2 images in each set\n", stderr);
    else if (fewest <= scores->dims)
        fprintf(stderr,
                "Warning: %ld images are too few for %ld features, so FID is biased upward: "
                "compare it only at equal counts\n",
                fewest, scores->dims);
}

/* A line that stays, in place of the one that redraws. */
static void show_scores(Meter *meter, const nicegan_progress *progress) {
    const nicegan_scores *scores = progress->scores;
    const nicegan_diagnostics *d = progress->diagnostics;
    fprintf(stderr, "%sAt %ld:  ", meter->line_open ? "\r\033[K" : "", progress->iteration);
    if (scores->dims)
        fprintf(stderr, "%s %.4g  ", score_name("FID", scores->dims).text, scores->fid);
    fprintf(stderr, "SWD %.4g  (%ld against %ld)", scores->swd, scores->count_a, scores->count_b);
    if (d->held_out.count)
        fprintf(stderr, "  D's gap %.2f", d->train.mean - d->held_out.mean);
    fputs(progress->best_iteration == progress->iteration ? "  best\n" : "\n", stderr);
    meter->line_open = false;
    if (scores->dims && !meter->warned)
        warn_of_few_images(scores);
    meter->warned |= scores->dims > 0;
}

void meter_update(Meter *meter, const nicegan_run *run, const nicegan_progress *progress) {
    if (!meter->started) {
        begin(meter, run, progress);
        return;
    }
    long done = progress->iteration - meter->first_iteration;
    meter->r += (progress->r - meter->r) / fmin((double)done, 20);
    double now = wall_seconds();
    if (progress->scores)
        show_scores(meter, progress);
    if (done == 1 || progress->iteration == run->iterations ||
        now - meter->shown_time >= (meter->terminal ? TERMINAL_INTERVAL : PLAIN_INTERVAL))
        show(meter, run, progress, now);
}

void meter_finish(Meter *meter) {
    if (meter->line_open)
        fputc('\n', stderr);
    meter->line_open = false;
}
