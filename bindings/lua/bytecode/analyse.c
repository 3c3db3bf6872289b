// What can be told of a function without running it: its loops, where ways join, and which registers are live.
#include "bytecode.h"

#include <string.h>

const tlb_traits tlb_traits_of[TLB_OP_COUNT] = {
    [TLB_NOTHING] = {TLB_FALLS, 0, 0, 0, 0},
    [TLB_MOVE] = {TLB_FALLS | TLB_MAY_KEEP, 0, 0, 0, 1},
    [TLB_CLEAR] = {TLB_FALLS, 0, 0, 0, 0},
    [TLB_SET_UPVALUE] = {TLB_FALLS, 0, 0, 0, 0},
    [TLB_GET] = {TLB_FALLS, 0, 0, 0, 1},
    [TLB_SET] = {TLB_FALLS, 0, 0, 0, 0},
    [TLB_SELF] = {TLB_FALLS | TLB_MAY_KEEP, 0, 0, 0, 2},
    [TLB_NEW_TABLE] = {TLB_FALLS, 0, 0, 0, 1},
    [TLB_SET_LIST] = {TLB_FALLS, 0, 1, 0, 0},
    [TLB_ARITH] = {TLB_FALLS | TLB_MAY_KEEP, 0, 0, 0, 1},
    [TLB_NOT] = {TLB_FALLS, 0, 0, 0, 1},
    [TLB_LENGTH] = {TLB_FALLS, 0, 0, 0, 1},
    [TLB_CONCAT] = {TLB_FALLS, 0, 0, 0, 1},
    [TLB_CLOSE] = {TLB_FALLS, 0, 0, 0, 0},
    [TLB_TO_CLOSE] = {TLB_FALLS | TLB_MAY_KEEP, 0, 0, 0, 0},
    [TLB_JUMP] = {0, 0, 0, 0, 0},
    [TLB_EQUAL] = {TLB_FALLS | TLB_MAY_KEEP, 0, 0, 0, 0},
    [TLB_LESS] = {TLB_FALLS | TLB_MAY_KEEP, 0, 0, 0, 0},
    [TLB_LESS_EQUAL] = {TLB_FALLS | TLB_MAY_KEEP, 0, 0, 0, 0},
    [TLB_TEST] = {TLB_FALLS, 0, 0, 0, 0},
    [TLB_TEST_SET] = {TLB_FALLS | TLB_MAY_KEEP | TLB_MAY_WRITE, 0, 0, 0, 1},
    [TLB_CALL] = {TLB_FALLS, 0, 1, 0, 0},
    [TLB_RETURN] = {0, 0, 0, 0, 0},
    [TLB_FOR_BEGIN] = {TLB_FALLS, 0, 3, 0, 4},
    [TLB_FOR_NEXT] = {TLB_FALLS, 0, 3, 0, 4},
    [TLB_ITER_BEGIN] = {0, 0, 4, 0, 0},
    [TLB_ITER_CALL] = {TLB_FALLS, 0, 3, 4, 0},
    [TLB_ITER_NEXT] = {TLB_FALLS, 4, 1, 2, 1},
    [TLB_CLOSURE] = {TLB_FALLS, 0, 0, 0, 1},
    [TLB_VARARG] = {TLB_FALLS, 0, 0, 0, 0},
};

static bool falls(const tlb_code *code) {
    return tlb_traits_of[code->op].flags & TLB_FALLS && !(code->op == TLB_MOVE && code->target >= 0);
}

static bool is_register(tlb_operand operand, int index) {
    return operand.source == TLB_REGISTER && operand.index == index;
}

void tlb_add_reads(const tlb_function *function, const tlb_code *code, tlb_registers *set) {
    const tlb_traits *traits = &tlb_traits_of[code->op];
    const tlb_operand operands[] = {code->x, code->y, code->z};
    for (int i = 0; i < 3; i++)
        if (operands[i].source == TLB_REGISTER) tlb_add(set, operands[i].index);
    int first = code->a + traits->first_read;
    int end = code->count == TLB_OPEN ? code->open : first + traits->reads + code->count;
    for (int i = first; i < end; i++) tlb_add(set, i);
    const tlb_function *child = code->op == TLB_CLOSURE ? &function->children[code->index] : NULL;
    for (int i = 0; child && i < child->capture_count; i++)
        if (child->captures[i].local && child->captures[i].index != code->a) tlb_add(set, child->captures[i].index);
}

void tlb_add_writes(const tlb_code *code, tlb_registers *set) {
    const tlb_traits *traits = &tlb_traits_of[code->op];
    for (int i = 0; i < traits->writes + code->results; i++) tlb_add(set, code->a + traits->first_write + i);
}

static void unite(tlb_registers *set, const tlb_registers *other) {
    for (size_t i = 0; i < sizeof set->bits / sizeof *set->bits; i++) set->bits[i] |= other->bits[i];
}

