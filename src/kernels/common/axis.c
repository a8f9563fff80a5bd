/* Sums, repeats and transposes along one axis. Sums are taken in double. */
#include "kernels/common/variant.h"

enum { COLUMNS = 64, ROWS = 32, DOT_PARTS = 64 };

typedef struct {
    const real *x;
    Axis axis;
    real *y;
} AxisJob;

static void sum_columns(const void *job, long index, [[maybe_unused]] void *scratch) {
    const AxisJob *sum = job;
    Axis axis = sum->axis;
    long groups = divide_up(axis.inner, COLUMNS), outer = index / groups;
    long first = index % groups * COLUMNS, columns = min_long(COLUMNS, axis.inner - first);
    double total[COLUMNS] = {};
    for (long i = 0; i < axis.count; i++)
        for (long j = 0; j < columns; j++)
            total[j] += sum->x[(outer * axis.count + i) * axis.inner + first + j];
    for (long j = 0; j < columns; j++)
        sum->y[outer * axis.inner + first + j] = (real)total[j];
}

static void sum_rows(const void *job, long index, [[maybe_unused]] void *scratch) {
    const AxisJob *sum = job;
    long count = sum->axis.count;
    for (long row = index * ROWS; row < min_long((index + 1) * ROWS, sum->axis.outer); row++) {
        double total = 0;
#pragma omp simd reduction(+ : total)
        for (long i = 0; i < count; i++)
            total += sum->x[row * count + i];
        sum->y[row] = (real)total;
    }
}

void OWN(sum_axis)(const Workers *workers, const void *x, Axis axis, void *y) {
    if (axis.inner == 1)
        parallel_for(workers, sum_rows, &(AxisJob){x, axis, y}, divide_up(axis.outer, ROWS),
                     ROWS * axis.count);
    else
        parallel_for(workers, sum_columns, &(AxisJob){x, axis, y},
                     axis.outer * divide_up(axis.inner, COLUMNS),
                     axis.count * min_long(COLUMNS, axis.inner));
}

static void repeat_one(const void *job, long outer, [[maybe_unused]] void *scratch) {
    const AxisJob *repeat = job;
    Axis axis = repeat->axis;
    const real *restrict x = repeat->x + outer * axis.inner;
    real *restrict y = repeat->y + outer * axis.count * axis.inner;
    if (axis.inner == 1)
        for (long i = 0; i < axis.count; i++)
            y[i] = *x;
    else
        for (long i = 0; i < axis.count; i++)
            for (long j = 0; j < axis.inner; j++)
                y[i * axis.inner + j] = x[j];
}

void OWN(repeat_axis)(const Workers *workers, const void *x, Axis axis, void *y) {
    parallel_for(workers, repeat_one, &(AxisJob){x, axis, y}, axis.outer, axis.count * axis.inner);
}

static void transpose_one(const void *job, long outer, [[maybe_unused]] void *scratch) {
    const AxisJob *transpose = job;
    Axis axis = transpose->axis;
    const real *restrict x = transpose->x + outer * axis.count * axis.inner;
    real *restrict y = transpose->y + outer * axis.count * axis.inner;
    for (long first = 0; first < axis.count; first += COLUMNS)
        for (long j = 0; j < axis.inner; j++)
            for (long i = first; i < min_long(first + COLUMNS, axis.count); i++)
                y[j * axis.count + i] = x[i * axis.inner + j];
}

void OWN(transpose)(const Workers *workers, const void *x, Axis axis, void *y) {
    parallel_for(workers, transpose_one, &(AxisJob){x, axis, y}, axis.outer,
                 4 * axis.count * axis.inner);
}

typedef struct {
    const real *a, *b;
    long count, part_size;
    double *parts;
} DotJob;

static void dot_part(const void *job, long index, [[maybe_unused]] void *scratch) {
    const DotJob *dot = job;
    long end = min_long((index + 1) * dot->part_size, dot->count);
    double total = 0;
#pragma omp simd reduction(+ : total)
    for (long i = index * dot->part_size; i < end; i++)
        total += (double)dot->a[i] * dot->b[i];
    dot->parts[index] = total;
}

void OWN(dot)(const Workers *workers, const void *a, const void *b, long count, void *y) {
    double parts[DOT_PARTS], total = 0;
    DotJob dot = {a, b, count, round_up(divide_up(count, DOT_PARTS), 4096), parts};
    long part_count = divide_up(count, dot.part_size);
    parallel_for(workers, dot_part, &dot, part_count, dot.part_size);
    for (long i = 0; i < part_count; i++)
        total += parts[i];
    *(real *)y = (real)total;
}
