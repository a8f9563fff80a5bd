#include "oracle/differences.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/memory.h"
#include "base/random.h"

/* Rounding in f costs a difference about 1e-15 |f| / STEP. An error is relative to the derivative,
 * but to no less than FLOOR times |f| or the largest derivative, so LIMIT stays above that noise.
 */
static constexpr double STEP = 2e-6;
static constexpr double LIMIT = 1e-5;
static constexpr double FLOOR = 1e-3;

/* The smallest relative error that a check must be able to see. */
static constexpr double VISIBLE = 1e-3;

typedef struct {
    const Variable *variable;
    long index;
    double slope, roughness;
} Probe;

typedef struct {
    double slope, bend; /* (f(h) - f(-h)) / 2h and (f(h) - 2 f(0) + f(-h)) / h */
} Difference;

static Difference difference(Evaluate evaluate, void *context, double *x, double centre, double h) {
    double start = *x;
    *x = start + h;
    double above = evaluate(context);
    *x = start - h;
    double below = evaluate(context);
    *x = start;
    return (Difference){(above - below) / (2 * h), ((above - centre) + (below - centre)) / h};
}

/* Halving the step keeps a smooth function's slope and halves its bend. A kink within the step
 * breaks one or the other, by at least the error that it puts in the slope.  */
static Probe probe(Evaluate evaluate, void *context, double centre, const Variable *variable,
                   long index) {
    double *x = &variable->values[index], h = STEP * fmax(1, fabs(*x));
    Difference wide = difference(evaluate, context, x, centre, h);
    Difference narrow = difference(evaluate, context, x, centre, h / 2);
    return (Probe){variable, index, wide.slope,
                   fabs(wide.bend - 2 * narrow.bend) / 2 + 3 * fabs(wide.slope - narrow.slope)};
}

/* One from each of `probes` equal parts. */
static long choose_element(const Variable *variable, long probes, long part) {
    long first = part * variable->count / probes, end = (part + 1) * variable->count / probes;
    return first + random_below(random_stream(0, 0, variable->name), part, end - first);
}

/* A jump in f would pass for a huge slope, so only smooth probes count. */
static double largest_slope(const Probe *probes, long count) {
    double largest = 0;
    for (long i = 0; i < count; i++)
        if (probes[i].roughness <= VISIBLE * fabs(probes[i].slope))
            largest = fmax(largest, fabs(probes[i].slope));
    return largest;
}

/* Roughness excuses only a gap of its own size. If it is slight and there is no gap, it is
 * rounding. */
static bool is_kink(const Probe *at, double gap, double allowed) {
    return gap <= 4 * at->roughness && (gap > allowed || at->roughness > 10 * allowed);
}

static void judge(const Probe *probes, long count, double centre, nicegan_gradcheck_row *row) {
    double largest = largest_slope(probes, count), floor = FLOOR * fmax(largest, fabs(centre));
    for (const Probe *at = probes; at < probes + count; at++) {
        double analytic = at->variable->gradient[at->index];
        double scale = fmax(fabs(at->slope), floor), gap = fabs(analytic - at->slope);
        /* Where f dwarfs all of its slopes, a small gap proves nothing. */
        bool drowned = LIMIT * floor > VISIBLE * largest && gap > 0 && gap <= LIMIT * scale;
        if (isfinite(gap) && (drowned || is_kink(at, gap, LIMIT * scale))) {
            row->kinks++;
            continue;
        }
        double error = !isfinite(gap + centre) ? INFINITY : gap == 0 ? 0 : gap / scale;
        if (row->checked++ == 0 || error > row->error) {
            snprintf(row->variable, sizeof row->variable, "%s", at->variable->name);
            row->index = at->index;
            row->analytic = analytic;
            row->numeric = at->slope;
            row->error = error;
        }
    }
    row->limit = LIMIT;
    row->passed = row->checked > 0 && row->error <= LIMIT;
}

bool differences_check(Evaluate evaluate, void *context, const Variable *variables, long count,
                       long probes, nicegan_gradcheck_row *row, Error *error) {
    long total = 0;
    for (long i = 0; i < count; i++)
        total += min_long(probes, variables[i].count);
    Probe *all = memory_new(total, sizeof *all, error), *next = all;
    if (!all)
        return false;
    double centre = evaluate(context);
    for (const Variable *variable = variables; variable < variables + count; variable++)
        for (long parts = min_long(probes, variable->count), part = 0; part < parts; part++)
            *next++ =
                probe(evaluate, context, centre, variable, choose_element(variable, parts, part));
    *row = (nicegan_gradcheck_row){.name = row->name, .order = row->order};
    judge(all, total, centre, row);
    free(all);
    return true;
}
