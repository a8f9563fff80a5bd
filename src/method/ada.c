/* ADA's probability p: set by a controller on D's overfitting, or for ADA-Linear by a schedule. */
#include <math.h>

#include "method/ada_transforms.h"
#include "method/augment.h"
#include "models/state.h"

enum { INTERVAL = 4 }; /* iterations between changes of p */

static const char P[] = "ada.p", SIGNS[] = "ada.signs";

static double *scalar(const TensorSet *state, const char *name) {
    return tensor_set_find(state, name)->data;
}

static Node *apply(const AugmentCall *call, Node *images) {
    return ada_transform(call->draws, *scalar(call->state, P), images);
}

static bool declare(const Settings *settings, TensorSet *state, const TensorSet *file,
                    Error *error) {
    if (!state_declare_scalar(state, P, DTYPE_F64, settings->ada_p, file, error) ||
        !state_declare_scalar(state, SIGNS, DTYPE_F64, 0, file, error))
        return false;
    double p = *scalar(state, P), signs = *scalar(state, SIGNS);
    if (p < 0)
        return FAIL_INPUT(error, "tensor '%s' holds %g, but a probability is 0 or more", P, p);
    if (signs != floor(signs))
        return FAIL_INPUT(error, "tensor '%s' holds %g, which is not a whole number", SIGNS, signs);
    return true;
}

static void follow_overfitting(const Settings *settings, TensorSet *state, long iteration,
                               double signs) {
    double *p = scalar(state, P), *sum = scalar(state, SIGNS);
    *sum += signs;
    if ((iteration + 1) % INTERVAL != 0)
        return;
    double images = (double)(INTERVAL * settings->batch * settings->d_steps), r = *sum / images;
    int direction = (r > settings->ada_target) - (r < settings->ada_target);
    *p = fmax(0, *p + direction * images / settings->ada_images);
    *sum = 0;
}

const Augmentation ADA = {.apply = apply, .declare = declare, .control = follow_overfitting};

static bool declare_linear(const Settings *settings, TensorSet *state, const TensorSet *file,
                           Error *error) {
    if (settings->ada_horizon == 0)
        return FAIL_INPUT(error, "augment is ada-linear, which needs an ada-horizon above 0");
    return declare(settings, state, file, error);
}

static void follow_schedule(const Settings *settings, TensorSet *state, long iteration,
                            [[maybe_unused]] double signs) {
    double progress = (double)(iteration + 1) / (double)settings->ada_horizon;
    if ((iteration + 1) % INTERVAL == 0)
        *scalar(state, P) = settings->ada_target * fmin(1, progress);
}

const Augmentation ADA_LINEAR = {
    .apply = apply, .declare = declare_linear, .control = follow_schedule, .scheduled = true};
