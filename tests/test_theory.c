/* The goldens come from scripts/make_theory_golden.py. */
#include <jansson.h>
#include <locale.h>
#include <stdio.h>

#include "base/memory.h"
#include "program.h"
#include "theory/discriminator.h"
#include "theory/equations.h"
#include "theory/sign_fit.h"

#define WITH(...) LIST("threads", "1", __VA_ARGS__)
#define GOLDEN "golden/theory.safetensors"
#define GOLDEN_OPTIONS "delta", "0.01", "epsilon", "0.25", "eta", "0.25", "beta-max", "20"

enum { MAX_ROWS = 512 };

typedef struct {
    RowName keys[MAX_ROWS]; /* "equation|quantity" */
    nicegan_row rows[MAX_ROWS];
    long count, failures;
} Rows;

static void collect(const nicegan_row *row, void *user) {
    Rows *rows = user;
    ck_assert_int_lt(rows->count, MAX_ROWS);
    rows->keys[rows->count] = row_name("%s|%s", row->equation, row->quantity);
    rows->rows[rows->count++] = *row;
    rows->failures += row->verdict == NICEGAN_ROW_FAILED;
}

/* The first such row; a sweep's other betas follow it. */
static const nicegan_row *find_row(const Rows *rows, const char *key) {
    long i = 0;
    while (i < rows->count && strcmp(rows->keys[i].text, key) != 0)
        i++;
    ck_assert_msg(i < rows->count, "there is no row '%s'", key);
    return &rows->rows[i];
}

static void assert_near(const char *what, double got, double want, double limit) {
    ck_assert_msg(fabs(got - want) <= limit, "%s is %.15g, not %.15g within %.2g", what, got, want,
                  limit);
}

static void assert_close(const char *what, double got, double want) {
    assert_near(what, got, want, 1e-9 * fabs(want) + 1e-15);
}

static void run_dense(const nicegan_dense *network, const char *const *options, Rows *rows) {
    Error error;
    ASSERT_RUNS(nicegan_theory_dense(network, options, collect, rows, &error), error);
}

/* f(a) = v . act(W a) */
static nicegan_dense scalar_network(nicegan_activation activation) {
    static const double W[] = {1, 0.5, -0.25, -0.5, 0.75, 0.5}, V[] = {1, -2}, ONE[] = {1};
    static const double REAL[] = {0.5, -1, 2}, FAKE[] = {1, 0.25, -0.75};
    static const nicegan_matrix WEIGHTS[] = {{2, 3, W}, {1, 2, V}};
    return (nicegan_dense){
        2, WEIGHTS, nullptr, ONE, activation, {1, 3, REAL}, .fake = {1, 3, FAKE}};
}

START_TEST(the_tanh_example_has_its_known_values_and_orders) {
    static const double MEAN[] = {-0.4594188977118, -0.4614374559959, -0.4619469074563};
    static const double GAP[] = {0.1506535825095, 0.03847076129650, 0.009670205284295};
    static const double SLIDES[] = {-4.383e-3, -2.827e-4, -1.781e-5};
    static const double FULL[] = {1.904e-4, 3.102e-6, 4.900e-8};
    nicegan_dense network = scalar_network(NICEGAN_TANH);
    Rows rows = {};
    run_dense(&network, WITH("plot", scratch("error.svg"), "draws", "4096"), &rows);
    assert_close("S1", find_row(&rows, "consistency|S1 real")->value.value, 7.750322760481361);
    assert_close("S2", find_row(&rows, "consistency|S2 real")->value.value, 0.2971846912392418);
    assert_close("S3", find_row(&rows, "consistency|S3 real")->value.value, -22.864966553581333);
    assert_close("Q", find_row(&rows, "noisy-loss|Q real")->value.value, 0.5451464860376904);
    const nicegan_row *score = find_row(&rows, "noisy-loss|mean score real") + 1;
    const nicegan_row *slides = find_row(&rows, "consistency|slides real") + 1;
    const nicegan_row *full = find_row(&rows, "consistency|full real") + 1;
    for (int i = 0; i < 3; i++) {
        assert_close("beta", score[i].beta, ldexp(0.1, -i));
        assert_close("E g", score[i].truth.value, MEAN[i]);
        assert_close("E (g1 - g2)^2", slides[i].truth.value, GAP[i]);
        assert_near("slides", slides[i].difference.value, SLIDES[i], 3e-4 * -SLIDES[i]);
        assert_near("full", full[i].difference.value, FULL[i], 3e-4 * FULL[i]); /* 4 digits */
    }
    static const char *const KEYS[] = {"noisy-loss|L_D", "noisy-loss|L_G",
                                       "consistency|slides real", "consistency|full real"};
    for (int i = 0; i < COUNT_OF(KEYS); i++) {
        const nicegan_row *sweep = find_row(&rows, KEYS[i]);
        assert_near(KEYS[i], log2(sweep[3].difference.value / sweep[4].difference.value),
                    i < 3 ? 4 : 6, 0.01);
    }
    assert_file_contains(scratch("error.svg"), "full real, slope 6.0");
}
END_TEST

