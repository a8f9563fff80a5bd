#include "io/torch_state.h"

#include <string.h>

#include "base/memory.h"
#include "io/safetensors.h"

enum { MAX_VIEWS_OF_A_BYTE = 8 }; /* on average: tied weights share a storage */

static const char *const STORAGE_NAMES[DTYPE_COUNT] = {
    [DTYPE_F64] = "torch.DoubleStorage", [DTYPE_F32] = "torch.FloatStorage",
    [DTYPE_F16] = "torch.HalfStorage",   [DTYPE_BF16] = "torch.BFloat16Storage",
    [DTYPE_I64] = "torch.LongStorage",   [DTYPE_U8] = "torch.ByteStorage"};

typedef struct {
    const char *name, *key;
    Dtype dtype;
    long elements; /* of the storage */
    long offset;
    Shape shape, strides;
} View;

static bool read_size(const Pickled *value, long *size) {
    *size = value->integer;
    return value->kind == PICKLED_INTEGER && *size >= 0 && *size <= INT32_MAX;
}

static bool read_sizes(const Pickled *tuple, Shape *sizes) {
    bool ok = tuple->kind == PICKLED_ITEMS && tuple->count <= MAX_RANK;
    *sizes = (Shape){.rank = ok ? (int)tuple->count : 0};
    for (int axis = 0; ok && axis < sizes->rank; axis++)
        ok = read_size(pickled_at(tuple, axis), &sizes->dim[axis]);
    return ok;
}

/* A view that repeats elements may not have more of them than its storage. */
static bool lies_in_storage(const View *view) {
    double count = 1, last = (double)view->offset;
    bool empty = false;
    for (int axis = 0; axis < view->shape.rank; axis++) {
        empty |= view->shape.dim[axis] == 0;
        count *= (double)max_long(view->shape.dim[axis], 1);
        last += (double)(view->shape.dim[axis] - 1) * (double)view->strides.dim[axis];
    }
    return empty ? count <= INT32_MAX
                 : count <= (double)view->elements && last < (double)view->elements;
}

/* A tensor is _rebuild_tensor_v2(storage, offset, shape, strides, ..), and a storage is the
 * persistent ("storage", type, key, device, elements[, None]). */
static bool read_view(const Pickled *name, const Pickled *value, View *view, Error *error) {
    if (pickled_is_call(value, "torch._utils._rebuild_parameter"))
        value = pickled_at(value->arguments, 0);
    if (name->kind != PICKLED_TEXT ||
        !(pickled_is_call(value, "torch._utils._rebuild_tensor_v2") ||
          pickled_is_call(value, "torch._utils._rebuild_tensor")) ||
        pickled_at(value->arguments, 0)->kind != PICKLED_PERSISTENT)
        return FAIL_INPUT(error, "'%s' is not a tensor: the file must hold a state_dict alone",
                          name->text);
    const Pickled *arguments = value->arguments, *storage = pickled_at(arguments, 0)->arguments;
    const char *type = pickled_at(storage, 1)->text;
    *view = (View){.name = name->text, .key = pickled_at(storage, 2)->text};
    while (view->dtype < DTYPE_COUNT && strcmp(type, STORAGE_NAMES[view->dtype]) != 0)
        view->dtype++;
    if (view->dtype == DTYPE_COUNT)
        return FAIL_INPUT(error, "tensor '%s' is in a %s, which is not read", view->name, type);
    return (read_size(pickled_at(storage, 4), &view->elements) &&
            (storage->count == 5 || pickled_at(storage, 5)->kind == PICKLED_NONE) &&
            read_size(pickled_at(arguments, 1), &view->offset) &&
            read_sizes(pickled_at(arguments, 2), &view->shape) &&
            read_sizes(pickled_at(arguments, 3), &view->strides) &&
            view->shape.rank == view->strides.rank && lies_in_storage(view)) ||
           FAIL_INPUT(error, "tensor '%s' does not lie within its storage", view->name);
}

typedef bool (*Visitor)(const View *view, void *context, Error *error);

/* Python 2 gives an OrderedDict its entries as a list of pairs, and Python 3 sets them later. */
static bool each_view(const Pickled *state, Visitor visit, void *context, Error *error) {
    bool ordered = pickled_is_call(state, "collections.OrderedDict");
    bool pairs = ordered && state->arguments->count > 0;
    const Pickled *entries = pairs ? pickled_at(state->arguments, 0) : state;
    if ((!ordered && state->kind != PICKLED_ITEMS) || entries->count == 0 ||
        (!pairs && entries->count % 2))
        return FAIL_INPUT(error, "it does not hold a state_dict");
    if (entries->count > SAFETENSORS_MAX_TENSORS)
        return FAIL_INPUT(error, "it holds too many tensors");
    for (const PickledItem *item = entries->first; item; item = item->next) {
        const Pickled *name = pairs ? pickled_at(item->value, 0) : item->value;
        item = pairs ? item : item->next;
        View view;
        if (!read_view(name, pairs ? pickled_at(item->value, 1) : item->value, &view, error) ||
            !visit(&view, context, error))
            return false;
    }
    return true;
}

typedef struct {
    TensorSet *storages;
    size_t file_size;
} Declaring;

static bool declare(const View *view, void *context, Error *error) {
    const Declaring *job = context;
    const Tensor *known = tensor_set_find(job->storages, view->key);
    if (known)
        return (known->dtype == view->dtype && known->shape.dim[0] == view->elements) ||
               FAIL_INPUT(error, "tensor '%s' disagrees with another about their storage",
                          view->name);
    if (job->storages->bytes + view->elements * dtype_size(view->dtype) > job->file_size)
        return FAIL_INPUT(error, "truncated: it is too short to hold tensor '%s'", view->name);
    return tensor_set_add(job->storages, view->key, view->dtype, SHAPE(view->elements), error);
}

bool torch_declare_storages(const Pickled *state, long file_size, TensorSet *storages,
                            Error *error) {
    return each_view(state, declare, &(Declaring){storages, file_size}, error);
}

typedef struct {
    const TensorSet *storages;
    TensorSet *set;
} Copying;

static bool copy(const View *view, void *context, Error *error) {
    const Copying *job = context;
    if (job->set->bytes > MAX_VIEWS_OF_A_BYTE * job->storages->bytes)
        return FAIL_INPUT(error, "its tensors are over %d times as large as their storages",
                          MAX_VIEWS_OF_A_BYTE);
    Tensor *tensor = tensor_set_add(job->set, view->name, view->dtype, view->shape, error);
    if (!tensor)
        return false;
    const char *from = tensor_set_find(job->storages, view->key)->data;
    size_t size = dtype_size(view->dtype);
    long index[MAX_RANK] = {}, at = view->offset, run = 1;
    int outer = view->shape.rank; /* the axes from here on lie in one run */
    while (outer > 0 && view->strides.dim[outer - 1] == run)
        run *= view->shape.dim[--outer];
    for (long i = 0, count = shape_count(view->shape); i < count; i += run) {
        memcpy((char *)tensor->data + i * size, from + at * size, run * size);
        for (int axis = outer - 1; axis >= 0; axis--) {
            // NOLINTNEXTLINE(*ArrayBound): a rank is at most MAX_RANK
            at += view->strides.dim[axis];
            if (++index[axis] < view->shape.dim[axis])
                break;
            at -= index[axis] * view->strides.dim[axis];
            index[axis] = 0;
        }
    }
    return true;
}

bool torch_copy_tensors(const Pickled *state, const TensorSet *storages, TensorSet *set,
                        Error *error) {
    return each_view(state, copy, &(Copying){storages, set}, error);
}
