// Calls and returns. A Lua function is inlined where it can be: it gets a frame in the state, and no step of its own.
#include "translator.h"

enum { MOST_REGISTERS = 200, MOST_INSTRUCTIONS = 8192, WORDS_PER_INSTRUCTION = 4, MOST_EXPANDED = 16 };

bool tlg_can_translate(const tlb_function *function) {
    for (const tlb_function *child = function->children; child < function->children + function->child_count; child++) {
        int locals = 0;
        for (int i = 0; i < child->capture_count; i++) locals += child->captures[i].local;
        if (locals >= TLG_MAX_PARTS || child->capture_count > TLB_MOST_ENCODED_REGISTERS) return false;
    }
    return !function->unreadable && function->registers <= MOST_REGISTERS && function->code_count <= MOST_INSTRUCTIONS;
}

const tlb_function *tlg_read_function(tlg_translator *t, tlg_value function) {
    const tlg_virtual *closure = tlg_as(t, function, TLG_CLOSURE);
    if (closure) return tlg_can_translate(closure->about) ? closure->about : NULL;
    if (function.kind != TLG_FUNCTION || !tlg_is_constant(t, function)) return NULL;
    if (!tlg_find_made(t, NULL, function.word)) {
        tlg_peek(t, function);
        const tlb_function *code = tlb_read(t->L, -1, &t->p->lasting);
        lua_pushlightuserdata(t->L, code && tlg_can_translate(code) ? (void *)code : NULL);
        tlg_keep_made(t, NULL, function.word);
    }
    return lua_touserdata(t->L, -1);
}

// Its source has no name, by which its frames are told from the script's.
tlg_value tlg_own_function(tlg_translator *t, const char *source) {
    if (lua_getfield(t->L, lua_upvalueindex(TLG_MADE), source) == LUA_TNIL) {
        if (luaL_loadbufferx(t->L, source, strlen(source), "=", "t") != LUA_OK) lua_error(t->L);
        lua_pushvalue(t->L, -1);
        lua_setfield(t->L, lua_upvalueindex(TLG_MADE), source);
    }
    return tlg_pop_constant(t);
}

const tlg_frame *tlg_script_frame(tlg_translator *t) {
    const tlg_frame *frame = tlg_here(t);
    while (frame > t->s.frames && !frame->site->function->where[0]) frame--;
    return frame;
}

tlg_site *tlg_site_of(tlg_translator *t, tlg_site *caller, const tlb_function *function, int caller_pc) {
    tlg_site *site = caller->callees;
    while (site && (site->function != function || site->caller_pc != caller_pc)) site = site->sibling;
    if (site) return site;
    site = TL_TAKE(t->L, &t->p->lasting, tlg_site, 1);
    t->p->size += sizeof *site;
    *site = (tlg_site){.function = function, .caller = caller, .sibling = caller->callees, .caller_pc = caller_pc};
    return caller->callees = site;
}

void tlg_enter(tlg_translator *t, tlg_site *site, const tlg_value *call, int count) {
    tlg_state *s = &t->s;
    const tlb_function *function = site->function;
    int extra = count - 1 - function->parameters, varargs = function->vararg && extra > 0 ? extra : 0;
    s->values[s->value_count++] = call[0];
    for (int i = 0; i < varargs; i++) s->values[s->value_count++] = call[1 + function->parameters + i];
    s->frames[s->depth++] = (tlg_frame){site, -1, s->value_count, varargs};
    for (int i = 0; i < function->registers; i++)
        s->values[s->value_count++] = i >= function->parameters ? TLG_IS(TLG_DEAD)
                                      : 1 + i < count           ? call[1 + i]
                                                                : TLG_IS(TLG_NIL);
    s->result_count = 0;
    tlg_jump(t, 0);
}

// A tree of calls may be far larger than its source. Words must be left for the rest of each function that has begun.
static bool has_room_for(const tlg_translator *t, const tlb_function *function) {
    int instructions = function->code_count;
    for (int i = 0; i < t->s.depth; i++) instructions += t->s.frames[i].site->function->code_count;
    return !t->p->refusal && t->p->size <= TLG_MOST_BYTES &&
           t->p->word_count + WORDS_PER_INSTRUCTION * instructions <= TLG_MAX_WORDS / 4 * 3;
}

bool tlg_inline(tlg_translator *t, const tlg_value *call, int count) {
    const tlg_state *s = &t->s;
    const tlb_function *function = tlg_read_function(t, call[0]);
    if (!function || s->meaning != TLG_AS_GIVEN || s->depth == TLG_MAX_DEPTH || count > TLG_MAX_ARGUMENTS ||
        s->value_count + count + function->registers > TLG_MAX_VALUES || s->virtual_count >= TLG_MANY_VIRTUALS)
        return false;
    // A function may be inlined in itself once, as a helper that takes a callback often is.
    int times = 0;
    for (const tlg_frame *frame = s->frames; frame < s->frames + s->depth; frame++)
        times += frame->site->function == function;
    if (times > 1 || !has_room_for(t, function)) return false;
    tlg_enter(t, tlg_site_of(t, tlg_here(t)->site, function, tlg_here(t)->pc), call, count);
    return true;
}

