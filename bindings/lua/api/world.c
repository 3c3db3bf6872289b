// A world's life in Lua, from either side's opening to either side's closing.
#include <stdlib.h>
#include <string.h>

#include "access/access.h"
#include "api/api.h"
#include "value/box.h"
#include "state/object.h"
#include "ref/part.h"
#include "reload/script.h"
#include "state/table.h"

// Their addresses are keys: in the registry, and for the first in a host's world too.
static const char host_key = 0, default_key = 0, host_store_key = 0;

static const uint64_t closed_version = TL_CLOSED;

// Leaves the core's world without a trace of Lua, and `world` closed.
static void part_from_core(tl_world *world) {
    lua_State *keeper = world->keeper;
    while (world->owners) tl_release(world->owners);
    lua_pushnil(keeper);
    tl_set_on_error(keeper, world);
    world->core = NULL;
    world->types_version = world->state_version = &closed_version;
    // The metatable stays, since a reference that is being made needs it.
    static const tl_slot dropped[] = {TL_ANCHORS, TL_RUNNERS, TL_META, TL_ANY_STORES};
    for (size_t i = 0; i < sizeof dropped / sizeof *dropped; i++) lua_copy(keeper, TL_ON_ERROR, (int)dropped[i]);
    if (world->module->host != world) return;
    world->module->host = NULL;
    lua_pushnil(keeper);
    lua_rawsetp(keeper, LUA_REGISTRYINDEX, &host_key);
}

static void release_world(void *owner) {
    tl_world *world = owner;
    tide_world *core = world->core;
    if (!core) return;
    part_from_core(world);
    if (world->hosted)
        tide_attach(core, &host_key, NULL, NULL);
    else
        tide_world_free(core);
}

const tl_class tl_world_class = {"world", release_world};

void tl_world_close(tl_world *world) { tl_release(&world->owner); }

// The host is freeing its world.
static void on_host_free(void *data) {
    tl_world *world = data;
    world->ending = true;
    tl_disown(&world->owner);
    part_from_core(world);
}

static bool is_busy(const tl_world *world) { return world->calls || tide_busy(world->core); }

void tl_check_idle(lua_State *L, const tl_world *world, const char *call) {
    tl_core(L, world);
    if (is_busy(world)) tl_raise(L, "world:%s cannot be called inside a system, an observer or each", call);
}

int tl_world_close_method(lua_State *L) {
    tl_world *world = tl_test(L, 1, &tl_world_class);
    if (!world) tl_raise_not_world(L, 1);
    if (!world->core) return 0;
    if (world->hosted) tl_raise(L, "this world is the host's, and cannot be closed from Lua");
    if (world->loading) tl_raise(L, "world:close cannot be called while a script is loading");
    tl_check_idle(L, world, "close");
    tl_world_close(world);
    return 0;
}

int tl_world_collect(lua_State *L) {
    tl_world *world = tl_test(L, 1, &tl_world_class);
    if (!world) return 0;
    // Another finalizer has brought it back and it is in use, so it waits for the next collection.
    if (world->core && (is_busy(world) || world->loading) && lua_getmetatable(L, 1))
        lua_setmetatable(L, 1);
    else
        tl_world_close(world);
    return 0;
}

static void push_store(lua_State *L, bool hosted) {
    // The host may keep snapshots or entities after Lua has let go of its world, so their values need a lasting store.
    if (hosted && lua_rawgetp(L, LUA_REGISTRYINDEX, &host_store_key) != LUA_TNIL) return;
    if (hosted) lua_pop(L, 1);
    tl_store_push(L);
    if (!hosted) return;
    lua_pushvalue(L, -1);
    lua_rawsetp(L, LUA_REGISTRYINDEX, &host_store_key);
}

static void push_slot_value(lua_State *L, tl_slot slot, int world, int store) {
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
    if (slot != TL_ANY_STORES) return;
    lua_pushvalue(L, store);
    lua_rawseti(L, -2, 1);
}

// Pushes a world that is closed until open_world.
static tl_world *push_world(lua_State *L, bool hosted) {
    tl_need_stack(L, 0);
    tl_module *module = tl_module_get(L);
    push_store(L, hosted); // first, so that it is finalized after the world
    int store = lua_gettop(L);
    tl_world *world = tl_owner_push(L, &tl_world_class, sizeof *world, 1);
    const char *compile = getenv("TIDE_COMPILE");
    world->types_version = world->state_version = &closed_version;
    world->L = module->main;
    world->module = module;
    world->hosted = hosted;
    world->compile = !compile || strcmp(compile, "0") != 0;
    world->blocks = !compile || strcmp(compile, "general") != 0;
    world->store = tl_store_of(L, store);
    world->keeper = lua_newthread(L);
    lua_setiuservalue(L, -2, 1);
    if (!lua_checkstack(world->keeper, TL_SLOT_COUNT + 8)) tl_raise_no_memory(L);
    for (int slot = TL_SELF; slot <= TL_SLOT_COUNT; slot++) {
        push_slot_value(L, (tl_slot)slot, store + 1, store);
        lua_xmove(L, world->keeper, 1);
    }
    lua_remove(L, store);
    return world;
}

static void open_world(tl_world *world, tide_world *core) {
    world->core = core;
    world->types_version = tide_types_version(core);
    world->state_version = tide_state_version(core);
}

tl_world *tl_host_world_push(lua_State *L, tide_world *core) {
    tl_world *world = push_world(L, true);
    if (world->module->host) tl_raise(L, "this Lua state has a host's world already");
    if (tide_attached(core, &host_key)) tl_raise(L, "this world is in a Lua state already");
    lua_pushvalue(L, -1);
    lua_rawsetp(L, LUA_REGISTRYINDEX, &host_key);
    if (tide_attach(core, &host_key, world, on_host_free) != TIDE_OK) tl_raise(L, "%s", tide_error(core));
    open_world(world, core);
    world->module->host = world;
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
    open_world(world, core);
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

void tl_checkpoint_push(lua_State *L, tl_world *world) {
    lua_createtable(L, 3, 0);
    tl_core(L, world);
    tl_push_slot(L, world, TL_ON_ERROR);
    lua_rawseti(L, -2, 1);
    tl_push_slot(L, world, TL_META);
    tl_push_pairs(L, -1);
    lua_rawseti(L, -3, 2);
    lua_pop(L, 1);
    lua_pushinteger(L, (lua_Integer)tl_epoch(world));
    lua_rawseti(L, -2, 3);
    if (!world->loading) tl_parts_checkpoint(world);
}

void tl_checkpoint_restore(lua_State *L, tl_world *world, int checkpoint) {
    if (!world->core) return;
    lua_rawgeti(L, checkpoint, 1);
    tl_set_on_error(L, world);
    lua_rawgeti(L, checkpoint, 2);
    tl_set_slot(L, world, TL_META);
    lua_rawgeti(L, checkpoint, 3);
    world->undone = *world->state_version - (uint64_t)lua_tointeger(L, -1);
    lua_pop(L, 1);
    tl_parts_rollback(L, world);
}
