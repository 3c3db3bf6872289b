// Making virtuals real, and what becomes of them and of addresses around code that the translator cannot see.
#include "translator.h"

static bool set_metatable(tlg_program *p, const tlg_step *step) {
    lua_pushvalue(p->L, tlg_index(p, step->b));
    lua_setmetatable(p->L, tlg_index(p, step->a));
    return true;
}

// The table takes the virtual's place before it is filled, since its fields may lead back to it.
tlg_value tlg_realize_table(tlg_translator *t, tlg_value value, tlg_value elements) {
    tlg_virtual *table = &t->s.virtuals[value.word];
    tlg_step make = {TLG_NEW_TABLE, .a = elements.word, .n = table->offset};
    tlg_emit_value(t, make, TLG_TABLE, &table->real);
    tlg_replace(t, value, table->real);
    for (int i = 1; i < table->count; i += 2)
        if (table->parts[i + 1].kind != TLG_NIL)
            tlg_emit_set(t, table->real, table->parts[i], tlg_realize(t, table->parts[i + 1]));
    if (table->parts[0].kind == TLG_NIL) return table->real;
    tlg_emit(t,
             (tlg_step){TLG_HELP, .a = table->real.word, .b = tlg_use(t, table->parts[0]), .as.helper = set_metatable});
    return table->real;
}

tlg_value tlg_realize(tlg_translator *t, tlg_value value) {
    if (value.kind != TLG_VIRTUAL) return value;
    const tlg_virtual *virtual = &t->s.virtuals[value.word];
    if (virtual->real.kind != TLG_DEAD) return virtual->real;
    if (virtual->form == TLG_NEW) return tlg_realize_table(t, value, tlg_int(t, virtual->n));
    if (virtual->form == TLG_MAP_LOOP) return tlg_realize_map_loop(t, value);
    return virtual->form == TLG_CLOSURE ? tlg_realize_closure(t, value) : tlg_realize_reference(t, value);
}

tlg_value tlg_box(tlg_translator *t, tlg_value value) {
    value = tlg_realize(t, value);
    if (!tlg_is_object(value))
        tlg_emit_value(t, (tlg_step){TLG_BOX, .a = value.word, .n = value.kind}, TLG_UNKNOWN, &value);
    return value;
}

void tlg_drop_addresses_of(tlg_translator *t, tlg_form form, tide_type_id type) {
    for (tlg_virtual *v = t->s.virtuals; v < t->s.virtuals + t->s.virtual_count; v++) {
        // What lies inside a root may have moved with it.
        if (v->form < TLG_KEPT && (v->form != form || (type && v->n != (int32_t)type))) continue;
        v->parts[TLG_ADDRESS] = TLG_IS(TLG_DEAD);
        v->marked &= v->form == TLG_CHILD;
    }
}

void tlg_drop_addresses(tlg_translator *t) {
    for (int form = TLG_COMPONENT; form <= TLG_LINK; form++) tlg_drop_addresses_of(t, (tlg_form)form, 0);
    t->s.allocated = false;
}

void tlg_check_addresses(tlg_translator *t) {
    tlg_state *s = &t->s;
    tlg_value addresses[TLG_MAX_VIRTUALS];
    bool marks[TLG_MAX_VIRTUALS], any = false;
    int count = s->allocated ? s->virtual_count : 0;
    for (int i = 0; i < count; i++) {
        addresses[i] = s->virtuals[i].parts[TLG_ADDRESS];
        marks[i] = s->virtuals[i].marked;
        any |= s->virtuals[i].form >= TLG_COMPONENT && addresses[i].kind != TLG_DEAD;
    }
    s->allocated = false;
    if (!any) return;
    tlg_drop_addresses(t);
    tlg_or_resume(t, tlg_emit(t, (tlg_step){TLG_STEADY, .n = 0}), (tlg_phase)s->phase);
    for (int i = 0; i < count; i++) {
        s->virtuals[i].parts[TLG_ADDRESS] = addresses[i];
        s->virtuals[i].marked = marks[i];
    }
}

// A virtual child finds whatever is in its place, whereas a real one keeps the value that was displaced.
void tlg_realize_children(tlg_translator *t, tide_type_id container, int offset) {
    bool needed[TLG_MAX_VIRTUALS];
    tlg_find_needed(t, needed);
    for (int i = 0, count = t->s.virtual_count; i < count; i++) {
        bool concerned = false;
        for (tlg_virtual *v = &t->s.virtuals[i]; needed[i] && v->form == TLG_CHILD;) {
            tlg_virtual *parent = &t->s.virtuals[v->parts[TLG_OWNER].word];
            concerned |= !container || (parent->n == (int32_t)container && (offset < 0 || v->offset == offset));
            v = parent;
        }
        if (concerned) tlg_realize(t, (tlg_value){TLG_VIRTUAL, false, (uint16_t)i});
    }
}

bool tlg_other_code_ran(tlg_program *p) {
    p->epoch++;
    return p->types_version == *p->world->types_version;
}

void tlg_after_other_code(tlg_translator *t, tlg_step *step) {
    tlg_drop_addresses(t);
    t->s.guard = NULL;
    t->s.line = NULL;
    tlg_or_resume(t, step, (tlg_phase)t->s.phase);
}
