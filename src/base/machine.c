#include "base/machine.h"

#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/memory.h"

/* The `index`th number in a file of the process's cgroup, or 0. */
static long cgroup_number(const char *name, int index) {
    char path[128], line[64] = "";
    snprintf(path, sizeof path, "/sys/fs/cgroup/%s", name);
    FILE *file = fopen(path, "r");
    if (!file)
        return 0;
    char *at = fgets(line, sizeof line, file);
    fclose(file);
    long number = 0;
    for (int i = 0; at && i <= index; i++)
        number = strtol(at, &at, 10);
    return number;
}

static long within(long amount, long limit) {
    return limit > 0 ? min_long(amount, limit) : amount;
}

static long cores_in_quota(long quota, long period) {
    return quota > 0 && period > 0 ? divide_up(quota, period) : 0;
}

int machine_threads(long asked) {
    if (asked)
        return (int)asked;
    /* Not omp_get_max_threads: holding OpenBLAS's OpenMP build to one thread lowers that too. */
    const char *setting = getenv("OMP_NUM_THREADS");
    long cores = setting ? strtol(setting, nullptr, 10) : 0;
    if (cores <= 0) { /* cgroup v2, then v1 */
        cores = within(omp_get_num_procs(),
                       cores_in_quota(cgroup_number("cpu.max", 0), cgroup_number("cpu.max", 1)));
        cores = within(cores, cores_in_quota(cgroup_number("cpu/cpu.cfs_quota_us", 0),
                                             cgroup_number("cpu/cpu.cfs_period_us", 0)));
    }
    return (int)min_long(cores, MAX_THREADS);
}

int machine_threads_among(int processes) {
    long share = max_long(sysconf(_SC_NPROCESSORS_ONLN) / processes, 1);
    return (int)min_long(machine_threads(0), processes > 1 ? share : MAX_THREADS);
}

bool machine_holds(const char *what, size_t bytes, Error *error) {
    long memory = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
    memory = within(memory, cgroup_number("memory.max", 0));
    memory = within(memory, cgroup_number("memory/memory.limit_in_bytes", 0));
    return bytes <= (size_t)memory ||
           FAIL_RUN(error, "%s needs at least %.1f GiB of memory, and this machine has %.1f GiB",
                    what, (double)bytes / (1 << 30), (double)memory / (1 << 30));
}

bool machine_limits_addresses(void) {
    struct rlimit limit;
    return getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY;
}

bool machine_can_map(const char *what, size_t bytes, Error *error) {
    if (!machine_limits_addresses())
        return true;
    void *room = mmap(nullptr, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (room == MAP_FAILED)
        return FAIL_RUN(error,
                        "out of memory: ulimit -v leaves no room for the %zu MiB that %s needs",
                        bytes >> 20, what);
    munmap(room, bytes);
    return true;
}

double wall_seconds(void) {
    return omp_get_wtime();
}
