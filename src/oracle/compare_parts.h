/* What the files of the comparer share. */
#ifndef ORACLE_COMPARE_PARTS_H
#define ORACLE_COMPARE_PARTS_H

#include "base/text.h"
#include "method/schedule.h"
#include "oracle/compare.h"

static inline bool is_r(const char *name) {
    return starts_with(name, "out.") && ends_with(name, ".r");
}

/* One comparison's inputs, and what is known of the case as a whole. */
typedef struct {
    const TensorSet *expected, *actual;
    CompareOptions options;
    Settings settings;
    bool piece, demodulated, d_step; /* the case's step */
    Schedule schedule; /* every step that an iteration may have; none for other cases */
    bool clear_of_kinks, hinge_crossed;
    double largest_gradient;
} Judge;

/* With weight decay, Adam's m is the gradient plus a term that is exact. */
static inline bool is_decayed_moment(const Judge *judge, const char *name) {
    return ends_with(name, ".m") &&
           ((starts_with(name, "new.adam.D.") && judge->settings.weight_decay_d > 0) ||
            (starts_with(name, "new.adam.G.") && judge->settings.weight_decay_g > 0));
}

/* compare_measure.c */

/* A Euclidean norm, summed without overflow or underflow. It starts as {0}. A NaN stays. */
typedef struct {
    double scale, sum;
} Norm;

void norm_add(Norm *norm, double value);
double norm_value(Norm norm);
double tensor_norm(const Tensor *tensor);

/* The multiple of `want` that is nearest to `got`. */
double fitted_factor(const Tensor *want, const Tensor *got);

/* `slack` has, for each element, a distance that is not counted. */
void measure_difference(const Tensor *want, const Tensor *got, const double *slack, double divisor,
                        Finding *finding);

/* compare_limits.c */

/* A tensor matches if distance / divisor <= limit, and its fitted factor is within scale_limit of
 * 1 where there is such a limit. */
typedef struct {
    const char *class_name;
    double divisor, limit, scale_limit;
} Tolerance;

double largest_gradient(const TensorSet *expected);
Tolerance tolerance_of(const Judge *judge, const Tensor *want);

/* compare_slack.c */

/* Adds to `slack` what accepted differences in earlier tensors explain in each element. */
void add_slack(const Judge *judge, const Tensor *want, double *slack);

/* Whether an accepted difference in a D step's score crosses the corner of its hinge. */
bool hinge_crossed(const Judge *judge);

/* compare_hints.c */

void find_hint(const Tensor *want, const Tensor *got, Finding *finding);

/* compare_order.c */

/* The set's tensors in order of execution. Free the array. */
const Tensor **execution_order(const TensorSet *set, Error *error);

#endif
