/* BigGAN's layers. `name` is the layer's path in BigGAN-PyTorch's state_dict, and `labels` are
 * one-hot rows. */
#ifndef MODELS_LAYERS_H
#define MODELS_LAYERS_H

#include "models/network.h"

/* RESAMPLE_DOWN ends with a 2 x 2 average. */
ConvForm layer_conv_form(int kernel, Resample resample);

/* Spectrally normalised, with a bias. */
Node *layer_conv(Network *net, const char *name, Node *x, long outputs, int kernel,
                 Resample resample);
Node *layer_linear(Network *net, const char *name, Node *x, long outputs);

/* Spectrally normalised. */
Node *layer_embedding(Network *net, const char *name, Node *labels, long outputs);

/* An embedding with no spectral norm. */
Node *layer_table(Network *net, const char *name, Node *labels, long outputs);

Node *layer_attention(Network *net, const char *name, Node *x);

/* What a batch norm's gain and bias depend on: the class, through tables; a vector, through
 * spectrally normalised matrices; or nothing. */
typedef struct {
    Node *labels, *vector;
} Condition;

/* Batch norm, then ReLU. */
Node *layer_norm_relu(Network *net, const char *name, Node *x, Condition condition);

#endif
