/* The scores of Inception features. All of their arithmetic is in float64, on one thread of BLAS
 * for each task, and none needs memory in proportion to the count but for a list of rows. */
#ifndef METRICS_FEATURES_H
#define METRICS_FEATURES_H

#include "base/error.h"

typedef struct {
    const float *values; /* count x dims */
    long count, dims;
} Features;

typedef struct {
    double mean, spread; /* the population's standard deviation */
} Spread;

enum { FEATURE_BLOCK = 256, SHUFFLE_SEED = 2020 /* torch-fidelity's */ };

/* Copies `count` rows: from `first` on, or unless `order` is null, those listed from there on. */
void features_widen(Features features, const long *order, long first, long count, double *rows);

Spread spread_of(const double *values, long count);

/* Each set has at least 2 rows. The covariances are divided by count - 1. */
bool frechet_distance(Features a, Features b, double *distance, Error *error);

typedef struct {
    long subsets;
    long size; /* lowered to the smaller count; 0 takes all of each set, once */
} KidPlan;

/* The unbiased MMD^2 under the kernel (x . y / dims + 1)^3. Each set has at least 2 rows. */
bool kernel_distance(Features a, Features b, KidPlan plan, int threads, Spread *distance,
                     Error *error);

enum { SCORE_PARTS = 10 };

/* `classifier` is classes x dims, and gives logits with no bias. There are at least 10 rows. */
bool inception_score(Features features, const double *classifier, long classes, Spread *score,
                     Error *error);

#endif
