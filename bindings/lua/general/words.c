// Words, and the constants among them.
#include "state/message.h"
#include "translator.h"

enum { FIRST_WORDS = 32 };

uint16_t tlg_add_word(tlg_program *p, bool constant) {
    if (p->word_count == p->word_capacity) {
        int capacity = p->word_capacity ? 2 * p->word_capacity : FIRST_WORDS;
        if (capacity > TLG_MAX_WORDS) tl_raise_no_memory(p->L);
        tlg_word *words = TL_TAKE(p->L, &p->lasting, tlg_word, capacity);
        tlg_word_use *uses = TL_TAKE(p->L, &p->lasting, tlg_word_use, capacity);
        for (int i = 0; i < p->word_count; i++) {
            words[i] = p->words[i];
            uses[i] = p->uses[i];
        }
        p->words = words;
        p->uses = uses;
        p->word_capacity = capacity;
    }
    p->words[p->word_count].u = 0;
    p->uses[p->word_count] = (tlg_word_use){0, constant};
    return (uint16_t)p->word_count++;
}

// The words that the program itself fills come first, up to `event_word`.
tlg_value tlg_new_value(tlg_translator *t, tlg_kind kind) {
    tlg_program *p = t->p;
    int word = p->event_word + 1;
    while (word < p->word_count && (p->uses[word].constant || p->uses[word].stamp == p->stamp)) word++;
    if (word == p->word_count) tlg_add_word(p, false);
    p->uses[word].stamp = p->stamp;
    return (tlg_value){.kind = (uint8_t)kind, .word = (uint16_t)word};
}

// Pops the key.
static uint16_t constant_word(tlg_translator *t, tlg_upvalue table, tlg_word value) {
    lua_State *L = t->L;
    lua_pushvalue(L, -1);
    lua_rawget(L, lua_upvalueindex(table));
    uint16_t word = (uint16_t)lua_tointeger(L, -1);
    lua_pop(L, 1);
    if (word) {
        lua_pop(L, 1);
        return word;
    }
    word = tlg_add_word(t->p, true);
    t->p->words[word] = value;
    lua_pushinteger(L, word);
    lua_rawset(L, lua_upvalueindex(table));
    return word;
}

tlg_value tlg_int(tlg_translator *t, lua_Integer value) {
    lua_pushinteger(t->L, value);
    return (tlg_value){.kind = TLG_INT, .word = constant_word(t, TLG_WORDS, (tlg_word){.i = value})};
}

tlg_value tlg_float(tlg_translator *t, double value) {
    tlg_word word = {.f = value};
    lua_pushinteger(t->L, word.i);
    return (tlg_value){.kind = TLG_FLOAT, .word = constant_word(t, TLG_FLOATS, word)};
}

uint16_t tlg_pointer(tlg_translator *t, const void *pointer) {
    tlg_word word = {0};
    word.p = (char *)pointer;
    return tlg_int(t, word.i).word;
}

tlg_kind tlg_kind_at(lua_State *L, int index) {
    switch (lua_type(L, index)) {
    case LUA_TNIL: return TLG_NIL;
    case LUA_TBOOLEAN: return lua_toboolean(L, index) ? TLG_TRUE : TLG_FALSE;
    case LUA_TNUMBER: return lua_isinteger(L, index) ? TLG_INT : TLG_FLOAT;
    case LUA_TSTRING: return TLG_STRING;
    case LUA_TTABLE: return TLG_TABLE;
    case LUA_TFUNCTION: return TLG_FUNCTION;
    case LUA_TUSERDATA: return TLG_USERDATA;
    default: return TLG_OTHER;
    }
}

int tlg_lua_type(tlg_translator *t, tlg_value value) {
    switch (value.kind) {
    case TLG_NIL: return LUA_TNIL;
    case TLG_FALSE:
    case TLG_TRUE: return LUA_TBOOLEAN;
    case TLG_INT:
    case TLG_FLOAT: return LUA_TNUMBER;
    case TLG_STRING: return LUA_TSTRING;
    case TLG_TABLE: return LUA_TTABLE;
    case TLG_FUNCTION: return LUA_TFUNCTION;
    case TLG_USERDATA: return LUA_TUSERDATA;
    case TLG_VIRTUAL:
        if (tlg_as(t, value, TLG_COMPONENT)) return LUA_TUSERDATA;
        return tlg_as(t, value, TLG_NEW) ? LUA_TTABLE : LUA_TFUNCTION;
    default: return LUA_TNONE;
    }
}

