// What each of Lua's instructions does to a path.
#include "flow.h"

enum { MAX_ARGUMENTS = 256 + TLC_MAX_RESULTS };

typedef struct here {
    tlc_compiler *c;
    tlc_frame *frame;
    const tlb_function *proto;
    const tlb_code *code;
    int pc;
    tlc_value *r; // the registers
} here;

static tlc_value number(tlc_compiler *c, double value) { return tlc_scalar_value(c, tlc_float(&c->b, value)); }

static tlc_value constant(const here *h, int index) {
    const tlb_constant *k = &h->proto->constants[index];
    switch (k->type) {
    case LUA_TBOOLEAN: return tlc_scalar_value(h->c, tlc_mask(k->integer));
    case LUA_TNUMBER: return k->is_float ? number(h->c, k->number) : tlc_int_value(h->c, k->integer);
    case LUA_TSTRING: return tlc_constant_value(h->c, tlc_tagged_object(tlc_text_object(h->c, k->string)));
    default: return h->c->pass.nil;
    }
}

static tlc_value operand(const here *h, tlb_operand of) {
    if (of.source == TLB_UPVALUE) return tlc_get_upvalue(h->c, &h->frame->function->upvalues[of.index]);
    return of.source == TLB_CONSTANT ? constant(h, of.index) : h->r[of.index];
}

static tlc_value arithmetic(const here *h, tlc_value x, tlc_value y) {
    tlc_compiler *c = h->c;
    if (!h->code->adds_zero) return tlc_arith(c, h->code->index, x, y);
    TLC_RAW_CASES(c, each, x) {
        int as = tlc_lua_type(each.atom) == LUA_TNUMBER ? LUA_OPADD : LUA_OPSUB;
        tlc_give(c, tlc_arith(c, as, tlc_single(c, each.atom), y));
    }
    return tlc_take(c);
}

// The rows for which the outcome is not the expected one jump.
static void test(const here *h, tlc_ssa holds) {
    tlc_compiler *c = h->c;
    tlc_send(c, h->frame, tlc_branch(c, h->code->expected ? tlc_not(&c->b, holds) : holds), h->code->target);
}

// `count` registers, or if that is negative those up to the results that the last instruction left open, and them.
static int gather(const here *h, int first, int count, tlc_value *values) {
    int fixed = count < 0 ? h->code->open - first : count;
    for (int i = 0; i < fixed; i++) values[i] = h->r[first + i];
    return count < 0 ? fixed + tlc_take_all(h->c, values + fixed) : fixed;
}

static void place_results(const here *h, int first, int wanted) {
    tlc_value results[TLC_MAX_RESULTS];
    if (wanted < 0) return;
    int count = tlc_take_all(h->c, results);
    for (int i = 0; i < wanted; i++) h->r[first + i] = i < count ? results[i] : h->c->pass.nil;
}

static void call(const here *h) {
    const tlb_code *code = h->code;
    tlc_value arguments[MAX_ARGUMENTS], callee = h->r[code->a];
    bool ragged = code->count == TLB_OPEN && h->c->pass.ragged;
    int count = gather(h, code->a + 1, code->count, arguments);
    for (int i = code->a; i < h->proto->registers; i++) h->r[i] = h->c->pass.unusable;
    h->c->pass.opens_loop = code[1].op == TLB_ITER_BEGIN && code[1].a == code->a;
    tlc_call_value(h->c, callee, arguments, count, ragged);
    h->c->pass.opens_loop = false;
    place_results(h, code->a, code->results);
}

static int leave(const here *h) {
    tlc_compiler *c = h->c;
    tlc_value results[MAX_ARGUMENTS];
    int wanted = h->code->count;
    bool ragged = wanted < 0 && c->pass.ragged;
    int count = gather(h, h->code->a, wanted, results);
    tlc_give_all(c, results, h->frame->caller ? count : 0);
    c->pass.ragged = ragged;
    for (int i = 0; i < h->proto->registers && !h->frame->captured; i++) h->r[i] = c->pass.nil;
    return h->proto->code_count;
}

