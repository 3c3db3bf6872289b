// Assumptions: values that steps have built in, though Lua code could change them.
//
// Each is checked by a guard that runs before the steps that rely on it. An assumption is added to the last guard on
// the way if the epoch cannot have moved since, which takes the checks out of loops. When one fails, or the program
// itself stores to its name, the name is marked as varying and all steps are dropped.
#include "ref/methods.h"
#include "state/vector.h"
#include "translator.h"

typedef enum subject { UPVALUE, FIELD, METATABLE, UNMARKED, METHODS } subject;

typedef struct tlg_assumption {
    struct tlg_assumption *next;
    uint64_t epoch; // in which it last held
    subject subject;
    int index; // of an upvalue, or a type's id
    tlg_value object, name, value;
    const void *identity; // of the value, if that is an object
} assumption;

// Pushes what there is now, and may push something below it.
static void push_present(tlg_program *p, const assumption *a) {
    lua_State *L = p->L;
    int object = tlg_index(p, a->object.word);
    if (a->subject == UNMARKED) {
        lua_pushboolean(L, !tide_needs_marks(p->core, (tide_type_id)a->index));
        return;
    }
    if (a->subject == METHODS) {
        tl_methods_push(L, p->world, (tide_type_id)a->index);
        return;
    }
    if (!object) {
        tlg_push_constant(p, a->object);
        object = lua_gettop(L);
    }
    if (a->subject == UPVALUE) {
        lua_getupvalue(L, object, a->index + 1);
    } else if (a->subject == FIELD) {
        tlg_push_constant(p, a->name);
        lua_rawget(L, object);
    } else if (!lua_getmetatable(L, object)) {
        lua_pushnil(L);
    }
}

static bool is_as_assumed(const tlg_program *p, const assumption *a) {
    lua_State *L = p->L;
    if (a->identity) return lua_topointer(L, -1) == a->identity;
    if (tlg_kind_at(L, -1) != a->value.kind) return false;
    if (a->value.kind == TLG_INT) return lua_tointeger(L, -1) == p->words[a->value.word].i;
    return a->value.kind != TLG_FLOAT || (tlg_word){.f = lua_tonumber(L, -1)}.u == p->words[a->value.word].u;
}

static void mark_varying(tlg_program *p, tlg_upvalue names, tlg_value name) {
    tlg_push_constant(p, name);
    lua_pushboolean(p->L, true);
    lua_rawset(p->L, lua_upvalueindex(names));
}

static bool varies(tlg_translator *t, tlg_upvalue names, tlg_value name) {
    tlg_peek(t, name);
    bool found = lua_rawget(t->L, lua_upvalueindex(names)) != LUA_TNIL;
    lua_pop(t->L, 1);
    return found;
}

// All that have failed are found at once, to spare the translator a start for each.
static TL_COLD bool give_up(tlg_program *p, int top) {
    for (const assumption *a = p->assumptions; a; a = a->next) {
        lua_settop(p->L, top);
        push_present(p, a);
        if (is_as_assumed(p, a)) continue;
        if (a->subject == UPVALUE) mark_varying(p, TLG_VARYING_UPVALUES, a->name);
        if (a->subject == FIELD) mark_varying(p, TLG_VARYING_FIELDS, a->name);
        if (a->subject == METATABLE) p->metatables_vary = true;
    }
    lua_settop(p->L, top);
    p->must_flush = true;
    return false;
}

bool tlg_guard_holds(tlg_program *p, tlg_guard *guard) {
    int top = lua_gettop(p->L);
    for (int i = 0; i < guard->count; i++) {
        assumption *a = guard->assumptions[i];
        if (a->epoch == p->epoch) continue;
        push_present(p, a);
        if (!is_as_assumed(p, a)) return give_up(p, top);
        lua_settop(p->L, top);
        a->epoch = p->epoch;
    }
    guard->epoch = p->epoch;
    return true;
}

void tlg_emit_guard(tlg_translator *t) {
    tlg_guard *made = tlg_take(t, sizeof *made);
    made->earlier = t->s.guard;
    tlg_or_resume(t, tlg_emit_check(t, (tlg_step){TLG_GUARD, .data = made}), (tlg_phase)t->s.phase);
    t->s.guard = made;
}

static void guard(tlg_translator *t, assumption *a) {
    tlg_state *s = &t->s;
    for (const tlg_guard *earlier = s->guard; earlier; earlier = earlier->earlier)
        for (int i = 0; i < earlier->count; i++)
            if (earlier->assumptions[i] == a) return;
    if (!s->guard || s->guard->count == TLG_GUARD_SIZE) tlg_emit_guard(t);
    s->guard->assumptions[s->guard->count++] = a;
}

