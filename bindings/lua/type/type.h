// ecs.array, ecs.list, ecs.map and ecs.set. They describe a type without naming a world, which declares it when a
// field first uses it.
#ifndef TL_TYPE_H
#define TL_TYPE_H

#include "state/message.h"

// Registers the metatables of containers and of handles, which compare equal when they are the same type.
void tl_types_open(lua_State *L);

int tl_ecs_array(lua_State *L);
int tl_ecs_list(lua_State *L);
int tl_ecs_map(lua_State *L);
int tl_ecs_set(lua_State *L);

// Pops a constructor and a table of properties, and pushes the type of the vectors of that size, which has both.
void tl_vector_type_push(lua_State *L, int size);

// The size of ecs.vec2, ecs.vec3 or ecs.quat at `index`; zero for any other value.
int tl_vector_type_size(lua_State *L, int index);

// The type that the name, handle or container at `index` stands for, which is declared if need be.
tide_type_id tl_resolve_type(lua_State *L, tl_world *world, int index, const tl_trail *trail);

// What a table of attributes may have, ended by NULL. All but the first, "default", are tl_attributes_read's.
extern const char *const tl_attribute_keys[];

// Those that a type takes.
extern const char *const tl_type_attribute_keys[];

// Reads a table from tl_take_options, which must be kept for the sake of its strings. Its `meta`, if any, is put in
// the table at `metas` under `name`.
void tl_attributes_read(lua_State *L, int index, const tl_trail *trail, tide_attributes *attributes, int metas,
                        const char *name);

// Pushes the attribute called `key`, or nil if it was not given. False, with nothing pushed, if there is none such.
bool tl_attribute_push(lua_State *L, const tide_attributes *attributes, const char *key);

// The __index of handles.
int tl_handle_index(lua_State *L);

#endif
