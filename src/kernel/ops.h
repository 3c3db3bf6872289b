// What each instruction takes and means. The lists here are the one definition of the pure ones, from which constant
// folding and the portable loops are both made.
#ifndef TIDE_KERNEL_OPS_H
#define TIDE_KERNEL_OPS_H

#include "private/kernel.h"
#include "private/numbers.h"

#include <string.h>
#include <tide/math.h>

// Steps that lowering makes of several instructions. A product is rounded before it is added.
enum {
    TD_OP_MUL_ADD = TIDE_OP_COUNT,
    TD_OP_MUL_SUB,
    TD_OP_FIELD_PAIR,
    TD_OP_PUT_PAIR,
    TD_OP_ADD_SCALED,
    TD_OP_END,
    TD_OP_COUNT
};

extern const tide_op_info td_ops[TD_OP_COUNT];

static inline bool td_op_has(int op, tide_op_flag flag) { return td_ops[op].flags & flag; }

static inline int td_operand_count(int op) { return (int)strlen(td_ops[op].types) - 1; }

// Rounding keeps order, so only a tie needs a second look, and then the float is a whole number.
static inline bool td_mixed_less(int64_t a, double b) {
    return (double)a == b ? b == 0x1p63 || a < (int64_t)b : (double)a < b;
}

static inline bool td_mixed_greater(int64_t a, double b) {
    return (double)a == b ? b != 0x1p63 && a > (int64_t)b : (double)a > b;
}

// Cheap enough to compute for every row of a block: X(op, member of the result, value).
#define TD_DENSE_OPS(X)                                                                                                \
    X(TIDE_OP_FADD, f, a.f + b.f)                                                                                      \
    X(TIDE_OP_FSUB, f, a.f - b.f)                                                                                      \
    X(TIDE_OP_FMUL, f, (a.f * b.f))                                                                                    \
    X(TIDE_OP_FDIV, f, a.f / b.f)                                                                                      \
    X(TIDE_OP_FMIN, f, a.f < b.f ? a.f : b.f)                                                                          \
    X(TIDE_OP_FMAX, f, a.f > b.f ? a.f : b.f)                                                                          \
    X(TIDE_OP_FNEG, f, -a.f)                                                                                           \
    X(TIDE_OP_FABS, f, fabs(a.f))                                                                                      \
    X(TIDE_OP_SQRT, f, sqrt(a.f))                                                                                      \
    X(TIDE_OP_ROUND32, f, (float)a.f)                                                                                  \
    X(TIDE_OP_IADD, u, a.u + b.u)                                                                                      \
    X(TIDE_OP_ISUB, u, a.u - b.u)                                                                                      \
    X(TIDE_OP_IMUL, u, (a.u * b.u))                                                                                    \
    X(TIDE_OP_AND, u, (a.u & b.u))                                                                                     \
    X(TIDE_OP_OR, u, a.u | b.u)                                                                                        \
    X(TIDE_OP_XOR, u, a.u ^ b.u)                                                                                       \
    X(TIDE_OP_SHL, u, td_shift_left(a.u, b.u))                                                                         \
    X(TIDE_OP_TO_FLOAT, f, (double)a.i)                                                                                \
    X(TIDE_OP_COPY, u, a.u)                                                                                            \
    X(TD_OP_MUL_ADD, f, c.f + a.f * b.f)                                                                               \
    X(TD_OP_MUL_SUB, f, c.f - a.f * b.f)

// Computed only for the rows that need them.
#define TD_SPARSE_OPS(X)                                                                                               \
    X(TIDE_OP_FLOOR, f, floor(a.f))                                                                                    \
    X(TIDE_OP_CEIL, f, ceil(a.f))                                                                                      \
    X(TIDE_OP_FMOD, f, td_float_mod(a.f, b.f))                                                                         \
    X(TIDE_OP_FREM, f, fmod(a.f, b.f))                                                                                 \
    X(TIDE_OP_POW, f, pow(a.f, b.f))                                                                                   \
    X(TIDE_OP_SIN, f, sin(a.f))                                                                                        \
    X(TIDE_OP_COS, f, cos(a.f))                                                                                        \
    X(TIDE_OP_TAN, f, tan(a.f))                                                                                        \
    X(TIDE_OP_ASIN, f, asin(a.f))                                                                                      \
    X(TIDE_OP_ACOS, f, acos(a.f))                                                                                      \
    X(TIDE_OP_ATAN2, f, atan2(a.f, b.f))                                                                               \
    X(TIDE_OP_EXP, f, exp(a.f))                                                                                        \
    X(TIDE_OP_LOG, f, log(a.f))                                                                                        \
    X(TIDE_OP_LOG2, f, log2(a.f))                                                                                      \
    X(TIDE_OP_LOG10, f, log10(a.f))                                                                                    \
    X(TIDE_OP_PORTABLE_LOG_BASE, f, tide_log_base(a.f, b.f))                                                           \
    X(TIDE_OP_IDIV, i, td_integer_div(a.i, b.i))                                                                       \
    X(TIDE_OP_IMOD, i, td_integer_mod(a.i, b.i))                                                                       \
    X(TIDE_OP_IREM, i, td_integer_rem(a.i, b.i))                                                                       \
    X(TIDE_OP_TO_INT, i, td_fits_integer(a.f) ? (int64_t)a.f : 0)

