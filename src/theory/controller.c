/* The controller, which is training's own nice_next_beta:
 *
 *     r = E sign(h(real))       beta += dbeta if r > eta, else beta -= dbeta, within [0, beta-max]
 *
 * It rests where r(beta) first falls to eta. To first order a noisy score is normal, with mean h
 * and deviation beta |dh/dz|, so for a frozen discriminator
 *
 *     r(beta) = mean_i erf(h_i / (sqrt(2) beta |dh_i/dz|)) */
#include <stdlib.h>

#include "base/memory.h"
#include "base/text.h"
#include "method/nice.h"
#include "theory/equations.h"

#define EQUATION "controller"

enum { MAX_SERIES = 10000, MAX_STEPS = 10000, HALVINGS = 60 };

static bool respond(const Settings *settings, const double *r, long count, double *betas,
                    Error *error) {
    for (long i = 0; i < count; i++) {
        if (!(fabs(r[i]) <= 1))
            return FAIL_INPUT(error, "r is a mean of signs, so it cannot be %g", r[i]);
        betas[i] = nice_next_beta(settings, i ? betas[i - 1] : settings->beta, r[i]);
    }
    return true;
}

nicegan_status nicegan_controller(const double *r, long count, const char *const *options,
                                  double *betas, nicegan_error *error) {
    Study study;
    bool done = study_open(&study, options, nullptr, nullptr, error) &&
                respond(&study.options.settings, r, count, betas, error);
    return study_finish(&study, done, error);
}

/* The last beta without the recurrence. Looking back, beta is what the steps add to the start or to
 * a touch of 0, whichever is most, and no more than they add to any later touch of beta-max. */
static double closed_form(const Settings *settings, const double *r, long count) {
    double floor = 0, ceiling = settings->beta_max, rise = 0;
    long steps = 0;
    for (long i = count - 1; i >= 0; i--) {
        ceiling = fmin(ceiling, settings->beta_max + rise);
        floor = fmax(floor, fmin(rise, ceiling));
        steps += r[i] > settings->eta ? 1 : -1;
        rise = (double)steps * settings->dbeta;
    }
    return fmax(floor, fmin(settings->beta + rise, ceiling));
}

static bool parse_series(const char *text, double *r, long *count, Error *error) {
    for (char *end = nullptr; !end || *end; text = end + 1) {
        if (*count == MAX_SERIES)
            return FAIL_INPUT(error, "--r: more than %d values", MAX_SERIES);
        r[(*count)++] = text_to_real(text, &end);
        if (end == text || (*end && *end != ','))
            return FAIL_INPUT(error, "--r: expected numbers with commas between them");
    }
    return true;
}

bool study_response(Study *study, Error *error) {
    const Settings *settings = &study->options.settings;
    double *r = memory_new(2L * MAX_SERIES, sizeof(double), error);
    long count = 0;
    bool done = r && parse_series(study->options.r, r, &count, error) &&
                respond(settings, r, count, r + MAX_SERIES, error);
    study->network = "series of r";
    for (long i = 0; done && i < count; i++) {
        RowName name = row_name("beta %ld (r = %g)", i + 1, r[i]);
        nicegan_row row = {
            .equation = EQUATION, .quantity = name.text, .value = exactly(r[MAX_SERIES + i])};
        study_check(study, row_beside(row, "closed form", exactly(closed_form(settings, r, i + 1))),
                    1e-11 * settings->beta_max);
    }
    free(r);
    return done;
}

typedef struct {
    double *scores, *slopes, *noisy; /* h and |dh/dz| without noise, and room for h with it */
    long count;
} Frozen;

static double expected_r(Frozen d, double beta) {
    double sum = 0;
    for (long i = 0; i < d.count; i++)
        sum += d.scores[i] == 0 ? 0 : erf(d.scores[i] / (M_SQRT2 * beta * d.slopes[i]));
    return sum / (double)d.count;
}

/* r need not be monotonic, so the first crossing is bracketed in the controller's own steps. */
static double first_crossing(const Settings *settings, Frozen d) {
    double low = 0, high = 0;
    while (high < settings->beta_max && expected_r(d, high) > settings->eta) {
        low = high;
        high = fmin(high + settings->dbeta, settings->beta_max);
    }
    for (int i = 0; i < HALVINGS; i++) {
        double middle = (low + high) / 2;
        *(expected_r(d, middle) > settings->eta ? &low : &high) = middle;
    }
    return high;
}

static double settled_beta(const Settings *settings, Frozen d) {
    double beta = 0;
    for (long step = 0; (double)step * settings->dbeta < 1.5 * settings->beta_max; step++)
        beta = nice_next_beta(settings, beta, expected_r(d, beta));
    return beta;
}

static double show_rest(Study *study, Frozen d) {
    Settings settings = study->options.settings;
    settings.dbeta = fmax(settings.dbeta, settings.beta_max / MAX_STEPS);
    double rest = first_crossing(&settings, d);
    study_show_value(study, EQUATION, "r without noise", exactly(expected_r(d, 0)));
    nicegan_row row = {.equation = EQUATION, .quantity = "resting beta", .value = exactly(rest)};
    study_check(study, row_beside(row, "simulation", exactly(settled_beta(&settings, d))),
                settings.dbeta * (1 + 1e-9));
    return rest;
}

/* The first-order r beside that of the network itself, with one draw of noise for each point. */
static bool show_r(Study *study, const Subject *subject, Frozen d, const char *quantity,
                   double beta, Error *error) {
    if (!subject_read(subject, subject->fast_tape, points_part(subject->seen, 0, d.count), beta,
                      (Readings){.scores = d.noisy}, error))
        return false;
    Tally signs = {};
    for (long i = 0; i < d.count; i++)
        tally_add(&signs, (d.noisy[i] > 0) - (d.noisy[i] < 0));
    nicegan_row row = {.equation = EQUATION,
                       .quantity = quantity,
                       .beta = beta,
                       .value = exactly(expected_r(d, beta))};
    study_show(study, row_beside(row, "monte-carlo", tally_mean(signs)));
    return true;
}

bool study_resting_point(Study *study, const Subject *subject, Error *error) {
    Points points = points_part(subject->seen, 0, study->options.scored);
    long count = points_count(points);
    double *memory = memory_new(3 * count, sizeof(double), error);
    if (!memory)
        return false;
    Frozen d = {memory, memory + count, memory + 2 * count, count};
    bool done = subject_read(subject, subject->fast_tape, points, 0,
                             (Readings){d.scores, d.slopes, nullptr}, error) &&
                show_r(study, subject, d, "r", study_beta(study), error) &&
                show_r(study, subject, d, "r at rest", show_rest(study, d), error);
    free(memory);
    return done;
}
