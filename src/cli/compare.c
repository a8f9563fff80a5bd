#include "oracle/compare.h"
#include "cli/command.h"
#include "cli/json.h"

enum { FAILURES_SHOWN = 10 };

typedef struct {
    bool all, json;
} ReportOptions;

// clang-format off
static const Option REPORT_OPTIONS[] = {
    {"all", OPTION_FLAG, offsetof(ReportOptions, all), "", "false",
     "list every tensor, with its error and limit", 0, 0, 0},
    {"json", OPTION_FLAG, offsetof(ReportOptions, json), "", "false", "print JSON", 0, 0, 0},
    {0},
};
// clang-format on

static void print_all(const Comparison *result) {
    for (long i = 0; i < result->count; i++)
        printf("%s %s\n", finding_failed(&result->findings[i]) ? "FAIL" : "    ",
               finding_text(&result->findings[i]).text);
}

static void print_later_failures(const Comparison *result) {
    long shown = 1;
    for (const Finding *finding = result->first + 1;
         finding < result->findings + result->count && shown < FAILURES_SHOWN; finding++)
        if (finding_failed(finding))
            printf("%s  %s\n", shown++ == 1 ? "then:\n" : "", finding_text(finding).text);
    if (shown < result->failed)
        printf("  and %ld more, which --all lists\n", result->failed - shown);
}

static void print_report(const Comparison *result, const char *profile, bool all) {
    if (all)
        print_all(result);
    puts(comparison_text(result).text);
    if (result->first && result->first->worst >= 0)
        printf("  %s\n", finding_worst_text(result->first).text);
    if (result->first && result->first->verdict == VERDICT_MISSING)
        puts("  if the port writes only some tensors, say so with --partial");
    if (result->first && !all)
        print_later_failures(result);
    printf("profile %s: %ld matched, %ld failed, %ld skipped, %ld only in ACTUAL\n", profile,
           result->matched, result->failed, result->skipped, result->extra);
}

static json_t *shape_json(Shape shape) {
    json_t *lengths = json_array();
    for (int axis = 0; axis < shape.rank; axis++)
        json_array_append_new(lengths, json_integer(shape.dim[axis]));
    return lengths;
}

static json_t *worst_json(const Finding *finding) {
    if (finding->worst < 0)
        return json_null();
    return json_pack("{s:o, s:o, s:o}", "index", shape_json(finding_worst_index(finding)),
                     "expected", json_number(finding->expected), "actual",
                     json_number(finding->actual));
}

static json_t *finding_json(const Finding *finding) {
    static const char *const VERDICTS[] = {
        [VERDICT_MATCH] = "match",     [VERDICT_SKIPPED] = "skipped",
        [VERDICT_DIFFERS] = "differs", [VERDICT_MISSING] = "missing",
        [VERDICT_SHAPE] = "shape",     [VERDICT_NOT_FINITE] = "not-finite"};
    static const char *const HINTS[] = {
        [HINT_ZERO] = "zero",         [HINT_NEGATED] = "sign",
        [HINT_SCALED] = "scale",      [HINT_SHIFTED] = "shift",
        [HINT_RESHAPED] = "reshaped", [HINT_TRANSPOSED] = "transposed",
        [HINT_FLIPPED] = "flipped",   [HINT_CHANNELS_LAST] = "channels-last",
        [HINT_HINGE] = "hinge"};
    bool has_amount = finding->hint == HINT_SCALED || finding->hint == HINT_SHIFTED;
    return json_pack(
        "{s:s, s:s, s:s, s:o, s:f, s:o, s:f, s:o, s:o, s:s?, s:o}", "name", finding->name, "class",
        finding->class_name, "verdict", VERDICTS[finding->verdict], "error",
        json_number(finding->error), "limit", finding->limit, "scale_error",
        json_number(finding->scale_error), "scale_limit", finding->scale_limit, "shape",
        shape_json(finding->expected_shape), "worst", worst_json(finding), "hint",
        HINTS[finding->hint], "amount", has_amount ? json_number(finding->amount) : json_null());
}

static json_t *report_json(const Comparison *result, const char *profile) {
    json_t *tensors = json_array();
    for (long i = 0; i < result->count; i++)
        if (json_array_append_new(tensors, finding_json(&result->findings[i])) != 0) {
            json_decref(tensors);
            return nullptr;
        }
    return json_pack("{s:b, s:s, s:s?, s:I, s:I, s:I, s:I, s:o}", "match", result->match, "profile",
                     profile, "first", result->first ? result->first->name : nullptr, "matched",
                     (json_int_t)result->matched, "failed", (json_int_t)result->failed, "skipped",
                     (json_int_t)result->skipped, "extra", (json_int_t)result->extra, "tensors",
                     tensors);
}

static nicegan_status run(const Arguments *arguments, Error *error) {
    CompareOptions options = {};
    ReportOptions report = {};
    OptionGroup groups[] = {{COMPARE_OPTIONS, &options}, {REPORT_OPTIONS, &report}, {0}};
    options_reset(groups);
    Comparison result = {};
    bool done =
        options_apply(groups, arguments->options, error) &&
        compare_files(arguments->operands[0], arguments->operands[1], options, &result, error);
    char buffer[OPTION_TEXT_SIZE];
    const char *profile = option_text(&COMPARE_OPTIONS[0], &options, buffer);
    if (done && report.json)
        done = print_json(report_json(&result, profile), error);
    else if (done)
        print_report(&result, profile, report.all);
    nicegan_status verdict = result.match ? NICEGAN_OK : NICEGAN_DIFFERENT;
    comparison_free(&result);
    return done ? verdict : error->status;
}

const Command COMPARE_COMMAND = {
    .name = "compare",
    .summary = "Judge a port's tensors, and name the first that differs",
    .usage = "  nicegan compare EXPECTED ACTUAL [OPTIONS]\n",
    .examples = "  nicegan compare truth.safetensors port.safetensors --profile f32\n"
                "  nicegan compare truth.safetensors few.safetensors --profile bf16 --partial\n",
    .operands = {"EXPECTED", "ACTUAL"},
    .tables = {COMPARE_OPTIONS, REPORT_OPTIONS},
    .run = run,
};
