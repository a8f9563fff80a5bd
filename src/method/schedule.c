#include "method/schedule.h"

#include <stdio.h>

long step_interval(const Settings *settings, StepKind kind) {
    if (kind == STEP_R1)
        return settings->r1 > 0 ? settings->r1_every : 0;
    if (kind == STEP_PATH)
        return settings->path_length > 0 ? settings->path_every : 0;
    return 1;
}

Scope d_step_scope(long index) {
    Scope scope;
    snprintf(scope.text, sizeof scope.text, "d%ld.", index + 1);
    return scope;
}

Schedule schedule_for(const Settings *settings, long iteration) {
    static const StepKind ORDERS[2][STEP_KINDS] = {{STEP_D, STEP_R1, STEP_G, STEP_PATH},
                                                   {STEP_G, STEP_PATH, STEP_D, STEP_R1}};
    static const Scope SCOPES[] = {[STEP_G] = {"g."}, [STEP_R1] = {"r1."}, [STEP_PATH] = {"path."}};
    Schedule schedule = {};
    for (int i = 0; i < STEP_KINDS; i++) {
        StepKind kind = ORDERS[model_of(&settings->architecture)->style_based][i];
        long interval = step_interval(settings, kind);
        long count = kind == STEP_D ? settings->d_steps : interval && iteration % interval == 0;
        for (long step = 0; step < count; step++) {
            schedule.steps[schedule.count].kind = kind;
            schedule.steps[schedule.count++].scope =
                kind == STEP_D ? d_step_scope(step) : SCOPES[kind];
        }
    }
    return schedule;
}
