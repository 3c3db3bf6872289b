// Registers, upvalues and closures.
//
// A register that a closure has captured holds a virtual variable, which the closure shares. When the closure is made
// real, one of its upvalues becomes the variable's home, and the register is read and written there from then on.
#include "translator.h"

static tlg_value *slot(tlg_translator *t, int index) { return &t->s.values[tlg_here(t)->base + index]; }

static tlg_value name_value(tlg_translator *t, tide_string name) {
    lua_pushlstring(t->L, name.data, name.length);
    return tlg_pop_constant(t);
}

tlg_value tlg_emit_get_upvalue(tlg_translator *t, tlg_value closure, int index) {
    tlg_value value;
    tlg_emit_value(t, (tlg_step){TLG_UPVALUE, .a = tlg_use(t, closure), .n = index + 1}, TLG_UNKNOWN, &value);
    return value;
}

static bool set_upvalue(tlg_program *p, const tlg_step *step) {
    tlg_push_value(p, (tlg_value){(uint8_t)step->c, false, step->b});
    lua_setupvalue(p->L, tlg_index(p, step->a), step->n);
    return true;
}

void tlg_emit_set_upvalue(tlg_translator *t, tlg_value closure, int index, tlg_value value) {
    value = tlg_realize(t, value);
    tlg_emit(t, (tlg_step){TLG_HELP, .a = tlg_use(t, closure), .b = tlg_use(t, value), .c = value.kind, .n = index + 1,
                           .as.helper = set_upvalue});
}

static tlg_value read_variable(tlg_translator *t, const tlg_virtual *variable) {
    return variable->n ? tlg_emit_get_upvalue(t, variable->parts[0], variable->n - 1) : variable->parts[0];
}

static void write_variable(tlg_translator *t, tlg_virtual *variable, tlg_value value) {
    if (!variable->n) {
        variable->parts[0] = value;
        return;
    }
    tlg_note_store(t, TLG_VARYING_UPVALUES, name_value(t, ((const tlb_capture *)variable->about)->name));
    tlg_emit_set_upvalue(t, variable->parts[0], variable->n - 1, value);
}

tlg_value tlg_register(tlg_translator *t, int index) {
    tlg_value value = *slot(t, index);
    const tlg_virtual *variable = tlg_as(t, value, TLG_VARIABLE);
    if (variable) return read_variable(t, variable);
    return value.kind == TLG_DEAD ? TLG_IS(TLG_NIL) : (tlg_value){value.kind, false, value.word};
}

void tlg_set_register(tlg_translator *t, int index, tlg_value value) {
    tlg_virtual *variable = tlg_as(t, *slot(t, index), TLG_VARIABLE);
    if (variable)
        write_variable(t, variable, value);
    else
        *slot(t, index) = value;
}

void tlg_prune(tlg_translator *t, const tlb_registers *live) {
    for (int i = 0; i < tlg_function(t)->registers; i++) {
        tlg_value *value = slot(t, i);
        if (!tlb_has(live, i) && !value->closes && !tlg_as(t, *value, TLG_VARIABLE)) *value = TLG_IS(TLG_DEAD);
    }
}

void tlg_unwrap_variables(tlg_translator *t) {
    bool captured[TLG_MAX_VIRTUALS] = {false};
    for (const tlg_virtual *v = t->s.virtuals; v < t->s.virtuals + t->s.virtual_count; v++)
        for (int i = 1; v->form == TLG_CLOSURE && i < v->count; i++) captured[v->parts[i].word] = true;
    for (int i = 0; i < tlg_function(t)->registers; i++) {
        tlg_value *value = slot(t, i);
        const tlg_virtual *variable = tlg_as(t, *value, TLG_VARIABLE);
        if (variable && !variable->n && !captured[value->word])
            *value = (tlg_value){variable->parts[0].kind, value->closes, variable->parts[0].word};
    }
}

