/* Curves against the iteration, as a group of SVG elements. */
#ifndef TRAIN_CHART_H
#define TRAIN_CHART_H

#include <stdio.h>

#include "io/svg.h"
#include "train/history.h"

enum { CHART_WIDTH = 400, CHART_HEIGHT = 280, CHART_STYLES = 3 };

typedef struct {
    const Curve *curve;
    const Curve *band; /* if not null, the half-width of a shade round each point */
    const char *colour;
    int style;   /* solid, dashed or dotted */
    bool hidden; /* it only widens the axis */
} ChartLine;

typedef struct {
    char title[192], note[96];
    const char *styles[CHART_STYLES]; /* what each stands for; null if that needs no saying */
    bool logarithmic;                 /* if the values span a decade */
    long iterations;
    ChartLine lines[CHART_STYLES * SVG_COLOURS];
    int count;
} Chart;

/* Whether it has a point to show. */
bool chart_has_points(const Chart *chart);

/* Within CHART_WIDTH x CHART_HEIGHT. */
void chart_draw(FILE *svg, const Chart *chart);

#endif
