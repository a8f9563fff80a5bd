#include "train/run.h"

#include <jansson.h>
#include <stdlib.h>

#include "base/memory.h"
#include "io/metadata.h"
#include "io/output.h"
#include "method/step.h"
#include "train/best.h"
#include "train/report.h"
#include "train/run_data.h"

const char *run_path_to_save(const char *path, char absolute[PATH_SIZE]) {
    json_t *text = realpath(path, absolute) ? json_string(absolute) : nullptr;
    const char *saved = text ? absolute : nullptr;
    json_decref(text);
    return saved;
}

static bool load_data(Run *run, const char *path, bool resuming, DataRequest *request,
                      Error *error) {
    RunOptions *own = &run->recipe.run;
    Architecture *shape = &run->recipe.settings.architecture;
    if (!run_request_data(&run->recipe, path, request, error))
        return false;
    request->watcher = run->watcher;
    request->user = run->user;
    if (!dataset_read(request, &run->data, error) ||
        (resuming && !run_check_data(&run->recipe, path, &run->data, error)))
        return false;
    if (!resuming)
        own->data_checksum = dataset_checksum(&run->data);
    own->data = run_path_to_save(own->data, run->data_path); /* without, resuming needs --data */
    shape->classes = run->data.classes;
    return batches_open(&run->batches, &run->data, &run->recipe.settings, own->mirror, error);
}

static bool check_unused(const char *folder, Error *error) {
    static const char *const SIGNS[] = {LOG_NAME, SAMPLES_NAME, BEST_NAME, REPORT_NAME, nullptr};
    if (folder_holds_run(folder))
        return FAIL_INPUT(
            error, "%s already holds a run; go on with --resume, or choose another --out", folder);
    char path[PATH_SIZE];
    for (const char *const *name = SIGNS; *name; name++) {
        if (!path_join(path, folder, *name, error))
            return false;
        if (path_exists(path) &&
            !path_is_empty_file(path)) /* as a start that was cut short leaves */
            return FAIL_INPUT(error, "%s already holds part of a run, %s; choose another --out",
                              folder, *name);
    }
    return true;
}

static bool reserve_memory(Run *run, Error *error) {
    const Dataset *data = &run->data;
    run->gan.group = run->group;
    return step_reserve(
        &run->gan, data->count * 3 * data->size * data->size + run->batches.tensors.bytes, error);
}

static bool open_tape(Run *run, Error *error) {
    Compute *compute = &run->recipe.compute;
    compute->threads = compute->threads ? compute->threads : run->default_threads;
    run->tape = compute_new_tape(compute, DTYPE_F32, error);
    return run->tape != nullptr;
}

static bool start(Run *run, const char *const *options, Error *error) {
    DataRequest request;
    Recipe *recipe = &run->recipe;
    run->folder = recipe->run.out;
    bool leads = run_leads(run);
    if (!output_check(run->folder, nullptr, error) || !settings_check(&recipe->settings, error) ||
        !path_join(run->checkpoint, run->folder, CHECKPOINT_NAME, error) ||
        (leads && !check_unused(run->folder, error)) || !open_tape(run, error) ||
        !load_data(run, recipe->run.data, false, &request, error) ||
        !gan_open(&run->gan, &recipe->settings, run->tape, nullptr, GAN_WHOLE, error) ||
        !gan_check_sites(&run->gan, error) || !reserve_memory(run, error))
        return false;
    /* Loading takes time, so the folder is checked again once the log has locked it. */
    return !leads ||
           (monitor_open(run, &request, options, error) && folder_create(run->folder, error) &&
            log_open(&run->log, run->folder, error) && check_unused(run->folder, error));
}

static bool restore(Run *run, const TensorSet *file, const char *const *options, Error *error) {
    Recipe *recipe = &run->recipe;
    if (!metadata_copy(&run->saved, file, error) ||
        !recipe_from_checkpoint(recipe, &run->saved, options, error))
        return false;
    return open_tape(run, error) &&
           gan_open(&run->gan, &recipe->settings, run->tape, file, GAN_WHOLE, error);
}

