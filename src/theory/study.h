/* One call of the theory: its options, its tapes, and where its rows go. */
#ifndef THEORY_STUDY_H
#define THEORY_STUDY_H

#include "method/settings.h"
#include "theory/plot.h"
#include "theory/subject.h"

typedef struct {
    const char *checkpoint, *data, *held_out, *plot, *r;
    long images, scored, draws, seed;
    double standard_errors, delta, epsilon;
    bool sweep;
    Settings settings; /* the checkpoint's or the format's, under those that the user gives */
} TheoryOptions;

extern const Option THEORY_OPTIONS[];

typedef struct {
    TheoryOptions options;
    Compute compute;
    Tape *tape; /* F64 */
    nicegan_reporter reporter;
    void *user;
    const char *network; /* for the rows that follow */
    long failures;
    Plot plot;
} Study;

/* Finish it even after a failure. */
bool study_open(Study *study, const char *const *options, nicegan_reporter reporter, void *user,
                Error *error);

/* Lays `options` over the present values. */
bool study_apply(Study *study, const char *const *options, Error *error);

/* Writes the plot if `done`, releases the study and gives the call's status. */
nicegan_status study_finish(Study *study, bool done, Error *error);

/* Names the rows that follow, and gives the subject the user's seed and draws. */
void study_begin(Study *study, const char *network, Subject *subject);

/* The deviation of the noise that the equations are evaluated at. */
double study_beta(const Study *study);

typedef struct {
    char text[96];
} RowName;

[[gnu::format(printf, 1, 2)]]
RowName row_name(const char *format, ...);

/* `row` with an independent value, and its difference from it. */
nicegan_row row_beside(nicegan_row row, const char *method, Estimate truth);

void study_show(Study *study, nicegan_row row);
void study_show_value(Study *study, const char *equation, const char *quantity, Estimate value);

/* The row passes if its difference is within `tolerance` plus the allowed standard errors. */
nicegan_row study_judge(const Study *study, nicegan_row row, double tolerance);

/* Judges the row, and shows it. */
void study_check(Study *study, nicegan_row row, double tolerance);

#endif
