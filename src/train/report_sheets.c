/* A run's sample sheets, inside the page. */
#include <dirent.h>
#include <png.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "io/checkpoint.h"
#include "io/image.h"
#include "io/pixels.h"
#include "train/report.h"

/* A larger file than EMBEDDED_BYTES is shrunk to SHRUNK_SIDE, which bounds the page. */
enum { EMBEDDED_BYTES = 400 << 10, SHRUNK_SIDE = 480, LARGEST_FILE = 64 << 20 };
enum { SHRUNK_PIXELS = SHRUNK_SIDE * SHRUNK_SIDE, SIGNATURE = 8 };

static void write_base64(FILE *html, const uint8_t *bytes, long size) {
    static const char DIGITS[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    for (long at = 0; at < size; at += 3) {
        long count = min_long(size - at, 3), bits = 0;
        for (long i = 0; i < count; i++)
            bits |= (long)bytes[at + i] << (16 - 8 * i);
        char text[4] = {'=', '=', '=', '='};
        for (long i = 0; i <= count; i++)
            text[i] = DIGITS[bits >> (18 - 6 * i) & 63];
        fwrite(text, 1, sizeof text, html);
    }
}

/* In place: `bytes` has `room` for any picture of SHRUNK_SIDE. */
static bool shrink(uint8_t *bytes, long *size, long room, Error *error) {
    uint8_t *planes = memory_new(2, 3L * SHRUNK_PIXELS, error);
    bool done = planes && image_decode(bytes, *size, SHRUNK_SIDE, planes, error);
    if (done) {
        uint8_t *pixels = planes + 3L * SHRUNK_PIXELS;
        planes_to_pixels(planes, SHRUNK_SIDE, false, pixels);
        png_image png = {.version = PNG_IMAGE_VERSION,
                         .width = SHRUNK_SIDE,
                         .height = SHRUNK_SIDE,
                         .format = PNG_FORMAT_RGB};
        png_alloc_size_t length = room;
        done = png_image_write_to_memory(&png, bytes, &length, 0, pixels, 0, nullptr) ||
               FAIL_RUN(error, "cannot encode a sheet: %s", png.message);
        *size = (long)length;
    }
    free(planes);
    return done;
}

static bool embed(FILE *html, FILE *file, long size, long iteration, Error *error) {
    if (size < SIGNATURE || size > LARGEST_FILE)
        return FAIL_INPUT(error, "not a sheet");
    long room = max_long(size, 4L * SHRUNK_PIXELS);
    uint8_t *bytes = memory_new(room, 1, error);
    bool done = bytes && file_read(file, bytes, size, error) &&
                (png_sig_cmp(bytes, 0, SIGNATURE) == 0 || FAIL_INPUT(error, "not a PNG file")) &&
                (size <= EMBEDDED_BYTES || shrink(bytes, &size, room, error));
    if (done) {
        fputs("<figure><img alt='A sheet of samples' src='data:image/png;base64,", html);
        write_base64(html, bytes, size);
        fprintf(html, "'><figcaption>Iteration %ld</figcaption></figure>\n", iteration);
    }
    free(bytes);
    return done;
}

/* A sheet that is damaged or gone costs only its own place. */
static bool write_sheet(FILE *html, const char *folder, long iteration, Error *error) {
    char name[32], path[PATH_SIZE];
    snprintf(name, sizeof name, SHEET_FORMAT, iteration);
    Error cause = {};
    long size = 0;
    FILE *file = path_join(path, folder, name, &cause) ? file_open(path, &size, &cause) : nullptr;
    bool done = file && embed(html, file, size, iteration, &cause);
    if (file)
        fclose(file);
    if (!done && cause.status != NICEGAN_BAD_INPUT)
        return FAIL_RUN(error, "%s", cause.message);
    if (!done)
        fprintf(html, "<small>The sheet of iteration %ld cannot be read.</small>\n", iteration);
    return true;
}

/* chosen[i] becomes the sheet nearest to (i + 1) / most of `last`, or stays 0. */
static void choose_sheets(const char *folder, long last, long most, long *chosen) {
    DIR *entries = opendir(folder);
    for (const struct dirent *entry; entries && (entry = readdir(entries));) {
        char *end = nullptr;
        long iteration = strtol(entry->d_name, &end, 10);
        if (strcmp(end, ".png") != 0 || iteration < 1 || iteration > last)
            continue;
        for (long i = 0; i < most; i++) {
            long target = last * (i + 1) / most;
            long nearer = labs(chosen[i] - target) - labs(iteration - target);
            if (!chosen[i] || nearer > 0 || (nearer == 0 && iteration < chosen[i]))
                chosen[i] = iteration;
        }
    }
    if (entries)
        closedir(entries);
}

bool report_write_sheets(FILE *html, const ReportRun *run, long most, Error *error) {
    char folder[PATH_SIZE];
    long chosen[MAX_REPORT_SHEETS] = {};
    if (!path_join(folder, run->folder, SAMPLES_NAME, error))
        return false;
    /* Later ones are left from before a kill. The log may end up to --log-every early. */
    long last = min_long(max_long(run->history->iteration, 0), (long)MAX_ITERATIONS);
    choose_sheets(folder, last + run->recipe->run.log_every - 1, most, chosen);
    if (!chosen[0])
        fputs("<small>None yet: see --sample-every.</small>\n", html);
    for (long i = 0; i < most && chosen[i]; i++)
        if ((i == 0 || chosen[i] != chosen[i - 1]) && !write_sheet(html, folder, chosen[i], error))
            return false;
    return true;
}
