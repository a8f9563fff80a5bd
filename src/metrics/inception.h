/* The features behind FID, KID and IS. */
#ifndef METRICS_INCEPTION_H
#define METRICS_INCEPTION_H

#include "base/tensor_set.h"
#include "kernels/backend.h"
#include "metrics/resize.h"

enum { INCEPTION_FEATURES = 2048, INCEPTION_CLASSES = 1008 };

/* Features can be compared only if all of this is the same. */
typedef struct {
    long dims;
    int resize;
    long weights; /* a checksum of the convolutions that are used, with their norms folded in */
} FeatureKind;

typedef struct Inception Inception;

bool inception_check_dims(long dims, Error *error);

/* `weights` has pytorch-fid's names, and may lack the layers that `dims` do not need. With `dims` 0
 * they are the most that it gives. The backend is a float32 one. */
Inception *inception_new(const TensorSet *weights, long dims, int resize, const Backend *backend,
                         int threads, Error *error);

/* The same, from a file of either kind that weights_read takes. */
Inception *inception_open(const char *path, long dims, int resize, const Backend *backend,
                          int threads, Error *error);

void inception_free(Inception *inception); /* takes null */

FeatureKind inception_kind(const Inception *inception);

/* The last layer's 1008 x 2048 weights, or null below 2048 features. */
const double *inception_classifier(const Inception *inception);

/* Fills count x dims. An image's features depend neither on the others nor on the threads. */
void inception_features(const Inception *inception, const Images *images, float *features);

/* For one image, as direct convolutions would need them. */
double inception_multiplies(long dims);

#endif
