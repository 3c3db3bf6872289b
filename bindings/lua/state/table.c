// Keys in order, tables of options, and copies of tables.
#include "state/table.h"

#include <string.h>

#include "state/message.h"

tl_key tl_key_of(lua_State *L, int index) {
    tl_key key = {TL_KEY_OTHER, {lua_type(L, index)}};
    const tl_type *handle;
    if (key.as.integer == LUA_TSTRING) {
        key.kind = TL_KEY_STRING;
        key.as.string.data = lua_tolstring(L, index, &key.as.string.length);
    } else if (lua_isinteger(L, index)) {
        key = (tl_key){TL_KEY_INTEGER, {lua_tointeger(L, index)}};
    } else if (key.as.integer == LUA_TNUMBER) {
        key = (tl_key){TL_KEY_FLOAT, {.number = lua_tonumber(L, index)}};
    } else if (key.as.integer == LUA_TBOOLEAN) {
        key = (tl_key){TL_KEY_BOOLEAN, {lua_toboolean(L, index)}};
    } else if ((handle = tl_test(L, index, &tl_type_class))) {
        key = (tl_key){TL_KEY_HANDLE, {.string = {handle->name, strlen(handle->name)}}};
    }
    return key;
}

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

int tl_key_compare(const void *first, const void *second) {
    const tl_key *a = first, *b = second;
    if (a->kind != b->kind) return COMPARE(a->kind, b->kind);
    if (a->kind == TL_KEY_FLOAT) return COMPARE(a->as.number, b->as.number);
    if (a->kind != TL_KEY_STRING && a->kind != TL_KEY_HANDLE) return COMPARE(a->as.integer, b->as.integer);
    size_t left = a->as.string.length, right = b->as.string.length;
    int order = memcmp(a->as.string.data, b->as.string.data, left < right ? left : right);
    return order ? order : COMPARE(left, right);
}

void tl_visit_lower_entries(lua_State *L, int table, bool (*visit)(void *context), void *context) {
    tl_key lowest = tl_key_of(L, -2);
    for (lua_pop(L, 1); lua_next(L, table); lua_pop(L, 1)) {
        tl_key key = tl_key_of(L, -2);
        if (tl_key_compare(&key, &lowest) < 0 && !visit(context)) lowest = key;
    }
}

void tl_push_pairs(lua_State *L, int index) {
    index = lua_absindex(L, index);
    tl_need_stack(L, 0);
    lua_newtable(L);
    int copy = lua_gettop(L);
    if (luaL_getmetafield(L, index, "__pairs") == LUA_TNIL) {
        for (lua_pushnil(L); lua_next(L, index); lua_rawset(L, copy)) {
            lua_pushvalue(L, -2);
            lua_insert(L, -2);
        }
        return;
    }
    lua_pushvalue(L, index);
    lua_call(L, 1, 3);
    for (;;) {
        for (int i = 1; i <= 3; i++) lua_pushvalue(L, copy + i);
        lua_call(L, 2, 2);
        if (lua_isnil(L, -2)) break;
        lua_copy(L, -2, copy + 3);
        lua_rawset(L, copy);
    }
    lua_settop(L, copy);
}

typedef struct option_check {
    lua_State *L;
    const char *const *keys;
    size_t length;
    tl_text unknown;
} option_check;

static bool is_option(void *context) {
    option_check *check = context;
    lua_Integer position;
    const char *name = tl_to_name(check->L, -2);
    if (tl_to_integer(check->L, -2, &position) && position >= 1 && (lua_Unsigned)position <= check->length) return true;
    for (const char *const *key = check->keys; name && *key; key++)
        if (strcmp(*key, name) == 0) return true;
    tl_text_clear(&check->unknown);
    tl_text_add_value(&check->unknown, check->L, -2);
    return false;
}

