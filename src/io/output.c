#include "io/output.h"

bool output_check(const char *out, const char *input, Error *error) {
    if (!out)
        return FAIL_INPUT(error, "--out is needed");
    return !input || !path_is_same(out, input) ||
           FAIL_INPUT(error, "%s: --out would replace the input", out);
}
