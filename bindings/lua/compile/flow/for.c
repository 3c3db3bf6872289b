// The instructions of `for` loops. A short loop is unrolled if its number of iterations is known at compile time.
#include "flow.h"

enum { MAX_UNROLLED_IN_ALL = 64 };

static void offer_unrolling(tlc_compiler *c, tlc_frame *frame, int head, uint64_t turns) {
    const tlb_code *code = frame->function->proto->code;
    if (turns > TLC_MAX_UNROLLED || (uint64_t)c->pass.unrolled * turns > MAX_UNROLLED_IN_ALL) return;
    // A `while` at the very start of the body shares the loop's head.
    for (int pc = head; pc < code[head].loop_end; pc++)
        if (code[pc].target == head) return;
    frame->unroll_at = head;
    frame->unroll_count = (int)turns;
}

static tlc_ssa magnitude(tlc_builder *b, tlc_ssa step) {
    return tlc_select(b, tlc_op_int(b, TIDE_OP_ILT, step, 0), tlc_op(b, TIDE_OP_ISUB, tlc_int(b, 0), step), step);
}

// The loop's limit as an integer, rounded towards the start. One beyond the integers, such as math.huge, is clamped.
static tlc_value whole_limit(tlc_compiler *c, tlc_ssa x, tlc_ssa down) {
    tlc_builder *b = &c->b;
    tlc_ssa whole = tlc_select(b, down, tlc_op(b, TIDE_OP_CEIL, x, 0), tlc_op(b, TIDE_OP_FLOOR, x, 0));
    tlc_ssa beyond =
        tlc_op(b, TIDE_OP_FLE, tlc_float(b, 0x1p63), tlc_select(b, down, tlc_op(b, TIDE_OP_FNEG, x, 0), x));
    tlc_ssa last = tlc_select(b, down, tlc_int(b, INT64_MIN), tlc_int(b, INT64_MAX));
    return tlc_merge(c, beyond, tlc_scalar_value(c, last), tlc_scalar_value(c, whole));
}

// Replaces the limit with the distance that the index may still go, so that nothing overflows. Returns the mask of the
// rows that enter the loop.
static tlc_ssa prepare_integers(tlc_compiler *c, tlc_frame *frame, int pc, tlc_value *r, tlc_ssa first, tlc_ssa step) {
    tlc_builder *b = &c->b;
    tlc_ssa down = tlc_op_int(b, TIDE_OP_ILT, step, 0);
    tlc_exit_if(c, tlc_op_int(b, TIDE_OP_IEQ, step, 0), TLC_EXIT_ERROR, NULL);
    TLC_CASES(c, each, r[1]) {
        tlc_ssa x = each.atom.x;
        tlc_give(c, each.atom.kind == TLC_FLOAT ? whole_limit(c, x, down) : tlc_scalar_value(c, x));
    }
    tlc_ssa limit = tlc_as_integer(c, tlc_take(c), TLC_EXIT_LOOP);
    tlc_ssa low = tlc_select(b, down, limit, first), high = tlc_select(b, down, first, limit);
    tlc_ssa distance = tlc_op(b, TIDE_OP_ISUB, high, low);
    r[1] = tlc_scalar_value(c, distance);
    if (tlc_is_live(c) && tlc_is_constant(b, first) && tlc_is_constant(b, distance) && tlc_is_constant(b, step)) {
        uint64_t steps = tlc_constant_of(b, distance).u / tlc_constant_of(b, magnitude(b, step)).u;
        if (steps < TLC_MAX_UNROLLED) offer_unrolling(c, frame, pc + 1, steps + 1);
    }
    return tlc_not(b, tlc_op(b, TIDE_OP_ILT, high, low));
}

