/* FID = |m1 - m2|^2 + tr S1 + tr S2 - 2 tr sqrt(S1 S2). With S = F'F, the last trace is the sum of
 * the singular values of F1 F2'. A pivoted Cholesky factor has only as many rows as S has rank, so
 * no square root is taken of rounding noise, however few the images are. */
#include <cblas.h>
#include <stdlib.h>
#include <string.h>

#include "base/lapack.h"
#include "base/memory.h"
#include "metrics/features.h"

static constexpr double ROUNDING = 1e-12; /* of the traces: a distance below this is 0 */

typedef struct {
    double *mean, *factor; /* dims; rank x dims */
    int rank;
} Gaussian;

typedef struct {
    double *square, *block; /* dims x dims; FEATURE_BLOCK x dims */
    int *integers;          /* 8 dims */
} Work;

/* Fills the upper triangle of work->square. */
static void measure(Features features, const Work *work, double *mean) {
    int dims = (int)features.dims;
    for (long i = 0; i < features.count; i++)
        for (long c = 0; c < dims; c++)
            mean[c] += features.values[i * dims + c];
    for (long c = 0; c < dims; c++)
        mean[c] /= (double)features.count;
    memset(work->square, 0, sizeof(double) * dims * dims);
    for (long first = 0; first < features.count; first += FEATURE_BLOCK) {
        int rows = (int)min_long(FEATURE_BLOCK, features.count - first);
        features_widen(features, nullptr, first, rows, work->block);
        for (long i = 0; i < rows; i++)
            for (long c = 0; c < dims; c++)
                work->block[i * dims + c] -= mean[c];
        cblas_dsyrk(CblasRowMajor, CblasUpper, CblasTrans, dims, rows,
                    1 / (double)(features.count - 1), work->block, dims, 1, work->square, dims);
    }
}

/* Our upper triangle is LAPACK's lower one. */
static void fit(Features features, const Work *work, Gaussian *gaussian) {
    int dims = (int)features.dims, info = 0;
    double own_tolerance = -1;
    measure(features, work, gaussian->mean);
    dpstrf_("L", &dims, work->square, &dims, work->integers, &gaussian->rank, &own_tolerance,
            work->block, &info, 1);
    gaussian->rank = (int)min_long(gaussian->rank, features.count - 1);
    for (long row = 0; row < gaussian->rank; row++)
        for (long c = row; c < dims; c++)
            gaussian->factor[row * dims + work->integers[c] - 1] = work->square[row * dims + c];
}

static bool root_trace(const Gaussian *a, const Gaussian *b, int dims, const Work *work,
                       double *trace, Error *error) {
    *trace = 0;
    if (a->rank == 0 || b->rank == 0)
        return true;
    cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasTrans, a->rank, b->rank, dims, 1, a->factor, dims,
                b->factor, dims, 0, work->square, b->rank);
    double *values = work->block;
    int room = (FEATURE_BLOCK - 1) * dims, one = 1, info = 0;
    dgesdd_("N", &b->rank, &a->rank, work->square, &b->rank, values, nullptr, &one, nullptr, &one,
            values + dims, &room, work->integers, &info, 1);
    for (long i = 0; i < min_long(a->rank, b->rank); i++)
        *trace += values[i];
    return info == 0 || FAIL_RUN(error, "FID: the singular values did not converge");
}

static double trace_of(const Gaussian *gaussian, long dims) {
    double trace = 0;
    for (const double *row = gaussian->factor; row < gaussian->factor + gaussian->rank * dims;
         row += dims)
        trace += cblas_ddot((int)dims, row, 1, row, 1);
    return trace;
}

bool frechet_distance(Features a, Features b, double *distance, Error *error) {
    long dims = a.dims, square = dims * dims;
    double *memory = memory_new(3 * square + (2 + FEATURE_BLOCK) * dims, sizeof *memory, error);
    int *integers = memory ? memory_new(8 * dims, sizeof *integers, error) : nullptr;
    bool done = integers != nullptr;
    if (done) {
        double *vectors = memory + 3 * square, root = 0, apart = 0;
        Gaussian first = {vectors, memory, 0}, second = {vectors + dims, memory + square, 0};
        Work work = {memory + 2 * square, vectors + 2 * dims, integers};
        fit(a, &work, &first);
        fit(b, &work, &second);
        done = root_trace(&first, &second, (int)dims, &work, &root, error);
        for (long c = 0; c < dims; c++)
            apart += (first.mean[c] - second.mean[c]) * (first.mean[c] - second.mean[c]);
        double traces = trace_of(&first, dims) + trace_of(&second, dims);
        *distance = apart + (traces - 2 * root > ROUNDING * traces ? traces - 2 * root : 0);
    }
    free(memory);
    free(integers);
    return done;
}
