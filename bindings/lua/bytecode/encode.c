// Writes small Lua functions in lua_dump's format, and loads them.
#include "format.h"

#include <string.h>

// How many instructions an encoded function has beside those that it copies: two for each register, and a few more.
enum { MOST_ADDED = 2 * TLB_MAX_REGISTERS + 8 };

// A function as it is put together.
typedef struct draft {
    const tlb_function *from;
    int parameters, registers;
    bool vararg;
    int first, end, shift; // the instructions that are copied, and how far they move
    uint32_t *words;
    int count;
    const tlb_registers *captured; // registers that become further upvalues, or NULL
} draft;

static uint32_t abc(tlb_lua_op op, int a, int b, int c) {
    return (uint32_t)op | (uint32_t)a << TLB_AT_A | (uint32_t)b << TLB_AT_B | (uint32_t)c << TLB_AT_C;
}

static uint32_t abx(tlb_lua_op op, int a, int bx) { return abc(op, a, 0, 0) | (uint32_t)bx << TLB_AT_K; }
static uint32_t jump(int from, int to) { return abc(OP_JMP, to - from - 1 + TLB_EXCESS_JUMP, 0, 0); }
static void add(draft *d, uint32_t word) { d->words[d->count++] = word; }

static void add_return(draft *d, int first, int count) {
    add(d, abc(OP_RETURN, first, count + 1, d->vararg ? d->parameters + 1 : 0));
}

static void put_size(luaL_Buffer *out, size_t size) {
    int shift = 0;
    while (size >> shift >> 7) shift += 7;
    for (; shift >= 0; shift -= 7) luaL_addchar(out, (char)((size >> shift & 0x7F) | (shift ? 0 : 0x80)));
}

static void put_int(luaL_Buffer *out, int value) { put_size(out, (size_t)value); }
static void put_bytes(luaL_Buffer *out, tide_string bytes) { luaL_addlstring(out, bytes.data, bytes.length); }

static void put_string(luaL_Buffer *out, tide_string string) {
    put_size(out, string.length ? string.length + 1 : 0);
    put_bytes(out, string);
}

static void put_capture(luaL_Buffer *out, int local) { luaL_addlstring(out, (char[]){1, (char)local, 0}, 3); }

static int capture_count(const draft *d) {
    int count = d->from->capture_count;
    for (int i = 0; d->captured && i < TLB_MAX_REGISTERS; i++) count += tlb_has(d->captured, i);
    return count;
}

static void put_head(luaL_Buffer *out, const draft *d, int captures) {
    const tlb_dump *dump = d->from->dump;
    put_bytes(out, dump->header);
    luaL_addchar(out, (char)captures);
    put_string(out, dump->source);
    put_int(out, dump->first_line);
    put_int(out, dump->last_line);
    luaL_addlstring(out, (char[]){(char)d->parameters, (char)d->vararg, (char)d->registers}, 3);
    put_int(out, d->count);
    luaL_addlstring(out, (const char *)d->words, (size_t)d->count * sizeof *d->words);
}

static int clamp(int value, int low, int high) { return value < low ? low : value > high ? high : value; }

// The name of the local variable that is in the register at `pc`.
static tide_string local_name(const tlb_dump *dump, int pc, int index) {
    for (const tlb_local *local = dump->locals; local < dump->locals + dump->local_count; local++)
        if (local->start <= pc && pc < local->end && index-- == 0) return local->name;
    return (tide_string){"?", 1};
}

// What is added takes the line of the nearest instruction that was copied, and has the same locals.
static void put_debug(luaL_Buffer *out, const draft *d) {
    const tlb_dump *dump = d->from->dump;
    int last = d->end - 1, lines = d->from->code[last].line ? d->count : 0;
    put_int(out, lines);
    for (int pc = 0; pc < lines; pc++) luaL_addchar(out, (char)TLB_ABSOLUTE_LINE);
    put_int(out, lines);
    for (int pc = 0; pc < lines; pc++) {
        put_int(out, pc);
        put_int(out, d->from->code[clamp(pc - d->shift, d->first, last)].line);
    }
    put_int(out, dump->local_count);
    for (const tlb_local *local = dump->locals; local < dump->locals + dump->local_count; local++) {
        put_string(out, local->name);
        put_int(out, local->start <= d->first ? 0 : local->start > last ? d->count : local->start + d->shift);
        put_int(out, local->end <= d->first ? 0 : local->end > last ? d->count : local->end + d->shift);
    }
    put_int(out, lines ? capture_count(d) : 0);
    for (int i = 0; lines && i < d->from->capture_count; i++) put_string(out, d->from->captures[i].name);
    for (int i = 0; lines && d->captured && i < TLB_MAX_REGISTERS; i++)
        if (tlb_has(d->captured, i)) put_string(out, local_name(dump, d->first, i));
}

