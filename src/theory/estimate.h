/* Numbers with standard errors. */
#ifndef THEORY_ESTIMATE_H
#define THEORY_ESTIMATE_H

#include <math.h>

#include "base/tally.h"
#include "nicegan.h"

typedef nicegan_estimate Estimate;

static inline Estimate exactly(double value) {
    return (Estimate){value, 0};
}

/* a + factor * b, for independent a and b. */
static inline Estimate estimate_add(Estimate a, double factor, Estimate b) {
    return (Estimate){a.value + factor * b.value, hypot(a.error, factor * b.error)};
}

static inline Estimate tally_mean(Tally tally) {
    double pairs = tally.count * (tally.count - 1);
    return (Estimate){tally.mean, pairs > 0 ? sqrt(tally.spread / pairs) : 0};
}

#endif
