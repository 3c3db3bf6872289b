// The methods for entities' names, parents and children, and for disabling a subtree.
#include "api/api.h"
#include "state/message.h"

tide_entity tl_check_subject(lua_State *L, const char *action) {
    if (lua_isnoneornil(L, 2)) tl_raise(L, "cannot %s nil, which is no entity", action);
    return tl_check_entity(L, 2);
}

static int set_name(lua_State *L) {
    const tl_world *world = tl_check_world(L, 1);
    tide_entity entity = tl_check_subject(L, "name");
    const char *name = lua_isnoneornil(L, 3) ? NULL : tl_check_name(L, 3, "an entity's name");
    tl_check(L, world, tide_set_name(world->core, entity, name));
    return 0;
}

static int name(lua_State *L) {
    const tl_world *world = tl_check_world(L, 1);
    lua_pushstring(L, tide_name(world->core, tl_check_entity(L, 2)));
    return 1;
}

static int find(lua_State *L) {
    const tl_world *world = tl_check_world(L, 1);
    tl_entity_push(L, tide_find(world->core, tl_check_name(L, 2, "an entity's name")));
    return 1;
}

static int set_parent(lua_State *L) {
    tl_world *world = tl_check_world(L, 1);
    tide_entity entity = tl_check_subject(L, "set the parent of"), parent = tl_check_entity(L, 3);
    if (!parent && !lua_isnoneornil(L, 3)) tl_raise_value(L, 3, "a parent", "an entity or nil");
    lua_State *outer = tl_enter(world, L);
    tide_status status = tide_set_parent(world->core, entity, parent);
    tl_leave(world, outer);
    tl_check(L, world, status);
    return 0;
}

static int parent(lua_State *L) {
    const tl_world *world = tl_check_world(L, 1);
    tl_entity_push(L, tide_parent(world->core, tl_check_entity(L, 2)));
    return 1;
}

static int children(lua_State *L) {
    const tl_world *world = tl_check_world(L, 1);
    tide_entity entity = tl_check_entity(L, 2);
    lua_newtable(L);
    tide_links links = tide_sources_id(tl_core(L, world), entity, TIDE_CHILD_OF);
    lua_Integer count = 0;
    for (tide_entity child; (child = tide_links_next(&links));) {
        lua_pushinteger(L, (lua_Integer)child);
        lua_rawseti(L, -2, ++count);
    }
    return 1;
}

static int switch_entity(lua_State *L, const char *action, tide_status (*change)(tide_world *, tide_entity)) {
    tl_world *world = tl_check_world(L, 1);
    tide_entity entity = tl_check_subject(L, action);
    lua_State *outer = tl_enter(world, L);
    tide_status status = change(world->core, entity);
    tl_leave(world, outer);
    tl_check(L, world, status);
    return 0;
}

static int disable_entity(lua_State *L) { return switch_entity(L, "disable", tide_disable); }
static int enable_entity(lua_State *L) { return switch_entity(L, "enable", tide_enable); }

static int is_enabled(lua_State *L) {
    const tl_world *world = tl_check_world(L, 1);
    lua_pushboolean(L, tide_enabled(world->core, tl_check_entity(L, 2)));
    return 1;
}

const luaL_Reg tl_tree_methods[] = {
    {"disable", disable_entity},
    {"enable", enable_entity},
    {"enabled", is_enabled},
    {"set_name", set_name},
    {"name", name},
    {"find", find},
    {"set_parent", set_parent},
    {"parent", parent},
    {"children", children},
    {NULL, NULL},
};
