// lua_newstate for either version of Lua, of which 5.5 also takes a seed for its hashes.
#ifndef TEST_LUA_STATE_H
#define TEST_LUA_STATE_H

#include <lua.h>

static inline lua_State *new_lua_state(lua_Alloc allocate, void *context) {
#if LUA_VERSION_NUM == 504
    return lua_newstate(allocate, context);
#else
    return lua_newstate(allocate, context, 0);
#endif
}

#endif
