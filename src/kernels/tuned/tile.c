#include "kernels/tuned/tile.h"

#include <limits.h>
#include <math.h>

typedef int Mask [[gnu::vector_size(sizeof(Vector))]];

/* Runs the statement for each i below `count`, a constant at each call. */
#define EACH(i, count, ...)                                                                        \
    UNROLL                                                                                         \
    for (int i = 0; (i) < MAX_TILE_SIDE; (i)++) {                                                  \
        if ((i) < (count)) {                                                                       \
            __VA_ARGS__;                                                                           \
        }                                                                                          \
    }

/* The sum of coefficient[j] x[2j] over `terms` terms. The last coefficient is always 1. */
ALWAYS_INLINE Vector alternate_sum(const float *coefficient, const Vector *x, int terms) {
    Vector sum = x[2 * terms - 2];
    EACH(j, terms - 1, sum += coefficient[j] * x[2 * j])
    return sum;
}

/* B x */
ALWAYS_INLINE void to_points(const Tile *tile, int points, const Vector *x, Vector *v) {
    int pairs = points / 2 - 1;
    v[0] = alternate_sum(tile->all, x, pairs + 1);
    v[points - 1] = alternate_sum(tile->all, x + 1, pairs + 1);
    EACH(i, pairs, {
        Vector even = alternate_sum(tile->even[i], x + 2, pairs);
        Vector odd = alternate_sum(tile->even[i], x + 1, pairs);
        v[2 * i + 1] = even + tile->power[i][1] * odd;
        v[2 * i + 2] = even - tile->power[i][1] * odd;
    })
}

/* A' v */
ALWAYS_INLINE void from_points(const Tile *tile, int points, int step, const Vector *v, Vector *y) {
    EACH(j, step, y[j] = j == 0 ? v[0] : j == step - 1 ? v[points - 1] : (Vector){});
    EACH(i, points / 2 - 1, {
        Vector sum = v[2 * i + 1] + v[2 * i + 2], difference = v[2 * i + 1] - v[2 * i + 2];
        EACH(j, step, y[j] += tile->power[i][j] * (j % 2 ? difference : sum))
    });
}

ALWAYS_INLINE void gather(const Tile *tile, int points, bool square, const float *const *pixels,
                          long channels, float *out, long stride) {
    Vector half[MAX_TILE_SIDE][MAX_TILE_SIDE], x[MAX_TILE_SIDE], v[MAX_TILE_SIDE];
    int lines = square ? points : 1;
    for (long c = 0; c < channels; c += LANES) {
        for (int column = 0; square && column < points; column++) {
            EACH(i, points, x[i] = load(pixels[i * points + column] + c))
            to_points(tile, points, x, v);
            EACH(i, points, half[i][column] = v[i])
        }
        for (int line = 0; line < lines; line++) {
            EACH(i, points, x[i] = square ? half[line][i] : load(pixels[i] + c))
            to_points(tile, points, x, v);
            EACH(i, points, store(out + (line * points + i) * stride + c, v[i]))
        }
    }
}

ALWAYS_INLINE void scatter(const Tile *tile, int points, int step, bool square,
                           float *const *pixels, long channels, const float *in, long stride,
                           Finish finish) {
    Vector half[MAX_TILE_SIDE][MAX_TILE_SIDE], v[MAX_TILE_SIDE], y[MAX_TILE_SIDE];
    Vector zeroed_below = (Vector){} - (finish.relu ? 0 : INFINITY);
    int lines = square ? step : 1;
    for (long c = 0; c < channels; c += LANES) {
        for (int column = 0; square && column < points; column++) {
            EACH(i, points, v[i] = load(in + (i * points + column) * stride + c))
            from_points(tile, points, step, v, y);
            EACH(i, step, half[i][column] = y[i])
        }
        Vector bias = load(finish.bias + c);
        for (int line = 0; line < lines; line++) {
            EACH(i, points, v[i] = square ? half[line][i] : load(in + i * stride + c))
            from_points(tile, points, step, v, y);
            EACH(i, step, {
                Vector value = y[i] + bias;
                store(pixels[line * step + i] + c, (Vector)((Mask)value & ~(value < zeroed_below)));
            })
        }
    }
}

