// The `ecs` table, and what a Lua state needs once: the metatables, and the list of all that must end with it.
#include <string.h>
#include <tide/lua.h>

#include "access/access.h"
#include "api/api.h"
#include "function/function.h"
#include "general/general.h"
#include "query/query.h"
#include "reload/script.h"
#include "state/object.h"
#include "type/type.h"
#include "value/box.h"
#include "value/read.h"

#if LUA_VERSION_NUM != 504 && LUA_VERSION_NUM != 505
#error "Tide needs Lua 5.4 or 5.5, whose bytecode it compiles"
#endif
_Static_assert(sizeof(lua_Integer) == 8 && LUA_FLOAT_TYPE == LUA_FLOAT_DOUBLE,
               "Tide needs a Lua with 64-bit integers and double floats; it cannot be built with LUA_32BITS");

static const luaL_Reg functions[] = {
    {"world", tl_ecs_world},       {"new_world", tl_ecs_new_world},
    {"array", tl_ecs_array},       {"list", tl_ecs_list},
    {"map", tl_ecs_map},           {"set", tl_ecs_set},
    {"readonly", tl_ecs_readonly}, {"optional", tl_ecs_optional},
    {"via", tl_ecs_via},           {"copy", tl_ecs_copy},
    {"equal", tl_ecs_equal},       {"typeof", tl_ecs_typeof},
    {"case", tl_ecs_case},         {NULL, NULL},
};

static const luaL_Reg script_methods[] = {
    {"load_script", tl_world_load_script},
    {"unload_script", tl_world_unload_script},
    {"reload_scripts", tl_world_reload_scripts},
    {"state", tl_world_state},
    {"host", tl_world_host},
    {NULL, NULL},
};

static const luaL_Reg *const methods[] = {
    tl_phase_methods,    tl_timer_methods,    tl_entity_methods,  tl_resource_methods, tl_world_methods,
    tl_tree_methods,     tl_relation_methods, tl_declare_methods, tl_query_methods,    tl_system_methods,
    tl_observer_methods, tl_save_methods,     tl_scene_methods,   script_methods,      NULL,
};

static int close_module(lua_State *L) {
    tl_module *module = lua_touserdata(L, 1);
    module->closed = true;
    while (module->owners) tl_release(module->owners);
    return 0;
}

static void register_classes(lua_State *L) {
    static const luaL_Reg metamethods[] = {
        {"__gc", tl_world_collect}, {"__close", tl_world_close_method}, {NULL, NULL}};
    tl_class_register(L, &tl_world_class, metamethods, NULL);
    lua_rawgetp(L, LUA_REGISTRYINDEX, &tl_world_class);
    lua_createtable(L, 0, 256); // roomy, so that few names share a slot
    for (const luaL_Reg *const *list = methods; *list; list++) luaL_setfuncs(L, *list, 0);
    lua_setfield(L, -2, "__index");
    lua_pop(L, 1);

    tl_class_register(L, &tl_buffer_class, NULL, NULL);
    tl_class_register(L, &tl_pool_class, NULL, NULL);
    tl_types_open(L);
    tl_queries_open(L);
    tl_systems_open(L);
    tl_phases_open(L);
    tl_observers_open(L);
    tl_saves_open(L);
    tl_scenes_open(L);
    tl_vectors_open(L);
}

tl_module *tl_module_open(lua_State *L) {
    tl_module *module = tl_module_get(L);
    if (module) return module;

    luaL_checkstack(L, LUA_MINSTACK, NULL);
    register_classes(L);
    module = lua_newuserdatauv(L, sizeof *module, 0);
    lua_rawgeti(L, LUA_REGISTRYINDEX, LUA_RIDX_MAINTHREAD);
    *module = (tl_module){.main = lua_tothread(L, -1),
                          .functions = functions,
                          .world_methods = methods,
                          .query_methods = tl_query_object_methods,
                          .push_compiled_line = tlg_push_line};
    lua_pop(L, 1);
    lua_createtable(L, 0, 1);
    lua_pushcfunction(L, close_module);
    lua_setfield(L, -2, "__gc");
    lua_setmetatable(L, -2);
    lua_rawsetp(L, LUA_REGISTRYINDEX, &tl_module_key);
    return module;
}

int luaopen_ecs(lua_State *state) {
    // This comes first, as even the index of the registry differs between versions of Lua.
    luaL_checkversion(state);
    tl_module_open(state);
    luaL_newlib(state, functions);
    tl_vectors_export(state);
    tl_child_of_push(state);
    lua_setfield(state, -2, "ChildOf");
    lua_pushliteral(state, TIDE_VERSION);
    lua_setfield(state, -2, "version");
    return 1;
}
