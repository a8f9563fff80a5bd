#include "kernels/inference.h"

#include "kernels/common/variant.h"

const InferenceKernels OWN(inference_kernels) = {0};
