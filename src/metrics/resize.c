#include "metrics/resize.h"

#include <math.h>

#include "base/memory.h"

enum { ROW = 3 * INCEPTION_SIDE };

typedef struct {
    long before, after;
    float share; /* of `after` */
} Neighbours;

static Neighbours neighbours_of(long index, long size, int resize) {
    double half = resize == RESIZE_PYTORCH_FID ? 0.5 : 0;
    double position = fmax(((double)index + half) * (double)size / INCEPTION_SIDE - half, 0);
    long before = (long)position;
    return (Neighbours){before, min_long(before + 1, size - 1), (float)(position - (double)before)};
}

static void stretch_row(const Images *images, long image, long y, const Neighbours *columns,
                        float *row) {
    for (const Neighbours *x = columns; x < columns + INCEPTION_SIDE; x++)
        for (long c = 0; c < 3; c++) {
            float left = images_value(images, image, y * images->size + x->before, c);
            float right = images_value(images, image, y * images->size + x->after, c);
            *row++ = left + (right - left) * x->share;
        }
}

void resize_for_inception(const Images *images, long image, int resize, float *input) {
    Neighbours axis[INCEPTION_SIDE];
    for (long i = 0; i < INCEPTION_SIDE; i++)
        axis[i] = neighbours_of(i, images->size, resize);
    float upper[ROW], lower[ROW], scale = resize == RESIZE_PYTORCH_FID ? 1 / 127.5F : 1 / 128.0F;
    for (long y = 0; y < INCEPTION_SIDE; y++, input += ROW) {
        if (y == 0 || axis[y].before != axis[y - 1].before) {
            stretch_row(images, image, axis[y].before, axis, upper);
            stretch_row(images, image, axis[y].after, axis, lower);
        }
        for (long i = 0; i < ROW; i++)
            input[i] = (upper[i] + (lower[i] - upper[i]) * axis[y].share) * scale - 1;
    }
}
