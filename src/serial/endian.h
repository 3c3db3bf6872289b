// Little-endian integers at any address. Compilers turn each of these into one load or store.
#ifndef TIDE_SERIAL_ENDIAN_H
#define TIDE_SERIAL_ENDIAN_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

static inline bool td_little_endian(void) {
    const uint16_t one = 1;
    return *(const unsigned char *)&one;
}

// Copies an integer of `width` bytes from the machine's order to little-endian, which is also the way back.
static inline void td_copy_le(void *to, const void *from, size_t width) {
    if (td_little_endian())
        memcpy(to, from, width);
    else
        for (size_t i = 0; i < width; i++) ((unsigned char *)to)[i] = ((const unsigned char *)from)[width - 1 - i];
}

static inline uint32_t td_load_u32(const void *from) {
    uint32_t value;
    td_copy_le(&value, from, sizeof value);
    return value;
}

static inline uint64_t td_load_u64(const void *from) {
    uint64_t value;
    td_copy_le(&value, from, sizeof value);
    return value;
}

static inline void td_store_u32(void *to, uint32_t value) { td_copy_le(to, &value, sizeof value); }
static inline void td_store_u64(void *to, uint64_t value) { td_copy_le(to, &value, sizeof value); }

#endif