/* a1 a2 = ((a1 + a2)^2 - (a1 - a2)^2) / 4, and w . a */
START_TEST(the_formulas_are_exact_for_a_quadratic) {
    const double w[] = {1, 1, 1, -1}, v[] = {0.25, -0.25}, a[] = {1, 1}, beta = 0.5;
    const nicegan_matrix weights[] = {{2, 2, w}, {1, 2, v}};
    nicegan_dense network = {2 - _i, weights + _i, nullptr, w, NICEGAN_SQUARE, .seen = {1, 2, a}};
    Rows rows = {};
    run_dense(&network, WITH("beta", "0.5"), &rows);
    double expected = _i ? 2 * beta * beta / 8 : 4 * beta * beta + 2 * pow(beta, 4);
    static const char *const KEYS[] = {"consistency|slides real", "consistency|full real",
                                       "noisy-loss|mean score real"};
    assert_close("the formula", find_row(&rows, KEYS[0])->value.value, expected);
    for (int i = 0; i < COUNT_OF(KEYS); i++) {
        assert_near(KEYS[i], find_row(&rows, KEYS[i])->difference.value, 0, 1e-13);
        ck_assert_int_eq(find_row(&rows, KEYS[i])->verdict, NICEGAN_ROW_PASSED);
    }
}
END_TEST

/* With one kink, relu(a1 - a2), the mean is that of a rectified normal. */
START_TEST(the_part_that_a_relu_expansion_misses_is_reported) {
    const double w[] = {1, -1}, one[] = {1}, a[] = {1, 0.9};
    const nicegan_matrix weights[] = {{1, 2, w}, {1, 1, one}};
    nicegan_dense network = {2, weights, nullptr, one, NICEGAN_RELU, .seen = {1, 2, a}};
    Rows rows = {};
    run_dense(&network, WITH("beta", "0.2"), &rows);
    double deviation = 0.2 * hypot(1, 0.9), t = 0.1 / deviation;
    double mean = 0.1 * erfc(-t / M_SQRT2) / 2 + deviation * exp(-t * t / 2) / sqrt(2 * M_PI);
    Estimate missed = find_row(&rows, "noisy-loss|mean score real")->difference;
    assert_near("the missed part", missed.value, mean - 0.1, 4 * missed.error);
    ck_assert_double_lt(missed.error, 0.02 * missed.value);
    ck_assert_int_eq(find_row(&rows, "consistency|S2 real")->verdict, NICEGAN_ROW_SHOWN);

    network.seen.values = (const double[]){1, 1}; /* on the kink, where S1 does not exist */
    Error error;
    ck_assert_int_eq(nicegan_theory_dense(&network, nullptr, nullptr, nullptr, &error),
                     NICEGAN_DIFFERENT);
}
END_TEST

