/* Runs the tape in the order of recording. */
#include <cblas.h>
#include <stdlib.h>

#include "autograd/plan.h"
#include "base/memory.h"

enum { TEAM_BYTES = 1 << 20 }; /* a smaller run ends before other threads could help */

/* For each thread: OpenBLAS's 128 MiB buffer, which it tries to map for ever if it cannot, a stack,
 * and a malloc arena. */
static constexpr size_t THREAD_ADDRESSES = (size_t)208 << 20;

bool tape_reserve(Tape *tape, size_t bytes, Error *error) {
    if (bytes <= tape->workspace_size)
        return true;
    free(tape->workspace);
    tape->workspace = memory_aligned(bytes, error);
    bool done = tape->workspace &&
                machine_can_map("OpenBLAS", tape->workers.threads * THREAD_ADDRESSES, error);
    tape->workspace_size = done ? bytes : 0;
    return done;
}

static void run_nodes(void *context) {
    const Tape *tape = context;
    for (long index = 0; index < tape->count; index++) {
        Node *node = tape->nodes[index];
        if (node->plan.stored) {
            double start = wall_seconds();
            node->data = tape->workspace + node->plan.offset;
            node->op->forward(tape->backend->kernels, &tape->workers, node);
            node->seconds = wall_seconds() - start;
        } else if (node->plan.needed && !node->plan.fused && node->in[0]) {
            node->data =
                (char *)node->in[0]->data + node->view_offset * dtype_size(tape->backend->dtype);
        }
    }
}

bool tape_run(Tape *tape, Error *error) {
    if (!tape_check(tape, error))
        return false;
    Workers *workers = &tape->workers;
    Plan plan = plan_run(tape);
    if (!tape_reserve(tape, plan_bytes(plan, workers->threads), error))
        return false;
    workers->shared_scratch = tape->workspace + plan.values;
    workers->thread_scratch = tape->workspace + plan.values + plan.scratch.shared;
    workers->thread_scratch_size = plan.scratch.per_thread;
    openblas_set_num_threads(1); /* its own threads would change the order of summation */
    if (plan.values < TEAM_BYTES)
        run_nodes(tape);
    else
        parallel_team(workers, run_nodes, tape);
    return true;
}

static bool is_detached(const Node *node) {
    return node->in[0] && !node->op->forward && !node->op->backward;
}

bool tape_hold_detached(Tape *tape, Error *error) {
    long count = tape->count;
    for (long index = 0; index < count; index++)
        tape->nodes[index]->kept |= is_detached(tape->nodes[index]);
    if (!tape_run(tape, error))
        return false;
    for (long index = 0; index < count; index++) {
        Node *node = tape->nodes[index];
        if (is_detached(node)) {
            Tensor value = node_tensor(node);
            node->data = tape_copy(tape, &value)->data;
            node->in[0] = nullptr;
        }
    }
    return tape_check(tape, error);
}
