/* What fixes the shapes and first values of a pair of networks. */
#ifndef MODELS_ARCHITECTURE_H
#define MODELS_ARCHITECTURE_H

#define ACTIVATION_NAMES "relu|softplus"
enum { ACTIVATION_RELU, ACTIVATION_SOFTPLUS };

#define WEIGHT_NAMES "n02|ortho"
enum { WEIGHTS_N02, WEIGHTS_ORTHO };

typedef struct {
    int model; /* an index into EACH_MODEL */
    long size, width, classes, latent_dim;

    /* BigGAN and OmniGAN */
    int activation; /* D's */
    int weights;    /* how they begin */
    long embed_dim, attention;
    double spectral_epsilon;

    /* StyleGAN2 */
    long mapping_layers, channel_base, std_group;
    double mixing;
} Architecture;

#endif