// Follows an upvalue of a virtual closure outwards. Returns its variable, or else leaves a real function that has it.
static tlg_virtual *resolve(tlg_translator *t, tlg_value *function, int *index) {
    for (const tlg_virtual *closure; (closure = tlg_as(t, *function, TLG_CLOSURE));) {
        const tlb_capture *captures = ((const tlb_function *)closure->about)->captures;
        int part = 1;
        for (int i = 0; i < *index; i++) part += captures[i].local;
        if (captures[*index].local) return &t->s.virtuals[closure->parts[part].word];
        *index = captures[*index].index;
        *function = closure->parts[0];
    }
    return NULL;
}

static tlg_value running_function(tlg_translator *t) { return *slot(t, -tlg_here(t)->varargs - 1); }

tlg_value tlg_get_upvalue(tlg_translator *t, int index) {
    tide_string name = tlg_function(t)->captures[index].name;
    tlg_value function = running_function(t);
    const tlg_virtual *variable = resolve(t, &function, &index);
    if (variable) return read_variable(t, variable);
    tlg_value value = tlg_is_constant(t, function) ? tlg_assume_upvalue(t, function, index, name) : TLG_IS(TLG_DEAD);
    return value.kind != TLG_DEAD ? value : tlg_emit_get_upvalue(t, function, index);
}

void tlg_set_upvalue(tlg_translator *t, int index, tlg_value *value) {
    tide_string name = tlg_function(t)->captures[index].name;
    tlg_value function = running_function(t);
    tlg_virtual *variable = resolve(t, &function, &index);
    if (variable) {
        write_variable(t, variable, *value);
        return;
    }
    tlg_note_store(t, TLG_VARYING_UPVALUES, name_value(t, name));
    tlg_emit_set_upvalue(t, function, index, *value);
}

tlg_value tlg_make_closure(tlg_translator *t, const tlb_function *code) {
    tlg_value made = tlg_new_virtual(t, TLG_CLOSURE, 1);
    tlg_virtual *closure = &t->s.virtuals[made.word];
    closure->about = code;
    closure->parts[0] = running_function(t);
    for (const tlb_capture *capture = code->captures; capture < code->captures + code->capture_count; capture++) {
        if (!capture->local) continue;
        tlg_value *local = slot(t, capture->index);
        if (!tlg_as(t, *local, TLG_VARIABLE)) {
            tlg_value variable = tlg_new_virtual(t, TLG_VARIABLE, 1);
            t->s.virtuals[variable.word].parts[0] = tlg_register(t, capture->index);
            *local = (tlg_value){TLG_VIRTUAL, local->closes, variable.word};
        }
        closure->parts[closure->count++] = (tlg_value){TLG_VIRTUAL, false, local->word};
    }
    return t->s.virtual_count < TLG_MANY_VIRTUALS ? made : tlg_realize(t, made);
}

static bool join_upvalue(tlg_program *p, const tlg_step *step) {
    lua_upvaluejoin(p->L, tlg_index(p, step->a), step->c + 1, tlg_index(p, step->b), step->n + 1);
    return true;
}

static void emit_join(tlg_translator *t, tlg_value closure, int index, tlg_value with, int from) {
    tlg_emit(t, (tlg_step){TLG_HELP, .a = tlg_use(t, closure), .b = tlg_use(t, with), .c = (uint16_t)index, .n = from,
                           .as.helper = join_upvalue});
}

static void share_variable(tlg_translator *t, tlg_value closure, int index, tlg_virtual *variable,
                           const tlb_capture *capture) {
    if (variable->n) {
        emit_join(t, closure, index, variable->parts[0], variable->n - 1);
        return;
    }
    tlg_value value = variable->parts[0];
    variable->about = capture;
    variable->n = index + 1;
    variable->parts[0] = closure;
    if (value.kind != TLG_NIL) tlg_emit_set_upvalue(t, closure, index, value);
}

void tlg_share_upvalue(tlg_translator *t, tlg_value closure, int index, const tlb_capture *capture, tlg_value function,
                       int from) {
    tlg_virtual *variable = resolve(t, &function, &from);
    if (variable)
        share_variable(t, closure, index, variable, capture);
    else
        emit_join(t, closure, index, function, from);
}

