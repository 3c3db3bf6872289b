// The steps of the general tier's machine. execute.c says what each one does.
#ifndef TL_GENERAL_STEPS_H
#define TL_GENERAL_STEPS_H

enum { TLG_PUSHES = 1, TLG_GIVES_FLOAT };

// Each step, with the sum of its traits. `d` is the word that it writes; `a`, `b` and `c` are words that it reads.
// clang-format off
#define TLG_STEPS(X) \
    X(STUB, 0) X(JUMP, 0) X(LOOP, 0) X(GUARD, 0) X(HELP, 0) X(HELP_PUSH, 1) X(CALL, 0) X(STEADY, 0) \
    X(ROW, 0) X(COLUMN, 0) X(MOVE, 0) X(FOR_INT, 0) X(FOR_FLOAT, 0) \
    X(IADD, 0) X(ISUB, 0) X(IMUL, 0) X(IDIV, 0) X(IMOD, 0) X(AND, 0) X(OR, 0) X(XOR, 0) X(SHL, 0) X(SHR, 0) \
    X(IABS, 0) X(IMIN, 0) X(IMAX, 0) \
    X(FADD, 2) X(FSUB, 2) X(FMUL, 2) X(FDIV, 2) X(FMOD, 2) X(FNEG, 2) X(FABS, 2) X(FMIN, 2) X(FMAX, 2) X(SQRT, 2) \
    X(UNARY, 2) X(BINARY, 2) X(TO_FLOAT, 2) X(TO_INT, 0) X(FLOOR, 0) X(CEIL, 0) \
    X(ILT, 0) X(ILE, 0) X(IEQ, 0) X(INE, 0) X(FLT, 0) X(FLE, 0) X(FEQ, 0) X(NOT_FLT, 0) X(WITHIN, 0) X(SAME, 0) X(IS, 0) \
    X(AS_INT, 0) X(AS_FLOAT, 2) X(AS_TYPE, 0) X(AS_BOOLEAN, 0) X(BOX, 1) \
    X(GET_INT, 1) X(GET_FLOAT, 3) X(GET_TYPE, 1) X(AT_INT, 1) X(AT_FLOAT, 3) X(AT_TYPE, 1) \
    X(SET, 0) X(SET_AT, 0) X(LENGTH, 0) X(BARE, 1) X(HAS_METATABLE, 1) X(NEW_TABLE, 1) X(UPVALUE, 1) \
    X(FIND, 0) X(HAS, 0) X(ITEM, 0) X(SLOT, 0) X(COPY, 0) \
    X(LOAD_I8, 0) X(LOAD_I16, 0) X(LOAD_I32, 0) X(LOAD_U8, 0) X(LOAD_U16, 0) X(LOAD_U32, 0) X(LOAD_64, 0) \
    X(LOAD_F32, 2) X(LOAD_F64, 2) X(STORE_8, 0) X(STORE_16, 0) X(STORE_32, 0) X(STORE_64, 0) X(STORE_F32, 0)

// A variant takes its `a`, its `b` or both from the step before it, in a register of the processor's, which is several
// times sooner than through memory.
#define TLG_VARIANTS(X) \
    X(FMUL, 1, 1, _AB) X(FMUL, 1, 0, _A) X(FMUL, 0, 1, _B) X(FADD, 1, 0, _A) X(FADD, 0, 1, _B) \
    X(FSUB, 1, 0, _A) X(FSUB, 0, 1, _B) X(FDIV, 1, 0, _A) X(FDIV, 0, 1, _B) X(SQRT, 1, 0, _A) X(FLOOR, 1, 0, _A) \
    X(FLT, 1, 0, _A) X(FLT, 0, 1, _B) X(FLE, 1, 0, _A) X(FLE, 0, 1, _B) X(STORE_F32, 0, 1, _B)

// A pair runs a step and the one after it with no dispatch between them. These are the commonest in games.
#define TLG_PAIRS(X) \
    X(MOVE, MOVE) X(MOVE, LOOP) X(MOVE, JUMP) X(FOR_INT, LOOP) X(ROW, COLUMN) X(COLUMN, COLUMN) X(COLUMN, LOAD_F32) \
    X(COLUMN, LOAD_I32) X(FIND, LOAD_F32) X(FIND, LOAD_I32) X(ITEM, LOAD_F32) X(LOAD_F32, LOAD_F32) \
    X(LOAD_F32, FSUB_A) X(LOAD_F32, FSUB_B) X(LOAD_F32, FMUL_A) X(LOAD_F32, FMUL_B) X(LOAD_F32, FMUL) \
    X(LOAD_F32, FADD_A) X(LOAD_F32, FADD_B) X(LOAD_F32, FLT_A) X(LOAD_F32, FLT_B) X(LOAD_F32, FLE_A) \
    X(LOAD_F32, FLE_B) X(FMUL, FMUL) X(FMUL, FMUL_A) X(FMUL, FADD_B) X(FMUL, FSUB_B) X(FMUL_A, FADD_B) \
    X(FMUL_A, FSUB_B) X(FMUL_B, FADD_B) X(FMUL_B, FSUB_B) X(FMUL_AB, FADD_B) X(FSUB_B, FMUL) X(FSUB_A, FMUL) \
    X(FSUB_B, FMUL_AB) X(FSUB_B, FDIV_A) X(FDIV_A, FMUL_A) X(FADD, FADD) X(FADD_B, LOAD_F32) X(FSUB_B, LOAD_F32) \
    X(FSUB_A, LOAD_F32) X(FMUL_A, LOAD_F32) X(FADD_B, FLT_A) X(FADD_B, SQRT_A) X(FADD_B, STORE_F32_B) \
    X(FDIV, FLOOR_A) X(FDIV_A, FLOOR_A) X(STORE_F32, STORE_F32) X(STORE_F32, LOAD_F32) X(STORE_F32_B, LOAD_F32) \
    X(STORE_F32_B, STORE_F32) X(STORE_F32, JUMP) X(STORE_F32_B, JUMP) X(TO_FLOAT, FMUL_A) X(TO_FLOAT, FMUL_B) \
    X(TO_FLOAT, FADD_A) X(IADD, IADD) X(IADD, IMUL) X(IMUL, IADD) X(ILE, ISUB) X(IADD, AT_TYPE) X(IADD, AT_INT) \
    X(IADD, ITEM) X(IADD, SET_AT) X(WITHIN, STORE_32) X(LOAD_64, INE) X(LOAD_U32, AND) X(AND, INE) X(LOAD_I32, ILE) \
    X(LOAD_I32, ILT) X(LOAD_I32, IADD) X(UPVALUE, AS_TYPE) X(UPVALUE, AS_INT) X(AS_TYPE, BARE) X(AS_TYPE, AT_TYPE) \
    X(AT_TYPE, BARE) X(BARE, LENGTH) X(AT_INT, LOOP) X(AT_TYPE, LOOP) X(ITEM, LOOP) X(GET_FLOAT, FSUB_B) X(SET, SET) \
    X(HELP, LOOP)
// clang-format on

#define TLG_STEP_CODE(name, traits) TLG_##name,
#define TLG_VARIANT_CODE(name, a, b, suffix) TLG_##name##suffix,
#define TLG_PAIR_CODE(first, second) TLG_##first##_##second,
typedef enum tlg_op {
    TLG_STEPS(TLG_STEP_CODE) TLG_VARIANTS(TLG_VARIANT_CODE) TLG_PAIRS(TLG_PAIR_CODE) TLG_CODES
} tlg_op;

_Static_assert(TLG_CODES <= 256, "a step's code is one byte");

#endif
