// Hashing, and a table from a hash to a small number.
#ifndef TIDE_BASE_HASH_H
#define TIDE_BASE_HASH_H

#include "base/heap.h"

static inline uint64_t td_hash_mix(uint64_t hash, uint64_t word) {
    hash = (hash ^ word) * 0x9E3779B97F4A7C15U + 0x632BE59BD9B4E019U;
    return hash ^ (hash >> 29);
}

uint64_t td_hash_bytes(uint64_t hash, const void *data, size_t length);

// Maps hashes to non-zero numbers, usually indices into an array of the caller's, who tells equal hashes apart.
// Zero is empty.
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