// These have loops of their own, in loops_math.c.
#define TD_MATH_OPS(X)                                                                                                 \
    X(TIDE_OP_PORTABLE_SIN, f, tide_sin(a.f))                                                                          \
    X(TIDE_OP_PORTABLE_COS, f, tide_cos(a.f))                                                                          \
    X(TIDE_OP_PORTABLE_TAN, f, tide_tan(a.f))                                                                          \
    X(TIDE_OP_PORTABLE_ASIN, f, tide_asin(a.f))                                                                        \
    X(TIDE_OP_PORTABLE_ACOS, f, tide_acos(a.f))                                                                        \
    X(TIDE_OP_PORTABLE_ATAN2, f, tide_atan2(a.f, b.f))                                                                 \
    X(TIDE_OP_PORTABLE_EXP, f, tide_exp(a.f))                                                                          \
    X(TIDE_OP_PORTABLE_LOG, f, tide_log(a.f))                                                                          \
    X(TIDE_OP_PORTABLE_POW, f, tide_pow(a.f, b.f))

// X(op, condition).
#define TD_COMPARE_OPS(X)                                                                                              \
    X(TIDE_OP_FLT, a.f < b.f)                                                                                          \
    X(TIDE_OP_FLE, a.f <= b.f)                                                                                         \
    X(TIDE_OP_FEQ, a.f == b.f)                                                                                         \
    X(TIDE_OP_ILT, a.i < b.i)                                                                                          \
    X(TIDE_OP_IEQ, a.i == b.i)                                                                                         \
    X(TIDE_OP_ULT, a.u < b.u)                                                                                          \
    X(TIDE_OP_MIXED_LT, td_mixed_less(a.i, b.f))                                                                       \
    X(TIDE_OP_MIXED_GT, td_mixed_greater(a.i, b.f))

// A block's mask is one word, with a bit for each row, so these are the same for a block as for a row.
#define TD_MASK_OPS(X)                                                                                                 \
    X(TIDE_OP_BOTH, u, (a.u & b.u))                                                                                    \
    X(TIDE_OP_EITHER, u, a.u | b.u)                                                                                    \
    X(TIDE_OP_UNLESS, u, (a.u & ~b.u))                                                                                 \
    X(TIDE_OP_NOT, u, ~a.u)

// How values lie in memory: X(kind, C type, member of the word).
#define TD_MEMORY_KINDS(X)                                                                                             \
    X(TIDE_BOOL, uint8_t, i)                                                                                           \
    X(TIDE_I8, int8_t, i)                                                                                              \
    X(TIDE_I16, int16_t, i)                                                                                            \
    X(TIDE_I32, int32_t, i)                                                                                            \
    X(TIDE_I64, int64_t, i)                                                                                            \
    X(TIDE_U8, uint8_t, i)                                                                                             \
    X(TIDE_U16, uint16_t, i)                                                                                           \
    X(TIDE_U32, uint32_t, i)                                                                                           \
    X(TIDE_U64, int64_t, i)                                                                                            \
    X(TIDE_F32, float, f)                                                                                              \
    X(TIDE_F64, double, f)

static inline size_t td_kind_size(int kind) {
#define TD_SIZE(kind, T, member) [kind] = sizeof(T),
    static const uint8_t sizes[] = {TD_MEMORY_KINDS(TD_SIZE)};
#undef TD_SIZE
    return sizes[kind];
}

static inline tide_word td_word_load(int kind, const void *address) {
    tide_word word = {0};
    switch (kind) {
#define TD_LOAD(kind, T, member)                                                                                       \
    case kind: {                                                                                                       \
        T value;                                                                                                       \
        memcpy(&value, address, sizeof value);                                                                         \
        word.member = value;                                                                                           \
    } break;
        TD_MEMORY_KINDS(TD_LOAD) // NOLINT(bugprone-signed-char-misuse,bugprone-branch-clone)
#undef TD_LOAD
    default: break;
    }
    return word;
}

static inline void td_word_store(int kind, void *address, tide_word word) {
    switch (kind) {
#define TD_STORE(kind, T, member)                                                                                      \
    case kind: {                                                                                                       \
        T value = (T)word.member;                                                                                      \
        memcpy(address, &value, sizeof value);                                                                         \
    } break;
        TD_MEMORY_KINDS(TD_STORE) // NOLINT(bugprone-branch-clone)
#undef TD_STORE
    default: break;
    }
}

#endif
