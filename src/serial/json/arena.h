// Memory for many small things that end together. What it gives never moves.
#ifndef TIDE_SERIAL_JSON_ARENA_H
#define TIDE_SERIAL_JSON_ARENA_H

#include "base/heap.h"

// Zero is empty.
typedef struct td_arena {
    struct td_arena_block *block;
    size_t used; // of the newest block
} td_arena;

// NULL, with the message set, when out of memory.
void *td_arena_take(td_heap *heap, td_arena *arena, size_t size, size_t align);
char *td_arena_text(td_heap *heap, td_arena *arena, const char *text, size_t length); // adds a zero byte
void td_arena_free(td_heap *heap, td_arena *arena);

#endif