// Replaces the buffer with the function.
static void load(lua_State *L, luaL_Buffer *out) {
    size_t size;
    luaL_pushresult(out);
    const char *bytes = lua_tolstring(L, -1, &size);
    if (luaL_loadbufferx(L, bytes, size, "=?", "b") != LUA_OK) lua_error(L);
    lua_remove(L, -2);
    // Loading puts the globals in the first upvalue.
    lua_pushnil(L);
    if (!lua_setupvalue(L, -2, 1)) lua_pop(L, 1);
}

// Pushes the memory for the draft's code, which `finish` replaces with the function.
static draft start(lua_State *L, const tlb_function *from, int first, int end) {
    tl_check_stack(L, LUA_MINSTACK);
    uint32_t *words = lua_newuserdatauv(L, (size_t)(end - first + MOST_ADDED) * sizeof *words, 0);
    return (draft){.from = from, .registers = from->registers, .first = first, .end = end, .words = words};
}

static void copy_code(draft *d, int end) {
    d->shift = d->count - d->first;
    for (int pc = d->first; pc < end; pc++) add(d, d->from->dump->words[pc]);
}

static void finish(lua_State *L, const draft *d) {
    luaL_Buffer out;
    int captures = capture_count(d);
    luaL_buffinit(L, &out);
    put_head(&out, d, captures);
    put_bytes(&out, d->from->dump->constants);
    put_int(&out, captures);
    for (int i = 0; i < captures; i++) put_capture(&out, i);
    put_int(&out, 0);
    put_debug(&out, d);
    load(L, &out);
    lua_remove(L, -2);
}

static void add_call(draft *d, const tlb_code *code, int arguments) {
    if (d->vararg) add(d, abc(OP_VARARG, code->a + 1, 0, 0));
    add(d, abc(OP_CALL, code->a, arguments == TLB_OPEN ? 0 : arguments + 1, code->results + 1));
    add_return(d, code->a, code->results);
}

// The instruction jumps over the first of two endings, and that of a test over one instruction only.
static void add_branch(draft *d, const tlb_code *code, uint32_t word) {
    int flag = code->op == TLB_FOR_BEGIN ? code->a + 4 : 0, count = code->op == TLB_FOR_BEGIN ? 4 : 0;
    add(d, code->op == TLB_FOR_BEGIN ? abx(OP_FORPREP, code->a, 0) : word);
    add(d, jump(0, count + 3));
    for (int jumps = 1; jumps >= 0; jumps--) {
        add(d, abc(jumps ? OP_LOADTRUE : OP_LOADFALSE, flag, 0, 0));
        for (int i = 0; i < count; i++) add(d, abc(OP_MOVE, flag + 1 + i, code->a + i, 0));
        add_return(d, flag, count + 1);
    }
}

static void add_spin(draft *d) {
    add(d, abc(OP_MOVE, 1, 0, 0));
    add(d, abx(OP_LOADI, 0, 1 + TLB_EXCESS_BX));
    add(d, abx(OP_LOADI, 2, 1 + TLB_EXCESS_BX));
    add(d, abx(OP_FORPREP, 0, 0));
    add(d, abx(OP_FORLOOP, 0, 1));
    add_return(d, 0, 0);
}

static void add_instruction(draft *d, int pc, int arguments) {
    const tlb_code *code = &d->from->code[pc];
    const uint32_t *word = &d->from->dump->words[pc];
    switch (code->op) {
    case TLB_CALL: add_call(d, code, arguments); return;
    case TLB_EQUAL:
    case TLB_LESS:
    case TLB_LESS_EQUAL:
    case TLB_FOR_BEGIN: add_branch(d, code, *word); return;
    case TLB_ITER_BEGIN: add(d, abc(OP_TBC, code->a + 3, 0, 0)); break;
    case TLB_ITER_CALL:
        add(d, *word);
        add(d, abx(OP_TFORLOOP, code->a, 0));
        break;
    default:
        add(d, *word);
        if (code[1].op == TLB_NOTHING) add(d, word[1]);
    }
    const tlb_traits *traits = &tlb_traits_of[code->op];
    add_return(d, code->a + traits->first_write, traits->writes + code->results);
}

