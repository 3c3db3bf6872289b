// A vector that was read from a field writes back to it, and no copy, hash or save records that tie. So when a plain
// table is stored in an `any`, each tied vector in it, at any depth, is replaced by a copy.
//
// A large table is searched only the first time, so that storing it again takes constant time.
#ifndef TL_UNTIE_H
#define TL_UNTIE_H

#include "state/binding.h"

// Whether the value at the absolute `index` needs no tl_untie. Looks at a bounded part of it, makes no object, and
// never raises.
bool tl_is_untied(lua_State *L, int index);

// Makes that true. May run finalizers.
void tl_untie(lua_State *L, int index);

#endif
