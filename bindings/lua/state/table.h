// Reading a script's tables so that no result depends on the order of `pairs`.
#ifndef TL_TABLE_H
#define TL_TABLE_H

#include "state/binding.h"

// A table key as C can order it: false, true, numbers, strings, type handles, and then all the rest as equals.
// It lasts while Lua keeps the key.
typedef struct tl_key {
    enum { TL_KEY_BOOLEAN, TL_KEY_INTEGER, TL_KEY_FLOAT, TL_KEY_STRING, TL_KEY_HANDLE, TL_KEY_OTHER } kind;
    union {
        lua_Integer integer; // also a boolean, or the Lua type of any other key
        double number;
        tide_string string; // also a handle's name
    } as;
} tl_key;

tl_key tl_key_of(lua_State *L, int index);
int tl_key_compare(const void *a, const void *b); // for qsort, on structs that begin with a tl_key

// The rest of tl_visit_entries, once the entry on top of the stack has failed.
TL_COLD void tl_visit_lower_entries(lua_State *L, int table, bool (*visit)(void *context), void *context);

// Calls `visit` with each key and its value on top of the stack, which it leaves so. If some fail, the last one to do
// so is the lowest key that does. Runs no Lua code and never raises. Needs two free slots.
TL_INLINE bool tl_visit_entries(lua_State *L, int table, bool (*visit)(void *context), void *context) {
    for (lua_pushnil(L); lua_next(L, table); lua_pop(L, 1)) {
        if (visit(context)) continue;
        tl_visit_lower_entries(L, table, visit, context);
        return false;
    }
    return true;
}

// Pushes a plain table with what `pairs` gives for the value at `index`.
void tl_push_pairs(lua_State *L, int index);

// Replaces the value at `index`, which must be a table, with a plain copy that is the caller's alone, once it is seen
// to have only `keys` (ended by NULL) and a sequence of at most `most` values. Returns that sequence's length.
// `keys` are also looked for through __index.
size_t tl_take_options(lua_State *L, int index, const char *what, const char *const *keys, size_t most);

// The same for a sequence with no other keys.
size_t tl_take_list(lua_State *L, int index, const char *what);

// Pushes the value under `key`, unless that is nil.
bool tl_option(lua_State *L, int options, const char *key);

// Pushes a copy of the value at `index`, and of the tables within it, with their metatables and cycles.
void tl_push_deep_copy(lua_State *L, int index);

// Pushes an empty table with weak values.
void tl_push_weak_table(lua_State *L);

#endif
