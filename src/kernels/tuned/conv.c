/* The tuned convolution. Weights are transformed once; then each task takes a few whole images
 * through gather, product and scatter, in blocks of tiles that stay in cache. A tile's arithmetic
 * does not depend on its block, so tasks may be cut to suit the thread count. */
#include <stdlib.h>
#include <string.h>

#include "kernels/tuned/band.h"
#include "kernels/tuned/gemm.h"

enum {
    PACKED_INPUTS = 16,         /* input channels in one task of packing */
    CACHED_WEIGHTS = 256 << 10, /* floats: beyond this, every block streams the weights from L3 */
    SMALL_BLOCK = 12,           /* tiles */
    LARGE_BLOCK = 48
};

typedef struct {
    const Conv *conv;
    const Scheme *scheme;
    Band in, out;
    long columns, panel; /* output channels in whole vectors, and in one panel */
    long matrix_size;
    float *weights; /* [filter point][panel][input channel][panel's columns] */
    long block_strips;
    long units, tasks; /* a unit is the images of about one block, or one image */
} Plan;

static Plan make_plan(const Conv *conv) {
    const Scheme *scheme = OWN(scheme_for)(conv->form);
    bool adjoint = conv->form.resample == RESAMPLE_UP;
    Extent in = conv->x.size, out = conv->size;
    Plan plan = {.conv = conv,
                 .scheme = scheme,
                 .in = OWN(band_new)(adjoint ? scheme->output : scheme->input, in, in.c),
                 .out = OWN(band_new)(adjoint ? scheme->input : scheme->output, out, out.c),
                 .columns = round_up(out.c, LANES)};
    plan.panel = min_long(PANEL, plan.columns);
    plan.matrix_size = round_up(in.c * round_up(plan.columns, plan.panel), LINE) + LINE;
    bool cached = filter_count(plan.scheme) * plan.matrix_size <= CACHED_WEIGHTS;
    plan.block_strips = divide_up(cached ? SMALL_BLOCK : LARGE_BLOCK, plan.in.tiles);
    return plan;
}

/* Each point's product overwrites the previous point's input, so one array, one point longer than
 * the wider band's, serves both. */
static const Band *wider_band(const Plan *plan) {
    return plan->in.channels > plan->out.channels ? &plan->in : &plan->out;
}

ScratchSize OWN(conv_scratch)(const Conv *conv) {
    Plan plan = make_plan(conv);
    long tiles = plan.block_strips * plan.in.tiles;
    long convolving = band_floats(&plan.in) + band_floats(&plan.out) +
                      OWN(band_points_floats)(wider_band(&plan), tiles) +
                      OWN(band_points)(wider_band(&plan), tiles, NULL).point_stride;
    return (ScratchSize){filter_count(plan.scheme) * plan.matrix_size * sizeof(float),
                         max_long(convolving, 9L * PACKED_INPUTS * PANEL) * sizeof(float)};
}

/* One panel of a few input channels. Each channel's kernel is a tile of the filter transform. */
static void pack_weights(const void *job, long index, void *scratch) {
    const Plan *plan = job;
    const Conv *conv = plan->conv;
    long groups = divide_up(plan->in.channels, PACKED_INPUTS), panel = plan->panel;
    long first_in = index % groups * PACKED_INPUTS, first_out = index / groups * panel;
    long inputs = min_long(PACKED_INPUTS, plan->in.channels - first_in);
    long outputs = min_long(panel, plan->out.channels - first_out);
    int kernel = conv->form.kernel, taps = kernel * kernel;
    WeightLayout layout = weight_layout(conv->form, plan->in.channels, plan->out.channels);
    const float *weight =
        (const float *)conv->weight + layout.first + first_in * layout.in + first_out * layout.out;
    float gain = (float)conv->form.gain, *rows[3];
    for (int y = 0; y < 3; y++)
        rows[y] = (float *)scratch + y * inputs * kernel * panel;
    /* Each kernel is read whole. A channel's stride is often a multiple of the cache's, so a walk
     * across channels for each tap would evict its own lines. */
    long places[9];
    for (int tap = 0; tap < taps; tap++) {
        /* The adjoint's scheme takes the adjoint's kernel, which is turned by half a turn. */
        int place = conv->form.resample == RESAMPLE_UP ? taps - 1 - tap : tap;
        places[tap] = (place / kernel * inputs * kernel + place % kernel) * panel;
    }
    if (outputs < panel)
        memset(scratch, 0, inputs * taps * panel * sizeof(float));
    for (long o = 0; o < outputs; o++)
        for (long i = 0; i < inputs; i++) {
            const float *from = weight + i * layout.in + o * layout.out;
            float *to = rows[0] + i * kernel * panel + o;
            if (taps == 1)
                *to = gain * *from;
            else {
                UNROLL
                for (int tap = 0; tap < 9; tap++)
                    to[places[tap]] = gain * from[tap * layout.tap];
            }
        }
    float *packed = plan->weights + first_out * plan->in.channels + first_in * panel;
    plan->scheme->filter->gather(rows, panel, inputs, (Points){packed, panel, plan->matrix_size});
}

