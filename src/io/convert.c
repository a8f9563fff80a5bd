/* `nicegan convert`. */
#include "io/output.h"
#include "io/safetensors.h"
#include "io/weights.h"

const Option CONVERT_OPTIONS[] = {
    {"out", OPTION_TEXT, 0, "FILE.safetensors", nullptr, "the file to write", 0, 0, 0},
    {0},
};

nicegan_status nicegan_convert(const char *path, const char *const *options, nicegan_error *error) {
    const char *out = nullptr;
    TensorSet set = {};
    bool done = options_apply((OptionGroup[]){{CONVERT_OPTIONS, &out}, {0}}, options, error) &&
                output_check(out, path, error) && weights_read(path, &set, error) &&
                safetensors_write(out, &set, error);
    tensor_set_free(&set);
    return done ? NICEGAN_OK : error->status;
}
