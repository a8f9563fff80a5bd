#include "metrics/features.h"

#include <math.h>

void features_widen(Features features, const long *order, long first, long count, double *rows) {
    for (long i = first; i < first + count; i++) {
        const float *row = features.values + (order ? order[i] : i) * features.dims;
        for (long c = 0; c < features.dims; c++)
            *rows++ = row[c];
    }
}

Spread spread_of(const double *values, long count) {
    double sum = 0, squares = 0;
    for (long i = 0; i < count; i++)
        sum += values[i];
    double mean = sum / (double)count;
    for (long i = 0; i < count; i++)
        squares += (values[i] - mean) * (values[i] - mean);
    return (Spread){mean, sqrt(squares / (double)count)};
}
