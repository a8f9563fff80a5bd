#include "kernels/tuned/band.h"

#include <string.h>

#include "kernels/common/source.h"

Band OWN(band_new)(const Transform *transform, Extent size, long channels) {
    long tiles = divide_up(size.w, transform->step);
    long pixels = (tiles - 1) * transform->step + transform->window;
    return (Band){.transform = transform,
                  .height = size.h,
                  .width = size.w,
                  .channels = channels,
                  .strips = divide_up(size.h, transform->step),
                  .tiles = tiles,
                  .pitch = round_up(pixels * channels + LANES, LINE)};
}

Band OWN(band_into)(const Conv *conv) {
    const Scheme *scheme = OWN(scheme_for)(conv->form);
    return OWN(band_new)(conv->form.resample == RESAMPLE_UP ? scheme->output : scheme->input,
                         conv->x.size, conv->x.size.c);
}

Band OWN(band_out_of)(const Conv *conv) {
    const Scheme *scheme = OWN(scheme_for)(conv->form);
    return OWN(band_new)(conv->form.resample == RESAMPLE_UP ? scheme->input : scheme->output,
                         conv->size, conv->size.c);
}

/* The extra line keeps strides off powers of two, which would crowd a few sets of the cache. */
Points OWN(band_points)(const Band *band, long tiles, float *data) {
    long channels = round_up(band->channels, LANES);
    return (Points){data, channels, round_up(tiles * channels, LINE) + LINE};
}

long OWN(band_points_floats)(const Band *band, long tiles) {
    return OWN(band_points)(band, tiles, nullptr).point_stride * band->transform->points *
           band->transform->points;
}

static void find_rows(const Band *band, long strip, float **rows) {
    int window = band->transform->window;
    long slot = strip * band->transform->step % window;
    for (int i = 0; i < window; i++, slot = slot + 1 == window ? 0 : slot + 1)
        rows[i] = band->rows + slot * band->pitch;
}

static void clear(float *from, const float *to) {
    memset(from, 0, (to - from) * sizeof(float));
}

static void fill_row(const Band *band, const Source *source, long channel, long n, long y,
                     float *row) {
    if (y < 0 || y >= band->height) {
        clear(row, row + band->pitch);
        return;
    }
    float *pixels = row + band->transform->pad * band->channels;
    clear(row, pixels);
    OWN(source_write_row)(source, n, y, channel, band->channels, pixels);
    clear(pixels + band->width * band->channels, row + band->pitch);
}

void OWN(band_gather)(const Band *band, const Source *source, long channel, long first, long end,
                      Points points) {
    const Transform *transform = band->transform;
    for (long index = first; index < end; index++) {
        long n = index / band->strips, strip = index % band->strips;
        long top = strip * transform->step - transform->pad;
        float *rows[MAX_WINDOW];
        find_rows(band, strip, rows);
        for (int i = strip ? transform->window - transform->step : 0; i < transform->window; i++)
            fill_row(band, source, channel, n, top + i, rows[i]);
        transform->gather(rows, band->channels, band->tiles, points);
        points.data += band->tiles * points.tile_stride;
    }
}

/* to = from + bias, which may be in place. */
static void add_bias(const float *from, const float *bias, Extent size, float *to) {
    if (!bias && from != to) {
#pragma omp simd
        for (long i = 0; i < size.w * size.c; i++)
            to[i] = from[i];
    }
    for (long i = 0; bias && i < size.w; i++, from += size.c, to += size.c) {
#pragma omp simd
        for (long c = 0; c < size.c; c++)
            to[c] = from[c] + bias[c];
    }
}

static void deliver_row(const Conv *conv, long n, long y, float *row) {
    Extent size = conv->size;
    float *out = conv->then ? nullptr : (float *)conv->y + (n * size.h + y) * size.w * size.c;
    add_bias(row, conv->bias, size, conv->then || conv->addend ? row : out);
    if (conv->then) {
        OWN(affine_grad_row)(conv->then, n, y, row);
    } else if (conv->addend) {
        if (conv->through)
            OWN(affine_row)(conv->through, n, row, 0, size.c, row);
        const float *addend = OWN(source_row)(conv->addend, n, y, out);
#pragma omp simd
        for (long i = 0; i < size.w * size.c; i++)
            out[i] = addend[i] + row[i];
    }
}

void OWN(band_scatter)(const Band *band, const Conv *conv, long first, long end, Points points) {
    const Transform *transform = band->transform;
    int overlap = transform->window - transform->step;
    for (long index = first; index < end; index++) {
        long n = index / band->strips, strip = index % band->strips;
        long top = strip * transform->step - transform->pad;
        float *rows[MAX_WINDOW];
        find_rows(band, strip, rows);
        for (int i = strip ? overlap : 0; overlap && i < transform->window; i++)
            // NOLINTNEXTLINE(*ArrayBound): 0 <= overlap < window <= MAX_WINDOW
            clear(rows[i], rows[i] + (i < overlap ? band->pitch : overlap * band->channels));
        transform->scatter(rows, band->channels, band->tiles, points);
        points.data += band->tiles * points.tile_stride;

        int finished = strip + 1 < band->strips ? transform->step : transform->window;
        for (int i = 0; i < finished; i++)
            if (top + i >= 0 && top + i < band->height)
                deliver_row(conv, n, top + i, rows[i] + transform->pad * band->channels);
    }
}

/* One span covers the strips: a repeated image that starts again is already in cache. */
void OWN(band_expect_gather)(const Band *band, const Source *source, long first, long end,
                             Lookahead *ahead) {
    if (first == end || !source->x.data)
        return;
    long step = band->transform->step, last = end - 1;
    long last_row = min_long((last % band->strips + 1) * step, band->height - 1);
    lookahead_add(ahead, stored_row(source, first / band->strips, first % band->strips * step),
                  stored_row(source, last / band->strips, last_row) +
                      band->width * source->size.c / (source->kind == SOURCE_UPSAMPLE ? 2 : 1));
}

void OWN(band_expect_scatter)(const Band *band, const Conv *conv, long first, long end,
                              Lookahead *ahead) {
    const AffineGrad *grad = conv->then;
    Source out = {.size = conv->size, .x = {conv->y, 1}};
    if (grad) {
        out.x = (PerImage){grad->dx, grad->affine.x.repeat};
        OWN(band_expect_gather)(band, &grad->affine, first, end, ahead);
    }
    const Source *addend = grad ? grad->addend : conv->addend;
    if (addend && out.x.repeat == 1)
        OWN(band_expect_gather)(band, addend, first, end, ahead);
    OWN(band_expect_gather)(band, &out, first, end, ahead);
}