static tlc_ssa prepare_floats(tlc_compiler *c, tlc_value *r) {
    tlc_builder *b = &c->b;
    tlc_ssa x[3];
    for (int i = 0; i < 3; i++) r[i] = tlc_scalar_value(c, x[i] = tlc_as_float(c, tlc_use_value(c, r[i])));
    tlc_exit_if(c, tlc_op(b, TIDE_OP_FEQ, x[2], tlc_float(b, 0)), TLC_EXIT_ERROR, NULL);
    tlc_ssa up = tlc_op(b, TIDE_OP_FLT, tlc_float(b, 0), x[2]);
    return tlc_not(b, tlc_select(b, up, tlc_op(b, TIDE_OP_FLT, x[1], x[0]), tlc_op(b, TIDE_OP_FLT, x[0], x[1])));
}

static void prepare_numeric(tlc_compiler *c, tlc_frame *frame, int pc, tlc_value *r) {
    for (int i = 0; i < 3; i++) {
        tlc_value bound = r[i] = tlc_use_value(c, r[i]);
        tlc_require(c, tlc_either(&c->b, tlc_mask_of(c, bound, TLC_INT), tlc_mask_of(c, bound, TLC_FLOAT)),
                    TLC_EXIT_OTHER, "a loop bound that is no number");
    }
    TLC_CASES(c, first, r[0]) TLC_CASES(c, step, r[2]) {
        r[0] = tlc_single(c, first.atom);
        r[2] = tlc_single(c, step.atom);
        bool integers = first.atom.kind == TLC_INT && step.atom.kind == TLC_INT;
        tlc_ssa enters = integers ? prepare_integers(c, frame, pc, r, first.atom.x, step.atom.x) : prepare_floats(c, r);
        tlc_give(c, tlc_scalar_value(c, enters));
    }
    tlc_ssa enters = tlc_truth(c, tlc_take(c));
    if (r[0]->count > 1) frame->unroll_at = -1;
    r[3] = r[0];
    tlc_send(c, frame, tlc_branch(c, tlc_not(&c->b, enters)), frame->function->proto->code[pc].target);
}

// The payload of the value's atom of that kind, which the rows on this path all have.
static tlc_ssa payload(tlc_compiler *c, tlc_value value, tlc_kind kind) {
    for (int i = 0; i < value->count; i++)
        if (value->atoms[i].kind == kind) return value->atoms[i].x;
    tlc_exit(c, TLC_EXIT_VARIED, NULL);
    return kind == TLC_INT ? tlc_int(&c->b, 0) : tlc_float(&c->b, 0);
}

static tlc_ssa advance_numeric(tlc_compiler *c, tlc_value *r) {
    tlc_builder *b = &c->b;
    TLC_CASES(c, index, r[0]) {
        tlc_kind kind = (tlc_kind)index.atom.kind;
        tlc_ssa limit = payload(c, r[1], kind), step = payload(c, r[2], kind), again;
        tlc_ssa next = tlc_op(b, kind == TLC_INT ? TIDE_OP_IADD : TIDE_OP_FADD, index.atom.x, step);
        if (kind == TLC_INT) {
            again = tlc_not(b, tlc_op(b, TIDE_OP_ULT, limit, magnitude(b, step)));
            r[1] = tlc_scalar_value(c, tlc_op(b, TIDE_OP_ISUB, limit, magnitude(b, step)));
        } else {
            tlc_ssa up = tlc_op(b, TIDE_OP_FLT, tlc_float(b, 0), step);
            again = tlc_select(b, up, tlc_op(b, TIDE_OP_FLE, next, limit), tlc_op(b, TIDE_OP_FLE, limit, next));
        }
        r[0] = r[3] = tlc_scalar_value(c, next);
        tlc_give(c, tlc_scalar_value(c, again));
    }
    return tlc_truth(c, tlc_take(c));
}