static void multiply(const Plan *plan, long tiles, Points in, Points out, Lookahead *ahead) {
    int points = plan->in.transform->points;
    Gemm gemm = {.rows = tiles,
                 .columns = plan->columns,
                 .depth = plan->in.channels,
                 .a_row = in.tile_stride,
                 .a_step = 1,
                 .b_step = plan->panel,
                 .b_panel = plan->in.channels * plan->panel,
                 .c_row = out.tile_stride,
                 .ahead = ahead};
    lookahead_pace(ahead, points * points * gemm_blocks(&gemm));
    for (int point = 0; point < points * points; point++) {
        gemm.a = in.data + point * in.point_stride;
        gemm.b = plan->weights + filter_of_point(plan->scheme, point) * plan->matrix_size;
        gemm.b_next =
            plan->weights +
            filter_of_point(plan->scheme, (point + 1) % (points * points)) * plan->matrix_size;
        gemm.c = out.data + point * out.point_stride;
        OWN(gemm)(&gemm);
    }
}

/* Images whose gradients add up in one dx must go to one task. */
static long images_in_group(const Conv *conv) {
    return conv->then ? conv->then->affine.x.repeat : 1;
}

/* Tasks shrink towards the middle, which is claimed last, so that the threads finish together. */
static long first_strip(const Plan *plan, long task) {
    long group = images_in_group(plan->conv), square = plan->tasks * plan->tasks;
    long offset = 2 * task - plan->tasks;
    long unit =
        task + (plan->units - plan->tasks) * (square + offset * labs(offset)) / (2 * square);
    return unit * (plan->conv->size.n / group) / plan->units * group * plan->in.strips;
}

static void convolve_images(const void *job, long task, void *scratch) {
    const Plan *plan = job;
    const Conv *conv = plan->conv;
    Band in = plan->in, out = plan->out;
    long room = plan->block_strips * in.tiles;
    in.rows = scratch;
    out.rows = in.rows + band_floats(&in);
    Points all = OWN(band_points)(wider_band(plan), room, out.rows + band_floats(&out));
    Points in_points = {all.data + all.point_stride, round_up(in.channels, LANES),
                        all.point_stride};
    Points out_points = {all.data, plan->columns, all.point_stride};

    long first = first_strip(plan, task), strips = first_strip(plan, task + 1) - first;
    long blocks = divide_up(strips, plan->block_strips);
    for (long block = 0; block < blocks; block++) {
        long begin = first + block * strips / blocks, end = first + (block + 1) * strips / blocks;
        OWN(band_gather)(&in, &conv->x, 0, begin, end, in_points);
        Lookahead ahead = {0};
        OWN(band_expect_scatter)(&out, conv, begin, end, &ahead);
        long next_end = min_long(2 * end - begin, first + strips);
        OWN(band_expect_gather)(&in, &conv->x, end, next_end, &ahead);
        multiply(plan, (end - begin) * in.tiles, in_points, out_points, &ahead);
        OWN(band_scatter)(&out, conv, begin, end, out_points);
    }
}

void OWN(conv)(const Workers *workers, const Conv *conv) {
    Plan plan = make_plan(conv);
    plan.weights = workers->shared_scratch;
    parallel_for(workers, pack_weights, &plan,
                 divide_up(plan.in.channels, PACKED_INPUTS) * divide_up(plan.columns, plan.panel),
                 filter_count(plan.scheme) * PACKED_INPUTS * plan.panel);

    long blocks = divide_up(conv->size.n * plan.in.strips, plan.block_strips);
    plan.units = min_long(round_up(blocks, workers->threads), conv->size.n / images_in_group(conv));
    plan.tasks = min_long(plan.units, 8L * workers->threads);
    long task_tiles = conv->size.n * plan.in.strips * plan.in.tiles / plan.tasks;
    parallel_for(workers, convolve_images, &plan, plan.tasks,
                 OWN(band_points_floats)(&plan.out, task_tiles));
}