// Lua names a value in a message after the last instruction before the faulty one that wrote its register, so all of
// those are kept. It gives up if a jump from before there lands between the two, so the way in leads round the end.
void tlb_push_excerpt(lua_State *L, const tlb_function *function, int pc, int arguments) {
    enum { SPARE_REGISTERS = 10 };
    const tlb_code *code = &function->code[pc];
    bool spins = arguments == TLB_SPIN;
    draft d = start(L, function, spins ? pc : 0, pc + 1);
    tlb_registers read = {{0}};
    tlb_add_reads(function, code, &read);
    for (int i = 0; i < function->registers; i++)
        if (tlb_has(&read, i)) d.parameters = i + 1;
    d.vararg = code->op == TLB_CALL && arguments == TLB_OPEN;
    if (code->op == TLB_CALL) d.parameters = code->a + 1 + (d.vararg ? 0 : arguments);
    if (d.registers < d.parameters) d.registers = d.parameters;
    d.registers += SPARE_REGISTERS;
    if (spins) {
        d.parameters = 1;
        add_spin(&d);
        finish(L, &d);
        return;
    }
    if (d.vararg) add(&d, abc(OP_VARARGPREP, d.parameters, 0, 0));
    if (code->x.source == TLB_UPVALUE) add(&d, abc(OP_SETUPVAL, d.parameters++, code->x.index, 0));
    int way_in = d.count++;
    copy_code(&d, pc);
    int entry = d.count;
    add_instruction(&d, pc, arguments);
    d.words[way_in] = jump(way_in, d.count);
    // Before 5.4.5, Lua reports a division by zero at the last instruction that noted its position, as this one does.
    if (code->op == TLB_ARITH) add(&d, abc(OP_CLOSE, d.registers - 1, 0, 0));
    add(&d, jump(d.count, entry));
    finish(L, &d);
}

void tlb_push_factory(lua_State *L, const tlb_function *function) {
    const tlb_dump *dump = function->dump;
    const char *after_captures = dump->captures.data + dump->captures.length;
    int count = function->capture_count;
    uint32_t words[] = {abx(OP_CLOSURE, count, 0), abc(OP_RETURN, count, 2, 0) | 1u << TLB_AT_K};
    luaL_Buffer out;
    tl_check_stack(L, LUA_MINSTACK);
    luaL_buffinit(L, &out);
    put_head(&out, &(draft){.from = function, .parameters = count, .registers = count + 2, .words = words, .count = 2},
             0);
    put_int(&out, 0); // constants
    put_int(&out, 0); // upvalues
    put_int(&out, 1); // functions
    luaL_addlstring(&out, dump->whole.data, (size_t)(dump->captures.data - dump->whole.data));
    put_int(&out, count);
    for (int i = 0; i < count; i++) put_capture(&out, i);
    luaL_addlstring(&out, after_captures, dump->whole.length - (size_t)(after_captures - dump->whole.data));
    for (int list = 0; list < 4; list++) put_int(&out, 0); // of lines and names
    load(L, &out);
}

void tlb_push_loop_body(lua_State *L, const tlb_function *function, int begin) {
    const tlb_code *loop = &function->code[begin];
    tlb_registers needed, written;
    tlb_loop_body_uses(function, begin, &needed, &written);
    // The copied instructions end before the loop's call, which an empty body has as its only line.
    draft d = start(L, function, begin + 1, loop->target + 1);
    d.parameters = function->code[loop->target].results;
    d.captured = &needed;
    for (int i = d.parameters - 1; i >= 0; i--) add(&d, abc(OP_MOVE, loop->a + 4 + i, i, 0));
    for (int i = 0, upvalue = function->capture_count; i < loop->a; i++)
        if (tlb_has(&needed, i)) add(&d, abc(OP_GETUPVAL, i, upvalue++, 0));
    copy_code(&d, loop->target);
    for (int i = 0, upvalue = function->capture_count; i < loop->a; upvalue += tlb_has(&needed, i++))
        if (tlb_has(&written, i)) add(&d, abc(OP_SETUPVAL, i, upvalue, 0));
    add_return(&d, 0, 0);
    finish(L, &d);
}
