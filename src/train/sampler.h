/* Images from the averaged generator. Its batch norms use standing statistics, gathered from a
 * fixed seed, so an image depends only on the weights, its own seed and its class. */
#ifndef TRAIN_SAMPLER_H
#define TRAIN_SAMPLER_H

#include <stdint.h>

#include "models/model.h"

enum { ANY_CLASS = -1 };
enum { STANDING_IMAGES = 512 }; /* that a sampler draws as it opens */

typedef struct {
    Architecture architecture;
    Tape *tape;      /* borrowed; float32 */
    TensorSet state; /* its own G_ema.* */
} Sampler;

/* Copies G_ema.* from `state`. Close it even after a failure. */
bool sampler_open(Sampler *sampler, const Architecture *architecture, Tape *tape,
                  const TensorSet *state, Error *error);
void sampler_close(Sampler *sampler);

typedef struct {
    long seed, count;  /* the seeds are seed, seed + 1, .. */
    long label;        /* ANY_CLASS gives each seed itself modulo the number of classes */
    double truncation; /* scales z, or w's distance from its mean */
    long frames;       /* for each seed; more than 1 go from it to the next seed, both included */
    long batch;        /* if not 0, batch norms take the statistics of each so many images */
} SampleRequest;

static inline long sampler_image_bytes(const Sampler *sampler) {
    return 3 * sampler->architecture.size * sampler->architecture.size;
}

/* Draws images [first, first + count) of the request's count * frames, as size x size x 3 bytes
 * each. The request's images are computed in aligned blocks, counted from seed 0, so not even
 * rounding depends on what else is asked for. A multiple of SAMPLER_BLOCK, or of the request's
 * batch, wastes none. */
enum { SAMPLER_BLOCK = 32 };
bool sampler_draw(Sampler *sampler, const SampleRequest *request, long first, long count,
                  uint8_t *images, Error *error);

#endif
