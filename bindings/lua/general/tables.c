// Indexing, and Lua's tables: those that are virtual, and real ones through the raw calls of Lua's API. Metamethods are
// found by the translator, so that it can inline them.
#include "query/query.h"
#include "translator.h"

tlg_value tlg_new_table(tlg_translator *t, int elements, int keys) {
    tlg_value made = tlg_new_virtual(t, TLG_NEW, 1);
    tlg_virtual *table = &t->s.virtuals[made.word];
    table->n = elements;
    table->offset = keys;
    table->parts[0] = TLG_IS(TLG_NIL);
    return t->s.virtual_count < TLG_MANY_VIRTUALS && elements <= TLG_MAX_FIELDS ? made : tlg_realize(t, made);
}

tlg_value *tlg_virtual_field(tlg_virtual *table, tlg_value key) {
    for (int i = 1; i < table->count; i += 2)
        if (tlg_same(table->parts[i], key)) return &table->parts[i + 1];
    return NULL;
}

bool tlg_add_field(tlg_virtual *table, tlg_value key, tlg_value value) {
    if (table->count == TLG_MAX_PARTS) return false;
    table->parts[table->count++] = key;
    table->parts[table->count++] = value;
    return true;
}

int tlg_virtual_length(tlg_translator *t, tlg_virtual *table) {
    int length = 0;
    for (int i = 1; i < table->count; i += 2) {
        if (table->parts[i].kind != TLG_INT) continue;
        if (tlg_word_now(t, table->parts[i]).i != ++length || tlg_narrow(t, &table->parts[i + 1]) == TLG_NIL) return -1;
    }
    return length;
}

// Whether a virtual table can have the key. It has no floats, which may stand for integers.
static bool is_fixed_key(const tlg_translator *t, tlg_value key) {
    return tlg_is_constant(t, key) && key.kind != TLG_FLOAT;
}

tlg_value tlg_metatable(tlg_translator *t, tlg_value *value) {
    const tlg_virtual *table = tlg_as(t, *value, TLG_NEW);
    tlg_kind kind = tlg_narrow(t, value);
    if (table) return table->parts[0];
    if (kind == TLG_STRING) return tlg_assume_metatable(t, tlg_text(t, ""));
    if (kind != TLG_TABLE && kind != TLG_USERDATA) return TLG_IS(TLG_DEAD);
    tlg_value metatable = tlg_is_constant(t, *value) ? tlg_assume_metatable(t, *value) : TLG_IS(TLG_DEAD);
    if (metatable.kind != TLG_DEAD || t->s.misses >= TLG_MAX_MISSES) return metatable;
    tlg_peek(t, *value);
    if (!lua_getmetatable(t->L, -1)) lua_pushnil(t->L);
    const void *identity = lua_topointer(t->L, -1);
    metatable = tlg_pop_constant(t);
    lua_pop(t->L, 1);
    tlg_step test = {identity ? TLG_HAS_METATABLE : TLG_BARE, .a = tlg_use(t, *value), .as.identity = identity};
    tlg_or_retry(t, tlg_emit_check(t, test));
    return metatable;
}

tlg_value tlg_metafield(tlg_translator *t, tlg_value *value, const char *name) {
    tlg_value metatable = tlg_metatable(t, value);
    return metatable.kind == TLG_TABLE ? tlg_assume_field(t, metatable, tlg_text(t, name)) : metatable;
}

bool tlg_is_plain(tlg_translator *t, tlg_value *value) {
    tlg_narrow(t, value);
    if (tlg_lua_type(t, *value) != LUA_TTABLE || tlg_metatable(t, value).kind != TLG_NIL) return false;
    tlg_realize(t, *value);
    return true;
}

// A number is taken to have no metamethod unless Lua finds otherwise.
tlg_value tlg_operator_of(tlg_translator *t, tlg_value *operand, const char *name) {
    const tlg_virtual *reference = tlg_reference(t, operand);
    tlg_value key = reference ? tlg_text(t, name) : TLG_IS(TLG_NIL);
    if (reference) return tlg_assume_method(t, tlg_type_of(t, reference), key);
    if (!tlg_is_number(*operand)) return tlg_metafield(t, operand, name);
    return tlg_assume_metatable(t, tlg_int(t, 0)).kind == TLG_NIL ? TLG_IS(TLG_NIL) : TLG_IS(TLG_DEAD);
}

