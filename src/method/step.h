/* The one training step, and the iteration made of it. `train` and `replay` both run these. */
#ifndef METHOD_STEP_H
#define METHOD_STEP_H

#include "method/objective.h"

/* Lets a caller take more from a step than its losses. It sees each part of the batch. */
typedef struct Observer Observer;
struct Observer {
    /* Before the run, unless null: may record and keep nodes. `grads`, the whole step's, is null
     * until the last part. */
    void (*prepare)(Observer *observer, const Objective *step, const NodeList *grads,
                    const Draws *draws);
    /* After the run and the update of the state. */
    bool (*collect)(Observer *observer, const Objective *step, Error *error);
};

typedef struct {
    double adversarial, consistency, r;
} StepResult;

typedef struct {
    size_t state, workspace, inputs; /* bytes; the last two are the largest step's */
    double multiplies; /* in the convolutions of a mean iteration, on this rank's kernels */
} Cost;

static inline size_t cost_bytes(Cost cost) {
    return cost.state + cost.workspace + cost.inputs;
}

/* Found by recording the steps, with noise on. It runs nothing. */
bool iteration_cost(Gan *gan, Cost *cost, Error *error);

/* Takes the memory that the largest step will need, or fails if that, the state and `other_bytes`
 * are more than the machine has. */
bool step_reserve(Gan *gan, size_t other_bytes, Error *error);

/* Updates the trained network's parameters, and the buffers. If a loss, gradient or buffer is not
 * finite it fails, naming that tensor, before it changes the state. `observer` may be null. */
bool step_run(Gan *gan, StepKind kind, const Draws *draws, Observer *observer, StepResult *result,
              Error *error);

typedef struct {
    StepResult d, g; /* d is the mean over the D steps */
} IterationResult;

/* The schedule's steps, the controllers and the averaged generator. */
bool iteration_run(Gan *gan, Draws draws, Observer *observer, IterationResult *result,
                   Error *error);

#endif
