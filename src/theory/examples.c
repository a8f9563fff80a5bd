/* The networks that `nicegan theory` studies when it is given none. --seed does not change them. */
#include "base/memory.h"
#include "theory/discriminator.h"
#include "theory/equations.h"

static void fill_normal(const char *name, double deviation, double *values, long count) {
    random_fill_normal(random_stream(0, 0, name), deviation,
                       &(Tensor){name, DTYPE_F64, SHAPE(count), values}, &(Workers){.threads = 1});
}

/* f(a) = v . act(W a) at one real and one fake point. */
static bool study_scalar(Study *study, const char *name, nicegan_activation activation,
                         Error *error) {
    static const double W[] = {1, 0.5, -0.25, -0.5, 0.75, 0.5}, V[] = {1, -2}, HEAD[] = {1};
    static const double REAL[] = {0.5, -1, 2}, FAKE[] = {1, 0.5, -0.5};
    nicegan_dense network = {.layers = 2,
                             .weights = (nicegan_matrix[]){{2, 3, W}, {1, 2, V}},
                             .head = HEAD,
                             .activation = activation,
                             .seen = {1, 3, REAL},
                             .fake = {1, 3, FAKE}};
    Dense dense;
    if (!dense_open(&dense, &network, study->tape, error))
        return false;
    study_begin(study, name, &dense.subject);
    return study_taylor(study, &dense.subject, true, error);
}

/* Random weights and vector features. The bias makes most scores positive, so beta must rise. */
static bool study_vector(Study *study, const char *name, nicegan_activation activation,
                         Error *error) {
    enum { INPUTS = 4, HIDDEN = 8, FEATURES = 3, POINTS = 64 };
    static const double BIAS[FEATURES] = {2.25, 0, 0}, HEAD[FEATURES] = {1, -0.5, 0.25};
    double first[HIDDEN * INPUTS], second[FEATURES * HIDDEN], points[3][POINTS * INPUTS];
    fill_normal("first", 1, first, COUNT_OF(first));
    fill_normal("second", 0.5, second, COUNT_OF(second));
    for (int i = 0; i < COUNT_OF(points); i++)
        fill_normal(row_name("points %d", i).text, 1, points[i], COUNT_OF(points[i]));
    nicegan_matrix weights[] = {{HIDDEN, INPUTS, first}, {FEATURES, HIDDEN, second}};
    nicegan_dense network = {.layers = 2,
                             .weights = weights,
                             .biases = (const double *[]){nullptr, BIAS},
                             .head = HEAD,
                             .activation = activation,
                             .seen = {POINTS, INPUTS, points[0]},
                             .unseen = {POINTS, INPUTS, points[1]},
                             .fake = {POINTS, INPUTS, points[2]}};
    Dense dense;
    if (!dense_open(&dense, &network, study->tape, error))
        return false;
    dense.subject.draws = 2500;
    study_begin(study, name, &dense.subject);
    return study_network(study, &dense.subject, &network, error);
}

/* Channel noise in an untrained softplus BigGAN discriminator, at one image of noise. */
static bool study_biggan(Study *study, const char *name, Range blocks, int sites, Error *error) {
    enum { SIDE = 32 };
    Settings settings = study->options.settings;
    settings.architecture.width = 2;
    settings.architecture.activation = ACTIVATION_SOFTPLUS;
    settings.noise_blocks = blocks;
    settings.noise_sites = sites;
    double image[3 * SIDE * SIDE];
    fill_normal("image", 0.5, image, COUNT_OF(image));
    Discriminator d;
    bool done = discriminator_open(&d, &settings, nullptr, study->tape, study->tape, error);
    d.subject.seen = (Points){{"seen", DTYPE_F64, SHAPE(1, 3, SIDE, SIDE), image}, &(long){}, 0};
    d.subject.draws = 400; /* enough for every pair of the 20 multipliers */
    study_begin(study, name, &d.subject);
    done = done && study_taylor(study, &d.subject, true, error);
    discriminator_close(&d);
    return done;
}

bool study_examples(Study *study, Error *error) {
    int every_site = 1 << SITE_C1 | 1 << SITE_C2 | 1 << SITE_CS;
    return study_scalar(study, "tanh", NICEGAN_TANH, error) &&
           study_scalar(study, "quadratic", NICEGAN_SQUARE, error) &&
           study_vector(study, "softplus", NICEGAN_SOFTPLUS, error) &&
           study_vector(study, "relu", NICEGAN_RELU, error) &&
           study_biggan(study, "biggan, one site", (Range){3, 3}, 1 << SITE_C1, error) &&
           study_biggan(study, "biggan, all sites", (Range){1, 4}, every_site, error);
}
