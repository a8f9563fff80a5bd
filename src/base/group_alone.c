/* Without MPI, a process is always alone. */
#include "base/group.h"

void group_start(void) {}

void group_finish(void) {}

Group group_of_job(void) {
    return ALONE;
}

void group_sum(Group group, Tensor *tensor) {
    (void)group, (void)tensor;
}
