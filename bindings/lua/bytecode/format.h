// What this folder knows of lua_dump's output, which is the same in every release of Lua 5.4, and in every one of 5.5.
#ifndef TL_BYTECODE_FORMAT_H
#define TL_BYTECODE_FORMAT_H

#include "bytecode.h"

enum { TLB_LUA_55 = LUA_VERSION_NUM == 505 };

// Lua 5.5 swaps the two shifts by an immediate, which changes nothing here: arithmetic is read from the instruction
// that follows it. It also has two opcodes before the last two, which for Lua 5.4 get numbers that it does not use.
// clang-format off
typedef enum tlb_lua_op {
    OP_MOVE, OP_LOADI, OP_LOADF, OP_LOADK, OP_LOADKX, OP_LOADFALSE, OP_LFALSESKIP, OP_LOADTRUE, OP_LOADNIL,
    OP_GETUPVAL, OP_SETUPVAL, OP_GETTABUP, OP_GETTABLE, OP_GETI, OP_GETFIELD, OP_SETTABUP, OP_SETTABLE, OP_SETI,
    OP_SETFIELD, OP_NEWTABLE, OP_SELF, OP_ADDI, OP_ADDK, OP_SUBK, OP_MULK, OP_MODK, OP_POWK, OP_DIVK, OP_IDIVK,
    OP_BANDK, OP_BORK, OP_BXORK, OP_SHIFTI, OP_OTHER_SHIFTI, OP_ADD, OP_SUB, OP_MUL, OP_MOD, OP_POW, OP_DIV, OP_IDIV,
    OP_BAND, OP_BOR, OP_BXOR, OP_SHL, OP_SHR, OP_MMBIN, OP_MMBINI, OP_MMBINK, OP_UNM, OP_BNOT, OP_NOT, OP_LEN,
    OP_CONCAT, OP_CLOSE, OP_TBC, OP_JMP, OP_EQ, OP_LT, OP_LE, OP_EQK, OP_EQI, OP_LTI, OP_LEI, OP_GTI, OP_GEI, OP_TEST,
    OP_TESTSET, OP_CALL, OP_TAILCALL, OP_RETURN, OP_RETURN0, OP_RETURN1, OP_FORLOOP, OP_FORPREP, OP_TFORPREP,
    OP_TFORCALL, OP_TFORLOOP, OP_SETLIST, OP_CLOSURE, OP_VARARG,
    OP_GETVARG = OP_VARARG + (TLB_LUA_55 ? 1 : 3), OP_ERRNNIL,
    OP_VARARGPREP = OP_VARARG + (TLB_LUA_55 ? 3 : 1), OP_EXTRAARG,
} tlb_lua_op;
// clang-format on

// Where the parts of an instruction begin, and what is added to the signed ones. In Lua 5.5, the instructions that
// make and fill a table give two of B's bits to C.
enum { TLB_AT_A = 7, TLB_AT_K = 15, TLB_AT_B = 16, TLB_AT_C = 24, TLB_AT_TABLE_C = TLB_LUA_55 ? 22 : TLB_AT_C };
enum { TLB_EXCESS_C = 127, TLB_EXCESS_BX = 65535, TLB_EXCESS_JUMP = (1 << 24) - 1 };

// A function's flags: its extra arguments lie on the stack, or, in Lua 5.5 alone, in a table.
enum { TLB_VARARGS_ON_STACK = 1, TLB_VARARGS_IN_TABLE = 2 };

// In the list of how far each instruction's line is from the last: this one's line is listed apart.
enum { TLB_ABSOLUTE_LINE = -128 };

typedef struct tlb_local {
    tide_string name;
    int start, end;
} tlb_local;

typedef struct tlb_line {
    int pc, line;
} tlb_line;

typedef struct tlb_upvalue {
    uint8_t local, index, kind;
} tlb_upvalue;

// One function as Lua holds it, with Lua's own numbers for the registers. A string that is absent has no `data`.
typedef struct tlb_dump {
    tide_string header; // of the whole dump, without the number of upvalues
    tide_string source;
    int first_line, last_line;
    int parameters, flags, registers;
    int word_count, constant_count, upvalue_count, child_count;
    const uint32_t *words;
    const tlb_constant *constants;
    const tlb_upvalue *upvalues;
    const struct tlb_dump *children;

    // These lists are empty if the function was stripped.
    int step_count, line_count, local_count, name_count;
    const signed char *steps;
    const tlb_line *lines;
    const tlb_local *locals;
    const tide_string *names; // of the upvalues
} tlb_dump;

// dump.c

// Parses the dump of the Lua function at `index`. NULL if its format or its number types are not the stock ones.
const tlb_dump *tlb_dump_read(lua_State *L, int index, td_arena *arena);

// Pushes a new closure of the function, whose upvalues are all nil and its own.
void tlb_dump_load(lua_State *L, const tlb_dump *dump);

// decode.c

// Lua's own number for a register of Tide's form, at the instruction at `pc`.
int tlb_lua_register(const tlb_function *function, int pc, int index);

#endif
