/* Adam. Its state is "adam.<network>.steps", "adam.<parameter>.m" and "adam.<parameter>.v". */
#ifndef METHOD_ADAM_H
#define METHOD_ADAM_H

#include "method/settings.h"

/* Adds the state for the parameters that `net` has recorded: the file's if it has any, or zeros. */
bool adam_declare(const Network *net, const TensorSet *file, Error *error);

/* The rates for D or for G. A network that also has a lazy step, every k iterations, takes
 * k + 1 steps in place of k, so its rate and its memory are scaled by k / (k + 1). */
Adam adam_rule(const Settings *settings, bool for_d);

/* After a run that kept `grads`. */
void adam_step(const Network *net, const NodeList *grads, Adam rule);

/* `which` is 'm' or 'v'. */
Tensor *adam_moment(const Network *net, const char *parameter, char which);

#endif
