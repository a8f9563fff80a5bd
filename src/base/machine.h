/* What this process may use of the machine. */
#ifndef BASE_MACHINE_H
#define BASE_MACHINE_H

#include <stddef.h>

#include "base/error.h"

enum { MAX_THREADS = 1024 };

/* `asked`, or for 0 the cores, given the process's affinity, its container and OMP_NUM_THREADS. */
int machine_threads(long asked);

/* The default for each of several processes on this host, whether bound to cores or not. */
int machine_threads_among(int processes);

/* Fails if `bytes` are more than the machine's or the container's memory. Linux would grant them,
 * and kill the process when they were used. */
bool machine_holds(const char *what, size_t bytes, Error *error);

/* Whether the address space has a limit, as `ulimit -v` sets. */
bool machine_limits_addresses(void);

/* Fails if that limit leaves no room for `bytes` more. */
bool machine_can_map(const char *what, size_t bytes, Error *error);

/* Seconds on a clock that never goes back. */
double wall_seconds(void);

#endif
