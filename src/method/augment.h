/* Augmentations of D's input. Gradients flow through them, to any order. */
#ifndef METHOD_AUGMENT_H
#define METHOD_AUGMENT_H

#include "method/settings.h"
#include "models/draws.h"

/* The table of augmentations: the name for --augment, and the Augmentation in its file. */
#define EACH_AUGMENTATION(X)                                                                       \
    X("none", NO_AUGMENTATION)                                                                     \
    X("da", DIFFAUGMENT)                                                                           \
    X("ada", ADA)                                                                                  \
    X("ada-linear", ADA_LINEAR)

typedef struct {
    const Settings *settings;
    TensorSet *state;
    const Draws *draws; /* whose scope ends with "aug.fake." or "aug.real." */
} AugmentCall;

/* Any of these may be null. */
typedef struct {
    /* Records the augmented N x H x W x 3 images. */
    Node *(*apply)(const AugmentCall *call, Node *images);
    /* Checks its settings and adds its state, which is `file`'s where that has any. */
    bool (*declare)(const Settings *settings, TensorSet *state, const TensorSet *file,
                    Error *error);
    /* After iteration number `iteration`, from 0. `signs` is its sum of sign(D(real)). */
    void (*control)(const Settings *settings, TensorSet *state, long iteration, double signs);
    bool scheduled; /* it follows ada-horizon */
} Augmentation;

#define DECLARE_AUGMENTATION(name, augmentation) extern const Augmentation augmentation;
EACH_AUGMENTATION(DECLARE_AUGMENTATION)

const Augmentation *augmentation_of(const Settings *settings);

/* `side` is "fake" or "real". Gives `images` itself if there is no augmentation. */
Node *augment(const Settings *settings, TensorSet *state, const Draws *draws, const char *side,
              Node *images);

#endif
