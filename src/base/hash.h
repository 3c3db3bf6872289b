// The hash functions for tables and keys. Cursor keys in saves come from td_hash_mix, so its results must not change.
#ifndef TIDE_BASE_HASH_H
#define TIDE_BASE_HASH_H

#include <stdint.h>
#include <string.h>

// Adds one word to a hash. Start from zero. Any range of the result's bits is good enough to index a table.
static inline uint64_t td_hash_mix(uint64_t hash, uint64_t word) {
    hash = (hash ^ word) * 0x9E3779B97F4A7C15U + 0x632BE59BD9B4E019U;
    return hash ^ (hash >> 29);
}

static inline uint64_t td_hash_bytes(uint64_t hash, const void *data, size_t length) {
    const char *at = (const char *)data;
    uint64_t word = 0;
    hash = td_hash_mix(hash, length);
    for (; length >= sizeof word; length -= sizeof word, at += sizeof word) {
        memcpy(&word, at, sizeof word);
        hash = td_hash_mix(hash, word);
    }
    word = 0;
    if (length) memcpy(&word, at, length);
    return td_hash_mix(hash, word);
}

#endif
