#include "train/estimate.h"

#include <stdlib.h>

#include "base/memory.h"
#include "method/average.h"
#include "method/step.h"
#include "train/bench.h"

enum { WIDE = 256 };

static bool measure_speed(const char *const *options, long iterations, Tape *tape, double *speed,
                          Error *error) {
    Recipe recipe;
    Bench *bench = memory_new(1, sizeof *bench, error);
    bool done = bench && recipe_from_options(&recipe, options, error) &&
                bench_run(&recipe.settings, tape, iterations, bench, error);
    if (done)
        *speed = bench->whole.flops / 2 / bench->whole.seconds;
    free(bench);
    return done;
}

bool estimate_speeds(Tape *tape, Speeds *speeds, Error *error) {
    static const char *const NARROW_RUN[] = {"beta", "0.1", nullptr};
    static const char *const WIDE_RUN[] = {"beta", "0.1",     "width", "256",  "batch",
                                           "16",   "d-steps", "1",     nullptr};
    return measure_speed(NARROW_RUN, 3, tape, &speeds->narrow, error) &&
           measure_speed(WIDE_RUN, 1, tape, &speeds->wide, error);
}

bool estimate_preset(const Preset *preset, Tape *tape, Speeds speeds, Estimate *estimate,
                     Error *error) {
    Recipe recipe;
    if (!recipe_from_options(&recipe, (const char *const[]){"preset", preset->name, nullptr},
                             error))
        return false;
    Architecture *shape = &recipe.settings.architecture;
    shape->classes = preset->classes;
    Gan gan;
    Cost cost;
    bool done = gan_open(&gan, &recipe.settings, tape, nullptr, GAN_OUTLINE, error) &&
                iteration_cost(&gan, &cost, error);
    if (done)
        *estimate = (Estimate){
            recipe.run.iters, cost.multiplies / (shape->width < WIDE ? speeds.narrow : speeds.wide),
            cost_bytes(cost) + average_bytes(&gan.state)};
    gan_close(&gan);
    return done;
}
