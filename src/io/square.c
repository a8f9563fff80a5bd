#include "io/square.h"

#include <stdlib.h>
#include <string.h>
#include <zimg.h>

#include "base/memory.h"

/* What makes a stored picture upright: reversing its columns and rows, and then transposing. */
static const struct {
    bool reverse_x, reverse_y, transpose;
} TURNS[LAST_ORIENTATION + 1] = {
    [2] = {true, false, false}, [3] = {true, true, false}, [4] = {false, true, false},
    [5] = {false, false, true}, [6] = {false, true, true}, [7] = {true, true, true},
    [8] = {true, false, true},
};

bool square_open(Square *square, long width, long height, int orientation, Error *error) {
    bool reverse_x = TURNS[orientation].reverse_x, reverse_y = TURNS[orientation].reverse_y;
    long side = min_long(width, height), stride = round_up(side, CACHE_LINE); /* for zimg */
    long across = TURNS[orientation].transpose ? stride : 1;
    long down = TURNS[orientation].transpose ? 1 : stride;
    *square = (Square){.planes = memory_aligned(3 * side * stride, error),
                       .side = side,
                       .stride = stride,
                       /* An odd margin leaves its extra pixel at the upright right or bottom. */
                       .left = (width - side + reverse_x) / 2,
                       .top = (height - side + reverse_y) / 2,
                       .origin = (side - 1) * (reverse_x * across + reverse_y * down),
                       .x_step = reverse_x ? -across : across,
                       .y_step = reverse_y ? -down : down};
    return square->planes != nullptr;
}

void square_put(const Square *square, Row row) {
    long side = square->side, y = row.y - square->top, plane = side * square->stride;
    if (y < 0 || y >= side)
        return;
    long passed = divide_up(max_long(square->left - row.first, 0), row.step);
    long x_step = square->x_step;
    const uint8_t *pixel = row.pixels + passed * row.channels;
    uint8_t *line = square->planes + square->origin + y * square->y_step;
    for (long x = row.first + passed * row.step - square->left; x < side; x += row.step) {
        for (long channel = 0; channel < 3; channel++)
            line[x * x_step + channel * plane] = pixel[channel];
        pixel += row.channels;
    }
}

static bool fail_in_zimg(Error *error) {
    char cause[256];
    zimg_error_code_e code = zimg_get_last_error(cause, sizeof cause);
    zimg_clear_last_error();
    return FAIL_RUN(error, "cannot resize: %s",
                    code == ZIMG_ERROR_OUT_OF_MEMORY ? "out of memory" : cause);
}

static zimg_image_format format_of(const Square *square) {
    zimg_image_format format;
    zimg_image_format_default(&format, ZIMG_API_VERSION);
    format.width = format.height = (unsigned)square->side;
    format.pixel_type = ZIMG_PIXEL_BYTE;
    format.pixel_range = ZIMG_RANGE_FULL;
    return format;
}

static bool filter_plane(const zimg_filter_graph *graph, const Square *from, const Square *to,
                         long channel, void *scratch, Error *error) {
    zimg_image_buffer_const in = {
        ZIMG_API_VERSION,
        {{from->planes + channel * from->side * from->stride, from->stride, ZIMG_BUFFER_MAX}}};
    zimg_image_buffer out = {
        ZIMG_API_VERSION,
        {{to->planes + channel * to->side * to->stride, to->stride, ZIMG_BUFFER_MAX}}};
    return !zimg_filter_graph_process(graph, &in, &out, scratch, nullptr, nullptr, nullptr,
                                      nullptr) ||
           fail_in_zimg(error);
}

static bool filter(const Square *from, const Square *to, Error *error) {
    zimg_image_format before = format_of(from), after = format_of(to);
    zimg_graph_builder_params choices;
    zimg_graph_builder_params_default(&choices, ZIMG_API_VERSION);
    choices.resample_filter = ZIMG_RESIZE_LANCZOS;
    zimg_filter_graph *graph = zimg_filter_graph_build(&before, &after, &choices);
    size_t bytes = 0;
    bool ok = (graph && !zimg_filter_graph_get_tmp_size(graph, &bytes)) || fail_in_zimg(error);
    void *scratch = ok ? memory_aligned(bytes, error) : nullptr;
    ok = scratch != nullptr;
    for (long channel = 0; ok && channel < 3; channel++)
        ok = filter_plane(graph, from, to, channel, scratch, error);
    free(scratch);
    zimg_filter_graph_free(graph);
    return ok;
}

static void copy_rows(uint8_t *to, long to_stride, const uint8_t *from, long from_stride,
                      long side) {
    for (long row = 0; row < 3 * side; row++)
        memcpy(to + row * to_stride, from + row * from_stride, side);
}

bool square_resize(const Square *square, long size, uint8_t *planes, Error *error) {
    Square resized = {};
    bool ok = square->side == size || (square_open(&resized, size, size, UPRIGHT, error) &&
                                       filter(square, &resized, error));
    const Square *result = resized.planes ? &resized : square;
    if (ok)
        copy_rows(planes, size, result->planes, result->stride, size);
    free(resized.planes);
    return ok;
}

bool planes_resize(const uint8_t *from, long side, long size, uint8_t *planes, Error *error) {
    Square square;
    if (!square_open(&square, side, side, UPRIGHT, error))
        return false;
    copy_rows(square.planes, square.stride, from, side, side);
    bool ok = square_resize(&square, size, planes, error);
    free(square.planes);
    return ok;
}
