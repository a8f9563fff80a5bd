/* The rows of the Taylor expansions: each term, each formula, and the order of each one's error. */
#include "theory/equations.h"
#include "theory/rule.h"

enum { SWEEP_BETAS = 5, ORDER_BETAS = 2 };
static constexpr double ORDER_BETA = 0.02;
static constexpr double ORDER_TOLERANCE = 0.1;
static constexpr double QUADRATIC_TOLERANCE = 1e-10;

enum { REAL, FAKE, SETS };
static const char *const SET_NAMES[] = {"real", "fake"};

#define NOISY_LOSS "noisy-loss"
#define CONSISTENCY "consistency"

typedef struct {
    Study *study;
    const Subject *subject;
    Betas betas;
    int shown; /* the betas after these serve only the orders */
    bool known_orders;
} Taylor;

static nicegan_row term_row(const Taylor *taylor, const Expansion *expansion, Term term) {
    nicegan_row row = {.equation = term == TERM_Q ? NOISY_LOSS : CONSISTENCY,
                       .value = expansion->terms.of[term]};
    if (!is_measurable(taylor->subject, term))
        return row;
    row = row_beside(row, expansion->method, expansion->measured.of[term]);
    return study_judge(taylor->study, row, expansion->tolerances[term]);
}

/* Sampled terms have heavy tails: about one correct run in 500 is 5 standard errors out. So a
 * failure counts only if fresh draws, which another name gives, fail too. */
static bool measure(const Taylor *taylor, Points points, Expansion *expansion, Error *error) {
    if (!expansion_measure(taylor->subject, points, &taylor->betas, expansion, error))
        return false;
    RowName again = row_name("redrawn %s", points.values.name);
    points.values.name = again.text;
    for (Term term = 0; term < TERM_COUNT; term++)
        if (term_row(taylor, expansion, term).verdict == NICEGAN_ROW_FAILED)
            return expansion_measure(taylor->subject, points, &taylor->betas, expansion, error);
    return true;
}

static void show_terms(const Taylor *taylor, const Expansion *expansion, int set) {
    static const char *const NAMES[] = {"Q", "S1", "S2", "S3"};
    for (Term term = 0; term < TERM_COUNT; term++) {
        RowName name = row_name("%s %s", NAMES[term], SET_NAMES[set]);
        nicegan_row row = term_row(taylor, expansion, term);
        row.quantity = name.text;
        study_show(taylor->study, row);
    }
}

/* A formula at each beta. `order` is the power of beta in its error, if the subject is smooth. */
typedef struct {
    const char *equation, *method;
    RowName name;
    int order;
    bool plotted;
    Prediction at[MAX_BETAS];
} Series;

static void show_order(const Taylor *taylor, const Series *series) {
    const Prediction *pair = series->at + taylor->shown;
    RowName name = row_name("order of %s", series->name.text);
    nicegan_row row = {
        .equation = series->equation, .quantity = name.text, .value = exactly(series->order)};
    row = row_beside(row, series->method,
                     exactly(log2(fabs(pair[1].missed.value / pair[0].missed.value))));
    if (taylor->known_orders)
        study_check(taylor->study, row, ORDER_TOLERANCE);
    else
        study_show(taylor->study, row);
}

static void show_series(const Taylor *taylor, const Series *series) {
    for (int i = 0; i < taylor->shown; i++) {
        Prediction at = series->at[i];
        nicegan_row row = {.equation = series->equation,
                           .quantity = series->name.text,
                           .beta = taylor->betas.values[i],
                           .value = at.formula};
        row = row_beside(row, series->method, at.truth);
        if (taylor->subject->smoothness == QUADRATIC) { /* every formula is exact */
            study_check(taylor->study, row, QUADRATIC_TOLERANCE * (1 + fabs(at.formula.value)));
            continue;
        }
        row.difference = at.missed;
        if (at.truth.error > 0)
            row.method = "paired monte-carlo";
        study_show(taylor->study, row);
        if (series->plotted)
            plot_add(&taylor->study->plot, taylor->study->network, &row);
    }
    if (taylor->betas.count > taylor->shown)
        show_order(taylor, series);
}

static void show_formulas(const Taylor *taylor, const Expansion *expansion, int set) {
    static const char *const NAMES[] = {"mean score", "slides", "full"};
    for (Formula formula = 0; formula < FORMULA_COUNT; formula++) {
        Series series = {.equation = formula == FORMULA_SCORE ? NOISY_LOSS : CONSISTENCY,
                         .method = expansion->method,
                         .name = row_name("%s %s", NAMES[formula], SET_NAMES[set]),
                         .order = formula == FORMULA_FULL ? 6 : 4,
                         .plotted = set == REAL};
        for (int i = 0; i < taylor->betas.count; i++)
            series.at[i] = expansion->at[i][formula];
        show_series(taylor, &series);
    }
}

static void show_losses(const Taylor *taylor, const Expansion *real, const Expansion *fake) {
    Series d = {NOISY_LOSS, real->method, {"L_D"}, 4, .plotted = true};
    Series g = {NOISY_LOSS, fake->method, {"L_G"}, 4, .plotted = true};
    for (int i = 0; i < taylor->betas.count; i++) {
        d.at[i] = noisy_loss_d(real->at[i][FORMULA_SCORE], fake->at[i][FORMULA_SCORE]);
        g.at[i] = noisy_loss_g(fake->at[i][FORMULA_SCORE]);
    }
    show_series(taylor, &d);
    show_series(taylor, &g);
}

static void choose_betas(Taylor *taylor) {
    const TheoryOptions *options = &taylor->study->options;
    bool sweep = options->sweep || options->plot;
    Betas *betas = &taylor->betas;
    taylor->shown = sweep ? SWEEP_BETAS : 1;
    for (int i = 0; i < taylor->shown; i++) /* a sweep halves, from 2 beta down */
        betas->values[betas->count++] = ldexp(study_beta(taylor->study), sweep - i);
    const Subject *subject = taylor->subject;
    if (subject->smoothness == SMOOTH && rule_for(subject, subject->seen).axis_nodes)
        for (int i = 0; i < ORDER_BETAS; i++)
            betas->values[betas->count++] = ldexp(ORDER_BETA, i);
}

bool study_taylor(Study *study, const Subject *subject, bool known_orders, Error *error) {
    Taylor taylor = {.study = study, .subject = subject, .known_orders = known_orders};
    choose_betas(&taylor);
    Expansion expansions[SETS];
    int sets = points_count(subject->fake) > 0 ? SETS : 1;
    for (int set = 0; set < sets; set++) {
        Points all = set == REAL ? subject->seen : subject->fake;
        if (!measure(&taylor, points_part(all, 0, study->options.images), &expansions[set], error))
            return false;
        show_terms(&taylor, &expansions[set], set);
        show_formulas(&taylor, &expansions[set], set);
    }
    if (sets == SETS)
        show_losses(&taylor, &expansions[REAL], &expansions[FAKE]);
    return true;
}
