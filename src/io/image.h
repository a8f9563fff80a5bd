/* One image file, as training sees it. docs/data.md states the rules. */
#ifndef IO_IMAGE_H
#define IO_IMAGE_H

#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

enum { MAX_IMAGE_PIXELS = 250000000 };

/* Whether the name's extension is that of a picture, in a format that we read or not. */
bool image_is_named(const char *path);

/* Fills `planes`, 3 x size x size, from the `length` bytes of a PNG or JPEG file. The message has
 * no path: the caller adds it. Safe to call from several threads. */
bool image_decode(const uint8_t *bytes, size_t length, long size, uint8_t *planes, Error *error);

/* The side of its central square, or some number from `enough` up. 0 if it cannot be decoded. */
long image_side(const uint8_t *bytes, size_t length, long enough, Error *error);

#endif
