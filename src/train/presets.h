/* Named sets of options for `train`. */
#ifndef TRAIN_PRESETS_H
#define TRAIN_PRESETS_H

#include "method/settings.h"

#define PRESET_NAMES "laptop|photos|demo|cifar|omni-cifar10|omni-cifar100|imagenet|low-shot|ffhq"

typedef struct {
    const char *name, *about;
    long classes;               /* of the data that it is meant for */
    const char *const *options; /* what differs from its model's defaults */
} Preset;

/* In the order of PRESET_NAMES, and then one with no name. */
extern const Preset PRESETS[];

extern const char *const LAPTOP_PRESET[]; /* the default */

/* For a style-based model, `laptop` means `photos`. */
const char *const *preset_options(int preset, const Architecture *shape);

#endif
