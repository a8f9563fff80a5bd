#include "theory/subject.h"

#include "base/memory.h"
#include "base/tensor_set.h"

Points points_part(Points points, long first, long count) {
    Points part = points;
    part.values.shape.dim[0] = first;
    if (first > 0)
        part.values.data = (char *)points.values.data + tensor_bytes(&part.values);
    part.values.shape.dim[0] = min_long(count, points_count(points) - first);
    part.labels = points.labels ? points.labels + first : nullptr;
    part.first += first;
    return part;
}

Node *points_record(Tape *tape, Points points) {
    Node *x = tape_copy(tape, &points.values);
    return points.values.dtype == DTYPE_U8 ? op_linear(x, 1 / 127.5, -1) : x;
}

Tensor matrix_tensor(const char *name, nicegan_matrix matrix) {
    return (Tensor){name, DTYPE_F64, SHAPE(matrix.rows, matrix.columns), (void *)matrix.values};
}

bool matrix_check(const char *name, nicegan_matrix matrix, long columns, Error *error) {
    if (matrix.rows < 1 || matrix.columns < 1 || !matrix.values)
        return FAIL_INPUT(error, "%s: the matrix is empty", name);
    if (matrix.columns != columns)
        return FAIL_INPUT(error, "%s: %ld columns, where %ld are needed", name, matrix.columns,
                          columns);
    Tensor tensor = matrix_tensor(name, matrix);
    return tensor_is_finite(&tensor) || FAIL_INPUT(error, "%s: a value is not finite", name);
}

RandomStream subject_stream(const Subject *subject, Points point, const char *purpose) {
    RandomStream stream = random_stream(subject->seed, point.first << 32, purpose);
    stream.key ^= name_hash(point.values.name);
    return stream;
}

static void copy_rows(const Node *node, double *all, long first) {
    Tensor from = node_tensor(node);
    if (all)
        tensor_copy(&(Tensor){"", DTYPE_F64, from.shape,
                              all + first * (shape_count(from.shape) / from.shape.dim[0])},
                    &from);
}

static bool read_batch(const Subject *subject, Tape *tape, Points part, long first, double beta,
                       Readings readings, Error *error) {
    tape_reset(tape);
    Node *offsets = tape_input(tape, SHAPE(points_count(part), subject->multipliers));
    Node *y = subject->record(subject, part, op_linear(offsets, 1, 1)), *gradient = nullptr;
    Node *scores = tape_keep(op_slice(y, 1, 0, 1));
    Node *features = tape_keep(op_slice(y, 1, 1, subject->features));
    tape_grad(op_sum(scores, 0), &offsets, 1, &gradient);
    Node *slopes = op_power(op_sum(op_multiply(gradient, gradient), 1), 0.5);
    if (readings.slopes)
        tape_keep(slopes);
    if (!tape_check(tape, error))
        return false;
    Tensor values = node_tensor(offsets);
    random_fill_normal(subject_stream(subject, part, "reading"), beta, &values, &tape->workers);
    if (!tape_run(tape, error))
        return false;
    copy_rows(scores, readings.scores, first);
    copy_rows(slopes, readings.slopes, first);
    copy_rows(features, readings.features, first);
    values = node_tensor(scores);
    return tensor_is_finite(&values) ||
           FAIL_RUN(error, "a score of the %s inputs is not finite", part.values.name);
}

bool subject_read(const Subject *subject, Tape *tape, Points points, double beta, Readings readings,
                  Error *error) {
    for (long first = 0; first < points_count(points); first += subject->batch)
        if (!read_batch(subject, tape, points_part(points, first, subject->batch), first, beta,
                        readings, error))
            return false;
    return true;
}
