#include <string.h>

#include "cli/command.h"
#include "cli/json.h"
#include "oracle/gradcheck.h"

typedef struct {
    long rows, failed, kinks;
} Tally;

static void print_row(const nicegan_gradcheck_row *row, void *user) {
    Tally *tally = user;
    if (tally->rows++ == 0)
        printf("%-24s %5s %8s %6s %9s\n", "Check", "order", "elements", "kinks", "error");
    tally->failed += !row->passed;
    tally->kinks += row->kinks;
    printf("%-24s %5d %8ld %6ld %9.1e  %s", row->name, row->order, row->checked, row->kinks,
           row->error, row->passed ? "ok" : "FAILED");
    if (!row->passed && row->checked)
        printf(": %s[%ld] is %.9g, but differences give %.9g (limit %g)", row->variable, row->index,
               row->analytic, row->numeric, row->limit);
    putchar('\n');
    fflush(stdout);
}

static void append_row(const nicegan_gradcheck_row *row, void *rows) {
    json_array_append_new(
        rows,
        json_pack("{s:s, s:i, s:b, s:I, s:I, s:o, s:f, s:s, s:I, s:o, s:o}", "name", row->name,
                  "order", row->order, "passed", row->passed, "checked", (json_int_t)row->checked,
                  "kinks", (json_int_t)row->kinks, "error", json_number(row->error), "limit",
                  row->limit, "variable", row->variable, "index", (json_int_t)row->index,
                  "analytic", json_number(row->analytic), "numeric", json_number(row->numeric)));
}

static nicegan_status run_as_json(const Arguments *arguments, Error *error) {
    json_t *rows = json_array();
    nicegan_status status = nicegan_gradcheck(arguments->options, append_row, rows, error);
    if (status <= NICEGAN_DIFFERENT &&
        !print_json(json_pack("{s:b, s:O}", "passed", status == NICEGAN_OK, "checks", rows), error))
        status = error->status;
    json_decref(rows);
    return status;
}

static nicegan_status run(const Arguments *arguments, Error *error) {
    const char *json = options_given(arguments->options, "json");
    if (json && strcmp(json, "true") == 0)
        return run_as_json(arguments, error);
    Tally tally = {};
    nicegan_status status = nicegan_gradcheck(arguments->options, print_row, &tally, error);
    if (status <= NICEGAN_DIFFERENT)
        printf("\n%ld of %ld checks passed; %ld elements at kinks were left out.\n",
               tally.rows - tally.failed, tally.rows, tally.kinks);
    return status;
}

const Command GRADCHECK_COMMAND = {
    .name = "gradcheck",
    .summary = "Check every derivative against central differences, in float64",
    .usage = "  nicegan gradcheck [OPTIONS]\n",
    .examples = "  nicegan gradcheck\n"
                "  nicegan gradcheck --only conv --order 3\n"
                "  nicegan gradcheck --only d_loss --activation softplus --probes 20 --json\n",
    .tables = {GRADCHECK_OPTIONS, SETTINGS_OPTIONS, COMPUTE_OPTIONS},
    .defaults = GRADCHECK_DEFAULTS,
    .run = run,
};
