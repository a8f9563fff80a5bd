#include "base/memory.h"

#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

enum { HUGE_PAGE = 2 << 20 };

static void *checked(void *memory, size_t count, size_t size, Error *error) {
    if (!memory)
        error_set(error, NICEGAN_FAILED, "out of memory: could not get %.0f bytes",
                  (double)count * (double)size);
    return memory;
}

void *memory_new(size_t count, size_t size, Error *error) {
    return checked(calloc(count ? count : 1, size), count, size, error);
}

void *memory_resize(void *old, size_t count, size_t size, Error *error) {
    void *memory = count <= SIZE_MAX / size ? realloc(old, count ? count * size : 1) : nullptr;
    return checked(memory, count, size, error);
}

void *memory_aligned(size_t bytes, Error *error) {
    void *memory = nullptr;
    if (posix_memalign(&memory, bytes >= HUGE_PAGE ? HUGE_PAGE : CACHE_LINE, bytes ? bytes : 1))
        return checked(nullptr, bytes, 1, error);
#ifdef MADV_HUGEPAGE
    if (bytes >= HUGE_PAGE)
        madvise(memory, bytes, MADV_HUGEPAGE); /* only advice: fewer TLB misses */
#endif
    return memory;
}

char *memory_format(Error *error, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    size_t size = (size_t)vsnprintf(nullptr, 0, format, arguments) + 1;
    va_end(arguments);
    char *text = memory_new(size, 1, error);
    if (text) {
        va_start(arguments, format);
        vsnprintf(text, size, format, arguments);
        va_end(arguments);
    }
    return text;
}
