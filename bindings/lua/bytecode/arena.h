// Memory for the compilers, taken from the Lua state's allocator but not counted by its collector, so that compiling
// sets off no collection.
#ifndef TL_BYTECODE_ARENA_H
#define TL_BYTECODE_ARENA_H

#include "base/arena.h"
#include "state/binding.h"

// Gives any alignment. `L` must outlive what is allocated: pass the main thread.
tide_allocator tl_state_allocator(lua_State *L);

// Like td_arena_alloc, but it raises when there is no memory.
void *tl_arena_take(lua_State *L, td_arena *arena, size_t size);

#define TL_TAKE(L, arena, T, count) ((T *)tl_arena_take(L, arena, sizeof(T) * (size_t)(count)))

#endif
