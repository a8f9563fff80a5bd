/* One run or several, as a page or as the paper's figure. See docs/report.md. */
#ifndef TRAIN_REPORT_H
#define TRAIN_REPORT_H

#include "io/file.h"
#include "io/svg.h"
#include "train/history.h"
#include "train/recipe.h"

#define REPORT_NAME "report.html"
#define SHEET_FORMAT "%06ld.png" /* of the iteration */

enum { MAX_REPORT_RUNS = SVG_COLOURS };

typedef struct {
    const char *folder;
    Recipe *recipe;
    const History *history;
    char name[48]; /* report_write chooses it */
} ReportRun;

typedef struct {
    ReportRun runs[MAX_REPORT_RUNS];
    long count;
} Report;

extern const Option REPORT_OPTIONS[];

/* Replaces `path`, whole or not at all: with the figure if it ends in .svg, and otherwise the page.
 */
bool report_write(Report *report, const char *path, Error *error);

/* The file that nicegan_report writes; `out` may be null. */
const char *report_path(const char *const *runs, const char *out, char buffer[PATH_SIZE]);

/* The parts. Those that write a whole file are FileWriters of a Report. */
bool report_write_page(FILE *html, const void *content, Error *error);
bool report_write_figure(FILE *svg, const void *content, Error *error);
void report_write_charts(FILE *html, const Report *report);

/* Up to `most` of the sheets so far, evenly spread, as figures with their pictures inside. */
enum { MAX_REPORT_SHEETS = 6 };
bool report_write_sheets(FILE *html, const ReportRun *run, long most, Error *error);

#endif
