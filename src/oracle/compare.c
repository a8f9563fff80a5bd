/* The walk over the expected tensors. */
#include "oracle/compare.h"

#include <math.h>
#include <stdlib.h>

#include "base/memory.h"
#include "io/safetensors.h"
#include "oracle/compare_parts.h"

// clang-format off
const Option COMPARE_OPTIONS[] = {
    {"profile", OPTION_CHOICE, offsetof(CompareOptions, profile), PROFILE_NAMES, "f64",
     "the arithmetic that made ACTUAL, which sets the limits", 0, 0, 0},
    {"partial", OPTION_FLAG, offsetof(CompareOptions, partial), "", "false",
     "skip and count the tensors that ACTUAL lacks", 0, 0, 0},
    {0},
};
// clang-format on

/* Only the settings that the limits depend on, so that any safetensors files can be compared. */
static bool read_settings(const TensorSet *expected, Settings *settings, Error *error) {
    static const char *const USED[] = {"model", "accumulate", "d-steps",        "lr-d",
                                       "lr-g",  "adam-beta2", "weight-decay-d", "weight-decay-g",
                                       "r1",    "r1-every",   "path-length",    "path-every",
                                       "dbeta", "eta",        "ada-images",     "attention"};
    OptionGroup groups[] = {{SETTINGS_OPTIONS, settings}, {0}};
    options_reset(groups);
    for (long i = 0; i < COUNT_OF(USED); i++) {
        const char *pair[] = {USED[i], tensor_set_metadata(expected, USED[i]), nullptr};
        if (pair[1] && !options_apply(groups, pair, error)) {
            error_add_context(error, "the expected file's metadata");
            return false;
        }
    }
    return true;
}

static bool says(const TensorSet *set, const char *key, const char *value) {
    const char *text = tensor_set_metadata(set, key);
    return text && strcmp(text, value) == 0;
}

static bool judge_values(const Judge *judge, const Tensor *want, const Tensor *got, double divisor,
                         Finding *finding, Error *error) {
    double *slack = memory_new(shape_count(want->shape), sizeof *slack, error);
    if (!slack)
        return false;
    add_slack(judge, want, slack);
    measure_difference(want, got, slack, divisor, finding);
    free(slack);
    return true;
}

static bool judge_tensor(const Judge *judge, const Tensor *want, Finding *finding, Error *error) {
    const Tensor *got = tensor_set_find(judge->actual, want->name);
    Tolerance tolerance = tolerance_of(judge, want);
    *finding = (Finding){.name = memory_format(error, "%s", want->name),
                         .class_name = tolerance.class_name,
                         .verdict = judge->options.partial ? VERDICT_SKIPPED : VERDICT_MISSING,
                         .error = NAN,
                         .limit = tolerance.limit,
                         .scale_limit = tolerance.scale_limit,
                         .expected_shape = want->shape,
                         .worst = -1};
    if (!finding->name || !got)
        return finding->name != nullptr;
    finding->actual_shape = got->shape;
    if (!shape_equal(want->shape, got->shape))
        finding->verdict = VERDICT_SHAPE;
    else if (!judge_values(judge, want, got, tolerance.divisor, finding, error))
        return false;
    if (finding->verdict == VERDICT_SHAPE || finding->verdict == VERDICT_DIFFERS)
        find_hint(want, got, finding);
    if (finding->verdict == VERDICT_DIFFERS && starts_with(want->name, "grad.") &&
        judge->hinge_crossed)
        finding->hint = HINT_HINGE; /* it comes first: in a small tensor it looks like any form */
    return true;
}

static void add_up(Comparison *result, const TensorSet *actual) {
    bool any_element = false;
    result->extra = actual->count;
    for (const Finding *finding = result->findings; finding < result->findings + result->count;
         finding++) {
        if (finding_failed(finding) && result->failed++ == 0)
            result->first = finding;
        result->matched += finding->verdict == VERDICT_MATCH;
        result->skipped += finding->verdict == VERDICT_SKIPPED;
        result->extra -= tensor_set_find(actual, finding->name) != nullptr;
        any_element |= finding->verdict == VERDICT_MATCH && shape_count(finding->actual_shape) > 0;
    }
    result->match = any_element && result->failed == 0;
}

bool compare_sets(const TensorSet *expected, const TensorSet *actual, CompareOptions options,
                  Comparison *result, Error *error) {
    *result = (Comparison){};
    Judge judge = {.expected = expected,
                   .actual = actual,
                   .options = options,
                   .piece = says(expected, "step", "piece"),
                   .demodulated = says(expected, "piece", "modulated_conv") ||
                                  says(expected, "piece", "modulated_conv_up"),
                   .d_step = says(expected, "step", "d"),
                   .clear_of_kinks = says(expected, "kinks", "clear"),
                   .largest_gradient = largest_gradient(expected)};
    const Tensor **order = read_settings(expected, &judge.settings, error)
                               ? execution_order(expected, error)
                               : nullptr;
    if (order && says(expected, "step", "iteration"))
        judge.schedule = schedule_for(&judge.settings, 0);
    judge.hinge_crossed = order && hinge_crossed(&judge);
    result->findings = order ? memory_new(expected->count, sizeof(Finding), error) : nullptr;
    bool done = result->findings != nullptr;
    for (; done && result->count < expected->count; result->count++)
        done = judge_tensor(&judge, order[result->count], &result->findings[result->count], error);
    if (done)
        add_up(result, actual);
    free(order);
    return done;
}

bool compare_files(const char *expected, const char *actual, CompareOptions options,
                   Comparison *result, Error *error) {
    TensorSet want = {}, got = {};
    *result = (Comparison){};
    bool done = safetensors_read(expected, &want, error) && safetensors_read(actual, &got, error) &&
                compare_sets(&want, &got, options, result, error);
    tensor_set_free(&want);
    tensor_set_free(&got);
    return done;
}

void comparison_free(Comparison *result) {
    for (long i = 0; i < result->count; i++)
        free(result->findings[i].name);
    free(result->findings);
    *result = (Comparison){};
}

nicegan_status nicegan_compare(const char *expected, const char *actual, const char *const *options,
                               nicegan_error *error) {
    CompareOptions own = {};
    OptionGroup groups[] = {{COMPARE_OPTIONS, &own}, {0}};
    options_reset(groups);
    Comparison result = {};
    bool done = options_apply(groups, options, error) &&
                compare_files(expected, actual, own, &result, error);
    if (done && !result.match)
        error_set(error, NICEGAN_DIFFERENT, "%s", comparison_text(&result).text);
    nicegan_status status = result.match ? NICEGAN_OK : error->status;
    comparison_free(&result);
    return status;
}
