#include "train/diagnostics.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "base/tally.h"
#include "io/pixels.h"
#include "method/losses.h"
#include "method/objective.h"
#include "method/penalties.h"

/* D sees batches of a training pass's size, since StyleGAN2's looks across them. */
typedef struct {
    Gan *gan;
    const Model *model;
    long rows;
} Probe;

typedef struct {
    Node *images, *labels, *features, *logits;
} Side;

static void tally_rows(Tally *tally, const Node *node, long count) {
    Tensor values = node_tensor(node);
    for (long i = 0; i < count; i++)
        tally_add(tally, tensor_get(&values, i));
}

static double mean_of(Tally tally) {
    return tally.count > 0 ? tally.mean : NAN;
}

static nicegan_outputs outputs_of(Tally tally) {
    double spread = tally.count > 0 ? sqrt(tally.spread / tally.count) : NAN;
    return (nicegan_outputs){mean_of(tally), spread, (long)tally.count};
}

static Side discriminate(const Probe *probe, Node *images, Node *labels) {
    Network d = gan_network(probe->gan, "D");
    Node *features = probe->model->features(&d, images, nullptr);
    return (Side){images, labels, features, probe->model->head(&d, features, labels)};
}

/* The images from `first` on; after the last come the first again. */
static Side record_reals(const Probe *probe, const Dataset *data, long first) {
    Tape *tape = probe->gan->tape;
    long length = 3 * data->size * data->size;
    Node *planes = tape_input(tape, SHAPE(probe->rows, 3, data->size, data->size));
    long *labels = tape_take(tape, probe->rows, sizeof(long));
    for (long row = 0; row < probe->rows && !tape_failed(tape); row++) {
        long image = (first + row) % data->count;
        planes_to_floats(dataset_image(data, image), data->size, false,
                         (float *)planes->data + row * length);
        labels[row] = data->labels[image];
    }
    Tensor numbers = {"label", DTYPE_I64, SHAPE(probe->rows), labels};
    return discriminate(probe, op_channels_last(planes), one_hot(tape, &numbers, data->classes));
}

/* As a D step makes them: by G itself, with the statistics of the batch. */
static Side record_fakes(const Probe *probe, const Draws *draws) {
    Network g = gan_network(probe->gan, "G");
    g.draws = draws;
    Node *z = draw_normal(draws, g.tape, "z", SHAPE(probe->rows, g.shape->latent_dim));
    Node *labels = draw_labels(draws, g.tape, "label", probe->rows, g.shape->classes);
    return discriminate(probe, probe->model->generate(&g, z, labels), labels);
}

static bool measure_outputs(const Probe *probe, const Dataset *data, nicegan_outputs *outputs,
                            Error *error) {
    Tally tally = {};
    for (long first = 0; first < data->count; first += probe->rows) {
        tape_reset(probe->gan->tape);
        Node *scores = tape_keep(model_score(record_reals(probe, data, first).logits));
        if (!tape_run(probe->gan->tape, error))
            return false;
        tally_rows(&tally, scores, min_long(probe->rows, data->count - first));
    }
    *outputs = outputs_of(tally);
    return true;
}

enum { LOSS_BY_FEATURES, FEATURES_BY_IMAGE, LOSS_BY_IMAGE, SCORE, QUANTITIES };

/* For a standard normal v, the mean of |J' v|^2 is the squared Frobenius norm of J. */
static void record_quantities(Side side, Node *loss, Node *v, Node *each[QUANTITIES]) {
    Node *of_loss[2], *of_features = nullptr;
    tape_grad(loss, (Node *[]){side.features, side.images}, 2, of_loss);
    each[LOSS_BY_FEATURES] = tape_keep(squared_norms(of_loss[0]));
    each[LOSS_BY_IMAGE] = tape_keep(squared_norms(of_loss[1]));
    tape_grad(op_dot(side.features, v), &side.images, 1, &of_features);
    each[FEATURES_BY_IMAGE] = tape_keep(squared_norms(of_features));
    each[SCORE] = tape_keep(model_score(side.logits));
}

