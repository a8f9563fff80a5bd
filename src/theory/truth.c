#include "theory/truth.h"

#include "base/memory.h"

/* One run. Row 0 has no noise, and rows 2i + 1 and 2i + 2 have node i with each sign. */
typedef struct {
    const Rule *rule;
    long nodes, features;
    Node *z, *y;
    double *weights;   /* of the run's nodes */
    double *even_mean; /* of each feature in the unfinished group, less its value without noise */
} Pass;

static void place_node(const Pass *pass, long slot, long index, double beta) {
    long length = pass->rule->dimensions;
    double *plus = (double *)pass->z->data + (2 * slot + 1) * length, *minus = plus + length;
    pass->weights[slot] = rule_node(pass->rule, index, plus);
    for (long k = 0; k < length; k++) {
        minus[k] = 1 - beta * plus[k];
        plus[k] = 1 + beta * plus[k];
    }
}

static void add_node(const Pass *pass, long slot, Truth *group) {
    long length = 1 + pass->features;
    const double *centre = pass->y->data;
    const double *plus = centre + (2 * slot + 1) * length, *minus = plus + length;
    double weight = pass->weights[slot];
    group->shift += weight * ((plus[0] + minus[0]) / 2 - centre[0]);
    for (long m = 1; m < length; m++) {
        double odd = (plus[m] - minus[m]) / 2, even = (plus[m] + minus[m]) / 2 - centre[m];
        group->odd += weight * odd * odd;
        group->even += weight * even * even;
        pass->even_mean[m] += weight * even;
    }
}

static void finish_group(const Pass *pass, Truth *group) {
    for (long m = 1; m <= pass->features; m++) {
        group->even -= pass->even_mean[m] * pass->even_mean[m];
        pass->even_mean[m] = 0;
    }
    group->even *= rule_variance_factor(pass->rule);
}

bool truth_measure(const Subject *subject, Points point, const Rule *rule, double beta,
                   Truth *groups, Error *error) {
    Tape *tape = subject->tape;
    long total = rule->groups * rule->group_size;
    Pass pass = {rule, min_long(subject->batch / 2, total), subject->features, .z = nullptr};
    tape_reset(tape);
    pass.z = tape_constant(tape, SHAPE(2 * pass.nodes + 1, subject->multipliers), 1);
    pass.y = tape_keep(subject->record(subject, point, pass.z));
    pass.weights = tape_take(tape, pass.nodes, sizeof(double));
    pass.even_mean = tape_take(tape, 1 + pass.features, sizeof(double));
    if (!tape_check(tape, error))
        return false;
    for (long i = 0; i < rule->groups; i++)
        groups[i] = (Truth){};
    for (long first = 0; first < total; first += pass.nodes) {
        long end = min_long(first + pass.nodes, total);
        for (long i = first; i < end; i++)
            place_node(&pass, i - first, i, beta);
        if (!tape_run(tape, error))
            return false;
        for (long i = first; i < end; i++) {
            add_node(&pass, i - first, &groups[i / rule->group_size]);
            if ((i + 1) % rule->group_size == 0)
                finish_group(&pass, &groups[i / rule->group_size]);
        }
    }
    return true;
}
