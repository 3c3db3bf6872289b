// The methods that take one value of a struct and no entity: resources and `send`.
#include "api/api.h"
#include "ref/part.h"
#include "state/scalar.h"
#include "value/write.h"

enum { WORLD = 1, TYPE, VALUE, TARGET };

static int resource(lua_State *L) {
    tl_world *world = tl_check_world(L, WORLD);
    bool declaring = !lua_isnoneornil(L, VALUE);
    if (declaring) tl_declare_struct(L);
    tide_type_id type = tl_check_struct(L, world, declaring ? -1 : TYPE)->id;
    if (declaring) tl_check(L, world, tide_declare_resource_id(world->core, type));
    if (!tide_get_resource_id(world->core, type)) {
        lua_pushnil(L);
        return 1;
    }
    tl_ref_push(L, world, TL_RESOURCE, 0, type, false);
    return 1;
}

// The arguments' type and value, which is NULL for the default.
static tide_component take_value(tl_scratch *scratch, lua_State *L) {
    const tide_type *type;
    const void *value = NULL;
    tl_scratch_start(scratch, L, tl_check_world(L, WORLD));
    do type = tl_check_struct(L, scratch->world, TYPE);
    while (!lua_isnoneornil(L, VALUE) && !(value = tl_convert(scratch, type, NULL, VALUE, NULL)));
    return (tide_component){type->id, value};
}

static int set_resource(lua_State *L) {
    tl_scratch scratch;
    tide_component given = take_value(&scratch, L);
    tide_status status = tide_set_resource_id(scratch.world->core, given.type, given.value);
    tl_scratch_free(&scratch);
    tl_check(L, scratch.world, status);
    tl_end_elements(scratch.world, TL_RESOURCE, given.type, 0);
    return 0;
}

static int remove_resource(lua_State *L) {
    tl_world *world = tl_check_world(L, WORLD);
    tide_type_id type = tl_check_struct(L, world, TYPE)->id;
    lua_pushboolean(L, tl_check(L, world, tide_remove_resource_id(world->core, type)) == TIDE_OK);
    tl_end_elements(world, TL_RESOURCE, type, 0);
    return 1;
}

static int resources(lua_State *L) {
    tl_world *world = tl_check_world(L, WORLD);
    lua_newtable(L);
    for (tide_type_id type = 0; (type = tide_type_next(tl_core(L, world), type));) {
        if (!tide_get_resource_id(world->core, type)) continue;
        const char *name = tl_handle_of(L, world, type)->name;
        tl_ref_push(L, world, TL_RESOURCE, 0, type, false);
        lua_setfield(L, -2, name);
    }
    return 1;
}

static int send_event(lua_State *L) {
    tl_scratch scratch;
    tide_entity target = tl_check_entity(L, TARGET);
    if (!lua_isnoneornil(L, TARGET) && !tl_integer_fits(TIDE_ENTITY, (lua_Integer)target))
        tl_raise_value(L, TARGET, "an event's target", "an entity or nil");
    tide_component given = take_value(&scratch, L);
    tide_status status = tide_send_id(scratch.world->core, target, given.type, given.value);
    tl_scratch_free(&scratch);
    tl_check(L, scratch.world, status);
    return 0;
}

const luaL_Reg tl_resource_methods[] = {
    {"resource", resource},   {"set_resource", set_resource}, {"remove_resource", remove_resource},
    {"resources", resources}, {"send", send_event},           {NULL, NULL},
};
