#include <png.h>
#include <string.h>

#include "base/memory.h"
#include "io/image_formats.h"

typedef struct {
    Decoding *decoding;
    size_t consumed;
    bool out_of_memory;
} Reader;

static void stop(png_structp png, const char *cause) {
    const Reader *reader = png_get_error_ptr(png);
    if (!reader->out_of_memory)
        error_set(reader->decoding->error, NICEGAN_BAD_INPUT, "damaged PNG: %s", cause);
    png_longjmp(png, 1);
}

static void stay_silent([[maybe_unused]] png_structp png, [[maybe_unused]] const char *warning) {}

/* A good file must not pass for a bad one, and be skipped, because memory ran out. */
static void *allocate(png_structp png, png_alloc_size_t size) {
    Reader *reader = png_get_mem_ptr(png);
    void *memory = memory_resize(nullptr, size, 1, reader->decoding->error);
    reader->out_of_memory |= !memory;
    return memory;
}

static void read_bytes(png_structp png, png_bytep bytes, size_t count) {
    Reader *reader = png_get_io_ptr(png);
    if (count > reader->decoding->length - reader->consumed)
        png_error(png, "the file is truncated");
    memcpy(bytes, reader->decoding->bytes + reader->consumed, count);
    reader->consumed += count;
}

/* Of the optional chunks only tRNS and eXIf count, but every chunk must pass its CRC. */
static void read_header(png_structp png, png_infop info) {
    png_set_crc_action(png, PNG_CRC_ERROR_QUIT, PNG_CRC_ERROR_QUIT);
    png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_NEVER, nullptr, -1);
    png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_AS_DEFAULT, (png_const_bytep) "eXIf", 1);
    png_read_info(png, info);
    png_set_expand(png);
    png_set_scale_16(png);
    png_set_gray_to_rgb(png);
}

static void lay_on_white(uint8_t *rgba, long count) {
    for (long i = 0; i < count; i++, rgba += 4)
        for (int channel = 0; rgba[3] != 255 && channel < 3; channel++)
            rgba[channel] = (uint8_t)(255 - ((255 - rgba[channel]) * rgba[3] + 127) / 255);
}

/* libpng's own de-interlacing would need the whole picture in memory. */
static void read_pass(png_structp png, png_infop info, const Decoding *decoding, Row row,
                      long y_step) {
    long width = png_get_image_width(png, info), height = png_get_image_height(png, info);
    for (; row.first < width && row.y < height; row.y += y_step) {
        png_read_row(png, decoding->row, nullptr);
        if (row.channels == 4)
            lay_on_white(decoding->row, divide_up(width - row.first, row.step));
        square_put(&decoding->square, row);
    }
}

static void read_rows(png_structp png, png_infop info, const Decoding *decoding) {
    Row row = {decoding->row, png_get_channels(png, info), .step = 1};
    if (png_get_interlace_type(png, info) == PNG_INTERLACE_NONE) {
        read_pass(png, info, decoding, row, 1);
        return;
    }
    for (int pass = 0; pass < PNG_INTERLACE_ADAM7_PASSES; pass++) {
        row.y = PNG_PASS_START_ROW(pass);
        row.first = PNG_PASS_START_COL(pass);
        row.step = PNG_PASS_COL_OFFSET(pass);
        read_pass(png, info, decoding, row, PNG_PASS_ROW_OFFSET(pass));
    }
}

static bool open_square(png_structp png, png_infop info, Decoding *decoding) {
    long width = png_get_image_width(png, info), height = png_get_image_height(png, info);
    int orientation = UPRIGHT;
    png_uint_32 length;
    png_bytep exif;
    return image_check_size(width, height, decoding->error) &&
           (!png_get_eXIf_1(png, info, &length, &exif) ||
            exif_orientation(exif, length, &orientation, decoding->error)) &&
           square_open(&decoding->square, width, height, orientation, decoding->error);
}

static bool read_picture(png_structp png, png_infop info, Decoding *decoding) {
    if (setjmp(png_jmpbuf(png)))
        return false;
    read_header(png, info);
    if (!open_square(png, info, decoding))
        return false;
    png_read_update_info(png, info);
    decoding->row = memory_new(png_get_rowbytes(png, info), 1, decoding->error);
    if (!decoding->row)
        return false;
    read_rows(png, info, decoding);
    png_read_end(png, nullptr);
    return true;
}

bool decode_png(Decoding *decoding) {
    Reader reader = {.decoding = decoding};
    png_structp png = png_create_read_struct_2(PNG_LIBPNG_VER_STRING, &reader, stop, stay_silent,
                                               &reader, allocate, nullptr);
    png_infop info = png_create_info_struct(png);
    png_set_read_fn(png, &reader, read_bytes);
    bool ok = info ? read_picture(png, info, decoding) && !reader.out_of_memory
                   : FAIL_RUN(decoding->error, "out of memory");
    png_destroy_read_struct(&png, &info, nullptr);
    return ok;
}
