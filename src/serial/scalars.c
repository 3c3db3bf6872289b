// The inner loops of saving, loading and hashing. Floats are handled as bits, which no FPU mode can disturb.
#include "serial/scalars.h"

static inline uint32_t canonical_f32(uint32_t bits) {
    return (int32_t)(bits & 0x7FFFFFFFU) > 0x7F800000 ? 0x7FC00000U : bits;
}

static inline uint64_t canonical_f64(uint64_t bits) {
    return (bits & 0x7FFFFFFFFFFFFFFFU) > 0x7FF0000000000000U ? 0x7FF8000000000000U : bits;
}

static inline void copy_one(td_scalar scalar, unsigned char *to, const unsigned char *from) {
    if (scalar == TD_SCALAR_BOOL) {
        *to = *from != 0;
    } else if (scalar == TD_SCALAR_F32) {
        uint32_t bits;
        memcpy(&bits, from, sizeof bits);
        bits = canonical_f32(bits);
        td_copy_le(to, &bits, sizeof bits);
    } else if (scalar == TD_SCALAR_F64) {
        uint64_t bits;
        memcpy(&bits, from, sizeof bits);
        bits = canonical_f64(bits);
        td_copy_le(to, &bits, sizeof bits);
    } else {
        td_copy_le(to, from, td_scalar_width(scalar));
    }
}

// Inlined with `scalar` constant, so that each kind gets loops of its own and the first can be vectorised.
static inline void copy_all(td_scalar scalar, unsigned char *restrict to, size_t to_step,
                            const unsigned char *restrict from, size_t from_step, size_t count) {
    size_t width = td_scalar_width(scalar);
    if (to_step == width && from_step == width)
        for (size_t i = 0; i < count; i++) copy_one(scalar, to + i * width, from + i * width);
    else
        for (size_t i = 0; i < count; i++) copy_one(scalar, to + i * to_step, from + i * from_step);
}

void td_scalars_copy(td_scalar scalar, void *to, size_t to_step, const void *from, size_t from_step, size_t count) {
    switch (scalar) {
    case TD_SCALAR_8: copy_all(TD_SCALAR_8, to, to_step, from, from_step, count); break;
    case TD_SCALAR_16: copy_all(TD_SCALAR_16, to, to_step, from, from_step, count); break;
    case TD_SCALAR_32: copy_all(TD_SCALAR_32, to, to_step, from, from_step, count); break;
    case TD_SCALAR_64: copy_all(TD_SCALAR_64, to, to_step, from, from_step, count); break;
    case TD_SCALAR_BOOL: copy_all(TD_SCALAR_BOOL, to, to_step, from, from_step, count); break;
    case TD_SCALAR_F32: copy_all(TD_SCALAR_F32, to, to_step, from, from_step, count); break;
    case TD_SCALAR_F64: copy_all(TD_SCALAR_F64, to, to_step, from, from_step, count); break;
    }
}
