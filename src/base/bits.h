// Arrays of bits.
#ifndef TIDE_BASE_BITS_H
#define TIDE_BASE_BITS_H

#include <stdbool.h>
#include <stdint.h>

static inline bool td_bit(const uint64_t *words, uint32_t at) { return words[at / 64] >> (at % 64) & 1; }

// `word` must not be zero.
static inline uint32_t td_lowest_bit(uint64_t word) {
#if defined(__GNUC__)
    return (uint32_t)__builtin_ctzll(word);
#else
    uint32_t bit = 0;
    while (!(word >> bit & 1)) bit++;
    return bit;
#endif
}

// The first bit in [from, to) that equals `value`, or `to`.
static inline uint32_t td_bit_find(const uint64_t *words, uint32_t from, uint32_t to, bool value) {
    for (; from < to; from = (from | 63) + 1) {
        uint64_t word = (value ? words[from / 64] : ~words[from / 64]) >> (from % 64);
        if (!word) continue;
        from += td_lowest_bit(word);
        break;
    }
    return from < to ? from : to;
}

#endif
