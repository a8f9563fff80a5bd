/* Inception's input: bilinear interpolation, with no antialiasing and no rounding. */
#ifndef METRICS_RESIZE_H
#define METRICS_RESIZE_H

#include "metrics/images.h"

enum { INCEPTION_SIDE = 299 };

/* Output i of an axis of n reads position i n / 299 and is scaled as (byte - 128) / 128, or it
 * reads (i + 1/2) n / 299 - 1/2 and is scaled as 2 byte / 255 - 1. */
#define RESIZE_NAMES "tensorflow|pytorch-fid"
enum { RESIZE_TENSORFLOW, RESIZE_PYTORCH_FID };

/* `input` is 299 x 299 x 3. */
void resize_for_inception(const Images *images, long image, int resize, float *input);

#endif