static nicegan_gradients gradients_of(const Tally tallies[QUANTITIES]) {
    return (nicegan_gradients){mean_of(tallies[LOSS_BY_FEATURES]),
                               mean_of(tallies[FEATURES_BY_IMAGE]),
                               mean_of(tallies[LOSS_BY_IMAGE])};
}

static bool measure_gradients(const Probe *probe, const Dataset *seen, long count,
                              nicegan_diagnostics *result, Error *error) {
    Tape *tape = probe->gan->tape;
    Tally of_reals[QUANTITIES] = {}, of_fakes[QUANTITIES] = {};
    for (long first = 0; first < count; first += probe->rows) {
        Draws draws = {.generate = true, .iteration = first, .scope = "diagnostics."};
        tape_reset(tape);
        Side fake = record_fakes(probe, &draws), real = record_reals(probe, seen, first);
        Node *loss = discriminator_loss(probe->model->loss, fake.logits, real.logits, real.labels);
        /* This part's share in the mean over a whole batch. */
        loss = op_linear(loss, 1.0 / (double)probe->gan->settings.accumulate, 0);
        Node *v = draw_normal(&draws, tape, "v", real.features->shape);
        Node *reals[QUANTITIES], *fakes[QUANTITIES];
        record_quantities(real, loss, v, reals);
        record_quantities(fake, loss, v, fakes);
        if (!tape_run(tape, error))
            return false;
        for (int i = 0; i < QUANTITIES; i++) {
            tally_rows(&of_reals[i], reals[i], probe->rows);
            tally_rows(&of_fakes[i], fakes[i], probe->rows);
        }
    }
    result->on_real = gradients_of(of_reals);
    result->on_fake = gradients_of(of_fakes);
    result->fake = outputs_of(of_fakes[SCORE]);
    return true;
}

/* The spectral norm that D divides the weight "<layer>.weight" by, or null. */
static Node *find_sigma(const Network *d, const char *weight) {
    int layer_length = (int)(strrchr(weight, '.') - weight);
    const char *name = tape_format(d->tape, "sigma.%.*s", layer_length, weight);
    for (long i = 0; i < d->outputs.count; i++)
        if (strcmp(d->outputs.names[i], name) == 0)
            return d->outputs.nodes[i];
    return nullptr;
}

/* A weight's (2,1) norm is the sum of the lengths of its rows. */
static bool measure_weights(const Probe *probe, nicegan_diagnostics *result, Error *error) {
    Network d = gan_network(probe->gan, "D");
    Tape *tape = d.tape;
    tape_reset(tape);
    Node *image = tape_input(tape, SHAPE(1, d.shape->size, d.shape->size, 3));
    probe->model->head(&d, probe->model->features(&d, image, nullptr),
                       tape_input(tape, SHAPE(1, d.shape->classes)));
    Node *stored = tape_constant(tape, SCALAR, 0), *normalised = stored;
    bool any_sigma = false;
    for (long i = 0; i < d.parameters.count && !tape_failed(tape); i++) {
        if (d.parameters.nodes[i]->shape.rank < 2)
            continue;
        Node *norm = op_sum(op_power(squared_norms(d.parameters.nodes[i]), 0.5), 0);
        Node *sigma = find_sigma(&d, d.parameters.names[i]);
        stored = op_add(stored, norm);
        if (sigma)
            normalised = op_add(normalised, op_times(norm, op_power(sigma, -1)));
        any_sigma |= sigma != nullptr;
    }
    tape_keep(stored);
    tape_keep(normalised);
    if (!tape_run(tape, error))
        return false;
    result->weight_norm = node_scalar(stored);
    result->weight_norm_spectral = any_sigma ? node_scalar(normalised) : NAN;
    return true;
}

bool diagnostics_measure(Gan *gan, const Dataset *seen, const Dataset *unseen, long fakes,
                         nicegan_diagnostics *result, Error *error) {
    Probe probe = {gan, model_of(&gan->settings.architecture),
                   objective_rows(&gan->settings, STEP_D)};
    return measure_weights(&probe, result, error) &&
           measure_gradients(&probe, seen, fakes, result, error) &&
           measure_outputs(&probe, seen, &result->train, error) &&
           measure_outputs(&probe, unseen, &result->held_out, error);
}
