/* The tuned frozen convolution: a few matrices of weights, each inputs x outputs. With a Winograd
 * tile there is one for each point. Otherwise there is one for each row of the window, whose pixels
 * lie side by side in the input, so the product reads them in place. */
#include "kernels/common/frozen.h"

#include <assert.h>
#include <string.h>

#include "kernels/tuned/gemm.h"
#include "kernels/tuned/tile.h"

/* How much goes through all the weights at a time. The first two are multiples of BLOCK_ROWS. */
enum {
    SQUARE_BLOCK = 36, /* tiles */
    LINE_BLOCK = 102,
    POINTWISE_BLOCK = 192, /* pixels */
    STRIDED_BLOCK = 600
};

typedef struct {
    const FrozenLayer *layer;
    Tile tile;
    long matrices, depth;
    long matrix_size; /* each is [panel][depth][PANEL] */
    long across, down, block;
    long stride; /* from point to point of a block of tiles */
} Plan;

/* The extra lines keep strides off powers of two, which would crowd a few sets of the cache. */
static Plan make_plan(const FrozenLayer *layer) {
    Plan plan = {.layer = layer, .tile = OWN(tile_choose)(layer->window, layer->out)};
    const Tile *tile = &plan.tile;
    assert(tile->kind || !layer->window.padded);
    plan.matrices = tile->kind ? tile->height * tile->width : layer->window.height;
    plan.depth = layer->in.c * (tile->kind ? 1 : layer->window.width);
    plan.matrix_size = plan.depth * round_up(layer->out.c, PANEL) + LINE;
    if (tile->kind) {
        plan.across = divide_up(layer->out.w, tile->step_x);
        plan.down = divide_up(layer->out.h, tile->step_y);
        plan.block = tile->kind->square ? SQUARE_BLOCK : LINE_BLOCK;
        plan.stride = plan.block * max_long(layer->in.c, layer->out.c) + LINE;
    }
    return plan;
}

size_t OWN(frozen_packed_bytes)(const FrozenLayer *layer) {
    Plan plan = make_plan(layer);
    return plan.matrices * plan.matrix_size * sizeof(float);
}

/* The last panel is only as wide as its columns. */
static long panel_width(const FrozenLayer *layer, long first) {
    return min_long(PANEL, layer->out.c - first);
}

void OWN(frozen_pack)(const FrozenLayer *layer, const void *weight, void *packed) {
    Plan plan = make_plan(layer);
    long inputs = layer->in.c, taps = layer->window.height * layer->window.width;
    long parts = plan.depth / inputs; /* of each matrix: one for each pixel of the window's row */
    for (long first = 0; first < layer->out.c; first += PANEL)
        for (long i = 0, width = panel_width(layer, first); i < inputs; i++)
            for (long o = 0; o < width; o++) {
                const float *values = (const float *)weight + ((first + o) * inputs + i) * taps;
                float points[MAX_TILE_POINTS];
                if (plan.tile.kind) {
                    OWN(tile_filter)(&plan.tile, values, points);
                    values = points;
                }
                float *to = (float *)packed + first * plan.depth + i * width + o;
                for (long matrix = 0; matrix < plan.matrices; matrix++)
                    for (long part = 0; part < parts; part++)
                        to[matrix * plan.matrix_size + part * inputs * width] = *values++;
            }
}

/* A block's points, one more point, a pixel of zeros and a pixel for unwanted results. */
size_t OWN(frozen_scratch_bytes)(const FrozenLayer *layer) {
    Plan plan = make_plan(layer);
    return ((plan.matrices + 1) * plan.stride + layer->in.c + layer->out.c) * sizeof(float);
}

/* Aims `gemm` at the columns of a matrix from `first` on. */
static void choose_panel(const Plan *plan, long matrix, long first, Gemm *gemm) {
    const FrozenLayer *layer = plan->layer;
    const float *packed = layer->packed;
    gemm->depth = plan->depth;
    gemm->columns = gemm->b_step = panel_width(layer, first);
    gemm->b = packed + matrix * plan->matrix_size + first * plan->depth;
    gemm->b_next = first + PANEL < layer->out.c
                       ? gemm->b + PANEL * plan->depth
                       : packed + (matrix + 1) % plan->matrices * plan->matrix_size;
}