static bool call_factory(tlg_program *p, const tlg_step *step) {
    lua_pushvalue(p->L, tlg_index(p, step->a));
    lua_call(p->L, 0, 1);
    return tlg_take_top(p, step);
}

// An upvalue that is joined to another must have its own home first, so nothing is filled until all have one.
tlg_value tlg_realize_closure(tlg_translator *t, tlg_value value) {
    tlg_virtual *closure = &t->s.virtuals[value.word];
    const tlb_function *code = closure->about;
    tlg_value real, first[TLB_MAX_REGISTERS];
    if (!tlg_find_made(t, code, 0)) {
        tlb_push_factory(t->L, code);
        tlg_keep_made(t, code, 0);
    }
    tlg_step make = {TLG_HELP_PUSH, .a = tlg_use(t, tlg_pop_constant(t)), .as.helper = call_factory};
    tlg_emit_value(t, make, TLG_FUNCTION, &real);
    for (int i = 0; i < code->capture_count; i++) {
        tlg_value function = value;
        int from = i;
        tlg_virtual *variable = resolve(t, &function, &from);
        first[i] = TLG_IS(TLG_NIL);
        if (variable && !variable->n) {
            first[i] = variable->parts[0];
            variable->parts[0] = TLG_IS(TLG_NIL);
        }
        tlg_share_upvalue(t, real, i, &code->captures[i], value, i);
    }
    closure->real = real;
    tlg_replace(t, value, real);
    for (int i = 0; i < code->capture_count; i++)
        if (first[i].kind != TLG_NIL) tlg_emit_set_upvalue(t, real, i, first[i]);
    return real;
}

// The value goes on top of the stack, above the former floor, and becomes the floor.
static bool mark_to_close(tlg_program *p, const tlg_step *step) {
    lua_State *L = p->L;
    if (luaL_getmetafield(L, tlg_index(p, step->a), "__close") == LUA_TNIL) return false;
    lua_pushinteger(L, p->floor);
    lua_replace(L, -2);
    lua_pushvalue(L, tlg_index(p, step->a));
    lua_toclose(L, -1);
    p->floor = lua_gettop(L);
    p->limit = p->floor + TLG_GARBAGE;
    tl_check_stack(L, TLG_GARBAGE + TLG_ROOM);
    return true;
}

bool tlg_mark_to_close(tlg_translator *t, int index, tlg_value *value) {
    if (tlg_narrow(t, value) > TLG_FALSE) {
        tlg_step mark = {TLG_HELP_PUSH, .a = tlg_use(t, tlg_box(t, *value)), .as.helper = mark_to_close};
        tlg_or_generic(t, tlg_emit(t, mark));
        if (slot(t, index)->kind == TLG_DEAD) *slot(t, index) = TLG_IS(TLG_TRUE);
        slot(t, index)->closes = true;
    }
    return tlg_give_all(t, NULL, 0);
}

static bool close_last(tlg_program *p, const tlg_step *step) {
    lua_State *L = p->L;
    int index = p->floor;
    (void)step;
    p->floor = (int)lua_tointeger(L, index - 1);
    p->calling = NULL;
    lua_closeslot(L, index);
    return tlg_other_code_ran(p);
}

void tlg_close(tlg_translator *t, int first) {
    for (int i = tlg_function(t)->registers - 1; i >= first; i--) {
        if (slot(t, i)->closes) {
            // What is being returned outlives the call, as the registers do.
            for (int input = 0; input < t->s.input_count; input++) tlg_realize(t, t->s.inputs[input]);
            tlg_realize_children(t, 0, -1);
            slot(t, i)->closes = false;
            tlg_after_other_code(t, tlg_emit(t, (tlg_step){TLG_CALL, .as.helper = close_last}));
        }
        // A `goto` closes registers that its label may still read.
        const tlg_virtual *variable = tlg_as(t, *slot(t, i), TLG_VARIABLE);
        bool is_live = tlg_code(t)->op == TLB_CLOSE && tlb_has(&tlg_code(t)[1].live, i);
        if (variable) *slot(t, i) = is_live ? read_variable(t, variable) : TLG_IS(TLG_DEAD);
    }
}
