#ifndef KERNELS_INFERENCE_H
#define KERNELS_INFERENCE_H

#include "kernels/kernels.h"

typedef struct InferenceKernels {
    void (*run)(const Workers *);
} InferenceKernels;

#endif
