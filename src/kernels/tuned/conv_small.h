/* The tuned convolution for a few small images with many channels, where the transformed weights
 * would outweigh all else. The images are transformed once, and each task takes one panel of
 * outputs, transforming its weights as it uses them, so that they never leave the cache. */
#ifndef KERNELS_TUNED_CONV_SMALL_H
#define KERNELS_TUNED_CONV_SMALL_H

#include "kernels/common/variant.h"

/* This depends only on the shapes, as the order of summation must. */
bool OWN(conv_is_small)(const Conv *conv);

ScratchSize OWN(small_conv_scratch)(const Conv *conv);
void OWN(small_conv)(const Workers *workers, const Conv *conv);

#endif
