/* The paper's equations, in the order of docs/theory.md. Each has a file of its own. */
#ifndef THEORY_EQUATIONS_H
#define THEORY_EQUATIONS_H

#include "theory/dense.h"
#include "theory/expansion.h"
#include "theory/study.h"

/* generalisation.c. `complexity` is the bound that study_rademacher gives. */
bool study_generalisation(Study *study, const Subject *subject, double complexity, Error *error);

/* rademacher.c. `network` is null unless the subject is fully connected. */
bool study_rademacher(Study *study, const Subject *subject, const nicegan_dense *network,
                      double *bound, Error *error);

/* weight_decay.c. The second takes the subject's features and head. */
bool study_regression(Study *study, nicegan_matrix features, nicegan_matrix targets,
                      nicegan_matrix weights, Error *error);
bool study_weight_decay(Study *study, const Subject *subject, Error *error);

/* noisy_loss.c */
Estimate noisy_score_shift(Terms terms, double beta);
Prediction noisy_loss_d(Prediction real, Prediction fake);
Prediction noisy_loss_g(Prediction fake);

/* consistency.c */
Estimate consistency_slides(Terms terms, double beta);
Estimate consistency_full(Terms terms, double beta);

/* taylor.c: the rows of the last two files. Orders of convergence are checked if `known_orders`. */
bool study_taylor(Study *study, const Subject *subject, bool known_orders, Error *error);

/* controller.c */
bool study_response(Study *study, Error *error);
bool study_resting_point(Study *study, const Subject *subject, Error *error);

/* theory.c: every equation that concerns a network. */
bool study_network(Study *study, const Subject *subject, const nicegan_dense *network,
                   Error *error);

/* examples.c and checkpoint.c: where the networks come from. */
bool study_examples(Study *study, Error *error);
bool study_checkpoint(Study *study, const char *const *options, Error *error);

#endif
