/* Inception-v3, version 2015-12-05, as a list of layers that pass images between a few buffers. */
#ifndef METRICS_INCEPTION_LAYERS_H
#define METRICS_INCEPTION_LAYERS_H

#include "kernels/inference.h"

enum { INCEPTION_BUFFERS = 4, MAX_INCEPTION_LAYERS = 112, LAYER_NAME_SIZE = 48 };

typedef enum { LAYER_CONV, LAYER_MAX_POOL, LAYER_AVERAGE_POOL } LayerKind;

typedef struct {
    LayerKind kind;
    char name[LAYER_NAME_SIZE]; /* how the names of a convolution's tensors begin */
    FrozenLayer frozen;         /* for one image, and without its pointers */
    int from, to;               /* buffers; the input is in buffer 0 */
    long channel;               /* where its result begins in a pixel of `to` */
} InceptionLayer;

/* The layers up to the first module with `dims` channels, whose means are the features. Gives their
 * number. */
long inception_layers(long dims, InceptionLayer layers[MAX_INCEPTION_LAYERS]);

#endif