#define DEFINE_KIND(name, taps, points, square, ...)                                               \
    static void gather_##name(const Tile *tile, const float *const *pixels, long channels,         \
                              float *out, long stride) {                                           \
        gather(tile, points, square, pixels, channels, out, stride);                               \
    }                                                                                              \
    static void scatter_##name(const Tile *tile, float *const *pixels, long channels,              \
                               const float *in, long stride, Finish finish) {                      \
        scatter(tile, points, (points) - (taps) + 1, square, pixels, channels, in, stride,         \
                finish);                                                                           \
    }                                                                                              \
    static const TileKind name = {taps,          points,         square,                           \
                                  gather_##name, scatter_##name, {__VA_ARGS__}}

/*          name, taps, points, square, the positive points */
DEFINE_KIND(SMALL_3X3, 3, 6, true, 0.625, 1.5);
DEFINE_KIND(LARGE_3X3, 3, 8, true, 0.5, 1, 2);
DEFINE_KIND(SQUARE_5X5, 5, 8, true, 0.5, 1, 2);
DEFINE_KIND(LINE_OF_3, 3, 6, false, 0.625, 1.5);
DEFINE_KIND(LINE_OF_7, 7, 12, false, 0.375, 0.6875, 1, 1.5, 2.75);

static const TileKind *const KINDS[] = {&SMALL_3X3, &LARGE_3X3, &SQUARE_5X5, &LINE_OF_3,
                                        &LINE_OF_7};

/* Gives the coefficients of the product of (u - p^2) over all pairs but one, and its value at u. */
static double expand(const TileKind *kind, int left_out, double u, float *coefficients) {
    double product[MAX_PAIRS + 1] = {1}, value = 1;
    int degree = 0;
    for (int pair = 0; pair < kind->points / 2 - 1; pair++) {
        if (pair == left_out)
            continue;
        double root = kind->at[pair] * kind->at[pair];
        for (int i = ++degree; i >= 0; i--)
            product[i] = (i ? product[i - 1] : 0) - root * product[i];
        value *= u - root;
    }
    for (int i = 0; i <= degree; i++)
        coefficients[i] = (float)product[i];
    return value;
}

static void fill_tables(Tile *tile) {
    const TileKind *kind = tile->kind;
    tile->filter[0][0] = 1 / expand(kind, -1, 0, tile->all);
    tile->filter[kind->points - 1][kind->taps - 1] = 1;
    for (int pair = 0; pair < kind->points / 2 - 1; pair++) {
        double p = kind->at[pair], power = 1;
        double derivative = 2 * p * p * expand(kind, pair, p * p, tile->even[pair]);
        for (int i = 0; i < kind->points; i++, power *= p) {
            tile->power[pair][i] = (float)power;
            if (i < kind->taps) {
                tile->filter[2 * pair + 1][i] = power / derivative;
                tile->filter[2 * pair + 2][i] = (i % 2 ? -power : power) / derivative;
            }
        }
    }
}

Tile OWN(tile_choose)(Window window, Extent out) {
    Tile best = {};
    long fewest = LONG_MAX;
    for (long i = 0; i < COUNT_OF(KINDS) && window.stride == 1; i++) {
        const TileKind *kind = KINDS[i];
        if (max_long(window.height, window.width) != kind->taps ||
            min_long(window.height, window.width) != (kind->square ? kind->taps : 1))
            continue;
        Tile tile = {.kind = kind,
                     .height = window.height > 1 ? kind->points : 1,
                     .width = window.width > 1 ? kind->points : 1};
        tile.step_y = tile.height - window.height + 1;
        tile.step_x = tile.width - window.width + 1;
        long products = divide_up(out.h, tile.step_y) * divide_up(out.w, tile.step_x) *
                        tile.height * tile.width;
        if (products < fewest) {
            fewest = products;
            best = tile;
        }
    }
    if (best.kind)
        fill_tables(&best);
    return best;
}

/* G w, or G w G' */
void OWN(tile_filter)(const Tile *tile, const float *kernel, float *points) {
    const TileKind *kind = tile->kind;
    int taps = kind->taps;
    for (int line = 0; line < (kind->square ? kind->points : 1); line++) {
        double half[MAX_TAPS];
        for (int x = 0; x < taps; x++) {
            half[x] = kind->square ? 0 : kernel[x];
            for (int y = 0; kind->square && y < taps; y++)
                half[x] += tile->filter[line][y] * kernel[y * taps + x];
        }
        for (int point = 0; point < kind->points; point++) {
            double sum = 0;
            for (int x = 0; x < taps; x++)
                sum += tile->filter[point][x] * half[x];
            *points++ = (float)sum;
        }
    }
}
