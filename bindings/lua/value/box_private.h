// What box.c, freeze.c and thaw.c share.
#ifndef TL_BOX_PRIVATE_H
#define TL_BOX_PRIVATE_H

#include "value/box.h"

// The stack of a store's keeper. TL_QUEUE is a list that freeze.c works through.
enum { TL_SLOTS = 1, TL_QUEUE };

struct tl_box_pool {
    size_t references; // its boxes, and its userdata
    lua_State *keeper; // NULL once the userdata is finalized
    const tl_module *module;
    lua_Integer capacity;
    lua_Integer first_free; // each free slot holds the next, so that using one allocates nothing
};

// Each box has a class of its own, which is how one of the core's can become Lua's while its holders keep sharing it.
typedef struct tl_lua_box {
    tide_any_class of;
    tl_box_pool *pool;
    lua_Integer slot;             // zero until `original` has been copied
    tide_any_box *original;       // a default, with a reference counted
    const tide_any_class *former; // of a box that was adopted
    tide_any_box box;             // of one that was not
} tl_lua_box;

static inline tl_lua_box *tl_lua_box_of(const tide_any_box *box) { return (tl_lua_box *)box->of; }
bool tl_is_lua_box(const tide_any_box *box);

// Pushes the value in the cell's slot, or else the default that it is to be a copy of.
void tl_lua_box_push(lua_State *L, const tl_lua_box *lua_box);

// Boxes the value at `index`, growing the store if need be. Raises only for lack of memory, and runs no finalizer.
tide_any_box *tl_box_make(lua_State *L, tl_box_pool *pool, int index);

// Makes `box` hold the value of `made`, a new box that nothing else holds. Cannot fail.
void tl_box_adopt(tide_any_box *box, tide_any_box *made);

// The `freeze` and `revert` of cells.
tide_status tl_box_freeze(const tide_any_box *box, tide_freeze purpose, tide_graph *graph, tide_datum *value);
void tl_box_revert(const tide_datum *entries, size_t count);

// Pushes a datum that is no table and no handle.
void tl_datum_push(lua_State *L, tide_datum datum);

// tl_box_read for a box that is not Lua's. False, with nothing pushed, if a finalizer has just made it so.
bool tl_box_thaw(lua_State *L, tl_world *world, tide_any_box *box, bool copy);

#endif
