#include "oracle/fixture.h"

/* All different, so that swapped axes show. */
enum { IMAGES = 2, HEIGHT = 4, WIDTH = 6 };

void fixture_open(Fixture *fixture, const Settings *settings, Tape *tape, const TensorSet *file) {
    tape_reset(tape);
    *fixture =
        (Fixture){.settings = settings,
                  .tape = tape,
                  .draws = {.given = file, .generate = !file, .seed = settings->seed, .scope = ""}};
    fixture->g = network_new(tape, &fixture->state, "G", &settings->architecture, MODE_TRAINING);
    fixture->g.draws = &fixture->draws;
    fixture->d = network_new(tape, &fixture->state, "D", &settings->architecture, MODE_TRAINING);
    fixture->g.origin = fixture->d.origin = (Origin){.file = file, .seed = settings->seed};
}

void fixture_close(Fixture *fixture) {
    tensor_set_free(&fixture->state);
}

static void add_parameters(Fixture *fixture, const Network *net) {
    for (long i = net->parameters.count - 1; i >= 0; i--) /* from the result backwards */
        node_list_add(&fixture->variables, net->parameters.names[i], net->parameters.nodes[i]);
}

Node *fixture_record(Fixture *fixture, const Piece *piece) {
    Node *y = piece->record(fixture);
    add_parameters(fixture, &fixture->g);
    add_parameters(fixture, &fixture->d);
    return y->shape.rank == 4 ? op_channels_first(y) : y;
}

static Shape shape_in_case(const Fixture *fixture, const char *name, Shape shape) {
    const TensorSet *file = fixture->draws.given;
    const Tensor *given =
        file ? tensor_set_find(file, tape_format(fixture->tape, "in.%s", name)) : nullptr;
    return given && given->shape.rank == shape.rank ? given->shape : shape;
}

Node *fixture_input(Fixture *fixture, const char *name, Shape shape) {
    Node *node =
        draw_normal(&fixture->draws, fixture->tape, name, shape_in_case(fixture, name, shape));
    return node_list_add(&fixture->variables, name, node);
}

Node *fixture_images(Fixture *fixture, long channels) {
    return op_channels_last(fixture_input(fixture, "x", SHAPE(IMAGES, channels, HEIGHT, WIDTH)));
}

Node *fixture_square_images(Fixture *fixture, long channels, long side) {
    return op_channels_last(fixture_input(fixture, "x", SHAPE(IMAGES, channels, side, side)));
}

Node *fixture_labels(Fixture *fixture, const Node *x) {
    long rows = (x ? x->shape : shape_in_case(fixture, "label", SHAPE(IMAGES))).dim[0];
    return draw_labels(&fixture->draws, fixture->tape, "label", rows,
                       fixture->settings->architecture.classes);
}

double fixture_beta(Fixture *fixture) {
    const TensorSet *file = fixture->draws.given;
    if (!file || tape_failed(fixture->tape))
        return fixture->settings->beta;
    const Tensor *beta = tensor_set_require(file, "beta", SCALAR, &fixture->tape->error);
    return beta ? tensor_get(beta, 0) : 0;
}
