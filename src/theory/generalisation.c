/* The generalisation bound. For n seen images and scores |h| <= Delta, with probability 1 - delta:
 *
 *     d_H(mu, nu_n) - inf d_H(mu, nu)  <=  2 sup_h |E_unseen h - E_seen h| + epsilon
 *                                      <=  2 R_n + 2 Delta sqrt(2 log(1 / delta) / n) + epsilon
 *
 * One discriminator's gap is a lower bound on the supremum, and its largest score on Delta. */
#include <stdlib.h>

#include "base/memory.h"
#include "theory/equations.h"

#define EQUATION "generalisation"

static double confidence_term(double largest_score, long n, double delta) {
    return 2 * largest_score * sqrt(2 * log(1 / delta) / (double)n);
}

double nicegan_generalisation_bound(double rademacher, double largest_score, long n, double delta,
                                    double epsilon) {
    return 2 * rademacher + confidence_term(largest_score, n, delta) + epsilon;
}

/* Without noise. Raises `largest` to the largest size among the scores. */
static bool show_mean_score(Study *study, const Subject *subject, Points all, Estimate *mean,
                            double *largest, Error *error) {
    Points points = points_part(all, 0, study->options.scored);
    double *scores = memory_new(points_count(points), sizeof(double), error);
    bool done = scores && subject_read(subject, subject->fast_tape, points, 0,
                                       (Readings){.scores = scores}, error);
    Tally tally = {};
    for (long i = 0; done && i < points_count(points); i++) {
        tally_add(&tally, scores[i]);
        *largest = fmax(*largest, fabs(scores[i]));
    }
    free(scores);
    *mean = tally_mean(tally);
    if (done)
        study_show_value(study, EQUATION, row_name("mean score %s", all.values.name).text, *mean);
    return done;
}

bool study_generalisation(Study *study, const Subject *subject, double complexity, Error *error) {
    double largest = 0, delta = study->options.delta, epsilon = study->options.epsilon;
    long n = points_count(subject->seen);
    bool has_unseen = points_count(subject->unseen) > 0;
    Estimate seen = {}, unseen = {};
    if (!show_mean_score(study, subject, subject->seen, &seen, &largest, error) ||
        (has_unseen && !show_mean_score(study, subject, subject->unseen, &unseen, &largest, error)))
        return false;
    Estimate gap = estimate_add(seen, -1, unseen);
    gap.value = fabs(gap.value);
    if (has_unseen)
        study_show_value(study, EQUATION, "gap", gap);
    study_show_value(study, EQUATION, "Delta", exactly(largest));
    study_show_value(study, EQUATION, "confidence", exactly(confidence_term(largest, n, delta)));
    study_show_value(study, EQUATION, "epsilon", exactly(epsilon));

    /* The inequality's R_n weighs each image by 2 / n, and the Rademacher bound's by 1 / n. */
    double total = nicegan_generalisation_bound(2 * complexity, largest, n, delta, epsilon);
    nicegan_row row = {.equation = EQUATION, .quantity = "total", .value = exactly(total)};
    if (has_unseen)
        row = row_beside(row, "2 gap + epsilon", estimate_add(exactly(epsilon), 2, gap));
    study_show(study, row);
    return true;
}
