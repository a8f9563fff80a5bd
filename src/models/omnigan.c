/* OmniGAN: BigGAN with a head that classifies. The label is no input of D, only of the loss. */
#include "models/biggan.h"

/* A logit for each class, then for "real" and for "fake". */
static Node *head(Network *net, Node *f, [[maybe_unused]] Node *labels) {
    return layer_linear(net, "linear", f, net->shape->classes + 2);
}

static const char *const DEFAULTS[] = {"weight-decay-d", "0.0001", "weight-decay-g", "0.001",
                                       nullptr};

const Model OMNIGAN = {.loss = LOSS_OMNI,
                       .defaults = DEFAULTS,
                       .check = biggan_check,
                       .blocks = biggan_blocks,
                       .generate = biggan_generate,
                       .features = biggan_features,
                       .head = head};