static tlg_value assume(tlg_translator *t, assumption wanted) {
    tlg_program *p = t->p;
    int top = lua_gettop(t->L);
    assumption *a = p->assumptions;
    while (a && (a->subject != wanted.subject || a->index != wanted.index || !tlg_same(a->object, wanted.object) ||
                 !tlg_same(a->name, wanted.name)))
        a = a->next;
    push_present(p, &wanted);
    // One that was made on another way may have failed with no guard there to see it.
    if (a && !is_as_assumed(p, a)) {
        lua_settop(t->L, top);
        return TLG_IS(TLG_DEAD);
    }
    if (!a) {
        wanted.value = tlg_pop_constant(t);
        tlg_peek(t, wanted.value);
        if (tlg_is_object(wanted.value)) wanted.identity = lua_topointer(t->L, -1);
        // A long string may be equal to the constant and not the same, and a light userdata may be NULL.
        push_present(p, &wanted);
        if (wanted.value.kind == TLG_OTHER || !is_as_assumed(p, &wanted)) {
            lua_settop(t->L, top);
            return TLG_IS(TLG_DEAD);
        }
        wanted.next = p->assumptions;
        a = p->assumptions = memcpy(tlg_take(t, sizeof wanted), &wanted, sizeof wanted);
        if (TLG_FIRST_PLACE + p->places < TLG_UPVALUE_COUNT / 2) tlg_use(t, a->object);
    }
    lua_settop(t->L, top);
    guard(t, a);
    return a->value;
}

// What is read from the functions and tables of lua/vector.lua needs no guard, since no script can change them.
static bool is_sealed(tlg_translator *t, tlg_value object) {
    tlg_peek(t, object);
    bool sealed = tl_is_sealed(t->L, -1);
    lua_pop(t->L, 1);
    return sealed;
}

static tlg_value read_sealed(tlg_translator *t, assumption wanted) {
    int top = lua_gettop(t->L);
    push_present(t->p, &wanted);
    tlg_value value = tlg_pop_constant(t);
    lua_settop(t->L, top);
    return value;
}

tlg_value tlg_assume_upvalue(tlg_translator *t, tlg_value function, int index, tide_string text) {
    if (is_sealed(t, function))
        return read_sealed(t, (assumption){.subject = UPVALUE, .index = index, .object = function});
    lua_pushlstring(t->L, text.data, text.length);
    tlg_value name = tlg_pop_constant(t);
    if (varies(t, TLG_VARYING_UPVALUES, name)) return TLG_IS(TLG_DEAD);
    return assume(t, (assumption){.subject = UPVALUE, .index = index, .object = function, .name = name});
}

// To hold a weak table's value would keep it alive.
static bool is_weak(tlg_translator *t, tlg_value table) {
    tlg_peek(t, table);
    bool weak = luaL_getmetafield(t->L, -1, "__mode") != LUA_TNIL;
    lua_pop(t->L, 1 + weak);
    return weak;
}

tlg_value tlg_assume_field(tlg_translator *t, tlg_value table, tlg_value key) {
    // The metatable of a virtual table is a variable where ways with different ones have joined.
    if (!tlg_is_constant(t, table)) return TLG_IS(TLG_DEAD);
    if (is_sealed(t, table)) return read_sealed(t, (assumption){.subject = FIELD, .object = table, .name = key});
    if (varies(t, TLG_VARYING_FIELDS, key) || varies(t, TLG_VARYING_FIELDS, table) || is_weak(t, table))
        return TLG_IS(TLG_DEAD);
    return assume(t, (assumption){.subject = FIELD, .object = table, .name = key});
}

tlg_value tlg_assume_metatable(tlg_translator *t, tlg_value object) {
    if (is_sealed(t, object)) return read_sealed(t, (assumption){.subject = METATABLE, .object = object});
    if (t->p->metatables_vary) return TLG_IS(TLG_DEAD);
    return assume(t, (assumption){.subject = METATABLE, .object = object});
}

tlg_value tlg_assume_method(tlg_translator *t, const tide_type *type, tlg_value name) {
    if (type->kind != TIDE_KIND_STRUCT || tide_field_find(type, tlg_constant_text(t, name))) return TLG_IS(TLG_NIL);
    tlg_value methods = assume(t, (assumption){.subject = METHODS, .index = (int)type->id});
    return methods.kind == TLG_TABLE ? read_sealed(t, (assumption){.subject = FIELD, .object = methods, .name = name})
                                     : methods;
}

bool tlg_assume_unmarked(tlg_translator *t, tide_type_id type) {
    if (tide_needs_marks(t->p->core, type)) return false;
    return assume(t, (assumption){.subject = UNMARKED, .index = (int)type}).kind == TLG_TRUE;
}

void tlg_note_store(tlg_translator *t, tlg_upvalue names, tlg_value name) {
    subject concerned = names == TLG_VARYING_UPVALUES ? UPVALUE : FIELD;
    if (varies(t, names, name)) return;
    for (const assumption *a = t->p->assumptions; a; a = a->next) {
        if (a->subject != concerned || (!tlg_same(a->name, name) && !tlg_same(a->object, name))) continue;
        tlg_pause(t);
        tlg_flush(t);
        break;
    }
    mark_varying(t->p, names, name);
}

static bool end_epoch_if_constant(tlg_program *p, const tlg_step *step) {
    lua_pushvalue(p->L, tlg_index(p, step->a));
    p->epoch += lua_rawget(p->L, lua_upvalueindex(TLG_WORDS)) != LUA_TNIL;
    lua_pop(p->L, 1);
    return true;
}

void tlg_after_any_store(tlg_translator *t, tlg_value table) {
    tlg_emit(t, (tlg_step){TLG_HELP, .a = table.word, .as.helper = end_epoch_if_constant});
    t->s.guard = NULL;
}
