#include "pictures.h"

#include <png.h>
#include <stdio.h>

#include <jpeglib.h>

enum { EXIF_SIZE = 32, TIFF_AT = 6, ORIENTATION_AT = 25 };

static void make_exif(uint8_t exif[EXIF_SIZE], int orientation) {
    memcpy(exif, "Exif\0\0MM\0*\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0\0\0\0\0\0\0", EXIF_SIZE);
    exif[ORIENTATION_AT] = (uint8_t)orientation;
}

static void write_png_header(png_structp png, png_infop info, Picture picture) {
    static const int TYPES[] = {PNG_COLOR_TYPE_GRAY, PNG_COLOR_TYPE_GA, PNG_COLOR_TYPE_RGB,
                                PNG_COLOR_TYPE_RGBA};
    png_set_IHDR(png, info, picture.width, picture.height, picture.wide ? 16 : 8,
                 picture.palette ? PNG_COLOR_TYPE_PALETTE : TYPES[picture.channels - 1],
                 picture.in_passes, 0, 0);
    png_set_gAMA(png, info, 1); /* which a reader must ignore */
    if (picture.palette) {
        png_set_PLTE(png, info, (png_const_colorp)picture.palette, 256);
        png_set_tRNS(png, info, picture.palette + 3 * 256, 256, nullptr);
    }
    uint8_t exif[EXIF_SIZE];
    make_exif(exif, picture.orientation);
    if (picture.orientation)
        png_set_eXIf_1(png, info, EXIF_SIZE - TIFF_AT, exif + TIFF_AT);
    png_write_info(png, info);
}

Bytes encode_png(Picture picture) {
    char *data;
    size_t size;
    FILE *stream = open_memstream(&data, &size);
    png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, nullptr, nullptr, nullptr);
    png_infop info = png_create_info_struct(png);
    png_init_io(png, stream);
    write_png_header(png, info, picture);
    for (int passes = png_set_interlace_handling(png); passes > 0; passes--)
        for (long y = 0; y < picture.height; y++)
            png_write_row(png, picture.samples + y * png_get_rowbytes(png, info));
    png_write_end(png, nullptr);
    png_destroy_write_struct(&png, &info);
    fclose(stream);
    return (Bytes){(uint8_t *)data, size};
}

static void start_jpeg(j_compress_ptr jpeg, Picture picture) {
    static const J_COLOR_SPACE SPACES[] = {[1] = JCS_GRAYSCALE, [3] = JCS_RGB, [4] = JCS_CMYK};
    jpeg->image_width = picture.width;
    jpeg->image_height = picture.height;
    jpeg->input_components = picture.channels;
    jpeg->in_color_space = SPACES[picture.channels];
    jpeg_set_defaults(jpeg);
    jpeg_set_quality(jpeg, 100, TRUE);
    jpeg->comp_info[0].h_samp_factor = jpeg->comp_info[0].v_samp_factor = 1;
    if (picture.in_passes)
        jpeg_simple_progression(jpeg);
    jpeg_start_compress(jpeg, TRUE);
    uint8_t exif[EXIF_SIZE];
    make_exif(exif, picture.orientation);
    if (picture.orientation)
        jpeg_write_marker(jpeg, JPEG_APP0 + 1, exif, EXIF_SIZE);
}

Bytes encode_jpeg(Picture picture) {
    struct jpeg_error_mgr errors;
    struct jpeg_compress_struct jpeg = {.err = jpeg_std_error(&errors)};
    Bytes file = {};
    jpeg_create_compress(&jpeg);
    jpeg_mem_dest(&jpeg, &file.data, &file.size);
    start_jpeg(&jpeg, picture);
    for (long y = 0; y < picture.height; y++) {
        JSAMPROW row = (JSAMPROW)picture.samples + y * picture.width * picture.channels;
        jpeg_write_scanlines(&jpeg, &row, 1);
    }
    jpeg_finish_compress(&jpeg);
    jpeg_destroy_compress(&jpeg);
    return file;
}
