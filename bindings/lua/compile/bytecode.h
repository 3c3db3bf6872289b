// A Lua function's bytecode, read from lua_dump, whose format is the same in every release of 5.4.
#ifndef TL_COMPILE_BYTECODE_H
#define TL_COMPILE_BYTECODE_H

#include "arena.h"

// clang-format off
typedef enum tlc_opcode {
    OP_MOVE, OP_LOADI, OP_LOADF, OP_LOADK, OP_LOADKX, OP_LOADFALSE, OP_LFALSESKIP, OP_LOADTRUE, OP_LOADNIL,
    OP_GETUPVAL, OP_SETUPVAL, OP_GETTABUP, OP_GETTABLE, OP_GETI, OP_GETFIELD, OP_SETTABUP, OP_SETTABLE, OP_SETI,
    OP_SETFIELD, OP_NEWTABLE, OP_SELF, OP_ADDI, OP_ADDK, OP_SUBK, OP_MULK, OP_MODK, OP_POWK, OP_DIVK, OP_IDIVK,
    OP_BANDK, OP_BORK, OP_BXORK, OP_SHRI, OP_SHLI, OP_ADD, OP_SUB, OP_MUL, OP_MOD, OP_POW, OP_DIV, OP_IDIV, OP_BAND,
    OP_BOR, OP_BXOR, OP_SHL, OP_SHR, OP_MMBIN, OP_MMBINI, OP_MMBINK, OP_UNM, OP_BNOT, OP_NOT, OP_LEN, OP_CONCAT,
    OP_CLOSE, OP_TBC, OP_JMP, OP_EQ, OP_LT, OP_LE, OP_EQK, OP_EQI, OP_LTI, OP_LEI, OP_GTI, OP_GEI, OP_TEST,
    OP_TESTSET, OP_CALL, OP_TAILCALL, OP_RETURN, OP_RETURN0, OP_RETURN1, OP_FORLOOP, OP_FORPREP, OP_TFORPREP,
    OP_TFORCALL, OP_TFORLOOP, OP_SETLIST, OP_CLOSURE, OP_VARARG, OP_VARARGPREP, OP_EXTRAARG,
} tlc_opcode;
// clang-format on

// One instruction, with its operands read in each of the ways that some opcode reads them.
typedef struct tlc_code {
    tlc_opcode op;
    int a, b, c;
    int bx;
    bool k;
    int target;   // where it jumps to, or -1
    int line;     // zero if the function was stripped
    int loop_end; // the last instruction of the loop that begins here, or -1
} tlc_code;

enum { TLC_EXCESS_C = 127, TLC_EXCESS_BX = 65535 }; // of the signed operands

typedef struct tlc_constant {
    int type; // LUA_TNIL, LUA_TBOOLEAN, LUA_TNUMBER or LUA_TSTRING
    bool is_float;
    lua_Integer integer; // also a boolean
    lua_Number number;
    tide_string string;
} tlc_constant;

typedef struct tlc_capture {
    bool local; // a register of the enclosing function, and not one of its upvalues
    int index;
    tide_string name;
} tlc_capture;

typedef struct tlc_proto {
    int parameters, registers;
    bool vararg;
    int code_count, constant_count, capture_count, child_count;
    tlc_code *code;
    tlc_constant *constants;
    tlc_capture *captures;
    struct tlc_proto *children;
} tlc_proto;

// Pushes the dump of the Lua function at `index`, as a string.
void tlc_dump_push(lua_State *L, int index, bool strip);

// NULL for a C function, or a Lua whose format or number types are not the stock ones. Raises if out of memory.
const tlc_proto *tlc_proto_read(lua_State *L, int index, tlc_arena *arena);

// Whether the function may keep, or hand to other code, its argument at `position`, counted from zero.
bool tlc_argument_escapes(const tlc_proto *proto, int position);

#endif
