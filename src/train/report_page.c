/* The page: a summary, the samples, the charts and the settings. It has no script and no link. */
#include <math.h>
#include <string.h>

#include "metrics/scores.h"
#include "train/report.h"

static const char HEAD[] =
    "<!DOCTYPE html>\n<html lang='en'>\n<head>\n<meta charset='utf-8'>\n"
    "<meta name='viewport' content='width=device-width, initial-scale=1'>\n"
    "<meta http-equiv='Content-Security-Policy' "
    "content=\"default-src 'none'; img-src data:; style-src 'unsafe-inline'\">\n"
    "<style>\n"
    "body { font: 15px/1.4 sans-serif; color: #222; background: #fff; max-width: 1200px;"
    " margin: 0 auto; padding: 0 16px 48px }\n"
    "h1 { font-size: 22px; margin: 0; padding: 14px 0 10px; overflow-wrap: anywhere }\n"
    "h1.key { position: sticky; top: 0; background: #fffe; font-size: 17px }\n"
    "h1 span { margin-right: 1.2em; display: inline-block }\n"
    "h2 { font-size: 17px; margin: 28px 0 10px; padding-bottom: 4px; border-bottom: 1px solid #ccc "
    "}\n"
    "h3 { font-size: 15px; margin: 14px 0 6px }\n"
    "i { display: inline-block; width: 1.1em; height: .6em; margin-right: .4em }\n"
    "small, figcaption { color: #666; font-size: 12px }\n"
    "td small { display: block }\n"
    ".table { overflow-x: auto }\n"
    "table { border-collapse: collapse }\n"
    "th, td { text-align: left; vertical-align: top; padding: 4px 22px 4px 0;"
    " border-bottom: 1px solid #eee }\n"
    "th, td { white-space: nowrap }\n"
    ".charts, .sheets { display: grid; grid-template-columns: repeat(auto-fill, minmax(320px, "
    "1fr)) }\n"
    ".sheets { gap: 12px }\n"
    "svg, img { display: block; width: 100%; height: auto }\n"
    "img { image-rendering: pixelated }\n"
    "figure { margin: 0 }\n"
    "ul { columns: 260px; list-style: none; padding: 0; font-size: 13px; overflow-wrap: anywhere "
    "}\n"
    "li { break-inside: avoid }\n"
    "li span { color: #666 }\n"
    "</style>\n";

static void write_name(FILE *html, const Report *report, long index) {
    if (report->count > 1)
        fprintf(html, "<i style='background: %s'></i>", svg_colour(index));
    svg_escape(html, report->runs[index].name);
}

static void write_heading(FILE *html, const Report *report) {
    fputs("<title>nicegan:", html);
    for (long i = 0; i < report->count; i++) {
        fputs(i ? ", " : " ", html);
        svg_escape(html, report->runs[i].name);
    }
    fprintf(html, "</title>\n</head>\n<body>\n<h1%s>", report->count > 1 ? " class='key'" : "");
    for (long i = 0; i < report->count; i++) {
        fputs("<span>", html);
        write_name(html, report, i);
        fputs("</span>", html);
    }
    fputs("</h1>\n", html);
}

static void write_score(FILE *html, const char *name, const Curve *curve) {
    if (curve->count == 0) {
        fputs("<td><td>", html);
        return;
    }
    ScoreKind kind = curve->kind;
    fprintf(html, "<td>%.4g<small>%s, %ld against %ld</small><td>%.4g<small>at %.0f</small>",
            curve->last.value, kind.dims ? score_name(name, kind.dims).text : name, kind.count_a,
            kind.count_b, curve->lowest.value, curve->lowest.iteration);
}

static void write_last(FILE *html, const Curve *curve) {
    fputs("<td>", html);
    if (curve->count > 0)
        fprintf(html, "%.3g", curve->last.value);
}

static bool any_run_has(const Report *report, CurveName name) {
    bool found = false;
    for (long i = 0; i < report->count; i++)
        found |= report->runs[i].history->curves[name].count > 0;
    return found;
}

