/* A step's inputs and random draws, by name. Training generates them and `replay` reads them from a
 * case, so both run the same step.
 *
 * A named tensor has rows for the whole batch, or for the fakes and then the reals. A pass takes
 * the rows of its own part and rank, and `rows` or `shape` below count only those. */
#ifndef MODELS_DRAWS_H
#define MODELS_DRAWS_H

#include "autograd/tape.h"
#include "base/tensor_set.h"

/* The draw "z" is the tensor "in.<scope>z". */
typedef struct {
    const TensorSet *given;
    bool generate; /* what `given` lacks, from seed, iteration and name; row n does not depend on
                      the number of rows */
    long seed, iteration;
    const char *scope; /* "" for a lone step; "d1.", "g." and so on within an iteration */
    TensorSet *used;   /* if not null, gets every draw, whole */
    long part, parts;  /* of the batch, when gradients accumulate; 0 parts means 1 */
    bool unfilled; /* normals and images get memory but no values: to plan a step, not to run it */
} Draws;

Node *draw_normal(const Draws *draws, Tape *tape, const char *name, Shape shape);

/* Uniform classes, as one-hot rows. */
Node *draw_labels(const Draws *draws, Tape *tape, const char *name, long rows, long classes);

/* N x 3 x H x W in `given`, and N x H x W x 3 on the tape. Generated, it is uniform in (-1, 1). */
Node *draw_images(const Draws *draws, Tape *tape, const char *name, long rows, long size);

/* The next two give numbers to take decisions by while recording, or null if the tape has failed.
 * DRAW_UNIFORM is in [0, 1). */
typedef enum { DRAW_NORMAL, DRAW_UNIFORM, DRAW_PIXELS, DRAW_CLASSES } Distribution;

/* A row for each image of the pass, on all ranks: node_share(images).total x columns. */
const double *draw_for_images(const Draws *draws, const Node *images, const char *name,
                              Distribution distribution, long columns);

/* `count` uniform numbers that serve the whole batch. */
const double *draw_for_batch(const Draws *draws, Tape *tape, const char *name, long count);

/* The one-hot rows for a tensor of class numbers. */
Node *one_hot(Tape *tape, const Tensor *labels, long classes);

#endif
