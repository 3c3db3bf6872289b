// The translator's loop, which takes each instruction through its phases: arriving, taking its inputs, working out its
// results, and delivering them.
#include "translator.h"

enum {
    MANY_FORKS = 4, // after so many tests have failed, the next instruction is made a label
    MOST_OVERFLOWS = 3,
};

void tlg_jump(tlg_translator *t, int target) {
    tlg_state *s = &t->s;
    tlg_frame *frame = tlg_here(t);
    s->back_from = target <= frame->pc ? frame->pc + 1 : 0;
    frame->pc = target;
    s->input_count = s->misses = 0;
    s->meaning = TLG_AS_GIVEN;
    s->subject = TLG_IS(TLG_DEAD);
    s->phase = TLG_ARRIVE;
}

static void go_on(tlg_translator *t, bool jumps) {
    t->s.result_count = 0;
    tlg_jump(t, jumps ? tlg_code(t)->target : tlg_here(t)->pc + 1);
}

static void arrive(tlg_translator *t) {
    tlg_state *s = &t->s;
    const tlb_code *code = tlg_code(t);
    if (!code->joins && !s->joins && !s->back_from && s->forks < MANY_FORKS) {
        s->phase = TLG_START;
        return;
    }
    tlg_prune(t, &code->live);
    tlg_sweep(t);
    tlg_unwrap_variables(t);
    tlg_prune(t, &code->live);
    tlg_sweep(t);
    tlg_check_addresses(t);
    s->joins = false;
    s->line = NULL;
    s->phase = TLG_START;
    tlg_join(t);
}

static tlg_value constant_at(tlg_translator *t, int index) {
    const tlb_constant *constant = &tlg_function(t)->constants[index];
    switch (constant->type) {
    case LUA_TNIL: return TLG_IS(TLG_NIL);
    case LUA_TBOOLEAN: return tlg_boolean(constant->integer);
    case LUA_TNUMBER: return constant->is_float ? tlg_float(t, constant->number) : tlg_int(t, constant->integer);
    default: lua_pushlstring(t->L, constant->string.data, constant->string.length); return tlg_pop_constant(t);
    }
}

static tlg_value operand_value(tlg_translator *t, tlb_operand operand) {
    return operand.source == TLB_REGISTER   ? tlg_register(t, operand.index)
           : operand.source == TLB_CONSTANT ? constant_at(t, operand.index)
                                            : tlg_get_upvalue(t, operand.index);
}

// Drops the registers that the instruction is the last to read, so that their words and virtuals can be used up.
static void prune_after(tlg_translator *t, const tlb_code *code) {
    tlb_registers live = {{0}}, written = {{0}};
    unsigned flags = tlb_traits_of[code->op].flags;
    if (!(flags & TLB_MAY_WRITE)) tlb_add_writes(code, &written);
    for (size_t i = 0; i < sizeof live.bits / sizeof *live.bits; i++) {
        if (flags & TLB_FALLS) live.bits[i] = code[1].live.bits[i];
        if (code->target >= 0) live.bits[i] |= tlg_function(t)->code[code->target].live.bits[i];
        live.bits[i] &= ~written.bits[i];
    }
    tlg_prune(t, &live);
}

// The inputs are the operands that the instruction has, and then its run of registers.
static void take_inputs(tlg_translator *t) {
    tlg_state *s = &t->s;
    const tlb_code *code = tlg_code(t);
    const tlb_traits *traits = &tlb_traits_of[code->op];
    const tlb_operand operands[] = {code->x, code->y, code->z};
    s->input_count = 0;
    tlg_sweep(t);
    if (t->p->profiles && code->op != TLB_NOTHING && code->op != TLB_RETURN) tlg_time_line(t);
    for (int i = code->op == TLB_SET_UPVALUE; i < 3; i++) {
        if (operands[i].source == TLB_NONE) continue;
        tlg_value value = operand_value(t, operands[i]);
        s->inputs[s->input_count++] = value;
    }
    int first = code->a + traits->first_read;
    int end = code->count == TLB_OPEN ? code->open : first + traits->reads + code->count;
    for (int i = first; i < end; i++) s->inputs[s->input_count++] = tlg_register(t, i);
    for (int i = 0; i < s->result_count; i++) s->inputs[s->input_count++] = s->results[i];
    s->result_count = 0;
    if (code->op == TLB_CLOSURE)
        s->inputs[s->input_count++] = tlg_make_closure(t, &tlg_function(t)->children[code->index]);
    prune_after(t, code);
    if (code->op == TLB_SELF) tlg_set_register(t, code->a + 1, s->inputs[0]);
    if (code->op == TLB_GET || code->op == TLB_SELF) s->subject = s->inputs[0];
    s->phase = TLG_READY;
}

