#include "train/history.h"

#include <math.h>
#include <string.h>

#include "io/checkpoint.h"
#include "train/log.h"

static constexpr double LARGEST = 1e100; /* beyond it, no axis could be drawn */

static void move_towards(CurvePoint *mean, CurvePoint point, double share) {
    mean->iteration += share * (point.iteration - mean->iteration);
    mean->value += share * (point.value - mean->value);
}

static void merge_pairs(Curve *curve) {
    curve->count /= 2;
    curve->merges++;
    for (long i = 0; i < curve->count; i++) {
        curve->points[i] = curve->points[2 * i];
        move_towards(&curve->points[i], curve->points[2 * i + 1], 0.5);
    }
}

static void curve_add(Curve *curve, CurvePoint point) {
    if (curve->rows == 0 || point.value < curve->lowest.value)
        curve->lowest = point;
    curve->last = point;
    if (curve->rows >> curve->merges == CURVE_POINTS)
        merge_pairs(curve);
    long earlier = curve->rows++ % (1L << curve->merges); /* rows in the last point */
    if (earlier == 0)
        curve->points[curve->count++] = point;
    else
        // NOLINTNEXTLINE(*ArrayBound): earlier rows have made a point
        move_towards(&curve->points[curve->count - 1], point, 1.0 / (double)(earlier + 1));
}

static long integer_in(const json_t *row, const char *key) {
    return json_integer_value(json_object_get(row, key));
}

static void check_kind(Curve *curve, const json_t *row, bool has_features) {
    ScoreKind kind = {has_features ? integer_in(row, "dims") : 0, integer_in(row, "count_a"),
                      integer_in(row, "count_b")};
    if (memcmp(&kind, &curve->kind, sizeof kind) != 0)
        *curve = (Curve){.kind = kind};
}

#define KEY_OF(name, key) key,

void history_add(History *history, const json_t *row) {
    static const char *const KEYS[] = {EACH_CURVE(KEY_OF)};
    history->iteration = integer_in(row, "iteration");
    history->seconds = json_number_value(json_object_get(row, "seconds"));
    for (CurveName name = 0; name < CURVE_COUNT; name++) {
        const json_t *value = json_object_get(row, KEYS[name]);
        if (!json_is_number(value) || fabs(json_number_value(value)) > LARGEST)
            continue;
        if (name == CURVE_FID || name == CURVE_SWD)
            check_kind(&history->curves[name], row, name == CURVE_FID);
        curve_add(&history->curves[name],
                  (CurvePoint){(double)history->iteration, json_number_value(value)});
    }
}

bool history_read(History *history, const char *folder, Error *error) {
    char path[PATH_SIZE];
    if (!path_join(path, folder, LOG_NAME, error))
        return false;
    if (!path_exists(path) || path_is_empty_file(path))
        return true;
    long size = 0;
    FILE *stream = file_open(path, &size, error);
    if (!stream)
        return false;
    LogLine line;
    for (json_t *row; (row = log_next_row(stream, &line)); json_decref(row))
        history_add(history, row);
    bool done = !ferror(stream) || file_fail(path, "read", error);
    fclose(stream);
    return done;
}
