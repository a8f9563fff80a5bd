#include "method/adam.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "method/schedule.h"
#include "models/state.h"

static const char *moment_name(char *name, const char *parameter, char which) {
    snprintf(name, NAME_SIZE, "adam.%s.%c", parameter, which);
    return name;
}

static const char *steps_name(char *name, const Network *net) {
    snprintf(name, NAME_SIZE, "adam.%s.steps", net->name);
    return name;
}

Tensor *adam_moment(const Network *net, const char *parameter, char which) {
    char name[NAME_SIZE];
    return tensor_set_find(net->state, moment_name(name, parameter, which));
}

static Tensor *adam_steps(const Network *net) {
    char name[NAME_SIZE];
    return tensor_set_find(net->state, steps_name(name, net));
}

static bool has_state_for(const TensorSet *file, const Network *net) {
    char prefix[NAME_SIZE];
    size_t length = (size_t)snprintf(prefix, sizeof prefix, "adam.%s.", net->name);
    for (long i = 0; i < file->count; i++)
        if (strncmp(file->tensors[i]->name, prefix, length) == 0)
            return true;
    return false;
}

bool adam_declare(const Network *net, const TensorSet *file, Error *error) {
    if (file && !has_state_for(file, net))
        file = nullptr;
    char name[NAME_SIZE];
    for (long i = 0; i < net->parameters.count; i++)
        for (const char *which = "mv"; *which; which++)
            if (!state_declare(net->state, moment_name(name, net->parameters.names[i], *which),
                               net->tape->backend->dtype, net->parameters.nodes[i]->shape, file,
                               error))
                return false;
    return state_declare_count(net->state, steps_name(name, net), file, error) != nullptr;
}

Adam adam_rule(const Settings *settings, bool for_d) {
    double interval = (double)step_interval(settings, for_d ? STEP_R1 : STEP_PATH);
    double share = interval > 0 ? interval / (interval + 1) : 1;
    return (Adam){.rate = share * (for_d ? settings->lr_d : settings->lr_g),
                  .beta2 = pow(settings->adam_beta2, share),
                  .epsilon = settings->adam_epsilon,
                  .decay = for_d ? settings->weight_decay_d : settings->weight_decay_g};
}

void adam_step(const Network *net, const NodeList *grads, Adam rule) {
    rule.step = ++*(long *)adam_steps(net)->data;
    for (long i = 0; i < grads->count; i++) {
        const char *name = grads->names[i];
        rule.count = shape_count(grads->nodes[i]->shape);
        rule.gradient = grads->nodes[i]->data;
        rule.value = tensor_set_find(net->state, name)->data;
        rule.m = adam_moment(net, name, 'm')->data;
        rule.v = adam_moment(net, name, 'v')->data;
        net->tape->backend->kernels->adam(&net->tape->workers, &rule);
    }
}
