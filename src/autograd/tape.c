#include "autograd/tape.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

static const Op LEAF = {.name = "leaf"};

Tape *tape_new(const Backend *backend, int threads, Error *error) {
    Tape *tape = memory_new(1, sizeof *tape, error);
    if (tape) {
        tape->backend = backend;
        tape->workers.threads = threads;
        tape_reset(tape);
    }
    return tape;
}

void tape_free(Tape *tape) {
    if (!tape)
        return;
    arena_free(&tape->arena);
    free(tape->nodes);
    free(tape->workspace);
    free(tape);
}

void tape_reset(Tape *tape) {
    arena_reset(&tape->arena);
    tape->count = 0;
    tape->input_bytes = 0;
    tape->layer = "";
    tape->share = (Share){};
    tape->group = ALONE;
    tape->error.status = NICEGAN_OK;
    tape->placeholder = (Node){.tape = tape, .op = &LEAF, .shape = {4, {1, 1, 1, 1, 1, 1, 1, 1}}};
}

long tape_share_batch(Tape *tape, Group group, long rows) {
    long first = rows * group.rank / group.size;
    tape->group = group;
    tape->share = (Share){first, rows * (group.rank + 1) / group.size - first, rows};
    return tape->share.count;
}

Share node_share(const Node *x) {
    long rows = x->shape.rank > 0 ? x->shape.dim[0] : 1;
    return x->tape->share.count ? x->tape->share : (Share){0, rows, rows};
}

bool tape_check(const Tape *tape, Error *error) {
    if (tape_failed(tape))
        *error = tape->error;
    return !tape_failed(tape);
}

static void *take_uninitialised(Tape *tape, size_t bytes) {
    return tape_failed(tape) ? nullptr : arena_take(&tape->arena, bytes, &tape->error);
}

void *tape_take(Tape *tape, long count, size_t size) {
    void *memory = take_uninitialised(tape, count * size);
    return memory ? memset(memory, 0, count * size) : nullptr;
}

const char *tape_format(Tape *tape, const char *format, ...) {
    char text[256];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    size_t size = strlen(text) + 1;
    char *copy = take_uninitialised(tape, size);
    return copy ? memcpy(copy, text, size) : "";
}

static void refuse_shapes(Tape *tape, const Node *node) {
    char shapes[MAX_INPUTS * (sizeof(ShapeText) + 1)] = "";
    size_t used = 0;
    for (int i = 0; i < MAX_INPUTS; i++)
        if (node->in[i])
            used += (size_t)snprintf(shapes + used, sizeof shapes - used, " %s",
                                     shape_text(node->in[i]->shape).text);
    error_set(&tape->error, NICEGAN_BAD_INPUT, "%s: the arguments do not suit the shapes%s",
              node->op->name, shapes);
}

static void make_room(Tape *tape) {
    long capacity = max_long(1024, 2 * tape->capacity);
    Node **nodes = memory_resize(tape->nodes, 3 * capacity, sizeof(Node *), &tape->error);
    if (nodes) {
        tape->nodes = nodes;
        tape->capacity = capacity;
    }
}

Node *tape_record(Tape *tape, bool fits, Node node) {
    if (!tape_failed(tape) && (!fits || shape_count(node.shape) <= 0))
        refuse_shapes(tape, &node);
    if (!tape_failed(tape) && tape->count == tape->capacity)
        make_room(tape);
    Node *copy = take_uninitialised(tape, sizeof node);
    if (!copy)
        return &tape->placeholder;
    node.tape = tape;
    node.index = tape->count;
    node.layer = tape->layer;
    *copy = node;
    tape->nodes[tape->count++] = copy;
    return copy;
}

Node *tape_borrow(Tape *tape, const Tensor *tensor) {
    return tape_record(tape, tensor->dtype == tape->backend->dtype,
                       (Node){.op = &LEAF, .shape = tensor->shape, .data = tensor->data});
}

Node *tape_input(Tape *tape, Shape shape) {
    Tensor tensor = {.dtype = tape->backend->dtype, .shape = shape};
    size_t bytes = shape_count(shape) > 0 ? tensor_bytes(&tensor) : 0;
    tensor.data = take_uninitialised(tape, bytes);
    tape->input_bytes += bytes;
    return tape_borrow(tape, &tensor);
}

Node *tape_copy(Tape *tape, const Tensor *tensor) {
    Node *node = tape_input(tape, tensor->shape);
    Tensor own = node_tensor(node);
    if (own.data)
        tensor_copy(&own, tensor);
    return node;
}

Node *tape_constant(Tape *tape, Shape shape, double value) {
    Node *node = tape_input(tape, shape);
    Tensor own = node_tensor(node);
    for (long i = 0, count = own.data ? shape_count(shape) : 0; i < count; i++)
        tensor_put(&own, i, value);
    return node;
}

Node *tape_keep(Node *node) {
    node->kept = true;
    return node;
}

Tensor node_tensor(const Node *node) {
    return (Tensor){node->op->name, node->tape->backend->dtype, node->shape, node->data};
}

double node_scalar(const Node *node) {
    Tensor tensor = node_tensor(node);
    return tensor_get(&tensor, 0);
}
