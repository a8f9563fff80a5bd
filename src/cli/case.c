#include "oracle/case.h"
#include "cli/command.h"
#include "io/dataset.h"
#include "method/settings.h"

static nicegan_status run(const Arguments *arguments, Error *error) {
    return nicegan_case(arguments->options, error);
}

const Command CASE_COMMAND = {
    .name = "case",
    .summary = "Write a case for any configuration, fresh or from a checkpoint",
    .usage = "  nicegan case --out FILE [--step d|g|r1|path|iteration] [OPTIONS]\n"
             "  nicegan case --out DIR --iters N [OPTIONS]\n",
    .examples = "  nicegan case --step g --width 256 --batch 50 --out g.case.safetensors\n"
                "  nicegan case --checkpoint run/checkpoint.safetensors --out d.case.safetensors\n"
                "  nicegan case --checkpoint run --iters 5 --out cases\n",
    .tables = {CASE_OPTIONS, DATA_OPTIONS, SETTINGS_OPTIONS},
    .defaults = CASE_DEFAULTS,
    .run = run,
};
