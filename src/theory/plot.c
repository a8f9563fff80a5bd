#include "theory/plot.h"

#include <assert.h>
#include <string.h>

#include "base/memory.h"
#include "io/file.h"
#include "io/svg.h"

/* Pixels. */
enum { COLUMNS = 3, PANEL_WIDTH = 400, PANEL_HEIGHT = 440, FOOTER = 30, LINE = 17 };
enum { LEFT = 70, TOP = 40, WIDTH = 300, HEIGHT = 250, INSET = 20 };

void plot_add(Plot *plot, const char *network, const nicegan_row *row) {
    if (!isnormal(row->difference.value))
        return;
    if (plot->count == 0 || strcmp(plot->panels[plot->count - 1].network, network) != 0) {
        assert(plot->count < PLOT_PANELS);
        plot->panels[plot->count++].network = network;
    }
    PlotPanel *panel = &plot->panels[plot->count - 1];
    if (panel->count == 0 || strcmp(panel->curves[panel->count - 1].name, row->quantity) != 0) {
        assert(panel->count < PLOT_CURVES);
        snprintf(panel->curves[panel->count++].name, sizeof panel->curves->name, "%s",
                 row->quantity);
    }
    PlotCurve *curve = &panel->curves[panel->count - 1];
    assert(curve->count < PLOT_POINTS);
    curve->betas[curve->count] = row->beta;
    double doubt = fmax(row->difference.error, 1e-15 * fabs(row->truth.value));
    curve->errors[curve->count++] = (Estimate){fabs(row->difference.value), doubt};
}

/* The ranges of log10 beta and, in whole decades, of log10 error. */
typedef struct {
    double left, right, bottom, top;
} Axes;

static Axes axes_of(const PlotPanel *panel) {
    Axes axes = {INFINITY, -INFINITY, INFINITY, -INFINITY};
    for (const PlotCurve *curve = panel->curves; curve < panel->curves + panel->count; curve++)
        for (int i = 0; i < curve->count; i++) {
            double x = log10(curve->betas[i]), y = floor(log10(curve->errors[i].value));
            axes = (Axes){fmin(axes.left, x), fmax(axes.right, x), fmin(axes.bottom, y),
                          fmax(axes.top, y + 1)};
        }
    axes.right = fmax(axes.right, axes.left + 0.1);
    return axes;
}

static long x_of(Axes axes, double beta) {
    double share = (log10(beta) - axes.left) / (axes.right - axes.left);
    return LEFT + INSET + lround(share * (WIDTH - 2 * INSET));
}

static long y_of(Axes axes, double decades) {
    return TOP + lround(HEIGHT * (axes.top - decades) / (axes.top - axes.bottom));
}

static void draw_axes(FILE *svg, const PlotPanel *panel, Axes axes) {
    svg_open_text(svg, LEFT + WIDTH / 2, TOP - 14, "middle");
    fprintf(svg, "%s: |truth - formula|</text>\n", panel->network);
    long stride = divide_up((long)(axes.top - axes.bottom), 10);
    for (long decade = (long)axes.top; decade >= (long)axes.bottom; decade -= stride) {
        long y = y_of(axes, (double)decade);
        svg_line(svg, LEFT, y, LEFT + WIDTH, y, SVG_GRID);
        svg_open_text(svg, LEFT - 6, y + 4, "end");
        fprintf(svg, "1e%ld</text>\n", decade);
    }
    for (int i = 0; i < panel->curves[0].count; i++) {
        long x = x_of(axes, panel->curves[0].betas[i]);
        svg_line(svg, x, TOP, x, TOP + HEIGHT, SVG_GRID);
        svg_open_text(svg, x, TOP + HEIGHT + LINE, "middle");
        fprintf(svg, "%.3g</text>\n", panel->curves[0].betas[i]);
    }
    svg_open_text(svg, LEFT + WIDTH / 2, TOP + HEIGHT + 2 * LINE, "middle");
    fputs("beta</text>\n", svg);
}

static bool is_resolved(Estimate error) {
    return error.value > 2 * error.error;
}

static void draw_curve(FILE *svg, const PlotCurve *curve, Axes axes, int index) {
    long x[PLOT_POINTS] = {}, y[PLOT_POINTS] = {};
    for (int i = 0; i < curve->count; i++) {
        x[i] = x_of(axes, curve->betas[i]);
        y[i] = y_of(axes, log10(curve->errors[i].value));
        if (i > 0)
            svg_line(svg, x[i - 1], y[i - 1], x[i], y[i], svg_colour(index));
    }
    for (int i = 0; i < curve->count; i++)
        fprintf(svg, "<circle cx='%ld' cy='%ld' r='3' stroke='%s' fill='%s'/>\n", x[i], y[i],
                svg_colour(index), is_resolved(curve->errors[i]) ? svg_colour(index) : "white");

    long row = TOP + HEIGHT + (3 + index) * LINE;
    int last = curve->count - 1;
    svg_line(svg, LEFT, row - 4, LEFT + INSET, row - 4, svg_colour(index));
    svg_open_text(svg, LEFT + INSET + 8, row, "start");
    fputs(curve->name, svg);
    // NOLINTNEXTLINE(*ArrayBound): a curve has at most MAX_BETAS points
    if (last > 0 && is_resolved(curve->errors[last - 1]) && is_resolved(curve->errors[last]))
        fprintf(svg, ", slope %.1f at the left",
                log(curve->errors[last - 1].value / curve->errors[last].value) /
                    log(curve->betas[last - 1] / curve->betas[last]));
    fputs("</text>\n", svg);
}

static bool write_svg(FILE *svg, const void *content, [[maybe_unused]] Error *error) {
    const Plot *plot = content;
    long width = PANEL_WIDTH * min_long(max_long(plot->count, 1), COLUMNS);
    long height = PANEL_HEIGHT * divide_up(plot->count, COLUMNS) + FOOTER;
    svg_open(svg, width, height);
    for (int i = 0; i < plot->count; i++) {
        const PlotPanel *panel = &plot->panels[i];
        Axes axes = axes_of(panel);
        fprintf(svg, "<g transform='translate(%d,%d)'>\n", i % COLUMNS * PANEL_WIDTH,
                i / COLUMNS * PANEL_HEIGHT);
        draw_axes(svg, panel, axes);
        for (int curve = 0; curve < panel->count; curve++)
            draw_curve(svg, &panel->curves[curve], axes, curve);
        fputs("</g>\n", svg);
    }
    svg_open_text(svg, INSET, height - FOOTER / 2, "start");
    fputs("Hollow: within rounding, or two standard errors, of 0.</text>\n</svg>\n", svg);
    return !ferror(svg);
}

bool plot_check_path(const char *path, Error *error) {
    return !path || path_has_extension(path, ".svg") ||
           FAIL_INPUT(error, "%s: the plot is an SVG file, so its name must end in .svg", path);
}

bool plot_write(const Plot *plot, const char *path, Error *error) {
    return file_replace(path, write_svg, plot, false, error);
}
