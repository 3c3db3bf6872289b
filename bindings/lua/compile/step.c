// What each of Lua's instructions does to a path.
#include "compiler.h"

enum { MAX_ARGUMENTS = 256 + TLC_MAX_RESULTS, MAX_OPERAND = 255 };

typedef struct here {
    tlc_compiler *c;
    tlc_frame *frame;
    const tlc_proto *proto;
    const tlc_code *code;
    int pc;
    tlc_value *r; // the registers
} here;

static tlc_value number(tlc_compiler *c, double value) { return tlc_scalar_value(c, tlc_float(&c->b, value)); }

static tlc_value constant(const here *h, int index) {
    const tlc_constant *k = &h->proto->constants[index];
    switch (k->type) {
    case LUA_TBOOLEAN: return tlc_scalar_value(h->c, tlc_mask(k->integer));
    case LUA_TNUMBER: return k->is_float ? number(h->c, k->number) : tlc_int_value(h->c, k->integer);
    case LUA_TSTRING: return tlc_constant_value(h->c, tlc_tagged_object(tlc_text_object(h->c, k->string)));
    default: return h->c->pass.nil;
    }
}

static tlc_value stored(const here *h) { return h->code->k ? constant(h, h->code->c) : h->r[h->code->c]; }
static tlc_value upvalue(const here *h, int index) {
    return tlc_get_upvalue(h->c, &h->frame->function->upvalues[index]);
}

// Lua rewrites x - 1 as x + -1, and x << 1 as x >> -1. Numbers follow the rewritten instruction, and metamethods the
// one after it, which has the operation as it was written.
static tlc_value arithmetic(const here *h) {
    enum { FIRST_EVENT = 6 }; // of Lua's metamethods, __add; they follow in the order of lua_arith's operations
    tlc_compiler *c = h->c;
    const tlc_code *code = h->code, *written = code + 1;
    tlc_value a = h->r[written->a], b;
    if (written->op == OP_MMBINI)
        b = tlc_int_value(c, written->b - TLC_EXCESS_C);
    else
        b = written->op == OP_MMBINK ? constant(h, written->b) : h->r[written->b];
    int op = written->c - FIRST_EVENT;
    if (code->op != OP_ADDI || op != LUA_OPSUB || code->c != TLC_EXCESS_C)
        return written->k ? tlc_arith(c, op, b, a) : tlc_arith(c, op, a, b);
    // Only x - 0 differs from its rewriting: -0.0 + 0 is 0.0.
    TLC_RAW_CASES(c, each, a) {
        int as = tlc_lua_type(each.atom) == LUA_TNUMBER ? LUA_OPADD : op;
        tlc_give(c, tlc_arith(c, as, tlc_single(c, each.atom), b));
    }
    return tlc_take(c);
}

static tlc_ssa condition(const here *h) {
    tlc_compiler *c = h->c;
    const tlc_code *code = h->code;
    tlc_value a = h->r[code->a];
    switch (code->op) {
    case OP_EQ: return tlc_equal(c, a, h->r[code->b], false);
    case OP_LT:
    case OP_LE: return tlc_less(c, a, h->r[code->b], code->op == OP_LE);
    case OP_EQK: return tlc_equal(c, a, constant(h, code->b), true);
    case OP_TEST: return tlc_truth(c, a);
    case OP_TESTSET: return tlc_truth(c, h->r[code->b]);
    default: break;
    }
    int immediate = code->b - TLC_EXCESS_C;
    tlc_value b = code->c ? number(c, immediate) : tlc_int_value(c, immediate);
    if (code->op == OP_EQI) return tlc_equal(c, a, b, true);
    return code->op <= OP_LEI ? tlc_less(c, a, b, code->op == OP_LEI) : tlc_less(c, b, a, code->op == OP_GEI);
}

// The rows for which the condition is not `k` skip the jump that follows.
static void test(const here *h) {
    tlc_compiler *c = h->c;
    tlc_ssa holds = condition(h);
    tlc_send(c, h->frame, tlc_branch(c, h->code->k ? tlc_not(&c->b, holds) : holds), h->pc + 2);
    if (h->code->op == OP_TESTSET) h->r[h->code->a] = h->r[h->code->b];
}

