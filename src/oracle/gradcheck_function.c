/* The gradient check, for a function that a user wrote. */
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/random.h"
#include "oracle/differences.h"

typedef struct {
    const nicegan_function *function;
    double *x, *direction, *gradient;
} Point;

static double value_at(void *context) {
    const Point *point = context;
    return point->function->value(point->x, point->function->user);
}

/* <gradient, v>, whose own gradient is H v. */
static double slope_at(void *context) {
    const Point *point = context;
    point->function->gradient(point->x, point->gradient, point->function->user);
    double slope = 0;
    for (long i = 0; i < point->function->size; i++)
        slope += point->gradient[i] * point->direction[i];
    return slope;
}

static bool check_arguments(const nicegan_function *function, int order, Error *error) {
    if (function->size < 1 || order < 1 || order > 2)
        return FAIL_INPUT(error, "the size must be positive, and the order 1 or 2");
    if (order == 1)
        return (function->value && function->gradient) ||
               FAIL_INPUT(error, "order 1 needs value and gradient");
    return (function->gradient && function->hessian_times) ||
           FAIL_INPUT(error, "order 2 needs gradient and hessian_times");
}

nicegan_status nicegan_gradcheck_function(const nicegan_function *function, const double *x,
                                          int order, nicegan_gradcheck_row *row,
                                          nicegan_error *error) {
    long size = function->size;
    double *claimed = check_arguments(function, order, error)
                          ? memory_new(size, 4 * sizeof(double), error)
                          : nullptr;
    if (!claimed)
        return error->status;
    Point point = {function, claimed + size, claimed + 2 * size, claimed + 3 * size};
    memcpy(point.x, x, size * sizeof(double));
    random_fill_normal(random_stream(0, 0, "direction"), 1,
                       &(Tensor){"", DTYPE_F64, SHAPE(size), point.direction},
                       &(Workers){.threads = 1});
    if (order == 1)
        function->gradient(x, claimed, function->user);
    else
        function->hessian_times(x, point.direction, claimed, function->user);
    *row = (nicegan_gradcheck_row){.name = "function", .order = order};
    bool done = differences_check(order == 1 ? value_at : slope_at, &point,
                                  &(Variable){"x", point.x, claimed, size}, 1, size, row, error);
    free(claimed);
    if (done && !row->passed)
        error_set(error, NICEGAN_DIFFERENT, "%s",
                  row->checked ? "the derivatives do not match central differences"
                               : "nothing could be judged: each element is at a kink, or its "
                                 "derivative is lost in rounding");
    return done && row->passed ? NICEGAN_OK : error->status;
}