bool tlg_call_metamethod(tlg_translator *t, const char *name) {
    tlg_value *inputs = t->s.inputs, handler = tlg_operator_of(t, &inputs[0], name);
    if (handler.kind == TLG_NIL) handler = tlg_operator_of(t, &inputs[1], name);
    return tlg_inline(t, (tlg_value[]){handler, inputs[0], inputs[1]}, 3);
}

// No script can reach the methods of a world or a query, so they need no assumption.
static bool get_method(tlg_translator *t, tlg_value object, tlg_value key) {
    if (!tlg_is_constant(t, object) || key.kind != TLG_STRING || !tlg_is_constant(t, key)) return false;
    tlg_peek(t, object);
    if (!tl_test(t->L, -1, &tl_world_class) && !tl_test(t->L, -1, &tl_query_class)) return false;
    if (luaL_getmetafield(t->L, -1, "__index") != LUA_TTABLE) return false;
    tlg_peek(t, key);
    return lua_rawget(t->L, -2) == LUA_TFUNCTION && tlg_give(t, tlg_pop_constant(t));
}

// The step expects the type that is there now, and leaves any other to the phase TLG_FETCHED.
static void fetch(tlg_translator *t, tlg_value key) {
    tlg_state *s = &t->s;
    tlg_value value;
    tlg_peek(t, s->subject);
    tlg_peek(t, key);
    int type = lua_rawget(t->L, -2);
    tlg_kind kind = tlg_kind_at(t->L, -1);
    key = key.kind == TLG_FLOAT ? tlg_to_int(t, key) : key.kind == TLG_INT ? key : tlg_box(t, key);
    int op = (key.kind == TLG_INT ? TLG_AT_INT : TLG_GET_INT) + (kind == TLG_INT ? 0 : kind == TLG_FLOAT ? 1 : 2);
    tlg_step look_up = {(uint8_t)op, .a = tlg_use(t, s->subject), .b = tlg_use(t, key), .n = type};
    tlg_step *step = tlg_emit_value(t, look_up, TLG_UNKNOWN, &value);
    tlg_give(t, value);
    tlg_or_resume(t, step, TLG_FETCHED);
    if (type != LUA_TBOOLEAN) s->results[0] = type == LUA_TNIL ? TLG_IS(TLG_NIL) : (tlg_value){kind, false, value.word};
    if (type == LUA_TNIL) s->phase = TLG_MISSED;
}

static bool found(tlg_translator *t, tlg_value *value) {
    if (value && tlg_narrow(t, value) != TLG_NIL) return tlg_give(t, *value);
    t->s.phase = TLG_MISSED;
    return true;
}

static bool follow_index(tlg_translator *t, tlg_value key) {
    tlg_state *s = &t->s;
    s->result_count = 0;
    tlg_value handler = tlg_metafield(t, &s->subject, "__index");
    if (handler.kind == TLG_NIL) return tlg_lua_type(t, s->subject) == LUA_TTABLE && tlg_give(t, handler);
    if (handler.kind != TLG_TABLE) return tlg_inline(t, (tlg_value[]){handler, s->subject, key}, 3);
    s->subject = handler;
    s->phase = TLG_READY;
    return ++s->misses < 4 * TLG_MAX_MISSES; // the chain may be a circle
}