static bool resume(Run *run, const char *const *options, Error *error) {
    const RunOptions *own = &run->recipe.run;
    run->folder = own->resume;
    if (own->out && !path_is_same(own->out, run->folder))
        return FAIL_INPUT(error, "--resume goes on in its own folder, so --out cannot differ");
    if (!path_join(run->checkpoint, run->folder, CHECKPOINT_NAME, error))
        return false;
    if (!path_exists(run->checkpoint))
        return FAIL_INPUT(error, "%s: --resume needs a run's folder, with %s in it", run->folder,
                          CHECKPOINT_NAME);
    TensorSet file = {};
    if ((run_leads(run) && !log_open(&run->log, run->folder, error)) ||
        !checkpoint_read(run->checkpoint, &file, error))
        return false;
    file.expendable = true; /* or the state would be in memory twice */
    bool restored = restore(run, &file, options, error);
    tensor_set_free(&file);
    if (!restored) {
        error_add_context(error, run->checkpoint);
        return false;
    }
    run->finished = *run->gan.iteration >= own->iters;
    DataRequest request;
    return run->finished ||
           (load_data(run, options_given(options, "data"), true, &request, error) &&
            reserve_memory(run, error) &&
            (!run_leads(run) ||
             (monitor_open(run, &request, options, error) && monitor_rewind(run, error))));
}

static bool open_own(Run *run, const char *const *options, Error *error) {
    return recipe_from_options(&run->recipe, options, error) &&
           (run->recipe.run.resume ? resume(run, options, error) : start(run, options, error));
}

/* Each rank keeps its own copy of the state, so all must begin alike and round alike. */
static bool check_ranks_agree(const Run *run, Error *error) {
    const struct {
        const char *what;
        long value;
    } FACTS[] = {
        {"images", run->recipe.run.data_checksum},
        {"checkpoints", *run->gan.iteration},
        {"kernels; choose with --kernels", (long)(name_hash(run->tape->backend->name) >> 32)}};
    for (long i = 0; i < COUNT_OF(FACTS); i++) {
        long value = FACTS[i].value;
        if (group_total(run->group, group_total(run->group, value) != value * run->group.size))
            return FAIL_INPUT(error, "the ranks have different %s", FACTS[i].what);
    }
    return true;
}

bool run_open(Run *run, const char *const *options, Error *error) {
    run->group = group_of_job();
    run->default_threads = machine_threads_among(group_ranks_on_host(run->group));
    if (run_leads(run) && !open_own(run, options, error))
        return false;
    group_total(run->group, 0); /* the others wait, so that a mistake is reported once */
    if ((!run_leads(run) && !open_own(run, options, error)) || !check_ranks_agree(run, error))
        return false;
    if (run_leads(run))
        folder_remove_temporaries(run->folder);
    return true;
}

void run_close(Run *run) {
    monitor_close(run->monitor);
    log_close(&run->log);
    gan_close(&run->gan);
    tape_free(run->tape);
    batches_close(&run->batches);
    dataset_free(&run->data);
    tensor_set_free(&run->saved);
}

bool run_check_state(const Run *run, Error *error) {
    const TensorSet *state = &run->gan.state;
    for (long i = 0; i < state->count; i++)
        if (!tensor_is_finite(state->tensors[i]))
            return FAIL_RUN(error, "%s is not finite after iteration %ld, so it was not saved",
                            state->tensors[i]->name, *run->gan.iteration);
    return true;
}

bool run_save(Run *run, Error *error) {
    TensorSet *state = &run->gan.state;
    return run_check_state(run, error) && log_sync(&run->log, error) &&
           metadata_write(state, recipe_groups(&run->recipe).groups, error) &&
           checkpoint_write(run->checkpoint, state, error);
}
