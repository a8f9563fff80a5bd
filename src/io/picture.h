/* PNG output. Images are size x size x 3 bytes, red first. */
#ifndef IO_PICTURE_H
#define IO_PICTURE_H

#include <stdint.h>

#include "base/error.h"

/* One image. Replaces `path`, whole or not at all; safe to call from several threads. */
bool picture_write(const char *path, const uint8_t *image, long size, Error *error);

/* `count` images in rows of `columns`, with a dark gap between them. */
bool picture_write_sheet(const char *path, const uint8_t *images, long count, long size,
                         long columns, Error *error);

/* Fails if that sheet would be refused, for its size or its path, before its images are made. */
bool picture_check_sheet(const char *path, long count, long size, long columns, Error *error);

#endif
