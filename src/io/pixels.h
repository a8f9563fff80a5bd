/* Between the layouts of a square image. Planes are 3 x size x size bytes, as in a data set, and
 * pixels are size x size x 3, as in a picture. `mirror` also swaps left and right. */
#ifndef IO_PIXELS_H
#define IO_PIXELS_H

#include <stdint.h>

void planes_to_pixels(const uint8_t *planes, long size, bool mirror, uint8_t *pixels);
void pixels_to_planes(const uint8_t *pixels, long size, bool mirror, uint8_t *planes);

/* As a network takes them: still planes, of byte / 127.5 - 1. */
void planes_to_floats(const uint8_t *planes, long size, bool mirror, float *values);

#endif
