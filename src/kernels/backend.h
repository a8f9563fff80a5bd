/* The builds of the kernels, and the choice among them at run time. */
#ifndef KERNELS_BACKEND_H
#define KERNELS_BACKEND_H

#include "base/error.h"
#include "base/tensor.h"
#include "kernels/kernels.h"

typedef struct {
    const char *name;
    Dtype dtype;
    bool tuned; /* its convolutions take any Source, and can pass their rows on */
    bool (*runs_here)(void);
    const Kernels *kernels;
} Backend;

/* Every build, the plain ones first, then from slowest to fastest. Null past the last. */
const Backend *backend_at(int index);

/* `kernels` is "plain", an instruction set, or "auto": the fastest that this CPU runs. */
const Backend *backend_choose(Dtype dtype, const char *kernels, Error *error);

#endif