static void write_summary(FILE *html, const Report *report) {
    bool fid = any_run_has(report, CURVE_FID), swd = any_run_has(report, CURVE_SWD);
    bool gap = any_run_has(report, CURVE_D_GAP);
    fprintf(html,
            "<div class='table'><table>\n<tr><th>Run<th>Iteration<th>Training time%s%s%s<th>beta\n",
            fid ? "<th>Last FID<th>Best" : "", swd ? "<th>Last SWD<th>Best" : "",
            gap ? "<th>D's gap" : "");
    for (long i = 0; i < report->count; i++) {
        const History *history = report->runs[i].history;
        long seconds = lround(fmin(fmax(history->seconds, 0), 1e15));
        fputs("<tr><th>", html);
        write_name(html, report, i);
        fprintf(html, "<td>%ld of %ld<td>%ld:%02ld:%02ld", history->iteration,
                report->runs[i].recipe->run.iters, seconds / 3600, seconds / 60 % 60, seconds % 60);
        if (fid)
            write_score(html, "FID", &history->curves[CURVE_FID]);
        if (swd)
            write_score(html, "SWD", &history->curves[CURVE_SWD]);
        if (gap)
            write_last(html, &history->curves[CURVE_D_GAP]);
        write_last(html, &history->curves[CURVE_BETA]);
        fputc('\n', html);
    }
    fputs("</table></div>\n", html);
    if (swd && !gap)
        fputs("<p><small>D's outputs on unseen images need --held-out, or a --subset that leaves "
              "some out.</small>\n",
              html);
}

static bool write_samples(FILE *html, const Report *report, Error *error) {
    fputs("<h2>Samples</h2>\n", html);
    for (long i = 0; i < report->count; i++) {
        if (report->count > 1) {
            fputs("<h3>", html);
            write_name(html, report, i);
            fputs("</h3>\n", html);
        }
        fputs("<div class='sheets'>\n", html);
        if (!report_write_sheets(html, &report->runs[i],
                                 MAX_REPORT_SHEETS / (report->count > 1 ? 2 : 1), error))
            return false;
        fputs("</div>\n", html);
    }
    return true;
}

typedef struct {
    int group;
    const Option *option;
} Setting;

static const char *setting_text(const ReportRun *run, Setting setting,
                                char buffer[OPTION_TEXT_SIZE]) {
    const void *values = recipe_groups(run->recipe).groups[setting.group].values;
    const char *text = option_text(setting.option, values, buffer);
    return text ? text : "";
}

static void write_shared(FILE *html, const ReportRun *run, Setting setting) {
    char buffer[OPTION_TEXT_SIZE];
    const char *text = setting_text(run, setting, buffer);
    if (!*text)
        return;
    fprintf(html, "<li><span>%s</span> ", setting.option->name);
    svg_escape(html, text);
    fputc('\n', html);
}

static void write_setting(FILE *html, const Report *report, Setting setting, bool differing) {
    char first[OPTION_TEXT_SIZE], buffer[OPTION_TEXT_SIZE];
    bool differs = false;
    for (long i = 1; i < report->count; i++)
        differs |= strcmp(setting_text(&report->runs[0], setting, first),
                          setting_text(&report->runs[i], setting, buffer)) != 0;
    if (!differing && !differs)
        write_shared(html, &report->runs[0], setting);
    if (!differing || !differs)
        return;
    fprintf(html, "\n<tr><th>%s", setting.option->name);
    for (long i = 0; i < report->count; i++) {
        fputs("<td>", html);
        svg_escape(html, setting_text(&report->runs[i], setting, buffer));
    }
}

static void write_settings_that(FILE *html, const Report *report, bool differing) {
    RecipeGroups all = recipe_groups(report->runs[0].recipe);
    for (int group = 0; all.groups[group].table; group++)
        for (const Option *option = all.groups[group].table; option->name; option++)
            if (!(option->flags & OPTION_UNSAVED) && strncmp(option->name, "best-", 5) != 0)
                write_setting(html, report, (Setting){group, option}, differing);
}

static void write_settings(FILE *html, const Report *report) {
    fputs("<h2>Settings</h2>\n", html);
    if (report->count > 1) {
        fputs("<div class='table'><table>\n<tr><th>Differing", html);
        for (long i = 0; i < report->count; i++) {
            fputs("<th>", html);
            write_name(html, report, i);
        }
        write_settings_that(html, report, true);
        fputs("\n</table></div>\n<h3>Shared</h3>\n", html);
    }
    fputs("<ul>\n", html);
    write_settings_that(html, report, false);
    fputs("</ul>\n", html);
}

bool report_write_page(FILE *html, const void *content, Error *error) {
    const Report *report = content;
    fputs(HEAD, html);
    write_heading(html, report);
    write_summary(html, report);
    report_write_charts(html, report);
    if (!write_samples(html, report, error))
        return false;
    write_settings(html, report);
    fputs("</body>\n</html>\n", html);
    return !ferror(html);
}
