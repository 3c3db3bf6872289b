// Reads lua_dump's output. It comes from the running Lua itself, so only the header is checked.
#include "bytecode.h"

#include <string.h>

enum { TAG_TRUE = 17, TAG_FLOAT = 19, ABSOLUTE_LINE = -128, EXCESS_JUMP = (1 << 24) - 1 };

typedef struct reader {
    lua_State *L;
    tlc_arena *arena;
    const unsigned char *at;
} reader;

typedef struct dump {
    luaL_Buffer buffer;
    bool begun;
} dump;

// The buffer takes a stack slot, and lua_dump must first have found the function on top.
static int append(lua_State *L, const void *data, size_t size, void *context) {
    dump *out = (dump *)context;
    if (!out->begun) luaL_buffinit(L, &out->buffer);
    out->begun = true;
    luaL_addlstring(&out->buffer, (const char *)data, size);
    return 0;
}

void tlc_dump_push(lua_State *L, int index, bool strip) {
    dump out;
    out.begun = false;
    lua_pushvalue(L, index);
    lua_dump(L, append, &out, strip);
    luaL_pushresult(&out.buffer);
    lua_remove(L, -2);
}

static void read_bytes(reader *r, void *to, size_t size) {
    memcpy(to, r->at, size);
    r->at += size;
}

static size_t read_size(reader *r) {
    size_t size = 0;
    do size = size << 7 | (*r->at & 0x7F);
    while (!(*r->at++ & 0x80));
    return size;
}

static int read_int(reader *r) { return (int)read_size(r); }

static tide_string read_string(reader *r) {
    size_t size = read_size(r);
    tide_string string = {(const char *)r->at, size ? size - 1 : 0};
    r->at += string.length;
    return string;
}

static tlc_code decode(uint32_t word, int pc) {
    tlc_code code;
    code.op = (tlc_opcode)(word & 0x7F);
    code.a = (int)(word >> 7 & 0xFF);
    code.k = word >> 15 & 1;
    code.b = (int)(word >> 16 & 0xFF);
    code.c = (int)(word >> 24);
    code.bx = (int)(code.op == OP_EXTRAARG ? word >> 7 : word >> 15);
    code.line = 0;
    code.loop_end = -1;
    switch (code.op) {
    case OP_JMP: code.target = pc + 1 + (int)(word >> 7) - EXCESS_JUMP; break;
    case OP_FORLOOP:
    case OP_TFORLOOP: code.target = pc + 1 - code.bx; break;
    case OP_FORPREP: code.target = pc + 2 + code.bx; break;
    case OP_TFORPREP: code.target = pc + 1 + code.bx; break;
    default: code.target = -1;
    }
    return code;
}

// A loop is the code from a backward jump's target to the last such jump, and any loop that begins inside it.
static void find_loops(tlc_proto *proto) {
    tlc_code *code = proto->code;
    for (int pc = 0; pc < proto->code_count; pc++)
        if (code[pc].target >= 0 && code[pc].target <= pc) code[code[pc].target].loop_end = pc;
    for (int head = proto->code_count - 1; head >= 0; head--)
        for (int pc = head + 1; pc <= code[head].loop_end; pc++)
            if (code[pc].loop_end > code[head].loop_end) code[head].loop_end = code[pc].loop_end;
}

static void read_code(reader *r, tlc_proto *proto) {
    proto->code_count = read_int(r);
    proto->code = TLC_TAKE(r->L, r->arena, tlc_code, proto->code_count);
    for (int pc = 0; pc < proto->code_count; pc++) {
        uint32_t word;
        read_bytes(r, &word, sizeof word);
        proto->code[pc] = decode(word, pc);
    }
    find_loops(proto);
}

static void read_constant(reader *r, tlc_constant *constant) {
    int tag = *r->at++;
    memset(constant, 0, sizeof *constant);
    constant->type = tag & 0xF;
    constant->is_float = tag == TAG_FLOAT;
    constant->integer = tag == TAG_TRUE;
    if (tag == TAG_FLOAT) read_bytes(r, &constant->number, sizeof constant->number);
    if (tag == LUA_TNUMBER) read_bytes(r, &constant->integer, sizeof constant->integer);
    if (constant->type == LUA_TSTRING) constant->string = read_string(r);
}

static void read_debug(reader *r, tlc_proto *proto, int line) {
    int count = read_int(r);
    const signed char *steps = (const signed char *)r->at;
    r->at += count;
    read_int(r); // how many absolute lines follow, one for each marked step
    for (int pc = 0; pc < count; pc++) {
        if (steps[pc] == ABSOLUTE_LINE) read_int(r);
        line = steps[pc] == ABSOLUTE_LINE ? read_int(r) : line + steps[pc];
        proto->code[pc].line = line;
    }
    for (int locals = read_int(r); locals > 0; locals--) {
        read_string(r);
        read_int(r);
        read_int(r);
    }
    count = read_int(r);
    for (int i = 0; i < count; i++) proto->captures[i].name = read_string(r);
}

static void read_proto(reader *r, tlc_proto *proto) {
    read_string(r); // the source
    int first_line = read_int(r);
    read_int(r);
    proto->parameters = *r->at++;
    proto->vararg = *r->at++;
    proto->registers = *r->at++;
    read_code(r, proto);

    proto->constant_count = read_int(r);
    proto->constants = TLC_TAKE(r->L, r->arena, tlc_constant, proto->constant_count);
    for (int i = 0; i < proto->constant_count; i++) read_constant(r, &proto->constants[i]);

    proto->capture_count = read_int(r);
    proto->captures = TLC_TAKE(r->L, r->arena, tlc_capture, proto->capture_count);
    for (int i = 0; i < proto->capture_count; i++, r->at += 3) {
        tlc_capture capture = {r->at[0] != 0, r->at[1], {"?", 1}};
        proto->captures[i] = capture;
    }

    proto->child_count = read_int(r);
    proto->children = TLC_TAKE(r->L, r->arena, tlc_proto, proto->child_count);
    for (int i = 0; i < proto->child_count; i++) read_proto(r, &proto->children[i]);
    read_debug(r, proto, first_line);
}

const tlc_proto *tlc_proto_read(lua_State *L, int index, tlc_arena *arena) {
    static const char header[] = "\x1bLua\x54\x00\x19\x93\r\n\x1a\n\x04\x08\x08";
    if (lua_iscfunction(L, index)) return NULL;
    size_t size;
    tlc_dump_push(L, index, false);
    const char *text = lua_tolstring(L, -1, &size);
    unsigned char *bytes = (unsigned char *)memcpy(tlc_arena_take(L, arena, size), text, size);
    lua_pop(L, 1);
    if (size < sizeof header || memcmp(bytes, header, sizeof header - 1) != 0) return NULL;

    // A sample integer, a sample float and the number of upvalues end the header.
    reader r = {L, arena, bytes + sizeof header - 1 + sizeof(lua_Integer) + sizeof(lua_Number) + 1};
    tlc_proto *proto = TLC_TAKE(L, arena, tlc_proto, 1);
    read_proto(&r, proto);
    return proto;
}
