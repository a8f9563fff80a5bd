/* BigGAN's parts, for OmniGAN and for checks. */
#ifndef MODELS_BIGGAN_H
#define MODELS_BIGGAN_H

#include "models/layers.h"
#include "models/model.h"

bool biggan_check(const Architecture *shape, Error *error);
int biggan_blocks(const Architecture *shape);
Node *biggan_generate(Network *net, Node *z, Node *labels);
Node *biggan_features(Network *net, Node *x, const Noise *noise);

/* Single blocks, numbered from 1. */
Node *biggan_generator_block(Network *net, int block, Node *x, Condition condition);
Node *biggan_discriminator_block(Network *net, int block, Node *x, const Noise *noise);

#endif
