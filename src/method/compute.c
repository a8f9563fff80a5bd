/* The options that choose threads and kernels, and the tape that they give. */
#include "method/settings.h"

// clang-format off
const Option COMPUTE_OPTIONS[] = {
    {"threads", OPTION_INTEGER, offsetof(Compute, threads), "N", "0",
     "0 means every core; results do not depend on it",
     0, MAX_THREADS, OPTION_UNSAVED | OPTION_CHANGEABLE},
    {"kernels", OPTION_TEXT, offsetof(Compute, kernels), "NAME", "auto",
     "auto, plain (the reference), portable, avx2 or avx512", 0, 0, OPTION_CHANGEABLE},
    {0},
};
// clang-format on

Tape *compute_new_tape(const Compute *compute, Dtype dtype, Error *error) {
    const Backend *backend = backend_choose(dtype, compute->kernels, error);
    return backend ? tape_new(backend, machine_threads(compute->threads), error) : nullptr;
}
