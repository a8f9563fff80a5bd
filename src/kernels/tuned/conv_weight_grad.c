/* The tuned weight gradient. A task sums one part of the batch for one block of input channels and
 * one of output channels; the parts are then added in order. Parts and blocks depend only on the
 * shapes, so the order of summation is the same on any number of threads. */
#include "kernels/tuned/band.h"
#include "kernels/tuned/gemm.h"

enum {
    BLOCK_CHANNELS = 128,
    ROUND_TILES = 24, /* gathered at a time */
    WIDE_BLOCKS =
        8, /* from so many on, longer rounds save more passes over the sums than they cost */
    WIDE_ROUND_TILES = 96,
    WANTED_TASKS = 32,
    PART_TILES = 96,     /* fewer would not repay a part's own filter transform */
    FINISHED_INPUTS = 16 /* input channels in one task of adding up */
};

typedef struct {
    ConvWeightGrad grad; /* never RESAMPLE_UP */
    const Scheme *scheme;
    long inputs, outputs; /* channels in a full block; outputs is whole vectors */
    long input_blocks, blocks, parts, block_strips;
    long row_size;  /* of one kernel row of one task's result: [input][kernel column][output] */
    float *results; /* [block][part][kernel row] */
} Plan;

static long even_block(long channels, long unit) {
    return round_up(divide_up(channels, divide_up(channels, BLOCK_CHANNELS)), unit);
}

static Plan make_plan(const ConvWeightGrad *grad) {
    Plan plan = {.grad = *grad, .scheme = OWN(scheme_for)(grad->form)};
    if (grad->form.resample == RESAMPLE_UP) /* <up(x), dy> = <x, down(dy)> */
        plan.grad = (ConvWeightGrad){conv_adjoint(grad->form), grad->dy, grad->x, grad->dweight};
    Extent in = plan.grad.x.size, out = plan.grad.dy.size;
    plan.inputs = in.c > BLOCK_CHANNELS ? even_block(in.c, LANES) : in.c;
    plan.outputs = even_block(out.c, LANES);
    plan.input_blocks = divide_up(in.c, plan.inputs);
    plan.blocks = plan.input_blocks * divide_up(out.c, plan.outputs);
    plan.row_size = plan.inputs * grad->form.kernel * plan.outputs;

    Band band = OWN(band_new)(plan.scheme->output, out, out.c);
    plan.block_strips =
        divide_up(plan.blocks >= WIDE_BLOCKS ? WIDE_ROUND_TILES : ROUND_TILES, band.tiles);
    long tiles = out.n * band.strips * band.tiles;
    plan.parts = plan.blocks == 1 && out.n > 1 ? 2 : 1;
    while (plan.parts * plan.blocks < WANTED_TASKS && 2 * plan.parts <= out.n &&
           2 * plan.parts * PART_TILES <= tiles)
        plan.parts *= 2;
    return plan;
}

static long matrix_size(const Plan *plan) {
    return round_up(plan->inputs * plan->outputs, LINE) + LINE;
}

ScratchSize OWN(conv_weight_grad_scratch)(const ConvWeightGrad *grad) {
    Plan plan = make_plan(grad);
    Band x = OWN(band_new)(plan.scheme->input, plan.grad.x.size, plan.inputs);
    Band dy = OWN(band_new)(plan.scheme->output, plan.grad.dy.size, plan.outputs);
    long tiles = plan.block_strips * x.tiles;
    long own = band_floats(&x) + band_floats(&dy) + OWN(band_points_floats)(&x, tiles) +
               OWN(band_points_floats)(&dy, tiles) + filter_count(plan.scheme) * matrix_size(&plan);
    long shared = plan.blocks * plan.parts * grad->form.kernel * plan.row_size;
    return (ScratchSize){shared * sizeof(float), own * sizeof(float)};
}

typedef struct {
    long first_in, first_out, inputs, outputs;
    long columns; /* outputs, in whole vectors */
} Block;

static Block block_at(const Plan *plan, long index) {
    Block block = {.first_in = index % plan->input_blocks * plan->inputs,
                   .first_out = index / plan->input_blocks * plan->outputs};
    block.inputs = min_long(plan->inputs, plan->grad.x.size.c - block.first_in);
    block.outputs = min_long(plan->outputs, plan->grad.dy.size.c - block.first_out);
    block.columns = round_up(block.outputs, LANES);
    return block;
}

static float *result_row(const Plan *plan, long block, long part, int y) {
    return plan->results +
           ((block * plan->parts + part) * plan->grad.form.kernel + y) * plan->row_size;
}

