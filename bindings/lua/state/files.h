// Whether scripts may use files through the module. They may if their state has the `io` library, since then the module
// gives them nothing that they lack, or if the host allows it.
#ifndef TL_FILES_H
#define TL_FILES_H

#include "state/binding.h"

// May raise when `allowed` is true.
void tl_files_allow(lua_State *L, bool allowed);
bool tl_files_allowed(lua_State *L);

// Raises unless they are. `call` is the name of the world's method.
void tl_check_files(lua_State *L, const char *call);

#endif
