#include "base/reserve.h"

#include <string.h>

enum { SMALLEST = 32, CLASSES = 64, BLOCK_ALIGN = 64 };

typedef struct spare {
    struct spare *next;
} spare;

struct td_reserve {
    td_reserve *next;
    size_t size, used;      // in bytes, this header included
    spare *spares[CLASSES]; // class n holds SMALLEST << n bytes
};

bool td_reserve_add(td_reserve **chain, const tide_allocator *allocator, size_t bytes) {
    if (bytes > SIZE_MAX / 4) return false;
    size_t size = sizeof(td_reserve) + bytes;
    td_reserve *block = allocator->allocate(allocator->context, size, BLOCK_ALIGN);
    if (!block) return false;
    *block = (td_reserve){.next = *chain, .size = size, .used = sizeof *block};
    *chain = block;
    return true;
}

void td_reserve_free(td_reserve **chain, const tide_allocator *allocator) {
    while (*chain) {
        td_reserve *block = *chain;
        *chain = block->next;
        allocator->release(allocator->context, block, block->size, BLOCK_ALIGN);
    }
}

static unsigned class_of(size_t size) {
    unsigned class = 0;
    while (((size_t)SMALLEST << class) < size) class ++;
    return class;
}

void *td_reserve_take(td_reserve *chain, size_t size, size_t align) {
    unsigned class = class_of(size);
    size = (size_t)SMALLEST << class;
    if (size >= BLOCK_ALIGN && align < BLOCK_ALIGN) align = BLOCK_ALIGN; // so that most spares suit most requests
    for (td_reserve *block = chain; block; block = block->next) {
        spare *first = block->spares[class];
        if (first && ((uintptr_t)first & (align - 1)) == 0) {
            block->spares[class] = first->next;
            return first;
        }
        size_t start = block->used + ((0 - ((uintptr_t)block + block->used)) & (align - 1));
        if (start <= block->size && size <= block->size - start) {
            block->used = start + size;
            return (char *)block + start;
        }
    }
    return NULL;
}

bool td_reserve_give(td_reserve *chain, void *memory, size_t size) {
    for (td_reserve *block = chain; block; block = block->next) {
        if ((uintptr_t)memory - (uintptr_t)block >= block->size) continue;
        spare **spares = &block->spares[class_of(size)], *given = memory;
        given->next = *spares;
        *spares = given;
        return true;
    }
    return false;
}
