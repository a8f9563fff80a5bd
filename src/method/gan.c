#include "method/gan.h"

#include "method/adam.h"
#include "method/augment.h"
#include "method/average.h"
#include "method/nice.h"
#include "method/penalties.h"
#include "models/state.h"

Network gan_network(Gan *gan, const char *name) {
    return network_new(gan->tape, &gan->state, name, &gan->settings.architecture, MODE_TRAINING);
}

static bool declare_sums(Gan *gan, const Network *net, Error *error) {
    for (long i = 0; gan->settings.accumulate > 1 && i < net->parameters.count; i++)
        if (!tensor_set_add(&gan->gradient_sums, net->parameters.names[i],
                            gan->tape->backend->dtype, net->parameters.nodes[i]->shape, error))
            return false;
    return true;
}

/* Recording a pass, without running it, declares every tensor that the networks use. */
static bool declare_networks(Gan *gan, Origin origin, Error *error) {
    const TensorSet *file = origin.file;
    const Architecture *shape = &gan->settings.architecture;
    const Model *model = model_of(shape);
    Tape *tape = gan->tape;
    tape_reset(tape);
    Network g = gan_network(gan, "G"), d = gan_network(gan, "D");
    g.origin = d.origin = origin;
    Node *labels = tape_input(tape, SHAPE(1, shape->classes));
    Node *images = model->generate(&g, tape_input(tape, SHAPE(1, shape->latent_dim)), labels);
    model->head(&d, model->features(&d, images, nullptr), labels);
    return tape_check(tape, error) && adam_declare(&g, file, error) &&
           adam_declare(&d, file, error) && declare_sums(gan, &g, error) &&
           declare_sums(gan, &d, error);
}

bool gan_open(Gan *gan, const Settings *settings, Tape *tape, const TensorSet *file,
              GanExtent extent, Error *error) {
    *gan = (Gan){.settings = *settings, .tape = tape, .group = ALONE};
    gan->state.outline = gan->gradient_sums.outline = extent == GAN_OUTLINE;
    if (!settings_check(settings, error) ||
        !declare_networks(gan, (Origin){file, settings->seed}, error))
        return false;
    if (extent == GAN_WHOLE && !average_declare(&gan->state, file, error))
        return false;
    const Augmentation *augmentation = augmentation_of(settings);
    if (!penalties_declare(settings, &gan->state, tape->backend->dtype, file, error) ||
        (augmentation->declare && !augmentation->declare(settings, &gan->state, file, error)))
        return false;
    bool has_beta = file && (settings->reg != REG_NONE || tensor_set_find(file, "beta"));
    Tensor *beta =
        state_declare(&gan->state, "beta", DTYPE_F64, SCALAR, has_beta ? file : nullptr, error);
    if (!beta)
        return false;
    gan->beta = beta->data;
    if (!file)
        *gan->beta = settings->beta;
    if (*gan->beta < 0)
        return FAIL_INPUT(error, "tensor 'beta' is negative");
    bool has_iteration = extent == GAN_WHOLE || settings->lecam > 0;
    gan->iteration =
        state_declare_count(&gan->state, "iteration", has_iteration ? file : nullptr, error);
    return gan->iteration != nullptr;
}

bool gan_check_sites(Gan *gan, Error *error) {
    Network d = gan_network(gan, "D");
    return gan->settings.reg == REG_NONE ||
           nice_count_multipliers(&gan->settings, &d, &(long){}, error);
}

void gan_close(Gan *gan) {
    tensor_set_free(&gan->state);
    tensor_set_free(&gan->gradient_sums);
}
