/* Lanczos iteration on A'A. It is power iteration that keeps its history, which matters here: a
 * convolution's singular values crowd together at the top. */
#include "theory/operator_norm.h"

#include "base/lapack.h"

enum { MAX_STEPS = 400, STEPS_PER_TEST = 10 };
static constexpr double SETTLED = 1e-13;

static Node *record_gram(Tape *tape, const Layer *layer, Node **x) {
    const long *dim = layer->weight.shape.dim;
    Node *weight = tape_borrow(tape, &layer->weight);
    if (layer->weight.shape.rank == 2) {
        *x = tape_input(tape, SHAPE(1, dim[1]));
        return op_matmul(op_matmul(*x, false, weight, true), false, weight, false);
    }
    ConvForm form = {.kernel = (int)dim[2], .gain = 1};
    *x = tape_input(tape, SHAPE(1, layer->side, layer->side, dim[1]));
    return op_conv(op_conv(*x, weight, nullptr, form), weight, nullptr, conv_adjoint(form));
}

static double inner_product(const double *a, const double *b, long length) {
    double sum = 0;
    for (long i = 0; i < length; i++)
        sum += a[i] * b[i];
    return sum;
}

/* Returns the length that x had. */
static double normalise(double *x, long length) {
    double size = sqrt(inner_product(x, x, length));
    for (long i = 0; size > 0 && i < length; i++)
        x[i] /= size;
    return size;
}

/* A'A in the basis of the vectors so far. */
typedef struct {
    int size;
    double diagonal[MAX_STEPS], off_diagonal[MAX_STEPS];
} Projection;

static double largest_eigenvalue(Projection copy) {
    int info = 0;
    dsterf_(&copy.size, copy.diagonal, copy.off_diagonal, &info);
    return info ? NAN : copy.diagonal[copy.size - 1];
}

/* Makes x the next vector of the basis, from its image A'A x. False if there is none. */
static bool advance(Projection *projection, double *x, double *before, const double *image,
                    long length) {
    int step = projection->size++;
    double own = projection->diagonal[step] = inner_product(x, image, length);
    double link = step ? projection->off_diagonal[step - 1] : 0;
    for (long i = 0; i < length; i++) {
        double next = image[i] - own * x[i] - link * before[i];
        before[i] = x[i];
        x[i] = next;
    }
    projection->off_diagonal[step] = normalise(x, length);
    return projection->off_diagonal[step] > SETTLED * own;
}

bool operator_norm(Tape *tape, const Layer *layer, double *norm, Error *error) {
    tape_reset(tape);
    Node *x = nullptr, *image = tape_keep(record_gram(tape, layer, &x));
    long length = shape_count(x->shape);
    double *before = tape_take(tape, length, sizeof(double));
    if (!tape_check(tape, error))
        return false;
    Tensor start = node_tensor(x);
    random_fill_normal(random_stream(0, 0, "operator norm"), 1, &start, &tape->workers);
    normalise(x->data, length);
    Projection projection = {};
    double largest = 0;
    for (bool more = true; more && projection.size < MAX_STEPS;) {
        if (!tape_run(tape, error))
            return false;
        more = advance(&projection, x->data, before, image->data, length);
        if (more && projection.size % STEPS_PER_TEST == 0) {
            double last = largest;
            largest = largest_eigenvalue(projection);
            more = largest - last > SETTLED * largest;
        }
    }
    *norm = sqrt(largest_eigenvalue(projection));
    return true;
}
