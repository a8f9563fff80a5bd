/* The distance between two tensors. Every test is written so that a NaN fails it. */
#include <math.h>

#include "oracle/compare_parts.h"

void norm_add(Norm *norm, double value) {
    double size = fabs(value);
    if (size > norm->scale) {
        double shrink = norm->scale / size;
        *norm = (Norm){size, 1 + norm->sum * shrink * shrink};
    } else if (size != 0) {
        double share = size / norm->scale;
        norm->sum += share * share;
    }
}

double norm_value(Norm norm) {
    return norm.scale * sqrt(norm.sum);
}

double tensor_norm(const Tensor *tensor) {
    Norm norm = {};
    for (long i = 0, count = shape_count(tensor->shape); i < count; i++)
        norm_add(&norm, tensor_get(tensor, i));
    return norm_value(norm);
}

double fitted_factor(const Tensor *want, const Tensor *got) {
    double norm = tensor_norm(want), factor = 0;
    for (long i = 0, count = shape_count(want->shape); i < count; i++)
        factor += (tensor_get(want, i) / norm) * (tensor_get(got, i) / norm);
    return factor;
}

/* Integers are subtracted as such: above 2^53, neighbours widen to the same double. */
static double gap_at(const Tensor *want, const Tensor *got, long i) {
    double gap = fabs(tensor_get(got, i) - tensor_get(want, i));
    if (gap == 0 && want->dtype == DTYPE_I64 && got->dtype == DTYPE_I64)
        return ((const long *)want->data)[i] != ((const long *)got->data)[i];
    return gap;
}

static void point_at(const Tensor *want, const Tensor *got, long i, Finding *finding) {
    finding->worst = i;
    finding->expected = tensor_get(want, i);
    finding->actual = tensor_get(got, i);
}

static bool is_measurable(double value) {
    return isfinite(value * value);
}

void measure_difference(const Tensor *want, const Tensor *got, const double *slack, double divisor,
                        Finding *finding) {
    Norm excess = {};
    for (long i = 0, count = shape_count(want->shape); i < count; i++) {
        if (!is_measurable(tensor_get(want, i)) || !is_measurable(tensor_get(got, i))) {
            point_at(want, got, i, finding);
            finding->verdict = VERDICT_NOT_FINITE;
            return;
        }
        double gap = gap_at(want, got, i) - (isfinite(slack[i]) ? slack[i] : 0);
        if (gap > excess.scale)
            point_at(want, got, i, finding);
        if (gap > 0)
            norm_add(&excess, gap);
    }
    double distance = norm_value(excess);
    finding->error = distance == 0 ? 0 : distance / divisor;
    finding->scale_error = finding->scale_limit > 0 ? fabs(fitted_factor(want, got) - 1) : 0;
    bool within = finding->error <= finding->limit && finding->scale_error <= finding->scale_limit;
    finding->verdict = within ? VERDICT_MATCH : VERDICT_DIFFERS;
}
