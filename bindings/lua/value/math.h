// The functions that ecs.math has in place of Lua's.
#ifndef TL_MATH_H
#define TL_MATH_H

#include "state/binding.h"

extern const luaL_Reg tl_math_functions[];

// Pushes a new ecs.math.
void tl_math_push(lua_State *L);

#endif
