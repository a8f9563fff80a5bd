#include "theory/discriminator.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "method/nice.h"

enum { BATCH = 32, DRAWS = 64, PRECISIONS = 2 };

typedef struct {
    Noise noise;
    const Settings *settings;
    Node *z;
    long *used;
} GivenNoise;

static Node *multiplier(const Noise *base, int block, Site site, long channels) {
    const GivenNoise *given = (const GivenNoise *)base;
    if (!nice_is_site(given->settings, block, site))
        return nullptr;
    *given->used += channels;
    return op_slice(given->z, 1, *given->used - channels, channels);
}

static Network network_on(const Discriminator *d, Tape *tape) {
    Network net = network_new(tape, &d->states[tape->backend->dtype == DTYPE_F32], "D",
                              &d->settings.architecture, MODE_SAMPLING);
    net.origin = d->origin;
    return net;
}

static Node *record(const Subject *subject, Points points, Node *z) {
    const Discriminator *d = (const Discriminator *)subject;
    const Architecture *shape = &d->settings.architecture;
    Network net = network_on(d, z->tape);
    GivenNoise given = {{multiplier}, &d->settings, z, &(long){}};
    Node *images = op_channels_last(points_record(z->tape, points));
    Node *f = model_of(shape)->features(&net, images, &given.noise);
    Tensor labels = {"labels", DTYPE_I64, SHAPE(points_count(points)), (void *)points.labels};
    Node *h =
        model_score(model_of(shape)->head(&net, f, one_hot(z->tape, &labels, shape->classes)));
    return op_concat(op_reshape(h, SHAPE(z->shape.dim[0], 1)), f, 1);
}

/* The score is linear in the features, so the head's row for a class is a gradient. */
static Node *record_head(Network *net, const Architecture *shape, long features) {
    long *classes = tape_take(net->tape, shape->classes, sizeof(long));
    for (long i = 0; classes && i < shape->classes; i++)
        classes[i] = i;
    Tensor labels = {"classes", DTYPE_I64, SHAPE(shape->classes), classes};
    Node *f = tape_constant(net->tape, SHAPE(shape->classes, features), 0), *head = nullptr;
    Node *scores =
        model_score(model_of(shape)->head(net, f, one_hot(net->tape, &labels, shape->classes)));
    tape_grad(op_sum(scores, 0), &f, 1, &head);
    return head;
}

static bool add_layer(Discriminator *d, const char *name, const Node *weight, long side,
                      Error *error) {
    if (d->subject.layer_count == MAX_LAYERS)
        return FAIL_INPUT(error, "the discriminator has more than %d layers", MAX_LAYERS);
    Tensor values = node_tensor(weight);
    const Tensor *copy = tensor_set_add_copy(&d->weights, name, &values, error);
    if (copy)
        d->subject.layers[d->subject.layer_count++] = (Layer){*copy, side};
    return copy != nullptr;
}

static bool is_convolution(const Node *node) {
    return strcmp(node->op->name, "conv") == 0;
}

/* Records a pass, to find the convolutions on the tape. */
static bool survey(Discriminator *d, Tape *tape, Error *error) {
    const Architecture *shape = &d->settings.architecture;
    tape_reset(tape);
    Network net = network_on(d, tape);
    Node *image = tape_input(tape, SHAPE(1, shape->size, shape->size, 3));
    d->subject.features = model_of(shape)->features(&net, image, nullptr)->shape.dim[1];
    Node *head = tape_keep(record_head(&net, shape, d->subject.features));
    for (long i = 0; i < tape->count; i++)
        if (is_convolution(tape->nodes[i]))
            tape_keep(tape->nodes[i]->in[1]);
    bool done = tape_run(tape, error);
    for (long i = 0; done && i < tape->count; i++) {
        const Node *node = tape->nodes[i];
        if (is_convolution(node))
            done = add_layer(d, node->layer, node->in[1], node->in[0]->shape.dim[1], error);
    }
    return done && add_layer(d, "head", head, 0, error);
}

bool discriminator_open(Discriminator *d, const Settings *settings, const TensorSet *file,
                        Tape *tape, Tape *fast_tape, Error *error) {
    bool smooth = settings->architecture.activation == ACTIVATION_SOFTPLUS;
    *d = (Discriminator){.subject = {.record = record,
                                     .smoothness = smooth ? SMOOTH : KINKED,
                                     .tape = tape,
                                     .fast_tape = fast_tape,
                                     .batch = BATCH,
                                     .draws = DRAWS},
                         .settings = *settings,
                         .origin = {.file = file, .seed = settings->seed},
                         .states = memory_new(PRECISIONS, sizeof(TensorSet), error)};
    if (model_of(&settings->architecture)->style_based || settings->architecture.attention)
        return FAIL_INPUT(error, "the equations need a chain of layers with a linear head, which "
                                 "stylegan2 and attention are not");
    if (!d->states)
        return false;
    Network net = network_on(d, tape);
    return nice_count_multipliers(settings, &net, &d->subject.multipliers, error) &&
           survey(d, tape, error);
}

void discriminator_close(Discriminator *d) {
    for (int i = 0; d->states && i < PRECISIONS; i++)
        tensor_set_free(&d->states[i]);
    free(d->states);
    tensor_set_free(&d->weights);
}
