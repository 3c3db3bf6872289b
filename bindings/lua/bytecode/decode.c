// Turns Lua's instructions into Tide's form.
//
// Lua 5.5 keeps a loop's control in the register of its first variable, so a loop takes one register fewer than in
// Lua 5.4 and in Tide's form. Within a loop's body, the registers from that variable on are therefore numbered one up.
#include "format.h"

#include <string.h>

static const char NAMED_VARARGS[] = "a named `...`";

// One of Lua's instructions, with its operands read in each of the ways that some opcode reads them.
typedef struct word {
    tlb_lua_op op;
    int a, b, c, bx, ax;
    int table_b, table_c;
    bool k;
} word;

static word word_at(const tlb_function *function, int pc) {
    uint32_t bits = pc < function->code_count ? function->dump->words[pc] : 0;
    return (word){.op = (tlb_lua_op)(bits & 0x7F),
                  .a = (int)(bits >> TLB_AT_A & 0xFF),
                  .b = (int)(bits >> TLB_AT_B & 0xFF),
                  .c = (int)(bits >> TLB_AT_C),
                  .bx = (int)(bits >> TLB_AT_K),
                  .ax = (int)(bits >> TLB_AT_A),
                  .table_b = (int)(bits % (1u << TLB_AT_TABLE_C) >> TLB_AT_B),
                  .table_c = (int)(bits >> TLB_AT_TABLE_C),
                  .k = bits >> TLB_AT_K & 1};
}

static tlb_operand in_register(int index) { return (tlb_operand){TLB_REGISTER, index}; }
static tlb_operand constant(int index) { return (tlb_operand){TLB_CONSTANT, index}; }
static tlb_operand upvalue(int index) { return (tlb_operand){TLB_UPVALUE, index}; }
static tlb_operand last_operand(word w) { return w.k ? constant(w.c) : in_register(w.c); }

// A value that lies in the instruction itself becomes one more constant.
static tlb_operand immediate(tlb_function *function, int type, int value, bool is_float) {
    function->constants[function->constant_count] =
        (tlb_constant){.type = type, .is_float = is_float, .integer = value, .number = value};
    return constant(function->constant_count++);
}

static tlb_operand integer(tlb_function *function, int value) { return immediate(function, LUA_TNUMBER, value, false); }

// Lua rewrites x - 1 as x + -1, and x << 1 as x >> -1. The instruction after it has the operation as it was written.
static tlb_code arithmetic(tlb_function *function, word w, word written) {
    enum { FIRST_EVENT = 6 }; // of Lua's metamethods, __add; they follow in the order of lua_arith's operations
    tlb_operand x = in_register(written.a), y = written.op == OP_MMBINK ? constant(written.b) : in_register(written.b);
    if (written.op == OP_MMBINI) y = integer(function, written.b - TLB_EXCESS_C);
    int op = written.c - FIRST_EVENT;
    return (tlb_code){.op = TLB_ARITH,
                      .x = written.k ? y : x,
                      .y = written.k ? x : y,
                      .index = op,
                      .adds_zero = w.op == OP_ADDI && op == LUA_OPSUB && w.c == TLB_EXCESS_C};
}

static tlb_code unary(int op, word w) {
    return (tlb_code){.op = TLB_ARITH, .x = in_register(w.b), .y = in_register(w.b), .index = op};
}

static tlb_code test(tlb_op op, tlb_operand x, tlb_operand y, word w, int pc) {
    return (tlb_code){.op = op, .x = x, .y = y, .expected = w.k, .target = pc + 2};
}

static tlb_code move(tlb_operand x) { return (tlb_code){.op = TLB_MOVE, .x = x}; }
static tlb_code get(tlb_operand x, tlb_operand y) { return (tlb_code){.op = TLB_GET, .x = x, .y = y}; }

static tlb_code set(tlb_operand x, tlb_operand y, word w) {
    return (tlb_code){.op = TLB_SET, .x = x, .y = y, .z = last_operand(w)};
}

static tlb_code test_immediate(tlb_function *function, tlb_op op, bool flipped, word w, int pc) {
    tlb_operand number = immediate(function, LUA_TNUMBER, w.b - TLB_EXCESS_C, w.c), a = in_register(w.a);
    return test(op, flipped ? number : a, flipped ? a : number, w, pc);
}

