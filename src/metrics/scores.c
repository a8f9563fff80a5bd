#include "metrics/scores.h"

#include <math.h>
#include <stdio.h>

#include "metrics/swd.h"

ScoreName score_name(const char *score, long dims) {
    ScoreName name;
    if (dims == INCEPTION_FEATURES)
        snprintf(name.text, sizeof name.text, "%s", score);
    else
        snprintf(name.text, sizeof name.text, "%s-%ld", score, dims);
    return name;
}

bool feature_kinds_agree(FeatureKind a, FeatureKind b, Error *error) {
    if (!a.dims)
        return FAIL_INPUT(error, "these statistics were saved without --inception");
    if (a.dims != b.dims)
        return FAIL_INPUT(error, "these statistics have %ld features, not %ld", a.dims, b.dims);
    if (a.resize != b.resize)
        return FAIL_INPUT(error, "these statistics were made with another --resize");
    return a.weights == b.weights ||
           FAIL_INPUT(error, "these statistics were made with other Inception weights");
}

bool scores_compute(const Statistics *a, const Statistics *b, KidPlan plan, int threads,
                    nicegan_scores *scores, Error *error) {
    bool has_score = a->score.mean > 0;
    *scores = (nicegan_scores){.swd = NAN,
                               .fid = NAN,
                               .kid = NAN,
                               .kid_spread = NAN,
                               .is = has_score ? a->score.mean : NAN,
                               .is_spread = has_score ? a->score.spread : NAN,
                               .dims = !b || b->kind.dims ? a->kind.dims : 0,
                               .count_a = a->count,
                               .size_a = a->size};
    if (!b)
        return true;
    scores->count_b = b->count;
    scores->size_b = b->size;
    if (a->size == b->size)
        scores->swd = swd_distance(a->size, a->patches, b->patches);
    if (!scores->dims || a->count < 2 || b->count < 2)
        return true;
    Features first = statistics_features(a), second = statistics_features(b);
    Spread kid;
    if (!frechet_distance(first, second, &scores->fid, error) ||
        !kernel_distance(first, second, plan, threads, &kid, error))
        return false;
    scores->kid = kid.mean;
    scores->kid_spread = kid.spread;
    return true;
}
