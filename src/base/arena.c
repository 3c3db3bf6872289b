// Blocks double in size up to a cap, so that a small arena stays small and a large one wastes little.
#include "base/arena.h"

enum { FIRST_BLOCK = 512, LARGEST_BLOCK = 1 << 18, BLOCK_ALIGN = 16 };

typedef struct td_arena_block {
    struct td_arena_block *older;
    size_t size; // this header included
} block;

static size_t aligned_start(const td_arena *arena, size_t align) {
    return arena->used + ((0 - ((uintptr_t)arena->block + arena->used)) & (align - 1));
}

void *td_arena_alloc(td_arena *arena, size_t size, size_t align) {
    if (!arena->block || aligned_start(arena, align) + size > arena->block->size) {
        size_t bytes = arena->block ? arena->block->size * 2 : FIRST_BLOCK, needed = sizeof(block) + align + size;
        if (bytes > LARGEST_BLOCK) bytes = LARGEST_BLOCK;
        if (bytes < needed) bytes = needed;
        block *fresh = arena->allocator.allocate(arena->allocator.context, bytes, BLOCK_ALIGN);
        if (!fresh) return NULL;
        *fresh = (block){arena->block, bytes};
        *arena = (td_arena){arena->allocator, fresh, sizeof *fresh};
    }
    size_t start = aligned_start(arena, align);
    arena->used = start + size;
    return (char *)arena->block + start;
}

void td_arena_free(td_arena *arena) {
    while (arena->block) {
        block *newest = arena->block;
        arena->block = newest->older;
        arena->allocator.release(arena->allocator.context, newest, newest->size, BLOCK_ALIGN);
    }
    arena->used = 0;
}
