// A Lua function in Tide's own form, which both compilers read. Only this folder knows Lua's own formats.
//
// There is one instruction for each of Lua's, at the same position. Where Lua spends two on one job, the first does
// all of it and the second is TLB_NOTHING. `R[n]` below is a register, and `x`, `y` and `z` are operands.
#ifndef TL_BYTECODE_BYTECODE_H
#define TL_BYTECODE_BYTECODE_H

#include "arena.h"

typedef enum tlb_op {
    TLB_NOTHING,
    TLB_MOVE,        // R[a] = x, and then a jump if there is a target
    TLB_CLEAR,       // `results` registers from R[a] become nil
    TLB_SET_UPVALUE, // the upvalue x = z
    TLB_GET,         // R[a] = x[y]
    TLB_SET,         // x[y] = z
    TLB_SELF,        // R[a], R[a + 1] = x[y], x
    TLB_NEW_TABLE,   // with room for `index` elements and `keys` other keys
    TLB_SET_LIST,    // R[a][index + i] = R[a + i], for each of the `count` registers after R[a]
    TLB_ARITH,       // R[a] = x `index` y, where `index` is an operation of lua_arith; y is x if that is unary
    TLB_NOT,
    TLB_LENGTH,
    TLB_CONCAT,   // of `count` registers from R[a], into R[a]
    TLB_CLOSE,    // the registers from R[a] on go out of scope
    TLB_TO_CLOSE, // R[a] is a <close> variable
    TLB_JUMP,
    TLB_EQUAL, // these five jump unless the test's outcome is `expected`
    TLB_LESS,
    TLB_LESS_EQUAL,
    TLB_TEST,
    TLB_TEST_SET,   // and R[a] = x if it does not jump
    TLB_CALL,       // R[a] with the `count` registers after it, for `results` from R[a] on
    TLB_RETURN,     // `count` registers from R[a]
    TLB_FOR_BEGIN,  // R[a] to R[a + 2] are the start, the limit and the step; jumps if there is no turn
    TLB_FOR_NEXT,   // jumps back if there is another turn, whose variable is R[a + 3]
    TLB_ITER_BEGIN, // R[a] to R[a + 3] are the iterator, its state, the control and what to close; jumps to the call
    TLB_ITER_CALL,  // for `results` from R[a + 4] on
    TLB_ITER_NEXT,  // unless R[a + 4] is nil, makes it the control and jumps back
    TLB_CLOSURE,    // of the child `index`
    TLB_VARARG,     // `results` from R[a] on
    TLB_OP_COUNT,
} tlb_op;

// As a `count`: the registers before R[open], and then all the results of the instruction before. As `results`: all
// that there are, for the next instruction to take.
enum { TLB_OPEN = -1 };

enum {
    TLB_FALLS = 1,     // the next instruction may follow it
    TLB_MAY_KEEP = 2,  // `x` may be kept, or handed to a metamethod
    TLB_MAY_WRITE = 4, // on one of its two ways it leaves the registers as they are
};

// What an instruction does to the registers around R[a], beside reading its operands.
typedef struct tlb_traits {
    unsigned flags;
    int8_t first_read, reads;   // `count` more are read
    int8_t first_write, writes; // `results` more are written
} tlb_traits;

extern const tlb_traits tlb_traits_of[TLB_OP_COUNT];

typedef enum tlb_source { TLB_NONE, TLB_REGISTER, TLB_CONSTANT, TLB_UPVALUE } tlb_source;

typedef struct tlb_operand {
    tlb_source source;
    int index;
} tlb_operand;

enum { TLB_MAX_REGISTERS = 256 };

typedef struct tlb_registers {
    uint64_t bits[TLB_MAX_REGISTERS / 64];
} tlb_registers;

static inline bool tlb_has(const tlb_registers *set, int index) { return set->bits[index / 64] >> index % 64 & 1; }
static inline void tlb_add(tlb_registers *set, int index) { set->bits[index / 64] |= (uint64_t)1 << index % 64; }

