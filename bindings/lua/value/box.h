// The boxes behind `any`. A box is C memory that names a slot in a store, a Lua table. Worlds and snapshots hold the
// stores that their boxes may name, and no box holds anything in Lua, so a dropped world is collected whatever its
// values refer to. A box that outlives its store reads as nil.
#ifndef TL_BOX_H
#define TL_BOX_H

#include "state/binding.h"

typedef struct tl_any_store tl_any_store;

extern const tl_class tl_store_class;

// Pushes a new, empty store.
tl_any_store *tl_store_push(lua_State *L);
tl_any_store *tl_store_of(lua_State *L, int index); // NULL once it is finalized
bool tl_store_is_empty(const tl_any_store *store);

// Doubles the free slots.
void tl_store_grow(lua_State *L, tl_any_store *store);

// Boxes the value at `index`. Runs no Lua code and never raises; TIDE_LIMIT means that the store must grow first.
tide_status tl_box_new(lua_State *L, tl_any_store *store, int index, tide_any_box **box);
void tl_box_release(tide_any_box *box);

// Whether the value is in this Lua state. That of any other box, such as one that was loaded, must be thawed.
bool tl_box_is_lua(const tl_world *world, const tide_any_box *box);

// Pushes the value if that takes no allocation.
bool tl_box_push(lua_State *L, const tl_world *world, const tide_any_box *box);

// Pushes the value of any box, to which the caller holds a reference. A thawed value, or a copy of a default, is the
// box's own from then on, unless `copy` asks for one that nothing else shares.
void tl_box_read(lua_State *L, tl_world *world, tide_any_box *box, bool copy);

#endif
