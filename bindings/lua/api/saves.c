// Snapshots, the hash and binary saves.
#include <string.h>

#include "api/api.h"
#include "state/host.h"
#include "state/message.h"
#include "state/object.h"
#include "state/table.h"
#include "value/box.h"

static int close_snapshot(lua_State *L) {
    tl_release(tl_check_object(L, 1, &tl_snapshot_class));
    lua_newtable(L);
    lua_setiuservalue(L, 1, 1);
    return 0;
}

static int take_snapshot(lua_State *L) {
    const tl_world *world = tl_check_world(L, 1);
    tl_snapshot *taken = tl_owner_push(L, &tl_snapshot_class, sizeof *taken, 1);
    tide_world *core = tl_core(L, world);
    tl_check(L, world, tide_snapshot_take(core, &taken->core));
    tl_push_slot(L, world, TL_BOX_POOLS);
    lua_setiuservalue(L, -2, 1);
    tl_report_memory(L, tide_snapshot_memory(taken->core));
    return 1;
}

// Pushes the set of stores that the world needs once it has the values of those at `theirs`. A set is a list that
// begins with a world's own store. It never changes, since snapshots share it.
static void push_joint_stores(lua_State *L, const tl_world *world, int theirs) {
    lua_Integer count = 1;
    lua_newtable(L);
    tl_core(L, world);
    tl_push_slot(L, world, TL_BOX_POOLS);
    lua_rawgeti(L, -1, 1);
    lua_rawseti(L, -3, 1);
    lua_pop(L, 1);
    for (lua_Integer at = 1; lua_rawgeti(L, theirs, at) != LUA_TNIL; at++) {
        const tl_box_pool *pool = tl_pool_of(L, -1);
        if (pool && pool != world->pool && !tl_pool_is_empty(pool))
            lua_rawseti(L, -2, ++count);
        else
            lua_pop(L, 1);
    }
    lua_pop(L, 1);
}

static int restore(lua_State *L) {
    tl_world *world = tl_check_world(L, 1);
    const tl_snapshot *taken = tl_check_object(L, 2, &tl_snapshot_class);
    lua_settop(L, 2);
    lua_getiuservalue(L, 2, 1);
    push_joint_stores(L, world, 3);
    tl_check_idle(L, world, "restore");
    if (!taken->core) tl_raise(L, "this snapshot is closed");
    // An observer or a deferred call may take a snapshot before the restore returns, or restore another.
    uint64_t version = *world->state_version;
    tl_push_slot(L, world, TL_BOX_POOLS);
    lua_insert(L, -2);
    tl_set_slot(L, world, TL_BOX_POOLS);
    lua_State *outer = tl_enter(world, L);
    tide_status status = tide_restore(world->core, taken->core);
    tl_leave(world, outer);
    if (version == *world->state_version) tl_set_slot(L, world, TL_BOX_POOLS);
    tl_check(L, world, status);
    return 0;
}

static int hash(lua_State *L) {
    const tl_world *world = tl_check_world(L, 1);
    uint64_t digest = 0;
    tl_check(L, world, tide_hash(world->core, &digest));
    lua_pushinteger(L, (lua_Integer)digest);
    return 1;
}

static int save(lua_State *L) {
    const tl_world *world = tl_check_world(L, 1);
    tl_check_files(L, "save");
    tl_check(L, world, tide_save(tl_core(L, world), tl_check_name(L, 2, "the path")));
    return 0;
}

bool tl_skips_unknown(lua_State *L, int index) {
    static const char *const keys[] = {"unknown", NULL};
    if (lua_isnoneornil(L, index)) return false;
    tl_take_options(L, index, "the table of options", keys, 0);
    if (!tl_option(L, index, "unknown")) return false;
    const char *unknown = tl_to_name(L, -1);
    if (!unknown || (strcmp(unknown, "skip") != 0 && strcmp(unknown, "error") != 0))
        tl_raise_value(L, -1, "the option `unknown`", "'skip' or 'error'");
    return strcmp(unknown, "skip") == 0;
}

static int load(lua_State *L) {
    tl_world *world = tl_check_world(L, 1);
    const char *path = tl_check_name(L, 2, "the path");
    tl_check_files(L, "load");
    tide_load_desc desc = {.path = path, .skip_unknown = tl_skips_unknown(L, 3)};
    tl_buffer *dropped = tl_buffer_push(L);
    lua_newtable(L);
    tl_check_idle(L, world, "load");
    desc.dropped = &dropped->bytes;
    lua_State *outer = tl_enter(world, L);
    tide_status status = tide_load_with(world->core, &desc);
    tl_leave(world, outer);
    tl_check(L, world, status);
    lua_Integer count = 0;
    for (const char *name = dropped->bytes.data, *end; name && (end = strchr(name, '\n')); name = end + 1) {
        lua_pushlstring(L, name, (size_t)(end - name));
        lua_rawseti(L, -2, ++count);
    }
    tl_release(&dropped->owner);
    return 1;
}

void tl_saves_open(lua_State *L) {
    static const luaL_Reg metamethods[] = {{"__close", close_snapshot}, {NULL, NULL}};
    static const luaL_Reg methods[] = {{"close", close_snapshot}, {NULL, NULL}};
    tl_class_register(L, &tl_snapshot_class, metamethods, methods);
}

const luaL_Reg tl_save_methods[] = {
    {"snapshot", take_snapshot}, {"restore", restore}, {"hash", hash}, {"save", save}, {"load", load}, {NULL, NULL},
};
