#include "method/settings.h"

#include "base/memory.h"
#include "method/augment.h"

#define AT(field) offsetof(Settings, field)

/* "a|b|c", from a table's rows. */
#define BAR_AND_NAME(name, object) "|" name
#define NAMES_OF(EACH) &(EACH(BAR_AND_NAME))[1]

// clang-format off
const Option SETTINGS_OPTIONS[] = {
    {"model", OPTION_CHOICE, AT(architecture.model), NAMES_OF(EACH_MODEL), "biggan",
     "the pair of networks", 0, 0, 0},
    {"size", OPTION_INTEGER, AT(architecture.size), "N", "32",
     "side of the images, in pixels: 32 or 64, and for stylegan2 128 or 256", 32, 256, 0},
    {"width", OPTION_INTEGER, AT(architecture.width), "N", "256",
     "channels in the widest layer, d'", 1, 2048, 0},
    {"classes", OPTION_INTEGER, AT(architecture.classes), "N", "10",
     "number of classes", 1, MAX_CLASSES, OPTION_DERIVED},
    {"latent-dim", OPTION_INTEGER, AT(architecture.latent_dim), "N", "128",
     "length of z", 1, 4096, 0},
    {"activation", OPTION_CHOICE, AT(architecture.activation), ACTIVATION_NAMES, "relu",
     "biggan, omnigan: D's activation", 0, 0, 0},
    {"init", OPTION_CHOICE, AT(architecture.weights), WEIGHT_NAMES, "n02",
     "biggan, omnigan: first weights, normal or orthogonal", 0, 0, 0},
    {"sn-eps", OPTION_REAL, AT(architecture.spectral_epsilon), "X", "1e-08",
     "biggan, omnigan: the spectral norm's epsilon", 1e-15, 1, 0},
    {"embed-dim", OPTION_INTEGER, AT(architecture.embed_dim), "N", "128",
     "biggan, omnigan at 64: length of G's class embedding", 1, 4096, 0},
    {"attention", OPTION_INTEGER, AT(architecture.attention), "N", "0",
     "biggan, omnigan at 64: the side at which they attend; 0 for none", 0, 64, 0},
    {"mapping-layers", OPTION_INTEGER, AT(architecture.mapping_layers), "N", "8",
     "stylegan2: layers from z to w", 1, 32, 0},
    {"channel-base", OPTION_INTEGER, AT(architecture.channel_base), "N", "32768",
     "stylegan2: a layer of side r has N / r channels, up to --width", 1, 1 << 20, 0},
    {"std-group", OPTION_INTEGER, AT(architecture.std_group), "N", "4",
     "stylegan2: most images in a group of the minibatch deviation", 1, MAX_BATCH, 0},
    {"mixing", OPTION_REAL, AT(architecture.mixing), "X", "0.9",
     "stylegan2: probability of style mixing", 0, 1, 0},

    {"batch", OPTION_INTEGER, AT(batch), "N", "50",
     "real images in a step, and as many fakes", 1, MAX_BATCH, 0},
    {"accumulate", OPTION_INTEGER, AT(accumulate), "N", "1",
     "take the batch in N parts, to save memory; unless given, a preset's parts keep their size", 1, MAX_BATCH, 0},
    {"d-steps", OPTION_INTEGER, AT(d_steps), "N", "4",
     "D steps for each G step", 1, MAX_D_STEPS, 0},
    {"lr-d", OPTION_REAL, AT(lr_d), "X", "0.0002", "D's learning rate", 0, 1e38, 0},
    {"lr-g", OPTION_REAL, AT(lr_g), "X", "0.0002", "G's learning rate", 0, 1e38, 0},
    {"adam-beta2", OPTION_REAL, AT(adam_beta2), "X", "0.999", "Adam's beta2; its beta1 is 0", 0, 0.999999, 0},
    {"adam-eps", OPTION_REAL, AT(adam_epsilon), "X", "1e-08", "Adam's epsilon", 1e-30, 1, 0},
    {"weight-decay-d", OPTION_REAL, AT(weight_decay_d), "X", "0", "D's L2 decay, inside Adam", 0, 1e9, 0},
    {"weight-decay-g", OPTION_REAL, AT(weight_decay_g), "X", "0", "G's L2 decay, inside Adam", 0, 1e9, 0},
    {"ema-decay", OPTION_REAL, AT(ema_decay), "X", "0.9999",
     "decay of the averaged generator", 0, 1, 0},
    {"ema-start", OPTION_INTEGER, AT(ema_start), "N", "1000",
     "iterations before averaging begins", 0, MAX_ITERATIONS, 0},
    {"ema-ramp", OPTION_REAL, AT(ema_ramp), "X", "0",
     "if not 0, the decay at iteration t is at most t / (t + X)", 0, MAX_ITERATIONS, 0},
    {"ema-half-life", OPTION_REAL, AT(ema_half_life), "X", "0",
     "if not 0, the average's half-life in real images, in place of --ema-decay", 0, 1e15, 0},
    {"ema-rampup", OPTION_REAL, AT(ema_rampup), "X", "0",
     "if not 0, that half-life is at most X times the images seen", 0, 1e9, 0},
    {"seed", OPTION_INTEGER, AT(seed), "N", "0",
     "seed of the first weights and of every draw", 0, MAX_SEED, 0},

    {"reg", OPTION_CHOICE, AT(reg), "none|an|nice", "nice",
     "plain GAN, adaptive noise, or noise and consistency", 0, 0, 0},
    {"noise-blocks", OPTION_RANGE, AT(noise_blocks), "A-B", "1-4",
     "D's blocks that get noise", 1, 16, 0},
    {"noise-sites", OPTION_CHOICES, AT(noise_sites), SITE_NAMES, "c1,c2,cs",
     "convolutions that noise follows, as a list with commas", 0, 0, 0},
    {"beta", OPTION_REAL, AT(beta), "X", "0", "the noise's first standard deviation", 0, 100, 0},
    {"dbeta", OPTION_REAL, AT(dbeta), "X", "0.001",
     "beta's move in an iteration; 0 holds it still", 0, 100, 0},
    {"beta-max", OPTION_REAL, AT(beta_max), "X", "1", "beta's upper limit", 0, 100, 0},
    {"eta", OPTION_REAL, AT(eta), "X", "0.5",
     "target for r, the mean sign of D on real images", -1, 1, 0},
    {"dgamma", OPTION_REAL, AT(dgamma), "X", "10",
     "the consistency term's weight is dgamma * beta", 0, 1e9, 0},
    {"reduction", OPTION_CHOICE, AT(reduction), "mean|sum", "mean",
     "of the consistency term over features", 0, 0, 0},

    {"augment", OPTION_CHOICE, AT(augment), NAMES_OF(EACH_AUGMENTATION), "none",
     "augmentation of D's input", 0, 0, 0},
    {"da-policy", OPTION_CHOICES, AT(da_policy), "color|translation|cutout", "color,translation,cutout",
     "DiffAugment's operations, as a list with commas", 0, 0, 0},
    {"ada-p", OPTION_REAL, AT(ada_p), "X", "0", "ADA's first probability", 0, 100, 0},
    {"ada-target", OPTION_REAL, AT(ada_target), "X", "0.6",
     "ADA's target for r; with ada-linear, the last probability", 0, 1, 0},
    {"ada-images", OPTION_REAL, AT(ada_images), "X", "500000",
     "real images in which ADA's probability can move by 1", 1, 1e15, 0},
    {"ada-horizon", OPTION_INTEGER, AT(ada_horizon), "N", "0",
     "iterations over which ada-linear rises; in a new run, 0 means --iters", 0, MAX_ITERATIONS, 0},
    {"lecam", OPTION_REAL, AT(lecam), "X", "0", "weight of the LeCam term", 0, 1e9, 0},
    {"lecam-decay", OPTION_REAL, AT(lecam_decay), "X", "0.9", "decay of LeCam's anchors", 0, 0.999999, 0},
    {"lecam-start", OPTION_INTEGER, AT(lecam_start), "N", "1000",
     "iterations before the LeCam term begins", 0, MAX_ITERATIONS, 0},
    {"r1", OPTION_REAL, AT(r1), "X", "0", "weight of the R1 penalty, gamma", 0, 1e9, 0},
    {"r1-every", OPTION_INTEGER, AT(r1_every), "N", "16", "iterations between R1 steps", 1, 1e6, 0},
    {"path-length", OPTION_REAL, AT(path_length), "X", "0",
     "stylegan2: weight of the path-length penalty", 0, 1e9, 0},
    {"path-every", OPTION_INTEGER, AT(path_every), "N", "4",
     "iterations between path-length steps", 1, 1e6, 0},
    {0},
};
// clang-format on

