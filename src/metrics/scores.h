/* One set of images against another. */
#ifndef METRICS_SCORES_H
#define METRICS_SCORES_H

#include "metrics/statistics.h"

/* "FID" for 2048 features, whose scores are the published kind, and otherwise "FID-768". */
typedef struct {
    char text[32];
} ScoreName;
ScoreName score_name(const char *score, long dims);

/* Says how the two differ, if they do. */
bool feature_kinds_agree(FeatureKind a, FeatureKind b, Error *error);

/* `b` may be null, which leaves only what is A's own. Where both have features, their kinds must
 * agree. */
bool scores_compute(const Statistics *a, const Statistics *b, KidPlan plan, int threads,
                    nicegan_scores *scores, Error *error);

#endif
