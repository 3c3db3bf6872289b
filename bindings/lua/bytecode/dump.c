// Reads and writes lua_dump's format. What is read comes from the running Lua itself, so only its header is checked.
//
// Lua 5.5 differs from 5.4 in how it packs numbers, in writing a string that it has written before as its position
// among them, in aligning two of the lists, and in giving a function's source after the functions inside it.
#include "format.h"

#include <string.h>

enum { TAG_TRUE = 17, TAG_FLOAT = 19, MORE_OR_LAST = 0x80, DUMP_ALIGNMENT = 4 };

typedef struct dump_output {
    luaL_Buffer buffer;
    bool begun;
    int result; // the index that the string is left at
} dump_output;

static void end_dump(lua_State *L, dump_output *out) {
    luaL_pushresult(&out->buffer);
    lua_replace(L, out->result);
}

// The buffer takes a stack slot, and lua_dump must first have found the function on top. Lua 5.5 drops that slot when
// it returns, and so announces the end with a last call.
static int append_to_dump(lua_State *L, const void *data, size_t size, void *context) {
    dump_output *out = context;
    if (!out->begun) luaL_buffinit(L, &out->buffer);
    out->begun = true;
    if (TLB_LUA_55 && !data)
        end_dump(L, out);
    else
        luaL_addlstring(&out->buffer, data, size);
    return 0;
}

void tlb_dump_push(lua_State *L, int index, bool strip) {
    dump_output out;
    tl_check_stack(L, LUA_MINSTACK);
    lua_pushvalue(L, index);
    out.begun = false;
    out.result = lua_gettop(L);
    lua_dump(L, append_to_dump, &out, strip);
    if (!TLB_LUA_55) end_dump(L, &out);
}

typedef struct dump_reader {
    lua_State *L;
    td_arena *arena;
    tide_string header; // with which the dump begins
    const char *at;
    tide_string *strings; // all so far, for Lua 5.5
    size_t string_count, string_capacity;
} dump_reader;

static int read_byte(dump_reader *r) { return (unsigned char)*r->at++; }

static void read_bytes(dump_reader *r, void *to, size_t size) {
    memcpy(to, r->at, size);
    r->at += size;
}

static void skip_padding(dump_reader *r) {
    while (TLB_LUA_55 && (r->at - r->header.data) % DUMP_ALIGNMENT) r->at++;
}

// Seven bits in each byte, the highest first. The top bit marks the last byte in Lua 5.4, and all the others in 5.5.
static uint64_t read_size(dump_reader *r) {
    for (uint64_t size = 0;;) {
        int byte = read_byte(r);
        size = size << 7 | (uint64_t)(byte & 0x7F);
        if (TLB_LUA_55 ? byte < MORE_OR_LAST : byte >= MORE_OR_LAST) return size;
    }
}

static int read_int(dump_reader *r) { return (int)read_size(r); }

static void remember_string(dump_reader *r, tide_string string) {
    if (r->string_count == r->string_capacity) {
        r->string_capacity = 2 * r->string_capacity + 32;
        tide_string *strings = TL_TAKE(r->L, r->arena, tide_string, r->string_capacity);
        if (r->string_count) memcpy(strings, r->strings, r->string_count * sizeof *strings);
        r->strings = strings;
    }
    r->strings[r->string_count++] = string;
}

static tide_string read_string(dump_reader *r) {
    size_t size = (size_t)read_size(r);
    if (!size) {
        size_t earlier = TLB_LUA_55 ? (size_t)read_size(r) : 0;
        return earlier && r->strings ? r->strings[earlier - 1] : (tide_string){NULL, 0};
    }
    tide_string string = {r->at, size - 1};
    r->at += TLB_LUA_55 ? size : string.length;
    if (TLB_LUA_55) remember_string(r, string);
    return string;
}

static void read_constant(dump_reader *r, tlb_constant *constant) {
    int tag = read_byte(r);
    *constant = (tlb_constant){.type = tag & 0xF, .is_float = tag == TAG_FLOAT, .integer = tag == TAG_TRUE};
    if (tag == TAG_FLOAT) read_bytes(r, &constant->number, sizeof constant->number);
    if (constant->type == LUA_TSTRING) constant->string = read_string(r);
    if (tag != LUA_TNUMBER) return;
    if (TLB_LUA_55) {
        uint64_t folded = read_size(r); // the sign is in the lowest bit
        constant->integer = (lua_Integer)(folded & 1 ? ~(folded >> 1) : folded >> 1);
    } else {
        read_bytes(r, &constant->integer, sizeof constant->integer);
    }
}

