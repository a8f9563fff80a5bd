/* KID = the mean of k(x, x') + the mean of k(y, y') - 2 times the mean of k(x, y), over pairs of
 * different rows. Subsets are drawn as torch-fidelity draws them. */
#include <cblas.h>
#include <stdlib.h>

#include "base/memory.h"
#include "base/parallel.h"
#include "io/permutation.h"
#include "metrics/features.h"

enum { BLOCK = FEATURE_BLOCK };

typedef struct {
    Features features;
    long *order; /* the subset is its first `count` rows */
    long count;
} Subset;

typedef struct {
    const Subset *x, *y;
    double *sums; /* for each block of x */
} Job;

/* Within one subset, each block above the diagonal stands for its mirror image too. */
static void sum_block_row(const void *context, long index, void *scratch) {
    const Job *job = context;
    int dims = (int)job->x->features.dims;
    double *x = scratch, *y = x + BLOCK * dims, *products = y + BLOCK * dims, total = 0;
    long top = index * BLOCK;
    int rows = (int)min_long(BLOCK, job->x->count - top);
    bool within = job->x == job->y;
    features_widen(job->x->features, job->x->order, top, rows, x);
    for (long left = within ? top : 0; left < job->y->count; left += BLOCK) {
        int columns = (int)min_long(BLOCK, job->y->count - left);
        features_widen(job->y->features, job->y->order, left, columns, y);
        cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasTrans, rows, columns, dims, 1.0 / dims, x,
                    dims, y, dims, 0, products, columns);
        double sum = 0;
        for (long i = 0; i < rows; i++)
            for (long j = within && left == top ? i + 1 : 0; j < columns; j++) {
                double product = products[i * columns + j];
                sum += product * (3 + product * (3 + product)); /* k - 1, as the ones cancel */
            }
        total += sum;
    }
    job->sums[index] = total;
}

static double mean_kernel(const Workers *workers, const Subset *x, const Subset *y, double *sums) {
    long blocks = divide_up(x->count, BLOCK);
    parallel_for(workers, sum_block_row, &(Job){x, y, sums}, blocks, BLOCK * BLOCK);
    double total = 0;
    for (long i = 0; i < blocks; i++)
        total += sums[i];
    return total / (double)x->count / (x == y ? (double)(y->count - 1) / 2 : (double)y->count);
}

bool kernel_distance(Features a, Features b, KidPlan plan, int threads, Spread *distance,
                     Error *error) {
    long size = min_long(plan.size, min_long(a.count, b.count));
    Subset x = {a, nullptr, size ? size : a.count}, y = {b, nullptr, size ? size : b.count};
    long subsets = x.count == a.count && y.count == b.count ? 1 : plan.subsets;
    Workers workers = {.threads = threads,
                       .thread_scratch_size = (2 * a.dims + BLOCK) * BLOCK * sizeof(double)};
    workers.thread_scratch = memory_new(threads, workers.thread_scratch_size, error);
    x.order = memory_new(a.count + b.count, sizeof(long), error);
    double *values =
        memory_new(subsets + divide_up(max_long(a.count, b.count), BLOCK), sizeof *values, error);
    bool done = workers.thread_scratch && x.order && values;
    if (done) {
        double *sums = values + subsets;
        Twister twister = twister_new(SHUFFLE_SEED);
        y.order = x.order + a.count;
        for (long i = 0; i < subsets; i++) {
            twister_permute(&twister, x.order, a.count);
            twister_permute(&twister, y.order, b.count);
            values[i] = mean_kernel(&workers, &x, &x, sums) + mean_kernel(&workers, &y, &y, sums) -
                        2 * mean_kernel(&workers, &x, &y, sums);
        }
        *distance = spread_of(values, subsets);
    }
    free(workers.thread_scratch);
    free(x.order);
    free(values);
    return done;
}
