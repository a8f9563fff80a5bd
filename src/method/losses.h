/* The adversarial losses, as means over the batch. `logits` are what a model's head gives, and
 * `labels` are one-hot. */
#ifndef METHOD_LOSSES_H
#define METHOD_LOSSES_H

#include "models/model.h"

Node *discriminator_loss(LossKind kind, Node *fake_logits, Node *real_logits, Node *real_labels);
Node *generator_loss(LossKind kind, Node *logits, Node *labels);

#endif
