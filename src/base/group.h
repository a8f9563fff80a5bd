/* The processes that train together. A build has one of group_mpi.c and group_alone.c.
 * Every rank of a group must make the same calls in the same order. */
#ifndef BASE_GROUP_H
#define BASE_GROUP_H

#include "base/tensor.h"

typedef struct {
    int rank, size;
} Group;

#define ALONE ((Group){0, 1})

/* For a program: starts MPI if a launcher started this process, and ends it. A rank that ends
 * without group_finish ends the whole job. */
void group_start(void);
void group_finish(void);

/* All of the job's ranks if MPI has been started, and otherwise ALONE. */
Group group_of_job(void);

/* Replaces an F32, F64 or I64 tensor by its sum over the ranks. */
void group_sum(Group group, Tensor *tensor);

#endif
