/* The averaged generator, "G_ema.*": a moving average of G's parameters and, unless the model is
 * style-based, of its buffers. */
#ifndef METHOD_AVERAGE_H
#define METHOD_AVERAGE_H

#include "method/gan.h"

/* From `file`, or if that is null, a copy of G. */
bool average_declare(TensorSet *state, const TensorSet *file, Error *error);

/* What average_declare would add. */
size_t average_bytes(const TensorSet *state);

/* average = decay * average + (1 - decay) * G, with the decay that gan->iteration calls for. */
void average_update(Gan *gan);

#endif
