#include "train/eval.h"

#include "io/output.h"
#include "metrics/scores.h"
#include "metrics/swd.h"
#include "train/eval_set.h"

typedef struct {
    const char *inception, *out;
    long dims;
    int resize;
    KidPlan kid;
    bool json; /* for the program */
    Measuring measuring;
} EvalOptions;

#define AT(field) offsetof(EvalOptions, field)

// clang-format off
const Option EVAL_OPTIONS[] = {
    {"inception", OPTION_TEXT, AT(inception), "FILE", nullptr,
     "Inception's weights, for FID, KID and IS: see scripts/get-data", 0, 0, 0},
    {"dims", OPTION_INTEGER, AT(dims), "64|192|768|2048", nullptr,
     "features; unless given, as in saved statistics or the most that the weights give",
     64, INCEPTION_FEATURES, 0},
    {"resize", OPTION_CHOICE, AT(resize), RESIZE_NAMES, "tensorflow",
     "whose resizing brings images to 299 x 299", 0, 0, 0},
    {"count", OPTION_INTEGER, AT(measuring.count), "N", "10000",
     "samples from a checkpoint", 2, 1e7, 0},
    {"seed", OPTION_INTEGER, AT(measuring.seed), "N", "0", "the first sample's seed", 0, MAX_SEED, 0},
    {"batch-statistics", OPTION_INTEGER, AT(measuring.batch), "N", nullptr,
     "normalise samples in batches of N, not by standing statistics", 2, MAX_BATCH, 0},
    {"first", OPTION_INTEGER, AT(measuring.first), "N", nullptr,
     "use at most the first N images of a data set", 1, 1e9, 0},
    {"size", OPTION_INTEGER, AT(measuring.data.size), "N", nullptr,
     "side that data sets are resized to; unless given, the other set's or their own",
     SWD_SMALLEST, MAX_SCORED_SIZE, 0},
    {"kid-subsets", OPTION_INTEGER, AT(kid.subsets), "N", "100", "subsets for KID", 1, 1e5, 0},
    {"kid-size", OPTION_INTEGER, AT(kid.size), "N", "1000",
     "images of each set in a subset; 0 takes one subset of all", 0, 1e9, 0},
    {"out", OPTION_TEXT, AT(out), "FILE.safetensors", nullptr, "save A's statistics", 0, 0, 0},
    {"json", OPTION_FLAG, AT(json), "true|false", "false", "print the scores as JSON", 0, 0, 0},
    {0},
};
// clang-format on

typedef struct {
    EvalOptions own;
    const char *const *given;
    EvalSet sets[2];
    int set_count;
    Inception *inception;
    const char *path; /* of the set being measured */
    nicegan_watcher watcher;
    void *user;
} Evaluation;

/* Measuring may take hours, so --out is checked first. */
static bool check_out(const Evaluation *eval, Error *error) {
    const char *out = eval->own.out;
    if (!out)
        return eval->set_count == 2 ||
               FAIL_INPUT(error, "B is needed, unless --out saves A's statistics");
    return (path_has_extension(out, ".safetensors") ||
            FAIL_INPUT(error, "%s: --out must end in .safetensors", out)) &&
           output_check(out, eval->sets[0].path, error) &&
           output_check(out, eval->sets[1].path, error) &&
           output_check(out, eval->own.inception, error) && file_check_replace(out, error);
}

static bool check_options(const Evaluation *eval, Error *error) {
    if (eval->own.kid.size == 1)
        return FAIL_INPUT(error, "--kid-size: a subset needs at least 2 images");
    return (!eval->own.dims || inception_check_dims(eval->own.dims, error)) &&
           check_out(eval, error);
}

/* Saved statistics settle what the options leave open, and must agree with the rest. */
static bool choose_features(Evaluation *eval, Error *error) {
    const EvalOptions *own = &eval->own;
    FeatureKind kind = {own->dims, own->resize, 0};
    int saved = 0;
    for (int i = 0; i < eval->set_count; i++) {
        FeatureKind found = eval->sets[i].statistics.kind;
        if (!found.dims)
            continue;
        if (saved++ == 0)
            kind = (FeatureKind){own->dims ? own->dims : found.dims,
                                 options_given(eval->given, "resize") ? own->resize : found.resize,
                                 found.weights};
        if (!feature_kinds_agree(found, kind, error)) {
            error_add_context(error, eval->sets[i].path);
            return false;
        }
    }
    if (!own->inception)
        return !own->dims || saved == eval->set_count ||
               FAIL_INPUT(error, "--dims has no use without --inception");
    const Tape *tape = own->measuring.tape;
    eval->inception = inception_open(own->inception, kind.dims, kind.resize, tape->backend,
                                     tape->workers.threads, error);
    return eval->inception != nullptr;
}

static int watch([[maybe_unused]] const nicegan_run *run, const nicegan_progress *progress,
                 void *context) {
    const Evaluation *eval = context;
    return eval->watcher ? eval->watcher(&(nicegan_run){.folder = eval->path}, progress, eval->user)
                         : 0;
}

static bool measure(Evaluation *eval, EvalSet *set, Error *error) {
    Measuring *measuring = &eval->own.measuring;
    eval->path = set->path;
    if (!eval_set_measure(set, measuring, error))
        return false;
    if (!measuring->data.size)
        measuring->data.size = set->statistics.size;
    return set != eval->sets || !eval->own.out ||
           statistics_write(eval->own.out, &set->statistics, error);
}

/* Whatever is likelier to be refused comes first: saved statistics, then data, then a generator. */
static bool measure_sets(Evaluation *eval, Error *error) {
    Measuring *measuring = &eval->own.measuring;
    measuring->inception = eval->inception;
    measuring->data.watcher = watch;
    measuring->data.user = eval;
    EvalSet *a = &eval->sets[0], *b = &eval->sets[1];
    if (!measuring->data.size)
        measuring->data.size = a->size ? a->size : b->size;
    if (eval->set_count == 1)
        return measure(eval, a, error);
    bool b_first = b->kind == SET_STATISTICS || a->kind == SET_CHECKPOINT;
    return measure(eval, b_first ? b : a, error) && measure(eval, b_first ? a : b, error);
}

nicegan_status nicegan_eval(const char *a, const char *b, const char *const *options,
                            nicegan_watcher watcher, void *user, nicegan_scores *scores,
                            nicegan_error *error) {
    Evaluation eval = {.given = options, .set_count = b ? 2 : 1, .watcher = watcher, .user = user};
    Compute compute = {};
    OptionGroup groups[] = {{EVAL_OPTIONS, &eval.own},
                            {DATA_OPTIONS, &eval.own.measuring.data.options},
                            {COMPUTE_OPTIONS, &compute},
                            {0}};
    options_reset(groups);
    Tape *tape = eval.own.measuring.tape = options_apply(groups, options, error)
                                               ? compute_new_tape(&compute, DTYPE_F32, error)
                                               : nullptr;
    bool done = tape && eval_prepare_blas(tape, error) && eval_set_open(&eval.sets[0], a, error) &&
                (!b || eval_set_open(&eval.sets[1], b, error)) && check_options(&eval, error) &&
                choose_features(&eval, error) && measure_sets(&eval, error) &&
                scores_compute(&eval.sets[0].statistics, b ? &eval.sets[1].statistics : nullptr,
                               eval.own.kid, tape->workers.threads, scores, error);
    eval_set_close(&eval.sets[0]);
    eval_set_close(&eval.sets[1]);
    inception_free(eval.inception);
    tape_free(tape);
    return done ? NICEGAN_OK : error->status;
}
