#include "oracle/replay.h"

#include <string.h>

#include "io/metadata.h"
#include "io/output.h"
#include "io/safetensors.h"
#include "oracle/pieces.h"
#include "oracle/results.h"

static_assert(DTYPE_F64 == 0 && DTYPE_F32 == 1, "--precision parses to a Dtype");

// clang-format off
const Option REPLAY_OPTIONS[] = {
    {"out", OPTION_TEXT, offsetof(ReplayOptions, out), "FILE", nullptr,
     "where the results go, as safetensors", 0, 0, 0},
    {"precision", OPTION_CHOICE, offsetof(ReplayOptions, precision), "f64|f32", "f64",
     "f64 is the reference path, and f32 the training path", 0, 0, 0},
    {0},
};

static const Option CASE_METADATA[] = {
    {"step", OPTION_CHOICE, 0, CASE_STEP_NAMES, "d", "what the case runs", 0, 0, 0},
    {0},
};
// clang-format on

/* A case's batch is the number of rows of its z, or of its reals for R1. Path length takes half. */
static bool read_batch(const TensorSet *file, int step, long *batch, Error *error) {
    const char *name = step == CASE_ITERATION ? "in.g.z" : step == STEP_R1 ? "in.real" : "in.z";
    const Tensor *rows = tensor_set_find(file, name);
    if (!rows)
        return FAIL_INPUT(error, "tensor '%s' is missing", name);
    long count = rows->shape.rank >= 2 ? rows->shape.dim[0] : 0;
    *batch = step == STEP_PATH ? 2 * count : count;
    return (count >= 1 && count <= MAX_BATCH) ||
           FAIL_INPUT(error, "tensor '%s' has shape %s, where 1 to %d rows are needed", name,
                      shape_text(rows->shape).text, MAX_BATCH);
}

static bool replay_steps(const TensorSet *file, int step, Settings *settings, Tape *tape,
                         TensorSet *results, Error *error) {
    Gan gan = {};
    bool done = results_check_step(settings, step, error) &&
                read_batch(file, step, &settings->batch, error) &&
                gan_open(&gan, settings, tape, file,
                         step == CASE_ITERATION ? GAN_WHOLE : GAN_FOR_STEP, error) &&
                results_run(&gan, step, (Draws){.given = file}, results, error);
    gan_close(&gan);
    return done;
}

static bool replay_piece(const TensorSet *file, const Settings *settings, Tape *tape,
                         TensorSet *results, Error *error) {
    const char *name = tensor_set_metadata(file, "piece");
    const Piece *piece = PIECES;
    while (piece->name && (!name || strcmp(piece->name, name) != 0))
        piece++;
    if (!piece->name)
        return FAIL_INPUT(error, "metadata 'piece': there is none named '%s'", name ? name : "");
    Fixture fixture;
    fixture_open(&fixture, settings, tape, file);
    NodeList outputs = {};
    Node *y = node_list_add(&outputs, "y", tape_keep(fixture_record(&fixture, piece)));
    NodeList grads = node_list_grad(op_dot(y, draw_normal(&fixture.draws, tape, "dy", y->shape)),
                                    &fixture.variables);
    node_list_keep(&grads);
    node_list_keep(&fixture.g.updates);
    node_list_keep(&fixture.d.updates);
    bool done = tape_run(tape, error) && results_add(results, "out.", &outputs, error) &&
                results_add(results, "grad.", &grads, error) &&
                results_add(results, "new.", &fixture.g.updates, error) &&
                results_add(results, "new.", &fixture.d.updates, error);
    fixture_close(&fixture);
    return done;
}

bool replay_case(const TensorSet *file, Tape *tape, TensorSet *results, Error *error) {
    Settings settings = {};
    int step = 0;
    OptionGroup groups[] = {{CASE_METADATA, &step}, {SETTINGS_OPTIONS, &settings}, {0}};
    if (!metadata_read(file, groups, error))
        return false;
    if (!tensor_set_metadata(file, "step"))
        return FAIL_INPUT(error, "not a case: its metadata has no 'step' (%s)", CASE_STEP_NAMES);
    return metadata_copy(results, file, error) &&
           (step == CASE_PIECE ? replay_piece(file, &settings, tape, results, error)
                               : replay_steps(file, step, &settings, tape, results, error)) &&
           results_record_order(results, error);
}

static bool replay_file(const char *path, const ReplayOptions *own, Tape *tape, Error *error) {
    TensorSet file = {}, results = {};
    if (!safetensors_read(path, &file, error))
        return false;
    bool done = replay_case(&file, tape, &results, error);
    if (!done)
        error_add_context(error, path);
    done = done && safetensors_write(own->out, &results, error);
    tensor_set_free(&file);
    tensor_set_free(&results);
    return done;
}

nicegan_status nicegan_replay(const char *case_path, const char *const *options,
                              nicegan_error *error) {
    ReplayOptions own = {};
    Compute compute = {};
    OptionGroup groups[] = {{REPLAY_OPTIONS, &own}, {COMPUTE_OPTIONS, &compute}, {0}};
    options_reset(groups);
    bool ready = options_apply(groups, options, error) && output_check(own.out, case_path, error);
    Tape *tape = ready ? compute_new_tape(&compute, (Dtype)own.precision, error) : nullptr;
    bool done = tape && replay_file(case_path, &own, tape, error);
    tape_free(tape);
    return done ? NICEGAN_OK : error->status;
}
