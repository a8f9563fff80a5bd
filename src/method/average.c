#include "method/average.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "method/adam.h"
#include "models/state.h"

/* False if the tensor is not G's. */
static bool name_average(char *name, const Tensor *tensor) {
    return strncmp(tensor->name, "G.", 2) == 0 &&
           snprintf(name, NAME_SIZE, "G_ema.%s", tensor->name + 2) > 0;
}

bool average_declare(TensorSet *state, const TensorSet *file, Error *error) {
    for (long i = 0, count = state->count; i < count; i++) {
        const Tensor *current = state->tensors[i];
        char name[NAME_SIZE];
        if (!name_average(name, current))
            continue;
        Tensor *average = state_declare(state, name, current->dtype, current->shape, file, error);
        if (!average)
            return false;
        if (!file)
            tensor_copy(average, current);
    }
    return true;
}

size_t average_bytes(const TensorSet *state) {
    size_t bytes = 0;
    char name[NAME_SIZE];
    for (long i = 0; i < state->count; i++)
        bytes += name_average(name, state->tensors[i]) ? tensor_bytes(state->tensors[i]) : 0;
    return bytes;
}

static double decay_at(const Settings *settings, long iteration) {
    double t = (double)iteration;
    if (iteration < settings->ema_start)
        return 0;
    double decay = settings->ema_decay;
    if (settings->ema_half_life > 0) {
        double images = (double)(settings->batch * settings->d_steps);
        double cap = settings->ema_rampup > 0 ? settings->ema_rampup * t * images : INFINITY;
        decay = pow(0.5, images / fmax(fmin(settings->ema_half_life, cap), 1e-8));
    }
    return fmin(decay, settings->ema_ramp > 0 ? t / (t + settings->ema_ramp) : 1);
}

void average_update(Gan *gan) {
    bool copies_buffers = model_of(&gan->settings.architecture)->style_based;
    Network g = gan_network(gan, "G");
    for (long i = 0; i < gan->state.count; i++) {
        const Tensor *current = gan->state.tensors[i];
        char name[NAME_SIZE];
        if (!name_average(name, current))
            continue;
        bool is_buffer = !adam_moment(&g, current->name, 'm');
        double decay = copies_buffers && is_buffer ? 0 : decay_at(&gan->settings, *gan->iteration);
        void *average = tensor_set_find(&gan->state, name)->data;
        gan->tape->backend->kernels->map(&gan->tape->workers,
                                         &(Map){MAP_BLEND, decay, 1 - decay, average, current->data,
                                                average, shape_count(current->shape)});
    }
}