/* sums[filter point] += x[point]' dy[point]. `started` says which sums hold anything yet. */
static void multiply(const Plan *plan, Block block, long tiles, Points x, Points dy, Points sums,
                     bool *started, Lookahead *ahead) {
    int points = plan->scheme->input->points;
    Gemm gemm = {.rows = block.inputs,
                 .columns = block.columns,
                 .depth = tiles,
                 .a_row = 1,
                 .a_step = x.tile_stride,
                 .b_step = dy.tile_stride,
                 .b_panel = PANEL,
                 .c_row = sums.tile_stride,
                 .ahead = ahead};
    lookahead_pace(ahead, points * points * gemm_blocks(&gemm));
    for (int point = 0; point < points * points; point++) {
        long filter = filter_of_point(plan->scheme, point);
        gemm.a = x.data + point * x.point_stride;
        gemm.b = dy.data + point * dy.point_stride;
        gemm.b_next = gemm.b + dy.point_stride;
        gemm.c = sums.data + filter * sums.point_stride;
        gemm.accumulate = started[filter];
        started[filter] = true;
        OWN(gemm)(&gemm);
    }
}

static void sum_part(const void *job, long task, void *scratch) {
    const Plan *plan = job;
    const ConvWeightGrad *grad = &plan->grad;
    long part = task / plan->blocks;
    Block block = block_at(plan, task % plan->blocks);
    Band x = OWN(band_new)(plan->scheme->input, grad->x.size, block.inputs);
    Band dy = OWN(band_new)(plan->scheme->output, grad->dy.size, block.outputs);
    long room = plan->block_strips * x.tiles;
    Points sums = {scratch, block.columns, matrix_size(plan)};
    x.rows = sums.data + filter_count(plan->scheme) * sums.point_stride;
    dy.rows = x.rows + band_floats(&x);
    Points x_points = OWN(band_points)(&x, room, dy.rows + band_floats(&dy));
    Points dy_points =
        OWN(band_points)(&dy, room, x_points.data + OWN(band_points_floats)(&x, room));

    bool started[MAX_POINTS * MAX_POINTS] = {false};
    long first = part * grad->x.size.n / plan->parts * x.strips;
    long strips = (part + 1) * grad->x.size.n / plan->parts * x.strips - first;
    long rounds = divide_up(strips, plan->block_strips);
    for (long round = 0; round < rounds; round++) {
        long begin = first + round * strips / rounds, end = first + (round + 1) * strips / rounds;
        OWN(band_gather)(&x, &grad->x, block.first_in, begin, end, x_points);
        OWN(band_gather)(&dy, &grad->dy, block.first_out, begin, end, dy_points);
        Lookahead ahead = {};
        long next_end = min_long(2 * end - begin, first + strips);
        OWN(band_expect_gather)(&x, &grad->x, end, next_end, &ahead);
        OWN(band_expect_gather)(&dy, &grad->dy, end, next_end, &ahead);
        multiply(plan, block, (end - begin) * x.tiles, x_points, dy_points, sums, started, &ahead);
    }
    float *rows[3];
    for (int y = 0; y < grad->form.kernel; y++)
        rows[y] = result_row(plan, task % plan->blocks, part, y);
    plan->scheme->filter->scatter(rows, block.columns, block.inputs, sums);
}

/* Adds the parts for a few input channels, and stores them in the weights' own layout. */
static void finish(const void *job, long task, [[maybe_unused]] void *scratch) {
    const Plan *plan = job;
    ConvForm form = plan->grad.form;
    long index = task % plan->blocks, first = task / plan->blocks * FINISHED_INPUTS;
    Block block = block_at(plan, index);
    WeightLayout layout = weight_layout(form, plan->grad.x.size.c, plan->grad.dy.size.c);
    float *dweight = (float *)plan->grad.dweight + layout.first + block.first_out * layout.out;
    long end = min_long(first + FINISHED_INPUTS, block.inputs),
         stride = form.kernel * block.columns;
    for (int y = 0; y < form.kernel; y++) {
        float *total = result_row(plan, index, 0, y);
        for (long part = 1; part < plan->parts; part++) {
            const float *next = result_row(plan, index, part, y);
            for (long at = first * stride; at < end * stride; at += LANES)
                store(total + at, load(total + at) + load(next + at));
        }
    }
    const float *totals = result_row(plan, index, 0, 0);
    float gain = (float)form.gain;
    for (long o = 0; o < block.outputs; o++) /* each kernel is written whole, as it is packed */
        for (long i = first; i < end; i++) {
            float *to = dweight + (block.first_in + i) * layout.in + o * layout.out;
            const float *from = totals + i * stride + o;
            if (form.kernel == 1)
                *to = gain * *from;
            else {
                UNROLL
                for (int tap = 0; tap < 9; tap++)
                    to[tap * layout.tap] =
                        gain * from[tap / 3 * plan->row_size + tap % 3 * block.columns];
            }
        }
}

void OWN(conv_weight_grad)(const Workers *workers, const ConvWeightGrad *grad) {
    Plan plan = make_plan(grad);
    plan.results = workers->shared_scratch;
    Extent in = plan.grad.x.size;
    parallel_for(workers, sum_part, &plan, plan.blocks * plan.parts,
                 in.n / plan.parts * in.h * in.w * (plan.inputs + plan.outputs));
    parallel_for(workers, finish, &plan, plan.blocks * divide_up(plan.inputs, FINISHED_INPUTS),
                 (plan.parts + 4) * FINISHED_INPUTS * 9 * plan.outputs);
}
