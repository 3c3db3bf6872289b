// Reads lua_dump's output into Tide's form. It comes from the running Lua itself, so only the header is checked.
#include "format.h"

#include <string.h>

enum { TAG_TRUE = 17, TAG_FLOAT = 19, OPERAND_VALUES = 256 };

typedef struct reader {
    lua_State *L;
    td_arena *arena;
    const char *at;
    tide_string header;
    const char *where;
} reader;

typedef struct output {
    luaL_Buffer buffer;
    bool begun;
} output;

// The buffer takes a stack slot, and lua_dump must first have found the function on top.
static int append(lua_State *L, const void *data, size_t size, void *context) {
    output *out = context;
    if (!out->begun) luaL_buffinit(L, &out->buffer);
    out->begun = true;
    luaL_addlstring(&out->buffer, data, size);
    return 0;
}

void tlb_dump_push(lua_State *L, int index, bool strip) {
    output out;
    out.begun = false;
    lua_pushvalue(L, index);
    lua_dump(L, append, &out, strip);
    luaL_pushresult(&out.buffer);
    lua_remove(L, -2);
}

static int read_byte(reader *r) { return (unsigned char)*r->at++; }

static void read_bytes(reader *r, void *to, size_t size) {
    memcpy(to, r->at, size);
    r->at += size;
}

static size_t read_size(reader *r) {
    size_t size = 0;
    for (int byte = 0; !(byte & 0x80);) {
        byte = read_byte(r);
        size = size << 7 | (size_t)(byte & 0x7F);
    }
    return size;
}

static int read_int(reader *r) { return (int)read_size(r); }

static tide_string read_string(reader *r) {
    size_t size = read_size(r);
    tide_string string = {r->at, size ? size - 1 : 0};
    r->at += string.length;
    return string;
}

static tide_string since(const reader *r, const char *start) { return (tide_string){start, (size_t)(r->at - start)}; }

// One of Lua's instructions, with its operands read in each of the ways that some opcode reads them.
typedef struct word {
    tlb_lua_op op;
    int a, b, c, bx, ax;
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
    const int after = pc + 1, wide = w.c + (w.k && next.op == OP_EXTRAARG ? next.ax * OPERAND_VALUES : 0);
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
    case OP_NEWTABLE: return (tlb_code){.op = TLB_NEW_TABLE, .index = wide, .keys = w.b ? 1 << (w.b - 1) : 0};
    case OP_SELF: return (tlb_code){.op = TLB_SELF, .x = b, .y = last_operand(w)};
    case OP_UNM: return unary(LUA_OPUNM, w);
    case OP_BNOT: return unary(LUA_OPBNOT, w);
    case OP_NOT: return (tlb_code){.op = TLB_NOT, .x = b};
    case OP_LEN: return (tlb_code){.op = TLB_LENGTH, .x = b};
    case OP_CONCAT: return (tlb_code){.op = TLB_CONCAT, .count = w.b};
    case OP_CLOSE: return (tlb_code){.op = TLB_CLOSE};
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
    case OP_SETLIST: return (tlb_code){.op = TLB_SET_LIST, .count = w.b ? w.b : TLB_OPEN, .index = wide};
    case OP_CLOSURE: return (tlb_code){.op = TLB_CLOSURE, .index = w.bx};
    case OP_VARARG: return (tlb_code){.op = TLB_VARARG, .results = w.c - 1};
    default: return (tlb_code){.op = TLB_NOTHING};
    }
}

static void decode(reader *r, tlb_function *function) {
    function->code = TL_TAKE(r->L, r->arena, tlb_code, function->code_count);
    for (int pc = 0; pc < function->code_count; pc++) {
        tlb_code *code = &function->code[pc];
        *code = translate(function, pc);
        code->target--;
        code->a = word_at(function, pc).a;
        if (code->count == TLB_OPEN) code->open = code[-1].a;
    }
}

static void read_constant(reader *r, tlb_constant *constant) {
    int tag = read_byte(r);
    *constant = (tlb_constant){.type = tag & 0xF, .is_float = tag == TAG_FLOAT, .integer = tag == TAG_TRUE};
    if (tag == TAG_FLOAT) read_bytes(r, &constant->number, sizeof constant->number);
    if (tag == LUA_TNUMBER) read_bytes(r, &constant->integer, sizeof constant->integer);
    if (constant->type == LUA_TSTRING) constant->string = read_string(r);
}

