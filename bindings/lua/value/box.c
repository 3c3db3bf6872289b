// Stores and boxes. The core frees, encodes and duplicates boxes in the midst of its work, so none of those runs Lua
// code: the copy of a default is put off until a script first reads it.
#include <stdlib.h>

#include "state/message.h"
#include "state/object.h"
#include "state/table.h"
#include "value/box_private.h"

typedef struct pool_object {
    tl_owner owner;
    tl_box_pool *pool;
} pool_object;

static void release_pool(tl_box_pool *pool) {
    if (--pool->references == 0) free(pool);
}

static void release_pool_object(void *owner) {
    tl_box_pool *pool = ((pool_object *)owner)->pool;
    if (!pool) return;
    ((pool_object *)owner)->pool = NULL;
    pool->keeper = NULL;
    release_pool(pool);
}

const tl_class tl_pool_class = {"store", release_pool_object};

tl_box_pool *tl_pool_push(lua_State *L) {
    pool_object *object = tl_owner_push(L, &tl_pool_class, sizeof *object, 1);
    const tl_module *module = tl_module_get(L);
    lua_State *keeper = lua_newthread(L);
    lua_setiuservalue(L, -2, 1);
    lua_sethook(keeper, NULL, 0, 0);
    lua_newtable(L);
    lua_newtable(L);
    lua_xmove(L, keeper, TL_QUEUE);
    object->pool = malloc(sizeof *object->pool);
    if (!object->pool) tl_raise_no_memory(L);
    *object->pool = (tl_box_pool){.references = 1, .keeper = keeper, .module = module};
    return object->pool;
}

tl_box_pool *tl_pool_of(lua_State *L, int index) { return ((pool_object *)lua_touserdata(L, index))->pool; }

bool tl_pool_is_empty(const tl_box_pool *pool) { return pool->references == 1; }

void tl_pool_grow(lua_State *L, tl_box_pool *pool) {
    if (!pool->keeper) tl_raise_closed(L);
    lua_pushvalue(pool->keeper, TL_SLOTS);
    lua_xmove(pool->keeper, L, 1);
    for (lua_Integer goal = pool->capacity ? pool->capacity * 2 : 8; pool->capacity < goal;) {
        lua_pushinteger(L, pool->first_free);
        lua_rawseti(L, -2, pool->capacity + 1);
        pool->first_free = ++pool->capacity;
    }
    lua_pop(L, 1);
}

static lua_Integer fill_slot(lua_State *L, tl_box_pool *pool, int index) {
    lua_Integer slot = pool->first_free;
    lua_rawgeti(pool->keeper, TL_SLOTS, slot);
    pool->first_free = lua_tointeger(pool->keeper, -1);
    lua_pop(pool->keeper, 1);
    lua_pushvalue(L, index);
    lua_xmove(L, pool->keeper, 1);
    lua_rawseti(pool->keeper, TL_SLOTS, slot);
    return slot;
}

static void free_box(tide_any_box *box) {
    tl_lua_box *c = tl_lua_box_of(box);
    tl_box_pool *pool = c->pool;
    if (c->slot && pool->keeper) {
        lua_pushinteger(pool->keeper, pool->first_free);
        lua_rawseti(pool->keeper, TL_SLOTS, c->slot);
        pool->first_free = c->slot;
    }
    if (c->original) tl_box_release(c->original);
    if (c->former) {
        box->of = c->former;
        box->of->free(box);
    }
    release_pool(pool);
    free(c);
}

static bool holds_table(const tl_lua_box *c) {
    lua_State *keeper = c->pool->keeper;
    if (!keeper) return false;
    bool table = lua_rawgeti(keeper, TL_SLOTS, c->slot) == LUA_TTABLE;
    lua_pop(keeper, 1);
    return table;
}

static tl_lua_box *new_lua_box(tl_box_pool *pool);

static tide_status duplicate_box(const tide_any_box *box, tide_any *out, const char **why) {
    const tl_lua_box *from = tl_lua_box_of(box);
    tide_any_box *original = from->slot ? (tide_any_box *)box : from->original;
    out->box = original;
    if (holds_table(tl_lua_box_of(original))) {
        tl_lua_box *c = new_lua_box(from->pool);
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

static tl_lua_box *new_lua_box(tl_box_pool *pool) {
    tl_lua_box *c = malloc(sizeof *c);
    if (!c) return NULL;
    *c = (tl_lua_box){.of = {free_box, tide_any_encode, duplicate_box, tl_box_freeze, tl_box_revert},
                      .pool = pool,
                      .box = {&c->of, 1}};
    pool->references++;
    return c;
}

tide_status tl_box_new(lua_State *L, tl_box_pool *pool, int index, tide_any_box **box) {
    if (!pool->keeper || !pool->first_free) return TIDE_LIMIT;
    tl_lua_box *c = new_lua_box(pool);
    if (!c) return TIDE_NO_MEMORY;
    c->slot = fill_slot(L, pool, index);
    *box = &c->box;
    return TIDE_OK;
}

tide_any_box *tl_box_make(lua_State *L, tl_box_pool *pool, int index) {
    tide_any_box *box = NULL;
    if (!pool->keeper || !pool->first_free) tl_pool_grow(L, pool);
    if (tl_box_new(L, pool, index, &box) != TIDE_OK) tl_raise_no_memory(L);
    return box;
}

void tl_box_adopt(tide_any_box *box, tide_any_box *made) {
    tl_lua_box_of(made)->former = box->of;
    box->of = made->of;
}

bool tl_is_lua_box(const tide_any_box *box) { return box->of->free == free_box; }

bool tl_box_is_local(const tl_world *world, const tide_any_box *box) {
    return tl_is_lua_box(box) && tl_lua_box_of(box)->pool->module == world->module;
}

void tl_lua_box_push(lua_State *L, const tl_lua_box *c) {
    if (!c->slot) c = tl_lua_box_of(c->original);
    if (c->pool->keeper) {
        lua_rawgeti(c->pool->keeper, TL_SLOTS, c->slot);
        lua_xmove(c->pool->keeper, L, 1);
    } else {
        lua_pushnil(L);
    }
}

bool tl_box_push(lua_State *L, const tl_world *world, const tide_any_box *box) {
    if (!tl_box_is_local(world, box) || !tl_lua_box_of(box)->slot) return false;
    tl_lua_box_push(L, tl_lua_box_of(box));
    return true;
}

void tl_box_read(lua_State *L, tl_world *world, tide_any_box *box, bool copy) {
    if (!tl_box_is_local(world, box) && tl_box_thaw(L, world, box, copy)) return;
    if (!tl_box_is_local(world, box)) tl_raise(L, "an `any` was taken by another Lua state while it was being read");
    tl_lua_box *c = tl_lua_box_of(box);
    tl_lua_box_push(L, c);
    if (c->slot && !copy) return;
    tl_push_deep_copy(L, -1);
    lua_remove(L, -2);
    if (copy || !c->pool->keeper) return;
    if (!c->slot) { // unless a finalizer has just read it
        if (!c->pool->first_free) tl_pool_grow(L, c->pool);
        c->slot = fill_slot(L, c->pool, -1);
    }
    lua_pop(L, 1);
    tl_lua_box_push(L, c);
}
