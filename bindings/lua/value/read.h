// C values to plain Lua values.
#ifndef TL_READ_H
#define TL_READ_H

#include "ref/ref.h"

typedef enum tl_form {
    TL_WRITTEN,   // as ecs.copy gives it
    TL_DEFAULT,   // the same, with copies of the `any` values
    TL_UNORDERED, // the same, but that a set is a table of keys
    TL_KEYS,      // the list of the keys that `pairs` gives, for all but arrays and lists
} tl_form;

// Finds the value to copy, or raises. It is called again after anything that may have run a finalizer.
typedef tl_location (*tl_find_fn)(lua_State *L, const void *context);

struct tl_scratch;

// `scratch`, unless it is NULL, is where `find` builds the value, and is freed here.
void tl_push_copy(lua_State *L, tl_world *world, tl_find_fn find, const void *context, tl_form form,
                  struct tl_scratch *scratch);
void tl_ref_push_copy(lua_State *L, const tl_ref *ref, tl_form form);

// Pushes a number, a boolean, an entity, a string, an enum or an `any`, unless that takes tl_push_copy.
bool tl_push_simple(lua_State *L, const tl_world *world, const tide_type *type, const void *value);

// ecs.copy and ecs.equal.
int tl_ecs_copy(lua_State *L);
int tl_ecs_equal(lua_State *L);

#endif
