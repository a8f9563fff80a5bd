#include "train/run.h"

#include <jansson.h>
#include <stdlib.h>

#include "io/metadata.h"
#include "io/output.h"
#include "method/step.h"
#include "train/best.h"
#include "train/report.h"
#include "train/run_data.h"

const char *run_path_to_save(const char *path, char absolute[PATH_SIZE]) {
    json_t *text = realpath(path, absolute) ? json_string(absolute) : NULL;
    const char *saved = text ? absolute : NULL;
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
    static const char *const SIGNS[] = {LOG_NAME, SAMPLES_NAME, BEST_NAME, REPORT_NAME, NULL};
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
    return step_reserve(
        &run->gan, data->count * 3 * data->size * data->size + run->batches.tensors.bytes, error);
}

static bool start(Run *run, const char *const *options, Error *error) {
    DataRequest request;
    Recipe *recipe = &run->recipe;
    run->folder = recipe->run.out;
    if (!output_check(run->folder, NULL, error) || !settings_check(&recipe->settings, error) ||
        !path_join(run->checkpoint, run->folder, CHECKPOINT_NAME, error) ||
        !check_unused(run->folder, error))
        return false;
    run->tape = compute_new_tape(&recipe->compute, DTYPE_F32, error);
    /* Loading takes time, so the folder is checked again once the log has locked it. */
    return run->tape && load_data(run, recipe->run.data, false, &request, error) &&
           gan_open(&run->gan, &recipe->settings, run->tape, NULL, GAN_WHOLE, error) &&
           gan_check_sites(&run->gan, error) && reserve_memory(run, error) &&
           monitor_open(run, &request, options, error) && folder_create(run->folder, error) &&
           log_open(&run->log, run->folder, error) && check_unused(run->folder, error);
}

static bool restore(Run *run, const TensorSet *file, const char *const *options, Error *error) {
    Recipe *recipe = &run->recipe;
    if (!metadata_copy(&run->saved, file, error) ||
        !recipe_from_checkpoint(recipe, &run->saved, options, error))
        return false;
    run->tape = compute_new_tape(&recipe->compute, DTYPE_F32, error);
    return run->tape && gan_open(&run->gan, &recipe->settings, run->tape, file, GAN_WHOLE, error);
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
    TensorSet file = {0};
    if (!log_open(&run->log, run->folder, error) || !checkpoint_read(run->checkpoint, &file, error))
        return false;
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
            reserve_memory(run, error) && monitor_open(run, &request, options, error) &&
            monitor_rewind(run, error));
}

bool run_open(Run *run, const char *const *options, Error *error) {
    bool ready =
        recipe_from_options(&run->recipe, options, error) &&
        (run->recipe.run.resume ? resume(run, options, error) : start(run, options, error));
    if (ready)
        folder_remove_temporaries(run->folder);
    return ready;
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
