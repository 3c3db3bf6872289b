// The methods that make, remove and read links, and ecs.ChildOf.
#include "api/api.h"
#include "ref/part.h"
#include "state/object.h"
#include "value/write.h"

#include <string.h>

enum { WORLD = 1, ENTITY, RELATION, OTHER, LINK_VALUE };

static int link_method(lua_State *L) {
    tl_world *world = tl_check_world(L, WORLD);
    tide_entity source = tl_check_entity(L, ENTITY), target = tl_check_entity(L, OTHER);
    const tide_type *type;
    const void *value = NULL;
    bool given = !lua_isnoneornil(L, LINK_VALUE);
    tl_scratch scratch;
    tl_scratch_start(&scratch, L, world);
    do {
        type = tl_check_relation(L, world, RELATION);
        if (!source || !target)
            tl_raise(L, "cannot link by %s: the %s is nil", type->name, source ? "target" : "source");
    } while (given && !(value = tl_convert(&scratch, type, NULL, LINK_VALUE, NULL)));
    if (type->has_elements) tl_end_link_elements(world, source, type, target);
    lua_State *outer = tl_enter(world, L);
    tide_status status = tide_link_id(world->core, source, type->id, target, value);
    tl_leave(world, outer);
    if (scratch.last) tl_scratch_free(&scratch);
    tl_check(L, world, status);
    return 0;
}

static int unlink_method(lua_State *L) {
    tl_world *world = tl_check_world(L, WORLD);
    tide_entity source = tl_check_entity(L, ENTITY), target = tl_check_entity(L, OTHER);
    tide_type_id relation = tl_check_relation(L, world, RELATION)->id;
    // The core takes zero for all targets, but here that is only an id which no entity has.
    bool possible = target || lua_isnoneornil(L, OTHER);
    lua_State *outer = tl_enter(world, L);
    tide_status status = possible ? tide_unlink_id(world->core, source, relation, target) : TIDE_ABSENT;
    tl_leave(world, outer);
    lua_pushboolean(L, tl_check(L, world, status) == TIDE_OK);
    return 1;
}

static int linked_method(lua_State *L) {
    tl_world *world = tl_check_world(L, WORLD);
    tide_entity source = tl_check_entity(L, ENTITY), target = tl_check_entity(L, OTHER);
    const tide_type *type = tl_check_relation(L, world, RELATION);
    if (tide_linked_id(world->core, source, type->id, target))
        tl_link_push(L, world, source, type, target);
    else
        lua_pushnil(L);
    return 1;
}

// Pushes the entity at the other end of one of `entity`'s links, and the link's value.
static int push_other_end(lua_State *L, tl_world *world, tide_entity entity, const tide_type *type, bool of_sources,
                          tide_entity other) {
    tl_entity_push(L, other);
    if (!other) return 1;
    tl_link_push(L, world, of_sources ? other : entity, type, of_sources ? entity : other);
    return 2;
}

static int first_link(lua_State *L, bool of_sources) {
    tl_world *world = tl_check_world(L, WORLD);
    tide_entity entity = tl_check_entity(L, ENTITY);
    const tide_type *type = tl_check_relation(L, world, RELATION);
    tide_entity other = (of_sources ? tide_source_id : tide_target_id)(world->core, entity, type->id);
    return push_other_end(L, world, entity, type, of_sources, other);
}

static int target_method(lua_State *L) { return first_link(L, false); }
static int source_method(lua_State *L) { return first_link(L, true); }

// A loop lists the other ends as it begins, and holds nothing in the core, so it can be abandoned or span frames.
typedef struct link_loop {
    tide_entity entity;
    tide_type_id relation;
    bool of_sources;
    uint64_t epoch;
    size_t count, next;
    tide_entity others[];
} link_loop;

static int next_link(lua_State *L) {
    tl_world *world = lua_touserdata(L, lua_upvalueindex(1));
    link_loop *loop = lua_touserdata(L, lua_upvalueindex(2));
    const tide_world *core = tl_core(L, world);
    while (loop->next < loop->count && loop->epoch == tl_epoch(world)) {
        tide_entity entity = loop->entity, other = loop->others[loop->next++];
        if (tide_linked_id(core, loop->of_sources ? other : entity, loop->relation, loop->of_sources ? entity : other))
            return push_other_end(L, world, entity, tide_type_get(core, loop->relation), loop->of_sources, other);
    }
    lua_pushnil(L);
    return 1;
}

static int no_links(lua_State *L) {
    lua_pushnil(L);
    return 1;
}

static int begin_link_loop(lua_State *L, bool of_sources) {
    tl_world *world = tl_check_world(L, WORLD);
    tide_entity entity = tl_check_entity(L, ENTITY);
    tide_type_id relation = tl_check_relation(L, world, RELATION)->id;
    link_loop *loop = NULL;
    tide_links links;
    // Allocating may run a finalizer, which may add links.
    for (size_t room = 0;; room = links.count) {
        links = (of_sources ? tide_sources_id : tide_targets_id)(tl_core(L, world), entity, relation);
        if (links.count <= room) break;
        lua_settop(L, WORLD);
        loop = lua_newuserdatauv(L, sizeof *loop + links.count * sizeof(tide_entity), 0);
    }
    if (!loop) {
        lua_pushcfunction(L, no_links);
        return 1;
    }
    *loop = (link_loop){entity, relation, of_sources, tl_epoch(world), links.count, 0};
    for (size_t i = 0; i < loop->count; i++) loop->others[i] = tide_links_next(&links);
    lua_pushcclosure(L, next_link, 2);
    return 1;
}

static int targets_method(lua_State *L) { return begin_link_loop(L, false); }
static int sources_method(lua_State *L) { return begin_link_loop(L, true); }

// ecs.ChildOf belongs to no world, and has the properties that a relation's handle has.
static int index_child_of(lua_State *L) {
    const char *key = tl_check_name(L, 2, "the property of a type");
    if (strcmp(key, "name") == 0 || strcmp(key, "kind") == 0)
        lua_pushstring(L, key[0] == 'n' ? "ChildOf" : "struct");
    else if (strcmp(key, "size") == 0 || strcmp(key, "align") == 0)
        lua_pushinteger(L, key[0] == 'a');
    else if (strcmp(key, "fields") == 0)
        lua_newtable(L);
    else if (!strcmp(key, "native") || !strcmp(key, "relation") || !strcmp(key, "exclusive") || !strcmp(key, "cascade"))
        lua_pushboolean(L, true);
    else
        lua_pushnil(L);
    return 1;
}

static int show_child_of(lua_State *L) {
    lua_pushliteral(L, "ChildOf");
    return 1;
}

void tl_child_of_push(lua_State *L) {
    static const char key = 0; // its address is the value's key in the registry
    static const luaL_Reg metamethods[] = {{"__index", index_child_of}, {"__tostring", show_child_of}, {NULL, NULL}};
    if (lua_rawgetp(L, LUA_REGISTRYINDEX, &key) != LUA_TNIL) return;
    lua_pop(L, 1);
    tl_class_register(L, &tl_child_of_class, metamethods, NULL);
    tl_object_push(L, &tl_child_of_class, sizeof(const tl_class *), 0);
    lua_pushvalue(L, -1);
    lua_rawsetp(L, LUA_REGISTRYINDEX, &key);
}

const luaL_Reg tl_relation_methods[] = {
    {"link", link_method},     {"unlink", unlink_method},   {"linked", linked_method},   {"target", target_method},
    {"source", source_method}, {"targets", targets_method}, {"sources", sources_method}, {NULL, NULL},
};
