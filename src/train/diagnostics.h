/* The paper's analysis of D; docs/report.md defines each quantity. D runs without noise or
 * augmentation, on the same images and draws every time, and no state changes. */
#ifndef TRAIN_DIAGNOSTICS_H
#define TRAIN_DIAGNOSTICS_H

#include "io/dataset.h"
#include "method/gan.h"

/* The gradients are taken on `fakes` fakes and as many of `seen`, in whole batches. `unseen` may
 * be empty. */
bool diagnostics_measure(Gan *gan, const Dataset *seen, const Dataset *unseen, long fakes,
                         nicegan_diagnostics *result, Error *error);

#endif
