// The methods of a world and the functions of the module, a list from each file, for module.c to put together.
#ifndef TL_API_H
#define TL_API_H

#include "ref/ref.h"

extern const luaL_Reg tl_declare_methods[], tl_entity_methods[], tl_resource_methods[], tl_tree_methods[],
    tl_relation_methods[], tl_query_methods[], tl_system_methods[], tl_observer_methods[], tl_save_methods[],
    tl_scene_methods[], tl_world_methods[], tl_query_object_methods[];

extern const luaL_Reg tl_phase_methods[], tl_timer_methods[];

// Each registers the metatables of its file.
void tl_phases_open(lua_State *L);
void tl_queries_open(lua_State *L);
void tl_systems_open(lua_State *L);
void tl_observers_open(lua_State *L);
void tl_saves_open(lua_State *L);
void tl_scenes_open(lua_State *L);

// The first runs lua/vector.lua. The second adds the vector types and `math` to the table on top of the stack.
void tl_vectors_open(lua_State *L);
void tl_vectors_export(lua_State *L);

// world:methods.
int tl_world_give_methods(lua_State *L);

// Raises if the struct that is about to be declared has a method with the name of one of its fields.
void tl_check_not_methods(lua_State *L, tl_world *world, const tide_type_desc *desc);

// Pushes ecs.ChildOf, which is one value in each Lua state.
void tl_child_of_push(lua_State *L);

int tl_ecs_world(lua_State *L);
int tl_ecs_new_world(lua_State *L);

// The __gc and __close of worlds.
int tl_world_collect(lua_State *L);
int tl_world_close_method(lua_State *L);

// Declares a struct from the arguments `world, name, fields, attributes`, and pushes its handle.
int tl_declare_struct(lua_State *L);

// Reads a table of options, or nil, whose one key is `unknown`.
bool tl_skips_unknown(lua_State *L, int index);

// A call that carries on after an observer's error keeps the first message at the stack index `first`, nil until then.
void tl_keep_failure(lua_State *L, const tl_world *world, tide_status status, int first);
void tl_raise_kept(lua_State *L, int first);

// Calls a method's body that makes several calls into the core, so that what observers defer waits for its end.
int tl_call_as_one(lua_State *L, tl_world *world, lua_CFunction body);

// Pushes a list of the entities, which Lua must keep.
void tl_entities_push(lua_State *L, const tide_entity *entities, size_t count);

// The state's module, which is created on first use. May raise.
tl_module *tl_module_open(lua_State *L);

// Pushes `core` as the state's host world, which the registry then holds. Raises if the state has one, or `core`
// is some state's already.
tl_world *tl_host_world_push(lua_State *L, tide_world *core);

// The entity that a method of the world is to act on, which is its first argument and cannot be nil.
tide_entity tl_check_subject(lua_State *L, const char *action);

#endif
