// Numbers between memory and their stored form: little-endian, a bool as 0 or 1, and every NaN as the same one.
#ifndef TIDE_SERIAL_SCALARS_H
#define TIDE_SERIAL_SCALARS_H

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

// These take any address. Compilers turn each into one load or store.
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

typedef enum td_scalar {
    TD_SCALAR_8,
    TD_SCALAR_16,
    TD_SCALAR_32,
    TD_SCALAR_64,
    TD_SCALAR_BOOL,
    TD_SCALAR_F32,
    TD_SCALAR_F64,
} td_scalar;

static inline size_t td_scalar_width(td_scalar scalar) {
    static const unsigned char widths[] = {1, 2, 4, 8, 1, 4, 8};
    return widths[scalar];
}

// A float as the integer of its bits, which leaves a NaN as it is.
static inline td_scalar td_scalar_bits(td_scalar scalar) {
    return scalar == TD_SCALAR_F32 ? TD_SCALAR_32 : scalar == TD_SCALAR_F64 ? TD_SCALAR_64 : scalar;
}

// From memory to the stored form, or with td_scalar_bits the way back. The steps are the bytes from one number to the
// next. Neither side need be aligned.
void td_scalars_copy(td_scalar scalar, void *to, size_t to_step, const void *from, size_t from_step, size_t count);

#endif
