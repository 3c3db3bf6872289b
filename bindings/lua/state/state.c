// Finding the module and its functions, and connecting a tl_world to the core's world and disconnecting it again.
#include <string.h>

#include "lua_files.h"
#include "state/handle.h"
#include "state/host.h"

const char tl_module_key = 0;

// Its address is the key of the host's tl_world, both in the registry and in the core's attachments.
static const char hosted_key = 0;

tl_module *tl_module_get(lua_State *L) {
    lua_rawgetp(L, LUA_REGISTRYINDEX, &tl_module_key);
    tl_module *module = lua_touserdata(L, -1);
    lua_pop(L, 1);
    return module;
}

lua_CFunction tl_function_named(const luaL_Reg *list, const char *name) {
    while (list->name && strcmp(list->name, name) != 0) list++;
    return list->func;
}

lua_CFunction tl_world_method(const tl_module *module, const char *name) {
    lua_CFunction found = NULL;
    for (const luaL_Reg *const *list = module->world_methods; *list && !found; list++)
        found = tl_function_named(*list, name);
    return found;
}

const char *tl_own_source(const char *name) {
    const struct lua_files_file *file = lua_files;
    while (file->name && strcmp(file->name, name) != 0) file++;
    return file->data;
}

void tl_push_inlined_chunk(lua_State *L, const char *name) {
    const char *source = tl_own_source(name);
    if (luaL_loadbufferx(L, source, strlen(source), "=", "t") != LUA_OK) lua_error(L);
}

const uint64_t tl_closed_version = TL_CLOSED;

// Leaves the core's world without a trace of Lua, and `world` closed.
static void detach_from_core(tl_world *world) {
    lua_State *keeper = world->keeper;
    while (world->owners) tl_release(world->owners);
    if (!lua_isnil(keeper, TL_ON_ERROR)) tl_host_take_errors(world->core);
    lua_pushnil(keeper);
    lua_replace(keeper, TL_ON_ERROR);
    world->core = NULL;
    world->types_version = world->state_version = &tl_closed_version;
    // The metatable stays, since a reference that is being made needs it.
    static const tl_slot dropped[] = {TL_ANCHORS, TL_RUNNERS, TL_META, TL_BOX_POOLS};
    for (size_t i = 0; i < sizeof dropped / sizeof *dropped; i++) lua_copy(keeper, TL_ON_ERROR, (int)dropped[i]);
    if (world->module->host != world) return;
    world->module->host = NULL;
    lua_pushnil(keeper);
    lua_rawsetp(keeper, LUA_REGISTRYINDEX, &hosted_key);
}

static void release_world(void *owner) {
    tl_world *world = owner;
    tide_world *core = world->core;
    if (!core) return;
    detach_from_core(world);
    if (world->hosted)
        tide_attach(core, &hosted_key, NULL, NULL);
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
    detach_from_core(world);
}

void tl_check_idle(lua_State *L, const tl_world *world, const char *call) {
    tl_core(L, world);
    if (tl_world_is_busy(world)) tl_raise(L, "world:%s cannot be called inside a system, an observer or each", call);
}

void tl_world_open(tl_world *world, tide_world *core) {
    world->core = core;
    world->types_version = tide_types_version(core);
    world->state_version = tide_state_version(core);
}

void tl_world_open_hosted(lua_State *L, tl_world *world, tide_world *core) {
    if (world->module->host) tl_raise(L, "this Lua state has a host's world already");
    if (tide_attached(core, &hosted_key)) tl_raise(L, "this world is in a Lua state already");
    lua_pushvalue(L, -1);
    lua_rawsetp(L, LUA_REGISTRYINDEX, &hosted_key);
    if (tide_attach(core, &hosted_key, world, on_host_free) != TIDE_OK) tl_raise(L, "%s", tide_error(core));
    tl_world_open(world, core);
    world->module->host = world;
}