bool tlg_get(tlg_translator *t, tlg_value *key) {
    tlg_state *s = &t->s;
    if (s->phase == TLG_FETCHED) return found(t, s->results);
    if (s->phase == TLG_MISSED) return follow_index(t, *key);
    tlg_narrow(t, key);
    if (tlg_reference(t, &s->subject)) return tlg_reference_get(t, s->subject, key);
    if (s->subject.kind == TLG_USERDATA && get_method(t, s->subject, *key)) return true;
    if (tlg_lua_type(t, s->subject) != LUA_TTABLE) return found(t, NULL);
    tlg_virtual *table = tlg_as(t, s->subject, TLG_NEW);
    if (table && is_fixed_key(t, *key)) return found(t, tlg_virtual_field(table, *key));
    if (key->kind == TLG_NIL || tlg_as(t, *key, TLG_NEW) || tlg_as(t, *key, TLG_CLOSURE)) return found(t, NULL);
    tlg_realize(t, s->subject);
    *key = tlg_realize(t, *key);
    if (key->kind == TLG_STRING && tlg_is_constant(t, *key) && tlg_is_constant(t, s->subject)) {
        tlg_value value = tlg_assume_field(t, s->subject, *key);
        if (value.kind != TLG_DEAD) return found(t, &value);
    }
    fetch(t, *key);
    return true;
}

void tlg_emit_set(tlg_translator *t, tlg_value table, tlg_value key, tlg_value value) {
    tlg_emit(t, (tlg_step){key.kind == TLG_INT ? TLG_SET_AT : TLG_SET, .a = tlg_use(t, table), .b = tlg_use(t, key),
                           .c = tlg_use(t, value), .n = value.kind});
}

// A table that is being appended to would take a new form in each turn of a loop, so that makes it real.
static bool set_virtual(tlg_translator *t, tlg_virtual *table, tlg_value key, tlg_value value) {
    tlg_value *field = is_fixed_key(t, key) ? tlg_virtual_field(table, key) : NULL;
    if (field) *field = value;
    return field || (is_fixed_key(t, key) && key.kind != TLG_INT && tlg_add_field(table, key, value));
}

static bool test_key(tlg_program *p, const tlg_step *step) {
    lua_pushvalue(p->L, tlg_index(p, step->b));
    bool present = lua_rawget(p->L, tlg_index(p, step->a)) != LUA_TNIL;
    lua_pop(p->L, 1);
    return present == (bool)step->n;
}

// Whether the table has the key itself, so that its __newindex has no say: true, false, or TLG_DEAD if that is unknown.
static tlg_kind has_raw_key(tlg_translator *t, tlg_value table, tlg_value key) {
    tlg_virtual *virtual = tlg_as(t, table, TLG_NEW);
    if (virtual && is_fixed_key(t, key)) {
        tlg_value *field = tlg_virtual_field(virtual, key);
        return field && tlg_narrow(t, field) != TLG_NIL ? TLG_TRUE : TLG_FALSE;
    }
    if (virtual || key.kind != TLG_STRING || t->s.misses >= TLG_MAX_MISSES) return TLG_DEAD;
    tlg_observe(t);
    tlg_peek(t, table);
    tlg_peek(t, key);
    bool present = lua_rawget(t->L, -2) != LUA_TNIL;
    tlg_step test = {TLG_HELP, .a = tlg_use(t, table), .b = tlg_use(t, key), .n = present, .as.helper = test_key};
    tlg_or_retry(t, tlg_emit_check(t, test));
    return present ? TLG_TRUE : TLG_FALSE;
}

bool tlg_set(tlg_translator *t) {
    tlg_value *table = &t->s.inputs[0], *key = &t->s.inputs[1], *value = &t->s.inputs[2];
    tlg_narrow(t, key);
    if (tlg_reference(t, table)) return tlg_reference_set(t, *table, key, value);
    if (tlg_lua_type(t, *table) != LUA_TTABLE || key->kind == TLG_NIL) return false;
    tlg_virtual *virtual = tlg_as(t, *table, TLG_NEW);
    bool by_name = key->kind == TLG_STRING && !virtual, unknown = !tlg_is_constant(t, *key);
    if (by_name && (!unknown || tlg_is_constant(t, *table)))
        tlg_note_store(t, TLG_VARYING_FIELDS, unknown ? *table : *key);
    tlg_value handler = tlg_metafield(t, table, "__newindex");
    if (handler.kind != TLG_NIL) {
        tlg_kind present = handler.kind == TLG_FUNCTION ? has_raw_key(t, *table, *key) : TLG_DEAD;
        if (present != TLG_TRUE)
            return present == TLG_FALSE && tlg_inline(t, (tlg_value[]){handler, *table, *key, *value}, 4);
    }
    if (virtual && set_virtual(t, virtual, *key, *value)) return tlg_give_all(t, NULL, 0);
    tlg_value index = tlg_is_number(*key) ? tlg_to_int(t, *key) : tlg_box(t, *key);
    tlg_realize(t, *table);
    tlg_emit_set(t, *table, index, tlg_realize(t, *value));
    if (by_name && unknown && !tlg_is_constant(t, *table)) tlg_after_any_store(t, *table);
    return tlg_give_all(t, NULL, 0);
}

