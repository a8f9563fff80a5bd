#include "oracle/results.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/text.h"
#include "method/adam.h"
#include "method/nice.h"
#include "models/state.h"

typedef struct {
    Observer observer;
    const Settings *settings;
    TensorSet *results;
    const char *scope; /* of what is being reported */
    bool ends_case;    /* this is the last pass of a lone step */
    NodeList nodes;
} Recorder;

static void report(Recorder *recorder, const char *group, const char *name, Node *node) {
    if (node)
        node_list_add(&recorder->nodes,
                      tape_format(node->tape, "%s.%s%s", group, recorder->scope, name),
                      tape_keep(node));
}

static void report_value(Recorder *recorder, const char *name, Node *node) {
    report(recorder, "out", name, node && node->shape.rank == 4 ? op_channels_first(node) : node);
}

static void report_values(Recorder *recorder, const NodeList *values) {
    for (long i = 0; i < values->count; i++)
        report_value(recorder, values->names[i], values->nodes[i]);
}

/* D's outputs before the features, or after them. Each block's comes once for each branch. */
static void report_discriminator(Recorder *recorder, const Objective *step, bool head) {
    const NodeList *outputs = &step->d.outputs;
    for (long i = 0, block = 0; i < outputs->count; i++) {
        Node *node = outputs->nodes[i];
        if ((node->index > step->f1->index) != head)
            continue;
        if (node->shape.rank != 4) {
            report(recorder, "out", outputs->names[i], node);
            continue;
        }
        int branches = ++block >= recorder->settings->noise_blocks.first && step->f2 ? 2 : 1;
        for (int branch = 1; branch <= branches; branch++)
            report(recorder, "out", tape_format(node->tape, "%s.%d", outputs->names[i], branch),
                   op_channels_first(nice_branch(node, step->images, branch)));
    }
}

/* From the loss backwards. */
static void report_gradients(Recorder *recorder, const char *group, NodeList grads) {
    for (long i = grads.count - 1; i >= 0; i--)
        report(recorder, group, grads.names[i], grads.nodes[i]);
}

/* A lone step in one part has no scope, and reports in full. */
static void report_pass(Recorder *recorder, const Objective *step) {
    bool in_full = !*recorder->scope;
    if (in_full)
        report_values(recorder, &step->g.outputs);
    report_value(recorder, "fake", step->fake);
    if (in_full) {
        report_value(recorder, "augmented", step->augmented);
        report_discriminator(recorder, step, false);
    }
    report_value(recorder, "f1", step->f1);
    report_value(recorder, "f2", step->f2);
    if (in_full)
        report_discriminator(recorder, step, true);
    report_value(recorder, "logits", step->logits);
    report_value(recorder, "score", step->score);
    report_value(recorder, "r", step->r);
    report_values(recorder, &step->penalty_terms);
    report(recorder, "loss", "adversarial", step->adversarial);
    report(recorder, "loss", "consistency", step->consistency);
    report(recorder, "loss", "lecam", step->lecam);
    report(recorder, "loss", "penalty", step->penalty);
    report(recorder, "loss", "total", step->total);
    if (in_full && step->consistency) {
        const NodeList *parameters = &trained_network(step)->parameters;
        report_gradients(recorder, "grad.adversarial",
                         node_list_grad(step->adversarial, parameters));
        report_gradients(recorder, "grad.consistency",
                         node_list_grad(step->consistency, parameters));
    }
}

static void prepare(Observer *observer, const Objective *step, const NodeList *grads,
                    const Draws *draws) {
    Recorder *recorder = (Recorder *)observer;
    recorder->nodes = (NodeList){};
    recorder->ends_case = grads && !*draws->scope;
    recorder->scope = draws->parts == 1
                          ? draws->scope
                          : tape_format(step->g.tape, "%sp%ld.", draws->scope, draws->part + 1);
    report_pass(recorder, step);
    recorder->scope = draws->scope;
    if (grads)
        report_gradients(recorder, "grad", *grads);
}