// Making a Lua value may run a finalizer, and the translator holds pointers to types.
static void check_types(tlg_translator *t) {
    if (*t->p->world->types_version != t->p->types_version) longjmp(t->stop, 1);
}

tlg_value tlg_pop_constant(tlg_translator *t) {
    lua_State *L = t->L;
    check_types(t);
    tlg_value value = TLG_IS(tlg_kind_at(L, -1));
    if (value.kind == TLG_INT) value = tlg_int(t, lua_tointeger(L, -1));
    if (value.kind == TLG_FLOAT) value = tlg_float(t, lua_tonumber(L, -1));
    if (!tlg_is_object(value)) {
        lua_pop(L, 1);
        return value;
    }
    lua_pushvalue(L, -1);
    value.word = constant_word(t, TLG_WORDS, (tlg_word){0});
    lua_rawseti(L, lua_upvalueindex(TLG_OBJECTS), value.word);
    return value;
}

tlg_value tlg_text(tlg_translator *t, const char *text) {
    lua_pushstring(t->L, text);
    return tlg_pop_constant(t);
}

static bool fetch_constant(tlg_program *p, const tlg_step *step) {
    lua_rawgeti(p->L, lua_upvalueindex(TLG_OBJECTS), step->n);
    return tlg_take_top(p, step);
}

uint16_t tlg_use(tlg_translator *t, tlg_value value) {
    tlg_program *p = t->p;
    if (!tlg_has_word(value)) return 0;
    if (!tlg_is_object(value) || !p->uses[value.word].constant || p->words[value.word].i) return value.word;
    if (TLG_FIRST_PLACE + p->places > TLG_UPVALUE_COUNT) {
        tlg_emit_value(t, (tlg_step){TLG_HELP_PUSH, .n = value.word, .as.helper = fetch_constant}, value.kind, &value);
        return value.word;
    }
    int place = lua_upvalueindex(TLG_FIRST_PLACE + p->places++);
    lua_rawgeti(t->L, lua_upvalueindex(TLG_OBJECTS), value.word);
    lua_replace(t->L, place);
    p->words[value.word].i = place;
    return value.word;
}

void tlg_push_constant(tlg_program *p, tlg_value value) {
    if (tlg_is_object(value) && !p->words[value.word].i)
        lua_rawgeti(p->L, lua_upvalueindex(TLG_OBJECTS), value.word);
    else
        tlg_push_value(p, value);
}

void tlg_peek(tlg_translator *t, tlg_value value) {
    if (tlg_has_word(value) && !tlg_is_constant(t, value)) tlg_observe(t);
    tlg_push_constant(t->p, value);
}

const char *tlg_constant_text(tlg_translator *t, tlg_value value) {
    if (value.kind != TLG_STRING || !tlg_is_constant(t, value)) return NULL;
    tlg_peek(t, value);
    const char *text = tl_to_name(t->L, -1);
    lua_pop(t->L, 1);
    return text;
}

static void push_made_key(lua_State *L, const void *key, int variant) {
    lua_pushlstring(L, (const char *)(uintptr_t[]){(uintptr_t)key, (uintptr_t)variant}, 2 * sizeof(uintptr_t));
}

bool tlg_find_made(tlg_translator *t, const void *key, int variant) {
    push_made_key(t->L, key, variant);
    check_types(t);
    if (lua_rawget(t->L, lua_upvalueindex(TLG_MADE)) != LUA_TNIL) return true;
    lua_pop(t->L, 1);
    return false;
}

void tlg_keep_made(tlg_translator *t, const void *key, int variant) {
    push_made_key(t->L, key, variant);
    lua_pushvalue(t->L, -2);
    lua_rawset(t->L, lua_upvalueindex(TLG_MADE));
    check_types(t);
}
