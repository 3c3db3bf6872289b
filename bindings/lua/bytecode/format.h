// What decode.c and encode.c know of lua_dump's output, which is the same in every release of Lua 5.4.
#ifndef TL_BYTECODE_FORMAT_H
#define TL_BYTECODE_FORMAT_H

#include "bytecode.h"

// clang-format off
typedef enum tlb_lua_op {
    OP_MOVE, OP_LOADI, OP_LOADF, OP_LOADK, OP_LOADKX, OP_LOADFALSE, OP_LFALSESKIP, OP_LOADTRUE, OP_LOADNIL,
    OP_GETUPVAL, OP_SETUPVAL, OP_GETTABUP, OP_GETTABLE, OP_GETI, OP_GETFIELD, OP_SETTABUP, OP_SETTABLE, OP_SETI,
    OP_SETFIELD, OP_NEWTABLE, OP_SELF, OP_ADDI, OP_ADDK, OP_SUBK, OP_MULK, OP_MODK, OP_POWK, OP_DIVK, OP_IDIVK,
    OP_BANDK, OP_BORK, OP_BXORK, OP_SHRI, OP_SHLI, OP_ADD, OP_SUB, OP_MUL, OP_MOD, OP_POW, OP_DIV, OP_IDIV, OP_BAND,
    OP_BOR, OP_BXOR, OP_SHL, OP_SHR, OP_MMBIN, OP_MMBINI, OP_MMBINK, OP_UNM, OP_BNOT, OP_NOT, OP_LEN, OP_CONCAT,
    OP_CLOSE, OP_TBC, OP_JMP, OP_EQ, OP_LT, OP_LE, OP_EQK, OP_EQI, OP_LTI, OP_LEI, OP_GTI, OP_GEI, OP_TEST,
    OP_TESTSET, OP_CALL, OP_TAILCALL, OP_RETURN, OP_RETURN0, OP_RETURN1, OP_FORLOOP, OP_FORPREP, OP_TFORPREP,
    OP_TFORCALL, OP_TFORLOOP, OP_SETLIST, OP_CLOSURE, OP_VARARG, OP_VARARGPREP, OP_EXTRAARG,
} tlb_lua_op;
// clang-format on

// Where the parts of an instruction begin, and what is added to the signed ones.
enum { TLB_AT_A = 7, TLB_AT_K = 15, TLB_AT_B = 16, TLB_AT_C = 24 };
enum { TLB_EXCESS_C = 127, TLB_EXCESS_BX = 65535, TLB_EXCESS_JUMP = (1 << 24) - 1 };

// In the list of how far each instruction's line is from the last: this one's line is listed apart.
enum { TLB_ABSOLUTE_LINE = -128 };

typedef struct tlb_local {
    tide_string name;
    int start, end;
} tlb_local;

// The parts of one function's dump that an encoded function copies. Each list begins with its length.
typedef struct tlb_dump {
    tide_string header; // of the whole dump, without the number of upvalues
    tide_string source; // empty if it was stripped
    tide_string whole, constants, captures, children;
    int first_line, last_line;
    const uint32_t *words;
    int local_count;
    const tlb_local *locals;
} tlb_dump;

#endif
