#include "theory/study.h"

#include <stdarg.h>
#include <stdio.h>

#define AT(field) offsetof(TheoryOptions, field)

// clang-format off
const Option THEORY_OPTIONS[] = {
    {"checkpoint", OPTION_TEXT, AT(checkpoint), "FILE", nullptr,
     "study its discriminator, in place of the built-in networks", 0, 0, 0},
    {"data", OPTION_TEXT, AT(data), "PATH", nullptr, "the run's data, if it has moved", 0, 0, 0},
    {"held-out", OPTION_TEXT, AT(held_out), "PATH", nullptr,
     "unseen real images [those outside the run's subset]", 0, 0, 0},
    {"plot", OPTION_TEXT, AT(plot), "FILE.svg", nullptr,
     "plot each formula's error against beta; implies --sweep", 0, 0, 0},
    {"sweep", OPTION_FLAG, AT(sweep), "true|false", "false",
     "evaluate the expansions from 2 beta down to beta / 8", 0, 0, 0},
    {"beta", OPTION_REAL, AT(settings.beta), "X", nullptr,
     "the noise's deviation [the checkpoint's; 0.1 in place of 0]", 0, 100, 0},
    {"noise-blocks", OPTION_RANGE, AT(settings.noise_blocks), "A-B", nullptr,
     "D's blocks that get noise [the checkpoint's]", 1, 16, 0},
    {"noise-sites", OPTION_CHOICES, AT(settings.noise_sites), SITE_NAMES, nullptr,
     "convolutions that noise follows [the checkpoint's]", 0, 0, 0},
    {"images", OPTION_INTEGER, AT(images), "N", "4",
     "real images to expand at, and as many fakes", 1, MAX_BATCH, 0},
    {"scored", OPTION_INTEGER, AT(scored), "N", "1000",
     "most seen images, and most unseen, for the gap and for r", 2, 1e9, 0},
    {"draws", OPTION_INTEGER, AT(draws), "N", nullptr,
     "draws or quadrature nodes at each image [64 for a checkpoint]", 64, 1e7, 0},
    {"seed", OPTION_INTEGER, AT(seed), "N", "0", "seed of the draws", 0, MAX_SEED, 0},
    {"standard-errors", OPTION_REAL, AT(standard_errors), "X", "5",
     "how many a sampled check allows", 0, 100, 0},
    {"delta", OPTION_REAL, AT(delta), "X", "0.05",
     "the probability that the generalisation bound fails", 1e-300, 1, 0},
    {"epsilon", OPTION_REAL, AT(epsilon), "X", "0",
     "how far G is from the best fit to the seen images", 0, 1e300, 0},
    {"r", OPTION_TEXT, AT(r), "X,X,..", "0.9,0.9,0.5,0.1,0.1,0.6",
     "values of r for the controller to answer", 0, 0, 0},
    {"eta", OPTION_REAL, AT(settings.eta), "X", nullptr,
     "the controller's target [the checkpoint's, or 0.5]", -1, 1, 0},
    {"dbeta", OPTION_REAL, AT(settings.dbeta), "X", nullptr,
     "the controller's step [the checkpoint's, or 0.001]", 0, 100, 0},
    {"beta-max", OPTION_REAL, AT(settings.beta_max), "X", nullptr,
     "beta's upper limit [the checkpoint's, or 1]", 0, 100, 0},
    {0},
};
// clang-format on

bool study_apply(Study *study, const char *const *options, Error *error) {
    OptionGroup groups[] = {
        {THEORY_OPTIONS, &study->options}, {COMPUTE_OPTIONS, &study->compute}, {0}};
    study->options.settings.reg = REG_NICE; /* the equations are NICE's, whatever the run was */
    return options_apply(groups, options, error) && settings_check(&study->options.settings, error);
}

bool study_open(Study *study, const char *const *options, nicegan_reporter reporter, void *user,
                Error *error) {
    *study = (Study){.reporter = reporter, .user = user, .network = ""};
    options_reset((OptionGroup[]){{THEORY_OPTIONS, &study->options},
                                  {SETTINGS_OPTIONS, &study->options.settings},
                                  {COMPUTE_OPTIONS, &study->compute},
                                  {0}});
    if (!study_apply(study, options, error) || !plot_check_path(study->options.plot, error))
        return false;
    /* Small networks make thousands of tiny runs, which gathering threads would only slow. */
    long threads = study->compute.threads;
    Compute plain = {threads || study->options.checkpoint ? threads : 1, "plain"};
    study->tape = compute_new_tape(&plain, DTYPE_F64, error);
    return study->tape != nullptr;
}

nicegan_status study_finish(Study *study, bool done, Error *error) {
    tape_free(study->tape);
    if (!done || (study->options.plot && !plot_write(&study->plot, study->options.plot, error)))
        return error->status;
    if (study->failures == 0)
        return NICEGAN_OK;
    error_set(error, NICEGAN_DIFFERENT, "checks that failed: %ld", study->failures);
    return NICEGAN_DIFFERENT;
}

void study_begin(Study *study, const char *network, Subject *subject) {
    study->network = network;
    subject->seed = study->options.seed;
    if (study->options.draws)
        subject->draws = study->options.draws;
}

double study_beta(const Study *study) {
    return study->options.settings.beta > 0 ? study->options.settings.beta : 0.1;
}

RowName row_name(const char *format, ...) {
    RowName name;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(name.text, sizeof name.text, format, arguments);
    va_end(arguments);
    return name;
}

nicegan_row row_beside(nicegan_row row, const char *method, Estimate truth) {
    row.method = method;
    row.truth = truth;
    row.difference = estimate_add(truth, -1, row.value);
    return row;
}

void study_show(Study *study, nicegan_row row) {
    row.network = study->network;
    study->failures += row.verdict == NICEGAN_ROW_FAILED;
    if (study->reporter)
        study->reporter(&row, study->user);
}

void study_show_value(Study *study, const char *equation, const char *quantity, Estimate value) {
    study_show(study, (nicegan_row){.equation = equation, .quantity = quantity, .value = value});
}

nicegan_row study_judge(const Study *study, nicegan_row row, double tolerance) {
    row.limit = tolerance + study->options.standard_errors * row.difference.error;
    bool passed = fabs(row.difference.value) <= row.limit && isfinite(row.limit); /* NaN fails */
    row.verdict = passed ? NICEGAN_ROW_PASSED : NICEGAN_ROW_FAILED;
    return row;
}

void study_check(Study *study, nicegan_row row, double tolerance) {
    study_show(study, study_judge(study, row, tolerance));
}
