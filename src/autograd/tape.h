/* The tape: a list of nodes, each made by one op from earlier nodes.
 *
 * Recording computes nothing. tape_grad records more nodes, with the same ops, so a gradient can
 * be differentiated again, to any order. tape_run then computes what the kept nodes need, and
 * reuses each buffer as soon as its last reader has run.
 *
 * The first failure sticks: later ops return a placeholder, and tape_run reports the cause. */
#ifndef AUTOGRAD_TAPE_H
#define AUTOGRAD_TAPE_H

#include "base/arena.h"
#include "base/group.h"
#include "base/tensor.h"
#include "kernels/backend.h"

typedef struct Tape Tape;
typedef struct Node Node;

enum { MAX_INPUTS = 4 };

/* How a node's work can be done within its reader's, with no buffer between them. */
typedef enum {
    FUSE_NEVER,
    FUSE_AS_SOURCE = 1,       /* computed row by row, by each reader */
    FUSE_INTO_GRAD = 2,       /* hands its rows to its only reader, an affine_grad */
    FUSE_INTO_SUM = 4,        /* likewise, an add */
    FUSE_INTO_AFFINE_SUM = 8, /* likewise, an affine that is fused into an add */
    FUSE_ANY = 15
} Fusion;

/* y = addend + a fused node's value, which first goes `through` an affine unless that is null. */
typedef struct {
    const Source *addend, *through;
    void *y;
} Sum;

typedef struct {
    const char *name;
    /* Null for a leaf, and for a view of its input's memory. */
    void (*forward)(const Kernels *kernels, const Workers *workers, const Node *node);
    /* Given the node's gradient g, records grads[i] for each wanted input; one left null is zero.
     * null for an op that gradients do not pass. */
    void (*backward)(Node *node, Node *g, const bool *wanted, Node **grads);
    ScratchSize (*scratch)(const Kernels *kernels, const Node *node);
    Fusion offers;
    Source (*source)(const Node *node); /* what it computes, if it offers FUSE_AS_SOURCE */
    void (*forward_sum)(const Kernels *kernels, const Workers *workers, const Node *node, Sum sum);
    Fusion accepts[MAX_INPUTS];
    double (*multiplies)(const Node *node); /* for benchmarks; null if few */
} Op;

struct Node {
    Tape *tape;
    const Op *op;
    long index;
    Node *in[MAX_INPUTS]; /* unused and optional ones are null */
    Shape shape;
    union {
        struct {
            double p, q;
        } map;
        struct {
            int axis;
            long first;
        } part;
        struct {
            bool transpose_a, transpose_b;
        } matmul;
        struct {
            double slope;
            long x_rows;
            bool with_sums;
        } affine;
        struct {
            double gain;
            bool smooth;
        } resample;
        ConvForm conv;
        const void *details; /* anything larger, in the tape's memory */
    };
    long view_offset; /* elements */
    void *data;       /* of a leaf; of a kept node after tape_run */
    bool kept;
    const char *layer; /* for timings */
    double seconds;

    struct {
        bool needed, stored;
        Fusion accepted, fused; /* by all of its readers; as planned */
        long readers, last_read;
        size_t offset;
    } plan;
};

/* Of a batch of `total` rows, this rank holds `count`, from `first` on. {0} is all of any batch. */
typedef struct {
    long first, count, total;
} Share;

struct Tape {
    const Backend *backend;
    Workers workers;
    Share share;
    Group group;  /* those who hold the other shares */
    Node **nodes; /* `capacity` entries, then twice as many for the planner's lists */
    long count, capacity;
    const char *layer;  /* given to new nodes */
    Arena arena;        /* nodes and constants */
    size_t input_bytes; /* of the leaves in the arena */
    char *workspace;    /* values and scratch; it only ever grows */
    size_t workspace_size;
    Error error;
    Node placeholder;
};

Tape *tape_new(const Backend *backend, int threads, Error *error);
void tape_free(Tape *tape);

/* Forgets the nodes and any failure, and keeps the memory. */
void tape_reset(Tape *tape);

/* Until the next reset, `group` shares a batch of `rows`. Gives the number that this rank holds. */
long tape_share_batch(Tape *tape, Group group, long rows);

/* The share of the batch that x's rows belong to. They may be several such shares, end to end. */
Share node_share(const Node *x);

static inline bool tape_failed(const Tape *tape) {
    return tape->error.status != NICEGAN_OK;
}

/* False, with the cause, if the tape has failed. */
bool tape_check(const Tape *tape, Error *error);

/* A leaf that reads `tensor`, which has the tape's dtype, in place. */
Node *tape_borrow(Tape *tape, const Tensor *tensor);

/* A leaf with uninitialised memory of its own, to be filled through node_tensor if not failed. */
Node *tape_input(Tape *tape, Shape shape);

/* A leaf that holds a copy of `tensor`, of any dtype. */
Node *tape_copy(Tape *tape, const Tensor *tensor);

Node *tape_constant(Tape *tape, Shape shape, double value);

/* Asks tape_run for this node's value, which lasts until the next run or reset. */
Node *tape_keep(Node *node);

/* Records grads[i] = d y / d wrt[i], for a y of one element. */
void tape_grad(Node *y, Node *const *wrt, long count, Node **grads);

/* Computes the kept nodes from the leaves' present values. It holds OpenBLAS to one thread. */
bool tape_run(Tape *tape, Error *error);

/* Grows the workspace ahead of the runs that will need it. */
bool tape_reserve(Tape *tape, size_t bytes, Error *error);

/* Makes each op_detach a leaf with its present value, so that finite differences hold still what
 * gradients do. */
bool tape_hold_detached(Tape *tape, Error *error);

Tensor node_tensor(const Node *node);
double node_scalar(const Node *node);

/* Zeroed memory that lasts until the next reset, or null and a failed tape. */
void *tape_take(Tape *tape, long count, size_t size);

/* Likewise for text, but "" on failure. */
[[gnu::format(printf, 2, 3)]]
const char *tape_format(Tape *tape, const char *format, ...);

/* For ops: appends a copy of `node`. `fits` is the op's shape rule. */
Node *tape_record(Tape *tape, bool fits, Node node);

#endif
