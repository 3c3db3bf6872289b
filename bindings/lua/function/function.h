// Host functions as Lua values. Each is a C closure over its world and its tide_function.
#ifndef TL_FUNCTION_H
#define TL_FUNCTION_H

#include "state/binding.h"

// world:host().
int tl_world_host(lua_State *L);

// The host function of this world that the value at `index` is, or NULL. Neither allocates nor raises, and needs one
// free slot.
const tide_function *tl_to_host_function(lua_State *L, int index, const tl_world *world);

// Declaring a native type again replaces its tide_type, though never its layout. This is the one that the world has
// now.
static inline const tide_type *tl_passed_type(const tide_world *core, const tide_type *type) {
    const tide_type *now = type->kind > TIDE_ANY ? tide_type_get(core, type->id) : NULL;
    return now ? now : type;
}

#endif
