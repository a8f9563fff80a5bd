#include "kernels/tuned/conv_small.h"

#include "kernels/tuned/band.h"
#include "kernels/tuned/weights.h"

enum {
    LEAST_PAIRS = 256 * 256 + 1, /* of channels */
    MOST_TILES = 96,
    DEPTH = 4 * PACKED_INPUTS /* input channels packed at a time */
};

typedef struct {
    const Conv *conv;
    Band in, out;
    long tiles; /* of all the images */
    Points in_points, out_points;
} Plan;

static Plan make_plan(const Conv *conv) {
    Plan plan = {.conv = conv, .in = OWN(band_into)(conv), .out = OWN(band_out_of)(conv)};
    plan.tiles = conv->size.n * plan.in.strips * plan.in.tiles;
    return plan;
}

bool OWN(conv_is_small)(const Conv *conv) {
    return conv->form.kernel == 3 && conv->x.size.c * conv->size.c >= LEAST_PAIRS &&
           make_plan(conv).tiles <= MOST_TILES;
}

ScratchSize OWN(small_conv_scratch)(const Conv *conv) {
    Plan plan = make_plan(conv);
    long points = OWN(band_points_floats)(&plan.in, plan.tiles) +
                  OWN(band_points_floats)(&plan.out, plan.tiles);
    long weights = PACKING_FLOATS + filter_count(OWN(scheme_for)(conv->form)) *
                                        OWN(weights_new)(DEPTH, PANEL).matrix_size;
    return (ScratchSize){
        points * sizeof(float),
        max_long(weights, max_long(band_floats(&plan.in), band_floats(&plan.out))) * sizeof(float)};
}

static Points from_strip(Points points, const Band *band, long strip) {
    points.data += strip * band->tiles * points.tile_stride;
    return points;
}

static void gather_image(const void *job, long n, void *scratch) {
    const Plan *plan = job;
    Band in = plan->in;
    in.rows = scratch;
    OWN(band_gather)(&in, &plan->conv->x, 0, n * in.strips, (n + 1) * in.strips,
                     from_strip(plan->in_points, &in, n * in.strips));
}

static void multiply_panel(const void *job, long panel, void *scratch) {
    const Plan *plan = job;
    Points in = plan->in_points, out = plan->out_points;
    out.data += panel * PANEL;
    for (long first = 0; first < plan->in.channels; first += DEPTH, in.data += DEPTH) {
        Weights weights = OWN(weights_new)(min_long(DEPTH, plan->in.channels - first),
                                           min_long(PANEL, plan->out.channels - panel * PANEL));
        weights.data = (float *)scratch + PACKING_FLOATS;
        for (long i = 0; i < weights.inputs; i += PACKED_INPUTS)
            OWN(weights_pack)(plan->conv, first + i, panel * PANEL, &weights, i * weights.panel,
                              scratch);
        OWN(weights_multiply)(OWN(scheme_for)(plan->conv->form), &weights, plan->tiles, in, out,
                              first > 0, &(Lookahead){});
    }
}

static void scatter_group(const void *job, long group, void *scratch) {
    const Plan *plan = job;
    Band out = plan->out;
    long strips = images_in_group(plan->conv) * out.strips;
    out.rows = scratch;
    OWN(band_scatter)(&out, plan->conv, group * strips, (group + 1) * strips,
                      from_strip(plan->out_points, &out, group * strips));
}

void OWN(small_conv)(const Workers *workers, const Conv *conv) {
    Plan plan = make_plan(conv);
    long images = conv->size.n, floats = OWN(band_points_floats)(&plan.in, plan.tiles);
    plan.in_points = OWN(band_points)(&plan.in, plan.tiles, workers->shared_scratch);
    plan.out_points = OWN(band_points)(&plan.out, plan.tiles, plan.in_points.data + floats);
    parallel_for(workers, gather_image, &plan, images, floats / images);
    parallel_for(workers, multiply_panel, &plan, divide_up(conv->size.c, PANEL), floats);
    parallel_for(workers, scatter_group, &plan, images / images_in_group(conv), floats / images);
}