static void subtract(tlb_registers *set, const tlb_registers *other) {
    for (size_t i = 0; i < sizeof set->bits / sizeof *set->bits; i++) set->bits[i] &= ~other->bits[i];
}

// Returns whether it changed.
static bool update_liveness(const tlb_function *function, int pc) {
    tlb_code *code = &function->code[pc];
    tlb_registers live = {{0}}, written = {{0}};
    bool keeps_on_jump = tlb_traits_of[code->op].flags & TLB_MAY_WRITE;
    if (falls(code)) live = code[1].live;
    if (code->target >= 0 && !keeps_on_jump) unite(&live, &function->code[code->target].live);
    tlb_add_writes(code, &written);
    subtract(&live, &written);
    if (keeps_on_jump) unite(&live, &function->code[code->target].live);
    tlb_add_reads(function, code, &live);
    bool changed = memcmp(&live, &code->live, sizeof live) != 0;
    code->live = live;
    return changed;
}

// A loop is the code from a backward jump's target to the last such jump, and any loop that begins inside it.
static void find_loops(const tlb_function *function) {
    tlb_code *code = function->code;
    for (int pc = 0; pc < function->code_count; pc++) code[pc].loop_end = -1;
    for (int pc = 0; pc < function->code_count; pc++)
        if (code[pc].target >= 0 && code[pc].target <= pc) code[code[pc].target].loop_end = pc;
    for (int head = function->code_count - 1; head >= 0; head--)
        for (int pc = head + 1; pc <= code[head].loop_end; pc++)
            if (code[pc].loop_end > code[head].loop_end) code[head].loop_end = code[pc].loop_end;
}

// Until the end, `loop_end` counts the ways to each instruction.
static void find_joins(tlb_function *function) {
    tlb_code *code = function->code;
    for (int pc = 0; pc < function->code_count; pc++) code[pc].loop_end = pc == 0 || falls(&code[pc - 1]);
    for (int pc = 0; pc < function->code_count; pc++)
        if (code[pc].target >= 0) code[code[pc].target].loop_end++;
    for (int pc = 0; pc < function->code_count; pc++) {
        code[pc].joins = code[pc].loop_end > 1;
        function->returns += code[pc].op == TLB_RETURN && code[pc].loop_end;
    }
}

void tlb_analyse(tlb_function *function) {
    find_joins(function);
    find_loops(function);
    for (bool changed = !function->unreadable; changed;) {
        changed = false;
        for (int pc = function->code_count - 1; pc >= 0; pc--) changed |= update_liveness(function, pc);
    }
    for (int pc = 0; pc < function->code_count; pc++)
        function->sets_upvalues |= function->code[pc].op == TLB_SET_UPVALUE;
    for (int i = 0; i < function->child_count; i++) function->sets_upvalues |= function->children[i].sets_upvalues;
}

// A parameter has its register to itself for the whole function, and Lua copies a value before passing it on, so one
// look at each instruction is enough. What the function returns is dropped.
bool tlb_argument_escapes(const tlb_function *function, int position) {
    if (function->unreadable) return true;
    if (position >= function->parameters) return function->vararg;
    for (const tlb_code *code = function->code; code < function->code + function->code_count; code++) {
        tlb_registers captured = {{0}};
        if (code->op == TLB_CLOSURE) tlb_add_reads(function, code, &captured);
        bool compares_plainly = code->op == TLB_EQUAL && code->y.source == TLB_CONSTANT;
        bool keeps = tlb_traits_of[code->op].flags & TLB_MAY_KEEP && !compares_plainly;
        if (tlb_has(&captured, position) || (keeps && is_register(code->x, position)) ||
            is_register(code->y, position) || is_register(code->z, position))
            return true;
    }
    return false;
}

bool tlb_loop_body_uses(const tlb_function *function, int begin, tlb_registers *needed, tlb_registers *written) {
    const tlb_code *all = function->code;
    int end = all[begin].target, count = function->capture_count;
    *needed = *written = (tlb_registers){{0}};
    for (const tlb_code *code = &all[begin + 1]; code < &all[end]; code++) {
        if (code->op == TLB_RETURN || code->op == TLB_VARARG) return false;
        if (code->target >= 0 && (code->target <= begin || code->target > end)) return false;
        if (code->op == TLB_CLOSURE) return false; // it would capture the function's copy of a register
        tlb_add_reads(function, code, needed);
        tlb_add_writes(code, written);
    }
    tlb_registers inner = {{0}};
    for (int i = all[begin].a; i < TLB_MAX_REGISTERS; i++) tlb_add(&inner, i);
    subtract(written, &inner);
    subtract(needed, &inner);
    unite(needed, written);
    for (int i = 0; i < all[begin].a; i++) count += tlb_has(needed, i);
    return count <= TLB_MOST_ENCODED_REGISTERS;
}