static const Tensor *golden_tensor(const TensorSet *golden, const char *name) {
    const Tensor *tensor = tensor_set_find(golden, name);
    ck_assert_msg(tensor != nullptr, "there is no golden '%s'", name);
    return tensor;
}

static nicegan_matrix golden_matrix(const TensorSet *golden, const char *name) {
    const Tensor *tensor = golden_tensor(golden, name);
    return (nicegan_matrix){tensor->shape.dim[0], tensor->shape.dim[1], tensor->data};
}

/* Compares each "<name>|<equation>|<quantity>|<value or truth>", and returns their number. */
static long compare_with_golden(const TensorSet *golden, const char *name, const Rows *rows) {
    long compared = 0;
    RowName prefix = row_name("%s|", name);
    for (long i = 0; i < golden->count; i++) {
        const Tensor *want = golden->tensors[i];
        if (strncmp(want->name, prefix.text, strlen(prefix.text)) != 0)
            continue;
        RowName key = row_name("%s", want->name + strlen(prefix.text));
        char *part = strrchr(key.text, '|');
        *part++ = '\0';
        const nicegan_row *row = find_row(rows, key.text);
        assert_close(want->name, strcmp(part, "truth") == 0 ? row->truth.value : row->value.value,
                     tensor_get(want, 0));
        compared++;
    }
    return compared;
}

typedef struct {
    nicegan_matrix weights[2];
    const double *biases[2];
} DenseArrays;

static nicegan_dense golden_network(const TensorSet *golden, nicegan_activation activation,
                                    DenseArrays *arrays) {
    *arrays = (DenseArrays){
        {golden_matrix(golden, "dense.w1"), golden_matrix(golden, "dense.w2")},
        {golden_tensor(golden, "dense.b1")->data, golden_tensor(golden, "dense.b2")->data}};
    return (nicegan_dense){2,
                           arrays->weights,
                           arrays->biases,
                           golden_tensor(golden, "dense.head")->data,
                           activation,
                           golden_matrix(golden, "dense.seen"),
                           golden_matrix(golden, "dense.unseen"),
                           golden_matrix(golden, "dense.fake")};
}

START_TEST(a_dense_network_matches_pytorch) {
    static const char *const NAMES[] = {"tanh", "softplus", "relu"};
    TensorSet golden = read_tensors(GOLDEN);
    DenseArrays arrays;
    nicegan_dense network = golden_network(&golden, _i, &arrays);
    Rows rows = {};
    run_dense(&network, WITH(GOLDEN_OPTIONS, "images", "2", "draws", "2000"), &rows);
    ck_assert_int_eq(compare_with_golden(&golden, NAMES[_i], &rows), _i == NICEGAN_RELU ? 38 : 46);
    const nicegan_row *bound = find_row(&rows, "rademacher|bound");
    ck_assert(bound->truth.value > 0 && bound->truth.error > 0);
    ck_assert_int_eq(bound->verdict, NICEGAN_ROW_SHOWN);
    tensor_set_free(&golden);
}
END_TEST

static Points golden_points(const TensorSet *golden, const char *name) {
    return (Points){*golden_tensor(golden, name),
                    golden_tensor(golden, row_name("%s.labels", name).text)->data, 0};
}

