#include "autograd/plan.h"

#include <limits.h>
#include <string.h>

#include "base/memory.h"

/* Smaller values each get a place of their own: most nodes are small, and packing is quadratic. */
enum { PACKED_BYTES = 16 << 10 };

/* A source is cheap to compute for each reader; the rest must have only one. */
static Fusion choose_fusion(const Node *node) {
    return node->op->offers & node->plan.accepted &
           (node->plan.readers == 1 ? FUSE_ANY : FUSE_AS_SOURCE);
}

static Fusion accepted_by(const Node *node, int input) {
    Fusion accepted = node->op->accepts[input];
    /* An affine can take a convolution's rows only if it hands its own, one for one, to a sum. */
    bool feeds_sum = node->plan.fused && node->plan.readers == 1 &&
                     (node->plan.accepted & FUSE_INTO_SUM) &&
                     shape_equal(node->shape, node->in[input]->shape);
    return feeds_sum ? accepted : accepted & ~FUSE_INTO_AFFINE_SUM;
}

/* Readers come after their inputs, so one backward pass settles everything about a node. */
static void trace_needs(Tape *tape) {
    for (long index = 0; index < tape->count; index++) {
        Node *node = tape->nodes[index];
        memset(&node->plan, 0, sizeof node->plan);
        node->plan.needed = node->kept;
        node->plan.accepted = tape->backend->tuned && !node->kept ? FUSE_ANY : FUSE_NEVER;
        node->plan.last_read = node->kept ? LONG_MAX : index;
    }
    for (long index = tape->count - 1; index >= 0; index--) {
        Node *node = tape->nodes[index];
        if (!node->plan.needed)
            continue;
        node->plan.fused = choose_fusion(node);
        node->plan.stored = node->op->forward && !node->plan.fused;
        /* The inputs of a view or a fused node are read whenever it is. */
        long read_at = node->plan.stored ? index : node->plan.last_read;
        for (int i = 0; i < MAX_INPUTS; i++) {
            Node *input = node->in[i];
            if (!input)
                continue;
            input->plan.needed = true;
            input->plan.readers++;
            input->plan.accepted &= accepted_by(node, i);
            input->plan.last_read = max_long(input->plan.last_read, read_at);
        }
    }
}

static size_t value_bytes(const Node *node) {
    return round_up(shape_count(node->shape) * (long)dtype_size(node->tape->backend->dtype),
                    CACHE_LINE);
}

static void insert(Node **list, long count, long at, Node *node) {
    memmove(list + at + 1, list + at, (count - at) * sizeof(Node *));
    list[at] = node;
}

/* Gives `node` the lowest offset from `base` that is free for its whole life. `placed` is sorted
 * by offset. Returns the end of the node's value. */
static size_t place(Node *node, Node **placed, long count, size_t base) {
    size_t offset = base, bytes = value_bytes(node);
    for (long i = 0; i < count && placed[i]->plan.offset < offset + bytes; i++)
        if (placed[i]->index <= node->plan.last_read && node->index <= placed[i]->plan.last_read)
            offset =
                max_long((long)offset, (long)(placed[i]->plan.offset + value_bytes(placed[i])));
    node->plan.offset = offset;
    long at = count;
    while (at > 0 && placed[at - 1]->plan.offset > offset)
        at--;
    insert(placed, count, at, node);
    return offset + bytes;
}

/* Largest first, which packs close to the peak of what is alive at once. */
static size_t place_values(Tape *tape) {
    Node **large = tape->nodes + tape->capacity, **placed = large + tape->capacity;
    long count = 0;
    size_t base = 0;
    for (long index = 0; index < tape->count; index++) {
        Node *node = tape->nodes[index];
        size_t bytes = node->plan.stored ? value_bytes(node) : 0;
        if (bytes < PACKED_BYTES) {
            node->plan.offset = base;
            base += bytes;
            continue;
        }
        long at = count;
        while (at > 0 && value_bytes(large[at - 1]) < bytes)
            at--;
        insert(large, count++, at, node);
    }
    size_t end = base;
    for (long i = 0; i < count; i++)
        end = max_long((long)end, (long)place(large[i], placed, i, base));
    return end;
}

static size_t enough_for(size_t one, size_t other) {
    return round_up(max_long((long)one, (long)other), CACHE_LINE);
}

Plan plan_run(Tape *tape) {
    trace_needs(tape);
    Plan plan = {.values = place_values(tape)};
    for (long index = 0; index < tape->count; index++) {
        const Node *node = tape->nodes[index];
        if (node->plan.needed && node->op->scratch) {
            ScratchSize size = node->op->scratch(tape->backend->kernels, node);
            plan.scratch.shared = enough_for(plan.scratch.shared, size.shared);
            plan.scratch.per_thread = enough_for(plan.scratch.per_thread, size.per_thread);
        }
    }
    return plan;
}
