#include "train/nearest.h"

#include <limits.h>
#include <string.h>

#include "base/memory.h"
#include "io/pixels.h"

typedef struct {
    const uint8_t *samples;
    const Dataset *data;
    long neighbours;
    uint8_t *rows;
} Search;

typedef struct {
    long distance, image;
    bool mirrored;
} Match;

/* Gives up once it is past `enough`. */
static long distance(const uint8_t *a, const uint8_t *b, long length, long enough) {
    enum { CHUNK = 256 };
    long total = 0;
    for (long first = 0; first < length && total < enough; first += CHUNK) {
        int sum = 0;
        for (long i = first; i < min_long(first + CHUNK, length); i++)
            sum += (a[i] - b[i]) * (a[i] - b[i]);
        total += sum;
    }
    return total;
}

static void fill_row(const void *job, long index, [[maybe_unused]] void *scratch) {
    const Search *search = job;
    long size = search->data->size, length = 3 * size * size, kept = search->neighbours;
    const uint8_t *sample = search->samples + index * length;
    uint8_t *row = search->rows + index * (kept + 1) * length;
    /* Until the search ends, the row's first two places hold the sample as the data has it. */
    pixels_to_planes(sample, size, false, row);
    pixels_to_planes(sample, size, true, row + length);

    Match best[MAX_NEIGHBOURS + 1];
    for (long i = 0; i <= MAX_NEIGHBOURS; i++)
        best[i] = (Match){LONG_MAX, 0, false};
    for (long image = 0; image < search->data->count; image++) {
        const uint8_t *planes = dataset_image(search->data, image);
        long straight = distance(row, planes, length, best[kept - 1].distance);
        long mirrored = distance(row + length, planes, length, best[kept - 1].distance);
        Match match = {min_long(straight, mirrored), image, mirrored < straight};
        long at = kept;
        for (; at > 0 && best[at - 1].distance > match.distance; at--)
            best[at] = best[at - 1];
        best[at] = match;
    }

    memcpy(row, sample, length);
    for (long rank = 0; rank < kept; rank++)
        planes_to_pixels(dataset_image(search->data, best[rank].image), size, best[rank].mirrored,
                         row + (rank + 1) * length);
}

void nearest_fill_rows(const Workers *workers, const uint8_t *samples, long count,
                       const Dataset *data, long neighbours, uint8_t *rows) {
    parallel_for(workers, fill_row, &(Search){samples, data, neighbours, rows}, count,
                 data->count * data->size * data->size);
}
