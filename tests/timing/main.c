/* Calls the library as a user's program does, for scripts/benchmark_commands.py.
 *
 *     caller FUNCTION N           a function that no command wraps, on an input of size N
 *     caller FUNCTION PATH ...    one that a command wraps; options are pairs, without dashes */
#include <math.h>
#include <nicegan.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { INPUTS = 5, HIDDEN = 13, OUTPUTS = 3 };

static const char *const ONE_THREAD[] = {"threads", "1", nullptr};

/* `x` has numbers between -1 and 1: see FUNCTIONS. `error` comes filled for a lack of memory. */
typedef nicegan_status Function(long n, const double *x, nicegan_error *error);

static double sum_of_squares(const double *x, void *size) {
    double sum = 0;
    for (long i = 0; i < *(long *)size; i++)
        sum += x[i] * x[i];
    return sum;
}

static void its_gradient(const double *x, double *result, void *size) {
    for (long i = 0; i < *(long *)size; i++)
        result[i] = 2 * x[i];
}

static nicegan_status gradcheck_function(long n, const double *x, nicegan_error *error) {
    nicegan_gradcheck_row row;
    return nicegan_gradcheck_function(
        &(nicegan_function){n, sum_of_squares, its_gradient, nullptr, &n}, x, 1, &row, error);
}

static nicegan_status theory_dense(long n, const double *x, nicegan_error *error) {
    nicegan_matrix weights[] = {{HIDDEN, INPUTS, x}, {OUTPUTS, HIDDEN, x + 1}};
    nicegan_dense network = {.layers = 2,
                             .weights = weights,
                             .head = x,
                             .seen = {n, INPUTS, x},
                             .unseen = {n, INPUTS, x + n * INPUTS},
                             .fake = {n, INPUTS, x + 2 * n * INPUTS}};
    return nicegan_theory_dense(&network, ONE_THREAD, nullptr, nullptr, error);
}

static nicegan_status theory_decay(long n, const double *x, nicegan_error *error) {
    return nicegan_theory_decay(
        (nicegan_matrix){n, INPUTS, x}, (nicegan_matrix){n, OUTPUTS, x + n * INPUTS},
        (nicegan_matrix){OUTPUTS, INPUTS, x}, ONE_THREAD, nullptr, nullptr, error);
}

static nicegan_status controller(long n, const double *x, nicegan_error *error) {
    double *betas = calloc(n, sizeof *betas);
    nicegan_status status = betas ? nicegan_controller(x, n, nullptr, betas, error) : error->status;
    free(betas);
    return status;
}

static nicegan_status bounds(long n, const double *x, nicegan_error *error) {
    double bound =
        nicegan_generalisation_bound(nicegan_rademacher_bound(1, 500, x, x, n), 1, 500, 0.05, 0);
    *error = (nicegan_error){NICEGAN_FAILED, "the bound is not finite"};
    return isfinite(bound) ? NICEGAN_OK : error->status;
}

static nicegan_status on_numbers(Function *function, long n, long each, nicegan_error *error) {
    long count = each * n + (long)HIDDEN * INPUTS;
    double *x = calloc(count, sizeof *x);
    *error = (nicegan_error){NICEGAN_FAILED, "out of memory"};
    for (long i = 0; x && i < count; i++)
        x[i] = (double)(i * 7919 % 1999) / 1000 - 0.9995;
    nicegan_status status = x ? function(n, x, error) : error->status;
    free(x);
    return status;
}

static nicegan_status call(const char *name, const char *const *rest, nicegan_error *error) {
    static const struct {
        const char *name;
        Function *function;
        long numbers_each; /* for each of the n */
    } FUNCTIONS[] = {{"gradcheck_function", gradcheck_function, 1},
                     {"theory_dense", theory_dense, 3L * INPUTS},
                     {"theory_decay", theory_decay, INPUTS + OUTPUTS},
                     {"controller", controller, 1},
                     {"bounds", bounds, 1}};
    for (size_t i = 0; i < sizeof FUNCTIONS / sizeof *FUNCTIONS; i++)
        if (strcmp(name, FUNCTIONS[i].name) == 0)
            return on_numbers(FUNCTIONS[i].function, strtol(rest[0], nullptr, 10),
                              FUNCTIONS[i].numbers_each, error);
    if (strcmp(name, "sample") == 0)
        return nicegan_sample(rest[0], rest + 1, error);
    if (strcmp(name, "data") == 0)
        return nicegan_data(rest[0], rest + 1, nullptr, nullptr, error);
    *error = (nicegan_error){NICEGAN_BAD_INPUT, "no such function"};
    return error->status;
}

int main(int count, const char **arguments) {
    nicegan_error error = {NICEGAN_BAD_INPUT, "usage: caller FUNCTION ARGUMENT..."};
    if (count > 2 && call(arguments[1], arguments + 2, &error) == NICEGAN_OK)
        return 0;
    fprintf(stderr, "%s\n", error.message);
    return error.status;
}
