/* Everything that decides what a training step computes, and the options that set it. */
#ifndef METHOD_SETTINGS_H
#define METHOD_SETTINGS_H

#include "base/options.h"
#include "models/model.h"

enum { REG_NONE, REG_AN, REG_NICE };
enum { REDUCTION_MEAN, REDUCTION_SUM };
enum { DA_COLOR = 1, DA_TRANSLATION = 2, DA_CUTOUT = 4 };
enum { MAX_BATCH = 4096, MAX_D_STEPS = 100, MAX_CLASSES = 100000 };

constexpr double MAX_SEED = 4294967295.0;
constexpr double MAX_ITERATIONS = 1e12;

typedef struct {
    Architecture architecture;
    long batch, accumulate, d_steps, seed;
    double lr_d, lr_g, adam_beta2, adam_epsilon, weight_decay_d, weight_decay_g;
    double ema_decay, ema_ramp, ema_half_life, ema_rampup;
    long ema_start;

    int reg;
    Range noise_blocks;
    int noise_sites; /* a bit for each Site */
    double beta, dbeta, beta_max, eta, dgamma;
    int reduction;

    int augment;   /* an index into EACH_AUGMENTATION */
    int da_policy; /* a bit for each of DA_COLOR, DA_TRANSLATION and DA_CUTOUT */
    double ada_p, ada_target, ada_images;
    long ada_horizon;

    double lecam, lecam_decay, r1, path_length;
    long lecam_start, r1_every, path_every;
} Settings;

/* The fallbacks are part of the file format: what a file means by an absent setting. */
extern const Option SETTINGS_OPTIONS[];

/* Fills `groups`, which include `settings`. Each of these beats the one before: the fallbacks, the
 * model's own defaults, a command's `defaults`, and the user's `options`. Unless the user gives
 * them, the noisy blocks are moved to end at D's last, and a batch's parts keep their size. */
bool settings_choose(const OptionGroup *groups, Settings *settings, const char *const *defaults,
                     const char *const *options, Error *error);

/* A decay in this list puts aside an earlier list's half-life, which would otherwise beat it. */
bool settings_apply_over(const OptionGroup *groups, Settings *settings, const char *const *list,
                         Error *error);

/* What one option's own limits cannot say. */
bool settings_check(const Settings *settings, Error *error);

/* What `option` would need in order to have any effect, such as "--augment da"; or null. */
const char *settings_unmet_need(const Settings *settings, const char *option);

/* How a step is computed. This changes its results only by rounding, and `threads` not at all. */
typedef struct {
    long threads;
    const char *kernels;
} Compute;

extern const Option COMPUTE_OPTIONS[];

Tape *compute_new_tape(const Compute *compute, Dtype dtype, Error *error);

#endif
