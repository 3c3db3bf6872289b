// The permission to use files. See files.h.
#include "state/files.h"

#include <lualib.h>

static const char allowed_key = 0;

void tl_files_allow(lua_State *L, bool allowed) {
    bool was = lua_rawgetp(L, LUA_REGISTRYINDEX, &allowed_key) != LUA_TNIL;
    lua_pop(L, 1);
    if (!was && !allowed) return;
    lua_pushboolean(L, allowed);
    lua_rawsetp(L, LUA_REGISTRYINDEX, &allowed_key);
}

static int push_raw_field(lua_State *L, int table, const char *key) {
    lua_pushstring(L, key);
    return lua_rawget(L, table);
}

// A script can make a table named `io`, but not the file handles in the real one.
static bool has_io(lua_State *L) {
    static const char *const handles[] = {"stdin", "stdout", "stderr"};
    lua_pushglobaltable(L);
    int io = lua_gettop(L) + 1;
    if (push_raw_field(L, io - 1, LUA_IOLIBNAME) != LUA_TTABLE || push_raw_field(L, io, "open") != LUA_TFUNCTION)
        return false;
    for (size_t i = 0; i < sizeof handles / sizeof *handles; i++) {
        push_raw_field(L, io, handles[i]);
        if (luaL_testudata(L, -1, LUA_FILEHANDLE)) return true;
    }
    return false;
}

bool tl_files_allowed(lua_State *L) {
    int top = lua_gettop(L);
    luaL_checkstack(L, 10, NULL);
    lua_rawgetp(L, LUA_REGISTRYINDEX, &allowed_key);
    bool allowed = lua_toboolean(L, -1) || has_io(L);
    lua_settop(L, top);
    return allowed;
}

void tl_check_files(lua_State *L, const char *call) {
    if (!tl_files_allowed(L))
        tl_raise(L,
                 "world:%s cannot use files: this Lua state has no `io` library, and its host has not set allow_files",
                 call);
}
