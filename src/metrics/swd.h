/* A sliced Wasserstein distance between patches of Laplacian pyramids, after Karras et al. (2018).
 * A set is summed up by a histogram for each level and direction, so it takes constant memory, does
 * not depend on the images' order, and can be compared with a set of any count. */
#ifndef METRICS_SWD_H
#define METRICS_SWD_H

#include "base/parallel.h"
#include "base/tensor.h"
#include "metrics/images.h"

enum { SWD_SMALLEST = 16 }; /* side of an image */

/* Levels x directions x bins, as I64. */
Shape swd_shape(long size);

/* Adds the images' patches to `counts`. */
bool swd_add(const Images *images, int threads, long *counts, Error *error);

/* Whether swd_add could have made `counts` from so many images. */
bool swd_counts_add_up(long size, long images, const long *counts);

/* The mean over levels, in percent of their projections' mean absolute value. */
double swd_distance(long size, const long *a, const long *b);

double swd_multiplies(long size); /* for one image */

#endif
