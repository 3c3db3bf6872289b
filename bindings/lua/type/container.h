// ecs.array, ecs.list, ecs.map and ecs.set. They describe a type without naming a world, which declares it when a
// field first uses it.
#ifndef TL_CONTAINER_H
#define TL_CONTAINER_H

#include "state/message.h"

extern const tl_class tl_container_class;

// Registers the metatables of containers and of handles, which compare equal when they are the same type.
void tl_types_open(lua_State *L);

int tl_ecs_array(lua_State *L);
int tl_ecs_list(lua_State *L);
int tl_ecs_map(lua_State *L);
int tl_ecs_set(lua_State *L);

// The type that the name, handle or container at `index` stands for, which is declared if need be.
tide_type_id tl_resolve_type(lua_State *L, tl_world *world, int index, const tl_trail *trail);

#endif