static bool is_true(tlg_translator *t, tlg_value *value) { return tlg_narrow(t, value) > TLG_FALSE; }

static bool concatenate(tlg_program *p, const tlg_step *step) {
    const tlg_list *pieces = step->data;
    tl_check_stack(p->L, pieces->count + TLG_ROOM);
    for (int i = 0; i < pieces->count; i++) tlg_push_value(p, pieces->values[i]);
    lua_concat(p->L, pieces->count);
    return tlg_take_top(p, step);
}

tlg_value tlg_join_strings(tlg_translator *t, const tlg_value *pieces, int count) {
    tlg_value text;
    tlg_step join = {TLG_HELP_PUSH, .data = tlg_list_of(t, pieces, count), .as.helper = concatenate};
    tlg_emit_value(t, join, TLG_STRING, &text);
    return text;
}

static bool concat(tlg_translator *t) {
    tlg_state *s = &t->s;
    for (tlg_value *piece = s->inputs; piece < s->inputs + s->input_count; piece++)
        if (tlg_narrow(t, piece) != TLG_STRING && !tlg_is_number(*piece)) return false;
    return tlg_give(t, tlg_join_strings(t, s->inputs, s->input_count));
}

// False leaves the instruction to an excerpt.
static bool translate(tlg_translator *t) {
    tlg_state *s = &t->s;
    const tlb_code *code = tlg_code(t);
    const tlg_frame *frame = tlg_here(t);
    switch (code->op) {
    case TLB_SET_UPVALUE: tlg_set_upvalue(t, code->x.index, s->inputs); break;
    case TLB_GET:
    case TLB_SELF: return tlg_get(t, &s->inputs[1]);
    case TLB_SET: return tlg_set(t);
    case TLB_NEW_TABLE: return tlg_give(t, tlg_new_table(t, code->index, code->keys));
    case TLB_SET_LIST: return tlg_set_list(t);
    case TLB_ARITH: return tlg_arith(t);
    case TLB_NOT: return tlg_give(t, tlg_boolean(!is_true(t, s->inputs)));
    case TLB_LENGTH: return tlg_length(t);
    case TLB_CONCAT: return concat(t);
    case TLB_CLOSE: tlg_close(t, code->a); break;
    case TLB_TO_CLOSE: return tlg_mark_to_close(t, code->a, s->inputs);
    case TLB_ITER_BEGIN: return tlg_mark_to_close(t, code->a + 3, &s->inputs[3]);
    case TLB_EQUAL:
    case TLB_LESS:
    case TLB_LESS_EQUAL: return tlg_compare(t);
    case TLB_CALL: return tlg_call(t);
    case TLB_RETURN: tlg_return(t); return true;
    case TLB_FOR_BEGIN: return tlg_begin_for(t);
    case TLB_FOR_NEXT: tlg_next_for(t); return true;
    case TLB_ITER_CALL: return tlg_call_iterator(t);
    case TLB_VARARG: return tlg_give_all(t, &s->values[frame->base - frame->varargs], frame->varargs);
    default: break;
    }
    return tlg_give_all(t, s->inputs, s->input_count);
}

static void write_registers(tlg_translator *t, int first, int count, int skipped) {
    tlg_fix_results(t, skipped + count);
    for (int i = 0; i < count; i++) tlg_set_register(t, first + i, t->s.results[skipped + i]);
}

// The first result of a numeric `for` is whether it jumps, and if it has a turn its four registers follow.
static bool deliver_branch(tlg_translator *t, const tlb_code *code) {
    tlg_state *s = &t->s;
    bool is_for = code->op == TLB_FOR_BEGIN || code->op == TLB_FOR_NEXT;
    if (!is_for) tlg_fix_results(t, 1);
    bool truth = is_true(t, s->results);
    if (is_for) {
        if (truth == (code->op == TLB_FOR_NEXT)) write_registers(t, code->a, 4, 1);
        return truth;
    }
    if (code->op == TLB_ITER_NEXT) {
        bool turns = s->results[0].kind != TLG_NIL;
        if (turns) tlg_set_register(t, code->a + 2, s->results[0]);
        return turns;
    }
    bool jumps = s->meaning == TLG_AS_JUMP ? truth : truth != code->expected;
    if (code->op == TLB_TEST_SET && !jumps) tlg_set_register(t, code->a, s->results[0]);
    return jumps;
}

