// Finding a reference's methods, and the metamethods that lead to its operators.
#include "ref/methods.h"

#include <string.h>

bool tl_method_push(lua_State *L, const tl_ref *ref, int key) {
    const tide_type *type = lua_type(L, key) == LUA_TSTRING ? tl_ref_type(ref) : NULL;
    if (!type || type->kind != TIDE_KIND_STRUCT) return false;
    if (tl_methods_push(L, ref->world, type->id)) {
        lua_pushvalue(L, key);
        // A reload or C code may have added a field of that name since.
        if (lua_rawget(L, -2) != LUA_TNIL && !tide_field_find(type, lua_tostring(L, key))) {
            lua_remove(L, -2);
            return true;
        }
        lua_pop(L, 1);
    }
    lua_pop(L, 1);
    return false;
}

// find(name, usual, a, b), for lua/operator.lua. As in Lua, the right operand is asked only if the left has nothing.
static int find_operator(lua_State *L) {
    enum { OPERATOR = 1, USUAL, LEFT, RIGHT };
    lua_settop(L, RIGHT);
    const char *name = lua_tostring(L, OPERATOR);
    const tl_ref *left = tl_to_ref(L, LEFT), *right = tl_to_ref(L, RIGHT);
    if (left && tl_method_push(L, left, OPERATOR)) return 1;
    if (!lua_isnil(L, USUAL)) {
        lua_pushvalue(L, USUAL);
        return 1;
    }
    bool is_binary = strcmp(name, "__call") != 0 && strcmp(name, "__close") != 0;
    if (is_binary && (right ? tl_method_push(L, right, OPERATOR) : luaL_getmetafield(L, RIGHT, name) != LUA_TNIL))
        return 1;
    const tl_ref *lacking = left ? left : right;
    if (!lacking) tl_raise_value(L, LEFT, "an operand", "a reference");
    tl_raise(L, "%s has no operator %s; world:methods can give it one", tl_ref_read(L, lacking).type->name, name);
}

void tl_operator_enable(lua_State *L, tl_world *world, const char *name) {
    int top = lua_gettop(L), metatable = top + 1;
    tl_push_slot(L, world, TL_REF_METATABLE);
    if (lua_getfield(L, metatable, name) == LUA_TNIL || lua_iscfunction(L, -1)) {
        tl_push_inlined_chunk(L, "operator.lua");
        lua_pushcfunction(L, find_operator);
        lua_pushstring(L, name);
        lua_pushvalue(L, metatable + 1);
        lua_call(L, 3, 1);
        lua_setfield(L, metatable, name);
    }
    lua_settop(L, top);
}
