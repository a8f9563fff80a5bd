/* What a run measures: SWD, the diagnostics and FID. */
#ifndef TRAIN_MEASURES_H
#define TRAIN_MEASURES_H

#include "method/gan.h"
#include "train/recipe.h"
#include "train/scorer.h"

typedef enum { MEASURE_NOTHING, MEASURE_CHEAP, MEASURE_ALL } MeasureDepth;

/* The diagnostics take gradients at so many images of each kind, unless --eval-count is lower. */
enum { GRADIENT_IMAGES = 128 };

/* They take D's outputs on so many seen images, and unseen ones. */
static inline long measures_output_images(long size) {
    return size > 32 ? 256 : 512;
}

/* Starts as zeros. Close it even after a failure. */
typedef struct {
    Dataset seen, unseen; /* for the diagnostics */
    Scorer *cheap, *full; /* without and with Inception; the second may be null */
    nicegan_scores scores;
    nicegan_diagnostics diagnostics;
} Measures;

/* `data` came from `request`. Settles own->eval_dims. */
bool measures_open(Measures *measures, RunOptions *own, const DataRequest *request,
                   const Dataset *data, Tape *tape, Error *error);
void measures_close(Measures *measures);

/* Fills `scores` and `diagnostics`. */
bool measures_take(Measures *measures, MeasureDepth depth, Gan *gan, Sampler *sampler,
                   Error *error);

#endif
