#include <stdio.h>

#include "cli/command.h"
#include "cli/loading.h"
#include "io/dataset.h"
#include "io/export.h"

static int watch(const nicegan_run *run, const nicegan_progress *progress, void *meter) {
    loading_watch(run, progress, meter);
    if (!progress->loading)
        printf("%ld image%s of %ld class%s\n", run->images, run->images == 1 ? "" : "s",
               run->classes, run->classes == 1 ? "" : "es");
    return 0;
}

static nicegan_status run(const Arguments *arguments, Error *error) {
    LoadingMeter meter = {};
    nicegan_status status =
        nicegan_data(arguments->operands[0], arguments->options, watch, &meter, error);
    loading_finish(&meter);
    return status;
}

const Command DATA_COMMAND = {
    .name = "data",
    .summary = "Write a data set as training sees it",
    .usage = "  nicegan data PATH --out FILE.safetensors|FILE.png [OPTIONS]\n",
    .examples = "  nicegan data photos --size 64 --out preview.png\n"
                "  nicegan data cifar-10-binary.tar.gz --subset 10% --out tenth.safetensors\n",
    .operands = {"PATH"},
    .tables = {EXPORT_OPTIONS, DATA_OPTIONS},
    .run = run,
};