START_TEST(a_biggan_discriminator_matches_pytorch) {
    static const char *const NAMES[] = {"one site", "all sites", "all sites, relu"};
    TensorSet golden = read_tensors(GOLDEN);
    Rows rows = {};
    Study study;
    Error error;
    ASSERT_OK(study_open(&study,
                         WITH(GOLDEN_OPTIONS, "images", "1", "draws", "400", "noise-blocks",
                              _i ? "1-4" : "3", "noise-sites", _i ? "c1,c2,cs" : "c1"),
                         collect, &rows, &error),
              error);
    Architecture *shape = &study.options.settings.architecture;
    shape->width = 2;
    shape->classes = 3;
    shape->activation = _i == 2 ? ACTIVATION_RELU : ACTIVATION_SOFTPLUS;
    Discriminator d;
    ASSERT_OK(
        discriminator_open(&d, &study.options.settings, &golden, study.tape, study.tape, &error),
        error);
    d.subject.seen = golden_points(&golden, "seen");
    d.subject.unseen = golden_points(&golden, "unseen");
    if (_i == 0)
        d.subject.fake = golden_points(&golden, "fake");
    study_begin(&study, NAMES[_i], &d.subject);
    bool done = _i ? study_taylor(&study, &d.subject, true, &error)
                   : study_network(&study, &d.subject, nullptr, &error);
    ASSERT_RUNS(study_finish(&study, done, &error), error);
    ck_assert_int_eq(compare_with_golden(&golden, NAMES[_i], &rows), _i ? 7 : 72);
    discriminator_close(&d);
    tensor_set_free(&golden);
}
END_TEST

static void open_dense(Study *study, Dense *dense, const nicegan_dense *network, Rows *rows) {
    Error error;
    ASSERT_OK(study_open(study, WITH("images", "1"), collect, rows, &error), error);
    ASSERT_OK(dense_open(dense, network, study->tape, &error), error);
}

START_TEST(the_fit_to_signs_reaches_the_known_maximum) {
    TensorSet golden = read_tensors(GOLDEN);
    DenseArrays arrays;
    nicegan_dense network = golden_network(&golden, NICEGAN_TANH, &arrays);
    const double *signs = golden_tensor(&golden, "fit.signs")->data;
    Norms norms = {{2, 3}, {1.5, 4}};
    double want = 0, got = 0;
    if (_i == 0) { /* a linear network: min(k, b) for each layer, times |mean s_i x_i| */
        network.layers = 1;
        network.head = arrays.biases[0];
        for (long k = 0; k < 3; k++) {
            double mean = 0;
            for (long i = 0; i < network.seen.rows; i++)
                mean += signs[i] * network.seen.values[3 * i + k] / (double)network.seen.rows;
            want = hypot(want, 1.5 * 3 * mean);
        }
    } else {
        static const char *const LAYERS[] = {"layer 1", "layer 2", "head"};
        for (int i = 0; i < 6; i++) {
            RowName key = row_name("tanh|rademacher|%c %s|value", "kb"[i % 2], LAYERS[i / 2]);
            (i % 2 ? norms.b : norms.k)[i / 2] = tensor_get(golden_tensor(&golden, key.text), 0);
        }
        want = tensor_get(golden_tensor(&golden, "fit.best"), 0);
    }
    Study study;
    Dense dense;
    Error error;
    open_dense(&study, &dense, &network, &(Rows){});
    for (int start = 0; start < 8; start++) {
        double best = 0;
        ASSERT_OK(sign_fit(&dense.subject, &network, &norms, signs,
                           random_stream(start, 0, "start"), &best, &error),
                  error);
        got = fmax(got, best);
    }
    assert_near("the fit", got, want, 0.02 * want);
    ck_assert(_i || got <= want); /* the constraints hold */
    study_finish(&study, true, &error);
    tensor_set_free(&golden);
}
END_TEST

/* Under a decimal comma where the machine has that locale. */
START_TEST(a_series_of_r_reads_the_same_in_any_locale) {
    static Rows rows;
    Error error;
    Study study;
    setlocale(LC_NUMERIC, "de_DE.UTF-8");
    bool done = study_open(&study, WITH("r", "0.75,0.25,0.75"), collect, &rows, &error) &&
                study_response(&study, &error);
    setlocale(LC_NUMERIC, "C");
    ASSERT_RUNS(study_finish(&study, done, &error), error);
    ck_assert_int_eq(rows.count, 3);
    assert_close("beta", rows.rows[2].value.value, 0.001);
}
END_TEST

