#include "train/sample.h"
#include "cli/command.h"
#include "method/settings.h"

static nicegan_status run(const Arguments *arguments, Error *error) {
    return nicegan_sample(arguments->operands[0], arguments->options, error);
}

const Command SAMPLE_COMMAND = {
    .name = "sample",
    .summary = "Draw images from a checkpoint's averaged generator",
    .usage = "  nicegan sample CHECKPOINT --out DIR|FILE.png [OPTIONS]\n"
             "  CHECKPOINT is a checkpoint or the folder of a run.\n",
    .examples = "  nicegan sample run/checkpoint.safetensors --count 100 --out sheet.png\n"
                "  nicegan sample run/checkpoint.safetensors --count 5000 --class 7 --out horses\n"
                "  nicegan sample run --count 8 --interpolate 12 --out paths.png\n"
                "  nicegan sample run --count 16 --nearest 5 --out copies.png\n",
    .operands = {"CHECKPOINT"},
    .tables = {SAMPLE_OPTIONS, COMPUTE_OPTIONS},
    .run = run,
};
