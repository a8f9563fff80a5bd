/* Which curves share a chart, and how the charts are laid out on the page and in the figure. */
#include <string.h>

#include "base/memory.h"
#include "metrics/scores.h"
#include "train/chart.h"
#include "train/report.h"

enum { LOGARITHMIC = 1, IN_FIGURE = 2, EACH_RUN = 4 /* gets a chart of its own, on one scale */ };

typedef struct {
    const char *section; /* that it begins, or null */
    const char *title, *note;
    int flags;
    CurveName curves[CHART_STYLES];
    const char *styles[CHART_STYLES]; /* none for a single curve */
} Panel;

// clang-format off
static const Panel PANELS[] = {
    {"Quality and overfitting", "FID", nullptr, LOGARITHMIC | IN_FIGURE, {CURVE_FID}, {0}},
    {nullptr, "SWD", nullptr, LOGARITHMIC | IN_FIGURE, {CURVE_SWD}, {0}},
    {nullptr, "The gap in D's mean output", "training minus held-out images", IN_FIGURE, {CURVE_D_GAP}, {0}},
    {"The discriminator", "Weight norm", "sum of (2,1) norms, as stored", IN_FIGURE, {CURVE_WEIGHT_NORM}, {0}},
    {nullptr, "Weight norm", "after spectral normalisation", 0, {CURVE_WEIGHT_NORM_SPECTRAL}, {0}},
    {nullptr, "Squared norm of dL/df", "", LOGARITHMIC | IN_FIGURE, {CURVE_DL_DF_REAL, CURVE_DL_DF_FAKE}, {"real", "fake"}},
    {nullptr, "Squared norm of df/dx", "", LOGARITHMIC | IN_FIGURE, {CURVE_DF_DX_REAL, CURVE_DF_DX_FAKE}, {"real", "fake"}},
    {nullptr, "Squared norm of dL/dx", "", LOGARITHMIC | IN_FIGURE, {CURVE_DL_DX_REAL, CURVE_DL_DX_FAKE}, {"real", "fake"}},
    {"D's outputs", "Mean D(x)", "", EACH_RUN | IN_FIGURE, {CURVE_D_TRAIN, CURVE_D_HELD_OUT, CURVE_D_FAKE},
     {"training, ±1 sd", "held out", "fake"}},
    {"Training", "r", "mean sign of D on real images", 0, {CURVE_R}, {0}},
    {nullptr, "beta", "the noise's standard deviation", 0, {CURVE_BETA}, {0}},
    {nullptr, "ADA's p", "the chance of each augmentation", 0, {CURVE_ADA_P}, {0}},
    {nullptr, "Adversarial losses", "", 0, {CURVE_LOSS_D, CURVE_LOSS_G}, {"D", "G"}},
    {nullptr, "Consistency term", "", LOGARITHMIC, {CURVE_CONSISTENCY_D, CURVE_CONSISTENCY_G}, {"D steps", "G step"}},
};
// clang-format on

/* Scores of different kinds do not compare, and the chart must say so. */
static void describe_score(Chart *chart, const Panel *panel) {
    const ScoreKind *kind = nullptr;
    bool alike = true;
    for (const ChartLine *line = chart->lines; line < chart->lines + chart->count; line++)
        if (line->curve->count > 0) {
            alike &= !kind || memcmp(kind, &line->curve->kind, sizeof *kind) == 0;
            kind = &line->curve->kind;
        }
    if (!kind || !alike) {
        snprintf(chart->note, sizeof chart->note, "not comparable: features or counts differ");
        return;
    }
    if (kind->dims)
        snprintf(chart->title, sizeof chart->title, "%s",
                 score_name(panel->title, kind->dims).text);
    snprintf(chart->note, sizeof chart->note, "%ld samples against %ld; lower is better",
             kind->count_a, kind->count_b);
}

static long count_charts(const Report *report, const Panel *panel) {
    return panel->flags & EACH_RUN ? report->count : 1;
}

