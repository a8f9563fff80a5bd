#include "oracle/gradcheck.h"

#include <math.h>
#include <string.h>

#include "base/random.h"
#include "method/objective.h"
#include "oracle/differences.h"
#include "oracle/pieces.h"

enum { PIECE_PROBES = 256 };

#define AT(field) offsetof(GradcheckOptions, field)

// clang-format off
const Option GRADCHECK_OPTIONS[] = {
    {"only", OPTION_TEXT, AT(only), "TEXT", nullptr, "run the checks whose names contain this", 0, 0, 0},
    {"order", OPTION_INTEGER, AT(order), "N", "2", "the highest derivative to check", 1, 4, 0},
    {"probes", OPTION_INTEGER, AT(probes), "N", "3",
     "elements of each parameter to try in the whole losses", 1, 1e9, 0},
    {"json", OPTION_FLAG, AT(json), "", "false", "print JSON", 0, 0, 0},
    {0},
};

const char *const GRADCHECK_DEFAULTS[] = {
    "width", "3", "batch", "2", "latent-dim", "4", "mapping-layers", "2", "beta", "0.3",
    "ada-p", "0.6", "ada-horizon", "100", "lecam-start", "0", nullptr};
// clang-format on

static Node *random_like(const Node *like, const char *name) {
    Draws draws = {.generate = true, .iteration = like->tape->count, .scope = ""};
    return draw_normal(&draws, like->tape, name, like->shape);
}

Node *gradcheck_scalar_of(Node *y) {
    Node *weights = random_like(y, "weights");
    return op_dot(weights, op_add(y, op_multiply(y, y)));
}

static double evaluate(void *context) {
    const Node *y = context;
    Error unused; /* the first run has shown that the tape is sound, and reserved its memory */
    return tape_run(y->tape, &unused) ? node_scalar(y) : NAN;
}

static void keep_only(Tape *tape, Node *node) {
    for (long index = 0; index < tape->count; index++)
        tape->nodes[index]->kept = tape->nodes[index] == node;
}

bool gradcheck_next_order(Node **y, const NodeList *variables, long probes,
                          nicegan_gradcheck_row *row, Error *error) {
    Tape *tape = (*y)->tape;
    NodeList grads = node_list_grad(*y, variables);
    Variable *all = tape_take(tape, grads.count, sizeof *all);
    keep_only(tape, *y);
    node_list_keep(&grads);
    if (!tape_run(tape, error))
        return false;
    Node *next = tape_constant(tape, SCALAR, 0);
    for (long i = 0; i < grads.count; i++) {
        Tensor gradient = node_tensor(grads.nodes[i]);
        all[i] = (Variable){grads.names[i], variables->nodes[i]->data,
                            tape_copy(tape, &gradient)->data, shape_count(gradient.shape)};
        next = op_add(next, op_dot(grads.nodes[i], random_like(grads.nodes[i], "direction")));
    }
    keep_only(tape, *y);
    bool done = tape_run(tape, error) &&
                differences_check(evaluate, *y, all, grads.count, probes, row, error);
    *y = next;
    return done;
}

typedef struct {
    GradcheckOptions own;
    Settings settings;
    Tape *tape;
    void (*report)(const nicegan_gradcheck_row *row, void *user);
    void *user;
    long rows, failed;
} Checker;

static bool is_chosen(const Checker *checker, const char *name) {
    return !checker->own.only || strstr(name, checker->own.only);
}

static bool check_orders(Checker *checker, const char *name, Node *y, const NodeList *variables,
                         long probes, Error *error) {
    if (!tape_hold_detached(checker->tape, error))
        return false;
    for (int order = 1; order <= checker->own.order; order++) {
        nicegan_gradcheck_row row = {.name = name, .order = order};
        if (!gradcheck_next_order(&y, variables, probes, &row, error))
            return false;
        checker->rows++;
        checker->failed += !row.passed;
        if (checker->report)
            checker->report(&row, checker->user);
    }
    return true;
}

static bool check_pieces(Checker *checker, const Piece *piece, Error *error) {
    bool done = true;
    for (; done && piece->name; piece++) {
        if (!is_chosen(checker, piece->name))
            continue;
        Fixture fixture;
        fixture_open(&fixture, &checker->settings, checker->tape, nullptr);
        Node *y = gradcheck_scalar_of(fixture_record(&fixture, piece));
        done = check_orders(checker, piece->name, y, &fixture.variables, PIECE_PROBES, error);
        fixture_close(&fixture);
    }
    return done;
}

static bool check_loss(Checker *checker, const char *name, StepKind kind, Error *error) {
    if (!is_chosen(checker, name) || !step_interval(&checker->settings, kind))
        return true;
    Gan gan = {};
    bool done = gan_open(&gan, &checker->settings, checker->tape, nullptr, GAN_FOR_STEP, error);
    if (done) {
        Draws draws = {.generate = true, .seed = checker->settings.seed, .scope = ""};
        Objective step = objective_record(&gan, kind, *gan.beta, &draws);
        done = check_orders(checker, name, step.total, &trained_network(&step)->parameters,
                            checker->own.probes, error);
    }
    gan_close(&gan);
    return done;
}

static bool check_all(Checker *checker, Error *error) {
    if (!settings_check(&checker->settings, error) || !check_pieces(checker, TAPE_OPS, error) ||
        !check_pieces(checker, PIECES, error) || !check_loss(checker, "d_loss", STEP_D, error) ||
        !check_loss(checker, "g_loss", STEP_G, error) ||
        !check_loss(checker, "r1_loss", STEP_R1, error) ||
        !check_loss(checker, "path_loss", STEP_PATH, error))
        return false;
    if (checker->rows == 0)
        return FAIL_INPUT(error, "--only: no check has '%s' in its name", checker->own.only);
    if (checker->failed)
        error_set(error, NICEGAN_DIFFERENT, "%ld of %ld checks failed", checker->failed,
                  checker->rows);
    return !checker->failed;
}

nicegan_status nicegan_gradcheck(const char *const *options,
                                 void (*report)(const nicegan_gradcheck_row *row, void *user),
                                 void *user, nicegan_error *error) {
    Checker checker = {.report = report, .user = user};
    Compute compute = {};
    OptionGroup groups[] = {{GRADCHECK_OPTIONS, &checker.own},
                            {SETTINGS_OPTIONS, &checker.settings},
                            {COMPUTE_OPTIONS, &compute},
                            {0}};
    if (settings_choose(groups, &checker.settings, GRADCHECK_DEFAULTS, options, error))
        checker.tape = compute_new_tape(&compute, DTYPE_F64, error);
    bool passed = checker.tape && check_all(&checker, error);
    tape_free(checker.tape);
    return passed ? NICEGAN_OK : error->status;
}
