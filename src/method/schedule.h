/* The steps of an iteration, in order. */
#ifndef METHOD_SCHEDULE_H
#define METHOD_SCHEDULE_H

#include "method/settings.h"

/* R1 trains D and path length trains G, each in a step of its own. */
#define STEP_NAMES "d|g|r1|path"
typedef enum { STEP_D, STEP_G, STEP_R1, STEP_PATH, STEP_KINDS } StepKind;

static inline bool step_trains_d(StepKind kind) {
    return kind == STEP_D || kind == STEP_R1;
}

/* A step comes once in so many iterations, or if 0, never. */
long step_interval(const Settings *settings, StepKind kind);

/* "d1.", "d2.", ..: the Draws.scope of D step `index`, from 0. */
typedef struct {
    char text[24];
} Scope;
Scope d_step_scope(long index);

typedef struct {
    long count;
    struct {
        StepKind kind;
        Scope scope;
    } steps[MAX_D_STEPS + STEP_KINDS];
} Schedule;

Schedule schedule_for(const Settings *settings, long iteration);

#endif
