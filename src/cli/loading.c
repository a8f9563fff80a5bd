#include "cli/loading.h"

#include <stdio.h>
#include <unistd.h>

#include "base/parallel.h"

static constexpr double TERMINAL_INTERVAL = 0.2; /* seconds */
static constexpr double PLAIN_INTERVAL = 3;      /* seconds */

void loading_finish(LoadingMeter *meter) {
    if (meter->line_open)
        fputs("\r\033[K", stderr);
    meter->line_open = false;
}

/* The first call only sets the clock, so a quick load shows no progress. */
static void show_progress(LoadingMeter *meter, const nicegan_loading *loading) {
    double now = wall_seconds();
    if (now < meter->next_time)
        return;
    bool first = meter->next_time == 0, terminal = isatty(STDERR_FILENO);
    meter->next_time = now + (terminal ? TERMINAL_INTERVAL : PLAIN_INTERVAL);
    if (first)
        return;
    loading_finish(meter);
    if (loading->total)
        fprintf(stderr, "Loading images: %ld of %ld", loading->done, loading->total);
    else
        fputs("Listing files", stderr);
    fputs(terminal ? "" : "\n", stderr);
    meter->line_open = terminal;
}

static void show_counts(const nicegan_loading *loading) {
    long read = loading->done - loading->skipped;
    fprintf(stderr, "Read %ld image%s", read, read == 1 ? "" : "s");
    if (loading->skipped)
        fprintf(stderr, "; skipped %ld that could not be read", loading->skipped);
    if (loading->ignored)
        fprintf(stderr, "; ignored %ld hidden or other file%s", loading->ignored,
                loading->ignored == 1 ? "" : "s");
    fputc('\n', stderr);
}

int loading_watch([[maybe_unused]] const nicegan_run *run, const nicegan_progress *progress,
                  void *user) {
    const nicegan_loading *loading = progress->loading;
    if (!loading || loading->refusal || loading->finished)
        loading_finish(user);
    if (!loading)
        return 0;
    if (loading->refusal)
        fprintf(stderr, "Skipped %s\n", loading->refusal);
    else if (loading->finished)
        show_counts(loading);
    else
        show_progress(user, loading);
    return 0;
}
