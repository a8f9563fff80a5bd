/* Under mpirun: iterations shared among the ranks, against the same ones on each rank alone. In
 * float64, every loss, gradient and new value must agree as a port's must. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "io/metadata.h"
#include "oracle/compare.h"
#include "oracle/results.h"

enum { ITERATIONS = 2 };

// clang-format off
static const char *const SMALL[] = {
    "width", "4", "latent-dim", "6", "mapping-layers", "2", "embed-dim", "3", "d-steps", "2",
    "beta", "0.3", "lecam", "0.3", "lecam-start", "0", "ada-p", "0.7", "ada-images", "100",
    "ema-start", "0", "r1-every", "2", "path-every", "2", nullptr};

/* No batch of 7 divides evenly. StyleGAN2's groups of 7, and of 3 in 6, span the ranks. */
static const char *const RECIPES[][13] = {
    {"batch", "6", "augment", "da"},
    {"batch", "7", "augment", "ada", "r1", "1"},
    {"batch", "7", "model", "omnigan", "reg", "an"},
    {"batch", "10", "accumulate", "2", "size", "64", "width", "32", "attention", "8", "d-steps", "1"},
    {"batch", "7", "model", "stylegan2", "augment", "ada", "std-group", "7"},
    {"batch", "12", "accumulate", "2", "model", "stylegan2", "reg", "none"},
};
// clang-format on

/* Of the `out.` tensors, a rank has only its own rows, so those are left out. */
static bool iterate(Gan *gan, TensorSet *results, Error *error) {
    TensorSet all = {};
    bool done = results_run(gan, CASE_ITERATION, (Draws){.generate = true}, &all, error);
    for (long i = 0; done && i < all.count; i++) {
        const Tensor *tensor = all.tensors[i];
        bool own_rows = strncmp(tensor->name, "out.", 4) == 0 && tensor->shape.rank > 0;
        done = own_rows || tensor_set_add_copy(results, tensor->name, tensor, error);
    }
    tensor_set_free(&all);
    return done;
}

static bool check_iteration(long recipe, Gan *alone, Gan *shared, Error *error) {
    for (long i = 0; i < alone->state.count;
         i++) /* the limits are for one iteration from one state */
        tensor_copy(shared->state.tensors[i], alone->state.tensors[i]);
    TensorSet want = {}, got = {};
    Comparison comparison = {};
    bool done =
        iterate(alone, &want, error) && iterate(shared, &got, error) &&
        metadata_write(&want, (OptionGroup[]){{SETTINGS_OPTIONS, &alone->settings}, {0}}, error) &&
        tensor_set_put_metadata(&want, "step", "iteration", error) &&
        compare_sets(&want, &got, (CompareOptions){.profile = PROFILE_F64}, &comparison, error) &&
        (comparison.match ||
         FAIL_RUN(error, "recipe %ld: %s", recipe, comparison_text(&comparison).text));
    comparison_free(&comparison);
    tensor_set_free(&want);
    tensor_set_free(&got);
    return done;
}

static bool check_recipe(long recipe, Group group, Error *error) {
    Settings settings = {};
    Gan alone = {}, shared = {};
    Tape *tape = compute_new_tape(&(Compute){1, "plain"}, DTYPE_F64, error);
    bool done = tape &&
                settings_choose((OptionGroup[]){{SETTINGS_OPTIONS, &settings}, {0}}, &settings,
                                SMALL, RECIPES[recipe], error) &&
                gan_open(&alone, &settings, tape, nullptr, GAN_WHOLE, error) &&
                gan_open(&shared, &settings, tape, nullptr, GAN_WHOLE, error);
    shared.group = group;
    if (done) /* ADA's controller moves, and then both penalties are due */
        *alone.iteration = 3;
    for (long i = 0; done && i < ITERATIONS; i++)
        done = check_iteration(recipe, &alone, &shared, error);
    gan_close(&alone);
    gan_close(&shared);
    tape_free(tape);
    return done;
}

int main(void) {
    group_start();
    Group group = group_of_job();
    Error error;
    bool passed =
        group.size > 1 || FAIL_RUN(&error, "this needs an MPI build and at least 2 ranks");
    for (long i = 0; passed && i < COUNT_OF(RECIPES); i++)
        passed = check_recipe(i, group, &error);
    if (!passed)
        fprintf(stderr, "rank %d: %s\n", group.rank, error.message);
    else if (group.rank == 0)
        printf("%d ranks agree with 1 on %ld recipes\n", group.size, COUNT_OF(RECIPES));
    group_finish(!passed);
    return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}
