#include "kernels/common/variant.h"

extern const struct WarpKernels OWN(warp_kernels);
extern const struct InferenceKernels OWN(inference_kernels);

const Kernels OWN(kernels) = {
    .map = OWN(map),
    .adam = OWN(adam),
    .matmul = OWN(matmul),
    .dot = OWN(dot),
    .sum_axis = OWN(sum_axis),
    .repeat_axis = OWN(repeat_axis),
    .transpose = OWN(transpose),
    .softmax = OWN(softmax),
    .store = OWN(store),
    .add = OWN(add),
    .pool = OWN(pool),
    .weigh_pixels = OWN(weigh_pixels),
    .moments = OWN(moments),
    .affine_grad = OWN(affine_grad),
    .conv_scratch = OWN(conv_scratch),
    .conv = OWN(conv),
    .conv_weight_grad_scratch = OWN(conv_weight_grad_scratch),
    .conv_weight_grad = OWN(conv_weight_grad),
    .warp = &OWN(warp_kernels),
    .inference = &OWN(inference_kernels),
    .conv_multiplies = OWN(conv_multiplies),
    .spin_multipliers = OWN(spin_multipliers),
};
