/* A tensor's first value, drawn from a seed and the tensor's name. */
#ifndef MODELS_INIT_H
#define MODELS_INIT_H

#include "base/error.h"
#include "base/parallel.h"
#include "base/tensor.h"

typedef struct {
    enum { INIT_CONSTANT, INIT_NORMAL, INIT_UNIFORM, INIT_ORTHOGONAL } kind;
    double size; /* the constant, the deviation, the bound, or the gain */
} Init;

#define ZEROS ((Init){INIT_CONSTANT, 0})
#define ONES ((Init){INIT_CONSTANT, 1})
#define STANDARD_NORMAL ((Init){INIT_NORMAL, 1})

bool init_fill(Tensor *tensor, Init init, long seed, const Workers *workers, Error *error);

#endif
