// Vectors as Lua values. One is a table that has one of the three metatables of lua/vector.lua, which no script can
// reach, and these raw fields:
//
//   _x, _y, _z, _w   its coordinates, as floats
//   _owner, _key     if it was read as `reference[key]`: those two, so that a store to a coordinate can be written back
//                    For an element of an array, a list or a map they are the part for that element, and false.
#ifndef TL_VECTOR_H
#define TL_VECTOR_H

#include "state/binding.h"

enum { TL_VECTOR_OWNER = 4, TL_VECTOR_KEY, TL_VECTOR_FIELDS };

// The raw fields, in the order above; and "x", "y", "z" and "w".
extern const char *const tl_vector_fields[TL_VECTOR_FIELDS], *const tl_coordinate_names[4];

// In plain data, as an `any` is saved, a vector is a table of its coordinates in which this key is true. A script's own
// table of that form, or of that form with more underscores before the key, is written with one underscore more.
#define TL_VECTOR_MARK "__vector"

// `size` is as tide_vector_size gives it.
typedef struct tl_vector {
    int size;
    double at[4];
} tl_vector;

const tide_type_desc *tl_vector_desc(int size);

// Pops the metatable for vectors of that size, and keeps it for the state.
void tl_vector_register(lua_State *L, int size);

// Notes the value on top of the stack, which it pops, as one that no script can change; and so all that it leads to by
// values, upvalues and metatables. The second tells whether a value is one of those, and needs two free slots.
void tl_seal(lua_State *L);
bool tl_is_sealed(lua_State *L, int index);

// These five neither allocate nor raise, and need three free slots. Sizes are zero for what is no vector.
void tl_vector_metatable_push(lua_State *L, int size);
int tl_vector_metatable_size(lua_State *L, int index);
int tl_vector_size(lua_State *L, int index);
bool tl_to_vector(lua_State *L, int index, tl_vector *vector); // false too if `rawset` has spoiled it
tl_vector tl_vector_at(const tide_type *type, const void *value);

// Which coordinate of a vector of that size has the name, which may be NULL; or -1.
int tl_coordinate_named(const char *name, int size);

// The size of the vector that has just the fields of this struct, if they are all numbers; or zero.
int tl_vector_size_like(const tide_type *type);

// With `bound`, it pops the owner and the key first.
void tl_vector_push(lua_State *L, const tl_vector *vector, bool bound);

// The key to write in place of the mark, if the plain table at the absolute `index` has one; or NULL. Makes no object.
const char *tl_vector_escaped_mark(lua_State *L, int index);

// Turns the decoded table on top of the stack into the vector or the script's table that it stands for. Runs no
// finalizer.
void tl_vector_revive(lua_State *L);

#endif
