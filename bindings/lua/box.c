// Stores and boxes. The core frees, encodes and duplicates boxes in the midst of its work, so none of those runs Lua
// code: the copy of a default is put off until a script first reads it.
#include "box.h"

#include <stdlib.h>

#include "data.h"
#include "message.h"
#include "object.h"
#include "table.h"

struct tl_any_store {
    size_t references; // its boxes, and its userdata
    lua_State *keeper; // a thread with the table at index 1; NULL once the userdata is finalized
    const tl_module *module;
    lua_Integer capacity;
    lua_Integer first_free; // each free slot holds the next, so that using one allocates nothing
    uint64_t copies;
};

typedef struct store_object {
    tl_owner owner;
    tl_any_store *store;
} store_object;

// Each box has a class of its own, which is how one of the core's can become Lua's while clones keep sharing it.
typedef struct cell {
    tide_any_class of;
    tl_any_store *store;
    lua_Integer slot;             // zero until `original` has been copied
    tide_any_box *original;       // a default, with a reference counted
    const tide_any_class *former; // of a box that was adopted
    tide_any_box box;             // of one that was not
} cell;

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
    lua_newtable(L);
    lua_xmove(L, keeper, 1);
    object->store = malloc(sizeof *object->store);
    if (!object->store) tl_raise_no_memory(L);
    *object->store = (tl_any_store){.references = 1, .keeper = keeper, .module = module};
    return object->store;
}

tl_any_store *tl_store_of(lua_State *L, int index) { return ((store_object *)lua_touserdata(L, index))->store; }

bool tl_store_is_empty(const tl_any_store *store) { return store->references == 1; }

void tl_store_grow(lua_State *L, tl_any_store *store) {
    if (!store->keeper) tl_raise_closed(L);
    lua_pushvalue(store->keeper, 1);
    lua_xmove(store->keeper, L, 1);
    for (lua_Integer goal = store->capacity ? store->capacity * 2 : 8; store->capacity < goal;) {
        lua_pushinteger(L, store->first_free);
        lua_rawseti(L, -2, store->capacity + 1);
        store->first_free = ++store->capacity;
    }
    lua_pop(L, 1);
}

uint64_t tl_store_copies(const tl_any_store *store) { return store->copies; }

static lua_Integer fill_slot(lua_State *L, tl_any_store *store, int index) {
    lua_Integer slot = store->first_free;
    lua_rawgeti(store->keeper, 1, slot);
    store->first_free = lua_tointeger(store->keeper, -1);
    lua_pop(store->keeper, 1);
    lua_pushvalue(L, index);
    lua_xmove(L, store->keeper, 1);
    lua_rawseti(store->keeper, 1, slot);
    return slot;
}

static cell *cell_of(const tide_any_box *box) { return (cell *)box->of; }

// The cell whose slot has the value, or what it is to be a copy of.
static const cell *filled(const cell *c) { return c->slot ? c : cell_of(c->original); }

void tl_box_release(tide_any_box *box) {
    if (--box->references == 0) box->of->free(box);
}

static void free_box(tide_any_box *box) {
    cell *c = cell_of(box);
    tl_any_store *store = c->store;
    if (c->slot && store->keeper) {
        lua_pushinteger(store->keeper, store->first_free);
        lua_rawseti(store->keeper, 1, c->slot);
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

static tide_status encode_box(const tide_any_box *box, tide_bytes *data, const char **why) {
    const cell *c = filled(cell_of(box));
    lua_State *keeper = c->store->keeper;
    if (!keeper) {
        *why = "there is not enough memory";
        return tide_bytes_append(data, &(char){TIDE_DATA_NIL}, 1) ? TIDE_OK : TIDE_NO_MEMORY;
    }
    lua_rawgeti(keeper, 1, c->slot);
    tide_status status = tl_data_encode(keeper, data, why);
    lua_pop(keeper, 1);
    return status;
}

static bool holds_table(const cell *c) {
    lua_State *keeper = c->store->keeper;
    if (!keeper) return false;
    bool table = lua_rawgeti(keeper, 1, c->slot) == LUA_TTABLE;
    lua_pop(keeper, 1);
    return table;
}

static cell *new_cell(tl_any_store *store);

static tide_status duplicate_box(const tide_any_box *box, tide_any *out, const char **why) {
    const cell *from = cell_of(box);
    tide_any_box *original = from->slot ? (tide_any_box *)box : from->original;
    out->box = original;
    if (holds_table(cell_of(original))) {
        cell *c = new_cell(from->store);
        if (!c) {
            out->box = NULL;
            *why = "there is not enough memory";
            return TIDE_NO_MEMORY;
        }
        c->original = original;
        c->store->copies++;
        out->box = &c->box;
    }
    original->references++;
    return TIDE_OK;
}

static cell *new_cell(tl_any_store *store) {
    cell *c = malloc(sizeof *c);
    if (!c) return NULL;
    *c = (cell){.of = {free_box, encode_box, duplicate_box}, .store = store, .box = {&c->of, 1}};
    store->references++;
    return c;
}

tide_status tl_box_new(lua_State *L, tl_any_store *store, int index, tide_any_box **box) {
    if (!store->keeper || !store->first_free) return TIDE_LIMIT;
    cell *c = new_cell(store);
    if (!c) return TIDE_NO_MEMORY;
    c->slot = fill_slot(L, store, index);
    *box = &c->box;
    return TIDE_OK;
}

static bool is_cell(const tide_any_box *box) { return box->of->free == free_box; }

bool tl_box_is_lua(const tl_world *world, const tide_any_box *box) {
    return is_cell(box) && cell_of(box)->store->module == world->module;
}

static void push_filled(lua_State *L, const cell *c) {
    if (c->store->keeper) {
        lua_rawgeti(c->store->keeper, 1, c->slot);
        lua_xmove(c->store->keeper, L, 1);
    } else {
        lua_pushnil(L);
    }
}

bool tl_box_push(lua_State *L, const tl_world *world, const tide_any_box *box) {
    if (!tl_box_is_lua(world, box) || !cell_of(box)->slot) return false;
    push_filled(L, cell_of(box));
    return true;
}

static void adopt(lua_State *L, tl_world *world, tide_any_box *box) {
    tl_core(L, world);
    if (!world->store->keeper || !world->store->first_free) tl_store_grow(L, world->store);
    cell *c = new_cell(world->store);
    if (!c) tl_raise_no_memory(L);
    c->slot = fill_slot(L, c->store, -1);
    c->former = box->of;
    box->of = &c->of;
}

void tl_box_settle(lua_State *L, tl_world *world, tide_any_box *box, bool copy) {
    if (!tl_box_is_lua(world, box)) {
        // Another Lua state's box stays that state's, and is decoded at each read.
        if (!copy && !is_cell(box) && !lua_isnil(L, -1)) adopt(L, world, box);
        return;
    }
    cell *c = cell_of(box);
    lua_pop(L, 1);
    push_filled(L, filled(c));
    if (c->slot && !copy) return;
    tl_push_deep_copy(L, -1);
    lua_remove(L, -2);
    if (copy || !c->store->keeper) return;
    if (!c->slot) { // unless a finalizer has just read it
        if (!c->store->first_free) tl_store_grow(L, c->store);
        c->slot = fill_slot(L, c->store, -1);
    }
    lua_pop(L, 1);
    push_filled(L, c);
}
