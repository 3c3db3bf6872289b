// The way in to lua/scripts.lua: the world's methods on scripts, and the `require` that tracks modules.
#include "reload/script.h"
#include "state/host.h"
#include "state/message.h"

#include <string.h>

static const char require_key = 0;

static void push_scripts(lua_State *L, tl_world *world) {
    tl_push_slot(L, world, TL_SCRIPTS);
    if (!lua_isnil(L, -1)) return;
    lua_pop(L, 1);
    tl_script_push_module(L, "scripts");
    lua_getfield(L, -1, "new");
    lua_remove(L, -2);
    tl_push_slot(L, world, TL_SELF);
    lua_call(L, 1, 1);
    lua_pushvalue(L, -1);
    tl_set_slot(L, world, TL_SCRIPTS);
}

void tl_script_call(lua_State *L, tl_world *world, const char *method, int arguments, int results) {
    luaL_checkstack(L, 4, NULL);
    push_scripts(L, world);
    lua_getfield(L, -1, method);
    lua_insert(L, -2);
    lua_rotate(L, -arguments - 2, 2);
    lua_call(L, arguments + 1, results);
}

// Pushes the path of the nearest Lua function's file, or nil.
static void push_caller(lua_State *L) {
    lua_Debug frame;
    for (int level = 1; lua_getstack(L, level, &frame) && lua_getinfo(L, "S", &frame); level++) {
        if (strcmp(frame.what, "C") == 0) continue;
        lua_pushstring(L, frame.source[0] == '@' ? frame.source + 1 : NULL);
        return;
    }
    lua_pushnil(L);
}

// The open world that has scripts and on whose behalf code is running, or NULL.
static tl_world *scripted_world(lua_State *L) {
    const tl_module *module = tl_module_get(L);
    tl_world *world = module->running ? module->running : module->host;
    if (!world || !world->core) return NULL;
    tl_push_slot(L, world, TL_SCRIPTS);
    bool scripted = !lua_isnil(L, -1);
    lua_pop(L, 1);
    return scripted ? world : NULL;
}

// Its upvalue is the `require` it stands in for, which is nil in a state with no package library.
static int tracking_require(lua_State *L) {
    const char *name = luaL_checkstring(L, 1);
    lua_settop(L, 1);
    lua_getfield(L, LUA_REGISTRYINDEX, LUA_LOADED_TABLE);
    tl_world *world = scripted_world(L);
    if (world) {
        lua_pushstring(L, name);
        push_caller(L);
        tl_script_call(L, world, "require", 2, 1);
        if (!lua_isnil(L, -1)) {
            lua_getfield(L, 2, name);
            lua_insert(L, -2);
            return 2;
        }
    }
    if (lua_isnil(L, lua_upvalueindex(1))) {
        if (lua_getfield(L, 2, name) == LUA_TNIL) tl_raise(L, "module '%s' not found", name);
        return 1;
    }
    lua_settop(L, 1);
    lua_pushvalue(L, lua_upvalueindex(1));
    lua_insert(L, 1);
    lua_call(L, 1, LUA_MULTRET);
    return lua_gettop(L);
}

// A script that has wrapped ours in a Lua function keeps that. If Lua's own has been put back, it is wrapped again.
static void install_require(lua_State *L) {
    int top = lua_gettop(L);
    bool first = lua_rawgetp(L, LUA_REGISTRYINDEX, &require_key) == LUA_TNIL;
    lua_pushglobaltable(L);
    lua_pushliteral(L, "require");
    lua_pushvalue(L, -1);
    lua_rawget(L, -3);
    lua_CFunction present = lua_tocfunction(L, -1);
    if (present != tracking_require && (first || present)) {
        lua_pushcclosure(L, tracking_require, 1);
        lua_rawset(L, -3);
        lua_pushboolean(L, true);
        lua_rawsetp(L, LUA_REGISTRYINDEX, &require_key);
    }
    lua_settop(L, top);
}

