#include "metrics/inception_layers.h"

#include <stdio.h>

#include "base/memory.h"
#include "metrics/resize.h"

/* A module's branches run side by side, and its output is their concatenation. A unit reads the
 * latest result that did not go to the output, unless it is the FIRST of a branch. */
enum {
    FIRST = 1,
    LAST = 2, /* writes to the output */
    ONLY = FIRST | LAST,
    LINEAR = 4 /* leaves its ReLU to the next unit */
};

enum { OWN_WIDTH = -1 }; /* the module's */

typedef struct {
    LayerKind kind;
    const char *name;
    Window window;
    long channels;
    int role; /* a list ends with a window of stride 0 */
} Unit;

// clang-format off
#define POINT {1, 1, 1, false}
#define SAME(height, width) {height, width, 1, true}
#define VALID {3, 3, 1, false}
#define HALVING {3, 3, 2, false}
#define CONV(name, ...) {LAYER_CONV, "." name, __VA_ARGS__}
#define HALVING_POOL {LAYER_MAX_POOL, "", HALVING, 0, ONLY}

/* An average commutes with a 1 x 1 convolution and its bias, so it is taken afterwards, over fewer
 * channels. */
#define AVERAGE_BRANCH(channels)                                                                   \
    CONV("branch_pool", POINT, channels, FIRST | LINEAR),                                          \
    {LAYER_AVERAGE_POOL, "", SAME(3, 3), 0, LAST}

static const Unit STEM_HALVING[] = {{LAYER_CONV, "", HALVING, OWN_WIDTH, ONLY}, {0}};
static const Unit STEM_VALID[] = {{LAYER_CONV, "", VALID, OWN_WIDTH, ONLY}, {0}};
static const Unit STEM_POINT[] = {{LAYER_CONV, "", POINT, OWN_WIDTH, ONLY}, {0}};
static const Unit STEM_SAME_POOL[] = {
    {LAYER_CONV, "", SAME(3, 3), OWN_WIDTH, FIRST}, {LAYER_MAX_POOL, "", HALVING, 0, LAST}, {0}};
static const Unit STEM_VALID_POOL[] = {
    {LAYER_CONV, "", VALID, OWN_WIDTH, FIRST}, {LAYER_MAX_POOL, "", HALVING, 0, LAST}, {0}};

static const Unit A[] = {
    CONV("branch1x1", POINT, 64, ONLY),
    CONV("branch5x5_1", POINT, 48, FIRST),
    CONV("branch5x5_2", SAME(5, 5), 64, LAST),
    CONV("branch3x3dbl_1", POINT, 64, FIRST),
    CONV("branch3x3dbl_2", SAME(3, 3), 96, 0),
    CONV("branch3x3dbl_3", SAME(3, 3), 96, LAST),
    AVERAGE_BRANCH(OWN_WIDTH),
    {0},
};
static const Unit B[] = {
    CONV("branch3x3", HALVING, 384, ONLY),
    CONV("branch3x3dbl_1", POINT, 64, FIRST),
    CONV("branch3x3dbl_2", SAME(3, 3), 96, 0),
    CONV("branch3x3dbl_3", HALVING, 96, LAST),
    HALVING_POOL,
    {0},
};
static const Unit C[] = {
    CONV("branch1x1", POINT, 192, ONLY),
    CONV("branch7x7_1", POINT, OWN_WIDTH, FIRST),
    CONV("branch7x7_2", SAME(1, 7), OWN_WIDTH, 0),
    CONV("branch7x7_3", SAME(7, 1), 192, LAST),
    CONV("branch7x7dbl_1", POINT, OWN_WIDTH, FIRST),
    CONV("branch7x7dbl_2", SAME(7, 1), OWN_WIDTH, 0),
    CONV("branch7x7dbl_3", SAME(1, 7), OWN_WIDTH, 0),
    CONV("branch7x7dbl_4", SAME(7, 1), OWN_WIDTH, 0),
    CONV("branch7x7dbl_5", SAME(1, 7), 192, LAST),
    AVERAGE_BRANCH(192),
    {0},
};
static const Unit D[] = {
    CONV("branch3x3_1", POINT, 192, FIRST),
    CONV("branch3x3_2", HALVING, 320, LAST),
    CONV("branch7x7x3_1", POINT, 192, FIRST),
    CONV("branch7x7x3_2", SAME(1, 7), 192, 0),
    CONV("branch7x7x3_3", SAME(7, 1), 192, 0),
    CONV("branch7x7x3_4", HALVING, 192, LAST),
    HALVING_POOL,
    {0},
};
#define E_BRANCHES                                                                                 \
    CONV("branch1x1", POINT, 320, ONLY),                                                           \
    CONV("branch3x3_1", POINT, 384, FIRST),                                                        \
    CONV("branch3x3_2a", SAME(1, 3), 384, LAST),                                                   \
    CONV("branch3x3_2b", SAME(3, 1), 384, LAST),                                                   \
    CONV("branch3x3dbl_1", POINT, 448, FIRST),                                                     \
    CONV("branch3x3dbl_2", SAME(3, 3), 384, 0),                                                    \
    CONV("branch3x3dbl_3a", SAME(1, 3), 384, LAST),                                                \
    CONV("branch3x3dbl_3b", SAME(3, 1), 384, LAST)
