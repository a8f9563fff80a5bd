/* What the training step needs of a pair of networks. */
#ifndef MODELS_MODEL_H
#define MODELS_MODEL_H

#include "models/network.h"

/* The table of models: the name for --model, and the Model that its file defines. */
#define EACH_MODEL(X)                                                                              \
    X("biggan", BIGGAN)                                                                            \
    X("omnigan", OMNIGAN)                                                                          \
    X("stylegan2", STYLEGAN2)

/* The convolutions of a residual block of D, after each of which noise may come. */
#define SITE_NAMES "c1|c2|cs"
typedef enum { SITE_C1, SITE_C2, SITE_CS } Site;

typedef struct Noise Noise;
struct Noise {
    /* The rows x channels multiplier at a site of a block (from 1), or null for none. With k times
     * as many rows as there are images, each image goes on as k neighbouring branches. */
    Node *(*multiplier)(const Noise *noise, int block, Site site, long channels);
};

/* For a model that folds the multiplier into an op_affine of its own. */
static inline Node *noise_at(const Noise *noise, int block, Site site, long channels) {
    return noise ? noise->multiplier(noise, block, site, channels) : nullptr;
}

/* The images x, times the site's multiplier if it has one. */
static inline Node *with_noise(Node *x, const Noise *noise, int block, Site site) {
    return op_affine(x, noise_at(noise, block, site, x->shape.dim[3]), nullptr, NO_ACTIVATION);
}

typedef enum { LOSS_HINGE, LOSS_OMNI, LOSS_LOGISTIC } LossKind;

typedef struct {
    LossKind loss;
    /* As in StyleGAN2: G fills Network.styles and steps before D, the averaged generator copies its
     * buffers, and D's head looks across the batch. */
    bool style_based;
    /* The options in which its authors differ from the fallbacks, or null. */
    const char *const *defaults;
    /* Fails for a shape that it cannot build. */
    bool (*check)(const Architecture *shape, Error *error);
    int (*blocks)(const Architecture *shape); /* in D */
    /* z is N x latent_dim and labels are one-hot. Black is -1 and white 1; pixels may lie beyond.
     */
    Node *(*generate)(Network *net, Node *z, Node *labels);
    /* D without its head: a row for each image and branch. `noise` may be null. */
    Node *(*features)(Network *net, Node *images, const Noise *noise);
    /* A score for each row; for LOSS_OMNI, classes + 2 logits. */
    Node *(*head)(Network *net, Node *features, Node *labels);
} Model;

#define DECLARE_MODEL(name, model) extern const Model model;
EACH_MODEL(DECLARE_MODEL)

const Model *model_of(const Architecture *shape);

/* D(x), from what a head gives. */
Node *model_score(Node *logits);

#endif
