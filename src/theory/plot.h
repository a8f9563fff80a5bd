/* Each formula's error against beta, on logarithmic axes, as SVG: a panel for each network. */
#ifndef THEORY_PLOT_H
#define THEORY_PLOT_H

#include "base/error.h"
#include "theory/estimate.h"

enum { PLOT_PANELS = 6, PLOT_CURVES = 5, PLOT_POINTS = 5 };

typedef struct {
    char name[32];
    double betas[PLOT_POINTS];
    Estimate errors[PLOT_POINTS];
    int count;
} PlotCurve;

typedef struct {
    const char *network;
    PlotCurve curves[PLOT_CURVES];
    int count;
} PlotPanel;

/* {0} is empty. */
typedef struct {
    PlotPanel panels[PLOT_PANELS];
    int count;
} Plot;

/* Rows come curve by curve, and `network` is borrowed. An error of 0 has no place on the axes. */
void plot_add(Plot *plot, const char *network, const nicegan_row *row);

/* Null passes. */
bool plot_check_path(const char *path, Error *error);

bool plot_write(const Plot *plot, const char *path, Error *error);

#endif