START_TEST(the_controller_matches_pytorch_and_its_closed_form) {
    TensorSet golden = read_tensors(GOLDEN);
    const Tensor *r = golden_tensor(&golden, "response.r");
    enum { COUNT = 62 };
    ck_assert_int_eq(shape_count(r->shape), COUNT);
    char series[COUNT * 26] = "";
    for (long i = 0; i < COUNT; i++)
        snprintf(series + strlen(series), 26, "%s%.17g", i ? "," : "", tensor_get(r, i));
    const char *const *options =
        WITH("beta", "0.1", "dbeta", "0.03", "beta-max", "0.2", "eta", "0.25", "r", series);
    double betas[COUNT];
    Rows rows = {};
    Study study;
    Error error;
    ASSERT_RUNS(nicegan_controller(r->data, COUNT, options, betas, &error), error);
    ASSERT_OK(study_open(&study, options, collect, &rows, &error), error);
    ASSERT_RUNS(study_finish(&study, study_response(&study, &error), &error), error);
    for (long i = 0; i < COUNT; i++) {
        double want = tensor_get(golden_tensor(&golden, "response.beta"), i);
        assert_close("beta", betas[i], want);
        assert_close("the closed form", rows.rows[i].truth.value, want);
    }
    tensor_set_free(&golden);
}
END_TEST

/* Errors in standard errors must have a mean near 0 and a spread near 1, over many seeds. */
START_TEST(estimates_scatter_as_their_error_bars_say) {
    enum { INPUTS = 20, HIDDEN = 12, FEATURES = 3, SEEDS = 60 };
    double values[(INPUTS + FEATURES) * HIDDEN];
    TestRandom random = {1};
    for (long i = 0; i < COUNT_OF(values); i++)
        values[i] = 0.8 * test_random_uniform(&random);
    const nicegan_matrix weights[] = {{HIDDEN, INPUTS, values},
                                      {FEATURES, HIDDEN, values + HIDDEN * INPUTS}};
    nicegan_dense network = {2,      weights,      nullptr,
                             values, NICEGAN_TANH, .seen = {1, INPUTS, values + 7}};
    Study study;
    Dense dense;
    Error error;
    open_dense(&study, &dense, &network, &(Rows){});
    Terms exact;
    ASSERT_OK(terms_compute(&dense.subject, dense.subject.seen, &exact, &error), error);
    ck_assert(exact.of[TERM_S2].error == 0 && exact.of[TERM_S3].error == 0);
    Tally tallies[2][TERM_COUNT] = {{{0}}};
    dense.subject.draws = INPUTS * INPUTS - 1;
    for (dense.subject.seed = 0; dense.subject.seed < SEEDS; dense.subject.seed++) {
        Expansion got;
        ASSERT_OK(expansion_measure(&dense.subject, dense.subject.seen, &(Betas){}, &got, &error),
                  error);
        for (int i = 0; i < 2 * TERM_COUNT; i++) {
            Estimate estimate = (i % 2 ? got.terms : got.measured).of[i / 2];
            if (estimate.error > 0)
                tally_add(&tallies[i % 2][i / 2],
                          (estimate.value - exact.of[i / 2].value) / estimate.error);
        }
    }
    for (int i = 0; i < 2 * TERM_COUNT; i++) {
        Tally tally = tallies[i % 2][i / 2];
        bool is_exact = i % 2 && i / 2 <= TERM_S1;
        ck_assert_int_eq((long)tally.count, is_exact ? 0 : SEEDS);
        assert_near("the mean", tally.mean, 0, 0.5);
        assert_near("the spread", sqrt(tally.spread / SEEDS), !is_exact, 0.35);
    }
    study_finish(&study, true, &error);
}
END_TEST

