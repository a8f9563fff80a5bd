/* NICE itself: adaptive noise, the consistency term and the controller. */
#ifndef METHOD_NICE_H
#define METHOD_NICE_H

#include "method/settings.h"

/* Multiplies channel c of image n by 1 + beta e[n, c], with a standard normal e for each site and
 * branch. Both branches are one batch, with rows 2n and 2n + 1 for image n, from the first noise
 * on. */
typedef struct {
    Noise noise; /* for the model */
    const Settings *settings;
    const Draws *draws;
    Tape *tape;
    double beta;
    long images;
    int branches;
} AdaptiveNoise;

/* At a beta of 0 no noise is drawn, and one branch is both. Any other shows the whole step. */
constexpr double NOISY_BETA = 1.0;

AdaptiveNoise adaptive_noise(const Settings *settings, double beta, const Draws *draws, Tape *tape,
                             long images, int branches);

/* Whether --noise-blocks and --noise-sites include this site. */
bool nice_is_site(const Settings *settings, int block, Site site);

/* The channels of those sites that `d`, a new pass, has. It fails if there are none. It resets the
 * tape, and records on it. */
bool nice_count_multipliers(const Settings *settings, Network *d, long *count, Error *error);

/* 1 + beta e */
Node *nice_multiplier(Node *e, double beta);

/* Branch 1 or 2 of x. If x has one row for each image, the branches have not parted: it is both. */
Node *nice_branch(Node *x, long images, int branch);

/* N(x) = |f1 - f2|^2 for each image, averaged or summed over the features. */
Node *nice_consistency(const Settings *settings, Node *f1, Node *f2);

/* gamma = dgamma * beta */
double nice_weight(const Settings *settings, double beta);

/* r = the mean of sign(D(x)) over real images, with sign(0) = 0. */
Node *nice_overfitting(Node *real_scores);

/* beta + dbeta if r > eta, and otherwise beta - dbeta, kept within [0, beta-max]. */
double nice_next_beta(const Settings *settings, double beta, double r);

#endif
