// Makes small Lua functions from parts of another. The instructions that are copied use Lua's own numbers for the
// registers, so those that are added must too.
#include "format.h"

// How many instructions an encoded function has beside those that it copies: two for each register, and a few more.
enum { MOST_ADDED = 2 * TLB_MAX_REGISTERS + 8 };

// The lists of an encoded function. Those of its instructions, lines and locals follow this.
typedef struct draft_lists {
    tlb_upvalue upvalues[TLB_MAX_REGISTERS];
    tide_string names[TLB_MAX_REGISTERS];
} draft_lists;

// A function as it is put together.
typedef struct draft {
    const tlb_function *from;
    int parameters, registers;
    bool vararg;
    int first, end, shift; // the instructions that are copied, and how far they move
    draft_lists *lists;
    tlb_local *locals;
    tlb_line *lines;
    signed char *steps;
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

static int clamp(int value, int low, int high) { return value < low ? low : value > high ? high : value; }

// The name of the local variable that is in the register at `pc`.
static tide_string local_name(const tlb_dump *dump, int pc, int index) {
    for (const tlb_local *local = dump->locals; local < dump->locals + dump->local_count; local++)
        if (local->start <= pc && pc < local->end && index-- == 0) return local->name;
    return (tide_string){"?", 1};
}

// What is added takes the line of the nearest instruction that was copied, and has the same locals.
static void describe_code(const draft *d, tlb_dump *made) {
    int last = d->end - 1;
    made->step_count = made->line_count = d->from->code[last].line ? d->count : 0;
    for (int pc = 0; pc < made->line_count; pc++) {
        d->steps[pc] = TLB_ABSOLUTE_LINE;
        d->lines[pc] = (tlb_line){pc, d->from->code[clamp(pc - d->shift, d->first, last)].line};
    }
    for (int i = 0; i < made->local_count; i++) {
        tlb_local local = made->locals[i];
        local.start = local.start <= d->first ? 0 : local.start > last ? d->count : local.start + d->shift;
        local.end = local.end <= d->first ? 0 : local.end > last ? d->count : local.end + d->shift;
        d->locals[i] = local;
    }
    made->steps = d->steps;
    made->lines = d->lines;
    made->locals = d->locals;
}

static void describe_upvalues(const draft *d, tlb_dump *made) {
    const tlb_function *from = d->from;
    int count = 0;
    for (; count < from->capture_count; count++) d->lists->names[count] = from->captures[count].name;
    for (int i = 0; d->captured && i < TLB_MAX_REGISTERS; i++)
        if (tlb_has(d->captured, i))
            d->lists->names[count++] = local_name(from->dump, d->first, tlb_lua_register(from, d->first, i));
    for (int i = 0; i < count; i++) d->lists->upvalues[i] = (tlb_upvalue){true, (uint8_t)i, 0};
    made->upvalue_count = count;
    made->name_count = made->line_count ? count : 0;
    made->upvalues = d->lists->upvalues;
    made->names = d->lists->names;
}

// Pushes the memory for the draft, which `finish` replaces with the function.
static draft start(lua_State *L, const tlb_function *from, int first, int end) {
    size_t room = (size_t)(end - first) + MOST_ADDED, locals = (size_t)from->dump->local_count;
    draft d = {.from = from, .registers = from->registers, .first = first, .end = end};
    size_t size = sizeof *d.lists + locals * sizeof *d.locals + room * (sizeof *d.lines + sizeof *d.words + 1);
    tl_check_stack(L, 1);
    d.lists = lua_newuserdatauv(L, size, 0);
    d.locals = (tlb_local *)(d.lists + 1);
    d.lines = (tlb_line *)(d.locals + locals);
    d.words = (uint32_t *)(d.lines + room);
    d.steps = (signed char *)(d.words + room);
    return d;
}

static void copy_code(draft *d, int end) {
    d->shift = d->count - d->first;
    for (int pc = d->first; pc < end; pc++) add(d, d->from->dump->words[pc]);
}

static void finish(lua_State *L, const draft *d) {
    tlb_dump made = *d->from->dump;
    made.parameters = d->parameters;
    made.flags = d->vararg ? TLB_VARARGS_ON_STACK : 0;
    made.registers = d->registers;
    made.words = d->words;
    made.word_count = d->count;
    made.child_count = 0;
    describe_code(d, &made);
    describe_upvalues(d, &made);
    tlb_dump_load(L, &made);
    lua_remove(L, -2);
}

static void add_move(draft *d, int to, int from) {
    if (to != from) add(d, abc(OP_MOVE, to, from, 0));
}

// From here on, `a` is Lua's number for the instruction's R[a].
static void add_call(draft *d, const tlb_code *code, int a, int arguments) {
    if (d->vararg) add(d, abc(OP_VARARG, a + 1, 0, 0));
    add(d, abc(OP_CALL, a, arguments == TLB_OPEN ? 0 : arguments + 1, code->results + 1));
    add_return(d, a, code->results);
}

// The instruction jumps over the first of two endings, and that of a test over one instruction only.
static void add_branch(draft *d, const tlb_code *code, int a, uint32_t word) {
    // Where each Lua leaves a numeric loop's index, limit, step and variable.
    static const int places[2][4] = {{0, 1, 2, 3}, {2, 0, 1, 2}};
    int flag = code->op == TLB_FOR_BEGIN ? a + 4 : 0, count = code->op == TLB_FOR_BEGIN ? 4 : 0;
    add(d, code->op == TLB_FOR_BEGIN ? abx(OP_FORPREP, a, 0) : word);
    add(d, jump(0, count + 3));
    for (int jumps = 1; jumps >= 0; jumps--) {
        add(d, abc(jumps ? OP_LOADTRUE : OP_LOADFALSE, flag, 0, 0));
        for (int i = 0; i < count; i++) add_move(d, flag + 1 + i, a + places[TLB_LUA_55][i]);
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
    // Where Lua keeps what a generic loop closes, its control, and its first variable.
    enum { CLOSING = TLB_LUA_55 ? 2 : 3, CONTROL = TLB_LUA_55 ? 3 : 2, VARIABLE = TLB_LUA_55 ? 3 : 4 };
    const tlb_code *code = &d->from->code[pc];
    const uint32_t *word = &d->from->dump->words[pc];
    const tlb_traits *traits = &tlb_traits_of[code->op];
    int a = tlb_lua_register(d->from, pc, code->a), first_result = a + traits->first_write;
    switch (code->op) {
    case TLB_CALL: add_call(d, code, a, arguments); return;
    case TLB_EQUAL:
    case TLB_LESS:
    case TLB_LESS_EQUAL:
    case TLB_FOR_BEGIN: add_branch(d, code, a, *word); return;
    case TLB_ITER_BEGIN:
        add_move(d, a + CLOSING, a + 3);
        add(d, abc(OP_TBC, a + CLOSING, 0, 0));
        break;
    case TLB_ITER_CALL:
        add_move(d, a + CONTROL, a + 2);
        add(d, *word);
        add(d, abx(OP_TFORLOOP, a, 0));
        first_result = a + VARIABLE;
        break;
    default:
        add(d, *word);
        if (code[1].op == TLB_NOTHING) add(d, word[1]);
    }
    add_return(d, first_result, traits->writes + code->results);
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
    for (int i = 0; i < d.parameters - (code->x.source == TLB_UPVALUE); i++)
        if (tlb_has(&read, i) || (code->op == TLB_CALL && i >= code->a))
            add_move(&d, tlb_lua_register(function, pc, i), i);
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
    tlb_dump made = *function->dump;
    int count = function->capture_count;
    tlb_upvalue upvalues[TLB_MAX_REGISTERS];
    for (int i = 0; i < count; i++) upvalues[i] = (tlb_upvalue){true, (uint8_t)i, 0};
    made.upvalues = upvalues;
    const uint32_t words[] = {abx(OP_CLOSURE, count, 0), abc(OP_RETURN, count, 2, 0) | 1u << TLB_AT_K};
    const signed char steps[] = {0, 0}; // A hook that fires here finds the function's first line.
    tlb_dump_load(L, &(tlb_dump){.header = made.header,
                                 .source = made.source,
                                 .first_line = made.first_line,
                                 .last_line = made.last_line,
                                 .parameters = count,
                                 .registers = count + 2,
                                 .word_count = 2,
                                 .words = words,
                                 .child_count = 1,
                                 .children = &made,
                                 .step_count = 2,
                                 .steps = steps});
}

void tlb_push_loop_body(lua_State *L, const tlb_function *function, int begin) {
    const tlb_code *loop = &function->code[begin];
    tlb_registers needed, written;
    tlb_loop_body_uses(function, begin, &needed, &written);
    // The copied instructions end before the loop's call, which an empty body has as its only line.
    draft d = start(L, function, begin + 1, loop->target + 1);
    d.parameters = function->code[loop->target].results;
    d.captured = &needed;
    int variables = tlb_lua_register(function, begin, loop->a) + (TLB_LUA_55 ? 3 : 4);
    for (int i = d.parameters - 1; i >= 0; i--) add_move(&d, variables + i, i);
    for (int i = 0, upvalue = function->capture_count; i < loop->a; i++)
        if (tlb_has(&needed, i)) add(&d, abc(OP_GETUPVAL, tlb_lua_register(function, begin, i), upvalue++, 0));
    copy_code(&d, loop->target);
    for (int i = 0, upvalue = function->capture_count; i < loop->a; upvalue += tlb_has(&needed, i++))
        if (tlb_has(&written, i)) add(&d, abc(OP_SETUPVAL, tlb_lua_register(function, begin, i), upvalue, 0));
    add_return(&d, 0, 0);
    finish(L, &d);
}
