/* The processes that train together. A build has one of group_mpi.c and group_alone.c.
 * Every rank of a group must make the same calls in the same order. */
#ifndef BASE_GROUP_H
#define BASE_GROUP_H

#include "base/tensor.h"

typedef struct {
    int rank, size;
} Group;

#define ALONE ((Group){0, 1})

/* For a program: start MPI, and end it. Any `status` but 0 ends every rank of the job. */
void group_start(void);
void group_finish(int status);

/* All of the job's ranks if MPI has been started, and otherwise ALONE. */
Group group_of_job(void);

/* How many of the ranks run on this one's host. */
int group_ranks_on_host(Group group);

/* Replaces an F32, F64 or I64 tensor by its sum over the ranks. */
void group_sum(Group group, Tensor *tensor);

static inline long group_total(Group group, long value) {
    group_sum(group, &(Tensor){"", DTYPE_I64, SCALAR, &value});
    return value;
}

#endif
