/* One pass of one network over the tape. A layer asks for its tensors by name as it records itself,
 * so a model is written once, and the same code declares, loads and runs it. */
#ifndef MODELS_NETWORK_H
#define MODELS_NETWORK_H

#include "autograd/node_list.h"
#include "autograd/ops.h"
#include "models/architecture.h"
#include "models/draws.h"
#include "models/init.h"

typedef enum {
    MODE_TRAINING,  /* batch statistics; all buffers advance */
    MODE_GATHERING, /* batch statistics; only the stored statistics advance */
    MODE_SAMPLING   /* stored statistics; nothing advances */
} Mode;

/* Where a tensor that the state lacks comes from: `file`, or if that is null, its first value. */
typedef struct {
    const TensorSet *file;
    long seed;
} Origin;

typedef struct {
    Tape *tape;
    TensorSet *state;
    const char *name; /* "G", "D", "G_ema" or "": how its tensors' names begin */
    const Architecture *shape;
    Mode mode;
    double momentum; /* the batch's share in the stored statistics */
    Origin origin;
    const Draws *draws; /* for G's own noise and style mixing; if null, fixed noise and no mixing */
    double truncation;  /* below 1, G's images are more typical */

    NodeList parameters;
    NodeList styles;  /* a style-based G's w, for each slot */
    NodeList updates; /* buffers' new values, which network_commit stores */
    NodeList outputs; /* values for a port to compare, in order of execution */
} Network;

Network network_new(Tape *tape, TensorSet *state, const char *name, const Architecture *shape,
                    Mode mode);

/* Names the nodes that follow, for timings. */
void network_begin_layer(Network *net, const char *layer);

/* The tensor "<network>.<layer>.<part>". */
Node *network_parameter(Network *net, const char *layer, const char *part, Shape shape, Init init);
Node *network_buffer(Network *net, const char *layer, const char *part, Shape shape, Init init);
void network_update(Network *net, const char *layer, const char *part, Node *value);

/* Moves a buffer to (1 - share) * itself + share * value, and returns that. */
Node *network_running_mean(Network *net, const char *layer, const char *part, Node *buffer,
                           double share, Node *value);

/* Reports x as "<network>.<name>", and returns it. */
Node *network_output(Network *net, const char *name, Node *x);

/* After a run that kept `updates`. */
void network_commit(const Network *net);

#endif
