// The compiler's allocator and arenas.
#include "arena.h"

#include <string.h>

static void *reallocate(void *L, void *memory, size_t old_size, size_t size) {
    void *context;
    lua_Alloc allocate = lua_getallocf((lua_State *)L, &context);
    return allocate(context, memory, old_size, size);
}

// Lua's allocator takes no alignment, so the block is padded and its true start is kept just before it.
static void *allocate(void *L, size_t size, size_t align) {
    char *start = (char *)reallocate(L, NULL, 0, size + align + sizeof start);
    if (!start) return NULL;
    char *memory = start + sizeof start;
    memory += (0 - (uintptr_t)memory) & (align - 1);
    memcpy(memory - sizeof start, (void *)&start, sizeof start);
    return memory;
}

static void release(void *L, void *memory, size_t size, size_t align) {
    char *start;
    memcpy((void *)&start, (char *)memory - sizeof start, sizeof start);
    reallocate(L, start, size + align + sizeof start, 0);
}

tide_allocator tl_state_allocator(lua_State *L) {
    tide_allocator allocator = {allocate, release, L};
    return allocator;
}

void *tl_arena_take(lua_State *L, td_arena *arena, size_t size) {
    void *memory = td_arena_alloc(arena, size, 16);
    if (!memory) tl_raise(L, "not enough memory");
    return memory;
}
