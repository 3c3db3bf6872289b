#include "base/lookup.h"

static uint32_t fold(uint64_t hash) { return (uint32_t)((hash * 0x9E3779B97F4A7C15U) >> 32); }

uint32_t td_lookup_next(const td_lookup *lookup, uint64_t hash, size_t *cursor) {
    if (!lookup->count) return 0;
    for (uint32_t folded = fold(hash);;) {
        struct td_lookup_slot slot = lookup->slots[(folded + (*cursor)++) & (lookup->capacity - 1)];
        if (!slot.number || slot.hash == folded) return slot.number;
    }
}

static void insert(td_lookup *lookup, struct td_lookup_slot slot) {
    size_t mask = lookup->capacity - 1, at = slot.hash & mask;
    while (lookup->slots[at].number) at = (at + 1) & mask;
    lookup->slots[at] = slot;
    lookup->count++;
}

tide_status td_lookup_reserve(td_heap *heap, td_lookup *lookup, size_t total) {
    if (total * 2 <= lookup->capacity) return TIDE_OK;
    td_lookup grown = {.capacity = 16};
    while (grown.capacity < total * 2) grown.capacity *= 2;
    grown.slots = td_alloc_zero(heap, grown.capacity * sizeof *grown.slots);
    if (!grown.slots) return TIDE_NO_MEMORY;
    for (size_t i = 0; i < lookup->capacity; i++)
        if (lookup->slots[i].number) insert(&grown, lookup->slots[i]);
    td_lookup_free(heap, lookup);
    *lookup = grown;
    return TIDE_OK;
}

tide_status td_lookup_insert(td_heap *heap, td_lookup *lookup, uint64_t hash, uint32_t number) {
    TD_TRY(td_lookup_reserve(heap, lookup, lookup->count + 1));
    insert(lookup, (struct td_lookup_slot){fold(hash), number});
    return TIDE_OK;
}

void td_lookup_remove(td_lookup *lookup, uint64_t hash, uint32_t number) {
    if (!lookup->count) return;
    size_t mask = lookup->capacity - 1, hole = fold(hash) & mask;
    for (; lookup->slots[hole].number != number || lookup->slots[hole].hash != fold(hash); hole = (hole + 1) & mask)
        if (!lookup->slots[hole].number) return;
    // Later slots of the same run move back, so that no search stops short at the hole.
    for (size_t at = (hole + 1) & mask; lookup->slots[at].number; at = (at + 1) & mask) {
        if (((at - lookup->slots[at].hash) & mask) < ((at - hole) & mask)) continue;
        lookup->slots[hole] = lookup->slots[at];
        hole = at;
    }
    lookup->slots[hole].number = 0;
    lookup->count--;
}

void td_lookup_renumber(td_lookup *lookup, uint64_t hash, uint32_t from, uint32_t to) {
    td_lookup_remove(lookup, hash, from);
    insert(lookup, (struct td_lookup_slot){fold(hash), to});
}

void td_lookup_free(td_heap *heap, td_lookup *lookup) {
    td_free(heap, lookup->slots, lookup->capacity * sizeof *lookup->slots);
    *lookup = (td_lookup){0};
}
