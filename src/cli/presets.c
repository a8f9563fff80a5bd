#include <stdio.h>
#include <string.h>

#include "base/memory.h"
#include "cli/command.h"
#include "cli/json.h"
#include "train/estimate.h"

// clang-format off
static const Option PRESETS_OPTIONS[] = {
    {"json", OPTION_FLAG, 0, "", "false", "print JSON", 0, 0, 0},
    {0},
};
// clang-format on

static void print_row(const Preset *preset, Estimate estimate) {
    static const struct {
        const char *name;
        double seconds;
    } UNITS[] = {{"seconds", 1}, {"minutes", 60}, {"hours", 3600}, {"days", 86400}};
    double seconds = estimate.seconds * (double)estimate.iterations;
    int unit = 0;
    while (unit + 1 < COUNT_OF(UNITS) && seconds >= 2 * UNITS[unit + 1].seconds)
        unit++;
    printf("%-14s %10ld %7.3g %5.0f %-7s %4.2f GiB  %s\n", preset->name, estimate.iterations,
           estimate.seconds, seconds / UNITS[unit].seconds, UNITS[unit].name,
           (double)estimate.bytes / (1 << 30), preset->about);
}

static bool list_presets(Tape *tape, json_t *rows, Error *error) {
    Speeds speeds;
    if (!estimate_speeds(tape, &speeds, error))
        return false;
    if (!rows)
        printf("Estimates for %d thread%s and %s kernels, with NICE's noise on and without the "
               "data.\n\n"
               "%-14s %10s %7s %13s %8s\n",
               tape->workers.threads, tape->workers.threads == 1 ? "" : "s", tape->backend->name,
               "Preset", "iterations", "s each", "in all       ", "memory");
    for (const Preset *preset = PRESETS; preset->name; preset++) {
        Estimate estimate;
        if (!estimate_preset(preset, tape, speeds, &estimate, error))
            return false;
        if (!rows)
            print_row(preset, estimate);
        else
            json_array_append_new(rows,
                                  json_pack("{s:s, s:s, s:I, s:f, s:I}", "name", preset->name,
                                            "about", preset->about, "iterations",
                                            (json_int_t)estimate.iterations, "seconds_each",
                                            estimate.seconds, "bytes", (json_int_t)estimate.bytes));
    }
    return true;
}

/* `train` chooses such a value as it starts. Given as 0, it would mean "never". */
static bool is_left_open(const Option *option, const char *text) {
    return !option->fallback && strcmp(text, "0") == 0;
}

/* Every option, as `train` would have it. */
static bool show_preset(const char *name, json_t *values, Error *error) {
    Recipe recipe;
    if (!recipe_from_options(&recipe, (const char *const[]){"preset", name, nullptr}, error))
        return false;
    RecipeGroups all = recipe_groups(&recipe);
    for (const OptionGroup *group = all.groups; group->table; group++)
        for (const Option *option = group->table; option->name; option++) {
            char buffer[OPTION_TEXT_SIZE];
            const char *text = option_text(option, group->values, buffer);
            if (!text || option->flags & OPTION_DERIVED || is_left_open(option, text))
                continue;
            if (values)
                json_object_set_new(values, option->name, json_string(text));
            else
                printf("--%s%c%s\n", option->name, option->kind == OPTION_FLAG ? '=' : ' ', text);
        }
    return true;
}

static nicegan_status run(const Arguments *arguments, Error *error) {
    bool as_json = false;
    Compute compute = {};
    OptionGroup groups[] = {{PRESETS_OPTIONS, &as_json}, {COMPUTE_OPTIONS, &compute}, {0}};
    options_reset(groups);
    Tape *tape = options_apply(groups, arguments->options, error)
                     ? compute_new_tape(&compute, DTYPE_F32, error)
                     : nullptr;
    const char *name = arguments->operands[0];
    json_t *json = !as_json ? nullptr : name ? json_object() : json_array();
    bool done = tape && (name ? show_preset(name, json, error) : list_presets(tape, json, error)) &&
                (!as_json || print_json(json_incref(json), error));
    json_decref(json);
    tape_free(tape);
    return done ? NICEGAN_OK : error->status;
}

const Command PRESETS_COMMAND = {
    .name = "presets",
    .summary = "List the presets with their time on this machine, or show one",
    .usage = "  nicegan presets [NAME] [OPTIONS]\n",
    .examples = "  nicegan presets\n"
                "  nicegan presets low-shot\n",
    .operands = {"NAME"},
    .optional_operands = 1,
    .tables = {PRESETS_OPTIONS, COMPUTE_OPTIONS},
    .run = run,
};
