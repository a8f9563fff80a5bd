/* Everything that a step or an iteration computes, under the names in docs/formats.md and in order
 * of execution. */
#ifndef ORACLE_RESULTS_H
#define ORACLE_RESULTS_H

#include "method/step.h"

/* A case's `step` is a StepKind, or one of these. */
#define CASE_STEP_NAMES STEP_NAMES "|iteration|piece"
enum { CASE_ITERATION = STEP_KINDS, CASE_PIECE };

/* Fails for a penalty's step if the settings turn that penalty off. */
bool results_check_step(const Settings *settings, int step, Error *error);

/* Runs a step or an iteration, and adds its tensors to `results`. */
bool results_run(Gan *gan, int step, Draws draws, TensorSet *results, Error *error);

/* Adds each node, which a run has kept, as "<group><name>". */
bool results_add(TensorSet *results, const char *group, const NodeList *nodes, Error *error);

/* Files sort tensors by dtype, so the order of execution goes in the metadata. */
bool results_record_order(TensorSet *results, Error *error);

#endif