static void read_debug(dump_reader *r, tlb_dump *dump) {
    dump->step_count = read_int(r);
    dump->steps = (const signed char *)r->at;
    r->at += dump->step_count;

    dump->line_count = read_int(r);
    tlb_line *lines = TL_TAKE(r->L, r->arena, tlb_line, dump->line_count);
    if (dump->line_count) skip_padding(r);
    for (int i = 0; i < dump->line_count; i++) {
        if (TLB_LUA_55) {
            read_bytes(r, &lines[i], sizeof *lines);
        } else {
            lines[i].pc = read_int(r);
            lines[i].line = read_int(r);
        }
    }
    dump->lines = lines;

    dump->local_count = read_int(r);
    tlb_local *locals = TL_TAKE(r->L, r->arena, tlb_local, dump->local_count);
    for (int i = 0; i < dump->local_count; i++) {
        locals[i].name = read_string(r);
        locals[i].start = read_int(r);
        locals[i].end = read_int(r);
    }
    dump->locals = locals;

    dump->name_count = read_int(r);
    tide_string *names = TL_TAKE(r->L, r->arena, tide_string, dump->name_count);
    for (int i = 0; i < dump->name_count; i++) names[i] = read_string(r);
    dump->names = names;
}

static void read_function(dump_reader *r, tlb_dump *dump, tide_string outer_source) {
    dump->header = r->header;
    dump->source = TLB_LUA_55 ? outer_source : read_string(r);
    if (!dump->source.data) dump->source = outer_source;
    dump->first_line = read_int(r);
    dump->last_line = read_int(r);
    dump->parameters = read_byte(r);
    dump->flags = read_byte(r) & (TLB_VARARGS_ON_STACK | TLB_VARARGS_IN_TABLE);
    dump->registers = read_byte(r);

    dump->word_count = read_int(r);
    uint32_t *words = TL_TAKE(r->L, r->arena, uint32_t, dump->word_count);
    skip_padding(r);
    read_bytes(r, words, (size_t)dump->word_count * sizeof *words);
    dump->words = words;

    dump->constant_count = read_int(r);
    tlb_constant *constants = TL_TAKE(r->L, r->arena, tlb_constant, dump->constant_count);
    for (int i = 0; i < dump->constant_count; i++) read_constant(r, &constants[i]);
    dump->constants = constants;

    dump->upvalue_count = read_int(r);
    dump->upvalues = (const tlb_upvalue *)r->at;
    r->at += (size_t)dump->upvalue_count * sizeof *dump->upvalues;

    dump->child_count = read_int(r);
    tlb_dump *children = TL_TAKE(r->L, r->arena, tlb_dump, dump->child_count);
    for (int i = 0; i < dump->child_count; i++) read_function(r, &children[i], dump->source);
    dump->children = children;

    if (TLB_LUA_55) dump->source = read_string(r);
    read_debug(r, dump);
}

// The header gives the size of each kind of number, and a sample of some: all of them in Lua 5.5.
static size_t stock_header_size(const char *bytes, size_t size) {
    static const char start[] = "\x1bLua\x54\x00\x19\x93\r\n\x1a\n";
    static const char sizes[] = {sizeof(int), sizeof(uint32_t), sizeof(lua_Integer), sizeof(lua_Number)};
    enum { AT_VERSION = 4 };
    size_t at = sizeof start - 1;
    for (size_t i = 0; i < at; i++)
        if (i >= size || bytes[i] != start[i] + (i == AT_VERSION && TLB_LUA_55)) return 0;
    for (size_t i = !TLB_LUA_55; i < sizeof sizes; i++) {
        if (at >= size || bytes[at] != sizes[i]) return 0;
        at += 1 + (TLB_LUA_55 ? (size_t)sizes[i] : 0);
    }
    return at + (TLB_LUA_55 ? 0 : sizeof(lua_Integer) + sizeof(lua_Number));
}

const tlb_dump *tlb_dump_read(lua_State *L, int index, td_arena *arena) {
    size_t size;
    tlb_dump_push(L, index, false);
    const char *text = lua_tolstring(L, -1, &size);
    const char *bytes = memcpy(tl_arena_take(L, arena, size), text, size);
    lua_pop(L, 1);
    size_t header_size = stock_header_size(bytes, size);
    if (!header_size) return NULL;

    // The number of upvalues follows the header.
    dump_reader r = {.L = L, .arena = arena, .header = {bytes, header_size}, .at = bytes + header_size + 1};
    tlb_dump *dump = TL_TAKE(L, arena, tlb_dump, 1);
    read_function(&r, dump, (tide_string){NULL, 0});
    return dump;
}

typedef struct dump_writer {
    luaL_Buffer out;
    size_t strings;   // how many have been written
    size_t source_at; // the position of the source among them, or zero; all functions of a dump have the same one
} dump_writer;

static void put_byte(dump_writer *w, int byte) { luaL_addchar(&w->out, (char)byte); }
static void put_bytes(dump_writer *w, const void *data, size_t size) { luaL_addlstring(&w->out, data, size); }

