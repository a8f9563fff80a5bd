#include "train/chart.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"

enum { LEFT = 58, TOP = 48, WIDTH = 320, HEIGHT = 190, LINE = 17 };
enum { FINE = 10 };        /* curves are drawn in tenths of a pixel */
enum { MOST_MARKED = 12 }; /* a curve of more points has no dots */
enum { MOST_DECADES = 8 };

static const char *const DASHES[CHART_STYLES] = {"none", "60 35", "15 35"};
#define FAINT "#666666"

/* In log10 of the values, if logarithmic. */
typedef struct {
    double low, high, iterations;
    bool logarithmic;
} Axes;

static double half_width(const ChartLine *line, long point) {
    return line->band && line->band->count == line->curve->count
               ? fabs(line->band->points[point].value)
               : 0;
}

static Axes axes_of(const Chart *chart) {
    double low = INFINITY, high = -INFINITY, least_positive = INFINITY;
    for (const ChartLine *line = chart->lines; line < chart->lines + chart->count; line++)
        for (long i = 0; i < line->curve->count; i++) {
            double value = line->curve->points[i].value;
            low = fmin(low, value - half_width(line, i));
            high = fmax(high, value + half_width(line, i));
            least_positive = value > 0 ? fmin(least_positive, value) : least_positive;
        }
    bool logarithmic = chart->logarithmic && high > 10 * least_positive;
    if (logarithmic) {
        high = log10(high);
        low = fmax(log10(least_positive), high - MOST_DECADES);
    }
    double size = fmax(fabs(low), fabs(high));
    double margin = size > 1e-100 ? fmax(0.05 * (high - low), 1e-3 * size) : 1;
    return (Axes){low - margin, high + margin, fmax((double)chart->iterations, 1), logarithmic};
}

static double within_unit(double share) {
    return fmin(fmax(share, 0), 1);
}

static double x_of(Axes axes, double iteration) {
    return LEFT + WIDTH * within_unit(iteration / axes.iterations);
}

/* On a logarithmic axis, 0 lies on the floor. */
static double y_of(Axes axes, double value) {
    double height = !axes.logarithmic ? value : value > 0 ? log10(value) : axes.low;
    return TOP + HEIGHT * within_unit((axes.high - height) / (axes.high - axes.low));
}

/* 1, 2 or 5 times a power of ten, for at most `steps` steps. */
static double tick_step(double range, double steps) {
    double power = pow(10, floor(log10(range / steps))), share = range / steps / power;
    return power * (share <= 1 ? 1 : share <= 2 ? 2 : share <= 5 ? 5 : 10);
}

static void draw_level(FILE *svg, Axes axes, double value) {
    long y = lround(y_of(axes, value));
    svg_line(svg, LEFT, y, LEFT + WIDTH, y, value == 0 ? "#b8b8b8" : SVG_GRID);
    svg_open_text(svg, LEFT - 6, y + 4, "end");
    fprintf(svg, "%.5g</text>\n", value);
}

static void draw_levels(FILE *svg, Axes axes) {
    static const double PARTS[] = {1, 2, 5};
    double range = axes.high - axes.low, step = tick_step(range, 8);
    if (!axes.logarithmic) {
        for (long i = lround(ceil(axes.low / step)); (double)i * step <= axes.high; i++)
            draw_level(svg, axes, (double)i * step);
        return;
    }
    for (long decade = lround(floor(axes.low)); (double)decade <= axes.high; decade++)
        for (long part = 0; part < (range < 2.6 ? COUNT_OF(PARTS) : 1); part++) {
            double height = (double)decade + log10(PARTS[part]);
            if (height >= axes.low && height <= axes.high)
                draw_level(svg, axes, pow(10, height));
        }
}