static void read_debug(reader *r, tlb_function *function, tlb_dump *dump) {
    int count = read_int(r), line = dump->first_line;
    const signed char *steps = (const signed char *)r->at;
    r->at += count;
    read_int(r); // how many absolute lines follow, one for each marked step
    for (int pc = 0; pc < count; pc++) {
        if (steps[pc] == TLB_ABSOLUTE_LINE) read_int(r);
        line = steps[pc] == TLB_ABSOLUTE_LINE ? read_int(r) : line + steps[pc];
        function->code[pc].line = line;
    }
    dump->local_count = read_int(r);
    tlb_local *locals = TL_TAKE(r->L, r->arena, tlb_local, dump->local_count);
    for (int i = 0; i < dump->local_count; i++) {
        locals[i].name = read_string(r);
        locals[i].start = read_int(r);
        locals[i].end = read_int(r);
    }
    dump->locals = locals;
    count = read_int(r);
    for (int i = 0; i < count; i++) function->captures[i].name = read_string(r);
}

static void read_function(reader *r, tlb_function *function, tide_string source) {
    tlb_dump *dump = TL_TAKE(r->L, r->arena, tlb_dump, 1);
    const char *start = r->at;
    *function = (tlb_function){.where = r->where, .dump = dump};
    dump->header = r->header;
    dump->source = read_string(r);
    if (!dump->source.length) dump->source = source;
    function->first_line = dump->first_line = read_int(r);
    dump->last_line = read_int(r);
    function->parameters = read_byte(r);
    function->vararg = read_byte(r);
    function->registers = read_byte(r);
    function->code_count = read_int(r);
    uint32_t *words = TL_TAKE(r->L, r->arena, uint32_t, function->code_count);
    read_bytes(r, words, (size_t)function->code_count * sizeof *words);
    dump->words = words;

    const char *part = r->at;
    function->constant_count = read_int(r);
    function->constants = TL_TAKE(r->L, r->arena, tlb_constant, function->constant_count + function->code_count);
    for (int i = 0; i < function->constant_count; i++) read_constant(r, &function->constants[i]);
    dump->constants = since(r, part);
    decode(r, function);

    part = r->at;
    function->capture_count = read_int(r);
    function->captures = TL_TAKE(r->L, r->arena, tlb_capture, function->capture_count);
    for (int i = 0; i < function->capture_count; i++, r->at += 3)
        function->captures[i] = (tlb_capture){r->at[0] != 0, (unsigned char)r->at[1], {"?", 1}};
    dump->captures = since(r, part);

    part = r->at;
    function->child_count = read_int(r);
    function->children = TL_TAKE(r->L, r->arena, tlb_function, function->child_count);
    for (int i = 0; i < function->child_count; i++) read_function(r, &function->children[i], dump->source);
    dump->children = since(r, part);
    read_debug(r, function, dump);
    dump->whole = since(r, start);
    tlb_analyse(function);
}

const tlb_function *tlb_read(lua_State *L, int index, td_arena *arena) {
    static const char header[] = "\x1bLua\x54\x00\x19\x93\r\n\x1a\n\x04\x08\x08";
    if (lua_iscfunction(L, index)) return NULL;
    lua_Debug info;
    lua_pushvalue(L, index);
    lua_getinfo(L, ">S", &info);
    size_t size, where_size = strlen(info.short_src) + 1;
    tlb_dump_push(L, index, false);
    const char *text = lua_tolstring(L, -1, &size);
    const char *bytes = memcpy(tl_arena_take(L, arena, size), text, size);
    lua_pop(L, 1);
    if (size < sizeof header || memcmp(bytes, header, sizeof header - 1) != 0) return NULL;

    // A sample integer and a sample float end the header. The number of upvalues follows it.
    size_t header_size = sizeof header - 1 + sizeof(lua_Integer) + sizeof(lua_Number);
    reader r = {L, arena, bytes + header_size + 1, {bytes, header_size}, NULL};
    r.where = memcpy(tl_arena_take(L, arena, where_size), info.short_src, where_size);
    tlb_function *function = TL_TAKE(L, arena, tlb_function, 1);
    read_function(&r, function, (tide_string){"", 0});
    return function;
}
