/* A band slides down an image, one strip of tiles at a time, holding just the zero-padded rows
 * under that strip. Sources are computed into it and results leave from it, so the transforms see
 * no borders and memory sees only whole rows in order. */
#ifndef KERNELS_TUNED_BAND_H
#define KERNELS_TUNED_BAND_H

#include "kernels/tuned/lookahead.h"
#include "kernels/tuned/scheme.h"

typedef struct {
    const Transform *transform;
    long height, width, channels; /* of the image's part that passes through */
    long strips, tiles;           /* tiles down and across */
    long pitch;                   /* floats from row to row */
    float *rows;                  /* a ring of `window` rows: band_floats() of scratch */
} Band;

Band OWN(band_new)(const Transform *transform, Extent size, long channels);

/* For a convolution's input, and for its result. */
Band OWN(band_into)(const Conv *conv);
Band OWN(band_out_of)(const Conv *conv);

/* Images whose gradients add up in one dx must be scattered by one task. */
static inline long images_in_group(const Conv *conv) {
    return conv->then ? conv->then->affine.x.repeat : 1;
}

static inline long band_floats(const Band *band) {
    return band->transform->window * band->pitch;
}

/* Room for `tiles` tiles of this band's points, and its size in floats. */
Points OWN(band_points)(const Band *band, long tiles, float *data);
long OWN(band_points_floats)(const Band *band, long tiles);

/* Strips are numbered through the batch. A thread passes each image's strips in order. */

/* Strips [first, end) of `source`, from channel `channel` on, to points. */
void OWN(band_gather)(const Band *band, const Source *source, long channel, long first, long end,
                      Points points);

/* Points to strips [first, end) of the result of `conv`. */
void OWN(band_scatter)(const Band *band, const Conv *conv, long first, long end, Points points);

/* Adds the memory that those two will touch to `ahead`. */
void OWN(band_expect_gather)(const Band *band, const Source *source, long first, long end,
                             Lookahead *ahead);
void OWN(band_expect_scatter)(const Band *band, const Conv *conv, long first, long end,
                              Lookahead *ahead);

#endif
