#include "theory/rule.h"

#include "base/lapack.h"

enum { MIN_AXIS_NODES = 7 };

/* The Hermite polynomial of that degree with unit variance under the normal distribution. */
static double hermite(int degree, double x) {
    double before = 0, value = 1;
    for (int i = 0; i < degree; i++) {
        double next = (x * value - sqrt(i) * before) / sqrt(i + 1);
        before = value;
        value = next;
    }
    return value;
}

/* The nodes are the eigenvalues of the recurrence's matrix (Golub and Welsch). */
static void make_grid(Rule *rule, int count) {
    double off_diagonal[MAX_AXIS_NODES];
    int info = 0;
    for (int i = 0; i < count; i++)
        off_diagonal[i] = sqrt(i + 1);
    dsterf_(&count, rule->nodes, off_diagonal, &info);
    for (int i = 0; i < count; i++)
        rule->weights[i] = info ? NAN : 1 / (count * pow(hermite(count - 1, rule->nodes[i]), 2));
    rule->axis_nodes = count;
    rule->groups = 1;
    rule->group_size = lround(pow(count, (double)rule->dimensions));
}

Rule rule_for(const Subject *subject, Points point) {
    Rule rule = {.groups = subject->draws / 2,
                 .group_size = 2,
                 .dimensions = subject->multipliers,
                 .stream = subject_stream(subject, point, "truth")};
    double affordable = pow((double)subject->draws + 0.5, 1 / (double)rule.dimensions);
    if (affordable >= MIN_AXIS_NODES && subject->smoothness != KINKED)
        make_grid(&rule, (int)fmin(affordable, MAX_AXIS_NODES));
    return rule;
}

double rule_node(const Rule *rule, long index, double *e) {
    if (!rule->axis_nodes) {
        RandomStream stream = {.key = rule->stream.key, .step = rule->stream.step + index};
        random_fill_normal(stream, 1, &(Tensor){"e", DTYPE_F64, SHAPE(rule->dimensions), e},
                           &(Workers){.threads = 1});
        return 0.5;
    }
    double weight = 1;
    for (long k = 0; k < rule->dimensions; k++, index /= rule->axis_nodes) {
        e[k] = rule->nodes[index % rule->axis_nodes];
        weight *= rule->weights[index % rule->axis_nodes];
    }
    return weight;
}
