// Stores and boxes. The core frees, encodes and duplicates boxes in the midst of its work, so none of those runs Lua
// code: the copy of a default is put off until a script first reads it.
#include <stdlib.h>

#include "value/box_private.h"
#include "state/message.h"
#include "state/object.h"
#include "state/table.h"

typedef struct store_object {
    tl_owner owner;
    tl_any_store *store;
} store_object;

static void release_store(tl_any_store *store) {
    if (--store->references == 0) free(store);
}

static void release_store_object(void *owner) {
    tl_any_store *store = ((store_object *)owner)->store;
    if (!store) return;
    ((store_object *)owner)->store = NULL;
    store->keeper = NULL;
    release_store(store);
}

const tl_class tl_store_class = {"store", release_store_object};

tl_any_store *tl_store_push(lua_State *L) {
    store_object *object = tl_owner_push(L, &tl_store_class, sizeof *object, 1);
    const tl_module *module = tl_module_get(L);
    lua_State *keeper = lua_newthread(L);
    lua_setiuservalue(L, -2, 1);
    lua_sethook(keeper, NULL, 0, 0);
    lua_newtable(L);
    lua_newtable(L);
    lua_xmove(L, keeper, TL_QUEUE);
    object->store = malloc(sizeof *object->store);
    if (!object->store) tl_raise_no_memory(L);
    *object->store = (tl_any_store){.references = 1, .keeper = keeper, .module = module};
    return object->store;
}

tl_any_store *tl_store_of(lua_State *L, int index) { return ((store_object *)lua_touserdata(L, index))->store; }

bool tl_store_is_empty(const tl_any_store *store) { return store->references == 1; }

void tl_store_grow(lua_State *L, tl_any_store *store) {
    if (!store->keeper) tl_raise_closed(L);
    lua_pushvalue(store->keeper, TL_SLOTS);
    lua_xmove(store->keeper, L, 1);
    for (lua_Integer goal = store->capacity ? store->capacity * 2 : 8; store->capacity < goal;) {
        lua_pushinteger(L, store->first_free);
        lua_rawseti(L, -2, store->capacity + 1);
        store->first_free = ++store->capacity;
    }
    lua_pop(L, 1);
}

static lua_Integer fill_slot(lua_State *L, tl_any_store *store, int index) {
    lua_Integer slot = store->first_free;
    lua_rawgeti(store->keeper, TL_SLOTS, slot);
    store->first_free = lua_tointeger(store->keeper, -1);
    lua_pop(store->keeper, 1);
    lua_pushvalue(L, index);
    lua_xmove(L, store->keeper, 1);
    lua_rawseti(store->keeper, TL_SLOTS, slot);
    return slot;
}

void tl_box_release(tide_any_box *box) {
    if (--box->references == 0) box->of->free(box);
}

static void free_box(tide_any_box *box) {
    tl_cell *c = tl_cell_of(box);
    tl_any_store *store = c->store;
    if (c->slot && store->keeper) {
        lua_pushinteger(store->keeper, store->first_free);
        lua_rawseti(store->keeper, TL_SLOTS, c->slot);
        store->first_free = c->slot;
    }
    if (c->original) tl_box_release(c->original);
    if (c->former) {
        box->of = c->former;
        box->of->free(box);
    }
    release_store(store);
    free(c);
}

static bool holds_table(const tl_cell *c) {
    lua_State *keeper = c->store->keeper;
    if (!keeper) return false;
    bool table = lua_rawgeti(keeper, TL_SLOTS, c->slot) == LUA_TTABLE;
    lua_pop(keeper, 1);
    return table;
}

static tl_cell *new_cell(tl_any_store *store);

static tide_status duplicate_box(const tide_any_box *box, tide_any *out, const char **why) {
    const tl_cell *from = tl_cell_of(box);
    tide_any_box *original = from->slot ? (tide_any_box *)box : from->original;
    out->box = original;
    if (holds_table(tl_cell_of(original))) {
        tl_cell *c = new_cell(from->store);
        if (!c) {
            out->box = NULL;
            *why = "there is not enough memory";
            return TIDE_NO_MEMORY;
        }
        c->original = original;
        out->box = &c->box;
    }
    original->references++;
    return TIDE_OK;
}

static tl_cell *new_cell(tl_any_store *store) {
    tl_cell *c = malloc(sizeof *c);
    if (!c) return NULL;
    *c = (tl_cell){.of = {free_box, tide_any_encode, duplicate_box, tl_box_freeze, tl_box_revert},
                   .store = store,
                   .box = {&c->of, 1}};
    store->references++;
    return c;
}

tide_status tl_box_new(lua_State *L, tl_any_store *store, int index, tide_any_box **box) {
    if (!store->keeper || !store->first_free) return TIDE_LIMIT;
    tl_cell *c = new_cell(store);
    if (!c) return TIDE_NO_MEMORY;
    c->slot = fill_slot(L, store, index);
    *box = &c->box;
    return TIDE_OK;
}

tide_any_box *tl_box_make(lua_State *L, tl_any_store *store, int index) {
    tide_any_box *box = NULL;
    if (!store->keeper || !store->first_free) tl_store_grow(L, store);
    if (tl_box_new(L, store, index, &box) != TIDE_OK) tl_raise_no_memory(L);
    return box;
}

void tl_box_adopt(tide_any_box *box, tide_any_box *made) {
    tl_cell_of(made)->former = box->of;
    box->of = made->of;
}

bool tl_box_is_cell(const tide_any_box *box) { return box->of->free == free_box; }

bool tl_box_is_lua(const tl_world *world, const tide_any_box *box) {
    return tl_box_is_cell(box) && tl_cell_of(box)->store->module == world->module;
}

void tl_cell_push(lua_State *L, const tl_cell *c) {
    if (!c->slot) c = tl_cell_of(c->original);
    if (c->store->keeper) {
        lua_rawgeti(c->store->keeper, TL_SLOTS, c->slot);
        lua_xmove(c->store->keeper, L, 1);
    } else {
        lua_pushnil(L);
    }
}

bool tl_box_push(lua_State *L, const tl_world *world, const tide_any_box *box) {
    if (!tl_box_is_lua(world, box) || !tl_cell_of(box)->slot) return false;
    tl_cell_push(L, tl_cell_of(box));
    return true;
}

void tl_box_read(lua_State *L, tl_world *world, tide_any_box *box, bool copy) {
    if (!tl_box_is_lua(world, box) && tl_box_thaw(L, world, box, copy)) return;
    if (!tl_box_is_lua(world, box)) tl_raise(L, "an `any` was taken by another Lua state while it was being read");
    tl_cell *c = tl_cell_of(box);
    tl_cell_push(L, c);
    if (c->slot && !copy) return;
    tl_push_deep_copy(L, -1);
    lua_remove(L, -2);
    if (copy || !c->store->keeper) return;
    if (!c->slot) { // unless a finalizer has just read it
        if (!c->store->first_free) tl_store_grow(L, c->store);
        c->slot = fill_slot(L, c->store, -1);
    }
    lua_pop(L, 1);
    tl_cell_push(L, c);
}
