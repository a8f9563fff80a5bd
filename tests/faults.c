/* The files that allocate and write are compiled here again, over failing versions of the C
 * library's calls. The linker then has no need of the library's own copies. */
#include "faults.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static Fault armed;
static atomic_long countdown;

void fault_arm(Fault kind, long skipped) {
    armed = kind;
    countdown = skipped;
}

bool fault_disarm(void) {
    armed = FAULT_NONE;
    return countdown < 0;
}

static bool strikes(Fault kind) {
    if (armed != kind || countdown-- != 0)
        return false;
    errno = kind == FAULT_WRITE ? ENOSPC : ENOMEM;
    return true;
}

#define calloc(count, size) (strikes(FAULT_ALLOCATION) ? nullptr : calloc(count, size))
#define realloc(old, size) (strikes(FAULT_ALLOCATION) ? nullptr : realloc(old, size))
#define posix_memalign(...) (strikes(FAULT_ALLOCATION) ? ENOMEM : posix_memalign(__VA_ARGS__))

#define fopen(path, mode) ((mode)[0] != 'r' && strikes(FAULT_WRITE) ? nullptr : fopen(path, mode))
#define fflush(stream) (strikes(FAULT_WRITE) ? EOF : fflush(stream))
#define fsync(descriptor) (strikes(FAULT_WRITE) ? -1 : fsync(descriptor))
#define ftruncate(descriptor, size) (strikes(FAULT_WRITE) ? -1 : ftruncate(descriptor, size))
#define mkdir(path, mode) (strikes(FAULT_WRITE) ? -1 : mkdir(path, mode))
#define rename(from, to) (strikes(FAULT_WRITE) ? -1 : rename(from, to))

#include "base/memory.c" // NOLINT(bugprone-suspicious-include)
#include "io/file.c"     // NOLINT(bugprone-suspicious-include)
#include "train/log.c"   // NOLINT(bugprone-suspicious-include)