typedef struct tlb_code {
    tlb_op op;
    int a;
    tlb_operand x, y, z;
    int count, results, open;
    int index, keys;
    int target; // or -1
    bool expected;
    bool tail;      // of a call
    bool adds_zero; // `x - 0`, which Lua works out for a number as `x + 0`; the two differ for -0.0
    int line;       // zero if the function was stripped

    // tlb_analyse fills these in.
    int loop_end;       // the last instruction of the loop that begins here, or -1
    bool joins;         // there is more than one way to get here
    tlb_registers live; // the registers whose present values may be read from here on, but for captured ones
} tlb_code;

typedef struct tlb_constant {
    int type; // LUA_TNIL, LUA_TBOOLEAN, LUA_TNUMBER or LUA_TSTRING
    bool is_float;
    lua_Integer integer; // also a boolean
    lua_Number number;
    tide_string string;
} tlb_constant;

typedef struct tlb_capture {
    bool local; // a register of the enclosing function, and not one of its upvalues
    int index;
    tide_string name;
} tlb_capture;

typedef struct tlb_function {
    const char *where;      // the source, as Lua's messages name it
    const char *unreadable; // what it has that this form cannot express, which leaves it to Lua; or NULL
    int first_line;
    int parameters, registers;
    bool vararg;
    bool sets_upvalues; // it or a function inside it does
    int returns;        // how many of its instructions return, leaving out one that cannot be reached
    int code_count, constant_count, capture_count, child_count;
    tlb_code *code;
    tlb_constant *constants;
    tlb_capture *captures;
    struct tlb_function *children;
    const struct tlb_dump *dump;
} tlb_function;

// dump.c

// Pushes the dump of the Lua function at `index`, as a string.
void tlb_dump_push(lua_State *L, int index, bool strip);

// decode.c

// NULL for a C function, or a Lua whose format or number types are not the stock ones. Raises if out of memory.
const tlb_function *tlb_read(lua_State *L, int index, td_arena *arena);

// How many values `pairs` returns. Lua 5.5 adds one for the loop to close.
enum { TLB_PAIRS_RESULTS = LUA_VERSION_NUM == 504 ? 3 : 4 };

// analyse.c

void tlb_analyse(tlb_function *function);

// Adds the registers that the instruction reads, or those that it may write.
void tlb_add_reads(const tlb_function *function, const tlb_code *code, tlb_registers *set);
void tlb_add_writes(const tlb_code *code, tlb_registers *set);

// Whether the function may keep, or hand to other code, its argument at `position`, counted from zero.
bool tlb_argument_escapes(const tlb_function *function, int position);

// Of a generic `for` whose body could be a function of its own, since only its end leaves it: the registers from
// outside it that it needs, and those of them that it writes. False for any other loop.
bool tlb_loop_body_uses(const tlb_function *function, int begin, tlb_registers *needed, tlb_registers *written);

// encode.c: each of these pushes a new Lua function that is made from parts of `function`, and has its source, lines
// and names. So whatever goes wrong in one is reported in Lua's own words, at the script's own line.

enum { TLB_MOST_ENCODED_REGISTERS = 240 }; // of a function, and of a closure's upvalues

// An excerpt runs the one instruction at `pc`, and returns what that writes, after whether it jumps if it may. It takes
// the registers from zero up to the last that the instruction reads, and then the value of an upvalue that it indexes.
// A call has `arguments` in place of its `count`, and with TLB_OPEN takes any number. With TLB_SPIN it instead spins
// for as many turns as it is given, so that a count hook can fire on that line.
enum { TLB_SPIN = -2 };
void tlb_push_excerpt(lua_State *L, const tlb_function *function, int pc, int arguments);

// A factory returns a new closure of `function`, whose upvalues are all nil and its own.
void tlb_push_factory(lua_State *L, const tlb_function *function);

// The body of the generic `for` that begins at `begin`, as a function of the loop's variables. Its upvalues are those
// of `function` and then the registers that tlb_loop_body_uses says it needs; they are all nil and its own.
void tlb_push_loop_body(lua_State *L, const tlb_function *function, int begin);

#endif
