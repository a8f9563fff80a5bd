/* Softmax and log-sum-exp of rows, with each row's maximum taken out first. */
#include <stdint.h>
#include <string.h>
#include <tgmath.h>

#include "kernels/common/vector.h"

/* For x <= 0: 2^n times the series of exp(x - n ln 2). It vectorises where the C library's exp does
 * not. It is 0 below -60, which keeps later products clear of slow subnormal numbers. */
ALWAYS_INLINE float float_exp(float x) {
    float bounded = x > -60 ? x : -60;
    int32_t n = (int32_t)(bounded * (float)M_LOG2E - 0.5F), bits = (n + 127) * (1 << 23);
    float rest = bounded - (float)n * 0.693359375F + (float)n * 2.12194440e-4F, sum = 1, power;
    UNROLL
    for (int k = 7; k > 0; k--)
        sum = 1 + sum * rest * (1 / (float)k);
    memcpy(&power, &bits, sizeof power);
    return x > -60 ? sum * power : 0 * x; /* keeps a NaN */
}

ALWAYS_INLINE real real_exp(real x) {
    return sizeof(real) == sizeof(float) ? float_exp((float)x) : exp(x);
}

typedef struct {
    const real *x;
    long count;
    real *y, *log_sum;
} SoftmaxJob;

static void softmax_row(const void *data, long row, [[maybe_unused]] void *scratch) {
    const SoftmaxJob *job = data;
    long count = job->count;
    const real *x = job->x + row * count;
    real top = x[0], total = 0;
#pragma omp simd reduction(max : top)
    for (long i = 0; i < count; i++)
        top = x[i] > top ? x[i] : top;
    if (job->log_sum) {
#pragma omp simd reduction(+ : total)
        for (long i = 0; i < count; i++)
            total += real_exp(x[i] - top);
        job->log_sum[row] = top + log(total);
        return;
    }
    real *y = job->y + row * count;
#pragma omp simd reduction(+ : total)
    for (long i = 0; i < count; i++)
        total += y[i] = real_exp(x[i] - top);
#pragma omp simd
    for (long i = 0; i < count; i++)
        y[i] *= 1 / total;
}

void OWN(softmax)(const Workers *workers, const void *x, Axis axis, void *y, void *log_sum) {
    parallel_for(workers, softmax_row, &(SoftmaxJob){x, axis.count, y, log_sum}, axis.outer,
                 4 * axis.count);
}