/* Without a tile. A run is pixels of the result whose windows are evenly spaced in the input. */
static void convolve_runs(const Plan *plan) {
    const FrozenLayer *layer = plan->layer;
    Extent in = layer->in, out = layer->out;
    long stride = layer->window.stride, pixels = out.n * out.h * out.w;
    bool pointwise = in.h == out.h && in.w == out.w && stride == 1;
    long run = pointwise ? POINTWISE_BLOCK : out.w;
    long block = pointwise ? run : run * max_long(STRIDED_BLOCK / run, 1);
    Lookahead nothing = {};
    Gemm gemm = {.a_row = stride * in.c, .a_step = 1, .c_row = layer->pitch, .ahead = &nothing};
    for (long begin = 0; begin < pixels; begin += block) {
        long end = min_long(begin + block, pixels);
        for (long matrix = 0; matrix < plan->matrices; matrix++)
            for (long first = 0; first < out.c; first += PANEL) {
                choose_panel(plan, matrix, first, &gemm);
                gemm.accumulate = matrix > 0;
                for (long pixel = begin; pixel < end; pixel += run) {
                    long row = pixel / out.w, top = row / out.h * in.h + row % out.h * stride;
                    gemm.rows = min_long(run, end - pixel);
                    gemm.a =
                        (const float *)layer->x + ((top + matrix) * in.w + pixel % out.w) * in.c;
                    gemm.c = (float *)layer->y + pixel * layer->pitch + first;
                    OWN(gemm)(&gemm);
                }
            }
        OWN(frozen_finish)(layer, begin, end - begin);
    }
}

/* Points `pixels` at a rectangle of image n, and at `outside` where it leaves the image. */
static void find_pixels(float *images, Extent size, long pitch, long n, long top, long left,
                        long height, long width, float *outside, float **pixels) {
    for (long y = top; y < top + height; y++)
        for (long x = left; x < left + width; x++)
            *pixels++ = y >= 0 && y < size.h && x >= 0 && x < size.w
                            ? images + ((n * size.h + y) * size.w + x) * pitch
                            : outside;
}

/* Each point's product overwrites the previous point's input. */
static void convolve_block(const Plan *plan, long begin, long count, float *points, float *zeros) {
    const FrozenLayer *layer = plan->layer;
    const Tile *tile = &plan->tile;
    Window window = layer->window;
    Extent in = layer->in, out = layer->out;
    float *pixels[MAX_TILE_POINTS], *unwanted = zeros + in.c;
    for (long i = 0; i < count; i++) {
        long strip = (begin + i) / plan->across, column = (begin + i) % plan->across;
        find_pixels((float *)layer->x, in, in.c, strip / plan->down,
                    strip % plan->down * tile->step_y - window_pad(window, window.height),
                    column * tile->step_x - window_pad(window, window.width), tile->height,
                    tile->width, zeros, pixels);
        tile->kind->gather(tile, (const float *const *)pixels, in.c,
                           points + plan->stride + i * in.c, plan->stride);
    }
    Lookahead nothing = {};
    Gemm gemm = {.rows = count, .a_row = in.c, .a_step = 1, .c_row = out.c, .ahead = &nothing};
    for (long point = 0; point < plan->matrices; point++)
        for (long first = 0; first < out.c; first += PANEL) {
            choose_panel(plan, point, first, &gemm);
            gemm.a = points + (point + 1) * plan->stride;
            gemm.c = points + point * plan->stride + first;
            OWN(gemm)(&gemm);
        }
    for (long i = 0; i < count; i++) {
        long strip = (begin + i) / plan->across, column = (begin + i) % plan->across;
        find_pixels(layer->y, out, layer->pitch, strip / plan->down,
                    strip % plan->down * tile->step_y, column * tile->step_x, tile->step_y,
                    tile->step_x, unwanted, pixels);
        tile->kind->scatter(tile, pixels, out.c, points + i * out.c, plan->stride,
                            (Finish){layer->bias, layer->relu});
    }
}

void OWN(frozen_convolve)(const FrozenLayer *layer, void *scratch) {
    Plan plan = make_plan(layer);
    if (!plan.tile.kind) {
        convolve_runs(&plan);
        return;
    }
    float *points = scratch, *zeros = points + (plan.matrices + 1) * plan.stride;
    memset(zeros, 0, layer->in.c * sizeof *zeros);
    long tiles = layer->in.n * plan.down * plan.across;
    long even = round_up(divide_up(tiles, divide_up(tiles, plan.block)), BLOCK_ROWS);
    for (long begin = 0; begin < tiles; begin += even)
        convolve_block(&plan, begin, min_long(even, tiles - begin), points, zeros);
}