static Chart chart_of(const Report *report, const Panel *panel, long index) {
    bool apart = count_charts(report, panel) > 1;
    Chart chart = {.logarithmic = panel->flags & LOGARITHMIC};
    memcpy(chart.styles, panel->styles, sizeof chart.styles);
    for (long run = 0; run < report->count; run++) {
        const History *history = report->runs[run].history;
        chart.iterations = max_long(chart.iterations, history->iteration);
        if (panel->curves[0] == CURVE_CONSISTENCY_D &&
            report->runs[run].recipe->settings.reg != REG_NICE)
            continue;
        for (int style = 0; style < CHART_STYLES && (style == 0 || panel->styles[style]); style++) {
            CurveName name = panel->curves[style];
            chart.lines[chart.count++] = (ChartLine){
                &history->curves[name],
                name == CURVE_D_TRAIN ? &history->curves[CURVE_D_TRAIN_SPREAD] : nullptr,
                svg_colour(run), style, apart && run != index};
        }
    }
    snprintf(chart.title, sizeof chart.title, "%s%s%s", panel->title, apart ? ": " : "",
             apart ? report->runs[index].name : "");
    if (panel->note)
        snprintf(chart.note, sizeof chart.note, "%s", panel->note);
    else
        describe_score(&chart, panel);
    return chart;
}

/* A lone run's outputs are one chart, which needs no section of its own. */
void report_write_charts(FILE *html, const Report *report) {
    const char *section = nullptr; /* not yet begun */
    bool open = false;
    for (const Panel *panel = PANELS; panel < PANELS + COUNT_OF(PANELS); panel++) {
        if (panel->section && (report->count > 1 || !(panel->flags & EACH_RUN)))
            section = panel->section;
        for (long i = 0; i < count_charts(report, panel); i++) {
            Chart chart = chart_of(report, panel, i);
            if (!chart_has_points(&chart))
                continue;
            if (section)
                fprintf(html, "%s<h2>%s</h2>\n<div class='charts'>\n", open ? "</div>\n" : "",
                        section);
            section = nullptr;
            open = true;
            svg_open(html, CHART_WIDTH, CHART_HEIGHT);
            chart_draw(html, &chart);
            fputs("</svg>\n", html);
        }
    }
    fputs(open ? "</div>\n" : "", html);
}

enum { COLUMNS = 3, KEY_HEIGHT = 24, MARGIN = 10 };

/* The figure has one score: FID if there is any. Gives the number of charts, and if `svg` is not
 * null, draws them from `top` down. */
static long draw_grid(FILE *svg, const Report *report, long top) {
    long count = 0;
    for (const Panel *panel = PANELS; panel < PANELS + COUNT_OF(PANELS); panel++) {
        if (!(panel->flags & IN_FIGURE) || (panel->curves[0] == CURVE_SWD && count > 0))
            continue;
        for (long i = 0; i < count_charts(report, panel); i++) {
            Chart chart = chart_of(report, panel, i);
            if (!chart_has_points(&chart))
                continue;
            if (svg) {
                fprintf(svg, "<g transform='translate(%ld,%ld)'>\n", count % COLUMNS * CHART_WIDTH,
                        top + count / COLUMNS * CHART_HEIGHT);
                chart_draw(svg, &chart);
                fputs("</g>\n", svg);
            }
            count++;
        }
    }
    return count;
}

/* The runs' colours and names, side by side. Gives the height; `svg` may be null. */
static long draw_key(FILE *svg, const Report *report) {
    enum { INSET = 58, SWATCH = 22, LETTER = 9 };
    long x = INSET, y = KEY_HEIGHT;
    for (long i = 0; i < report->count; i++) {
        long width = 2L * SWATCH + MARGIN + LETTER * (long)strlen(report->runs[i].name);
        if (x + width > (long)COLUMNS * CHART_WIDTH) {
            x = INSET;
            y += KEY_HEIGHT;
        }
        if (svg) {
            fprintf(svg, "<rect x='%ld' y='%ld' width='%d' height='10' fill='%s'/>", x, y - 10,
                    SWATCH, svg_colour(i));
            fprintf(svg, "<text x='%ld' y='%ld' font-size='15'>", x + SWATCH + 6, y);
            svg_escape(svg, report->runs[i].name);
            fputs("</text>\n", svg);
        }
        x += width;
    }
    return y + MARGIN;
}

bool report_write_figure(FILE *svg, const void *content, Error *error) {
    const Report *report = content;
    long top = draw_key(nullptr, report);
    long charts = draw_grid(nullptr, report, top);
    if (charts == 0)
        return FAIL_INPUT(error, "the figure needs scores and diagnostics, and no run has any yet");
    svg_open(svg, (long)COLUMNS * CHART_WIDTH, top + divide_up(charts, COLUMNS) * CHART_HEIGHT);
    draw_key(svg, report);
    draw_grid(svg, report, top);
    fputs("</svg>\n", svg);
    return !ferror(svg);
}