bool settings_apply_over(const OptionGroup *groups, Settings *settings, const char *const *list,
                         Error *error) {
    if (options_given(list, "ema-decay"))
        settings->ema_half_life = 0;
    return options_apply(groups, list, error);
}

/* As many parts as keep them to about `rows` images, and still divide the batch. */
static long parts_for(long batch, long rows) {
    long parts = divide_up(batch, rows);
    while (batch % parts != 0)
        parts--;
    return parts;
}

bool settings_choose(const OptionGroup *groups, Settings *settings, const char *const *defaults,
                     const char *const *options, Error *error) {
    const Architecture *shape = &settings->architecture;
    options_reset(groups);
    if (!options_apply(groups, defaults, error) || !options_apply(groups, options, error))
        return false;
    const Model *model = model_of(shape); /* now that it is known, start again */
    options_reset(groups);
    if (!settings_apply_over(groups, settings, model->defaults, error) ||
        !settings_apply_over(groups, settings, defaults, error))
        return false;
    long part_rows = settings->batch / settings->accumulate;
    if (!settings_apply_over(groups, settings, options, error))
        return false;
    if (settings->accumulate > 1 && !options_given(options, "accumulate"))
        settings->accumulate = parts_for(settings->batch, part_rows);
    Range *noisy = &settings->noise_blocks;
    long blocks = model->blocks(shape);
    if (!options_given(options, "noise-blocks"))
        *noisy = (Range){max_long(noisy->first + blocks - noisy->last, 1), blocks};
    return true;
}

bool settings_check(const Settings *settings, Error *error) {
    const Model *model = model_of(&settings->architecture);
    if (!model->check(&settings->architecture, error))
        return false;
    if (settings->batch % settings->accumulate != 0)
        return FAIL_INPUT(error, "accumulate is %ld, which does not divide the batch, %ld",
                          settings->accumulate, settings->batch);
    if (settings->path_length > 0 && !model->style_based)
        return FAIL_INPUT(error, "path-length needs a generator with styles, such as stylegan2's");
    int blocks = model->blocks(&settings->architecture);
    Range noisy = settings->noise_blocks;
    if (noisy.last > blocks)
        return FAIL_INPUT(error, "noise-blocks is %ld-%ld, but this discriminator has %d blocks",
                          noisy.first, noisy.last, blocks);
    if (settings->beta > settings->beta_max)
        return FAIL_INPUT(error, "beta is %g, which is above beta-max, %g", settings->beta,
                          settings->beta_max);
    return true;
}