// A jump's target is given plus one here, so that zero is none.
static tlb_code translate(tlb_function *function, int pc) {
    const word w = word_at(function, pc), next = word_at(function, pc + 1);
    const tlb_operand a = in_register(w.a), b = in_register(w.b), none = {0};
    const int after = pc + 1;
    const int wide = w.table_c + (w.k && next.op == OP_EXTRAARG ? next.ax << (32 - TLB_AT_TABLE_C) : 0);
    if (next.op == OP_MMBIN || next.op == OP_MMBINI || next.op == OP_MMBINK) return arithmetic(function, w, next);
    switch (w.op) {
    case OP_MOVE: return move(b);
    case OP_LOADI:
    case OP_LOADF: return move(immediate(function, LUA_TNUMBER, w.bx - TLB_EXCESS_BX, w.op == OP_LOADF));
    case OP_LOADK: return move(constant(w.bx));
    case OP_LOADKX: return move(constant(next.ax));
    case OP_LOADFALSE:
    case OP_LOADTRUE: return move(immediate(function, LUA_TBOOLEAN, w.op == OP_LOADTRUE, false));
    case OP_LFALSESKIP:
        return (tlb_code){.op = TLB_MOVE, .x = immediate(function, LUA_TBOOLEAN, 0, false), .target = after + 2};
    case OP_LOADNIL: return (tlb_code){.op = TLB_CLEAR, .results = w.b + 1};
    case OP_GETUPVAL: return move(upvalue(w.b));
    case OP_SETUPVAL: return (tlb_code){.op = TLB_SET_UPVALUE, .x = upvalue(w.b), .z = a};
    case OP_GETTABUP: return get(upvalue(w.b), constant(w.c));
    case OP_GETTABLE: return get(b, in_register(w.c));
    case OP_GETI: return get(b, integer(function, w.c));
    case OP_GETFIELD: return get(b, constant(w.c));
    case OP_SETTABUP: return set(upvalue(w.a), constant(w.b), w);
    case OP_SETTABLE: return set(a, b, w);
    case OP_SETI: return set(a, integer(function, w.b), w);
    case OP_SETFIELD: return set(a, constant(w.b), w);
    case OP_NEWTABLE:
        return (tlb_code){.op = TLB_NEW_TABLE, .index = wide, .keys = w.table_b ? 1 << (w.table_b - 1) : 0};
    case OP_SELF: return (tlb_code){.op = TLB_SELF, .x = b, .y = TLB_LUA_55 ? constant(w.c) : last_operand(w)};
    case OP_UNM: return unary(LUA_OPUNM, w);
    case OP_BNOT: return unary(LUA_OPBNOT, w);
    case OP_NOT: return (tlb_code){.op = TLB_NOT, .x = b};
    case OP_LEN: return (tlb_code){.op = TLB_LENGTH, .x = b};
    case OP_CONCAT: return (tlb_code){.op = TLB_CONCAT, .count = w.b};
    case OP_CLOSE: return (tlb_code){.op = w.b ? TLB_NOTHING : TLB_CLOSE}; // B marks one that cannot be reached
    case OP_TBC: return (tlb_code){.op = TLB_TO_CLOSE, .x = a};
    case OP_JMP: return (tlb_code){.op = TLB_JUMP, .target = after + 1 + w.ax - TLB_EXCESS_JUMP};
    case OP_EQ: return test(TLB_EQUAL, a, b, w, after);
    case OP_LT: return test(TLB_LESS, a, b, w, after);
    case OP_LE: return test(TLB_LESS_EQUAL, a, b, w, after);
    case OP_EQK: return test(TLB_EQUAL, a, constant(w.b), w, after);
    case OP_EQI: return test_immediate(function, TLB_EQUAL, false, w, after);
    case OP_LTI:
    case OP_GTI: return test_immediate(function, TLB_LESS, w.op == OP_GTI, w, after);
    case OP_LEI:
    case OP_GEI: return test_immediate(function, TLB_LESS_EQUAL, w.op == OP_GEI, w, after);
    case OP_TEST: return test(TLB_TEST, a, none, w, after);
    case OP_TESTSET: return test(TLB_TEST_SET, b, none, w, after);
    case OP_CALL: return (tlb_code){.op = TLB_CALL, .count = w.b - 1, .results = w.c - 1};
    case OP_TAILCALL: return (tlb_code){.op = TLB_CALL, .count = w.b - 1, .results = TLB_OPEN, .tail = true};
    case OP_RETURN: return (tlb_code){.op = TLB_RETURN, .count = w.b - 1};
    case OP_RETURN0:
    case OP_RETURN1: return (tlb_code){.op = TLB_RETURN, .count = w.op == OP_RETURN1};
    case OP_FORLOOP: return (tlb_code){.op = TLB_FOR_NEXT, .target = after + 1 - w.bx};
    case OP_FORPREP: return (tlb_code){.op = TLB_FOR_BEGIN, .target = after + 2 + w.bx};
    case OP_TFORPREP: return (tlb_code){.op = TLB_ITER_BEGIN, .target = after + 1 + w.bx};
    case OP_TFORCALL: return (tlb_code){.op = TLB_ITER_CALL, .results = w.c};
    case OP_TFORLOOP: return (tlb_code){.op = TLB_ITER_NEXT, .target = after + 1 - w.bx};
    case OP_SETLIST: return (tlb_code){.op = TLB_SET_LIST, .count = w.table_b ? w.table_b : TLB_OPEN, .index = wide};
    case OP_CLOSURE: return (tlb_code){.op = TLB_CLOSURE, .index = w.bx};
    case OP_VARARG: return (tlb_code){.op = TLB_VARARG, .results = w.c - 1};
    case OP_GETVARG: function->unreadable = NAMED_VARARGS; break;
    case OP_ERRNNIL: function->unreadable = "a `global` declaration with a value"; break;
    default: break;
    }
    return (tlb_code){.op = TLB_NOTHING};
}

