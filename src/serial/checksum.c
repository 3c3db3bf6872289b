// Four independent lanes, so that the multiplications overlap.
//
// `absorb` is one-to-one in each argument while the other is fixed, and each word and each lane is absorbed exactly
// once. So damage within one aligned 8-byte word, and thus any single flipped bit, always changes the result.
#include "serial/checksum.h"

#include "serial/scalars.h"

static inline uint64_t absorb(uint64_t state, uint64_t word) {
    state += (word + 1) * 0x9E3779B97F4A7C15U;
    return (state << 29 | state >> 35) * 0xD1342543DE82EF95U;
}

size_t td_checksum_add(td_checksum *sum, const void *data, size_t length) {
    const unsigned char *bytes = data;
    uint64_t a = sum->lanes[0], b = sum->lanes[1], c = sum->lanes[2], d = sum->lanes[3];
    length -= length % TD_CHECKSUM_BLOCK;
    for (size_t at = 0; at < length; at += TD_CHECKSUM_BLOCK) {
        a = absorb(a, td_load_u64(bytes + at));
        b = absorb(b, td_load_u64(bytes + at + 8));
        c = absorb(c, td_load_u64(bytes + at + 16));
        d = absorb(d, td_load_u64(bytes + at + 24));
    }
    *sum = (td_checksum){{a, b, c, d}, sum->length + length};
    return length;
}

uint64_t td_checksum_finish(td_checksum sum, const void *data, size_t length) {
    uint64_t result = sum.length + length;
    size_t taken = td_checksum_add(&sum, data, length);
    if (taken < length) {
        unsigned char last[TD_CHECKSUM_BLOCK] = {0};
        memcpy(last, (const unsigned char *)data + taken, length - taken);
        td_checksum_add(&sum, last, sizeof last);
    }
    for (size_t i = 0; i < TD_CHECKSUM_LANES; i++) result = absorb(result, sum.lanes[i]);
    return result ^ (result >> 32);
}
