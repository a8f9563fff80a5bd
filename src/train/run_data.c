#include "train/run_data.h"

#include "io/checkpoint.h"
#include "io/file.h"
#include "io/metadata.h"

bool run_read_checkpoint(const char *path, const char *const *without, TensorSet *file,
                         Recipe *recipe, Error *error) {
    if (!checkpoint_read_without(path, without, file, error))
        return false;
    if (metadata_read(file, recipe_groups(recipe).groups, error))
        return true;
    error_add_context(error, path);
    tensor_set_free(file);
    return false;
}

bool run_request_data(const Recipe *recipe, const char *path, DataRequest *request, Error *error) {
    const char *saved = recipe->run.data;
    *request = (DataRequest){.path = path ? path : saved,
                             .size = recipe->settings.architecture.size,
                             .options = recipe->data,
                             .threads = recipe->compute.threads};
    if (!request->path)
        return FAIL_INPUT(error, "--data is needed");
    return path || path_exists(saved) ||
           FAIL_INPUT(error, "%s: the run's data is not there; --data can say where it is now",
                      saved);
}

bool run_read_data(const Recipe *recipe, const char *path, Dataset *data, Error *error) {
    DataRequest request;
    return run_request_data(recipe, path, &request, error) && dataset_read(&request, data, error);
}

bool run_check_data(const Recipe *recipe, const char *path, const Dataset *data, Error *error) {
    return (dataset_checksum(data) == recipe->run.data_checksum &&
            data->classes == recipe->settings.architecture.classes) ||
           FAIL_INPUT(error, "%s: these are not the images that the run began with",
                      path ? path : recipe->run.data);
}
