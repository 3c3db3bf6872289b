// Reports to the host, and the permission to use files.
#include "state/host.h"

#include <lualib.h>

const char tl_host_key = 0;

bool tl_host_listens(const tide_world *core) {
    const tide_lua *lua = (const tide_lua *)tide_attached(core, &tl_host_key);
    return lua && lua->desc.report;
}

void tl_host_report(const tide_world *core, tide_lua_news news, const char *message) {
    tide_lua *lua = (tide_lua *)tide_attached(core, &tl_host_key);
    if (!lua || !lua->desc.report) return;
    lua->calls++;
    lua->desc.report(lua->desc.context, news, message);
    lua->calls--;
}

static tide_status take_error(void *context, tide_world *world, const char *message) {
    const tide_lua *lua = (const tide_lua *)context;
    // An observer that fails under a script's top level fails the load, whether or not the host listens.
    if (lua->L && lua->bound->loading) return tide_fail(world, "%s", message);
    tl_host_report(world, TIDE_LUA_ERROR, message);
    return TIDE_OK;
}

void tl_host_take_errors(tide_world *core) {
    tide_on_error(core, tl_host_listens(core) ? take_error : NULL, tide_attached(core, &tl_host_key));
}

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