/* At 2.5 standard errors, 59 of these 3,200 checks fail, and 267 without the second draw. */
START_TEST(a_chance_failure_is_drawn_again) {
    nicegan_dense network = scalar_network(NICEGAN_TANH);
    Study study;
    Dense dense;
    Error error;
    open_dense(&study, &dense, &network, &(Rows){});
    study.reporter = nullptr;
    study.options.standard_errors = 2.5;
    dense.subject.draws = 64;
    for (dense.subject.seed = 0; dense.subject.seed < 400; dense.subject.seed++) {
        study.plot = (Plot){};
        ASSERT_OK(study_taylor(&study, &dense.subject, false, &error), error);
    }
    ck_assert_int_lt(study.failures, 130);
    study_finish(&study, true, &error);
}
END_TEST

typedef struct {
    Dense dense;
    Node *(*honest)(const Subject *subject, Points points, Node *z);
    int order;
} Planted;

/* Adds 8 (z_1 - 1)^order to what the tape differentiates, and nothing to the values. */
static Node *record_planted(const Subject *subject, Points points, Node *z) {
    const Planted *planted = (const Planted *)subject;
    Node *bump = op_power(op_linear(op_slice(z, 1, 0, 1), 1, -1), planted->order);
    Node *nothing = op_linear(op_subtract(bump, op_detach(bump)), 8, 0);
    return op_add(planted->honest(subject, points, z), op_concat(nothing, nothing, 1));
}

START_TEST(a_planted_error_in_a_derivative_fails_its_check) {
    static const char *const KEYS[] = {"consistency|S1 real", "noisy-loss|Q real",
                                       "consistency|S2 real", "consistency|S3 real"};
    static const int ORDERS[] = {1, 2, 2, 3};
    bool sampled = _i >= 4;
    nicegan_dense network = scalar_network(NICEGAN_TANH);
    Rows rows = {};
    Study study;
    Planted planted = {.order = ORDERS[_i % 4]};
    open_dense(&study, &planted.dense, &network, &rows);
    Subject *subject = &planted.dense.subject;
    planted.honest = subject->record;
    subject->record = record_planted;
    subject->draws = sampled ? 342 : 1000;
    Error error;
    ck_assert_int_eq(study_finish(&study, study_taylor(&study, subject, true, &error), &error),
                     NICEGAN_DIFFERENT);
    const nicegan_row *row = find_row(&rows, KEYS[_i % 4]);
    ck_assert_str_eq(row->method, sampled ? "monte-carlo" : "quadrature");
    ck_assert_int_eq(row->verdict, NICEGAN_ROW_FAILED);
    ck_assert(sampled ||
              find_row(&rows, "consistency|order of full real")->verdict == NICEGAN_ROW_FAILED);
    ck_assert(_i % 4 == 0 || find_row(&rows, KEYS[0])->verdict == NICEGAN_ROW_PASSED);
}
END_TEST

START_TEST(a_check_fails_on_anything_but_a_small_finite_difference) {
    const Estimate truths[] = {{NAN, 0}, {INFINITY, 0}, {-1, 0},
                               {1, NAN}, {9, INFINITY}, {2, 0.19}};
    Study study = {.options.standard_errors = 5};
    nicegan_row row = {.value = exactly(1)};
    study_check(&study, row_beside(row, "", (Estimate){2, 0.2}), 1e-9);
    for (long i = 0; i < COUNT_OF(truths); i++) {
        ck_assert_int_eq(study.failures, i);
        study_check(&study, row_beside(row, "", truths[i]), 1e-9);
    }
    ck_assert_int_eq(study.failures, COUNT_OF(truths));
}
END_TEST

START_TEST(the_callers_own_numbers_give_worked_results) {
    assert_close("R", nicegan_rademacher_bound(3, 9, (double[]){2, 5}, (double[]){16, 5}, 2),
                 10 * pow(5, 1.5));
    assert_close("the bound", nicegan_generalisation_bound(0.5, 3, 8, exp(-1), 0.25), 4.25);
    const double a[] = {1, 2, 3, 4}, y[] = {0, 1}, w[] = {2, -1};
    Rows rows = {};
    Error error;
    ASSERT_RUNS(nicegan_theory_decay((nicegan_matrix){2, 2, a}, (nicegan_matrix){2, 1, y},
                                     (nicegan_matrix){1, 2, w}, WITH("beta", "0.5"), collect, &rows,
                                     &error),
                error);
    const nicegan_row *row = find_row(&rows, "weight-decay|loss with noise");
    assert_close("the right side", row->value.value, 0.5 + 0.25 * (5 * 4 + 10 * 1));
    assert_close("the left side", row->truth.value, 8);
}
END_TEST

