#include "kernels/backend.h"

#include <string.h>

#include "base/memory.h"

extern const Kernels kernels_f64, kernels_f32, kernels_portable, kernels_avx2, kernels_avx512;

static bool always(void) {
    return true;
}

#ifdef __x86_64__
static bool has_avx2(void) {
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
}

static bool has_avx512(void) {
    return __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
           __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512bw");
}
#endif

static const Backend BACKENDS[] = {
    {"plain", DTYPE_F64, false, always, &kernels_f64},
    {"plain", DTYPE_F32, false, always, &kernels_f32},
    {"portable", DTYPE_F32, true, always, &kernels_portable}, /* SSE2 or NEON */
#ifdef __x86_64__
    {"avx2", DTYPE_F32, true, has_avx2, &kernels_avx2},
    {"avx512", DTYPE_F32, true, has_avx512, &kernels_avx512},
#endif
};

const Backend *backend_at(int index) {
    return index < COUNT_OF(BACKENDS) ? &BACKENDS[index] : nullptr;
}

const Backend *backend_choose(Dtype dtype, const char *kernels, Error *error) {
    const char *cause = "there are no such kernels in this build";
    for (long i = COUNT_OF(BACKENDS) - 1; i >= 0; i--) {
        const Backend *backend = &BACKENDS[i];
        if (strcmp(kernels, "auto") != 0 && strcmp(kernels, backend->name) != 0)
            continue;
        if (backend->dtype == dtype && backend->runs_here())
            return backend;
        cause = backend->dtype == dtype ? "this CPU does not have those instructions"
                                        : "float64 runs on the plain kernels only";
    }
    error_set(error, NICEGAN_BAD_INPUT, "--kernels %s: %s", kernels, cause);
    return nullptr;
}
