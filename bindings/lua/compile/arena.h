// Memory for the compiler, taken from the Lua state's allocator but not counted by its collector, so that compiling
// sets off no collection.
#ifndef TL_COMPILE_ARENA_H
#define TL_COMPILE_ARENA_H

#include "binding.h"

// Gives any alignment. `L` must outlive what is allocated: pass the main thread.
tide_allocator tlc_allocator(lua_State *L);

// Blocks that are all freed at once. Zero, with an allocator, is empty.
typedef struct tlc_arena {
    tide_allocator allocator;
    struct tlc_chunk *chunks;
    char *next;
    size_t left;
} tlc_arena;

// Neither clears the memory. When there is none, the first gives NULL and the second raises.
void *tlc_arena_try(tlc_arena *arena, size_t size);
void *tlc_arena_take(lua_State *L, tlc_arena *arena, size_t size);
void tlc_arena_free(tlc_arena *arena);

#define TLC_TAKE(L, arena, T, count) ((T *)tlc_arena_take(L, arena, sizeof(T) * (size_t)(count)))

#endif
