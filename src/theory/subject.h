/* What the equations are about: a network with multiplicative noise z, and its inputs. */
#ifndef THEORY_SUBJECT_H
#define THEORY_SUBJECT_H

#include "autograd/ops.h"
#include "base/random.h"
#include "theory/estimate.h"

typedef struct {
    Tensor values;      /* a row for each input. U8 holds pixels, which become [-1, 1] */
    const long *labels; /* or null */
    long first;         /* where these begin in the whole set */
} Points;

static inline long points_count(Points points) {
    return points.values.shape.dim[0];
}

/* At most `count` of them, from `first` on. */
Points points_part(Points points, long first, long count);

Node *points_record(Tape *tape, Points points);

Tensor matrix_tensor(const char *name, nicegan_matrix matrix);

/* Refuses a matrix that is empty, is not finite or has another number of columns. */
bool matrix_check(const char *name, nicegan_matrix matrix, long columns, Error *error);

/* How the network depends on z. */
typedef enum { SMOOTH, QUADRATIC, KINKED } Smoothness;

typedef struct {
    Tensor weight; /* F64: outputs x inputs, or for a convolution outputs x inputs x k x k */
    long side;     /* of a convolution's input */
} Layer;

enum { MAX_LAYERS = 64 };

typedef struct Subject Subject;
struct Subject {
    /* For rows x multipliers z, gives rows x (1 + features): the score h, then the features f.
     * With k times as many rows as points, each point has k neighbouring rows. */
    Node *(*record)(const Subject *subject, Points points, Node *z);
    long multipliers, features;
    Smoothness smoothness;
    Tape *tape;       /* F64 */
    Tape *fast_tape;  /* for work that needs no more than F32; it may be `tape` */
    long batch;       /* rows in one run */
    long draws, seed; /* draws, or most nodes of a quadrature, for one expectation at one point */

    Points seen, unseen, fake;
    Layer layers[MAX_LAYERS]; /* the last is the head, with a row for each class */
    long layer_count;
};

/* A stream that no other purpose or point shares. Callers may add up to 2^32 to its step. */
RandomStream subject_stream(const Subject *subject, Points point, const char *purpose);

/* Any may be null. */
typedef struct {
    double *scores;
    double *slopes;   /* |dh/dz| */
    double *features; /* points x features */
} Readings;

/* One pass over the points, each with its own draw of noise of deviation beta. */
bool subject_read(const Subject *subject, Tape *tape, Points points, double beta, Readings readings,
                  Error *error);

#endif
