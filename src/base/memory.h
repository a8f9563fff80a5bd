/* Allocation, and the arithmetic of sizes. All our memory comes from here, and goes by free(). */
#ifndef BASE_MEMORY_H
#define BASE_MEMORY_H

#include <stddef.h>

#include "base/error.h"

#define COUNT_OF(array) ((long)(sizeof(array) / sizeof((array)[0])))

enum { CACHE_LINE = 64 };

/* Zeroed, and not null for a count of 0. */
void *memory_new(size_t count, size_t size, Error *error);

/* On failure `old` is left as it was. */
void *memory_resize(void *old, size_t count, size_t size, Error *error);

/* Uninitialised, aligned to a cache line, on huge pages where the system has them. */
void *memory_aligned(size_t bytes, Error *error);

/* A new string, as printf would write it. */
[[gnu::format(printf, 2, 3)]]
char *memory_format(Error *error, const char *format, ...);

static inline long min_long(long a, long b) {
    return a < b ? a : b;
}

static inline long max_long(long a, long b) {
    return a > b ? a : b;
}

static inline long divide_up(long count, long unit) {
    return (count + unit - 1) / unit;
}

static inline long round_up(long count, long unit) {
    return divide_up(count, unit) * unit;
}

#endif
