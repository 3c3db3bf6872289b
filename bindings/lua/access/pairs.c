// `pairs` on a reference. It gives the keys that there were at first and that have not been removed since.
//
// Tide's own maps are walked in place, so that a loop that stops early costs no more than the keys that it took. Any
// other loop, and one whose map is replaced under it, goes through a list of the keys.
#include "access/access.h"
#include "ref/part.h"
#include "value/read.h"

typedef struct loop {
    lua_Integer position; // in the sequence or in KEYS
    bool attached;        // KEYS has the keys that were given, and not those that are to come
    tide_map_walk walk;
    uint64_t refilled, version; // as the walk began
} loop;

#define REFERENCE lua_upvalueindex(1)
#define LOOP lua_upvalueindex(2)
#define KEYS lua_upvalueindex(3)

static int next_position(lua_State *L) {
    lua_settop(L, 0);
    lua_pushinteger(L, lua_tointeger(L, LOOP) + 1);
    lua_copy(L, 1, LOOP);
    return tl_ref_get(L, REFERENCE, 1) ? 2 : 0;
}

// Goes on with a list of the keys that the map has now, less those that have been given.
TL_COLD static void list_the_rest(lua_State *L, const tl_ref *ref, loop *open) {
    enum { GIVEN = 1, PRESENT, REST };
    lua_newtable(L);
    for (lua_Integer at = 1; at <= open->position; at++) {
        lua_rawgeti(L, KEYS, at);
        lua_pushboolean(L, true);
        lua_rawset(L, GIVEN);
    }
    tl_ref_push_copy(L, ref, TL_KEYS);
    lua_newtable(L);
    for (lua_Integer at = 1, count = 0; lua_rawgeti(L, PRESENT, at) != LUA_TNIL; at++, lua_settop(L, REST)) {
        lua_pushvalue(L, -1);
        bool given = lua_rawget(L, GIVEN) != LUA_TNIL;
        lua_pop(L, 1);
        if (!given) lua_rawseti(L, REST, ++count);
    }
    lua_copy(L, REST, KEYS);
    lua_settop(L, 0);
    *open = (loop){0};
}

// Pushes the next key, or nil at the end.
static void push_key(lua_State *L, const tl_ref *ref, loop *open) {
    if (open->attached && (open->version != *ref->world->types_version || open->refilled != tl_part_refilled(ref)))
        list_the_rest(L, ref, open);
    if (!open->attached) {
        lua_rawgeti(L, KEYS, ++open->position);
        return;
    }
    tl_location map = tl_ref_read(L, ref);
    if (tide_map_resume(map.type, map.value, &open->walk))
        tl_push_simple(L, ref->world, map.type->key, open->walk.entry.key);
    else
        lua_pushnil(L);
    if (lua_isnil(L, -1)) return;
    lua_pushvalue(L, -1);
    lua_rawseti(L, KEYS, ++open->position);
}

static int next_key(lua_State *L) {
    const tl_ref *ref = lua_touserdata(L, REFERENCE);
    do {
        lua_settop(L, 0);
        push_key(L, ref, lua_touserdata(L, LOOP));
        if (lua_isnil(L, 1)) return 0;
    } while (!tl_ref_get(L, REFERENCE, 1));
    return 2;
}

int tl_ref_pairs(lua_State *L) {
    const tl_ref *ref = tl_check_ref(L);
    const tide_type *type = tl_ref_read(L, ref).type;
    lua_settop(L, 1);
    if (type->kind == TIDE_KIND_ARRAY || type->kind == TIDE_KIND_LIST) {
        lua_pushinteger(L, 0);
        lua_pushcclosure(L, next_position, 2);
        return 1;
    }
    loop first = {.attached = type->key && !type->map_ops, .refilled = tl_part_refilled(ref), .version = ref->version};
    *(loop *)lua_newuserdatauv(L, sizeof first, 0) = first;
    if (first.attached)
        lua_createtable(L, 4, 0);
    else
        tl_ref_push_copy(L, ref, TL_KEYS);
    lua_pushcclosure(L, next_key, 3);
    return 1;
}

void tl_pairs_resume(lua_State *L, int reference, int given, lua_Integer count, const tide_map_walk *walk) {
    const tl_ref *ref = lua_touserdata(L, reference);
    loop open = {count, true, *walk, tl_part_refilled(ref), ref->version};
    lua_pushvalue(L, reference);
    *(loop *)lua_newuserdatauv(L, sizeof open, 0) = open;
    lua_createtable(L, (int)count, 0);
    for (lua_Integer at = 1; at <= count; at++) {
        lua_rawgeti(L, given, at);
        lua_rawseti(L, -2, at);
    }
    lua_pushcclosure(L, next_key, 3);
}