#define ASSERT_BAD(call, part) ASSERT_STOPS(call, error, part)
#define ASSERT_BAD_OPTIONS(part, ...)                                                              \
    ASSERT_BAD(nicegan_theory(WITH(__VA_ARGS__), nullptr, nullptr, &error), part)

START_TEST(bad_input_is_refused) {
    Error error;
    ASSERT_BAD_OPTIONS("need a checkpoint", "data", "x");
    ASSERT_BAD_OPTIONS("must end in .svg", "plot", "x.png");
    ASSERT_BAD_OPTIONS("commas", "r", "0.5,,1");
    ASSERT_BAD_OPTIONS("commas", "r", "0.5;1");
    ASSERT_BAD_OPTIONS("mean of signs", "r", "0,nan");
    ASSERT_BAD_OPTIONS("above beta-max", "beta", "2");
    ASSERT_BAD_OPTIONS("absent", "checkpoint", scratch("absent"));
    ASSERT_BAD_OPTIONS("theory.safetensors", "checkpoint", GOLDEN);

    nicegan_dense good = scalar_network(NICEGAN_TANH), bad[] = {good, good, good, good, good};
    static const char *const CAUSES[] = {"layers", "head: the matrix is empty", "fake: 2 columns",
                                         "seen: a value is not finite", "weights: 3 columns"};
    bad[0].layers = 0;
    bad[1].head = nullptr;
    bad[2].fake.columns = 2;
    bad[3].seen.values = (const double[]){1, NAN, 1};
    bad[4].weights = (const nicegan_matrix[]){good.weights[0], good.weights[0]};
    for (int i = 0; i < COUNT_OF(bad); i++)
        ASSERT_BAD(nicegan_theory_dense(&bad[i], nullptr, nullptr, nullptr, &error), CAUSES[i]);
    ASSERT_BAD(nicegan_theory_decay(good.weights[0], good.weights[1], good.weights[0], nullptr,
                                    nullptr, nullptr, &error),
               "1 targets for 2 rows");
}
END_TEST

static void train_briefly(const char *activation, const char *subset) {
    Error error;
    write_cifar_folder(scratch("data"), 12, 10);
    ASSERT_RUNS(train_tiny("run",
                           WITH("subset", subset, "width", "2", "beta", "0.05", "dbeta", "0",
                                "activation", activation),
                           &error),
                error);
}

static void run_checkpoint(const char *option, const char *value, Rows *rows) {
    Error error;
    ASSERT_RUNS(nicegan_theory(WITH("checkpoint", scratch("run"), "images", "1", option, value),
                               collect, rows, &error),
                error);
}

START_TEST(a_checkpoint_passes_and_its_unseen_images_are_the_rest) {
    train_briefly(_i ? "softplus" : "relu", "8");
    Rows rest = {}, all = {};
    run_checkpoint("seed", "0", &rest);
    run_checkpoint("held-out", scratch("data"), &all);
    assert_close("n", find_row(&rest, "rademacher|n")->value.value, 8);
    assert_close("beta", find_row(&rest, "noisy-loss|L_D")->beta, 0.05);
    ck_assert_int_eq(find_row(&rest, "consistency|S3 fake")->verdict,
                     _i ? NICEGAN_ROW_PASSED : NICEGAN_ROW_SHOWN);
    double sum = 8 * find_row(&rest, "generalisation|mean score seen")->value.value +
                 4 * find_row(&rest, "generalisation|mean score unseen")->value.value;
    assert_near("the sum of all scores", sum,
                12 * find_row(&all, "generalisation|mean score unseen")->value.value,
                1e-6 * fabs(sum));
}
END_TEST