static void set_list(const here *h) {
    const tlb_code *code = h->code;
    tlc_value values[MAX_ARGUMENTS];
    int count = gather(h, code->a + 1, code->count, values);
    for (int i = 0; i < count; i++)
        tlc_assign(h->c, h->r[code->a], tlc_int_value(h->c, code->index + 1 + i), values[i]);
}

static tlc_value make_table(const here *h) {
    enum { MOST_KEYS = 128 };
    tlc_value table = tlc_new_temp(h->c, ++h->c->pass.births);
    tlc_temp *temp = (tlc_temp *)table->atoms[0].about;
    temp->regular = h->code->keys <= MOST_KEYS;
    temp->hash_size = temp->regular ? h->code->keys : 0;
    return table;
}

static tlc_value make_closure(const here *h) {
    tlc_compiler *c = h->c;
    const tlb_function *proto = &h->proto->children[h->code->index];
    tlc_upvalue *upvalues = TL_TAKE(c->L, &c->pass_arena, tlc_upvalue, proto->capture_count);
    for (int i = 0; i < proto->capture_count; i++) {
        const tlb_capture *capture = &proto->captures[i];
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

int tlc_compile_instruction(tlc_compiler *c, tlc_frame *frame, int pc) {
    const tlb_function *proto = frame->function->proto;
    const tlb_code *code = &proto->code[pc];
    const here h = {c, frame, proto, code, pc, c->slots + frame->base};
    tlc_value *r = h.r, *a = r + code->a;
    tlc_value x = code->x.source && code->op != TLB_SET_UPVALUE ? operand(&h, code->x) : NULL;
    tlc_value y = code->y.source ? operand(&h, code->y) : NULL, z = code->z.source ? operand(&h, code->z) : NULL;
    switch (code->op) {
    case TLB_MOVE: *a = x; return code->target < 0 ? pc + 1 : code->target;
    case TLB_CLEAR:
        for (int i = 0; i < code->results; i++) a[i] = c->pass.nil;
        break;
    case TLB_SET_UPVALUE: tlc_set_upvalue(c, &frame->function->upvalues[code->x.index], z); break;
    case TLB_SELF:
        a[1] = x;
        *a = tlc_index(c, x, y);
        break;
    case TLB_GET: *a = tlc_index(c, x, y); break;
    case TLB_SET: tlc_assign(c, x, y, z); break;
    case TLB_NEW_TABLE: *a = make_table(&h); break;
    case TLB_SET_LIST: set_list(&h); break;
    case TLB_ARITH: *a = arithmetic(&h, x, y); break;
    case TLB_NOT: *a = tlc_scalar_value(c, tlc_not(&c->b, tlc_truth(c, x))); break;
    case TLB_LENGTH: *a = tlc_length(c, x, false); break;
    case TLB_CONCAT: tlc_exit(c, TLC_EXIT_TEXT, "the operator .."); break;
    case TLB_CLOSE: close_registers(&h); break;
    case TLB_TO_CLOSE: tlc_exit_if(c, tlc_truth(c, x), TLC_EXIT_OTHER, "a <close> variable"); break;
    case TLB_JUMP: return code->target;
    case TLB_EQUAL: test(&h, tlc_equal(c, x, y, code->y.source == TLB_CONSTANT)); break;
    case TLB_LESS:
    case TLB_LESS_EQUAL: test(&h, tlc_less(c, x, y, code->op == TLB_LESS_EQUAL)); break;
    case TLB_TEST: test(&h, tlc_truth(c, x)); break;
    case TLB_TEST_SET:
        test(&h, tlc_truth(c, x));
        *a = operand(&h, code->x);
        break;
    case TLB_CALL: call(&h); break;
    case TLB_RETURN: return leave(&h);
    case TLB_FOR_BEGIN:
    case TLB_FOR_NEXT:
    case TLB_ITER_BEGIN:
    case TLB_ITER_CALL:
    case TLB_ITER_NEXT: tlc_compile_for(c, frame, pc); break;
    case TLB_CLOSURE: *a = make_closure(&h); break;
    case TLB_VARARG:
        tlc_give_all(c, frame->varargs, frame->vararg_count);
        place_results(&h, code->a, code->results);
        break;
    default: break;
    }
    return pc + 1;
}
