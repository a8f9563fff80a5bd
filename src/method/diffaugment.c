/* DiffAugment (Zhao et al., 2020): colour, translation and cutout, each on every image. */
#include "autograd/ops_augment.h"
#include "method/augment.h"

/* The columns of the draw "uniform". */
enum { BRIGHTNESS, SATURATION, CONTRAST, SHIFT_Y, SHIFT_X, CUTOUT_Y, CUTOUT_X, COLUMNS };

/* Saturation scales about each pixel's mean, and contrast about the image's. Neither moves a mean,
 * so the brightness passes through both. */
static ColourMap colour_map(const double *u) {
    double saturation = 2 * u[SATURATION], contrast = u[CONTRAST] + 0.5;
    ColourMap map = {.of_mean = 1 - contrast};
    for (int to = 0; to < RGB; to++) {
        map.offset[to] = u[BRIGHTNESS] - 0.5;
        for (int from = 0; from < RGB; from++)
            map.matrix[to][from] = contrast * ((to == from) * saturation + (1 - saturation) / RGB);
    }
    return map;
}

static long uniform_integer(double u, long least, long most) {
    return least + (long)(u * (double)(most - least + 1));
}

/* A shift of up to an eighth of the length, and a hole of half of it. */
static struct ShiftAxis shift_axis(int policy, long length, double u_shift, double u_cutout) {
    long reach = policy & DA_TRANSLATION ? (length + 4) / 8 : 0;
    long side = policy & DA_CUTOUT ? (length + 1) / 2 : 0;
    long first = uniform_integer(u_cutout, 0, length - side % 2) - side / 2;
    return (struct ShiftAxis){uniform_integer(u_shift, -reach, reach), first, first + side};
}

static Node *apply(const AugmentCall *call, Node *images) {
    int policy = call->settings->da_policy;
    const double *u = draw_for_images(call->draws, images, "uniform", DRAW_UNIFORM, COLUMNS);
    ColourMap *colours = per_image(images, sizeof *colours);
    Shift *shifts = per_image(images, sizeof *shifts);
    for (long n = 0; shifts && n < node_share(images).total; n++, u += COLUMNS) {
        colours[n] = colour_map(u);
        shifts[n].y = shift_axis(policy, images->shape.dim[1], u[SHIFT_Y], u[CUTOUT_Y]);
        shifts[n].x = shift_axis(policy, images->shape.dim[2], u[SHIFT_X], u[CUTOUT_X]);
    }
    return op_shift(policy & DA_COLOR ? op_recolour(images, colours) : images, shifts);
}

const Augmentation DIFFAUGMENT = {.apply = apply};