static void draw_iterations(FILE *svg, Axes axes) {
    double step = fmax(tick_step(axes.iterations, 6), 1);
    const char *suffix = step >= 1e6 ? "M" : step >= 1e3 ? "k" : "";
    double unit = step >= 1e6 ? 1e6 : step >= 1e3 ? 1e3 : 1;
    for (long i = 0; (double)i * step <= axes.iterations; i++) {
        long x = lround(x_of(axes, (double)i * step));
        svg_line(svg, x, TOP, x, TOP + HEIGHT, SVG_GRID);
        svg_open_text(svg, x, TOP + HEIGHT + LINE, "middle");
        fprintf(svg, "%.0f%s</text>\n", (double)i * step / unit, i ? suffix : "");
    }
    svg_open_text(svg, LEFT + WIDTH / 2, TOP + HEIGHT + 2 * LINE - 2, "middle");
    fputs("iteration</text>\n", svg);
}

static void open_fine_group(FILE *svg, const char *colour, int style) {
    fprintf(svg,
            "<g transform='scale(0.1)' fill='none' stroke='%s' stroke-width='17' "
            "stroke-linejoin='round' stroke-dasharray='%s'>",
            colour, DASHES[style]);
}

static void put_point(FILE *svg, Axes axes, double iteration, double value) {
    fprintf(svg, "%ld,%ld ", lround(FINE * x_of(axes, iteration)),
            lround(FINE * y_of(axes, value)));
}

static void draw_line(FILE *svg, Axes axes, const ChartLine *line) {
    const CurvePoint *points = line->curve->points;
    long count = line->curve->count;
    open_fine_group(svg, line->colour, line->style);
    if (line->band) {
        fprintf(svg, "<polygon stroke='none' fill='%s' fill-opacity='0.15' points='", line->colour);
        for (long i = 0; i < count; i++)
            put_point(svg, axes, points[i].iteration, points[i].value + half_width(line, i));
        for (long i = count - 1; i >= 0; i--)
            put_point(svg, axes, points[i].iteration, points[i].value - half_width(line, i));
        fputs("'/>", svg);
    }
    fputs("<polyline points='", svg);
    for (long i = 0; i < count; i++)
        put_point(svg, axes, points[i].iteration, points[i].value);
    fputs("'/>", svg);
    for (long i = 0; count <= MOST_MARKED && i < count; i++)
        fprintf(svg, "<circle cx='%ld' cy='%ld' r='22' stroke-dasharray='none' fill='%s'/>",
                lround(FINE * x_of(axes, points[i].iteration)),
                lround(FINE * y_of(axes, points[i].value)), line->style ? "white" : line->colour);
    fputs("</g>\n", svg);
}

static void draw_heading(FILE *svg, const Chart *chart) {
    enum { DASH = 22, LETTER = 6, KEY_ROW = TOP - 10 };
    fprintf(svg, "<text x='%d' y='%d' font-size='13' font-weight='bold' fill='#222222'>", LEFT,
            KEY_ROW - LINE);
    svg_escape(svg, chart->title);
    fputs("</text>\n", svg);
    long x = LEFT;
    for (int style = 0; style < CHART_STYLES && chart->styles[style]; style++) {
        open_fine_group(svg, FAINT, style);
        fprintf(svg, "<path d='M%ld %dh%d'/></g>", FINE * x, FINE * (KEY_ROW - 4), FINE * DASH);
        svg_open_text(svg, x + DASH + 5, KEY_ROW, "start");
        fprintf(svg, "%s</text>\n", chart->styles[style]);
        x += DASH + 18 + LETTER * (long)strlen(chart->styles[style]);
    }
    svg_open_text(svg, x, KEY_ROW, "start");
    svg_escape(svg, chart->note);
    fputs("</text>\n", svg);
}

bool chart_has_points(const Chart *chart) {
    for (const ChartLine *line = chart->lines; line < chart->lines + chart->count; line++)
        if (!line->hidden && line->curve->count > 0)
            return true;
    return false;
}

void chart_draw(FILE *svg, const Chart *chart) {
    Axes axes = axes_of(chart);
    fputs("<g fill='" FAINT "'>\n", svg);
    draw_heading(svg, chart);
    draw_iterations(svg, axes);
    draw_levels(svg, axes);
    fputs("</g>\n", svg);
    for (const ChartLine *line = chart->lines; line < chart->lines + chart->count; line++)
        if (!line->hidden && line->curve->count > 0)
            draw_line(svg, axes, line);
}