// `count` registers, or if that is negative those up to the results that the last instruction left open, and them.
static int gather(const here *h, int first, int count, tlc_value *values) {
    int fixed = count < 0 ? h->frame->open - first : count;
    for (int i = 0; i < fixed; i++) values[i] = h->r[first + i];
    return count < 0 ? fixed + tlc_take_all(h->c, values + fixed) : fixed;
}

static void place_results(const here *h, int first, int wanted) {
    tlc_value results[TLC_MAX_RESULTS];
    h->frame->open = first;
    if (wanted < 0) return;
    int count = tlc_take_all(h->c, results);
    for (int i = 0; i < wanted; i++) h->r[first + i] = i < count ? results[i] : h->c->pass.nil;
}

static void call(const here *h) {
    const tlc_code *code = h->code;
    tlc_value arguments[MAX_ARGUMENTS], callee = h->r[code->a];
    bool ragged = code->b == 0 && h->c->pass.ragged;
    int count = gather(h, code->a + 1, code->b - 1, arguments);
    for (int i = code->a; i < h->proto->registers; i++) h->r[i] = h->c->pass.unusable;
    h->c->pass.opens_loop = code[1].op == OP_TFORPREP && code[1].a == code->a;
    tlc_call_value(h->c, callee, arguments, count, ragged);
    h->c->pass.opens_loop = false;
    place_results(h, code->a, code->op == OP_TAILCALL ? -1 : code->c - 1); // a RETURN follows a tail call
}

static int leave(const here *h) {
    tlc_compiler *c = h->c;
    tlc_value results[MAX_ARGUMENTS];
    int wanted = h->code->op == OP_RETURN ? h->code->b - 1 : h->code->op == OP_RETURN1;
    bool ragged = wanted < 0 && c->pass.ragged;
    int count = gather(h, h->code->a, wanted, results);
    tlc_give_all(c, results, h->frame->caller ? count : 0);
    c->pass.ragged = ragged;
    for (int i = 0; i < h->proto->registers && !h->frame->captured; i++) h->r[i] = c->pass.nil;
    return h->proto->code_count;
}

static void set_list(const here *h) {
    const tlc_code *code = h->code;
    tlc_value values[MAX_ARGUMENTS];
    int64_t before = code->c + (code->k ? (int64_t)code[1].bx * (MAX_OPERAND + 1) : 0);
    int count = gather(h, code->a + 1, code->b ? code->b : -1, values);
    for (int i = 0; i < count; i++) tlc_assign(h->c, h->r[code->a], tlc_int_value(h->c, before + 1 + i), values[i]);
}

static tlc_value make_table(const here *h) {
    enum { MOST_BITS = 8 };
    tlc_value table = tlc_new_temp(h->c, ++h->c->pass.births);
    tlc_temp *temp = (tlc_temp *)table->atoms[0].about;
    temp->regular = h->code->b <= MOST_BITS;
    temp->hash_size = temp->regular ? 1 << h->code->b >> 1 : 0;
    return table;
}

static tlc_value make_closure(const here *h) {
    tlc_compiler *c = h->c;
    const tlc_proto *proto = &h->proto->children[h->code->bx];
    tlc_upvalue *upvalues = TLC_TAKE(c->L, &c->pass_arena, tlc_upvalue, proto->capture_count);
    for (int i = 0; i < proto->capture_count; i++) {
        const tlc_capture *capture = &proto->captures[i];
        h->frame->captured |= capture->local;
        upvalues[i] = capture->local ? (tlc_upvalue){NULL, h->frame->base + capture->index, capture->name}
                                     : h->frame->function->upvalues[capture->index];
    }
    c->pass.closures = TLC_NEW(c, tlc_function, ++c->pass.births, proto, h->frame->function->source, upvalues, false,
                               c->pass.closures);
    return tlc_single(c, (tlc_atom){.kind = TLC_CLOSURE, .about = c->pass.closures});
}

static void close_registers(const here *h) {
    int first = h->frame->base + h->code->a, end = h->frame->base + h->proto->registers;
    for (tlc_function *closure = h->c->pass.closures; closure; closure = closure->next)
        for (int i = 0; i < closure->proto->capture_count; i++) {
            const tlc_upvalue *captured = &closure->upvalues[i];
            closure->stale |= !captured->owner && captured->index >= first && captured->index < end;
        }
}

