#include "models/state.h"

Tensor *state_declare(TensorSet *state, const char *name, Dtype dtype, Shape shape,
                      const TensorSet *file, Error *error) {
    const Tensor *saved = file ? tensor_set_require(file, name, shape, error) : nullptr;
    if (file && !saved)
        return nullptr;
    if (saved && file->expendable && saved->dtype == dtype)
        return tensor_set_take(state, tensor_set_find(file, name), error);
    Tensor *tensor = tensor_set_add(state, name, dtype, shape, error);
    if (tensor && saved)
        tensor_copy(tensor, saved);
    return tensor;
}

Tensor *state_declare_scalar(TensorSet *state, const char *name, Dtype dtype, double first,
                             const TensorSet *file, Error *error) {
    bool saved = file && tensor_set_find(file, name);
    Tensor *tensor = state_declare(state, name, dtype, SCALAR, saved ? file : nullptr, error);
    if (tensor && !saved)
        tensor_put(tensor, 0, first);
    return tensor;
}

long *state_declare_count(TensorSet *state, const char *name, const TensorSet *file, Error *error) {
    const Tensor *saved = file ? tensor_set_require(file, name, SCALAR, error) : nullptr;
    if (saved && (tensor_get(saved, 0) < 0 || tensor_get(saved, 0) > 0x1p53)) {
        error_set(error, NICEGAN_BAD_INPUT, "tensor '%s' holds %g, which is not a count", name,
                  tensor_get(saved, 0));
        return nullptr;
    }
    Tensor *tensor = state_declare(state, name, DTYPE_I64, SCALAR, file, error);
    return tensor ? tensor->data : nullptr;
}
