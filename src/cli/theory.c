#include <string.h>

#include "cli/command.h"
#include "cli/json.h"
#include "theory/study.h"

static const Option PRINT_OPTIONS[] = {
    {"json", OPTION_FLAG, 0, "", "false", "print JSON", 0, 0, 0},
    {0},
};

typedef struct {
    json_t *rows; /* Null for a table */
    bool incomplete;
    RowName network;
    long checks, failures;
} Printer;

static const char *const VERDICTS[] = {
    [NICEGAN_ROW_SHOWN] = "", [NICEGAN_ROW_PASSED] = "ok", [NICEGAN_ROW_FAILED] = "FAILED"};

static RowName estimate_text(Estimate estimate, int digits) {
    return estimate.error > 0
               ? row_name("%.*g +- %.2g", digits < 5 ? digits : 5, estimate.value, estimate.error)
               : row_name("%.*g", digits, estimate.value);
}

static void print_row(Printer *printer, const nicegan_row *row) {
    if (strcmp(printer->network.text, row->network) != 0) {
        printf("%s%-44s %-7s %21s %21s %20s  %s\n", *printer->network.text ? "\n" : "",
               row->network, "beta", "value", "truth", "difference", "truth from");
        printer->network = row_name("%s", row->network);
    }
    printf("  %-14s %-27s %-7s %21s", row->equation, row->quantity,
           row->beta > 0 ? row_name("%.3g", row->beta).text : "",
           estimate_text(row->value, 12).text);
    if (row->method)
        printf(" %21s %20s  %s", estimate_text(row->truth, 12).text,
               estimate_text(row->difference, 3).text, row->method);
    if (row->verdict != NICEGAN_ROW_SHOWN)
        printf(": %s, limit %.2g", VERDICTS[row->verdict], row->limit);
    putchar('\n');
    fflush(stdout);
}

static json_t *estimate_json(Estimate estimate, bool present) {
    return present ? json_pack("{s:o, s:o}", "value", json_number(estimate.value), "error",
                               json_number(estimate.error))
                   : json_null();
}

static json_t *row_json(const nicegan_row *row) {
    bool checked = row->verdict != NICEGAN_ROW_SHOWN;
    return json_pack("{s:s, s:s, s:s, s:o, s:o, s:s?, s:o, s:o, s:o, s:o}", "network", row->network,
                     "equation", row->equation, "quantity", row->quantity, "beta",
                     json_number(row->beta > 0 ? row->beta : NAN), "value",
                     estimate_json(row->value, true), "method", row->method, "truth",
                     estimate_json(row->truth, row->method), "difference",
                     estimate_json(row->difference, row->method), "limit",
                     json_number(checked ? row->limit : NAN), "passed",
                     checked ? json_boolean(row->verdict == NICEGAN_ROW_PASSED) : json_null());
}

static void take_row(const nicegan_row *row, void *user) {
    Printer *printer = user;
    printer->checks += row->verdict != NICEGAN_ROW_SHOWN;
    printer->failures += row->verdict == NICEGAN_ROW_FAILED;
    if (printer->rows)
        printer->incomplete |= json_array_append_new(printer->rows, row_json(row)) != 0;
    else
        print_row(printer, row);
}

static bool print_summary(const Printer *printer, Error *error) {
    if (printer->rows)
        return print_json(printer->incomplete
                              ? nullptr
                              : json_pack("{s:I, s:I, s:O}", "checks", (json_int_t)printer->checks,
                                          "failures", (json_int_t)printer->failures, "rows",
                                          printer->rows),
                          error);
    printf("\n%ld checks, %ld failed. A row with no limit is shown, not checked.\n",
           printer->checks, printer->failures);
    return true;
}

/* Takes --json out of the options, and puts the operand in, which has left room for itself. */
static bool library_options(const Arguments *arguments, bool *json, Error *error) {
    const char **kept = arguments->options, *given = options_given(kept, "json");
    if (given && !option_parse(PRINT_OPTIONS, given, json, error))
        return false;
    if (arguments->operands[0] && options_given(kept, "checkpoint"))
        return FAIL_INPUT(error, "the checkpoint is given twice");
    for (const char **pair = kept; *pair; pair += 2)
        if (strcmp(*pair, "json") != 0) {
            *kept++ = pair[0];
            *kept++ = pair[1];
        }
    if (arguments->operands[0]) {
        *kept++ = "checkpoint";
        *kept++ = arguments->operands[0];
    }
    *kept = nullptr;
    return true;
}

static nicegan_status run(const Arguments *arguments, Error *error) {
    bool json = false;
    if (!library_options(arguments, &json, error))
        return error->status;
    Printer printer = {.rows = json ? json_array() : nullptr};
    if (json && !printer.rows && !print_json(nullptr, error))
        return error->status;
    nicegan_status status = nicegan_theory(arguments->options, take_row, &printer, error);
    if (status <= NICEGAN_DIFFERENT && !print_summary(&printer, error))
        status = error->status;
    json_decref(printer.rows);
    return status;
}

const Command THEORY_COMMAND = {
    .name = "theory",
    .summary = "Compute the paper's equations, and check each against the truth",
    .usage = "  nicegan theory [CHECKPOINT] [OPTIONS]\n",
    .examples =
        "  nicegan theory --plot error.svg\n"
        "  nicegan theory run/checkpoint.safetensors --held-out data/cifar10/test_batch.bin\n"
        "  nicegan theory run --noise-blocks 3 --noise-sites c1 --json\n",
    .operands = {"CHECKPOINT"},
    .optional_operands = 1,
    .tables = {THEORY_OPTIONS, PRINT_OPTIONS, COMPUTE_OPTIONS},
    .run = run,
};
