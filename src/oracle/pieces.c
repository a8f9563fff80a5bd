#include "oracle/pieces.h"

#include "method/augment.h"
#include "method/losses.h"
#include "method/nice.h"
#include "models/biggan.h"
#include "models/style_layers.h"

enum { CHANNELS = 5, ROWS = 7 };

static long width(const Fixture *f) {
    return f->settings->architecture.width;
}

static Node *conv(Fixture *f, int kernel, Resample resample) {
    Node *x = fixture_images(f, CHANNELS);
    Node *weight = fixture_input(f, "weight", SHAPE(width(f), CHANNELS, kernel, kernel));
    Node *bias = fixture_input(f, "bias", SHAPE(width(f)));
    return op_conv(x, weight, bias, layer_conv_form(kernel, resample));
}

static Node *conv3x3(Fixture *f) {
    return conv(f, 3, RESAMPLE_NONE);
}

static Node *conv1x1(Fixture *f) {
    return conv(f, 1, RESAMPLE_NONE);
}

static Node *conv3x3_pool(Fixture *f) {
    return conv(f, 3, RESAMPLE_DOWN);
}

static Node *upsample_conv3x3(Fixture *f) {
    return conv(f, 3, RESAMPLE_UP);
}

static Node *avg_pool(Fixture *f) {
    return op_pool(fixture_images(f, CHANNELS), 0.25);
}

static Node *upsample(Fixture *f) {
    return op_upsample(fixture_images(f, CHANNELS), 1);
}

static Node *relu(Fixture *f) {
    return op_affine(fixture_images(f, CHANNELS), nullptr, nullptr, RELU);
}

static Node *hyperbolic_tangent(Fixture *f) {
    return op_tanh(fixture_images(f, CHANNELS));
}

static Node *softplus(Fixture *f) {
    return op_softplus(fixture_images(f, CHANNELS));
}

static Node *sum_pool(Fixture *f) {
    return op_pixel_sum(fixture_images(f, CHANNELS));
}

static Node *noisy_images(Fixture *f) {
    Node *x = fixture_images(f, CHANNELS);
    Node *e = draw_normal(&f->draws, f->tape, "e", SHAPE(x->shape.dim[0], x->shape.dim[3]));
    return op_affine(x, nice_multiplier(e, fixture_beta(f)), nullptr, NO_ACTIVATION);
}

static Node *consistency(Fixture *f) {
    Node *f1 = fixture_input(f, "f1", SHAPE(ROWS, CHANNELS));
    return nice_consistency(f->settings, f1, fixture_input(f, "f2", f1->shape));
}

static Node *loss_on_scores(Fixture *f, LossKind kind) {
    Node *fake = fixture_input(f, "fake", SHAPE(ROWS));
    return discriminator_loss(kind, fake, fixture_input(f, "real", SHAPE(ROWS)), nullptr);
}

static Node *hinge(Fixture *f) {
    return loss_on_scores(f, LOSS_HINGE);
}

static Node *logistic(Fixture *f) {
    return loss_on_scores(f, LOSS_LOGISTIC);
}

static Node *omni_logits(Fixture *f, const char *name) {
    return fixture_input(f, name, SHAPE(ROWS, f->settings->architecture.classes + 2));
}

static Node *omni(Fixture *f) {
    Node *fake = omni_logits(f, "fake"), *real = omni_logits(f, "real");
    return discriminator_loss(LOSS_OMNI, fake, real, fixture_labels(f, real));
}

static Node *omni_g(Fixture *f) {
    Node *fake = omni_logits(f, "fake");
    return generator_loss(LOSS_OMNI, fake, fixture_labels(f, fake));
}

static Node *spectral_conv(Fixture *f) {
    return layer_conv(&f->d, "conv", fixture_images(f, CHANNELS), width(f), 3, RESAMPLE_NONE);
}

static Node *spectral_linear(Fixture *f) {
    return layer_linear(&f->d, "linear", fixture_input(f, "x", SHAPE(ROWS, CHANNELS)), width(f));
}

static Node *spectral_embedding(Fixture *f) {
    return layer_embedding(&f->d, "embed", fixture_labels(f, nullptr), width(f));
}

static Node *batch_norm(Fixture *f) {
    return layer_norm_relu(&f->g, "bn", fixture_images(f, CHANNELS), (Condition){});
}

static Node *conditional_batch_norm(Fixture *f) {
    Node *x = fixture_images(f, CHANNELS);
    return layer_norm_relu(&f->g, "bn", x, (Condition){.labels = fixture_labels(f, x)});
}

static Node *shared_batch_norm(Fixture *f) {
    Node *x = fixture_images(f, CHANNELS);
    Node *q = fixture_input(f, "q", SHAPE(x->shape.dim[0], ROWS));
    return layer_norm_relu(&f->g, "bn", x, (Condition){.vector = q});
}

static Node *attention(Fixture *f) {
    return layer_attention(&f->d, "attention", fixture_images(f, 8));
}

static Node *g_block(Fixture *f) {
    Node *x = fixture_images(f, width(f));
    return biggan_generator_block(&f->g, 1, x, (Condition){.labels = fixture_labels(f, x)});
}

