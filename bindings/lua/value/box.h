// The boxes behind `any`. A box is C memory that names a slot in a store, a Lua table. Worlds and snapshots hold the
// stores that their boxes may name, and no box holds anything in Lua, so a dropped world is collected whatever its
// values refer to. A box that outlives its store reads as nil.
#ifndef TL_BOX_H
#define TL_BOX_H

#include "state/object.h"

typedef struct tl_box_pool tl_box_pool;

extern const tl_class tl_pool_class;

// Pushes a new, empty store.
tl_box_pool *tl_pool_push(lua_State *L);
tl_box_pool *tl_pool_of(lua_State *L, int index); // NULL once it is finalized
bool tl_pool_is_empty(const tl_box_pool *pool);

// Doubles the free slots.
void tl_pool_grow(lua_State *L, tl_box_pool *pool);

// Boxes the value at `index`. Runs no Lua code and never raises; TIDE_LIMIT means that the store must grow first.
tide_status tl_box_new(lua_State *L, tl_box_pool *pool, int index, tide_any_box **box);

// Whether the value is in this Lua state. That of any other box, such as one that was loaded, must be thawed.
bool tl_box_is_local(const tl_world *world, const tide_any_box *box);

// Pushes the value if that takes no allocation.
bool tl_box_push(lua_State *L, const tl_world *world, const tide_any_box *box);

// Pushes the value of any box, to which the caller holds a reference. A thawed value, or a copy of a default, is the
// box's own from then on, unless `copy` asks for one that nothing else shares.
void tl_box_read(lua_State *L, tl_world *world, tide_any_box *box, bool copy);

#endif
