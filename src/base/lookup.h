// A hash table from a hash to a small number.
#ifndef TIDE_BASE_LOOKUP_H
#define TIDE_BASE_LOOKUP_H

#include "base/hash.h"
#include "base/heap.h"

// The numbers are not zero, and are usually indices plus one into an array of the caller's. The table holds no keys, so
// the caller compares them to tell collisions apart. A zeroed table is empty.
typedef struct td_lookup {
    struct td_lookup_slot {
        uint32_t hash, number;
    } * slots;
    size_t count, capacity;
} td_lookup;

// Each call gives the next number stored under the hash, or zero at the end. `*cursor` starts at zero.
uint32_t td_lookup_next(const td_lookup *lookup, uint64_t hash, size_t *cursor);

// After td_lookup_reserve, that many insertions in all cannot fail.
tide_status td_lookup_reserve(td_heap *heap, td_lookup *lookup, size_t total);
tide_status td_lookup_insert(td_heap *heap, td_lookup *lookup, uint64_t hash, uint32_t number);
void td_lookup_remove(td_lookup *lookup, uint64_t hash, uint32_t number);
void td_lookup_renumber(td_lookup *lookup, uint64_t hash, uint32_t from, uint32_t to);
void td_lookup_free(td_heap *heap, td_lookup *lookup);

#endif