static bool begins_loop(const tlb_code *code) { return code->op == TLB_FOR_BEGIN || code->op == TLB_ITER_BEGIN; }

// The position after the last instruction of the loop's body.
static int body_end(const tlb_code *loop) { return loop->op == TLB_FOR_BEGIN ? loop->target - 1 : loop->target; }

static int first_variable(const tlb_code *loop) { return loop->a + (loop->op == TLB_FOR_BEGIN ? 3 : 4); }

int tlb_lua_register(const tlb_function *function, int pc, int index) {
    int own = index;
    if (!TLB_LUA_55) return own;
    for (const tlb_code *code = function->code; code < function->code + pc; code++)
        own -= begins_loop(code) && pc < body_end(code) && index >= first_variable(code);
    return own;
}

// The loops whose bodies hold an instruction, from the outermost in.
typedef struct nest {
    const tlb_code *loops[TLB_MAX_REGISTERS / 3 + 1];
    int depth;
} nest;

static void renumber(const nest *around, int *index) {
    for (int i = 0; i < around->depth; i++) *index += *index + 1 >= first_variable(around->loops[i]);
}

static void renumber_all(tlb_function *function) {
    nest around = {.depth = 0};
    int deepest = 0;
    for (int pc = 0; pc < function->code_count; pc++) {
        tlb_code *code = &function->code[pc];
        while (around.depth && pc >= body_end(around.loops[around.depth - 1])) around.depth--;
        renumber(&around, &code->a);
        tlb_operand *operands[] = {&code->x, &code->y, &code->z};
        for (int i = 0; i < 3; i++)
            if (operands[i]->source == TLB_REGISTER) renumber(&around, &operands[i]->index);
        tlb_function *child = code->op == TLB_CLOSURE ? &function->children[code->index] : NULL;
        for (int i = 0; child && i < child->capture_count; i++)
            if (child->captures[i].local) renumber(&around, &child->captures[i].index);
        if (begins_loop(code)) around.loops[around.depth++] = code;
        if (deepest < around.depth) deepest = around.depth;
    }
    function->registers += deepest;
    if (function->registers >= TLB_MAX_REGISTERS) function->unreadable = "so many local variables";
}

static void decode_code(tlb_function *function) {
    const tlb_dump *dump = function->dump;
    const tlb_line *absolute = dump->lines;
    for (int pc = 0, line = dump->first_line; pc < function->code_count; pc++) {
        tlb_code *code = &function->code[pc];
        *code = translate(function, pc);
        code->target--;
        code->a = word_at(function, pc).a;
        if (pc >= dump->step_count) continue;
        code->line = line = dump->steps[pc] == TLB_ABSOLUTE_LINE ? absolute++->line : line + dump->steps[pc];
    }
    if (TLB_LUA_55) renumber_all(function);
    for (tlb_code *code = function->code; code < function->code + function->code_count; code++)
        if (code->count == TLB_OPEN) code->open = code[-1].a;
}

static void decode_function(lua_State *L, td_arena *arena, const tlb_dump *dump, const char *where,
                            tlb_function *function) {
    *function = (tlb_function){
        .where = where,
        .unreadable = dump->flags & TLB_VARARGS_IN_TABLE ? NAMED_VARARGS : NULL,
        .first_line = dump->first_line,
        .parameters = dump->parameters,
        .registers = dump->registers,
        .vararg = dump->flags != 0,
        .code_count = dump->word_count,
        .constant_count = dump->constant_count,
        .capture_count = dump->upvalue_count,
        .child_count = dump->child_count,
        .dump = dump,
    };
    function->code = TL_TAKE(L, arena, tlb_code, dump->word_count);
    function->constants = TL_TAKE(L, arena, tlb_constant, dump->constant_count + dump->word_count);
    for (int i = 0; i < dump->constant_count; i++) function->constants[i] = dump->constants[i];
    function->captures = TL_TAKE(L, arena, tlb_capture, dump->upvalue_count);
    for (int i = 0; i < dump->upvalue_count; i++) {
        tide_string name = i < dump->name_count && dump->names[i].data ? dump->names[i] : (tide_string){"?", 1};
        function->captures[i] = (tlb_capture){dump->upvalues[i].local != 0, dump->upvalues[i].index, name};
    }
    function->children = TL_TAKE(L, arena, tlb_function, dump->child_count);
    for (int i = 0; i < dump->child_count; i++)
        decode_function(L, arena, &dump->children[i], where, &function->children[i]);
    decode_code(function);
    tlb_analyse(function);
}

const tlb_function *tlb_read(lua_State *L, int index, td_arena *arena) {
    if (lua_iscfunction(L, index)) return NULL;
    const tlb_dump *dump = tlb_dump_read(L, index, arena);
    if (!dump) return NULL;
    lua_Debug info;
    lua_pushvalue(L, index);
    lua_getinfo(L, ">S", &info);
    size_t size = strlen(info.short_src) + 1;
    const char *where = memcpy(tl_arena_take(L, arena, size), info.short_src, size);
    tlb_function *function = TL_TAKE(L, arena, tlb_function, 1);
    decode_function(L, arena, dump, where, function);
    return function;
}
