// tide/lua.h: ties a host's world to a Lua state.
//
// A tide_lua outlives both, so it is on the C library's heap. Each tells it when it goes: the world through
// tide_attach, and the state through the finalizer of a userdata, the link. All Lua calls here are protected.
#include "state/host.h"
#include "api/api.h"
#include "private/reloads.h"
#include "reload/script.h"

#include <lualib.h>
#include <stdio.h>
#include <stdlib.h>

enum { MESSAGE_SIZE = 4096 };

static const char link_key = 0;

// What a protected call is given.
typedef struct request {
    tide_lua *lua;
    const char *path, *text;
    size_t length;
    tide_bytes *out;
} request;

static void take_warning(void *world, const char *message) {
    tl_host_report((tide_world *)world, TIDE_LUA_WARNING, message);
}

static void world_freed(void *lua) { ((tide_lua *)lua)->world = NULL; }

static int state_closed(lua_State *L) {
    tide_lua *lua = *(tide_lua **)lua_touserdata(L, 1);
    if (lua) lua->L = NULL;
    return 0;
}

// Calls `body` with the request as its argument. An error becomes the world's.
static tide_status protect(lua_CFunction body, request *arguments) {
    tide_lua *lua = arguments->lua;
    lua_State *L = lua->L;
    int status = LUA_ERRMEM, top = lua_gettop(L);
    if (lua_checkstack(L, 2)) {
        lua_pushcfunction(L, body);
        lua_pushlightuserdata(L, arguments);
        lua->calls++;
        status = lua_pcall(L, 1, 0, 0);
        lua->calls--;
    }
    if (status != LUA_OK && lua->world) {
        bool said = lua_gettop(L) > top && lua_type(L, -1) == LUA_TSTRING;
        tide_fail(lua->world, "%s", said ? lua_tostring(L, -1) : "not enough memory");
    }
    lua_settop(L, top);
    return status == LUA_OK ? TIDE_OK : status == LUA_ERRMEM ? TIDE_NO_MEMORY : TIDE_INVALID;
}

static int bind_state(lua_State *L) {
    luaL_checkversion(L);
    tide_lua *lua = ((request *)lua_touserdata(L, 1))->lua;
    if (lua_rawgetp(L, LUA_REGISTRYINDEX, &link_key) != LUA_TNIL && *(tide_lua **)lua_touserdata(L, -1)) {
        return luaL_error(L, "this lua_State already has a tide_lua; free that first");
    }
    if (!lua->desc.state) luaL_openlibs(L);
    luaL_requiref(L, "ecs", luaopen_ecs, false);

    tide_lua **link = (tide_lua **)lua_newuserdatauv(L, sizeof(tide_lua *), 0);
    *link = NULL;
    lua_createtable(L, 0, 1);
    lua_pushcfunction(L, state_closed);
    lua_setfield(L, -2, "__gc");
    lua_setmetatable(L, -2);
    lua_rawsetp(L, LUA_REGISTRYINDEX, &link_key);
    *link = lua;
    lua->link = link;

    // The host may have given a coroutine, which can be collected before the state is closed.
    lua_State *main = tl_module_open(L)->main;
    tl_budget_set(L, lua->desc.budget);
    tl_files_allow(L, lua->desc.allow_files);
    lua->bound = tl_host_world_push(L, lua->world);
    lua->L = main;
    return 0;
}

static int unbind_state(lua_State *L) {
    tl_budget_set(L, 0);
    tl_files_allow(L, false);
    return 0;
}

static void release(tide_lua *lua) {
    if (lua->L && lua->world && lua->bound) tl_world_close(lua->bound);
    if (lua->L && !lua->desc.state) {
        lua_close(lua->L);
    } else if (lua->L && lua->link) {
        *lua->link = NULL;
        protect(unbind_state, &(request){.lua = lua});
    }
    if (lua->world) {
        if (lua->desc.report && lua->bound) {
            tide_on_error(lua->world, NULL, NULL);
            tide_on_warning(lua->world, NULL, NULL);
        }
        tide_attach(lua->world, &tl_host_key, NULL, NULL);
    }
    free(lua);
}

tide_lua *tide_lua_new(tide_world *world, const tide_lua_desc *desc) {
    if (!world) return NULL;
    if (tide_attached(world, &tl_host_key)) {
        tide_fail(world, "this world already has a tide_lua; free that first");
        return NULL;
    }
    if (desc && !(desc->budget >= 0)) {
        tide_fail(world, "the time budget must be zero or more seconds, not %g", desc->budget);
        return NULL;
    }
    tide_lua *lua = (tide_lua *)calloc(1, sizeof *lua);
    if (lua) {
        lua->world = world;
        if (desc) lua->desc = *desc;
        lua->L = lua->desc.state ? lua->desc.state : luaL_newstate();
    }
    if (!lua || !lua->L) {
        free(lua);
        tide_fail(world, "not enough memory for a Lua state");
        return NULL;
    }
    if (tide_attach(world, &tl_host_key, lua, world_freed) != TIDE_OK ||
        protect(bind_state, &(request){.lua = lua}) != TIDE_OK) {
        release(lua);
        return NULL;
    }
    if (lua->desc.report) {
        tide_on_warning(world, take_warning, world);
        tl_host_take_errors(world);
    }
    return lua;
}

