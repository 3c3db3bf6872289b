// What a script can do with a reference.
#ifndef TL_ACCESS_H
#define TL_ACCESS_H

#include "value/write.h"

// Pushes a new metatable for the references of the world at `index`.
void tl_ref_metatable_push(lua_State *L, int index);

// The reference that is the first argument, or raises.
const tl_ref *tl_check_ref(lua_State *L);

// Pushes ref[key] for the reference and the key at those absolute indices. False if a map has no such key or a variant
// another case.
bool tl_ref_get(lua_State *L, int index, int key);

// Pushes a plain copy of ref[key].
void tl_ref_get_copy(lua_State *L, const tl_ref *ref, int key);

// ref[key] = value, for any kind of reference.
void tl_ref_set(lua_State *L, const tl_ref *ref, int key, int value);

// Finds the child that the key names in the reference's place, or raises if it can name none.
void tl_child_find(lua_State *L, const tl_ref *ref, tl_location location, int key, tl_child *child);

// The same for a field or a case, but for its segment.
void tl_child_of_field(tl_location location, const tide_field *field, tl_child *child);

// Pushes the vector at `value`, which is owner[key]. `owner` is the reference at the absolute index `index`.
void tl_ref_push_vector(lua_State *L, int index, int key, const tide_type *type, const void *value);

// The same for an element of an array, a list or a map, whose vector is owned by the part for that element.
void tl_ref_push_element_vector(lua_State *L, const tl_ref *container, const tl_child *element);

// The C functions of lua/vector.lua.
extern const luaL_Reg tl_vector_functions[];

// The bit that the key names in flags, or raises.
int64_t tl_flag_find(lua_State *L, const tl_ref *ref, const tide_type *type, int key);

// The key as a map's or a set's, or raises.
void tl_check_map_key(lua_State *L, const tl_ref *ref, const tide_type *type, int key, tl_map_key *out);

extern const luaL_Reg tl_list_methods[];

int tl_ref_pairs(lua_State *L);

// Pushes the iterator of `pairs` for a map that compiled code has walked so far. It has given the first `count` keys of
// the list at `given`.
void tl_pairs_resume(lua_State *L, int reference, int given, lua_Integer count, const tide_map_walk *walk);

int tl_ref_to_string(lua_State *L);

// ecs.case and ecs.typeof.
int tl_ecs_case(lua_State *L);
int tl_ecs_typeof(lua_State *L);

#endif
