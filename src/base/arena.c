#include "base/arena.h"

#include <stdlib.h>

#include "base/memory.h"

enum { BLOCK_BYTES = 1 << 20 };

struct ArenaBlock {
    ArenaBlock *next;
    size_t size;
    alignas(CACHE_LINE) char data[];
};

void *arena_take(Arena *arena, size_t bytes, Error *error) {
    bytes = round_up((long)bytes, CACHE_LINE);
    while (!arena->current || arena->used + bytes > arena->current->size) {
        ArenaBlock **next = arena->current ? &arena->current->next : &arena->first;
        if (!*next) {
            size_t size = max_long((long)bytes, BLOCK_BYTES);
            *next = memory_aligned(sizeof(ArenaBlock) + size, error);
            if (!*next)
                return nullptr;
            (*next)->next = nullptr;
            (*next)->size = size;
        }
        arena->current = *next;
        arena->used = 0;
    }
    arena->used += bytes;
    return arena->current->data + arena->used - bytes;
}

void arena_reset(Arena *arena) {
    arena->current = nullptr;
}

void arena_free(Arena *arena) {
    while (arena->first) {
        ArenaBlock *block = arena->first;
        arena->first = block->next;
        free(block);
    }
    arena->current = nullptr;
}
