/* A model's discriminator as a subject. z holds each noisy site's channels, in order of execution.
 * Spectral norm makes one power iteration from the stored vectors, which never advance. */
#ifndef THEORY_DISCRIMINATOR_H
#define THEORY_DISCRIMINATOR_H

#include "method/settings.h"
#include "theory/subject.h"

typedef struct {
    Subject subject; /* its points are N x 3 x H x W, and are the caller's to set */
    Settings settings;
    Origin origin;
    TensorSet *states; /* D.* in F64, and in F32 */
    TensorSet weights; /* the subject's layers, after spectral norm */
} Discriminator;

/* `file` is borrowed; null starts afresh from the settings' seed. Close it even after a failure. */
bool discriminator_open(Discriminator *d, const Settings *settings, const TensorSet *file,
                        Tape *tape, Tape *fast_tape, Error *error);
void discriminator_close(Discriminator *d);

#endif