static void deliver(tlg_translator *t) {
    const tlb_code *code = tlg_code(t);
    const tlb_traits *traits = &tlb_traits_of[code->op];
    bool jumps = code->target >= 0;
    if (t->s.meaning == TLG_AS_ELEMENT) tlg_name_element(t);
    if (code->results == TLB_OPEN) {
        tlg_limit_results(t);
        tlg_jump(t, tlg_here(t)->pc + 1);
        return;
    }
    if (jumps && traits->flags & TLB_FALLS && code->op != TLB_MOVE)
        jumps = deliver_branch(t, code);
    else
        write_registers(t, code->a + traits->first_write, code->op == TLB_SELF ? 1 : traits->writes + code->results, 0);
    go_on(t, jumps);
}

static void advance(tlg_translator *t) {
    switch ((tlg_phase)t->s.phase) {
    case TLG_NEXT_ROW: tlg_begin_row(t); break;
    case TLG_ARGUMENTS: tlg_pass_arguments(t); break;
    case TLG_ARRIVE: arrive(t); break;
    case TLG_START: take_inputs(t); break;
    case TLG_MEMBER: tlg_name_member(t); break;
    case TLG_GENERIC: tlg_leave_to_lua(t); break;
    case TLG_LIFT:
    case TLG_LIFTED_LOOP: tlg_lift_loop(t); break;
    case TLG_DELIVER: deliver(t); break;
    default:
        if (!translate(t)) t->s.phase = TLG_GENERIC;
    }
    lua_settop(t->L, t->top);
}

static TL_NOINLINE void translate_until_stopped(tlg_translator *t) {
    t->first = NULL;
    t->behind = t->ended = false;
    tlg_sweep(t);
    if (setjmp(t->stop) == 0)
        while (!t->ended) advance(t);
    lua_settop(t->L, t->top);
}

// Makes whatever led to the stub lead to `steps`.
static void link(tlg_step *stub, tlg_step *steps) {
    if (steps == stub) return;
    if (steps->op == TLG_JUMP) steps = steps->other;
    if (stub->op == TLG_STUB && stub->other) stub->other->other = steps;
    *stub = (tlg_step){TLG_JUMP, TLG_JUMP, .other = steps};
}

static bool needs_flush(tlg_program *p) {
    if (p->size > TLG_MOST_BYTES && ++p->overflows >= MOST_OVERFLOWS) p->refusal = "its code takes too many forms";
    return p->size > TLG_MOST_BYTES || p->must_flush || p->types_version != *p->world->types_version;
}

tlg_step *tlg_translate(tlg_program *p, tlg_step *stub) {
    if (!p->translator) {
        p->translator = TL_TAKE(p->L, &p->scratch, tlg_translator, 1);
        p->translator->comparison = NULL;
    }
    tlg_translator *t = p->translator;
    t->p = p;
    t->L = p->L;
    t->top = lua_gettop(p->L);
    tl_check_stack(p->L, TLG_ROOM);
    if (p->line) tlg_stop_timing(p);
    if (stub)
        tlg_load(&t->s, stub->as.identity);
    else
        memset(&t->s, 0, offsetof(tlg_state, frames));
    tlg_copy_state(&t->start, &t->s);
    // A stub that nothing has been written after is written over, which saves a jump.
    if (stub && !stub->other && stub + 1 == p->next) p->next = stub;
    if (p->last && p->last + 1 != p->next) p->last = NULL;
    p->last_float = p->last ? p->words[p->last->d].f : 0;
    unsigned generation = p->generation;
    p->translating = true;
    for (;;) {
        uint64_t changes = p->counters->changes;
        if (needs_flush(p)) tlg_flush(t);
        translate_until_stopped(t);
        if (changes == p->counters->changes && p->types_version == *p->world->types_version) break;
        // A finalizer has changed the world under the translator.
        tlg_copy_state(&t->s, &t->start);
        tlg_drop_addresses(t);
        p->must_flush = true;
    }
    p->translating = false;
    if (generation != p->generation) return t->first;
    if (stub)
        link(stub, t->first);
    else
        p->entry = t->first;
    return t->first;
}