static const Unit E_AVERAGE[] = {E_BRANCHES, AVERAGE_BRANCH(192), {0}};
static const Unit E_MAX[] = {
    E_BRANCHES, {LAYER_MAX_POOL, "", SAME(3, 3), 0, FIRST}, CONV("branch_pool", POINT, 192, LAST), {0}};

typedef struct {
    const char *name;
    const Unit *units;
    long width, features; /* `features` is set where they may be taken */
} Module;

static const Module MODULES[] = {
    {"Conv2d_1a_3x3", STEM_HALVING, 32, 0},
    {"Conv2d_2a_3x3", STEM_VALID, 32, 0},
    {"Conv2d_2b_3x3", STEM_SAME_POOL, 64, 64},    /* 73 x 73 */
    {"Conv2d_3b_1x1", STEM_POINT, 80, 0},
    {"Conv2d_4a_3x3", STEM_VALID_POOL, 192, 192}, /* 35 x 35 */
    {"Mixed_5b", A, 32, 0},
    {"Mixed_5c", A, 64, 0},
    {"Mixed_5d", A, 64, 0},
    {"Mixed_6a", B, 0, 0},                        /* 17 x 17 */
    {"Mixed_6b", C, 128, 0},
    {"Mixed_6c", C, 160, 0},
    {"Mixed_6d", C, 160, 0},
    {"Mixed_6e", C, 192, 768},
    {"Mixed_7a", D, 0, 0},                        /* 8 x 8 */
    {"Mixed_7b", E_AVERAGE, 0, 0},
    {"Mixed_7c", E_MAX, 0, 2048},
};
// clang-format on

/* Buffers 0 and 1 take turns to hold a module's input and output, and 2 and 3 serve its branches.
 * Replaces *size by that of the output, and gives the number of layers. */
static long add_module(const Module *module, int input, Extent *size, InceptionLayer *layers) {
    Extent module_in = *size, in = module_in;
    int from = input;
    long count = 0, channels = 0;
    for (const Unit *unit = module->units; unit->window.stride; unit++, count++) {
        if (unit->role & FIRST) {
            in = module_in;
            from = input;
        }
        long width = unit->channels == OWN_WIDTH ? module->width : unit->channels;
        Extent out = window_output(unit->window, in, width ? width : in.c);
        InceptionLayer *layer = &layers[count];
        *layer = (InceptionLayer){.kind = unit->kind,
                                  .frozen = {.window = unit->window,
                                             .in = in,
                                             .out = out,
                                             .pitch = out.c,
                                             .relu = !(unit->role & LINEAR)},
                                  .from = from};
        snprintf(layer->name, sizeof layer->name, "%s%s", module->name, unit->name);
        if (unit->role & LAST) {
            layer->to = 1 - input;
            layer->channel = channels;
            channels += out.c;
            *size = (Extent){1, out.h, out.w, channels};
        } else {
            from = layer->to = from == 2 ? 3 : 2;
            in = out;
        }
    }
    for (long i = 0; i < count; i++)
        if (layers[i].to == 1 - input)
            layers[i].frozen.pitch = channels;
    return count;
}

long inception_layers(long dims, InceptionLayer layers[MAX_INCEPTION_LAYERS]) {
    Extent size = {1, INCEPTION_SIDE, INCEPTION_SIDE, 3};
    long count = 0;
    for (int i = 0; i < COUNT_OF(MODULES); i++) {
        count += add_module(&MODULES[i], i % 2, &size, layers + count);
        if (MODULES[i].features == dims)
            break;
    }
    return count;
}
