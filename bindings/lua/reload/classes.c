// What lua/classes.lua needs from C: facts about a class's fields, and a walk of all that a Lua state can reach, which
// gives objects their new classes.
#include "reload/script.h"

#include <string.h>

// is_metamethod(key)
static int is_metamethod(lua_State *L) {
    lua_pushboolean(L, lua_type(L, 1) == LUA_TSTRING && strncmp(lua_tostring(L, 1), "__", 2) == 0);
    return 1;
}

// defined_in(value, path): whether it is a function from that file.
static int defined_in(lua_State *L) {
    const char *path = luaL_checkstring(L, 2);
    lua_Debug about;
    lua_pushvalue(L, 1);
    bool is_lua = lua_isfunction(L, 1) && lua_getinfo(L, ">S", &about) && about.source[0] == '@';
    lua_pushboolean(L, is_lua && strcmp(about.source + 1, path) == 0);
    return 1;
}

// upvalue(fn, index): its name and value, or nothing past the last.
static int upvalue(lua_State *L) {
    luaL_checktype(L, 1, LUA_TFUNCTION);
    const char *name = lua_getupvalue(L, 1, (int)luaL_checkinteger(L, 2));
    if (!name) return 0;
    lua_pushstring(L, name);
    lua_insert(L, -2);
    return 2;
}

// The walk's stack. PENDING is a list of the objects that have been seen and not yet looked into.
enum { SUCCESSORS = 1, SEEN, PENDING, OBJECT };

// Pops a value, and lists it if it is an object that the walk has not met.
static void meet(lua_State *L, lua_Integer *pending) {
    int type = lua_type(L, -1);
    if (type == LUA_TTABLE || type == LUA_TFUNCTION || type == LUA_TUSERDATA || type == LUA_TTHREAD) {
        const void *address = lua_topointer(L, -1);
        bool seen = lua_rawgetp(L, SEEN, address) != LUA_TNIL;
        lua_pop(L, 1);
        if (!seen) {
            lua_pushboolean(L, true);
            lua_rawsetp(L, SEEN, address);
            lua_rawseti(L, PENDING, ++*pending);
            return;
        }
    }
    lua_pop(L, 1);
}

static void look_into_thread(lua_State *L, lua_State *thread, lua_Integer *pending) {
    lua_Debug frame;
    if (!lua_checkstack(thread, 2)) return;
    // Level zero of the walking thread is the walk itself.
    for (int level = thread == L; lua_getstack(thread, level, &frame); level++) {
        lua_getinfo(thread, "f", &frame);
        lua_xmove(thread, L, 1);
        meet(L, pending);
        for (int step = -1; step <= 1; step += 2) { // negative numbers are the variable arguments
            for (int local = step; lua_getlocal(thread, &frame, local); local += step) {
                lua_xmove(thread, L, 1);
                meet(L, pending);
            }
        }
    }
    for (int i = 1; thread != L && i <= lua_gettop(thread); i++) {
        lua_pushvalue(thread, i);
        lua_xmove(thread, L, 1);
        meet(L, pending);
    }
}

static void look_into(lua_State *L, lua_Integer *pending) {
    int type = lua_type(L, OBJECT);
    if ((type == LUA_TTABLE || type == LUA_TUSERDATA) && lua_getmetatable(L, OBJECT)) {
        lua_pushvalue(L, -1);
        if (lua_rawget(L, SUCCESSORS) == LUA_TTABLE) {
            lua_setmetatable(L, OBJECT);
        } else {
            lua_pop(L, 1);
        }
        meet(L, pending);
    }
    if (type == LUA_TTABLE) {
        for (lua_pushnil(L); lua_next(L, OBJECT);) {
            meet(L, pending);
            lua_pushvalue(L, -1);
            meet(L, pending);
        }
    } else if (type == LUA_TFUNCTION) {
        for (int i = 1; lua_getupvalue(L, OBJECT, i); i++) meet(L, pending);
    } else if (type == LUA_TUSERDATA) {
        for (int i = 1; lua_getiuservalue(L, OBJECT, i) != LUA_TNONE; i++) meet(L, pending);
    } else {
        look_into_thread(L, lua_tothread(L, OBJECT), pending);
    }
}

// No call here runs the collector's steps, so no finalizer changes a table while it is being walked.
// replace_metatables(successors): whatever has a key of that table as its metatable gets the value.
static int replace_metatables(lua_State *L) {
    lua_Integer pending = 0;
    lua_settop(L, SUCCESSORS);
    lua_newtable(L);
    lua_newtable(L);
    lua_pushvalue(L, LUA_REGISTRYINDEX);
    meet(L, &pending);
    lua_pushthread(L);
    meet(L, &pending);
    while (pending) {
        lua_rawgeti(L, PENDING, pending--);
        look_into(L, &pending);
        lua_settop(L, PENDING);
    }
    return 0;
}

const luaL_Reg tl_script_class_functions[] = {
    {"is_metamethod", is_metamethod},
    {"defined_in", defined_in},
    {"upvalue", upvalue},
    {"replace_metatables", replace_metatables},
    {NULL, NULL},
};
