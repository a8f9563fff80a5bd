#include "train/eval.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/memory.h"
#include "cli/command.h"
#include "cli/json.h"
#include "cli/loading.h"
#include "cli/progress.h"
#include "io/dataset.h"
#include "method/settings.h"
#include "metrics/scores.h"

static constexpr double PROGRESS_INTERVAL = 10; /* seconds */

static int watch(const nicegan_run *run, const nicegan_progress *progress, void *user) {
    double *last_time = user;
    const nicegan_loading *state = progress->loading;
    if (state->refusal || state->finished)
        return loading_watch(run, progress, &(LoadingMeter){});
    if (state->total && wall_seconds() > *last_time + PROGRESS_INTERVAL) {
        fprintf(stderr, "Measuring %s: %ld of %ld images\n", run->folder, state->done,
                state->total);
        *last_time = wall_seconds();
    }
    return 0;
}

static void warn(const nicegan_scores *scores) {

    if (scores->size_a != scores->size_b)
        fprintf(stderr,
                "Warning: SWD needs images of one size, and these have sides of %ld and %ld\n",
                scores->size_a, scores->size_b);
    if (!scores->dims)
        fputs("FID, KID and IS need --inception FILE; scripts/get-data inception fetches it\n",
              stderr);
    else
        warn_of_few_images(scores);
}

/* Each line stands alone, with its features and its counts. */
static void print_score(const char *name, double value, double spread, long count_a, long count_b) {
    if (isnan(value))
        return;
    char text[64];
    int used = snprintf(text, sizeof text, "%.5g", value);
    if (spread > 0)
        snprintf(text + used, sizeof text - used, " +- %.2g", spread);
    printf("%-8s %-22s %ld image%s", name, text, count_a, count_a == 1 ? "" : "s");
    if (count_b)
        printf(" against %ld", count_b);
    putchar('\n');
}

static void print_text(const nicegan_scores *scores, const char *out) {
    long a = scores->count_a, b = scores->count_b;
    print_score(score_name("FID", scores->dims).text, scores->fid, 0, a, b);
    print_score(score_name("KID", scores->dims).text, scores->kid, scores->kid_spread, a, b);
    print_score("IS", scores->is, scores->is_spread, a, 0);
    print_score("SWD", scores->swd, 0, a, b);
    if (out)
        printf("Saved the statistics of %ld image%s in %s\n", a, a == 1 ? "" : "s", out);
}

static json_t *json_count(long count) {
    return count ? json_integer(count) : json_null();
}

static json_t *scores_json(const nicegan_scores *scores) {
    return json_pack("{so so so so so so so so so so so}", "fid", json_number(scores->fid), "kid",
                     json_number(scores->kid), "kid_spread", json_number(scores->kid_spread), "is",
                     json_number(scores->is), "is_spread", json_number(scores->is_spread), "swd",
                     json_number(scores->swd), "dims", json_count(scores->dims), "count_a",
                     json_count(scores->count_a), "count_b", json_count(scores->count_b), "size_a",
                     json_count(scores->size_a), "size_b", json_count(scores->size_b));
}

static nicegan_status run(const Arguments *arguments, Error *error) {
    nicegan_scores scores;
    double last_time = wall_seconds();
    nicegan_status status = nicegan_eval(arguments->operands[0], arguments->operands[1],
                                         arguments->options, watch, &last_time, &scores, error);
    if (status != NICEGAN_OK)
        return status;
    if (arguments->operands[1])
        warn(&scores);
    const char *json = options_given(arguments->options, "json");
    if (json && strcmp(json, "true") == 0)
        return print_json(scores_json(&scores), error) ? NICEGAN_OK : error->status;
    print_text(&scores, options_given(arguments->options, "out"));
    return NICEGAN_OK;
}

const Command EVAL_COMMAND = {
    .name = "eval",
    .summary = "Score one set of images against another: FID, KID, IS and SWD",
    .usage = "  nicegan eval A B [OPTIONS]\n"
             "  nicegan eval A --out FILE.safetensors [OPTIONS]\n"
             "  Each of A and B is a data set, a run, a checkpoint or saved statistics.\n",
    .examples = "  nicegan eval run photos\n"
                "  nicegan eval data/cifar10/test_batch.bin --inception "
                "data/inception/inception.safetensors --out test.safetensors\n"
                "  nicegan eval run test.safetensors --inception "
                "data/inception/inception.safetensors --json\n",
    .operands = {"A", "B"},
    .optional_operands = 1,
    .tables = {EVAL_OPTIONS, DATA_OPTIONS, COMPUTE_OPTIONS},
    .run = run,
};