// How many iterations `ipairs` or `pairs` takes at most over this value, or -1 if only the kernel can tell.
static int known_turns(tlc_compiler *c, tlc_atom subject) {
    tide_tagged keys[TLC_MAX_UNROLLED];
    if (subject.kind == TLC_OBJECT && tlc_lua_type(subject) == LUA_TTABLE)
        return tlc_table_keys(c, (tlc_object *)subject.about, keys, TLC_MAX_UNROLLED);
    if (subject.kind == TLC_REF) {
        const tide_type *type = ((const tlc_spot *)subject.about)->type;
        size_t count = type->length + type->field_count + type->member_count;
        return count && count <= TLC_MAX_UNROLLED ? (int)count : -1;
    }
    if (subject.kind != TLC_TEMP) return -1;
    int count = 0;
    for (const struct tlc_temp_field *field = ((const tlc_temp *)subject.about)->fields; field; field = field->next)
        count++;
    return count;
}

static void consider_unrolling(tlc_compiler *c, tlc_frame *frame, int head, const tlc_value *r) {
    tlc_value subject = tlc_prune(c, r[1]);
    int most = 0;
    if (r[0]->count > 1 || r[0]->atoms[0].kind != TLC_NATIVE) return;
    if (subject->count > 1 && r[0]->atoms[0].about == &tlc_pairs_iterator) return;
    for (int i = 0; i < subject->count; i++) {
        int turns = known_turns(c, subject->atoms[i]);
        if (turns < 0) return;
        if (turns > most) most = turns;
    }
    offer_unrolling(c, frame, head, (uint64_t)most);
}

static void call_iterator(tlc_compiler *c, tlc_frame *frame, const tlb_code *code) {
    tlc_value *r = c->slots + frame->base + code->a, results[TLC_MAX_RESULTS];
    const tlc_value arguments[] = {r[1], r[2]};
    TLC_CASES(c, iterator, r[0]) {
        tlc_call_value(c, tlc_single(c, iterator.atom), arguments, 2, false);
        int count = tlc_take_all(c, results);
        bool walks = iterator.atom.about == &tlc_reference_iterator && count == 3;
        for (int i = 0; i < code->results; i++) r[4 + i] = i < count - walks ? results[i] : c->pass.nil;
        r[2] = walks ? results[2] : r[4];
    }
}

static tlc_ssa advance_generic(tlc_compiler *c, tlc_value *r) {
    if (r[4] == c->pass.unusable) tlc_exit(c, TLC_EXIT_VARIED, NULL);
    return tlc_not(&c->b, tlc_mask_of(c, r[4], TLC_NIL));
}

void tlc_compile_for(tlc_compiler *c, tlc_frame *frame, int pc) {
    const tlb_code *all = frame->function->proto->code, *code = &all[pc];
    tlc_value *r = c->slots + frame->base + code->a;
    switch (code->op) {
    case TLB_FOR_BEGIN: prepare_numeric(c, frame, pc, r); break;
    case TLB_FOR_NEXT: tlc_send(c, frame, tlc_branch(c, advance_numeric(c, r)), ~code->target); break;
    case TLB_ITER_CALL: call_iterator(c, frame, code); break;
    case TLB_ITER_NEXT: tlc_send(c, frame, tlc_branch(c, advance_generic(c, r)), ~code->target); break;
    default:
        // Lua jumps to the call at the loop's end. A copy of that here leaves the loop with one way in.
        tlc_exit_if(c, tlc_truth(c, r[3]), TLC_EXIT_OTHER, "a loop that closes something, as q:iter does");
        consider_unrolling(c, frame, pc + 1, r);
        // Unless the loop is unrolled, its first iteration shares the code of the others, so its index must not be a
        // constant.
        if (frame->unroll_at != pc + 1 && r[0]->atoms[0].about == &tlc_ipairs_iterator && r[2]->count == 1 &&
            r[2]->atoms[0].kind == TLC_INT)
            r[2] = tlc_scalar_value(
                c, tlc_append(&c->b,
                              (tide_instruction){.op = TIDE_OP_COPY, .type = TIDE_WORD_INT, .a = r[2]->atoms[0].x}));
        call_iterator(c, frame, &all[code->target]);
        tlc_send(c, frame, tlc_branch(c, tlc_not(&c->b, advance_generic(c, r))), code->target + 2);
    }
}
