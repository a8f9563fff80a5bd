#ifndef KERNELS_WARP_H
#define KERNELS_WARP_H

#include "kernels/kernels.h"

typedef struct WarpKernels {
    void (*run)(const Workers *);
} WarpKernels;

#endif
