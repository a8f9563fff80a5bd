/* StyleGAN2's layers. `name` is the layer's path in stylegan2-ada-pytorch's state_dict. Weights are
 * stored at unit scale, and scaled as they are used: the equalised learning rate. */
#ifndef MODELS_STYLE_LAYERS_H
#define MODELS_STYLE_LAYERS_H

#include "models/network.h"

/* Resampling is by the filter 1 3 3 1, normalised to keep the image's level. */
ConvForm style_conv_form(int kernel, Resample resample, double gain);
Node *style_downsample(Node *x);
Node *style_upsample(Node *x);

/* gain * leaky ReLU of (x * scale). `scale` may be null. */
Node *style_activate(Node *x, Node *scale, double gain);

/* The effective weight and bias are the stored ones times `rate`. */
Node *style_dense(Network *net, const char *name, Node *x, long outputs, double rate);

Node *style_conv(Network *net, const char *name, Node *x, long outputs, int kernel,
                 Resample resample);

/* A discriminator block's skip path: downsampling, then a 1 x 1 convolution with no bias. */
Node *style_skip(Network *net, const char *name, Node *x, long outputs, double gain);

/* A modulated 3 x 3 convolution, noise, bias and activation. The noise is the draw
 * "pixel_noise.<draw>", or without draws, the layer's fixed image. */
Node *style_synthesis(Network *net, const char *name, const char *draw, Node *x, Node *w,
                      long outputs, Resample resample);

Node *style_to_rgb(Network *net, const char *name, Node *x, Node *w);

/* x with one more channel: its group's standard deviation, averaged over pixels and channels. */
Node *style_minibatch_deviation(Node *x, long largest_group);

#endif
