/* The loss of one step, recorded on the tape. With A the model's adversarial loss:
 *
 *     L_D    = A_D + gamma (mean N(real) + mean N(fake)) + lecam * LeCam
 *     L_G    = A_G + gamma mean N(fake)
 *     L_R1   = r1-every * r1 / 2 * mean |d D(real) / d real|^2
 *     L_path = path-every * path-length * mean (length - its running mean)^2
 *
 * D's scores come from branch 1. */
#ifndef METHOD_OBJECTIVE_H
#define METHOD_OBJECTIVE_H

#include "method/gan.h"
#include "method/schedule.h"

/* A node that a step does not have is null. */
typedef struct {
    StepKind kind;
    Network g, d;
    Network running; /* the penalties' running means */
    long images;     /* that D sees on this rank: the fakes, then the reals */
    Node *fake, *augmented, *f1, *f2, *logits, *score, *r;
    NodeList penalty_terms; /* on the way to R1 or path length */
    Node *adversarial, *consistency, *lecam, *penalty, *total;
} Objective;

/* Resets the tape first. It takes the part of the batch that `draws` names. */
Objective objective_record(Gan *gan, StepKind kind, double beta, const Draws *draws);

static inline const Network *trained_network(const Objective *objective) {
    return step_trains_d(objective->kind) ? &objective->d : &objective->g;
}

/* The real or the fake images in one part of a step, on all ranks. */
long objective_rows(const Settings *settings, StepKind kind);

#endif