// The value that an instruction puts in its register A, or NULL if it is not of that sort.
static tlc_value compute(const here *h) {
    tlc_compiler *c = h->c;
    const tlc_code *code = h->code;
    switch (code->op) {
    case OP_MOVE: return h->r[code->b];
    case OP_LOADI: return tlc_int_value(c, code->bx - TLC_EXCESS_BX);
    case OP_LOADF: return number(c, code->bx - TLC_EXCESS_BX);
    case OP_LOADK: return constant(h, code->bx);
    case OP_LOADKX: return constant(h, code[1].bx);
    case OP_LOADFALSE:
    case OP_LFALSESKIP:
    case OP_LOADTRUE: return tlc_scalar_value(c, tlc_mask(code->op == OP_LOADTRUE));
    case OP_GETUPVAL: return upvalue(h, code->b);
    case OP_GETTABUP: return tlc_index(c, upvalue(h, code->b), constant(h, code->c));
    case OP_GETTABLE: return tlc_index(c, h->r[code->b], h->r[code->c]);
    case OP_GETI: return tlc_index(c, h->r[code->b], tlc_int_value(c, code->c));
    case OP_GETFIELD: return tlc_index(c, h->r[code->b], constant(h, code->c));
    case OP_NEWTABLE: return make_table(h);
    case OP_SELF: {
        tlc_value self = h->r[code->b], key = stored(h);
        h->r[code->a + 1] = self;
        return tlc_index(c, self, key);
    }
    case OP_UNM: return tlc_arith(c, LUA_OPUNM, h->r[code->b], h->r[code->b]);
    case OP_BNOT: return tlc_arith(c, LUA_OPBNOT, h->r[code->b], h->r[code->b]);
    case OP_NOT: return tlc_scalar_value(c, tlc_not(&c->b, tlc_truth(c, h->r[code->b])));
    case OP_LEN: return tlc_length(c, h->r[code->b], false);
    case OP_CONCAT: return tlc_concatenate(c, h->r + code->a, code->b);
    case OP_CLOSURE: return make_closure(h);
    default: return code->op >= OP_ADDI && code->op <= OP_SHR ? arithmetic(h) : NULL;
    }
}

int tlc_step_once(tlc_compiler *c, tlc_frame *frame, int pc) {
    const tlc_proto *proto = frame->function->proto;
    const tlc_code *code = &proto->code[pc];
    const here h = {c, frame, proto, code, pc, c->slots + frame->base};
    tlc_value *r = h.r, value = compute(&h);
    if (value) {
        r[code->a] = value;
        return pc + (code->op == OP_LFALSESKIP || (code->op >= OP_ADDI && code->op <= OP_SHR) ? 2 : 1);
    }
    if (code->op >= OP_EQ && code->op <= OP_TESTSET) test(&h);
    if (code->op >= OP_FORLOOP && code->op <= OP_TFORLOOP) tlc_step_for(c, frame, pc);
    switch (code->op) {
    case OP_LOADNIL:
        for (int i = 0; i <= code->b; i++) r[code->a + i] = c->pass.nil;
        break;
    case OP_SETUPVAL: tlc_set_upvalue(c, &frame->function->upvalues[code->b], r[code->a]); break;
    case OP_SETTABUP: tlc_assign(c, upvalue(&h, code->a), constant(&h, code->b), stored(&h)); break;
    case OP_SETTABLE: tlc_assign(c, r[code->a], r[code->b], stored(&h)); break;
    case OP_SETI: tlc_assign(c, r[code->a], tlc_int_value(c, code->b), stored(&h)); break;
    case OP_SETFIELD: tlc_assign(c, r[code->a], constant(&h, code->b), stored(&h)); break;
    case OP_SETLIST: set_list(&h); break;
    case OP_CLOSE: close_registers(&h); break;
    case OP_TBC: tlc_exit_if(c, tlc_truth(c, r[code->a]), TLC_EXIT_OTHER, "a <close> variable"); break;
    case OP_JMP: return code->target;
    case OP_CALL:
    case OP_TAILCALL: call(&h); break;
    case OP_RETURN:
    case OP_RETURN0:
    case OP_RETURN1: return leave(&h);
    case OP_VARARG:
        tlc_give_all(c, frame->varargs, frame->vararg_count);
        place_results(&h, code->a, code->c - 1);
        break;
    default: break;
    }
    return pc + 1;
}
