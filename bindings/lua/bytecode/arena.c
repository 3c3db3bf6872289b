// The compiler's allocator and arenas.
#include "arena.h"

#include <string.h>

enum { CHUNK_SIZE = 16384, ALIGN = 16 };

struct tl_chunk {
    struct tl_chunk *next;
    size_t size;
};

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

void *tl_arena_try(tl_arena *arena, size_t size) {
    size = (size + ALIGN) & ~(size_t)(ALIGN - 1);
    if (size > arena->left) {
        size_t total = ALIGN + (size > CHUNK_SIZE ? size : (size_t)CHUNK_SIZE);
        struct tl_chunk *chunk = (struct tl_chunk *)arena->allocator.allocate(arena->allocator.context, total, ALIGN);
        if (!chunk) return NULL;
        chunk->next = arena->chunks;
        chunk->size = total;
        arena->chunks = chunk;
        if (size > CHUNK_SIZE) return (char *)chunk + ALIGN;
        arena->next = (char *)chunk + ALIGN;
        arena->left = CHUNK_SIZE;
    }
    arena->next += size;
    arena->left -= size;
    return arena->next - size;
}

void *tl_arena_take(lua_State *L, tl_arena *arena, size_t size) {
    void *memory = tl_arena_try(arena, size);
    if (!memory) tl_raise(L, "not enough memory");
    return memory;
}

void tl_arena_free(tl_arena *arena) {
    while (arena->chunks) {
        struct tl_chunk *chunk = arena->chunks;
        arena->chunks = chunk->next;
        arena->allocator.release(arena->allocator.context, chunk, chunk->size, ALIGN);
    }
    arena->left = 0;
}