static tide_status refuse(const tide_lua *lua, tide_status status, const char *call, const char *why) {
    if (lua && lua->world) tide_fail(lua->world, "%s: %s", call, why);
    return status;
}

tide_status tide_lua_free(tide_lua *lua) {
    if (!lua) return TIDE_OK;
    lua_Debug frame;
    bool in_own_state = lua->L && !lua->desc.state && lua_getstack(lua->L, 0, &frame);
    bool in_world = lua->world && (tide_busy(lua->world) || (lua->L && (lua->bound->loading || lua->bound->calls)));
    if (lua->calls > 0 || in_own_state || in_world) {
        return refuse(lua, TIDE_BUSY, "tide_lua_free", "not allowed inside a script or a callback");
    }
    release(lua);
    return TIDE_OK;
}

lua_State *tide_lua_state(const tide_lua *lua) { return lua ? lua->L : NULL; }

static tide_status check_open(const tide_lua *lua, const char *call) {
    return lua && lua->world && lua->L ? TIDE_OK : refuse(lua, TIDE_INVALID, call, "the lua_State has been closed");
}

static const char RELOAD_FAILED[] = "\nthe reload failed, and the last good version is still running";

// Runs a load or a reload, whose failure is news.
static tide_status run_scripts(const char *call, lua_CFunction body, request *arguments, bool reloads) {
    tide_lua *lua = arguments->lua;
    tide_status status = check_open(lua, call);
    if (status != TIDE_OK) return status;
    if (tide_busy(lua->world))
        return refuse(lua, TIDE_BUSY, call, "not allowed inside a system, an observer or a loop");
    status = protect(body, arguments);
    if (status == TIDE_OK || !lua->world) return status;
    // The callback may make calls that replace the world's message.
    char message[MESSAGE_SIZE], news[MESSAGE_SIZE + sizeof RELOAD_FAILED];
    snprintf(message, sizeof message, "%s", tide_error(lua->world));
    snprintf(news, sizeof news, "%s%s", message, reloads ? RELOAD_FAILED : "");
    tide_report_failed_reload(lua->world, reloads);
    tl_host_report(lua->world, TIDE_LUA_ERROR, news);
    if (!lua->world) return status;
    tide_report_failed_reload(lua->world, false);
    tide_fail(lua->world, "%s", message);
    return status;
}

static int call_load(lua_State *L) {
    const request *arguments = (const request *)lua_touserdata(L, 1);
    lua_pop(L, 1);
    tl_push_slot(L, arguments->lua->bound, TL_SELF);
    lua_pushstring(L, arguments->path);
    return tl_script_load(L, true);
}

tide_status tide_lua_load(tide_lua *lua, const char *path) {
    return run_scripts("tide_lua_load", call_load, &(request){.lua = lua, .path = path}, false);
}

static int call_reload(lua_State *L) {
    const request *arguments = (const request *)lua_touserdata(L, 1);
    lua_pop(L, 1);
    tl_push_slot(L, arguments->lua->bound, TL_SELF);
    return tl_world_reload_scripts(L) == 2 ? lua_error(L) : 0;
}

tide_status tide_lua_reload(tide_lua *lua) {
    return run_scripts("tide_lua_reload", call_reload, &(request){.lua = lua}, true);
}

static int call_provide(lua_State *L) {
    const request *arguments = (const request *)lua_touserdata(L, 1);
    tl_world *world = arguments->lua->bound;
    tl_push_slot(L, world, TL_SELF);
    lua_pushstring(L, arguments->path);
    tl_script_push_path(L, -1);
    if (arguments->text) lua_pushlstring(L, arguments->text, arguments->length);
    tl_script_call(L, world, "provide", arguments->text ? 2 : 1, 0);
    return 0;
}

tide_status tide_lua_provide(tide_lua *lua, const char *path, const char *text, size_t length) {
    tide_status status = check_open(lua, "tide_lua_provide");
    return status != TIDE_OK ? status : protect(call_provide, &(request){lua, path, text, length, NULL});
}

static int call_portability(lua_State *L) {
    const request *arguments = (const request *)lua_touserdata(L, 1);
    tl_script_call(L, arguments->lua->bound, "unportable", 0, 1);
    arguments->out->length = 0;
    if (!tide_bytes_append(arguments->out, lua_tostring(L, -1), lua_rawlen(L, -1))) tl_raise(L, "not enough memory");
    return 0;
}

tide_status tide_lua_portability(tide_lua *lua, tide_bytes *out) {
    tide_status status = check_open(lua, "tide_lua_portability");
    if (status == TIDE_OK && !out) status = refuse(lua, TIDE_INVALID, "tide_lua_portability", "`out` is NULL");
    return status != TIDE_OK ? status : protect(call_portability, &(request){.lua = lua, .out = out});
}
