#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "io/file.h"
#include "io/image_formats.h"

/* Pictures that we cannot read are listed too, so that they are refused and not passed over. */
static const char *const EXTENSIONS[] = {
    ".png",  ".jpg", ".jpeg", ".jpe", ".jfif", ".mpo", ".jpg_large", ".heic", ".heif", ".avif",
    ".webp", ".gif", ".bmp",  ".tif", ".tiff", ".jxl", ".jp2",       ".ppm",  ".pgm",  ".dng",
    ".cr2",  ".cr3", ".nef",  ".arw", ".hif",  ".raf", ".orf",       ".rw2",  ".psd",  ".icloud"};

static const struct {
    const char *name;
    size_t offset;
    const char *signature;
    bool (*decode)(Decoding *decoding);
} FORMATS[] = {
    {"PNG", 0, "\x89PNG", decode_png}, {"JPEG", 0, "\xff\xd8\xff", decode_jpeg},
    {"WebP", 8, "WEBP", nullptr},      {"AVIF", 4, "ftypavi", nullptr},
    {"HEIC", 4, "ftyphe", nullptr},    {"HEIF", 4, "ftypmif1", nullptr},
    {"GIF", 0, "GIF8", nullptr},       {"BMP", 0, "BM", nullptr},
    {"TIFF", 0, "II*", nullptr},       {"TIFF", 0, "MM", nullptr},
};

bool image_is_named(const char *path) {
    for (long i = 0; i < COUNT_OF(EXTENSIONS); i++)
        if (path_has_extension(path, EXTENSIONS[i]))
            return true;
    return false;
}

bool image_check_size(long width, long height, Error *error) {
    return width * height <= MAX_IMAGE_PIXELS ||
           FAIL_INPUT(error, "%ld x %ld is more than the limit of %d million pixels", width, height,
                      MAX_IMAGE_PIXELS / 1000000);
}

static bool decode(Decoding *decoding) {
    for (long i = 0; i < COUNT_OF(FORMATS); i++) {
        size_t offset = FORMATS[i].offset, length = strlen(FORMATS[i].signature);
        if (decoding->length < offset + length ||
            memcmp(decoding->bytes + offset, FORMATS[i].signature, length) != 0)
            continue;
        if (FORMATS[i].decode)
            return FORMATS[i].decode(decoding);
        return FAIL_INPUT(decoding->error, "%s images are not read: convert it to PNG or JPEG",
                          FORMATS[i].name);
    }
    return FAIL_INPUT(decoding->error, "not a PNG or JPEG image");
}

bool image_decode(const uint8_t *bytes, size_t length, long size, uint8_t *planes, Error *error) {
    Decoding decoding = {.bytes = bytes, .length = length, .size = size, .error = error};
    bool ok = decode(&decoding) && square_resize(&decoding.square, size, planes, error);
    free(decoding.row);
    free(decoding.square.planes);
    return ok;
}

long image_side(const uint8_t *bytes, size_t length, long enough, Error *error) {
    Decoding decoding = {.bytes = bytes, .length = length, .size = enough, .error = error};
    long side = decode(&decoding) ? decoding.square.side : 0;
    free(decoding.row);
    free(decoding.square.planes);
    return side;
}
