/* nicegan: GAN training with NICE (Ni and Koniusz, NeurIPS 2023) on the CPU.
 *
 *     #include <nicegan.h>
 *     #include <stdio.h>
 *
 *     int main(void) {
 *         const char *train[] = {"data", "photos", "iters", "10", "out", "run", NULL};
 *         const char *sample[] = {"count", "100", "out", "sheet.png", NULL};
 *         nicegan_error error;
 *         if (nicegan_train(train, NULL, NULL, &error) == NICEGAN_OK &&
 *             nicegan_sample("run/checkpoint.safetensors", sample, &error) == NICEGAN_OK)
 *             return 0;
 *         fprintf(stderr, "%s\n", error.message);
 *         return error.status;
 *     }
 *
 * `options` are the program's, without their dashes: pairs of name and value, then NULL. Strings
 * are borrowed for the length of a call. `error` is required, and is filled only on failure.
 *
 * The library never prints or exits, and has no global state of its own. It does set OpenBLAS to
 * one thread, because it calls BLAS from its own threads. */
#ifndef NICEGAN_H
#define NICEGAN_H

#ifdef __cplusplus
extern "C" {
#endif

/* The library is built with every other name hidden. */
#ifdef __GNUC__
#pragma GCC visibility push(default)
#endif

#define NICEGAN_VERSION "0.2.0"

/* The same numbers as the program's exit status. */
typedef enum {
    NICEGAN_OK = 0,
    NICEGAN_DIFFERENT = 1, /* a check found a difference */
    NICEGAN_BAD_INPUT = 2, /* a bad option or file */
    NICEGAN_FAILED = 3     /* no memory, no disk, or a non-finite value */
} nicegan_status;

typedef struct {
    nicegan_status status;
    char message[1024];
} nicegan_error;

/* Set A against set B: see docs/metrics.md. A score that cannot be computed is NaN. */
typedef struct {
    double swd, fid;
    double kid, kid_spread; /* the mean and the standard deviation over subsets */
    double is, is_spread;   /* A's own, likewise over its parts */
    long dims;              /* Inception features behind FID and KID, or 0 */
    long count_a, count_b;  /* images */
    long size_a, size_b;    /* their sides; SWD needs them equal */
} nicegan_scores;

/* D's outputs on a set of images. With a count of 0 the rest is NaN. */
typedef struct {
    double mean, spread; /* the standard deviation over the images */
    long count;
} nicegan_outputs;

/* Means of each image's squared norms of dL/df, df/dx and dL/dx. */
typedef struct {
    double dl_df, df_dx, dl_dx;
} nicegan_gradients;

/* The paper's analysis of D: docs/report.md defines each quantity. */
typedef struct {
    double weight_norm, weight_norm_spectral; /* the second is NaN without spectral norm */
    nicegan_gradients on_real, on_fake;
    nicegan_outputs train, held_out, fake;
} nicegan_diagnostics;

/* What holds for a whole run. */
typedef struct {
    const char *folder, *kernels;
    long images, classes, iterations;
    int threads;
    double beta_max, minutes;   /* 0 minutes is no limit */
    long eval_every, fid_every; /* iterations; 0 is never */
    long held_out;              /* images in the diagnostics */
} nicegan_run;

/* How far the loading of image files has come. The other counts are whole once `finished` is set.
 */
typedef struct {
    long done, total;    /* image files; `total` is 0 until it is known */
    long ignored;        /* hidden files, and others that are not images */
    long skipped;        /* bad images that "skip-bad" let pass */
    const char *refusal; /* in the one call that reports a skipped image: its name and the cause */
    int finished;
} nicegan_loading;

/* One iteration. D's values are means over its steps, and beta is the controller's new value. */
typedef struct {
    long iteration; /* how many are done */
    double seconds; /* spent in them, over all resumptions */
    double loss_d, loss_g, consistency_d, consistency_g, r, beta;
    const nicegan_loading *loading;         /* NULL once training begins */
    double ada_p;                           /* NaN without ADA */
    const nicegan_scores *scores;           /* NULL unless this iteration was measured */
    const nicegan_diagnostics *diagnostics; /* likewise */
    long best_iteration;                    /* of best.safetensors, or 0 */
    double measuring_seconds; /* in this call of nicegan_train; no part of `seconds` */
} nicegan_progress;

/* Called before the first iteration, with only `iteration`, `seconds` and `beta` set, and after
 * each one. Return 0 to go on; anything else saves the run and stops it.
 *
 * Before that, while image files load, it is called with nothing set but progress->loading, and
 * its result is ignored. Every call is on the caller's thread. */
typedef int (*nicegan_watcher)(const nicegan_run *run, const nicegan_progress *progress,
                               void *user);

/* `nicegan train`. `watcher` may be NULL; it is not called for a run that is already finished.
 * If the library was built with MPI and the caller has started MPI, every rank must call this, and
 * one on which it fails must abort the job: see docs/mpi.md. */
nicegan_status nicegan_train(const char *const *options, nicegan_watcher watcher, void *user,
                             nicegan_error *error);

/* `nicegan data`. `watcher` may be NULL. After loading it is called once, with only run->images and
 * run->classes set. */
nicegan_status nicegan_data(const char *path, const char *const *options, nicegan_watcher watcher,
                            void *user, nicegan_error *error);

/* `nicegan sample`. */
nicegan_status nicegan_sample(const char *checkpoint, const char *const *options,
                              nicegan_error *error);

/* `nicegan eval`. `b` may be NULL with the option "out". `watcher` may be NULL. It is called with
 * progress->loading set, and the path in run->folder, and its result is ignored. */
nicegan_status nicegan_eval(const char *a, const char *b, const char *const *options,
                            nicegan_watcher watcher, void *user, nicegan_scores *scores,
                            nicegan_error *error);

/* `nicegan report`. `runs` are folders, then NULL. */
nicegan_status nicegan_report(const char *const *runs, const char *const *options,
                              nicegan_error *error);

/* `nicegan convert`. */
nicegan_status nicegan_convert(const char *path, const char *const *options, nicegan_error *error);

/* `nicegan replay`. */
nicegan_status nicegan_replay(const char *case_path, const char *const *options,
                              nicegan_error *error);

/* `nicegan case`. */
nicegan_status nicegan_case(const char *const *options, nicegan_error *error);

/* `nicegan compare`. On NICEGAN_DIFFERENT, `error` describes the first tensor that differs. */
nicegan_status nicegan_compare(const char *expected, const char *actual, const char *const *options,
                               nicegan_error *error);

/* Gradient checks: see docs/gradcheck.md. */

/* One function's derivatives of one order, against central differences. */
typedef struct {
    const char *name;
    int order, passed;
    long checked, kinks; /* elements; those at a kink, or lost in rounding, are not judged */
    double error, limit; /* relative; the worst element's */
    char variable[128];  /* where that element is */
    long index;
    double analytic, numeric;
} nicegan_gradcheck_row;

/* `nicegan gradcheck`. `report` gets each row, and may be NULL. */
nicegan_status nicegan_gradcheck(const char *const *options,
                                 void (*report)(const nicegan_gradcheck_row *row, void *user),
                                 void *user, nicegan_error *error);

/* A scalar function of your own, with the derivatives to be checked. */
typedef struct {
    long size; /* of x */
    double (*value)(const double *x, void *user);
    void (*gradient)(const double *x, double *result, void *user);
    void (*hessian_times)(const double *x, const double *v, double *result, void *user);
    void *user;
} nicegan_function;

/* Checks every element at x. Order 1 needs `value` and `gradient`; order 2 needs `gradient` and
 * `hessian_times`. A mismatch, or no element that can be judged, gives NICEGAN_DIFFERENT. */
nicegan_status nicegan_gradcheck_function(const nicegan_function *function, const double *x,
                                          int order, nicegan_gradcheck_row *row,
                                          nicegan_error *error);

/* The paper's equations: docs/theory.md defines each quantity. */

typedef struct {
    double value, error; /* the standard error; 0 if nothing was sampled */
} nicegan_estimate;

typedef enum { NICEGAN_ROW_SHOWN, NICEGAN_ROW_PASSED, NICEGAN_ROW_FAILED } nicegan_verdict;

/* One line of `nicegan theory`. Its text lasts for the length of the reporter's call. */
typedef struct {
    const char *network, *equation, *quantity;
    double beta; /* 0 if the quantity does not depend on it */
    nicegan_estimate value;
    const char *method;                 /* how `truth` was found; NULL if the row has none */
    nicegan_estimate truth, difference; /* truth - value */
    nicegan_verdict verdict;
    double limit; /* on the size of the difference, unless the row is only shown */
} nicegan_row;

typedef void (*nicegan_reporter)(const nicegan_row *row, void *user);

/* `nicegan theory`. Gives NICEGAN_DIFFERENT if a row failed. `reporter` may be NULL. */
nicegan_status nicegan_theory(const char *const *options, nicegan_reporter reporter, void *user,
                              nicegan_error *error);

typedef struct {
    long rows, columns;
    const double *values; /* row after row */
} nicegan_matrix;

typedef enum { NICEGAN_TANH, NICEGAN_SOFTPLUS, NICEGAN_RELU, NICEGAN_SQUARE } nicegan_activation;

/* Features f(a) = W_t act(.. act(W_1 a + b_1) ..) + b_t and a score h(a) = head . f(a). The noise
 * multiplies a. */
typedef struct {
    long layers;
    const nicegan_matrix *weights; /* outputs x inputs, for each layer */
    const double *const *biases;   /* NULL, or for each layer its outputs' or NULL */
    const double *head;
    nicegan_activation activation;
    nicegan_matrix seen, unseen, fake; /* a row for each a; only `seen` is needed */
} nicegan_dense;

/* nicegan_theory for a small fully connected network of the caller's. */
nicegan_status nicegan_theory_dense(const nicegan_dense *network, const char *const *options,
                                    nicegan_reporter reporter, void *user, nicegan_error *error);

/* Both sides of "noise is weight decay", for n x K features, n x M targets and M x K weights. */
nicegan_status nicegan_theory_decay(nicegan_matrix features, nicegan_matrix targets,
                                    nicegan_matrix weights, const char *const *options,
                                    nicegan_reporter reporter, void *user, nicegan_error *error);

/* betas[i] is beta after the controller has seen r[0] to r[i]. Its options are "beta", "dbeta",
 * "beta-max" and "eta". */
nicegan_status nicegan_controller(const double *r, long count, const char *const *options,
                                  double *betas, nicegan_error *error);

/* (q / sqrt(n)) (prod k_i) (sum (b_i / k_i)^(2/3))^(3/2) */
double nicegan_rademacher_bound(double q, long n, const double *k, const double *b, long layers);

/* 2 rademacher + 2 largest_score sqrt(2 log(1 / delta) / n) + epsilon */
double nicegan_generalisation_bound(double rademacher, double largest_score, long n, double delta,
                                    double epsilon);

#ifdef __GNUC__
#pragma GCC visibility pop
#endif

#ifdef __cplusplus
}
#endif

#endif
