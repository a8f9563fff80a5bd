#include "io/pixels.h"

void planes_to_pixels(const uint8_t *planes, long size, bool mirror, uint8_t *pixels) {
    for (long y = 0; y < size; y++)
        for (long x = 0; x < size; x++)
            for (long c = 0; c < 3; c++)
                *pixels++ = planes[(c * size + y) * size + (mirror ? size - 1 - x : x)];
}

void pixels_to_planes(const uint8_t *pixels, long size, bool mirror, uint8_t *planes) {
    for (long c = 0; c < 3; c++)
        for (long y = 0; y < size; y++)
            for (long x = 0; x < size; x++)
                *planes++ = pixels[(y * size + (mirror ? size - 1 - x : x)) * 3 + c];
}

void planes_to_floats(const uint8_t *planes, long size, bool mirror, float *values) {
    for (long row = 0; row < 3 * size; row++, planes += size, values += size)
        for (long x = 0; x < size; x++)
            values[x] = (float)planes[mirror ? size - 1 - x : x] / 127.5F - 1;
}