static Node *d_block(Fixture *f, int block) {
    Node *x = fixture_images(f, block == 1 ? 3 : width(f));
    AdaptiveNoise sites = adaptive_noise(f->settings, fixture_beta(f), &f->draws, f->tape,
                                         x->shape.dim[0], f->settings->reg == REG_NICE ? 2 : 1);
    return biggan_discriminator_block(&f->d, block, x, &sites.noise);
}

static Node *d_block_1(Fixture *f) {
    return d_block(f, 1);
}

static Node *d_block_2(Fixture *f) {
    return d_block(f, 2);
}

static Node *d_block_3(Fixture *f) {
    return d_block(f, 3);
}

static Node *head(Fixture *f) {
    Node *features = fixture_input(f, "f", SHAPE(ROWS, width(f)));
    return BIGGAN.head(&f->d, features, fixture_labels(f, features));
}

static Node *fir_downsample(Fixture *f) {
    return style_downsample(fixture_images(f, CHANNELS));
}

static Node *fir_upsample(Fixture *f) {
    return style_upsample(fixture_images(f, CHANNELS));
}

static Node *fir_conv(Fixture *f, Resample resample) {
    Node *x = fixture_images(f, CHANNELS);
    Node *weight = fixture_input(f, "weight", SHAPE(width(f), CHANNELS, 3, 3));
    return op_conv(x, weight, nullptr, style_conv_form(3, resample, 1));
}

static Node *conv3x3_fir_down(Fixture *f) {
    return fir_conv(f, RESAMPLE_DOWN);
}

static Node *conv3x3_fir_up(Fixture *f) {
    return fir_conv(f, RESAMPLE_UP);
}

static Node *styles_for(Fixture *f, const Node *x) {
    return fixture_input(f, "w", SHAPE(x->shape.dim[0], f->settings->architecture.latent_dim));
}

static Node *synthesis_layer(Fixture *f, Resample resample) {
    Node *x = fixture_square_images(f, CHANNELS, 4);
    return style_synthesis(&f->g, "layer", "layer", x, styles_for(f, x), width(f), resample);
}

static Node *modulated_conv(Fixture *f) {
    return synthesis_layer(f, RESAMPLE_NONE);
}

static Node *modulated_conv_up(Fixture *f) {
    return synthesis_layer(f, RESAMPLE_UP);
}

static Node *to_rgb(Fixture *f) {
    Node *x = fixture_images(f, CHANNELS);
    return style_to_rgb(&f->g, "layer", x, styles_for(f, x));
}

static Node *minibatch_std(Fixture *f) {
    Node *x = op_channels_last(fixture_input(f, "x", SHAPE(6, 2, 2, 3)));
    return style_minibatch_deviation(x, f->settings->architecture.std_group);
}

static Node *augmented(Fixture *f, const Augmentation *augmentation) {
    Node *x = fixture_square_images(f, 3, 8);
    if (tape_failed(f->tape) ||
        (augmentation->declare &&
         !augmentation->declare(f->settings, &f->state, f->draws.given, &f->tape->error)))
        return x;
    Draws draws = f->draws;
    draws.scope = "aug.fake.";
    return augmentation->apply(&(AugmentCall){f->settings, &f->state, &draws}, x);
}

static Node *diffaugment(Fixture *f) {
    return augmented(f, &DIFFAUGMENT);
}

static Node *ada(Fixture *f) {
    return augmented(f, &ADA);
}

const Piece PIECES[] = {
    {"conv3x3", conv3x3},
    {"conv1x1", conv1x1},
    {"conv3x3_pool", conv3x3_pool},
    {"upsample_conv3x3", upsample_conv3x3},
    {"avg_pool", avg_pool},
    {"upsample", upsample},
    {"relu", relu},
    {"tanh", hyperbolic_tangent},
    {"softplus", softplus},
    {"sum_pool", sum_pool},
    {"adaptive_noise", noisy_images},
    {"consistency", consistency},
    {"hinge", hinge},
    {"spectral_conv", spectral_conv},
    {"spectral_linear", spectral_linear},
    {"spectral_embedding", spectral_embedding},
    {"batch_norm", batch_norm},
    {"conditional_batch_norm", conditional_batch_norm},
    {"g_block", g_block},
    {"d_block_1", d_block_1},
    {"d_block_2", d_block_2},
    {"d_block_3", d_block_3},
    {"head", head},
    {"omni", omni},
    {"omni_g", omni_g},
    {"logistic", logistic},
    {"attention", attention},
    {"shared_batch_norm", shared_batch_norm},
    {"fir_downsample", fir_downsample},
    {"fir_upsample", fir_upsample},
    {"conv3x3_fir_down", conv3x3_fir_down},
    {"conv3x3_fir_up", conv3x3_fir_up},
    {"modulated_conv", modulated_conv},
    {"modulated_conv_up", modulated_conv_up},
    {"to_rgb", to_rgb},
    {"minibatch_std", minibatch_std},
    {"diffaugment", diffaugment},
    {"ada", ada},
    {0},
};
