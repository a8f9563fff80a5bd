#include "io/picture.h"

#include <assert.h>
#include <png.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "io/file.h"

enum { CHANNELS = 3, GAP = 2, GAP_GREY = 32 };

/* libpng takes at most a million pixels a side and 4 GiB in all. */
enum { MAX_SIDE = 1000000, MAX_PIXELS = 1 << 30 };

typedef struct {
    const uint8_t *pixels;
    long width, height;
} Picture;

static bool write_png(FILE *stream, const void *content, Error *error) {
    const Picture *picture = content;
    png_image png = {.version = PNG_IMAGE_VERSION,
                     .width = (png_uint_32)picture->width,
                     .height = (png_uint_32)picture->height,
                     .format = PNG_FORMAT_RGB};
    if (png_image_write_to_stdio(&png, stream, 0, picture->pixels, 0, nullptr))
        return true;
    if (ferror(stream))
        return false; /* errno says more than libpng's "Write Error" */
    return FAIL_RUN(error, "cannot encode the picture: %s", png.message);
}

bool picture_write(const char *path, const uint8_t *image, long size, Error *error) {
    return file_replace(path, write_png, &(Picture){image, size, size}, false, error);
}

static void paste(uint8_t *corner, long sheet_width, const uint8_t *image, long size) {
    for (long y = 0; y < size; y++)
        memcpy(corner + y * sheet_width * CHANNELS, image + y * size * CHANNELS, size * CHANNELS);
}

/* Without its pixels. */
static Picture sheet_for(long count, long size, long columns) {
    assert(count > 0 && size > 0 && columns > 0);
    return (Picture){nullptr, min_long(columns, count) * (size + GAP) - GAP,
                     divide_up(count, columns) * (size + GAP) - GAP};
}

bool picture_check_sheet(const char *path, long count, long size, long columns, Error *error) {
    Picture sheet = sheet_for(count, size, columns);
    if (max_long(sheet.width, sheet.height) > MAX_SIDE || sheet.width * sheet.height > MAX_PIXELS)
        return FAIL_INPUT(error, "%s: a sheet of %ld x %ld pixels is too large", path, sheet.width,
                          sheet.height);
    return file_check_replace(path, error);
}

bool picture_write_sheet(const char *path, const uint8_t *images, long count, long size,
                         long columns, Error *error) {
    if (!picture_check_sheet(path, count, size, columns, error))
        return false;
    Picture picture = sheet_for(count, size, columns);
    long width = picture.width, height = picture.height, pitch = size + GAP;
    uint8_t *sheet = memory_new(width * height, CHANNELS, error);
    if (!sheet)
        return false;
    memset(sheet, GAP_GREY, width * height * CHANNELS);
    for (long i = 0; i < count; i++) {
        long top = i / columns * pitch, left = i % columns * pitch;
        paste(sheet + (top * width + left) * CHANNELS, width, images + i * size * size * CHANNELS,
              size);
    }
    bool ok = file_replace(path, write_png, &(Picture){sheet, width, height}, false, error);
    free(sheet);
    return ok;
}
