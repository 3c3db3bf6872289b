// Numbers between memory and their stored form: little-endian, a bool as 0 or 1, and every NaN as the same one.
#ifndef TIDE_SERIAL_SCALARS_H
#define TIDE_SERIAL_SCALARS_H

#include <stddef.h>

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