static tl_world *check_idle_world(lua_State *L, const char *method) {
    tl_world *world = tl_check_world(L, 1);
    if (tl_world_is_busy(world)) {
        tl_raise(L, "%s cannot be called inside a system, an observer or each", method);
    }
    return world;
}

int tl_script_load(lua_State *L, bool by_host) {
    tl_world *world = check_idle_world(L, "load_script");
    lua_settop(L, 2);
    tl_script_push_path(L, 2);
    if (!by_host) {
        lua_pushvalue(L, -1);
        tl_script_call(L, world, "is_provided", 1, 1);
        if (!lua_toboolean(L, -1)) tl_check_files(L, "load_script");
        lua_pop(L, 1);
    }
    install_require(L);
    tl_script_call(L, world, "load", 1, 1);
    if (lua_isnil(L, -1)) return 0;
    // A script's own error already says where it is. One about the file needs the caller's line.
    if (lua_isstring(L, -1) && strncmp(lua_tostring(L, -1), "cannot ", strlen("cannot ")) == 0) {
        tl_raise(L, "%s", lua_tostring(L, -1));
    }
    return lua_error(L);
}

int tl_world_load_script(lua_State *L) { return tl_script_load(L, false); }

int tl_world_unload_script(lua_State *L) {
    tl_world *world = check_idle_world(L, "unload_script");
    lua_settop(L, 2);
    tl_script_push_path(L, 2);
    tl_script_call(L, world, "unload", 1, 2);
    if (!lua_isnil(L, -1)) tl_raise_message(L);
    lua_pop(L, 1);
    return 1;
}

void tl_script_note_late(lua_State *L, tl_world *world, bool gone) {
    if (!world->core || lua_isnil(world->keeper, TL_SCRIPTS)) {
        lua_pop(L, 1);
        return;
    }
    if (!gone) push_caller(L);
    tl_script_call(L, world, "note_late", gone ? 1 : 2, 0);
}

#ifdef TIDE_JSON
// A host shows the error of a broken scene until it hears of a reload.
static void report_mended_scenes(const tide_world *core, tide_status status, size_t files) {
    tide_lua *host = tide_attached(core, &tl_host_key);
    if (!host || (status == TIDE_OK && !files)) return;
    bool mended = host->scenes_failed && status == TIDE_OK;
    host->scenes_failed = status != TIDE_OK;
    if (mended) tl_host_report(core, TIDE_LUA_RELOADED, "reloaded the scenes and prefabs");
}
#endif

int tl_world_reload_scripts(lua_State *L) {
    tl_world *world = check_idle_world(L, "reload_scripts");
    if (world->loading) tl_raise(L, "reload_scripts cannot be called while a script is loading");
    lua_settop(L, 1);
    tl_script_call(L, world, "reload", 0, LUA_MULTRET);
    if (lua_gettop(L) > 2) return 2;
    // Scripts come first, since an edited prefab may need a type that one of them has just declared.
    size_t files = 0;
    tide_status status = TIDE_OK;
#ifdef TIDE_JSON
    tide_world *core = tl_core(L, world);
    lua_State *outer = tl_enter(world, L);
    status = tide_reload_scenes(core, &files);
    tl_leave(world, outer);
    report_mended_scenes(core, status, files);
#endif
    if (status == TIDE_OK) {
        lua_pushinteger(L, lua_tointeger(L, 2) + (lua_Integer)files);
        return 1;
    }
    lua_pushnil(L);
    lua_pushstring(L, tide_error(tl_core(L, world)));
    return 2;
}

int tl_world_state(lua_State *L) {
    tl_world *world = tl_check_world(L, 1);
    if (lua_type(L, 2) != LUA_TSTRING) tl_raise(L, "a state's name must be a string, not %s", luaL_typename(L, 2));
    lua_settop(L, 2);
    tl_script_call(L, world, "state", 1, 1);
    return 1;
}
