/* The complexity of a fully connected network, for n inputs of length at most q, and layers with
 * Lipschitz constants k_i and (2,1) norms b_i = the sum of the lengths of W_i's rows:
 *
 *     R_n  <=  (q / sqrt(n)) (prod_i k_i) (sum_i (b_i / k_i)^(2/3))^(3/2)
 *
 * The slides drop constants and logarithms. For a residual convolutional network the figure is an
 * indicator, not a theorem. */
#include "theory/equations.h"
#include "theory/operator_norm.h"
#include "theory/sign_fit.h"

#define EQUATION "rademacher"

double nicegan_rademacher_bound(double q, long n, const double *k, const double *b, long layers) {
    double product = 1, sum = 0;
    for (long i = 0; i < layers; i++) {
        product *= k[i];
        sum += k[i] == 0 ? 0 : pow(b[i] / k[i], 2.0 / 3);
    }
    return q / sqrt((double)n) * product * pow(sum, 1.5);
}

static bool longest_input(const Subject *subject, double *q, Error *error) {
    Tape *tape = subject->tape;
    *q = 0;
    for (long first = 0; first < points_count(subject->seen); first += subject->batch) {
        tape_reset(tape);
        Node *x = points_record(tape, points_part(subject->seen, first, subject->batch));
        Node *lengths = tape_keep(row_lengths(x));
        if (!tape_run(tape, error))
            return false;
        for (long i = 0; i < lengths->shape.dim[0]; i++)
            *q = fmax(*q, ((const double *)lengths->data)[i]);
    }
    return true;
}

static bool norm_2_1(Tape *tape, const Tensor *weight, double *b, Error *error) {
    tape_reset(tape);
    Node *sum = tape_keep(op_sum(row_lengths(tape_borrow(tape, weight)), 0));
    if (!tape_run(tape, error))
        return false;
    *b = node_scalar(sum);
    return true;
}

static bool show_layer(Study *study, const Layer *layer, RowName name, double *k, double *b,
                       Error *error) {
    Shape shape = layer->weight.shape;
    Layer matrix = *layer;
    matrix.weight.shape = SHAPE(shape.dim[0], shape_count(shape) / shape.dim[0]);
    double sigma = 0;
    if (!operator_norm(study->tape, layer, k, error) ||
        !operator_norm(study->tape, &matrix, &sigma, error) ||
        !norm_2_1(study->tape, &layer->weight, b, error))
        return false;
    study_show_value(study, EQUATION, row_name("k %s", name.text).text, exactly(*k));
    if (shape.rank > 2)
        study_show_value(study, EQUATION, row_name("sigma %s", name.text).text, exactly(sigma));
    study_show_value(study, EQUATION, row_name("b %s", name.text).text, exactly(*b));
    return true;
}

bool study_rademacher(Study *study, const Subject *subject, const nicegan_dense *network,
                      double *bound, Error *error) {
    double q = 0;
    Norms norms = {{0}, {0}};
    long n = points_count(subject->seen), layers = subject->layer_count;
    if (!longest_input(subject, &q, error))
        return false;
    study_show_value(study, EQUATION, "n", exactly((double)n));
    study_show_value(study, EQUATION, "q", exactly(q));
    for (long i = 0; i < layers; i++) {
        const Layer *layer = &subject->layers[i];
        RowName name = network && i < layers - 1 ? row_name("layer %ld", i + 1)
                                                 : row_name("%s", layer->weight.name);
        if (!show_layer(study, layer, name, &norms.k[i], &norms.b[i], error))
            return false;
    }
    *bound = nicegan_rademacher_bound(q, n, norms.k, norms.b, layers);
    bool proved = network && network->activation != NICEGAN_SQUARE; /* x^2 is not Lipschitz */
    nicegan_row row = {.equation = EQUATION,
                       .quantity = proved ? "bound" : "indicator (not a theorem)",
                       .value = exactly(*bound)};
    Estimate fitted = {};
    if (proved && *bound > 0 && !sign_fit_mean(subject, network, &norms, &fitted, error))
        return false;
    study_show(study, proved ? row_beside(row, "fit to signs", fitted) : row);
    return true;
}