static bool add_as(TensorSet *results, const char *group, const char *name, const Tensor *tensor,
                   Error *error) {
    char full_name[NAME_SIZE];
    snprintf(full_name, sizeof full_name, "%s%s", group, name);
    return tensor_set_add_copy(results, full_name, tensor, error) != nullptr;
}

bool results_add(TensorSet *results, const char *group, const NodeList *nodes, Error *error) {
    for (long i = 0; i < nodes->count; i++) {
        Tensor value = node_tensor(nodes->nodes[i]);
        if (!add_as(results, group, nodes->names[i], &value, error))
            return false;
    }
    return true;
}

static bool add_new(TensorSet *results, const Tensor *tensor, Error *error) {
    return add_as(results, "new.", tensor->name, tensor, error);
}

static bool add_new_named(TensorSet *results, const Network *net, const NodeList *list,
                          Error *error) {
    for (long i = 0; i < list->count; i++)
        if (!add_new(results, tensor_set_find(net->state, list->names[i]), error))
            return false;
    return true;
}

static bool add_new_with_prefix(TensorSet *results, const TensorSet *state, const char *prefix,
                                Error *error) {
    for (long i = 0; i < state->count; i++)
        if (starts_with(state->tensors[i]->name, prefix) &&
            !add_new(results, state->tensors[i], error))
            return false;
    return true;
}

static bool collect(Observer *observer, const Objective *step, Error *error) {
    Recorder *recorder = (Recorder *)observer;
    TensorSet *results = recorder->results;
    if (!results_add(results, "", &recorder->nodes, error))
        return false;
    const Network *trained = trained_network(step);
    return !recorder->ends_case ||
           (add_new_with_prefix(results, trained->state,
                                step_trains_d(step->kind) ? "adam.D." : "adam.G.", error) &&
            add_new_named(results, trained, &trained->parameters, error) &&
            add_new_named(results, &step->g, &step->g.updates, error) &&
            add_new_named(results, &step->d, &step->d.updates, error) &&
            add_new_named(results, &step->running, &step->running.updates, error));
}

static bool run_iteration(Gan *gan, Draws draws, Recorder *recorder, Error *error) {
    static const char *const STATE_ORDER[] = {"adam.", "G.",   "D.",     "lecam.",   "path.",
                                              "beta",  "ada.", "G_ema.", "iteration"};
    IterationResult result;
    if (!iteration_run(gan, draws, &recorder->observer, &result, error) ||
        !tensor_set_add_copy(recorder->results, "out.r",
                             &(Tensor){.dtype = DTYPE_F64, .data = &result.d.r}, error))
        return false;
    for (long i = 0; i < COUNT_OF(STATE_ORDER); i++)
        if (!add_new_with_prefix(recorder->results, &gan->state, STATE_ORDER[i], error))
            return false;
    return true;
}

bool results_record_order(TensorSet *results, Error *error) {
    size_t size = 1, used = 0;
    for (long i = 0; i < results->count; i++)
        size += strlen(results->tensors[i]->name) + 1;
    char *order = memory_new(size, 1, error);
    for (long i = 0; order && i < results->count; i++)
        used += (size_t)snprintf(order + used, size - used, "%s%s", i ? "," : "",
                                 results->tensors[i]->name);
    bool done = order && tensor_set_put_metadata(results, "order", order, error);
    free(order);
    return done;
}

bool results_check_step(const Settings *settings, int step, Error *error) {
    return step >= STEP_KINDS || step_interval(settings, step) ||
           FAIL_INPUT(error, "this step needs %s above 0", step == STEP_R1 ? "r1" : "path-length");
}

bool results_run(Gan *gan, int step, Draws draws, TensorSet *results, Error *error) {
    Recorder recorder = {{prepare, collect}, &gan->settings, results, "", false, {0}};
    StepResult unused;
    draws.scope = "";
    return step == CASE_ITERATION
               ? run_iteration(gan, draws, &recorder, error)
               : step_run(gan, (StepKind)step, &draws, &recorder.observer, &unused, error);
}
