#include "train/scorer.h"

#include <stdlib.h>

#include "base/memory.h"
#include "metrics/scores.h"
#include "metrics/swd.h"
#include "train/eval_set.h"

struct Scorer {
    Inception *inception;
    Measuring measuring;
    EvalSet reference;
};

static bool open_reference(const ScorerRequest *request, EvalSet *set, Error *error) {
    long size = request->reference.size;
    if (!eval_set_open(set, request->reference.path, error))
        return false;
    if (set->kind == SET_CHECKPOINT)
        return FAIL_INPUT(error, "%s: a run's reference is a data set or saved statistics",
                          set->path);
    return !set->size || set->size == size ||
           FAIL_INPUT(error, "%s: these statistics are of images of side %ld, not %ld", set->path,
                      set->size, size);
}

static bool open_inception(Scorer *scorer, const ScorerRequest *request, const Tape *tape,
                           Error *error) {
    FeatureKind saved = scorer->reference.statistics.kind;
    scorer->measuring.inception = scorer->inception =
        inception_open(request->inception, request->dims ? request->dims : saved.dims, saved.resize,
                       tape->backend, tape->workers.threads, error);
    return scorer->inception != nullptr;
}

Scorer *scorer_open(const ScorerRequest *request, Tape *tape, Error *error) {
    Scorer *scorer = memory_new(1, sizeof *scorer, error);
    if (!scorer)
        return nullptr;
    const Dataset *images = request->images;
    Measuring *measuring = &scorer->measuring;
    *measuring =
        (Measuring){.tape = tape,
                    .data = images ? (DataRequest){.path = "the reference"} : request->reference,
                    .first = request->reference_count,
                    .count = request->count};
    if (eval_prepare_blas(tape, error) &&
        (images || open_reference(request, &scorer->reference, error)) &&
        (!request->inception || open_inception(scorer, request, tape, error)) &&
        (images ? eval_measure_data(images, measuring, &scorer->reference.statistics, error)
                : eval_set_measure(&scorer->reference, measuring, error))) {
        measuring->data = (DataRequest){};
        tensor_set_free(&scorer->reference.file);
        return scorer;
    }
    scorer_close(scorer);
    return nullptr;
}

void scorer_close(Scorer *scorer) {
    if (!scorer)
        return;
    inception_free(scorer->inception);
    eval_set_close(&scorer->reference);
    free(scorer);
}

bool scorer_score(Scorer *scorer, Sampler *sampler, nicegan_scores *scores, Error *error) {
    Statistics samples = {};
    bool done = eval_measure_sampler(sampler, &scorer->measuring, &samples, error) &&
                scores_compute(&samples, &scorer->reference.statistics, (KidPlan){1, 0},
                               scorer->measuring.tape->workers.threads, scores, error);
    statistics_free(&samples);
    return done;
}

/* FID's decompositions take about 4 dims^3 and KID 2 count^2 dims, in float64 and with none of the
 * savings of the convolutions, which makes each worth several of theirs. */
double scorer_multiplies(long size, long dims, long count) {
    enum { FLOAT64_WEIGHT = 8 };
    double n = (double)count, d = (double)dims;
    return n * (swd_multiplies(size) + (dims ? inception_multiplies(dims) : 0)) +
           FLOAT64_WEIGHT * (4 * d * d * d + 2 * n * n * d);
}

long scorer_dims(const Scorer *scorer) {
    return scorer->inception ? inception_kind(scorer->inception).dims : 0;
}
