/* Ops that map each N x H x W x 3 image by its own constant parameters: see kernels/warp.h.
 *
 * The parameters have an entry for each image of the pass, on all ranks, and must last until the
 * tape is reset. Take them from per_image. */
#ifndef AUTOGRAD_OPS_AUGMENT_H
#define AUTOGRAD_OPS_AUGMENT_H

#include "autograd/tape.h"
#include "kernels/warp.h"

/* node_share(x).total zeroed entries, or null if the tape has failed. The ops accept that null. */
void *per_image(const Node *x, size_t size);

Node *op_recolour(Node *x, const ColourMap *maps);
Node *op_shift(Node *x, const Shift *shifts);

/* The images are reflected as far as any of the maps reads, up to once on each side. */
Node *op_warp(Node *x, const PointMap *maps);

#endif
