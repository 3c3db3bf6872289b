// Building error messages in C memory, with no Lua allocation, and checking arguments.
// No message holds an address or depends on the order of `pairs`.
#ifndef TL_MESSAGE_H
#define TL_MESSAGE_H

#include "state/reference.h"

// What does not fit is cut off. Start with tl_text_clear.
typedef struct tl_text {
    size_t length;
    char data[1024];
} tl_text;

static inline void tl_text_clear(tl_text *text) { text->data[text->length = 0] = 0; }
void tl_text_add(tl_text *text, const char *format, ...) TIDE_PRINTF(2);
void tl_text_add_string(tl_text *text, const char *data, size_t length); // quoted
void tl_text_add_value(tl_text *text, lua_State *L, int index);

// Appends a path such as "Bag.items[2].count".
void tl_ref_add_path(tl_text *text, const tl_ref *ref);

// Appends ": Vec has no field 'z' (it has x, y)" for the key at `index`, or the like for a case or a member.
void tl_text_add_unknown(tl_text *text, lua_State *L, const tide_type *type, int index);

// Appends why the value at `index` is no type of this world.
void tl_text_add_not_type(tl_text *text, lua_State *L, const tl_world *world, int index);

// The way to a value that is being converted, innermost first. The outermost has a `name` or a `ref`.
typedef struct tl_trail {
    const struct tl_trail *up;
    const tl_ref *ref;
    const char *name;
    int key;           // the stack index of a key, if there is no name
    lua_Integer index; // from one, if there is no key either
} tl_trail;

void tl_text_add_trail(tl_text *text, lua_State *L, const tl_trail *trail);

// Raises the trail followed by the rest.
TL_NORETURN void tl_raise_at(lua_State *L, const tl_trail *trail, const char *format, ...) TIDE_PRINTF(3);

// Raises "<what> must be <wanted>, not <the value at `index`>".
TL_NORETURN void tl_raise_value(lua_State *L, int index, const char *what, const char *wanted);
TL_NORETURN void tl_raise_no_memory(lua_State *L);

// Raises the string on top of the stack, after the script's line unless it has a traceback already.
TL_NORETURN void tl_raise_message(lua_State *L);
#define TL_TRACEBACK "\nstack traceback:"

// Makes room on the stack, or raises.
void tl_need_stack(lua_State *L, size_t slots);

// These never convert between strings and numbers. A name is a string with no zero byte.
static inline bool tl_to_integer(lua_State *L, int index, lua_Integer *integer) {
    int exact = 0;
    *integer = lua_type(L, index) == LUA_TNUMBER ? lua_tointegerx(L, index, &exact) : 0;
    return exact;
}

const char *tl_to_name(lua_State *L, int index); // or NULL
lua_Integer tl_check_integer(lua_State *L, int index, const char *what);
double tl_check_number(lua_State *L, int index, const char *what);
bool tl_check_boolean(lua_State *L, int index, const char *what);
const char *tl_check_name(lua_State *L, int index, const char *what);
void tl_check_function(lua_State *L, int index, const char *what);

// An id, dead or alive, or zero for nil.
static inline tide_entity tl_check_entity(lua_State *L, int index) {
    lua_Integer id;
    if (TL_LIKELY(tl_to_integer(L, index, &id))) return (tide_entity)id;
    if (!lua_isnoneornil(L, index)) tl_raise_value(L, index, "an entity", "an id or nil");
    return 0;
}

// Pushes nil for zero.
static inline void tl_entity_push(lua_State *L, tide_entity entity) {
    if (entity)
        lua_pushinteger(L, (lua_Integer)entity);
    else
        lua_pushnil(L);
}

#endif
