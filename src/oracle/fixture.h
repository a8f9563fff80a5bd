/* A piece is one op, layer or block on its own. A fixture gives it inputs and parameters: a case's,
 * for `replay`, or random ones, for `gradcheck`. */
#ifndef ORACLE_FIXTURE_H
#define ORACLE_FIXTURE_H

#include "method/settings.h"
#include "models/draws.h"

typedef struct {
    const Settings *settings;
    Tape *tape;
    Draws draws;
    TensorSet state;
    Network g, d;
    NodeList variables; /* what has a gradient: inputs, then parameters */
} Fixture;

typedef struct {
    const char *name;
    Node *(*record)(Fixture *fixture);
} Piece;

/* Resets the tape. With no `file`, everything is drawn from the settings' seed. */
void fixture_open(Fixture *fixture, const Settings *settings, Tape *tape, const TensorSet *file);
void fixture_close(Fixture *fixture);

/* The piece's result, with images as N x C x H x W. */
Node *fixture_record(Fixture *fixture, const Piece *piece);

/* For pieces: the variable "in.<name>". A case may give it another shape of the same rank. */
Node *fixture_input(Fixture *fixture, const char *name, Shape shape);

/* "in.x", as N x H x W x C on the tape. */
Node *fixture_images(Fixture *fixture, long channels);
Node *fixture_square_images(Fixture *fixture, long channels, long side);

/* "in.label", one-hot, with a row for each of x's; with no x, as many as it has. */
Node *fixture_labels(Fixture *fixture, const Node *x);

double fixture_beta(Fixture *fixture);

#endif
