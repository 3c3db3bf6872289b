// Runs the files of lua/, which are compiled into the library, in an environment of their own.
//
// They take nothing from the state's globals or libraries, so they work in a host's state that has none, and after a
// script has changed them. Strings' methods are the state's, so they use none.
#include "reload/script.h"

#include <lualib.h>
#include <string.h>

static const char modules_key = 0;

static int base_next(lua_State *L) {
    luaL_checktype(L, 1, LUA_TTABLE);
    lua_settop(L, 2);
    return lua_next(L, 1) ? 2 : 0;
}

static int next_in_list(lua_State *L) {
    lua_Integer index = luaL_checkinteger(L, 2) + 1;
    lua_pushinteger(L, index);
    return lua_geti(L, 1, index) == LUA_TNIL ? 1 : 2;
}

static int base_ipairs(lua_State *L) {
    lua_pushcfunction(L, next_in_list);
    lua_pushvalue(L, 1);
    lua_pushinteger(L, 0);
    return 3;
}

static int base_type(lua_State *L) {
    lua_pushstring(L, luaL_typename(L, 1));
    return 1;
}

static int base_rawequal(lua_State *L) {
    lua_pushboolean(L, lua_rawequal(L, 1, 2));
    return 1;
}

static int base_setmetatable(lua_State *L) {
    lua_settop(L, 2);
    lua_setmetatable(L, 1);
    return 1;
}

// Like base_setmetatable, it takes no notice of `__metatable`.
static int base_getmetatable(lua_State *L) {
    if (!lua_getmetatable(L, 1)) lua_pushnil(L);
    return 1;
}

static int base_rawget(lua_State *L) {
    lua_settop(L, 2);
    lua_rawget(L, 1);
    return 1;
}

static int base_rawset(lua_State *L) {
    lua_settop(L, 3);
    lua_rawset(L, 1);
    return 0;
}

// Always as with level 0.
static int base_error(lua_State *L) {
    lua_settop(L, 1);
    return lua_error(L);
}

static int base_pcall(lua_State *L) {
    lua_pushboolean(L, lua_pcall(L, lua_gettop(L) - 1, LUA_MULTRET, 0) == LUA_OK);
    lua_insert(L, 1);
    return lua_gettop(L);
}

static int base_require(lua_State *L) {
    tl_script_push_module(L, luaL_checkstring(L, 1));
    return 1;
}

static void push_environment(lua_State *L) {
    static const luaL_Reg functions[] = {
        {"next", base_next},         {"ipairs", base_ipairs},   {"type", base_type},
        {"error", base_error},       {"pcall", base_pcall},     {"setmetatable", base_setmetatable},
        {"rawequal", base_rawequal}, {"require", base_require}, {"getmetatable", base_getmetatable},
        {"rawget", base_rawget},     {"rawset", base_rawset},   {NULL, NULL},
    };
    lua_newtable(L);
    luaL_setfuncs(L, functions, 0);
    lua_pushcfunction(L, luaopen_table);
    lua_call(L, 0, 1);
    lua_setfield(L, -2, "table");
}

static void run_file(lua_State *L, const char *name) {
    const char *chunk = lua_pushfstring(L, TL_OWN_CHUNK "%s.lua", name);
    const char *source = tl_own_source(chunk + strlen(TL_OWN_CHUNK));
    if (!source) tl_raise(L, "this build of Tide lacks lua/%s.lua", name);
    if (luaL_loadbufferx(L, source, strlen(source), chunk, "t") != LUA_OK) lua_error(L);
    lua_remove(L, -2);
    push_environment(L);
    lua_setupvalue(L, -2, 1);
    lua_call(L, 0, 1);
}

void tl_script_push_module(lua_State *L, const char *name) {
    luaL_checkstack(L, 8, NULL);
    if (lua_rawgetp(L, LUA_REGISTRYINDEX, &modules_key) == LUA_TNIL) {
        lua_pop(L, 1);
        lua_newtable(L);
        lua_pushvalue(L, -1);
        lua_rawsetp(L, LUA_REGISTRYINDEX, &modules_key);
    }
    if (lua_getfield(L, -1, name) == LUA_TNIL) {
        lua_pop(L, 1);
        if (strcmp(name, "native") == 0) {
            tl_script_push_native(L);
        } else {
            run_file(L, name);
        }
        lua_pushvalue(L, -1);
        lua_setfield(L, -3, name);
    }
    lua_remove(L, -2);
}
