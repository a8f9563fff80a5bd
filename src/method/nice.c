#include "method/nice.h"

#include <math.h>

static Node *draw_site(const AdaptiveNoise *noise, int branch, int block, Site site,
                       long channels) {
    static const char *const NAMES[] = {[SITE_C1] = "c1", [SITE_C2] = "c2", [SITE_CS] = "cs"};
    const char *name = tape_format(noise->tape, "noise.%d.%d.%s", branch, block, NAMES[site]);
    return draw_normal(noise->draws, noise->tape, name, SHAPE(noise->images, channels));
}

bool nice_is_site(const Settings *settings, int block, Site site) {
    return block >= settings->noise_blocks.first && block <= settings->noise_blocks.last &&
           (settings->noise_sites >> site & 1);
}

typedef struct {
    Noise noise;
    const Settings *settings;
    long *count;
} Counter;

static Node *count_site(const Noise *noise, int block, Site site, long channels) {
    const Counter *counter = (const Counter *)noise;
    *counter->count += nice_is_site(counter->settings, block, site) ? channels : 0;
    return nullptr;
}

bool nice_count_multipliers(const Settings *settings, Network *d, long *count, Error *error) {
    const Architecture *shape = &settings->architecture;
    Counter counter = {{count_site}, settings, count};
    *count = 0;
    tape_reset(d->tape);
    Node *image = tape_input(d->tape, SHAPE(1, shape->size, shape->size, 3));
    model_of(shape)->features(d, image, &counter.noise);
    return tape_check(d->tape, error) &&
           (*count > 0 ||
            FAIL_INPUT(error, "--noise-blocks and --noise-sites leave no site with noise"));
}

Node *nice_multiplier(Node *e, double beta) {
    return op_linear(e, beta, 1);
}

static Node *multiplier(const Noise *base, int block, Site site, long channels) {
    const AdaptiveNoise *noise = (const AdaptiveNoise *)base;
    const Settings *settings = noise->settings;
    if (!nice_is_site(settings, block, site) || settings->reg == REG_NONE || noise->beta == 0)
        return nullptr;
    Node *e = draw_site(noise, 1, block, site, channels);
    if (noise->branches == 2)
        e = op_reshape(op_concat(e, draw_site(noise, 2, block, site, channels), 1),
                       SHAPE(2 * noise->images, channels));
    return nice_multiplier(e, noise->beta);
}

AdaptiveNoise adaptive_noise(const Settings *settings, double beta, const Draws *draws, Tape *tape,
                             long images, int branches) {
    return (AdaptiveNoise){{multiplier}, settings, draws, tape, beta, images, branches};
}

Node *nice_branch(Node *x, long images, int branch) {
    if (x->shape.dim[0] == images)
        return x;
    Shape shape = x->shape;
    shape.dim[0] = images;
    Node *pairs = op_reshape(x, SHAPE(images, 2, shape_count(shape) / images));
    return op_reshape(op_slice(pairs, 1, branch - 1, 1), shape);
}

Node *nice_consistency(const Settings *settings, Node *f1, Node *f2) {
    Node *gap = op_subtract(f1, f2);
    double share = settings->reduction == REDUCTION_MEAN ? 1.0 / (double)gap->shape.dim[1] : 1;
    return op_linear(op_sum(op_multiply(gap, gap), 1), share, 0);
}

double nice_weight(const Settings *settings, double beta) {
    return settings->dgamma * beta;
}

Node *nice_overfitting(Node *real_scores) {
    Node *above = op_step(real_scores, 0, 0);
    return op_batch_mean(op_subtract(above, op_step(op_linear(real_scores, -1, 0), 0, 0)));
}

double nice_next_beta(const Settings *settings, double beta, double r) {
    if (settings->reg == REG_NONE)
        return beta;
    double moved = r > settings->eta ? beta + settings->dbeta : beta - settings->dbeta;
    return fmin(fmax(moved, 0), settings->beta_max);
}