size_t tl_take_options(lua_State *L, int index, const char *what, const char *const *keys, size_t most) {
    index = lua_absindex(L, index);
    if (!lua_istable(L, index)) tl_raise_value(L, index, what, "a table");
    tl_push_pairs(L, index);
    if (luaL_getmetafield(L, index, "__index") != LUA_TNIL) {
        lua_pop(L, 1);
        for (const char *const *key = keys; *key; key++) {
            lua_getfield(L, index, *key);
            lua_setfield(L, -2, *key);
        }
    }
    lua_replace(L, index);

    option_check check = {.L = L, .keys = keys};
    for (; check.length < most && lua_rawgeti(L, index, (lua_Integer)check.length + 1) != LUA_TNIL; lua_pop(L, 1))
        check.length++;
    if (check.length < most) lua_pop(L, 1);
    if (tl_visit_entries(L, index, is_option, &check)) return check.length;

    for (const char *const *key = keys; *key; key++)
        tl_text_add(&check.unknown, "%s%s%s", key == keys ? " (it takes " : ", ", *key, key[1] ? "" : ")");
    if (check.length < most && (check.unknown.data[0] >= '1' && check.unknown.data[0] <= '9'))
        tl_raise(L, "%s has nil at position %zu", what, check.length + 1);
    tl_raise(L, "%s has the unknown key %s", what, check.unknown.data);
}

size_t tl_take_list(lua_State *L, int index, const char *what) {
    static const char *const no_keys[] = {NULL};
    return tl_take_options(L, index, what, no_keys, SIZE_MAX);
}

bool tl_option(lua_State *L, int options, const char *key) {
    if (lua_getfield(L, options, key) != LUA_TNIL) return true;
    lua_pop(L, 1);
    return false;
}

// Replaces the value on top of the stack. A table's copy starts empty, and waits in `pending` to be filled.
static void swap_for_copy(lua_State *L, int copies, int pending) {
    if (!lua_istable(L, -1)) return;
    lua_pushvalue(L, -1);
    if (lua_rawget(L, copies) == LUA_TNIL) {
        lua_copy(L, -2, -1);
        lua_rawseti(L, pending, (lua_Integer)lua_rawlen(L, pending) + 1);
        lua_newtable(L);
        lua_pushvalue(L, -2);
        lua_pushvalue(L, -2);
        lua_rawset(L, copies);
    }
    lua_remove(L, -2);
}

void tl_push_deep_copy(lua_State *L, int index) {
    lua_pushvalue(L, index);
    if (!lua_istable(L, -1)) return;
    tl_need_stack(L, 0);
    int copies = lua_gettop(L) + 1, pending = copies + 1, result = copies + 2;
    int original = result + 1, entries = result + 2, copy = result + 3;
    lua_newtable(L);
    lua_newtable(L);
    lua_pushvalue(L, copies - 1);
    swap_for_copy(L, copies, pending);
    for (lua_Integer next = 1; lua_rawgeti(L, pending, next) != LUA_TNIL; next++, lua_settop(L, result)) {
        // The entries are first taken with no step of the collector, so that no finalizer changes them midway.
        lua_newtable(L);
        for (lua_pushnil(L); lua_next(L, original); lua_rawset(L, entries)) {
            lua_pushvalue(L, -2);
            lua_insert(L, -2);
        }
        lua_pushvalue(L, original);
        lua_rawget(L, copies);
        for (lua_pushnil(L); lua_next(L, entries); lua_rawset(L, copy)) {
            swap_for_copy(L, copies, pending);
            lua_pushvalue(L, -2);
            lua_insert(L, -2);
        }
        if (lua_getmetatable(L, original)) lua_setmetatable(L, copy);
    }
    lua_copy(L, result, copies - 1);
    lua_settop(L, copies - 1);
}

void tl_push_weak_table(lua_State *L) {
    lua_newtable(L);
    lua_createtable(L, 0, 1);
    lua_pushliteral(L, "v");
    lua_setfield(L, -2, "__mode");
    lua_setmetatable(L, -2);
}
