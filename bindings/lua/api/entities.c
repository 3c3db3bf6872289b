// The methods that make and destroy entities, and that read and change their components.
#include "api/api.h"
#include "private/direct.h"
#include "ref/part.h"
#include "reload/script.h"
#include "value/write.h"

enum { WORLD = 1, ENTITY, TYPE, VALUE };

void tl_entities_push(lua_State *L, const tide_entity *entities, size_t count) {
    lua_createtable(L, (int)count, 0);
    for (size_t i = 0; i < count; i++) {
        lua_pushinteger(L, (lua_Integer)entities[i]);
        lua_rawseti(L, -2, (lua_Integer)i + 1);
    }
}

static int boolean(lua_State *L, bool value) {
    lua_pushboolean(L, value);
    return 1;
}

TL_INLINE const tide_type *check_component(lua_State *L, tl_world *world, int index) {
    const tl_type *handle = tl_handle_given(L, world, index);
    if (TL_LIKELY(handle && handle->type->kind == TIDE_KIND_STRUCT && !handle->type->attributes.relation))
        return handle->type;
    return tl_check_struct(L, world, index);
}

// Other libraries remove several types in one call, and to pass over the rest would hide the mistake.
static const tide_type *check_only_type(lua_State *L, tl_world *world) {
    const tide_type *type = check_component(L, world, TYPE);
    const tide_type *extra = lua_gettop(L) > TYPE ? tl_to_type(L, world, VALUE) : NULL;
    if (extra && extra != type) tl_raise(L, "remove takes one type at a time, so %s is one too many", extra->name);
    return type;
}

static void note_spawn(lua_State *L, const tl_world *world, tide_status status) {
    if (world->loading && (status == TIDE_OK || status == TIDE_FAILED)) tl_script_note_spawn(L, WORLD);
}

// Also frees the scratch that holds the values.
static tide_status spawn_bundle(tl_scratch *scratch, const tl_bundle *bundle, size_t count, tide_entity *out) {
    tl_world *world = scratch->world;
    lua_State *outer = tl_enter(world, scratch->L);
    tide_status status = tide_spawn_linked(world->core, count, bundle->components, bundle->count, bundle->links,
                                           bundle->link_count, out);
    tl_leave(world, outer);
    tl_scratch_free(scratch);
    note_spawn(scratch->L, world, status);
    return status;
}

static int spawn(lua_State *L) {
    tl_world *world = tl_check_world(L, WORLD);
    tl_scratch scratch;
    tl_bundle bundle;
    tide_entity entity = 0;
    if (lua_istable(L, 3)) tl_raise(L, "spawn takes one table, with all the components in it");
    tl_scratch_start(&scratch, L, world);
    if (!tl_bundle_quickly(&scratch, &bundle, 2)) {
        tl_bundle_take(L, world, &bundle, 2);
        tl_bundle_convert(&scratch, &bundle, NULL);
    }
    tl_check(L, world, spawn_bundle(&scratch, &bundle, 1, &entity));
    lua_pushinteger(L, (lua_Integer)entity);
    return 1;
}

// The core gives each of several entities its own plain data, and a batch of one must not differ from them.
static void separate_single(tl_scratch *scratch, const tl_bundle *bundle) {
    tide_status status = tide_any_separate(scratch->world->core, bundle->components, bundle->count);
    if (status != TIDE_OK) tl_scratch_free(scratch);
    tl_check(scratch->L, scratch->world, status);
}

static int spawn_many(lua_State *L) {
    tl_world *world = tl_check_world(L, WORLD);
    lua_Integer count = tl_check_integer(L, 2, "the number of entities");
    lua_Integer room = TIDE_MAX_ENTITIES - (lua_Integer)tide_count(world->core);
    if (count < 0 || count > room)
        tl_raise(L, "the number of entities must be from 0 to %lld, not %lld", (long long)room, (long long)count);
    lua_settop(L, 3);
    // Both are made first, so that nothing is spawned if there is no memory for them.
    lua_createtable(L, (int)count, 0);
    tide_entity *entities = lua_newuserdatauv(L, (size_t)count * sizeof *entities, 0);

    tl_scratch scratch;
    tl_bundle bundle;
    tl_scratch_start(&scratch, L, world);
    tl_core(L, world);
    tl_bundle_take(L, world, &bundle, 3);
    tl_bundle_convert(&scratch, &bundle, NULL);
    if (count == 1) separate_single(&scratch, &bundle);
    tl_check(L, world, spawn_bundle(&scratch, &bundle, (size_t)count, entities));

    lua_settop(L, 5);
    for (lua_Integer i = 0; i < count; i++) {
        lua_pushinteger(L, (lua_Integer)entities[i]);
        lua_rawseti(L, 4, i + 1);
    }
    lua_pop(L, 1);
    return 1;
}

