/* Noise is weight decay. For features a_i, targets y_i and a linear layer W with columns w_k:
 *
 *     mean_i E |y_i - W (z * a_i)|^2  =  mean_i |y_i - W a_i|^2 + beta^2 sum_k A_k |w_k|^2
 *
 * exactly, with A_k = mean_i a_ik^2. */
#include <stdlib.h>

#include "base/memory.h"
#include "theory/equations.h"
#include "theory/truth.h"

#define EQUATION "weight-decay"

enum { MAX_POINTS = 64, BATCH = 32 };

/* A subject whose score is the mean squared error over all points, and which has no features. */
typedef struct {
    Subject subject;
    Tensor targets, weights;
} Regression;

static Node *tiled(Node *x, long times) {
    return op_reshape(op_repeat(x, 0, times), SHAPE(times * x->shape.dim[0], x->shape.dim[1]));
}

static Node *record_loss(const Subject *subject, Points points, Node *z) {
    const Regression *regression = (const Regression *)subject;
    Tape *tape = z->tape;
    long rows = z->shape.dim[0], n = points_count(points);
    Node *noisy = op_multiply(tiled(points_record(tape, points), rows), z);
    Node *miss =
        op_subtract(tiled(tape_borrow(tape, &regression->targets), rows),
                    op_matmul(noisy, false, tape_borrow(tape, &regression->weights), true));
    Node *squares = op_reshape(op_multiply(miss, miss), SHAPE(rows, n * miss->shape.dim[1], 1));
    return op_linear(op_sum(squares, 1), 1 / (double)n, 0);
}

static bool right_side(const Regression *regression, double beta, double *loss, double *decay,
                       Error *error) {
    const Subject *subject = &regression->subject;
    Tape *tape = subject->tape;
    tape_reset(tape);
    Node *ones = tape_constant(tape, SHAPE(1, subject->multipliers), 1);
    Node *plain = tape_keep(record_loss(subject, subject->seen, ones));
    Node *a = points_record(tape, subject->seen), *w = tape_borrow(tape, &regression->weights);
    Node *sum = tape_keep(op_dot(op_batch_mean(op_multiply(a, a)), op_sum(op_multiply(w, w), 0)));
    if (!tape_run(tape, error))
        return false;
    *loss = node_scalar(plain);
    *decay = beta * beta * node_scalar(sum);
    return true;
}

/* What the noise adds to the left side. */
static bool measure_rise(const Subject *subject, const Rule *rule, double beta, Estimate *rise,
                         Error *error) {
    Truth *groups = memory_new(rule->groups, sizeof(Truth), error);
    bool done = groups && truth_measure(subject, subject->seen, rule, beta, groups, error);
    Tally tally = {};
    for (long i = 0; done && i < rule->groups; i++)
        tally_add(&tally, groups[i].shift);
    free(groups);
    *rise = tally_mean(tally);
    return done;
}

bool study_regression(Study *study, nicegan_matrix features, nicegan_matrix targets,
                      nicegan_matrix weights, Error *error) {
    if (!matrix_check("features", features, features.columns, error) ||
        !matrix_check("weights", weights, features.columns, error) ||
        !matrix_check("targets", targets, weights.rows, error))
        return false;
    if (targets.rows != features.rows)
        return FAIL_INPUT(error, "%ld targets for %ld rows of features", targets.rows,
                          features.rows);
    Regression regression = {{.record = record_loss,
                              .multipliers = features.columns,
                              .tape = study->tape,
                              .batch = BATCH,
                              .draws = max_long(study->options.draws, DENSE_DRAWS),
                              .seed = study->options.seed,
                              .seen = {.values = matrix_tensor("features", features)}},
                             matrix_tensor("targets", targets),
                             matrix_tensor("weights", weights)};
    Rule rule = rule_for(&regression.subject, regression.subject.seen);
    double beta = study_beta(study), loss = 0, decay = 0;
    Estimate rise = {};
    if (!right_side(&regression, beta, &loss, &decay, error) ||
        !measure_rise(&regression.subject, &rule, beta, &rise, error))
        return false;
    study_show_value(study, EQUATION, "loss without noise", exactly(loss));
    nicegan_row row = {
        .equation = EQUATION, .quantity = "decay term", .beta = beta, .value = exactly(decay)};
    study_show(study, row);
    row.quantity = "loss with noise";
    row.value = exactly(loss + decay);
    study_check(study, row_beside(row, rule_name(&rule), estimate_add(exactly(loss), 1, rise)),
                1e-11 * (loss + decay));
    return true;
}

/* The identity holds for any targets. Ours are 1, the hinge loss's margin for real images. */
bool study_weight_decay(Study *study, const Subject *subject, Error *error) {
    const Tensor *head = &subject->layers[subject->layer_count - 1].weight;
    Points points = points_part(subject->seen, 0, MAX_POINTS);
    long n = points_count(points), outputs = head->shape.dim[0], width = subject->features;
    double *features = memory_new(n * (width + outputs), sizeof(double), error);
    if (!features)
        return false;
    double *targets = features + n * width;
    for (long i = 0; i < n * outputs; i++)
        targets[i] = 1;
    bool done =
        subject_read(subject, subject->tape, points, 0, (Readings){.features = features}, error) &&
        study_regression(study, (nicegan_matrix){n, width, features},
                         (nicegan_matrix){n, outputs, targets},
                         (nicegan_matrix){outputs, width, head->data}, error);
    free(features);
    return done;
}
