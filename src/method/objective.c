#include "method/objective.h"

#include "base/memory.h"
#include "method/augment.h"
#include "method/losses.h"
#include "method/nice.h"
#include "method/penalties.h"

typedef struct {
    Objective step;
    Gan *gan;
    const Settings *settings;
    const Model *model;
    const Draws *draws;
    double beta;
    long rows; /* on this rank */
} Recorder;

typedef struct {
    Node *images, *labels;
} Batch;

static Batch generate_fakes(Recorder *recorder) {
    const Architecture *shape = &recorder->settings->architecture;
    Network *g = &recorder->step.g;
    Node *z = draw_normal(recorder->draws, g->tape, "z", SHAPE(recorder->rows, shape->latent_dim));
    Node *labels =
        draw_labels(recorder->draws, g->tape, "fake_label", recorder->rows, shape->classes);
    g->draws = recorder->draws;
    recorder->step.fake = recorder->model->generate(g, z, labels);
    return (Batch){recorder->step.fake, labels};
}

/* In an iteration, R1 takes the last D step's. */
static Batch draw_reals(const Recorder *recorder) {
    const Architecture *shape = &recorder->settings->architecture;
    Tape *tape = recorder->gan->tape;
    Scope last = d_step_scope(recorder->settings->d_steps - 1);
    Draws draws = *recorder->draws;
    if (recorder->step.kind == STEP_R1 && *draws.scope)
        draws.scope = last.text;
    tape->layer = "";
    Node *images = draw_images(&draws, tape, "real", recorder->rows, shape->size);
    return (Batch){images, draw_labels(&draws, tape, "real_label", recorder->rows, shape->classes)};
}

static Batch augmented(const Recorder *recorder, const char *side, Batch batch) {
    batch.images =
        augment(recorder->settings, &recorder->gan->state, recorder->draws, side, batch.images);
    return batch;
}

static void discriminate(Recorder *recorder, Batch batch) {
    Objective *step = &recorder->step;
    Tape *tape = recorder->gan->tape;
    step->images = batch.images->shape.dim[0];
    if (augmentation_of(recorder->settings)->apply)
        step->augmented = batch.images;
    int branches = recorder->settings->reg == REG_NICE && step->kind != STEP_R1 ? 2 : 1;
    AdaptiveNoise noise = adaptive_noise(recorder->settings, recorder->beta, recorder->draws, tape,
                                         step->images, branches);
    Node *features = recorder->model->features(&step->d, batch.images, &noise.noise);
    step->f1 = nice_branch(features, step->images, 1);
    if (branches == 2)
        step->f2 = nice_branch(features, step->images, 2);
    Node *logits = recorder->model->head(&step->d, step->f1, batch.labels);
    step->score = model_score(logits);
    step->logits = logits == step->score ? nullptr : logits;
    tape->layer = "loss";
}

static Node *logits_of(const Objective *step) {
    return step->logits ? step->logits : step->score;
}

static Node *fakes_of(const Recorder *recorder, Node *x) {
    return op_slice(x, 0, 0, recorder->rows);
}

static Node *reals_of(const Recorder *recorder, Node *x) {
    return op_slice(x, 0, recorder->rows, recorder->rows);
}

static void add_term(Objective *step, Node *term, double weight) {
    term = op_linear(term, weight, 0);
    step->total = step->total ? op_add(step->total, term) : term;
}

static void add_consistency(Recorder *recorder) {
    Objective *step = &recorder->step;
    if (!step->f2)
        return;
    Node *gaps = nice_consistency(recorder->settings, step->f1, step->f2);
    step->consistency = op_batch_mean(fakes_of(recorder, gaps));
    if (step->kind == STEP_D)
        step->consistency = op_add(step->consistency, op_batch_mean(reals_of(recorder, gaps)));
    add_term(step, step->consistency, nice_weight(recorder->settings, recorder->beta));
}

