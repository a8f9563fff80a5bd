#include "models/draws.h"

#include <math.h>

#include "autograd/ops.h"
#include "base/memory.h"
#include "base/random.h"

typedef struct {
    const Draws *draws;
    Tape *tape;
    const char *name;
    Distribution distribution;
    long classes;
    Share share; /* the rows wanted, of a pass; {0} for a tensor that is not cut */
} Request;

/* `values` become the stream's elements from `first` on. Each is exact in float32. */
static void generate(const Request *request, long first, Tensor *values) {
    const Draws *draws = request->draws;
    RandomStream stream = random_stream(draws->seed, draws->iteration, request->name);
    if (request->distribution == DRAW_NORMAL) {
        random_fill_normal(random_normals_from(stream, first), 1, values, &request->tape->workers);
        return;
    }
    for (long i = 0, count = shape_count(values->shape); i < count; i++)
        if (request->distribution == DRAW_CLASSES)
            tensor_put(values, i, (double)random_below(stream, first + i, request->classes));
        else if (request->distribution == DRAW_PIXELS)
            tensor_put(values, i, (float)(2 * random_uniform(stream, first + i) - 1));
        else
            tensor_put(values, i,
                       (floor(random_uniform(stream, first + i) * 0x1p23) + 0.5) * 0x1p-23);
}

static const Tensor *find_given(const Request *request, Shape whole) {
    Error *error = &request->tape->error;
    const Tensor *tensor = tensor_set_require(request->draws->given, request->name, whole, error);
    if (!tensor || request->distribution == DRAW_CLASSES)
        return tensor;
    if (tensor->dtype == DTYPE_U8 || tensor->dtype == DTYPE_I64)
        error_set(error, NICEGAN_BAD_INPUT, "tensor '%s' is %s, where floats are needed",
                  request->name, dtype_name(tensor->dtype));
    for (long i = 0; request->distribution == DRAW_UNIFORM && i < shape_count(whole); i++)
        if (tensor_get(tensor, i) < 0 || tensor_get(tensor, i) >= 1)
            error_set(error, NICEGAN_BAD_INPUT, "tensor '%s' holds %g, which is outside [0, 1)",
                      request->name, tensor_get(tensor, i));
    return tensor;
}

static void note_use(const Request *request, const Tensor *given, Shape whole) {
    TensorSet *used = request->draws->used;
    Tape *tape = request->tape;
    if (!used || tensor_set_find(used, request->name))
        return;
    if (given) {
        tensor_set_add_copy(used, request->name, given, &tape->error);
        return;
    }
    Dtype dtype = request->distribution == DRAW_CLASSES ? DTYPE_I64 : tape->backend->dtype;
    Tensor *copy = tensor_set_add(used, request->name, dtype, whole, &tape->error);
    if (copy)
        generate(request, 0, copy);
}

static Tensor run_of(const Tensor *tensor, long first, long count) {
    return (Tensor){tensor->name, tensor->dtype, SHAPE(count),
                    (char *)tensor->data + first * dtype_size(tensor->dtype)};
}

/* The named tensor is `batches` batches end to end (the fakes, then the reals), and each of those
 * is `parts` passes. `values` get the share's rows of this pass, from each batch. */
static void fill(Request request, Tensor *values) {
    const Draws *draws = request.draws;
    if (tape_failed(request.tape))
        return;
    values->name = request.name = tape_format(request.tape, "in.%s%s", draws->scope, request.name);
    Share share = request.share;
    long parts = max_long(draws->parts, 1), batches = 1, row = shape_count(values->shape);
    Shape whole = values->shape;
    if (share.count == 0 || share.count == parts * share.total) {
        share = (Share){0, 1, 0}; /* all of it, taken as a single row */
    } else {
        batches = whole.dim[0] / share.count;
        row /= whole.dim[0];
        whole.dim[0] = batches * parts * share.total;
    }
    bool generated =
        draws->generate && !(draws->given && tensor_set_find(draws->given, request.name));
    const Tensor *given = generated ? nullptr : find_given(&request, whole);
    for (long batch = 0; batch < batches && !tape_failed(request.tape); batch++) {
        long first = ((batch * parts + draws->part) * share.total + share.first) * row;
        Tensor to = run_of(values, batch * share.count * row, share.count * row);
        if (given) {
            Tensor from = run_of(given, first, share.count * row);
            tensor_copy(&to, &from);
        } else {
            generate(&request, first, &to);
        }
    }
    if (!tape_failed(request.tape))
        note_use(&request, given, whole);
}

static Node *draw_node(const Draws *draws, Tape *tape, const char *name, Distribution distribution,
                       Shape shape) {
    Node *node = tape_input(tape, shape);
    Tensor values = node_tensor(node);
    if (!draws->unfilled)
        fill((Request){draws, tape, name, distribution, 0, tape->share}, &values);
    return node;
}

static Tensor draw_numbers(Request request, Shape shape) {
    Tensor values = {"", DTYPE_F64, shape,
                     tape_take(request.tape, shape_count(shape), sizeof(double))};
    fill(request, &values);
    if (tape_failed(request.tape))
        values.data = nullptr;
    return values;
}

Node *draw_normal(const Draws *draws, Tape *tape, const char *name, Shape shape) {
    return draw_node(draws, tape, name, DRAW_NORMAL, shape);
}

Node *draw_images(const Draws *draws, Tape *tape, const char *name, long rows, long size) {
    return op_channels_last(draw_node(draws, tape, name, DRAW_PIXELS, SHAPE(rows, 3, size, size)));
}

const double *draw_for_images(const Draws *draws, const Node *images, const char *name,
                              Distribution distribution, long columns) {
    long rows = node_share(images).total;
    return draw_numbers((Request){draws, images->tape, name, distribution, 0, {0, rows, rows}},
                        SHAPE(rows, columns))
        .data;
}

const double *draw_for_batch(const Draws *draws, Tape *tape, const char *name, long count) {
    return draw_numbers((Request){draws, tape, name, DRAW_UNIFORM, 0, {0}}, SHAPE(count)).data;
}

Node *one_hot(Tape *tape, const Tensor *labels, long classes) {
    long rows = shape_count(labels->shape);
    Node *node = tape_constant(tape, SHAPE(rows, classes), 0);
    Tensor values = node_tensor(node);
    for (long row = 0; labels->data && row < rows && !tape_failed(tape); row++) {
        double label = tensor_get(labels, row);
        if (label >= 0 && label < (double)classes && label == (double)(long)label)
            tensor_put(&values, row * classes + (long)label, 1);
        else
            error_set(&tape->error, NICEGAN_BAD_INPUT,
                      "tensor '%s' holds %g, but the classes are 0 to %ld", labels->name, label,
                      classes - 1);
    }
    return node;
}

Node *draw_labels(const Draws *draws, Tape *tape, const char *name, long rows, long classes) {
    Tensor labels =
        draw_numbers((Request){draws, tape, name, DRAW_CLASSES, classes, tape->share}, SHAPE(rows));
    return one_hot(tape, &labels, classes);
}
