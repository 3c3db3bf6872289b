// A chain of blocks that double in size up to a cap, so that a small prefab stays small and a large scene wastes
// little.
#include "serial/json/arena.h"

#include <string.h>

enum { FIRST_BLOCK = 512, LARGEST_BLOCK = 1 << 18 };

typedef struct td_arena_block {
    struct td_arena_block *older;
    size_t size; // this header included
} block;

static size_t aligned_start(const td_arena *arena, size_t align) {
    return arena->used + ((0 - ((uintptr_t)arena->block + arena->used)) & (align - 1));
}

void *td_arena_take(td_heap *heap, td_arena *arena, size_t size, size_t align) {
    if (!arena->block || aligned_start(arena, align) + size > arena->block->size) {
        size_t bytes = arena->block ? arena->block->size * 2 : FIRST_BLOCK, needed = sizeof(block) + align + size;
        if (bytes > LARGEST_BLOCK) bytes = LARGEST_BLOCK;
        if (bytes < needed) bytes = needed;
        block *fresh = td_alloc(heap, bytes);
        if (!fresh) return NULL;
        *fresh = (block){arena->block, bytes};
        *arena = (td_arena){fresh, sizeof *fresh};
    }
    size_t start = aligned_start(arena, align);
    arena->used = start + size;
    return (char *)arena->block + start;
}

char *td_arena_text(td_heap *heap, td_arena *arena, const char *text, size_t length) {
    char *copy = td_arena_take(heap, arena, length + 1, 1);
    if (!copy) return NULL;
    if (length) memcpy(copy, text, length);
    copy[length] = '\0';
    return copy;
}

void td_arena_free(td_heap *heap, td_arena *arena) {
    while (arena->block) {
        block *newest = arena->block;
        arena->block = newest->older;
        td_free(heap, newest, newest->size);
    }
    arena->used = 0;
}
