#include "cli/command.h"
#include "io/weights.h"

static nicegan_status run(const Arguments *arguments, Error *error) {
    return nicegan_convert(arguments->operands[0], arguments->options, error);
}

const Command CONVERT_COMMAND = {
    .name = "convert",
    .summary = "Turn a PyTorch state_dict into safetensors, executing nothing",
    .usage = "  nicegan convert FILE --out FILE.safetensors\n",
    .examples =
        "  nicegan convert pt_inception-2015-12-05-6726825d.pth --out inception.safetensors\n",
    .operands = {"FILE"},
    .tables = {CONVERT_OPTIONS},
    .run = run,
};