static tide_status remove_component(lua_State *L, tl_world *world, tide_entity entity, tide_type_id type) {
    lua_State *outer = tl_enter(world, L);
    tide_status status = tide_remove_id(world->core, entity, type);
    tl_leave(world, outer);
    if (tl_may_displace(world, type) && !tide_has_id(world->core, entity, type))
        tl_end_elements(world, TL_COMPONENT, type, entity);
    return status;
}

// Also frees the scratch that holds the value.
static void set_component(tl_scratch *scratch, tide_entity entity, tide_type_id type, const void *value) {
    tl_world *world = scratch->world;
    lua_State *outer = tl_enter(world, scratch->L);
    tide_status status = tide_set_id(world->core, entity, type, value);
    tl_leave(world, outer);
    if (scratch->last) tl_scratch_free(scratch);
    tl_check(scratch->L, world, status);
}

static void check_alive(lua_State *L, const tl_world *world, tide_entity entity, const char *what) {
    if (tide_alive(world->core, entity)) return;
    if (!entity) tl_raise(L, "cannot store %s on nil, which is no entity", what);
    tl_raise(L, "cannot store %s on entity %lld, which is dead", what, (long long)entity);
}

static int set_several(lua_State *L) {
    tl_world *world = tl_check_world(L, WORLD);
    tide_entity entity = tl_check_entity(L, ENTITY);
    tl_scratch scratch;
    tl_bundle bundle;
    check_alive(L, world, entity, "components");
    tl_scratch_start(&scratch, L, world);
    lua_settop(L, TYPE);
    tl_bundle_take(L, world, &bundle, TYPE);
    tl_bundle_refuse_links(L, world, &bundle);
    tl_bundle_convert(&scratch, &bundle, NULL);
    for (size_t i = 0; i < bundle.count; i++) tl_end_elements(world, TL_COMPONENT, bundle.components[i].type, entity);

    lua_State *outer = tl_enter(world, L);
    tide_status status =
        tide_set_and_remove(world->core, entity, bundle.components, bundle.count, bundle.without, bundle.without_count);
    tl_leave(world, outer);
    tl_scratch_free(&scratch);
    tl_check(L, world, status);
    return 0;
}

// Returns whether it stored the component.
static bool store(lua_State *L, tl_world *world, tide_entity entity, bool replace) {
    const tide_type *type;
    const void *value = NULL;
    int given = lua_type(L, VALUE);
    tl_scratch scratch;
    tl_scratch_start(&scratch, L, world);
    do {
        type = tl_check_struct(L, world, TYPE);
        check_alive(L, world, entity, type->name);
        if (given == LUA_TBOOLEAN && !type->field_count) {
            if (lua_toboolean(L, VALUE)) break;
            if (replace) tl_check(L, world, remove_component(L, world, entity, type->id));
            return false;
        }
    } while (given > LUA_TNIL && !(value = tl_convert(&scratch, type, NULL, VALUE, NULL)));

    if (!replace && tide_has_id(world->core, entity, type->id)) {
        tl_scratch_free(&scratch);
        return false;
    }
    tl_end_elements(world, TL_COMPONENT, type->id, entity);
    set_component(&scratch, entity, type->id, value);
    return true;
}

static int set(lua_State *L) {
    tl_world *world = tl_check_world(L, WORLD);
    tide_entity entity = tl_check_entity(L, ENTITY);
    if (lua_istable(L, TYPE)) return set_several(L);
    store(L, world, entity, true);
    return 0;
}

static int add(lua_State *L) {
    tl_world *world = tl_check_world(L, WORLD);
    return boolean(L, store(L, world, tl_check_entity(L, ENTITY), false));
}

static int patch(lua_State *L) {
    tl_world *world = tl_check_world(L, WORLD);
    tide_entity entity = tl_check_entity(L, ENTITY);
    const tide_type *type;
    void *value;
    bool in_place;
    tl_scratch scratch;
    tl_scratch_start(&scratch, L, world);
    lua_settop(L, VALUE);
    do {
        type = tl_check_struct(L, world, TYPE);
        check_alive(L, world, entity, type->name);
        const void *base = tide_get_id(world->core, entity, type->id);
        if (!base) tl_raise(L, "entity %lld has no %s to patch; use set or add", (long long)entity, type->name);
        in_place = tl_patches_in_place(L, world, entity, type, VALUE);
        value =
            in_place ? tl_convert_patch(&scratch, type, base, VALUE) : tl_convert(&scratch, type, base, VALUE, NULL);
    } while (!value);
    tl_end_patched_elements(L, world, type, entity);
    if (!in_place) {
        set_component(&scratch, entity, type->id, value);
        return 0;
    }
    lua_State *outer = tl_enter(world, L);
    tide_status status = tl_apply_patch(&scratch, entity, type, value, VALUE);
    tl_leave(world, outer);
    tl_scratch_free(&scratch);
    tl_check(L, world, status);
    return 0;
}

