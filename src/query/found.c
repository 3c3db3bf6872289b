// The list that a search fills, and its order.
#include "query/grid.h"

#include <string.h>

// Up to this many entities are sorted by counting how many come before each, which has no branch and vectorises.
enum { FOUND_RANKED = 64, FOUND_GROUP = 8 };

void tide_found_free(tide_found *found) {
    if (!found) return;
    if (found->entities)
        found->allocator.release(found->allocator.context, found->entities, found->capacity * sizeof(tide_entity),
                                 _Alignof(tide_entity));
    found->entities = NULL;
    found->count = found->capacity = 0;
}

bool td_found_grow(td_heap *heap, tide_found *found, size_t total) {
    if (!found->allocator.allocate) found->allocator = td_heap_allocator(heap);
    size_t count = found->count, capacity = total + total / 2 + FOUND_RANKED;
    tide_entity *entities =
        found->allocator.allocate(found->allocator.context, capacity * sizeof *entities, _Alignof(tide_entity));
    if (!entities) return td_fail(heap, TIDE_NO_MEMORY, "out of memory for the results of a search") == TIDE_OK;
    if (count) memcpy(entities, found->entities, count * sizeof *entities);
    tide_found_free(found);
    *found = (tide_found){entities, count, capacity, found->allocator};
    return true;
}

static void sort_by_rank(tide_entity *entities, size_t count) {
    tide_entity unsorted[FOUND_RANKED];
    int32_t slots[FOUND_RANKED + FOUND_GROUP], ranks[FOUND_RANKED];
    for (size_t i = 0; i < count; i++) slots[i] = (int32_t)((unsorted[i] = entities[i]) & INT32_MAX);
    memset(slots + count, 0, FOUND_GROUP * sizeof *slots);
    for (size_t first = 0; first < count; first += FOUND_GROUP) {
        int32_t before[FOUND_GROUP] = {0};
        for (size_t other = 0; other < count; other++)
            for (size_t i = 0; i < FOUND_GROUP; i++) before[i] += slots[other] < slots[first + i];
        memcpy(ranks + first, before, sizeof before);
    }
    for (size_t i = 0; i < count; i++) entities[ranks[i]] = unsorted[i];
}

// `spare` has room for as many.
static void sort_by_digits(tide_entity *entities, tide_entity *spare, size_t count) {
    uint32_t differing = 0;
    bool sorted = true;
    for (size_t i = 1; i < count; i++) {
        differing |= (uint32_t)(entities[i] ^ entities[0]);
        sorted &= (uint32_t)entities[i - 1] < (uint32_t)entities[i];
    }
    tide_entity *from = entities, *to = spare;
    for (unsigned shift = 0; !sorted && shift < 32 && differing >> shift; shift += 8) {
        uint32_t starts[256] = {0};
        for (size_t i = 0; i < count; i++) starts[from[i] >> shift & 255]++;
        for (uint32_t digit = 0, next = 0; digit < 256; digit++) {
            next += starts[digit];
            starts[digit] = next - starts[digit];
        }
        for (size_t i = 0; i < count; i++) to[starts[from[i] >> shift & 255]++] = from[i];
        tide_entity *filled = to;
        to = from;
        from = filled;
    }
    if (from != entities) memcpy(entities, from, count * sizeof *entities);
}

bool td_found_sort(td_heap *heap, tide_found *found, size_t first) {
    size_t count = found->count - first;
    if (count <= FOUND_RANKED) {
        if (count > 1) sort_by_rank(found->entities + first, count);
        return true;
    }
    if (found->count + count > found->capacity && !td_found_grow(heap, found, found->count + count)) return false;
    sort_by_digits(found->entities + first, found->entities + found->count, count);
    return true;
}
