// Memory for the compilers, taken from the Lua state's allocator but not counted by its collector, so that compiling
// sets off no collection.
#ifndef TL_BYTECODE_ARENA_H
#define TL_BYTECODE_ARENA_H

#include "binding.h"

// Gives any alignment. `L` must outlive what is allocated: pass the main thread.
tide_allocator tl_state_allocator(lua_State *L);

// Blocks that are all freed at once. Zero, with an allocator, is empty.
typedef struct tl_arena {
    tide_allocator allocator;
    struct tl_chunk *chunks;
    char *next;
    size_t left;
} tl_arena;

// Neither clears the memory. When there is none, the first gives NULL and the second raises.
void *tl_arena_try(tl_arena *arena, size_t size);
void *tl_arena_take(lua_State *L, tl_arena *arena, size_t size);
void tl_arena_free(tl_arena *arena);

#define TL_TAKE(L, arena, T, count) ((T *)tl_arena_take(L, arena, sizeof(T) * (size_t)(count)))

#endif
