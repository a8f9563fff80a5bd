/* The only use of MPI. By MPI's default, an error in it ends the job. */
#include <mpi.h>

#include "base/group.h"

void group_start(void) {
    int provided = 0;
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
}

static bool is_running(void) {
    int started = 0, finished = 0;
    MPI_Initialized(&started);
    MPI_Finalized(&finished);
    return started && !finished;
}

void group_finish(int status) {
    if (status != 0 && group_of_job().size > 1)
        MPI_Abort(MPI_COMM_WORLD, status);
    if (is_running())
        MPI_Finalize();
}

Group group_of_job(void) {
    Group group = ALONE;
    if (is_running()) {
        MPI_Comm_rank(MPI_COMM_WORLD, &group.rank);
        MPI_Comm_size(MPI_COMM_WORLD, &group.size);
    }
    return group;
}

int group_ranks_on_host(Group group) {
    if (group.size == 1)
        return 1;
    MPI_Comm host;
    int count = 1;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &host);
    MPI_Comm_size(host, &count);
    MPI_Comm_free(&host);
    return count;
}

/* The limits on the options keep every summed tensor below 2^31 elements. */
void group_sum(Group group, Tensor *tensor) {
    MPI_Datatype type = tensor->dtype == DTYPE_F32   ? MPI_FLOAT
                        : tensor->dtype == DTYPE_F64 ? MPI_DOUBLE
                                                     : MPI_LONG;
    if (group.size > 1)
        MPI_Allreduce(MPI_IN_PLACE, tensor->data, (int)shape_count(tensor->shape), type, MPI_SUM,
                      MPI_COMM_WORLD);
}
