#include "method/step.h"

#include "autograd/plan.h"
#include "method/adam.h"
#include "method/nice.h"

/* One pass over one part of the batch. */
typedef struct {
    Objective objective;
    NodeList grads; /* summed over the parts so far; in the last, the whole step's mean */
    NodeList losses;
    bool last;
} Pass;

static Node *total_gradient(Gan *gan, const Draws *draws, const char *name, Node *grad) {
    const Tensor *earlier = draws->part > 0 ? tensor_set_find(&gan->gradient_sums, name) : nullptr;
    if (earlier)
        grad = op_add(grad, tape_borrow(gan->tape, earlier));
    /* Every rank has the whole loss, so the sum of their gradients counts it once for each. */
    long copies = draws->parts * gan->group.size;
    if (draws->part + 1 < draws->parts || copies == 1)
        return grad;
    return op_linear(op_sum_ranks(grad), 1.0 / (double)copies, 0);
}

/* Records a pass, and keeps what it needs of the results. */
static Pass record_pass(Gan *gan, StepKind kind, double beta, const Draws *draws) {
    Pass pass = {.objective = objective_record(gan, kind, beta, draws),
                 .last = draws->part + 1 == draws->parts};
    const Objective *step = &pass.objective;
    pass.grads = node_list_grad(step->total, &trained_network(step)->parameters);
    gan->tape->layer = "gradient sums";
    for (long i = 0; i < pass.grads.count; i++)
        pass.grads.nodes[i] = total_gradient(gan, draws, pass.grads.names[i], pass.grads.nodes[i]);
    if (step->adversarial)
        node_list_add(&pass.losses, "adversarial", step->adversarial);
    if (step->consistency)
        node_list_add(&pass.losses, "consistency", step->consistency);
    node_list_add(&pass.losses, "total", step->total);
    if (step->r)
        tape_keep(step->r);
    node_list_keep(&pass.losses);
    node_list_keep(&pass.grads);
    node_list_keep(&step->g.updates);
    node_list_keep(&step->d.updates);
    node_list_keep(&step->running.updates);
    return pass;
}

static double needed_multiplies(const Tape *tape) {
    double total = 0;
    for (long index = 0; index < tape->count; index++) {
        const Node *node = tape->nodes[index];
        total += node->plan.needed && node->op->multiplies ? node->op->multiplies(node) : 0;
    }
    return total;
}

bool iteration_cost(Gan *gan, Cost *cost, Error *error) {
    const Settings *settings = &gan->settings;
    Draws draws = {.generate = true, .scope = "", .parts = settings->accumulate, .unfilled = true};
    *cost = (Cost){.state = gan->state.bytes + gan->gradient_sums.bytes};
    for (StepKind kind = 0; kind < STEP_KINDS; kind++) {
        long interval = step_interval(settings, kind);
        if (!interval)
            continue;
        if (objective_rows(settings, kind) < gan->group.size)
            return FAIL_INPUT(
                error, "a pass of this run has %ld images, too few for %d ranks; raise --batch",
                objective_rows(settings, kind), gan->group.size);
        record_pass(gan, kind, NOISY_BETA, &draws);
        if (!tape_check(gan->tape, error))
            return false;
        cost->workspace =
            max_long(cost->workspace, plan_bytes(plan_run(gan->tape), gan->tape->workers.threads));
        cost->inputs = max_long(cost->inputs, gan->tape->input_bytes);
        long passes = settings->accumulate * (kind == STEP_D ? settings->d_steps : 1);
        cost->multiplies += needed_multiplies(gan->tape) * (double)passes / (double)interval;
    }
    return true;
}

bool step_reserve(Gan *gan, size_t other_bytes, Error *error) {
    Cost cost;
    return iteration_cost(gan, &cost, error) &&
           machine_holds("this run", cost_bytes(cost) + other_bytes, error) &&
           tape_reserve(gan->tape, cost.workspace, error);
}

static bool all_finite(const NodeList *list, const char *group, StepKind kind, Error *error) {
    static const char *const STEPS[] = {"a D", "a G", "an R1", "a path-length"};
    for (long i = 0; i < list->count; i++) {
        Tensor value = node_tensor(list->nodes[i]);
        if (!tensor_is_finite(&value))
            return FAIL_RUN(error, "%s.%s is not finite in %s step", group, list->names[i],
                            STEPS[kind]);
    }
    return true;
}

static double value_or_zero(const Node *node) {
    return node ? node_scalar(node) : 0;
}

static void apply_pass(Gan *gan, const Pass *pass) {
    const Objective *step = &pass->objective;
    if (pass->last)
        adam_step(trained_network(step), &pass->grads,
                  adam_rule(&gan->settings, step_trains_d(step->kind)));
    else
        node_list_store(&pass->grads, &gan->gradient_sums);
    network_commit(&step->g);
    network_commit(&step->d);
    network_commit(&step->running);
}

bool step_run(Gan *gan, StepKind kind, const Draws *draws, Observer *observer, StepResult *result,
              Error *error) {
    Draws part = *draws;
    part.parts = gan->settings.accumulate;
    *result = (StepResult){};
    for (part.part = 0; part.part < part.parts; part.part++) {
        Pass pass = record_pass(gan, kind, *gan->beta, &part);
        const Objective *step = &pass.objective;
        if (observer && observer->prepare)
            observer->prepare(observer, step, pass.last ? &pass.grads : nullptr, &part);
        /* Only values that all ranks share are judged, so that all stop together. */
        if (!tape_run(gan->tape, error) || !all_finite(&step->g.updates, "new", kind, error) ||
            !all_finite(&step->d.updates, "new", kind, error) ||
            !all_finite(&pass.losses, "loss", kind, error) ||
            (pass.last && !all_finite(&pass.grads, "grad", kind, error)))
            return false;
        apply_pass(gan, &pass);
        result->adversarial += value_or_zero(step->adversarial) / (double)part.parts;
        result->consistency += value_or_zero(step->consistency) / (double)part.parts;
        result->r += value_or_zero(step->r) / (double)part.parts;
        if (observer && !observer->collect(observer, step, error))
            return false;
    }
    return true;
}
