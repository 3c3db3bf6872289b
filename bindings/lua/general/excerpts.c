// Leaving an instruction to Lua. Its excerpt is called with the instruction's inputs in the registers that it expects
// them in, so that it does, and raises, just what the interpreter would.
#include "translator.h"

static bool call_out(tlg_program *p, const tlg_step *step) {
    lua_State *L = p->L;
    const tlg_call_out *call = step->data;
    const tlg_value *value = call->list->values, *end = value + call->list->count;
    int top = lua_gettop(L);
    tl_check_stack(L, step->n);
    while (value < end) {
        // A run of registers that the excerpt does not read has its length as its word.
        if (value->kind == TLG_DEAD)
            lua_settop(L, top + 1 + value++->word);
        else
            tlg_push_value(p, *value++);
    }
    p->calling = call;
    p->calls_out++;
    lua_call(L, step->b ? lua_gettop(L) - top - 1 : step->a, call->results);
    for (int i = 0; i < call->results; i++) p->words[call->words[i]].i = top + 1 + i;
    if (call->results == LUA_MULTRET) {
        p->words[call->words[0]].u = (uint64_t)(lua_gettop(L) - top) << 32 | (uint32_t)(top + 1);
        tl_check_stack(L, TLG_ROOM);
    }
    if (!call->note) return true;
    call->note->count++;
    return tlg_other_code_ran(p);
}

// Joins each run of dead values into one, which holds the position of the last.
static const tlg_list *argument_list(tlg_translator *t, const tlg_value *call, int count) {
    tlg_list *list = tlg_list_of(t, call, count);
    list->count = 0;
    for (int i = 0; i < count; i++) {
        tlg_value value = list->values[i];
        if (value.kind == TLG_DEAD && list->values[list->count - 1].kind == TLG_DEAD) list->count--;
        if (value.kind == TLG_DEAD) value.word = (uint16_t)i;
        list->values[list->count++] = value;
    }
    return list;
}

// With no note the call is quiet.
void tlg_emit_call(tlg_translator *t, const tlg_value *call, int count, int results, tlg_note *note, tlg_phase next) {
    tlg_state *s = &t->s;
    int words = results == TLB_OPEN ? 1 : results;
    tlg_call_out *out = tlg_take(t, sizeof *out + (size_t)words * sizeof *out->words);
    *out = (tlg_call_out){tlg_here(t)->site, note, argument_list(t, call, count), results};
    for (s->result_count = 0; s->result_count < words; s->result_count++) {
        s->results[s->result_count] = tlg_new_value(t, results == TLB_OPEN ? TLG_SPREAD : TLG_UNKNOWN);
        out->words[s->result_count] = s->results[s->result_count].word;
    }
    tlg_step *step = tlg_emit(t, (tlg_step){note ? TLG_CALL : TLG_HELP_PUSH, .a = (uint16_t)(count - 1),
                                            .b = call[count - 1].kind == TLG_SPREAD, .n = count + words + TLG_ROOM,
                                            .data = out, .as.helper = call_out});
    s->pushes = 0;
    s->phase = (uint8_t)next;
    if (note) tlg_after_other_code(t, step);
}

static int result_count(const tlb_code *code) {
    switch (code->op) {
    case TLB_EQUAL:
    case TLB_LESS:
    case TLB_LESS_EQUAL: return 1;
    case TLB_FOR_BEGIN: return 5;
    default: return tlb_traits_of[code->op].writes + code->results;
    }
}

// Puts the inputs after the excerpt in `call`, and returns the length of that.
static int place_inputs(tlg_translator *t, const tlb_code *code, tlg_value *call) {
    const tlg_state *s = &t->s;
    const tlb_operand operands[] = {code->x, code->y, code->z};
    int count = 1, input = 0;
    for (int i = 0; i < 3; input += operands[i++].source != TLB_NONE) {
        if (operands[i].source != TLB_REGISTER) continue;
        call[1 + operands[i].index] = s->inputs[input];
        if (count < operands[i].index + 2) count = operands[i].index + 2;
    }
    if (code->x.source == TLB_UPVALUE) call[count++] = s->inputs[0];
    if (input) return count;
    int inputs = code->op == TLB_ITER_CALL ? 3 : s->input_count;
    memcpy(call + 1 + code->a, s->inputs, (size_t)inputs * sizeof *call);
    return 1 + code->a + inputs;
}

static void call_excerpt(tlg_translator *t, tlg_note *note) {
    tlg_state *s = &t->s;
    const tlb_code *code = tlg_code(t);
    tlg_value call[1 + TLB_MAX_REGISTERS + TLG_MAX_LISTED] = {{0}};
    s->result_count = 0;
    s->subject = TLG_IS(TLG_DEAD);
    if (note) tlg_realize_children(t, 0, -1);
    for (int i = 0; i < s->input_count; i++) s->inputs[i] = tlg_realize(t, s->inputs[i]);
    int count = place_inputs(t, code, call);
    bool varies = call[count - 1].kind == TLG_SPREAD || count > TLB_MOST_ENCODED_REGISTERS;
    int arguments = code->op != TLB_CALL ? 0 : varies ? TLB_OPEN : s->input_count - 1;
    if (!tlg_find_made(t, code, arguments + 1)) {
        tlb_push_excerpt(t->L, tlg_function(t), tlg_here(t)->pc, arguments);
        tlg_keep_made(t, code, arguments + 1);
    }
    call[0] = tlg_pop_constant(t);
    s->meaning = code->target >= 0 ? TLG_AS_JUMP : TLG_AS_GIVEN;
    tlg_emit_call(t, call, count, result_count(code), note, TLG_DELIVER);
}

static tlg_note *note_call(tlg_translator *t) {
    tlg_value callee = t->s.inputs[0];
    const char *known = tlg_name_of(t, callee);
    if (known) return tlg_note_here(t, tlg_has_steps(known) ? TLG_CALLS_SLOWLY : TLG_CALLS_C, known);
    const tlb_function *function = tlg_read_function(t, callee);
    tlg_topic topic = !function && tlg_is_constant(t, callee) ? TLG_CALLS_C : TLG_CALLS_LUA;
    for (const tlg_frame *frame = t->s.frames; frame < t->s.frames + t->s.depth; frame++)
        if (frame->site->function == function) topic = TLG_RECURSES;
    return tlg_note_here(t, topic, tlg_callee_name(t));
}

static const char *description(tlb_op op) {
    switch (op) {
    case TLB_GET:
    case TLB_SELF: return "a look-up";
    case TLB_SET: return "a store";
    case TLB_ITER_CALL: return "a turn of a loop";
    case TLB_CONCAT: return "joining strings";
    default: return "an operator";
    }
}

void tlg_leave_to_lua(tlg_translator *t) {
    tlb_op op = tlg_code(t)->op;
    call_excerpt(t, op == TLB_CALL ? note_call(t) : tlg_note_here(t, TLG_LEAVES_TO_LUA, description(op)));
}

bool tlg_call_quietly(tlg_translator *t) {
    call_excerpt(t, NULL);
    return true;
}