static int get(lua_State *L) {
    tl_world *world = tl_check_world(L, WORLD);
    tide_entity entity = tl_check_entity(L, ENTITY);
    int last = lua_gettop(L), index = TYPE;
    if (last > VALUE) tl_need_stack(L, (size_t)last);
    do {
        const tide_type *type = check_component(L, world, index);
        if (tide_has_id(world->core, entity, type->id))
            tl_component_push(L, world, entity, type, false);
        else
            lua_pushnil(L);
    } while (++index <= last && tl_core(L, world));
    return index - TYPE;
}

static int has(lua_State *L) {
    tl_world *world = tl_check_world(L, WORLD);
    tide_entity entity = tl_check_entity(L, ENTITY);
    bool all = true;
    int last = lua_gettop(L), index = TYPE;
    do {
        tide_type_id type = check_component(L, world, index)->id;
        all &= tide_has_id(world->core, entity, type);
    } while (++index <= last);
    return boolean(L, all);
}

static int alive(lua_State *L) {
    const tl_world *world = tl_check_world(L, WORLD);
    return boolean(L, tide_alive(world->core, tl_check_entity(L, ENTITY)));
}

static int remove_method(lua_State *L) {
    tl_world *world = tl_check_world(L, WORLD);
    tide_entity entity = tl_check_entity(L, ENTITY);
    const tide_type *type = check_only_type(L, world);
    tide_type_id id = type->id;
    tide_status status = remove_component(L, world, entity, id);
    return boolean(L, tl_check(L, world, status) == TIDE_OK);
}

static int destroy(lua_State *L) {
    tl_world *world = tl_check_world(L, WORLD);
    tide_entity entity = tl_check_entity(L, ENTITY);
    lua_State *outer = tl_enter(world, L);
    tide_status status = tide_destroy(world->core, entity);
    tl_leave(world, outer);
    return boolean(L, tl_check(L, world, status) == TIDE_OK);
}

static int clone(lua_State *L) {
    tl_world *world = tl_check_world(L, WORLD);
    tide_entity entity = tl_check_subject(L, "clone"), copy = 0;
    lua_State *outer = tl_enter(world, L);
    tide_status status = tide_clone(world->core, entity, &copy);
    tl_leave(world, outer);
    note_spawn(L, world, status);
    tl_check(L, world, status);
    tl_entity_push(L, copy);
    return 1;
}

static int entities(lua_State *L) {
    const tl_world *world = tl_check_world(L, WORLD);
    lua_createtable(L, (int)tide_count(world->core), 0);
    const tide_world *core = tl_core(L, world);
    lua_Integer count = 0;
    for (tide_entity entity = 0; (entity = tide_entity_next(core, entity));) {
        lua_pushinteger(L, (lua_Integer)entity);
        lua_rawseti(L, -2, ++count);
    }
    return 1;
}

static int count(lua_State *L) {
    lua_pushinteger(L, (lua_Integer)tide_count(tl_check_world(L, WORLD)->core));
    return 1;
}

static int inspect(lua_State *L) {
    tl_world *world = tl_check_world(L, WORLD);
    tide_entity entity = tl_check_entity(L, ENTITY);
    lua_newtable(L);
    for (size_t at = 0;; at++) {
        size_t type_count = 0;
        const tide_type_id *types = tide_inspect(tl_core(L, world), entity, &type_count);
        if (at >= type_count) return 1;
        const tl_type *handle = tl_handle_of(L, world, types[at]);
        tl_component_push(L, world, entity, handle->type, false);
        lua_setfield(L, -2, handle->name);
    }
}

const luaL_Reg tl_entity_methods[] = {
    {"spawn", spawn},     {"spawn_many", spawn_many}, {"set", set},
    {"add", add},         {"patch", patch},           {"get", get},
    {"has", has},         {"alive", alive},           {"remove", remove_method},
    {"destroy", destroy}, {"clone", clone},           {"entities", entities},
    {"count", count},     {"inspect", inspect},       {NULL, NULL},
};
