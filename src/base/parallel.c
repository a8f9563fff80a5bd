#include "base/parallel.h"

#include <assert.h>
#include <omp.h>
#include <sched.h>
#include <stdatomic.h>

#include "base/memory.h"

enum {
    GRAIN = 8192, /* elements: a few microseconds, several times the cost of handing over a task */
    SPINS = 4000  /* looks before a waiting thread offers its core to others */
};

static constexpr long SPAN = 1L << 32;

typedef struct {
    const Workers *workers;
    Task task;
    const void *job;
    long count, batch; /* tasks are claimed `batch` at a time */
} Work;

/* `work` changes only while nothing is unclaimed or unfinished, so a claim makes it safe to read.
 */
struct Team {
    Work work;
    alignas(CACHE_LINE) atomic_long unclaimed; /* batches: the first * SPAN + their number */
    atomic_bool dismissed;
    alignas(CACHE_LINE) atomic_long unfinished;
};

static void run_tasks(const Work *work, long first, long end, int thread) {
    const Workers *workers = work->workers;
    char *scratch = workers->thread_scratch;
    for (long i = first; i < end; i++)
        work->task(work->job, i,
                   scratch ? scratch + thread * workers->thread_scratch_size : nullptr);
}

/* Runs one batch if any is unclaimed, and otherwise waits a moment. Even threads take from the
 * front and odd ones from the back, so a thread tends to meet the same images, in its cache, in
 * every op. */
static void help(Team *team, int thread, long *idle) {
    long range = atomic_load(&team->unclaimed), left = range % SPAN;
    bool from_back = thread % 2;
    if (left == 0) {
        if (++*idle > SPINS)
            sched_yield();
    } else if (atomic_compare_exchange_weak(&team->unclaimed, &range,
                                            range - 1 + (from_back ? 0 : SPAN))) {
        const Work *work = &team->work;
        long first = (range / SPAN + (from_back ? left - 1 : 0)) * work->batch;
        run_tasks(work, first, min_long(first + work->batch, work->count), thread);
        atomic_fetch_sub(&team->unfinished, 1);
        *idle = 0;
    }
}

void parallel_team(Workers *workers, void (*body)(void *context), void *context) {
    if (workers->team || workers->threads == 1) {
        body(context);
        return;
    }
    Team team = {};
    workers->team = &team;
#pragma omp parallel num_threads(workers->threads)
    {
        int thread = omp_get_thread_num();
        if (thread == 0) {
            body(context);
            atomic_store(&team.dismissed, true);
        }
        for (long idle = 0; !atomic_load(&team.dismissed);)
            help(&team, thread, &idle);
    }
    workers->team = nullptr;
}

static void share(void *context) {
    const Work *work = context;
    Team *team = work->workers->team;
    assert(team);
    long batches = divide_up(work->count, work->batch);
    team->work = *work;
    atomic_store(&team->unfinished, batches);
    atomic_store(&team->unclaimed, batches);
    for (long idle = 0; atomic_load(&team->unfinished) > 0;)
        help(team, 0, &idle);
}

void parallel_for(const Workers *workers, Task task, const void *job, long count, long task_size) {
    Workers own = *workers;
    Work work = {&own, task, job, count, divide_up(GRAIN, max_long(task_size, 1))};
    if (workers->threads == 1 || count < 2 * work.batch) {
        run_tasks(&work, 0, count, 0);
        return;
    }
    /* Long runs of neighbouring tasks keep each thread's reads sequential. */
    work.batch = max_long(work.batch, count / (16L * workers->threads));
    parallel_team(&own, share, &work);
}
