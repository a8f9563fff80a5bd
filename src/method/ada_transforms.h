/* ADA's `bgc` pipeline (Karras et al., 2020): blitting, geometry and colour. */
#ifndef METHOD_ADA_TRANSFORMS_H
#define METHOD_ADA_TRANSFORMS_H

#include "models/draws.h"

/* Each of the 13 transforms acts on each image with probability p. */
Node *ada_transform(const Draws *draws, double p, Node *images);

#endif
