#include <stdlib.h>

#include "base/memory.h"
#include "cli/command.h"
#include "cli/json.h"
#include "train/bench.h"

typedef struct {
    long iters;
    bool json;
} BenchOptions;

// clang-format off
static const Option BENCH_OPTIONS[] = {
    {"iters", OPTION_INTEGER, offsetof(BenchOptions, iters), "N", "5",
     "iterations to time, after one that warms up", 1, 1e6, 0},
    {"json", OPTION_FLAG, offsetof(BenchOptions, json), "", "false", "print JSON", 0, 0, 0},
    {0},
};
// clang-format on

/* Both branches run only while beta is above 0. */
static const char *const DEFAULTS[] = {"width", "64",  "beta",        "0.1", "dbeta", "0",
                                       "ada-p", "0.6", "ada-horizon", "100", nullptr};

static double share_of_peak(const Bench *bench, const BenchRow *row) {
    return row->flops / row->seconds / bench->peak_flops;
}

static void print_row(const Bench *bench, const char *name, const BenchRow *row) {
    printf("%-44s %9.2f %5.1f%%", name, 1e3 * row->seconds,
           100 * row->seconds / bench->whole.seconds);
    if (row->flops > 0)
        printf(" %8.0f %7.0f%%", 1e-9 * row->flops / row->seconds, 100 * share_of_peak(bench, row));
    putchar('\n');
}

static void print_table(const Bench *bench, const char *title, const BenchTable *table) {
    printf("\n%-44s %9s %6s %8s %8s\n", title, "ms", "share", "GFLOP/s", "of peak");
    for (long i = 0; i < table->count; i++)
        print_row(bench, table->rows[i].name, &table->rows[i]);
    print_row(bench, "iteration", &bench->whole);
}

static json_t *table_json(const Bench *bench, const BenchTable *table) {
    json_t *rows = json_array();
    for (const BenchRow *row = table->rows; row < table->rows + table->count; row++)
        json_array_append_new(rows, json_pack("{s:s, s:f, s:f, s:o}", "name", row->name, "seconds",
                                              row->seconds, "flops", row->flops, "share_of_peak",
                                              json_number(share_of_peak(bench, row))));
    return rows;
}

static bool print_bench(const Bench *bench, const Tape *tape, bool json, Error *error) {
    if (json)
        return print_json(
            json_pack("{s:s, s:i, s:f, s:f, s:f, s:f, s:o, s:o}", "kernels", tape->backend->name,
                      "threads", tape->workers.threads, "seconds", bench->whole.seconds, "flops",
                      bench->whole.flops, "peak_flops", bench->peak_flops, "share_of_peak",
                      share_of_peak(bench, &bench->whole), "ops", table_json(bench, &bench->by_op),
                      "layers", table_json(bench, &bench->by_layer)),
            error);
    printf("%s kernels, %d threads, measured peak %.0f GFLOP/s, workspace %.0f MiB\n",
           tape->backend->name, tape->workers.threads, 1e-9 * bench->peak_flops,
           (double)tape->workspace_size / (1 << 20));
    print_table(bench, "Layer", &bench->by_layer);
    print_table(bench, "Op", &bench->by_op);
    return true;
}

static nicegan_status run(const Arguments *arguments, Error *error) {
    BenchOptions own = {};
    Settings settings = {};
    Compute compute = {};
    OptionGroup groups[] = {
        {BENCH_OPTIONS, &own}, {SETTINGS_OPTIONS, &settings}, {COMPUTE_OPTIONS, &compute}, {0}};
    bool ready = settings_choose(groups, &settings, DEFAULTS, arguments->options, error);
    Tape *tape = ready ? compute_new_tape(&compute, DTYPE_F32, error) : nullptr;
    Bench *bench = tape ? memory_new(1, sizeof *bench, error) : nullptr;
    bool done = bench && bench_run(&settings, tape, own.iters, bench, error) &&
                print_bench(bench, tape, own.json, error);
    free(bench);
    tape_free(tape);
    return done ? NICEGAN_OK : error->status;
}

const Command BENCH_COMMAND = {
    .name = "bench",
    .summary = "Time a training iteration, by layer and by op",
    .usage = "  nicegan bench [OPTIONS]\n",
    .examples = "  nicegan bench --width 256\n"
                "  nicegan bench --batch 32 --d-steps 2 --kernels avx2 --json\n",
    .tables = {BENCH_OPTIONS, SETTINGS_OPTIONS, COMPUTE_OPTIONS},
    .defaults = DEFAULTS,
    .run = run,
};
