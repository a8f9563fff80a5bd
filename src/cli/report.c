#include "train/report.h"

#include "cli/command.h"

static nicegan_status run(const Arguments *arguments, Error *error) {
    const char *const *runs = arguments->operands;
    nicegan_status status = nicegan_report(runs, arguments->options, error);
    char buffer[PATH_SIZE];
    if (status == NICEGAN_OK)
        fprintf(stderr, "Wrote %s\n",
                report_path(runs, options_given(arguments->options, "out"), buffer));
    return status;
}

const Command REPORT_COMMAND = {
    .name = "report",
    .summary = "Draw the curves, samples and settings of one run, or overlay several",
    .usage = "  nicegan report RUN... [--out FILE.html|FILE.svg]\n",
    .examples = "  nicegan report run\n"
                "  nicegan report plain an nice --out compared.html\n"
                "  nicegan report plain an nice --out figure.svg\n",
    .operands = {"RUN..."},
    .tables = {REPORT_OPTIONS},
    .run = run,
};