bool tlg_length(tlg_translator *t) {
    tlg_value *value = t->s.inputs;
    tlg_virtual *reference = tlg_reference(t, value), *table = tlg_as(t, *value, TLG_NEW);
    if (reference && tlg_type_of(t, reference)->kind == TIDE_KIND_STRUCT)
        return tlg_inline(t, (tlg_value[]){tlg_operator_of(t, value, "__len"), *value, *value}, 3);
    if (reference) return tlg_container_length(t, reference);
    if (value->kind != TLG_STRING) {
        if (tlg_lua_type(t, *value) != LUA_TTABLE) return false;
        int length = table ? tlg_virtual_length(t, table) : -1;
        tlg_value handler = tlg_metafield(t, value, "__len");
        if (handler.kind != TLG_NIL) return tlg_inline(t, (tlg_value[]){handler, *value, *value}, 3);
        if (length >= 0) return tlg_give(t, tlg_int(t, length));
    }
    return tlg_give(t, tlg_compute(t, TLG_LENGTH, TLG_INT, tlg_realize(t, *value), TLG_IS(TLG_NIL)));
}

static bool set_spread(tlg_program *p, const tlg_step *step) {
    tlg_word spread = p->words[step->b];
    for (int i = 0; i < tlg_spread_count(spread); i++) {
        lua_pushvalue(p->L, tlg_spread_first(spread) + i);
        lua_rawseti(p->L, tlg_index(p, step->a), (lua_Integer)step->n + i);
    }
    return true;
}

static bool count_elements(tlg_program *p, const tlg_step *step) {
    p->words[step->d].i = step->n + tlg_spread_count(p->words[step->a]);
    return true;
}

// Lua gives the table room for exactly these elements, which decides its length if some are nil.
bool tlg_set_list(tlg_translator *t) {
    tlg_state *s = &t->s;
    bool spreads = !tlg_expand_inputs(t);
    int first = tlg_code(t)->index, count = s->input_count - 1 - spreads, done = 0;
    tlg_virtual *table = tlg_as(t, s->inputs[0], TLG_NEW);
    if (table && table->n < first + count) table->n = first + count;
    for (; table && done < count; done++) {
        tlg_value key = tlg_int(t, first + done + 1), *field = tlg_virtual_field(table, key);
        if (field) *field = s->inputs[1 + done];
        if (!field && !tlg_add_field(table, key, s->inputs[1 + done])) break;
    }
    tlg_value spread = s->inputs[s->input_count - 1], size;
    if (table && spreads) {
        tlg_step measure = {TLG_HELP, .a = spread.word, .n = first + count, .as.helper = count_elements};
        tlg_emit_value(t, measure, TLG_INT, &size);
        tlg_realize_table(t, s->inputs[0], size);
    }
    for (; done < count; done++) {
        tlg_realize(t, s->inputs[0]);
        tlg_emit_set(t, s->inputs[0], tlg_int(t, first + done + 1), tlg_realize(t, s->inputs[1 + done]));
    }
    if (spreads)
        tlg_emit(t, (tlg_step){TLG_HELP, .a = tlg_use(t, s->inputs[0]), .b = spread.word, .n = first + count + 1,
                               .as.helper = set_spread});
    return tlg_give_all(t, NULL, 0);
}
