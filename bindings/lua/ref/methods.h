// The methods and operators that world:methods has given to structs. The world's TL_METHODS leads from a type's id to a
// table of them by name. That table never changes: giving them again installs another, which is what compiled code
// watches for.
#ifndef TL_METHODS_H
#define TL_METHODS_H

#include "ref/ref.h"

// These neither allocate nor raise, and need two free slots.

// Pushes the type's table, or nil, and returns whether it has one.
static inline bool tl_methods_push(lua_State *L, const tl_world *world, tide_type_id type) {
    bool found = lua_rawgeti(world->keeper, TL_METHODS, type) == LUA_TTABLE;
    lua_xmove(world->keeper, L, 1);
    return found;
}

// Pushes the method or operator that the key at the absolute index `key` names for the reference, if there is one.
bool tl_method_push(lua_State *L, const tl_ref *ref, int key);

// Gives the world's references the metamethod of that name, unless they have it already. Until some type has an
// operator, they do without, and Lua's own error names the variable. May raise.
void tl_operator_enable(lua_State *L, tl_world *world, const char *name);

#endif
