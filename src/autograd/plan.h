/* Before a run: which nodes are needed, which fuse into their readers, and where values live. */
#ifndef AUTOGRAD_PLAN_H
#define AUTOGRAD_PLAN_H

#include "autograd/tape.h"
#include "base/memory.h"

typedef struct {
    size_t values; /* bytes; a stored node's value starts at its plan.offset */
    ScratchSize scratch;
} Plan;

/* Fills each node's `plan`. */
Plan plan_run(Tape *tape);

/* Never 0, so that the workspace has an address. */
static inline size_t plan_bytes(Plan plan, int threads) {
    return CACHE_LINE + plan.values + plan.scratch.shared + threads * plan.scratch.per_thread;
}

#endif
