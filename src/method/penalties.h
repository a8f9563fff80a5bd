/* The regularisers other than NICE. `running` holds their running means. */
#ifndef METHOD_PENALTIES_H
#define METHOD_PENALTIES_H

#include "method/settings.h"

/* Adds the running means that the settings need: `file`'s, or zeros where it has none. */
bool penalties_declare(const Settings *settings, TensorSet *state, Dtype dtype,
                       const TensorSet *file, Error *error);

/* mean relu(D(real) - fakes' anchor)^2 + mean relu(reals' anchor - D(fake))^2, after moving the
 * anchors, which are running means of the scores. */
Node *lecam_term(Network *running, const Settings *settings, long iteration, Node *fake_scores,
                 Node *real_scores);
double lecam_weight(const Settings *settings, long iteration);

/* The gradient of the sum of the scores by the images. R1 is each image's squared norm of it. */
Node *r1_gradient(Node *scores, Node *images);
Node *squared_norms(Node *x);

/* For each image: the root mean square over slots of |d <images, direction> / d w|. */
Node *path_lengths(const NodeList *styles, Node *images, Node *direction);

/* (length - their running mean)^2, after moving that mean. As upstream, the move has a gradient. */
Node *path_deviations(Network *running, Node *lengths);

#endif