/* Fakes and reals are one batch, so there is one power iteration. */
static void record_d(Recorder *recorder) {
    Objective *step = &recorder->step;
    const Settings *settings = recorder->settings;
    Batch fake = augmented(recorder, "fake", generate_fakes(recorder));
    Batch real = augmented(recorder, "real", draw_reals(recorder));
    recorder->gan->tape->layer = "";
    Node *images = op_concat(fake.images, real.images, 0);
    discriminate(recorder, (Batch){images, op_concat(fake.labels, real.labels, 0)});

    Node *fake_logits = fakes_of(recorder, logits_of(step));
    step->total = step->adversarial = discriminator_loss(
        recorder->model->loss, fake_logits, reals_of(recorder, logits_of(step)), real.labels);
    add_consistency(recorder);
    Node *real_scores = reals_of(recorder, step->score);
    step->r = nice_overfitting(real_scores);
    if (settings->lecam > 0) {
        long iteration = *recorder->gan->iteration;
        step->lecam = lecam_term(&step->running, settings, iteration,
                                 fakes_of(recorder, step->score), real_scores);
        add_term(step, step->lecam, lecam_weight(settings, iteration));
    }
}

static void record_g(Recorder *recorder) {
    Objective *step = &recorder->step;
    Batch fake = augmented(recorder, "fake", generate_fakes(recorder));
    discriminate(recorder, fake);
    step->total = step->adversarial =
        generator_loss(recorder->model->loss, logits_of(step), fake.labels);
    add_consistency(recorder);
}

/* A lazy penalty is multiplied by its interval. */
static void add_penalty(Recorder *recorder, Node *of_each_image, double weight) {
    Objective *step = &recorder->step;
    step->penalty = op_batch_mean(node_list_add(&step->penalty_terms, "penalty", of_each_image));
    add_term(step, step->penalty, weight * (double)step_interval(recorder->settings, step->kind));
}

static void record_r1(Recorder *recorder) {
    Objective *step = &recorder->step;
    Batch real = draw_reals(recorder);
    discriminate(recorder, augmented(recorder, "real", real));
    Node *gradient =
        node_list_add(&step->penalty_terms, "gradient", r1_gradient(step->score, real.images));
    add_penalty(recorder, squared_norms(gradient), recorder->settings->r1 / 2);
}

static void record_path(Recorder *recorder) {
    Objective *step = &recorder->step;
    Tape *tape = recorder->gan->tape;
    Node *images = generate_fakes(recorder).images;
    long size = recorder->settings->architecture.size;
    tape->layer = "loss";
    Node *direction =
        draw_normal(recorder->draws, tape, "direction", SHAPE(recorder->rows, 3, size, size));
    Node *lengths = path_lengths(&step->g.styles, images, op_channels_last(direction));
    node_list_add(&step->penalty_terms, "length", lengths);
    add_penalty(recorder, path_deviations(&step->running, lengths),
                recorder->settings->path_length);
}

long objective_rows(const Settings *settings, StepKind kind) {
    long rows = settings->batch / settings->accumulate;
    return kind == STEP_PATH ? max_long(rows / 2, 1) : rows;
}

Objective objective_record(Gan *gan, StepKind kind, double beta, const Draws *draws) {
    static void (*const RECORD[])(Recorder *) = {
        [STEP_D] = record_d, [STEP_G] = record_g, [STEP_R1] = record_r1, [STEP_PATH] = record_path};
    const Settings *settings = &gan->settings;
    tape_reset(gan->tape);
    Recorder recorder = {
        .step = {.kind = kind,
                 .g = gan_network(gan, "G"),
                 .d = gan_network(gan, "D"),
                 .running = gan_network(gan, "")},
        .gan = gan,
        .settings = settings,
        .model = model_of(&settings->architecture),
        .draws = draws,
        .beta = beta,
        .rows = tape_share_batch(gan->tape, gan->group, objective_rows(settings, kind))};
    RECORD[kind](&recorder);
    return recorder.step;
}
