/* Inputs that scripts/make_metrics_golden.py draws too, each from its name. */
#ifndef TESTS_METRICS_SUPPORT_H
#define TESTS_METRICS_SUPPORT_H

#include "base/tensor_set.h"
#include "metrics/images.h"
#include "support.h"

#define METRICS_EXPECTED "tests/metrics/expected.safetensors"

TestRandom seeded_random(const char *name);

/* Planar noise. Free its bytes. */
Images seeded_images(const char *name, long count, long size, double contrast);

/* Inception's weights, as far as `dims` features. */
TensorSet seeded_weights(long dims);

/* ||got - want|| <= limit ||want||, which a NaN fails. */
void assert_near(const char *what, const Tensor *got, const Tensor *want, double limit);

#endif
