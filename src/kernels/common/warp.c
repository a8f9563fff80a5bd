#include "kernels/warp.h"

#include "kernels/common/variant.h"

const WarpKernels OWN(warp_kernels) = {0};
