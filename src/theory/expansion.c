#include "theory/expansion.h"

#include <stdlib.h>

#include "base/memory.h"
#include "theory/equations.h"
#include "theory/truth.h"

/* The work on one point. The arrays have an entry for each of the rule's groups. */
typedef struct {
    const Subject *subject;
    Points point;
    double share; /* of this point in the means */
    Rule rule;
    double score, size; /* h, and the length of (h, f), without noise */
    Terms terms;
    Truth *truth, *wider;
    Terms *measured;
} Work;

static bool read_centre(Work *work, Error *error) {
    const Subject *subject = work->subject;
    double *features = memory_new(subject->features, sizeof(double), error);
    bool done = features && subject_read(subject, subject->tape, work->point, 0,
                                         (Readings){&work->score, nullptr, features}, error);
    work->size = fabs(work->score);
    for (long m = 0; done && m < subject->features; m++)
        work->size = hypot(work->size, features[m]);
    free(features);
    return done;
}

/* A beta that is small beside the distance over which f bends, or beside the gaps between kinks. */
static double probe_beta(const Work *work) {
    const Estimate *of = work->terms.of;
    double bend = sqrt((of[TERM_S2].value + fabs(of[TERM_S3].value)) / of[TERM_S1].value);
    return work->subject->smoothness == KINKED ? 1e-7 : 1e-3 / fmin(fmax(bend, 1), 1e4);
}

/* The truth is a series in beta^2, so its values at b and 2b give its first coefficients:
 *
 *     shift = b^2 Q / 2 + ..      odd = b^2 S1 + b^4 S3 + ..      even = b^4 S2 / 2 + .. */
static Terms coefficients(Truth at_b, Truth at_2b, double b) {
    double b2 = b * b, b4 = b2 * b2;
    return (Terms){{[TERM_Q] = exactly((16 * at_b.shift - at_2b.shift) / (6 * b2)),
                    [TERM_S1] = exactly((16 * at_b.odd - at_2b.odd) / (12 * b2)),
                    [TERM_S2] = exactly((64 * at_b.even - at_2b.even) / (24 * b4)),
                    [TERM_S3] = exactly((at_2b.odd - 4 * at_b.odd) / (12 * b4))}};
}

/* 1e-4 of the terms' scale, and what rounding adds to a difference quotient of the term's order. */
static double tolerance(const Work *work, Term term, double b) {
    static const int ORDER[] = {[TERM_Q] = 2, [TERM_S1] = 1, [TERM_S2] = 2, [TERM_S3] = 3};
    const Estimate *of = work->terms.of;
    double slope = sqrt(of[TERM_S1].value + of[TERM_S2].value + fabs(of[TERM_S3].value));
    double rounding = 1e-15 * work->size / pow(b, ORDER[term]);
    return term == TERM_Q ? 1e-4 * (slope + fabs(of[TERM_Q].value)) + rounding
                          : 1e-4 * slope * slope + rounding * (2 * slope + rounding);
}

static void add_share(const Work *work, Estimate *mean, Estimate part) {
    *mean = estimate_add(*mean, work->share, part);
}

static bool measure_terms(Work *work, Expansion *expansion, Error *error) {
    double b = probe_beta(work);
    if (!truth_measure(work->subject, work->point, &work->rule, b, work->truth, error) ||
        !truth_measure(work->subject, work->point, &work->rule, 2 * b, work->wider, error))
        return false;
    for (long i = 0; i < work->rule.groups; i++)
        work->measured[i] = coefficients(work->truth[i], work->wider[i], b);
    for (Term term = 0; term < TERM_COUNT; term++) {
        Tally tally = {};
        for (long i = 0; i < work->rule.groups; i++)
            tally_add(&tally, work->measured[i].of[term].value);
        add_share(work, &expansion->terms.of[term], work->terms.of[term]);
        add_share(work, &expansion->measured.of[term], tally_mean(tally));
        expansion->tolerances[term] += work->share * tolerance(work, term, b);
    }
    return true;
}

/* Keeps the terms that each group measures for itself, or else the others. */
static Terms select_terms(const Work *work, Terms terms, bool own) {
    for (Term term = 0; term < TERM_COUNT; term++)
        if (own != (!work->rule.axis_nodes && is_measurable(work->subject, term)))
            terms.of[term] = exactly(0);
    return terms;
}

static void predict(const Work *work, Formula formula, double beta, Prediction *mean) {
    static Estimate (*const FORMULAS[])(Terms, double) = {[FORMULA_SCORE] = noisy_score_shift,
                                                          [FORMULA_SLIDES] = consistency_slides,
                                                          [FORMULA_FULL] = consistency_full};
    Tally truth = {}, missed = {};
    for (long i = 0; i < work->rule.groups; i++) {
        Truth group = work->truth[i];
        double value = formula == FORMULA_SCORE ? group.shift : 2 * (group.odd + group.even);
        Terms own = select_terms(work, work->measured[i], true);
        tally_add(&truth, value);
        tally_add(&missed, value - FORMULAS[formula](own, beta).value);
    }
    Estimate base = exactly(formula == FORMULA_SCORE ? work->score : 0);
    Estimate rest = FORMULAS[formula](select_terms(work, work->terms, false), beta);
    add_share(work, &mean->formula, estimate_add(base, 1, FORMULAS[formula](work->terms, beta)));
    add_share(work, &mean->truth, estimate_add(base, 1, tally_mean(truth)));
    add_share(work, &mean->missed, estimate_add(tally_mean(missed), -1, rest));
}

static bool add_point(Work *work, const Betas *betas, Expansion *expansion, Error *error) {
    work->rule = rule_for(work->subject, work->point);
    expansion->method = rule_name(&work->rule);
    if (!read_centre(work, error) ||
        !terms_compute(work->subject, work->point, &work->terms, error) ||
        !measure_terms(work, expansion, error))
        return false;
    for (int i = 0; i < betas->count; i++) {
        double beta = betas->values[i];
        if (!truth_measure(work->subject, work->point, &work->rule, beta, work->truth, error))
            return false;
        for (Formula formula = 0; formula < FORMULA_COUNT; formula++)
            predict(work, formula, beta, &expansion->at[i][formula]);
    }
    return true;
}

bool expansion_measure(const Subject *subject, Points points, const Betas *betas,
                       Expansion *expansion, Error *error) {
    long count = points_count(points), groups = rule_for(subject, points).groups;
    Work work = {.subject = subject, .share = 1 / (double)count};
    work.truth = memory_new(2 * groups, sizeof(Truth), error);
    work.wider = work.truth ? work.truth + groups : nullptr;
    work.measured = work.truth ? memory_new(groups, sizeof(Terms), error) : nullptr;
    *expansion = (Expansion){};
    bool done = work.measured != nullptr;
    for (long i = 0; done && i < count; i++) {
        work.point = points_part(points, i, 1);
        done = add_point(&work, betas, expansion, error);
    }
    free(work.truth);
    free(work.measured);
    return done;
}
