/* Square RGB images as bytes, in a data set's layout or in a sampler's. */
#ifndef METRICS_IMAGES_H
#define METRICS_IMAGES_H

#include <stdint.h>

typedef struct {
    const uint8_t *bytes;
    long count, size;
    bool planar; /* each is 3 x size x size, not size x size x 3 */
} Images;

/* `pixel` is y * size + x. */
static inline float images_value(const Images *images, long image, long pixel, long channel) {
    long plane = images->size * images->size;
    const uint8_t *bytes = images->bytes + image * 3 * plane;
    return bytes[images->planar ? channel * plane + pixel : 3 * pixel + channel];
}

#endif
