// An arena: memory for many small things that are all freed together. What it gives out never moves.
#ifndef TIDE_BASE_ARENA_H
#define TIDE_BASE_ARENA_H

#include <tide/base.h>

// An empty arena is zero but for its allocator.
typedef struct td_arena {
    tide_allocator allocator;
    struct td_arena_block *block; // the newest
    size_t used;                  // bytes of that block
} td_arena;

// The memory is not cleared. NULL when the allocator has none.
void *td_arena_alloc(td_arena *arena, size_t size, size_t align);

// Leaves the arena empty and ready for use.
void td_arena_free(td_arena *arena);

#endif
