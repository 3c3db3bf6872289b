// A world's life in Lua, from either side's opening to either side's closing.
#include <stdlib.h>
#include <string.h>

#include "access/access.h"
#include "api/api.h"
#include "private/direct.h"
#include "reload/script.h"
#include "state/object.h"
#include "state/table.h"
#include "value/box.h"

// Their addresses are keys in the registry.
static const char default_key = 0, host_pool_key = 0;

// Observers that follow restores hear of the end while they are still there.
static void end_world(lua_State *L, tl_world *world) {
    if (world->core && !world->hosted) {
        lua_State *outer = tl_enter(world, L);
        world->ending = true;
        tide_world_end(world->core);
        tl_leave(world, outer);
    }
    tl_world_close(world);
}

int tl_world_close_method(lua_State *L) {
    tl_world *world = tl_test(L, 1, &tl_world_class);
    if (!world) tl_raise_not_world(L, 1);
    if (!world->core) return 0;
    if (world->hosted) tl_raise(L, "this world is the host's, and cannot be closed from Lua");
    if (world->loading) tl_raise(L, "world:close cannot be called while a script is loading");
    tl_check_idle(L, world, "close");
    if (world->deferred_calls) tl_raise(L, "world:close cannot be called inside a deferred call");
    end_world(L, world);
    return 0;
}

int tl_world_collect(lua_State *L) {
    tl_world *world = tl_test(L, 1, &tl_world_class);
    if (!world) return 0;
    // Another finalizer has brought it back and it is in use, so it waits for the next collection.
    if (world->core && (tl_world_is_busy(world) || world->calls || world->loading) && lua_getmetatable(L, 1))
        lua_setmetatable(L, 1);
    else
        end_world(L, world);
    return 0;
}

static void push_pool(lua_State *L, bool hosted) {
    // The host may keep snapshots or entities after Lua has let go of its world, so their values need a lasting store.
    if (hosted && lua_rawgetp(L, LUA_REGISTRYINDEX, &host_pool_key) != LUA_TNIL) return;
    if (hosted) lua_pop(L, 1);
    tl_pool_push(L);
    if (!hosted) return;
    lua_pushvalue(L, -1);
    lua_rawsetp(L, LUA_REGISTRYINDEX, &host_pool_key);
}

static void push_slot_value(lua_State *L, tl_slot slot, int world, int pool) {
    switch (slot) {
    case TL_SELF: lua_pushvalue(L, world); break;
    case TL_REF_METATABLE: tl_ref_metatable_push(L, world); break;
    case TL_PARTS:
    case TL_SYSTEMS: tl_push_weak_table(L); break;
    case TL_PAIRS_NAME: lua_pushliteral(L, "__pairs"); break;
    case TL_ON_ERROR:
    case TL_SCRIPTS: lua_pushnil(L); break;
    default: lua_newtable(L);
    }
    if (slot != TL_BOX_POOLS) return;
    lua_pushvalue(L, pool);
    lua_rawseti(L, -2, 1);
}

// Pushes a world that is closed until tl_world_open.
static tl_world *push_world(lua_State *L, bool hosted) {
    tl_need_stack(L, 0);
    tl_module *module = tl_module_get(L);
    push_pool(L, hosted); // first, so that it is finalized after the world
    int pool = lua_gettop(L);
    tl_world *world = tl_owner_push(L, &tl_world_class, sizeof *world, 1);
    const char *compile = getenv("TIDE_COMPILE");
    world->types_version = world->state_version = &tl_closed_version;
    world->L = module->main;
    world->module = module;
    world->hosted = hosted;
    world->compile = !compile || strcmp(compile, "0") != 0;
    world->blocks = !compile || strcmp(compile, "general") != 0;
    world->pool = tl_pool_of(L, pool);
    world->keeper = lua_newthread(L);
    lua_setiuservalue(L, -2, 1);
    if (!lua_checkstack(world->keeper, TL_SLOT_COUNT + 8)) tl_raise_no_memory(L);
    for (int slot = TL_SELF; slot <= TL_SLOT_COUNT; slot++) {
        push_slot_value(L, (tl_slot)slot, pool + 1, pool);
        lua_xmove(L, world->keeper, 1);
    }
    lua_remove(L, pool);
    return world;
}

tl_world *tl_host_world_push(lua_State *L, tide_world *core) {
    tl_world *world = push_world(L, true);
    tl_world_open_hosted(L, world, core);
    return world;
}

int tl_ecs_new_world(lua_State *L) {
    static const char *const keys[] = {"threads", "compile", NULL};
    char error[256] = "not enough memory";
    tide_world_desc desc = {.error = error, .error_size = sizeof error};
    lua_settop(L, 1);
    tl_world *world = push_world(L, false);
    if (!lua_isnil(L, 1)) {
        tl_take_options(L, 1, "the table of options", keys, 0);
        if (tl_option(L, 1, "compile")) world->compile = tl_check_boolean(L, -1, "the option `compile`");
        lua_Integer threads = tl_option(L, 1, "threads") ? tl_check_integer(L, -1, "the option `threads`") : 1;
        if (threads < 1 || threads > TIDE_MAX_THREADS)
            tl_raise(L, "the option `threads` must be from 1 to %d, not %lld", TIDE_MAX_THREADS, (long long)threads);
        desc.threads = (unsigned)threads;
    }
    tide_world *core = tide_world_new(&desc);
    if (!core) tl_raise(L, "%s", error);
    tl_world_open(world, core);
    lua_settop(L, 2);
    tl_report_memory(L, tide_memory(core, 0));
    return 1;
}

int tl_ecs_world(lua_State *L) {
    const tl_module *module = tl_module_get(L);
    tl_world *world = module->running ? module->running : module->host;
    if (world) {
        if (world->loading) tl_script_note_world(L, world);
        tl_push_slot(L, world, TL_SELF);
        return 1;
    }
    lua_rawgetp(L, LUA_REGISTRYINDEX, &default_key);
    world = lua_touserdata(L, -1);
    if (world && world->core) return 1;
    lua_settop(L, 0);
    tl_ecs_new_world(L);
    lua_pushvalue(L, -1);
    lua_rawsetp(L, LUA_REGISTRYINDEX, &default_key);
    return 1;
}
