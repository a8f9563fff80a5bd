#include "method/ada_transforms.h"

#include <math.h>

#include "autograd/ops_augment.h"

/* The columns of the draws "gate", "uniform" and "normal". The gates are in the order of use. */
// clang-format off
enum { FLIP, TURNS, WHOLE_SHIFT, SCALE, ROTATE_BEFORE, STRETCH, ROTATE_AFTER, SHIFT,
       BRIGHTNESS, CONTRAST, LUMA_FLIP, HUE, SATURATION, GATES };
enum { U_FLIP, U_TURNS, U_SHIFT_X, U_SHIFT_Y, U_ROTATE_BEFORE, U_ROTATE_AFTER, U_LUMA_FLIP, U_HUE,
       UNIFORMS };
enum { N_SCALE, N_STRETCH, N_SHIFT_X, N_SHIFT_Y, N_BRIGHTNESS, N_CONTRAST, N_SATURATION, NORMALS };
// clang-format on

/* One image's. */
typedef struct {
    const double *gate, *uniform, *normal;
    double p;
} Choices;

/* At least one of the two rotations fires with probability p. */
static bool fires(const Choices *choices, int transform) {
    bool rotation = transform == ROTATE_BEFORE || transform == ROTATE_AFTER;
    return choices->gate[transform] < (rotation ? 1 - sqrt(fmax(0, 1 - choices->p)) : choices->p);
}

/* Each of these is the value that changes nothing, unless the transform fires. */
static double normal(const Choices *choices, int transform, int column) {
    return fires(choices, transform) ? choices->normal[column] : 0;
}

static double signed_uniform(const Choices *choices, int transform, int column) {
    return fires(choices, transform) ? 2 * choices->uniform[column] - 1 : 0;
}

static double one_of(const Choices *choices, int transform, int column, int count) {
    return fires(choices, transform) ? floor(count * choices->uniform[column]) : 0;
}

/* These three multiply the map on the right. */
static void scale(PointMap *map, double x, double y) {
    for (int i = 0; i < 2; i++) {
        map->at[i][0] *= x;
        map->at[i][1] *= y;
    }
}

static void rotate(PointMap *map, double angle) {
    for (int i = 0; i < 2; i++) {
        double x = map->at[i][0], y = map->at[i][1];
        map->at[i][0] = x * cos(angle) + y * sin(angle);
        map->at[i][1] = y * cos(angle) - x * sin(angle);
    }
}

static void translate(PointMap *map, double x, double y) {
    for (int i = 0; i < 2; i++)
        map->at[i][2] += map->at[i][0] * x + map->at[i][1] * y;
}

static PointMap point_map(const Choices *c, double height, double width) {
    PointMap map = {{{1, 0, 0}, {0, 1, 0}}};
    scale(&map, 1 - 2 * one_of(c, FLIP, U_FLIP, 2), 1);
    rotate(&map, one_of(c, TURNS, U_TURNS, 4) * M_PI / 2);
    /* Halves round to even. */
    translate(&map, -nearbyint(0.125 * signed_uniform(c, WHOLE_SHIFT, U_SHIFT_X) * width),
              -nearbyint(0.125 * signed_uniform(c, WHOLE_SHIFT, U_SHIFT_Y) * height));
    double zoom = exp2(0.2 * normal(c, SCALE, N_SCALE));
    scale(&map, 1 / zoom, 1 / zoom);
    rotate(&map, M_PI * signed_uniform(c, ROTATE_BEFORE, U_ROTATE_BEFORE));
    double stretch = exp2(0.2 * normal(c, STRETCH, N_STRETCH));
    scale(&map, 1 / stretch, stretch);
    rotate(&map, M_PI * signed_uniform(c, ROTATE_AFTER, U_ROTATE_AFTER));
    translate(&map, -0.125 * normal(c, SHIFT, N_SHIFT_X) * width,
              -0.125 * normal(c, SHIFT, N_SHIFT_Y) * height);
    return map;
}

/* Brightness and the luma flip act along the grey axis v, hue and saturation in the plane across
 * it, and contrast on both. So c becomes, with L = v v': luma (L c + brightness) + chroma (cos(hue)
 * (c - L c) + sin(hue) v x c). */
static ColourMap colour_map(const Choices *c) {
    static const double CROSS[RGB][RGB] = {{0, -1, 1}, {1, 0, -1}, {-1, 1, 0}}; /* sqrt(3) v x */
    double contrast = exp2(0.5 * normal(c, CONTRAST, N_CONTRAST));
    double luma = contrast * (1 - 2 * one_of(c, LUMA_FLIP, U_LUMA_FLIP, 2));
    double chroma = contrast * exp2(normal(c, SATURATION, N_SATURATION));
    double hue = M_PI * signed_uniform(c, HUE, U_HUE);
    double along = chroma * cos(hue), around = chroma * sin(hue) / sqrt(RGB);
    ColourMap map = {};
    for (int to = 0; to < RGB; to++) {
        map.offset[to] = luma * 0.2 * normal(c, BRIGHTNESS, N_BRIGHTNESS);
        for (int from = 0; from < RGB; from++)
            map.matrix[to][from] =
                (luma - along) / RGB + (to == from) * along + CROSS[to][from] * around;
    }
    return map;
}

Node *ada_transform(const Draws *draws, double p, Node *images) {
    const double *gates = draw_for_images(draws, images, "gate", DRAW_UNIFORM, GATES);
    const double *uniforms = draw_for_images(draws, images, "uniform", DRAW_UNIFORM, UNIFORMS);
    const double *normals = draw_for_images(draws, images, "normal", DRAW_NORMAL, NORMALS);
    PointMap *points = per_image(images, sizeof *points);
    ColourMap *colours = per_image(images, sizeof *colours);
    for (long n = 0; colours && n < node_share(images).total; n++) {
        Choices choices = {gates + n * GATES, uniforms + n * UNIFORMS, normals + n * NORMALS, p};
        points[n] = point_map(&choices, (double)images->shape.dim[1], (double)images->shape.dim[2]);
        colours[n] = colour_map(&choices);
    }
    return op_recolour(op_warp(images, points), colours);
}
