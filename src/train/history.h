/* A log of any length, summed up in constant memory for plotting. */
#ifndef TRAIN_HISTORY_H
#define TRAIN_HISTORY_H

#include <jansson.h>

#include "base/error.h"

/* Each curve, and its key in the log. */
// clang-format off
#define EACH_CURVE(X) \
    X(FID, "fid") X(SWD, "swd") X(WEIGHT_NORM, "weight_norm") \
    X(WEIGHT_NORM_SPECTRAL, "weight_norm_spectral") X(DL_DF_REAL, "dl_df_real") \
    X(DL_DF_FAKE, "dl_df_fake") X(DF_DX_REAL, "df_dx_real") X(DF_DX_FAKE, "df_dx_fake") \
    X(DL_DX_REAL, "dl_dx_real") X(DL_DX_FAKE, "dl_dx_fake") X(D_TRAIN, "d_train") \
    X(D_TRAIN_SPREAD, "d_train_spread") X(D_HELD_OUT, "d_held_out") X(D_FAKE, "d_fake") \
    X(D_GAP, "d_gap") X(R, "r") X(BETA, "beta") X(ADA_P, "ada_p") X(LOSS_D, "loss_d") \
    X(LOSS_G, "loss_g") X(CONSISTENCY_D, "consistency_d") X(CONSISTENCY_G, "consistency_g")
// clang-format on

#define NAME_CURVE(name, key) CURVE_##name,
typedef enum { EACH_CURVE(NAME_CURVE) CURVE_COUNT } CurveName;

enum { CURVE_POINTS = 256 };

typedef struct {
    double iteration, value;
} CurvePoint;

/* What a score was taken with. */
typedef struct {
    long dims, count_a, count_b;
} ScoreKind;

/* Each point is the mean of 2^merges rows, and the last of up to so many. */
typedef struct {
    CurvePoint points[CURVE_POINTS];
    long count, rows, merges;
    CurvePoint last, lowest; /* of the rows themselves */
    ScoreKind kind;          /* a score's curve starts anew when this changes */
} Curve;

/* Starts as zeros. */
typedef struct {
    Curve curves[CURVE_COUNT];
    long iteration; /* the last row's */
    double seconds;
} History;

void history_add(History *history, const json_t *row);

/* Adds the rows of a run's log, if it has one. */
bool history_read(History *history, const char *folder, Error *error);

#endif
