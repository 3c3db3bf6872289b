// Runs a Lua script with the module built in, for a platform that loads no modules: `interpreter SCRIPT [arguments]`.
#include <lauxlib.h>
#include <lua.h>
#include <lualib.h>
#include <stdio.h>
#include <stdlib.h>
#include <tide/lua.h>

#ifdef __EMSCRIPTEN__
#include <emscripten.h>

// Emscripten's clock() counts whole milliseconds, which is too coarse to time a frame.
static int fine_clock(lua_State *L) {
    lua_pushnumber(L, emscripten_get_now() / 1000);
    return 1;
}
#endif

static int add_traceback(lua_State *L) {
    luaL_traceback(L, L, luaL_tolstring(L, 1, NULL), 1);
    return 1;
}

int main(int argc, char **argv) {
    lua_State *L = argc > 1 ? luaL_newstate() : NULL;
    if (!L) return 2;
    luaL_openlibs(L);
#ifdef __EMSCRIPTEN__
    lua_getglobal(L, "os");
    lua_pushcfunction(L, fine_clock);
    lua_setfield(L, -2, "clock");
#endif
    luaL_getsubtable(L, LUA_REGISTRYINDEX, LUA_PRELOAD_TABLE);
    lua_pushcfunction(L, luaopen_ecs);
    lua_setfield(L, -2, "ecs");
    lua_newtable(L);
    for (int i = 0; i < argc; i++) {
        lua_pushstring(L, argv[i]);
        lua_rawseti(L, -2, i - 1);
    }
    lua_setglobal(L, "arg");
#if LUA_VERSION_NUM == 504
    lua_gc(L, LUA_GCGEN, 0, 0); // as in the stock interpreter
#endif

    lua_pushcfunction(L, add_traceback);
    const char *first = getenv("LUA_INIT"); // only as @FILE
    int handler = lua_gettop(L), status = first && first[0] == '@' ? luaL_dofile(L, first + 1) : LUA_OK;
    if (status == LUA_OK) status = luaL_loadfile(L, argv[1]);
    for (int i = 2; status == LUA_OK && i < argc; i++) lua_pushstring(L, argv[i]);
    if (status == LUA_OK) status = lua_pcall(L, argc - 2, 0, handler);
    if (status != LUA_OK) fprintf(stderr, "%s\n", lua_tostring(L, -1));
    lua_close(L);
    return status != LUA_OK;
}