static void put_padding(dump_writer *w) {
    while (TLB_LUA_55 && luaL_bufflen(&w->out) % DUMP_ALIGNMENT) put_byte(w, 0);
}

static void put_size(dump_writer *w, uint64_t size) {
    int shift = 0;
    while (size >> shift >> 7) shift += 7;
    for (; shift >= 0; shift -= 7)
        put_byte(w, (int)(size >> shift & 0x7F) | ((TLB_LUA_55 ? shift != 0 : shift == 0) ? MORE_OR_LAST : 0));
}

static void put_int(dump_writer *w, int value) { put_size(w, (uint64_t)value); }

static void put_string(dump_writer *w, tide_string string) {
    put_size(w, string.data ? string.length + 1 : 0);
    put_bytes(w, string.data, string.length);
    if (TLB_LUA_55) put_byte(w, 0); // ends the string, or says that it is no earlier one either
    w->strings += string.data != NULL;
}

// The source may be a script's whole text, so it is written once.
static void put_source(dump_writer *w, tide_string source) {
    if (w->source_at) {
        put_size(w, 0);
        if (TLB_LUA_55) put_size(w, w->source_at);
        return;
    }
    put_string(w, source);
    if (source.data) w->source_at = w->strings;
}

static void put_constant(dump_writer *w, const tlb_constant *constant) {
    lua_Integer integer = constant->integer;
    bool is_true = constant->type == LUA_TBOOLEAN && integer;
    put_byte(w, constant->is_float ? TAG_FLOAT : is_true ? TAG_TRUE : constant->type);
    if (constant->type == LUA_TSTRING) put_string(w, constant->string);
    if (constant->type != LUA_TNUMBER) return;
    if (constant->is_float)
        put_bytes(w, &constant->number, sizeof constant->number);
    else if (TLB_LUA_55)
        put_size(w, integer < 0 ? ~(uint64_t)integer << 1 | 1 : (uint64_t)integer << 1);
    else
        put_bytes(w, &integer, sizeof integer);
}

static void put_debug(dump_writer *w, const tlb_dump *dump) {
    put_int(w, dump->step_count);
    put_bytes(w, dump->steps, (size_t)dump->step_count);
    put_int(w, dump->line_count);
    if (dump->line_count) put_padding(w);
    for (int i = 0; i < dump->line_count; i++) {
        if (TLB_LUA_55) {
            put_bytes(w, &dump->lines[i], sizeof *dump->lines);
        } else {
            put_int(w, dump->lines[i].pc);
            put_int(w, dump->lines[i].line);
        }
    }
    put_int(w, dump->local_count);
    for (int i = 0; i < dump->local_count; i++) {
        put_string(w, dump->locals[i].name);
        put_int(w, dump->locals[i].start);
        put_int(w, dump->locals[i].end);
    }
    put_int(w, dump->name_count);
    for (int i = 0; i < dump->name_count; i++) put_string(w, dump->names[i]);
}

static void put_function(dump_writer *w, const tlb_dump *dump) {
    if (!TLB_LUA_55) put_source(w, dump->source);
    put_int(w, dump->first_line);
    put_int(w, dump->last_line);
    put_byte(w, dump->parameters);
    put_byte(w, dump->flags);
    put_byte(w, dump->registers);
    put_int(w, dump->word_count);
    put_padding(w);
    put_bytes(w, dump->words, (size_t)dump->word_count * sizeof *dump->words);
    put_int(w, dump->constant_count);
    for (int i = 0; i < dump->constant_count; i++) put_constant(w, &dump->constants[i]);
    put_int(w, dump->upvalue_count);
    put_bytes(w, dump->upvalues, (size_t)dump->upvalue_count * sizeof *dump->upvalues);
    put_int(w, dump->child_count);
    for (int i = 0; i < dump->child_count; i++) put_function(w, &dump->children[i]);
    if (TLB_LUA_55) put_source(w, dump->source);
    put_debug(w, dump);
}

void tlb_dump_load(lua_State *L, const tlb_dump *dump) {
    dump_writer w;
    w.strings = w.source_at = 0;
    tl_check_stack(L, LUA_MINSTACK);
    luaL_buffinit(L, &w.out);
    put_bytes(&w, dump->header.data, dump->header.length);
    put_byte(&w, dump->upvalue_count);
    put_function(&w, dump);
    luaL_pushresult(&w.out);

    size_t size;
    const char *bytes = lua_tolstring(L, -1, &size);
    if (luaL_loadbufferx(L, bytes, size, "=?", "b") != LUA_OK) lua_error(L);
    lua_remove(L, -2);
    // Loading puts the globals in the first upvalue.
    lua_pushnil(L);
    if (!lua_setupvalue(L, -2, 1)) lua_pop(L, 1);
}
