#include "train/bench.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/random.h"
#include "method/step.h"
#include "train/batches.h"

enum { IMAGES = 256, PEAK_TRIES = 20 };

typedef struct {
    Observer observer;
    Bench *bench;
    double share; /* of one iteration in the mean */
} Timer;

static void add_to_row(BenchTable *table, const char *name, double seconds, double flops) {
    long i = 0;
    while (i < table->count && strcmp(table->rows[i].name, name) != 0)
        i++;
    if (i == MAX_BENCH_ROWS)
        return;
    if (i == table->count)
        snprintf(table->rows[table->count++].name, sizeof table->rows[i].name, "%s", name);
    table->rows[i].seconds += seconds;
    table->rows[i].flops += flops;
}

/* The convolution that is fused into a node, or else the node. */
static const Node *main_work(const Node *node) {
    for (const Node *inner = node->in[0]; inner->plan.fused; inner = inner->in[0])
        if (inner->op->multiplies)
            return inner;
    return node;
}

static void add_node(const Timer *timer, const Node *node) {
    const Node *main = main_work(node);
    double flops = main->op->multiplies ? 2 * main->op->multiplies(main) * timer->share : 0;
    char op[48], layer[96];
    snprintf(op, sizeof op, "%s%s%s", main->op->name, main != node ? "+" : "",
             main != node ? node->op->name : "");
    snprintf(layer, sizeof layer, "%s %s", *main->layer ? main->layer : "input",
             flops ? op : "other");
    add_to_row(&timer->bench->by_op, op, node->seconds * timer->share, flops);
    add_to_row(&timer->bench->by_layer, layer, node->seconds * timer->share, flops);
    timer->bench->whole.flops += flops;
}

static bool collect(Observer *observer, const Objective *step, [[maybe_unused]] Error *error) {
    const Timer *timer = (const Timer *)observer;
    const Tape *tape = step->g.tape;
    double start = wall_seconds();
    for (long index = 0; index < tape->count; index++)
        if (tape->nodes[index]->plan.stored)
            add_node(timer, tape->nodes[index]);
    timer->bench->whole.seconds -= (wall_seconds() - start) * timer->share;
    return true;
}

static bool make_images(Dataset *data, const Architecture *shape, Error *error) {
    long bytes = IMAGES * 3 * shape->size * shape->size;
    *data = (Dataset){.count = IMAGES, .size = shape->size, .classes = shape->classes};
    data->pixels = memory_new(bytes, 1, error);
    data->labels = memory_new(IMAGES, sizeof(long), error);
    if (!data->pixels || !data->labels)
        return false;
    RandomStream stream = random_stream(0, 0, "bench");
    for (long i = 0; i < bytes; i++)
        data->pixels[i] = (uint8_t)random_below(stream, i, 256);
    for (long i = 0; i < IMAGES; i++)
        data->labels[i] = i % shape->classes;
    return true;
}

static bool time_iterations(Gan *gan, Batches *batches, long iterations, Bench *bench,
                            Error *error) {
    Timer timer = {{nullptr, collect}, bench, 1.0 / (double)iterations};
    for (long i = 0; i <= iterations; i++) {
        double start = wall_seconds();
        IterationResult result;
        batches_fill(batches, i);
        if (!iteration_run(gan, (Draws){.given = &batches->tensors, .generate = true},
                           i ? &timer.observer : nullptr, &result, error))
            return false;
        bench->whole.seconds += i ? (wall_seconds() - start) * timer.share : 0;
    }
    return true;
}

static void spin(const void *kernels, [[maybe_unused]] long index, [[maybe_unused]] void *scratch) {
    ((const Kernels *)kernels)->spin_multipliers();
}

static double measure_peak(const Tape *tape) {
    const Kernels *kernels = tape->backend->kernels;
    double flops = 2 * kernels->spin_multipliers() * tape->workers.threads, best = 0;
    for (int try = 0; try < PEAK_TRIES; try++) {
        double start = wall_seconds();
        parallel_for(&tape->workers, spin, kernels, tape->workers.threads, 1L << 30);
        best = fmax(best, flops / (wall_seconds() - start));
    }
    return best;
}

static int slowest_first(const void *a, const void *b) {
    double one = ((const BenchRow *)a)->seconds, other = ((const BenchRow *)b)->seconds;
    return (one < other) - (one > other);
}

static void complete(BenchTable *table, double whole_seconds) {
    for (long i = 0; i < table->count; i++)
        whole_seconds -= table->rows[i].seconds;
    add_to_row(table, "draws, recording, Adam, average", whole_seconds, 0);
    qsort(table->rows, table->count, sizeof table->rows[0], slowest_first);
}

bool bench_run(const Settings *settings, Tape *tape, long iterations, Bench *bench, Error *error) {
    Dataset data = {};
    Batches batches = {};
    Gan gan = {};
    bool done = make_images(&data, &settings->architecture, error) &&
                batches_open(&batches, &data, settings, true, error) &&
                gan_open(&gan, settings, tape, nullptr, GAN_WHOLE, error) &&
                step_reserve(&gan, batches.tensors.bytes, error) &&
                time_iterations(&gan, &batches, iterations, bench, error);
    gan_close(&gan);
    batches_close(&batches);
    dataset_free(&data);
    if (done) {
        bench->peak_flops = measure_peak(tape);
        complete(&bench->by_op, bench->whole.seconds);
        complete(&bench->by_layer, bench->whole.seconds);
    }
    return done;
}
