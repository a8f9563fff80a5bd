/* Each of ten parts of the shuffled images scores exp(H(the mean of p) - the mean of H(p)), where p
 * is the softmax of an image's logits and H is entropy. */
#include <cblas.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "io/permutation.h"
#include "metrics/features.h"

static double entropy(const double *p, long classes) {
    double sum = 0;
    for (long k = 0; k < classes; k++)
        sum -= p[k] > 0 ? p[k] * log(p[k]) : 0;
    return sum;
}

static void softmax(double *logits, long classes) {
    double largest = logits[0], sum = 0;
    for (long k = 1; k < classes; k++)
        largest = fmax(largest, logits[k]);
    for (long k = 0; k < classes; k++) {
        logits[k] = exp(logits[k] - largest);
        sum += logits[k];
    }
    for (long k = 0; k < classes; k++)
        logits[k] /= sum;
}

static double score_part(Features features, const long *order, long count, const double *classifier,
                         int classes, double *work) {
    int dims = (int)features.dims;
    double *mean = work, *logits = mean + classes, *rows = logits + FEATURE_BLOCK * classes;
    double entropies = 0;
    memset(mean, 0, classes * sizeof *mean);
    for (long first = 0; first < count; first += FEATURE_BLOCK) {
        int taken = (int)min_long(FEATURE_BLOCK, count - first);
        features_widen(features, order, first, taken, rows);
        cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasTrans, taken, classes, dims, 1, rows, dims,
                    classifier, dims, 0, logits, classes);
        for (double *p = logits; p < logits + taken * classes; p += classes) {
            softmax(p, classes);
            entropies += entropy(p, classes);
            for (long k = 0; k < classes; k++)
                mean[k] += p[k] / (double)count;
        }
    }
    return exp(entropy(mean, classes) - entropies / (double)count);
}

bool inception_score(Features features, const double *classifier, long classes, Spread *score,
                     Error *error) {
    long count = features.count, *order = memory_new(count, sizeof *order, error);
    double *work =
        memory_new(classes + FEATURE_BLOCK * (classes + features.dims), sizeof *work, error);
    bool done = order && work;
    if (done) {
        double parts[SCORE_PARTS];
        numpy_permutation(order, count, SHUFFLE_SEED);
        for (long i = 0; i < SCORE_PARTS; i++) {
            long first = i * count / SCORE_PARTS, end = (i + 1) * count / SCORE_PARTS;
            parts[i] =
                score_part(features, order + first, end - first, classifier, (int)classes, work);
        }
        *score = spread_of(parts, SCORE_PARTS);
    }
    free(order);
    free(work);
    return done;
}