START_TEST(a_checkpoint_needs_its_own_data_and_a_noisy_site) {
    train_briefly("relu", "100%");
    Rows rows = {};
    run_checkpoint("noise-blocks", "4", &rows);
    ck_assert_ptr_null(find_row(&rows, "generalisation|total")->method); /* nothing is unseen */
    write_cifar_file(scratch("other.bin"), 12, 10, 99);
    Error error;
    ASSERT_BAD_OPTIONS("not the images", "checkpoint", scratch("run"), "data",
                       scratch("other.bin"));
    ASSERT_BAD_OPTIONS("no site", "checkpoint", scratch("run"), "noise-blocks", "3-4",
                       "noise-sites", "cs");
    ck_assert_int_eq(rename(scratch("data"), scratch("moved")), 0);
    ASSERT_BAD_OPTIONS("--data can say", "checkpoint", scratch("run"));
}
END_TEST

START_TEST(the_program_passes_its_own_examples) {
    ck_assert_int_eq(program_run(LIST("theory", "--json")), 0);
    json_t *report = json_load_file(scratch("stdout"), 0, nullptr), *rows = nullptr;
    int checks = 0, failures = 1;
    ck_assert_int_eq(json_unpack(report, "{s:i, s:i, s:o}", "checks", &checks, "failures",
                                 &failures, "rows", &rows),
                     0);
    ck_assert(checks > 60 && failures == 0);
    ck_assert(json_is_true(json_object_get(json_array_get(rows, 0), "passed")));
    json_decref(report);
}
END_TEST

START_TEST(the_program_exits_1_when_a_check_fails) {
    train_briefly("relu", "8");
    ck_assert_int_eq(program_run(LIST("theory", scratch("run"), "--images=1", "--threads=1",
                                      "--standard-errors=0")),
                     1);
    assert_file_contains(scratch("stdout"), "monte-carlo: FAILED");
}
END_TEST

Suite *theory_suite(void) {
    Suite *suite = suite_create("theory");
    TCase *tests = add_case(suite, "theory");
    tcase_add_test(tests, the_tanh_example_has_its_known_values_and_orders);
    tcase_add_loop_test(tests, the_formulas_are_exact_for_a_quadratic, 0, 2);
    tcase_add_test(tests, the_part_that_a_relu_expansion_misses_is_reported);
    tcase_add_loop_test(tests, a_dense_network_matches_pytorch, 0, 3);
    tcase_add_loop_test(tests, a_biggan_discriminator_matches_pytorch, 0, 3);
    tcase_add_loop_test(tests, the_fit_to_signs_reaches_the_known_maximum, 0, 2);
    tcase_add_test(tests, the_controller_matches_pytorch_and_its_closed_form);
    tcase_add_test(tests, a_series_of_r_reads_the_same_in_any_locale);
    tcase_add_test(tests, estimates_scatter_as_their_error_bars_say);
    tcase_add_test(tests, a_chance_failure_is_drawn_again);
    tcase_add_loop_test(tests, a_planted_error_in_a_derivative_fails_its_check, 0, 8);
    tcase_add_test(tests, a_check_fails_on_anything_but_a_small_finite_difference);
    tcase_add_test(tests, the_callers_own_numbers_give_worked_results);
    tcase_add_test(tests, bad_input_is_refused);
    tcase_add_loop_test(tests, a_checkpoint_passes_and_its_unseen_images_are_the_rest, 0, 2);
    tcase_add_test(tests, a_checkpoint_needs_its_own_data_and_a_noisy_site);
    tcase_add_test(tests, the_program_passes_its_own_examples);
    tcase_add_test(tests, the_program_exits_1_when_a_check_fails);
    return suite;
}
