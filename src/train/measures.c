#include "train/measures.h"

#include "base/memory.h"
#include "io/held_out.h"
#include "metrics/inception.h"
#include "train/diagnostics.h"

enum { MOST_REFERENCE = 5000 }; /* training images, unless --eval-data gives others */

/* A file that cannot be read is no reason to refuse a run whose subset leaves it out. */
static bool read_unseen(Measures *measures, const RunOptions *own, const DataRequest *request,
                        const Dataset *data, Error *error) {
    return held_out_read(request, data, own->held_out, measures_output_images(data->size),
                         &measures->unseen, error) ||
           (!own->held_out && error->status == NICEGAN_BAD_INPUT);
}

static bool open_scorers(Measures *measures, const RunOptions *own, ScorerRequest request,
                         Tape *tape, Error *error) {
    measures->cheap = scorer_open(&request, tape, error);
    if (!measures->cheap || !own->inception)
        return measures->cheap != nullptr;
    request.inception = own->inception;
    request.dims = own->eval_dims;
    measures->full = scorer_open(&request, tape, error);
    return measures->full != nullptr;
}

static bool check_options(const RunOptions *own, Error *error) {
    if (!own->inception && (own->eval_dims || own->fid_every))
        return FAIL_INPUT(error, "--%s has no use without --inception",
                          own->eval_dims ? "eval-dims" : "fid-every");
    return !own->eval_dims || inception_check_dims(own->eval_dims, error);
}

bool measures_open(Measures *measures, RunOptions *own, const DataRequest *request,
                   const Dataset *data, Tape *tape, Error *error) {
    if (!check_options(own, error))
        return false;
    Dataset reference = {};
    ScorerRequest scoring = {.images = own->eval_data ? nullptr : &reference,
                             .reference = {.path = own->eval_data,
                                           .size = data->size,
                                           .options.skip_bad = request->options.skip_bad},
                             .reference_count = own->eval_first,
                             .count = own->eval_count};
    long most = own->eval_first ? own->eval_first : MOST_REFERENCE;
    bool done = dataset_sample(data, measures_output_images(data->size), &measures->seen, error) &&
                read_unseen(measures, own, request, data, error) &&
                (own->eval_data || dataset_sample(data, most, &reference, error)) &&
                open_scorers(measures, own, scoring, tape, error);
    dataset_free(&reference);
    if (done && measures->full)
        own->eval_dims = scorer_dims(measures->full);
    return done;
}

void measures_close(Measures *measures) {
    scorer_close(measures->cheap);
    scorer_close(measures->full);
    dataset_free(&measures->seen);
    dataset_free(&measures->unseen);
}

bool measures_take(Measures *measures, MeasureDepth depth, Gan *gan, Sampler *sampler,
                   Error *error) {
    Scorer *scorer = depth == MEASURE_ALL && measures->full ? measures->full : measures->cheap;
    return scorer_score(scorer, sampler, &measures->scores, error) &&
           diagnostics_measure(gan, &measures->seen, &measures->unseen,
                               min_long(GRADIENT_IMAGES, measures->scores.count_a),
                               &measures->diagnostics, error);
}
