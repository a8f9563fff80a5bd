#include "method/augment.h"

const Augmentation NO_AUGMENTATION = {};

#define ADDRESS(name, augmentation) &(augmentation),

const Augmentation *augmentation_of(const Settings *settings) {
    static const Augmentation *const AUGMENTATIONS[] = {EACH_AUGMENTATION(ADDRESS)};
    return AUGMENTATIONS[settings->augment];
}

Node *augment(const Settings *settings, TensorSet *state, const Draws *draws, const char *side,
              Node *images) {
    const Augmentation *augmentation = augmentation_of(settings);
    if (!augmentation->apply)
        return images;
    Draws own = *draws;
    own.scope = tape_format(images->tape, "%saug.%s.", draws->scope, side);
    images->tape->layer = "augment";
    return augmentation->apply(&(AugmentCall){settings, state, &own}, images);
}
