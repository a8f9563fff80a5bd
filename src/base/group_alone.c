/* Without MPI, a process is always alone. */
#include "base/group.h"

void group_start(void) {}

void group_finish([[maybe_unused]] int status) {}

Group group_of_job(void) {
    return ALONE;
}

int group_ranks_on_host(Group group) {
    return group.size;
}

void group_sum([[maybe_unused]] Group group, [[maybe_unused]] Tensor *tensor) {}
