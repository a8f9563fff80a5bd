/* An iteration: the schedule's steps, then the controllers and the averaged generator. */
#include <math.h>

#include "method/augment.h"
#include "method/average.h"
#include "method/nice.h"
#include "method/step.h"

static bool iterate(Gan *gan, Draws draws, Observer *observer, IterationResult *result,
                    Error *error) {
    const Settings *settings = &gan->settings;
    double steps = (double)settings->d_steps, batch = (double)settings->batch, signs = 0;
    *result = (IterationResult){};
    draws.seed = settings->seed;
    draws.iteration = *gan->iteration;
    Schedule schedule = schedule_for(settings, *gan->iteration);
    for (long i = 0; i < schedule.count; i++) {
        StepKind kind = schedule.steps[i].kind;
        StepResult step;
        draws.scope = schedule.steps[i].scope.text;
        if (!step_run(gan, kind, &draws, observer, &step, error))
            return false;
        if (kind == STEP_G)
            result->g = step;
        if (kind == STEP_D) {
            result->d.adversarial += step.adversarial / steps;
            result->d.consistency += step.consistency / steps;
            signs += round(step.r * batch); /* a whole number: rounding must not decide r > eta */
        }
    }
    result->d.r = signs / (steps * batch);
    *gan->beta = nice_next_beta(settings, *gan->beta, result->d.r);
    if (augmentation_of(settings)->control)
        augmentation_of(settings)->control(settings, &gan->state, *gan->iteration, signs);
    average_update(gan);
    ++*gan->iteration;
    return true;
}

typedef struct {
    Gan *gan;
    Draws draws;
    Observer *observer;
    IterationResult *result;
    Error *error;
    bool done;
} IterationCall;

static void call_iterate(void *context) {
    IterationCall *call = context;
    call->done = iterate(call->gan, call->draws, call->observer, call->result, call->error);
}

bool iteration_run(Gan *gan, Draws draws, Observer *observer, IterationResult *result,
                   Error *error) {
    IterationCall call = {gan, draws, observer, result, error, false};
    parallel_team(&gan->tape->workers, call_iterate, &call);
    return call.done;
}
