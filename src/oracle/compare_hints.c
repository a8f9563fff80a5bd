/* Recognises the common forms of a difference. A hint never changes a verdict. */
#include <math.h>

#include "base/memory.h"
#include "oracle/compare_parts.h"

/* A form is named if it leaves no more than this share of the difference unexplained. */
static constexpr double UNEXPLAINED = 0.1;

/* A guess at the actual tensor: factor * the expected one, rearranged, + shift. */
typedef struct {
    Hint hint;
    double factor, shift;
} Form;

/* The expected tensor's axis that a form puts at position `at`. */
static int source_axis(Hint hint, int rank, int at) {
    if (hint == HINT_TRANSPOSED && at < 2)
        return 1 - at;
    if (hint == HINT_CHANNELS_LAST && at > 0)
        return at == rank - 1 ? 1 : at + 1;
    return at;
}

static Shape rearranged_shape(Hint hint, Shape shape) {
    Shape moved = shape;
    for (int at = 0; at < shape.rank; at++)
        moved.dim[at] = shape.dim[source_axis(hint, shape.rank, at)];
    return moved;
}

/* The expected element that a form puts at `index`. */
static long source_index(Hint hint, const Shape *shape, long index) {
    long position[MAX_RANK] = {}, source = 0;
    for (int at = shape->rank - 1; at >= 0; at--) {
        int axis = source_axis(hint, shape->rank, at);
        long length = shape->dim[axis], step = index % length;
        position[axis] = hint == HINT_FLIPPED && axis >= 2 ? length - 1 - step : step;
        index /= length;
    }
    for (int axis = 0; axis < shape->rank; axis++)
        source = source * shape->dim[axis] + position[axis];
    return source;
}

static bool applies(Hint hint, Shape want, Shape got) {
    bool same = shape_equal(want, got);
    switch (hint) {
    case HINT_RESHAPED: return !same;
    case HINT_FLIPPED: return same && want.rank >= 3;
    case HINT_TRANSPOSED:
    case HINT_CHANNELS_LAST: /* the data may have moved under the old shape, or with it */
        return want.rank >= (hint == HINT_TRANSPOSED ? 2 : 3) &&
               (same || shape_equal(rearranged_shape(hint, want), got));
    default: return same;
    }
}

static double residual(Form form, const Tensor *want, const Tensor *got) {
    Norm norm = {};
    for (long i = 0, count = shape_count(want->shape); i < count; i++) {
        long source = form.hint >= HINT_TRANSPOSED ? source_index(form.hint, &want->shape, i) : i;
        norm_add(&norm, tensor_get(got, i) - form.factor * tensor_get(want, source) - form.shift);
    }
    return norm_value(norm);
}

static double fitted_shift(const Tensor *want, const Tensor *got) {
    double shift = 0;
    for (long i = 0, count = shape_count(want->shape); i < count; i++)
        shift += (tensor_get(got, i) - tensor_get(want, i)) / (double)count;
    return shift;
}

void find_hint(const Tensor *want, const Tensor *got, Finding *finding) {
    if (shape_count(want->shape) != shape_count(got->shape))
        return;
    double size = tensor_norm(got);
    bool same = shape_equal(want->shape, got->shape);
    if (same && size == 0) {
        finding->hint = HINT_ZERO;
        return;
    }
    double factor = fitted_factor(want, got), shift = fitted_shift(want, got);
    const Form forms[] = {
        {fabs(factor + 1) < 0.02 ? HINT_NEGATED : HINT_SCALED, factor, 0},
        {HINT_SHIFTED, 1, shift},
        {HINT_RESHAPED, 1, 0},
        {HINT_TRANSPOSED, 1, 0},
        {HINT_FLIPPED, 1, 0},
        {HINT_CHANNELS_LAST, 1, 0},
    };
    double difference = same ? residual((Form){HINT_NONE, 1, 0}, want, got) : size;
    double best = UNEXPLAINED * fmin(difference, size);
    for (long i = 0; i < COUNT_OF(forms); i++) {
        bool lone_shift = forms[i].hint == HINT_SHIFTED && shape_count(want->shape) == 1;
        if (lone_shift || !applies(forms[i].hint, want->shape, got->shape))
            continue;
        double left = residual(forms[i], want, got);
        if (left < best) {
            best = left;
            finding->hint = forms[i].hint;
            finding->amount = forms[i].hint == HINT_SHIFTED ? shift : forms[i].factor;
        }
    }
}
