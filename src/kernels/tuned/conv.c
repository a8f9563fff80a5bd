/* The tuned convolution. Weights are transformed once; then each task takes a few whole images
 * through gather, product and scatter, in blocks of tiles that stay in cache. A tile's arithmetic
 * does not depend on its block, so tasks may be cut to suit the thread count. */
#include <stdlib.h>

#include "kernels/tuned/band.h"
#include "kernels/tuned/conv_small.h"
#include "kernels/tuned/weights.h"

enum {

    CACHED_WEIGHTS = 256 << 10, /* floats: beyond this, every block streams the weights from L3 */
    SMALL_BLOCK = 12,           /* tiles */
    LARGE_BLOCK = 48
};

typedef struct {
    const Conv *conv;
    const Scheme *scheme;
    Band in, out;
    Weights weights;
    long block_strips;
    long units, tasks; /* a unit is the images of about one block, or one image */
} Plan;

static Plan make_plan(const Conv *conv) {

    Plan plan = {.conv = conv,
                 .scheme = OWN(scheme_for)(conv->form),
                 .in = OWN(band_into)(conv),
                 .out = OWN(band_out_of)(conv),
                 .weights = OWN(weights_new)(conv->x.size.c, conv->size.c)};
    bool cached = filter_count(plan.scheme) * plan.weights.matrix_size <= CACHED_WEIGHTS;
    plan.block_strips = divide_up(cached ? SMALL_BLOCK : LARGE_BLOCK, plan.in.tiles);
    return plan;
}

/* Each point's product overwrites the previous point's input, so one array, one point longer than
 * the wider band's, serves both. */
static const Band *wider_band(const Plan *plan) {
    return plan->in.channels > plan->out.channels ? &plan->in : &plan->out;
}

ScratchSize OWN(conv_scratch)(const Conv *conv) {
    if (OWN(conv_is_small)(conv))
        return OWN(small_conv_scratch)(conv);
    Plan plan = make_plan(conv);
    long tiles = plan.block_strips * plan.in.tiles;
    long convolving = band_floats(&plan.in) + band_floats(&plan.out) +
                      OWN(band_points_floats)(wider_band(&plan), tiles) +
                      OWN(band_points)(wider_band(&plan), tiles, nullptr).point_stride;
    return (ScratchSize){filter_count(plan.scheme) * plan.weights.matrix_size * sizeof(float),
                         max_long(convolving, PACKING_FLOATS) * sizeof(float)};
}

/* One panel of a few input channels. */
static void pack_weights(const void *job, long index, void *scratch) {
    const Plan *plan = job;
    long groups = divide_up(plan->in.channels, PACKED_INPUTS), panel = plan->weights.panel;
    long first_in = index % groups * PACKED_INPUTS, first_out = index / groups * panel;
    OWN(weights_pack)(plan->conv, first_in, first_out, &plan->weights,
                      first_out * plan->in.channels + first_in * panel, scratch);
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
    Points out_points = {all.data, plan->weights.columns, all.point_stride};

    long first = first_strip(plan, task), strips = first_strip(plan, task + 1) - first;
    long blocks = divide_up(strips, plan->block_strips);
    for (long block = 0; block < blocks; block++) {
        long begin = first + block * strips / blocks, end = first + (block + 1) * strips / blocks;
        OWN(band_gather)(&in, &conv->x, 0, begin, end, in_points);
        Lookahead ahead = {};
        OWN(band_expect_scatter)(&out, conv, begin, end, &ahead);
        long next_end = min_long(2 * end - begin, first + strips);
        OWN(band_expect_gather)(&in, &conv->x, end, next_end, &ahead);
        long tiles = (end - begin) * in.tiles;
        OWN(weights_multiply)(plan->scheme, &plan->weights, tiles, in_points, out_points, false,
                              &ahead);
        OWN(band_scatter)(&out, conv, begin, end, out_points);
    }
}

void OWN(conv)(const Workers *workers, const Conv *conv) {
    if (OWN(conv_is_small)(conv)) {
        OWN(small_conv)(workers, conv);
        return;
    }
    Plan plan = make_plan(conv);
    plan.weights.data = workers->shared_scratch;
    parallel_for(workers, pack_weights, &plan,
                 divide_up(plan.in.channels, PACKED_INPUTS) *
                     divide_up(plan.weights.columns, plan.weights.panel),
                 filter_count(plan.scheme) * PACKED_INPUTS * plan.weights.panel);

    long blocks = divide_up(conv->size.n * plan.in.strips, plan.block_strips);
    plan.units = min_long(round_up(blocks, workers->threads), conv->size.n / images_in_group(conv));
    plan.tasks = min_long(plan.units, 8L * workers->threads);
    long task_tiles = conv->size.n * plan.in.strips * plan.in.tiles / plan.tasks;
    parallel_for(workers, convolve_images, &plan, plan.tasks,
                 OWN(band_points_floats)(&plan.out, task_tiles));
}
