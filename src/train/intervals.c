#include "train/intervals.h"

#include "base/memory.h"

static constexpr double SHARE = 0.04; /* of the training's work, for each of the two intervals */

/* The tape counts the tuned convolutions' multiplications, and the scorer direct ones. */
static constexpr double TUNED_SAVING = 3;

/* For one image. */
typedef struct {
    double g, d;
} Multiplies;

static double multiplies_so_far(const Tape *tape) {
    double total = 0;
    for (long i = 0; i < tape->count; i++)
        if (tape->nodes[i]->op->multiplies)
            total += tape->nodes[i]->op->multiplies(tape->nodes[i]);
    return total;
}

static bool count_multiplies(Gan *gan, Multiplies *each, Error *error) {
    const Model *model = model_of(&gan->settings.architecture);
    Network g = gan_network(gan, "G"), d = gan_network(gan, "D");
    Tape *tape = gan->tape;
    tape_reset(tape);
    Node *labels = tape_input(tape, SHAPE(1, g.shape->classes));
    Node *image = model->generate(&g, tape_input(tape, SHAPE(1, g.shape->latent_dim)), labels);
    each->g = multiplies_so_far(tape);
    model->head(&d, model->features(&d, image, nullptr), labels);
    each->d = multiplies_so_far(tape) - each->g;
    return tape_check(tape, error);
}

/* The first of 10, 20, 50, 100, 200, 250, 500, 1000, 2000, 2500 .. that is at least `least`. */
static long round_interval(double least) {
    static const long STEPS[] = {100, 200, 250, 500};
    for (long scale = 1;; scale *= 10)
        for (long i = 0; i < COUNT_OF(STEPS); i++) {
            long interval = STEPS[i] * scale / 10;
            if ((double)interval >= least && interval % 10 == 0)
                return interval;
        }
}

bool intervals_choose(Recipe *recipe, Gan *gan, const char *const *options, Error *error) {
    RunOptions *own = &recipe->run;
    const Settings *settings = &recipe->settings;
    long size = settings->architecture.size;
    Multiplies each;
    if (!count_multiplies(gan, &each, error))
        return false;
    /* The cheapest iteration has one branch and no penalty. A gradient by the input, or by the
     * weights, costs as much as the pass itself. */
    double d_step = each.g + 6 * each.d, g_step = 3 * each.g + 2 * each.d;
    double budget = SHARE * (double)settings->batch * ((double)settings->d_steps * d_step + g_step);
    bool given = options_given(options, "eval-every");
    if (!given && !own->resume && own->eval_every == 0) {
        double g_passes = (double)(STANDING_IMAGES + own->eval_count + GRADIENT_IMAGES);
        double d_passes = (double)(2 * measures_output_images(size) + 6L * GRADIENT_IMAGES);
        own->eval_every = round_interval(
            (g_passes * each.g + d_passes * each.d + scorer_multiplies(size, 0, own->eval_count)) /
            budget);
    }
    if (!own->inception || own->fid_every)
        return true;
    double work = scorer_multiplies(size, own->eval_dims, own->eval_count) / TUNED_SAVING;
    own->fid_every =
        given ? own->eval_every : round_up(round_interval(work / budget), own->eval_every);
    return true;
}

MeasureDepth intervals_due(const RunOptions *own, long iteration) {
    if (!own->eval_every)
        return MEASURE_NOTHING;
    if (iteration % (own->inception ? own->fid_every : own->eval_every) == 0)
        return MEASURE_ALL;
    return iteration % own->eval_every == 0 ? MEASURE_CHEAP : MEASURE_NOTHING;
}