bool tlg_expand_inputs(tlg_translator *t) {
    tlg_state *s = &t->s;
    tlg_value spread = s->input_count ? s->inputs[s->input_count - 1] : TLG_IS(TLG_NIL);
    if (spread.kind != TLG_SPREAD) return true;
    tlg_observe(t);
    int count = tlg_spread_count(tlg_word_now(t, spread));
    if (count > MOST_EXPANDED || s->input_count + count > TLG_MAX_LISTED || s->misses >= TLG_MAX_MISSES) return false;
    lua_Integer low = (lua_Integer)count << 32;
    tlg_step within = {TLG_WITHIN, .a = spread.word, .b = tlg_int(t, low).word, .c = tlg_int(t, low + UINT32_MAX).word};
    tlg_or_retry(t, tlg_emit_check(t, within));
    s->input_count--;
    for (int i = 0; i < count; i++)
        s->inputs[s->input_count++] = tlg_compute(t, TLG_IADD, TLG_UNKNOWN, spread, tlg_int(t, i - low));
    return true;
}

bool tlg_call(tlg_translator *t) {
    tlg_state *s = &t->s;
    if (!tlg_as(t, s->inputs[0], TLG_CLOSURE)) {
        if (tlg_narrow(t, s->inputs) != TLG_FUNCTION) {
            tlg_value handler = tlg_operator_of(t, s->inputs, "__call");
            if (!tlg_read_function(t, handler) || !tlg_expand_inputs(t) || s->input_count > TLG_MAX_ARGUMENTS)
                return false;
            tlg_value call[TLG_MAX_ARGUMENTS + 1] = {handler};
            memcpy(call + 1, s->inputs, (size_t)s->input_count * sizeof *call);
            return tlg_inline(t, call, s->input_count + 1);
        }
        if (!tlg_pin(t, s->inputs)) return false;
    }
    const char *name = tlg_name_of(t, s->inputs[0]);
    if (!name && !tlg_read_function(t, s->inputs[0])) return tlg_call_host_function(t);
    if (!tlg_expand_inputs(t)) return false;
    return name ? tlg_call_builtin(t, name) : tlg_inline(t, s->inputs, s->input_count);
}

void tlg_return(tlg_translator *t) {
    tlg_state *s = &t->s;
    tlg_close(t, 0);
    if (s->depth == 1) {
        tlg_end_function(t);
        return;
    }
    const tlg_frame *frame = &s->frames[--s->depth];
    s->value_count = frame->base - frame->varargs - 1;
    s->joins |= frame->site->function->returns > 1;
    s->misses = 0;
    tlg_give_all(t, s->inputs, s->input_count);
    s->input_count = 0;
}

static bool pick(tlg_program *p, const tlg_step *step) {
    tlg_word spread = p->words[step->a];
    if (step->n < tlg_spread_count(spread))
        lua_pushvalue(p->L, tlg_spread_first(spread) + step->n);
    else
        lua_pushnil(p->L);
    return tlg_take_top(p, step);
}

void tlg_fix_results(tlg_translator *t, int count) {
    tlg_state *s = &t->s;
    tlg_value last = s->result_count ? s->results[s->result_count - 1] : TLG_IS(TLG_NIL);
    s->result_count -= last.kind == TLG_SPREAD;
    for (int i = 0; s->result_count < count; i++) {
        tlg_value *next = &s->results[s->result_count++];
        *next = TLG_IS(TLG_NIL);
        if (last.kind == TLG_SPREAD)
            tlg_emit_value(t, (tlg_step){TLG_HELP_PUSH, .a = last.word, .n = i, .as.helper = pick}, TLG_UNKNOWN, next);
    }
    s->result_count = count;
}

static bool spread_out(tlg_program *p, const tlg_step *step) {
    const tlg_list *values = step->data;
    int top = lua_gettop(p->L);
    tl_check_stack(p->L, values->count + TLG_ROOM);
    for (int i = 0; i < values->count; i++) tlg_push_value(p, values->values[i]);
    p->words[step->d].u = (uint64_t)(lua_gettop(p->L) - top) << 32 | (uint32_t)(top + 1);
    return true;
}

// Results that are passed on whole could otherwise pile up without limit.
void tlg_limit_results(tlg_translator *t) {
    tlg_state *s = &t->s;
    if (s->result_count <= TLG_MAX_ARGUMENTS) return;
    for (int i = 0; i < s->result_count; i++) s->results[i] = tlg_realize(t, s->results[i]);
    tlg_list *values = tlg_list_of(t, s->results, s->result_count);
    tlg_emit_value(t, (tlg_step){TLG_HELP_PUSH, .data = values, .as.helper = spread_out}, TLG_SPREAD, s->results);
    s->result_count = 1;
}
