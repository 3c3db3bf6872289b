// The methods that set timers.
#include "api/api.h"
#include "state/scalar.h"
#include "value/write.h"

static double check_seconds(lua_State *L) { return tl_check_number(L, 2, "a timer's seconds"); }

static int send_after(lua_State *L) {
    enum { EVENT_TYPE = 3, EVENT_VALUE, EVENT_TARGET };
    tl_world *world = tl_check_world(L, 1);
    double seconds = check_seconds(L);
    tide_entity target = tl_check_entity(L, EVENT_TARGET);
    if (!lua_isnoneornil(L, EVENT_TARGET) && !tl_integer_fits(TIDE_ENTITY, (lua_Integer)target))
        tl_raise_value(L, EVENT_TARGET, "an event's target", "an entity or nil");
    const tide_type *type;
    const void *value = NULL;
    tl_scratch scratch;
    tl_scratch_start(&scratch, L, world);
    do type = tl_check_struct(L, world, EVENT_TYPE);
    while (!lua_isnoneornil(L, EVENT_VALUE) && !(value = tl_convert(&scratch, type, NULL, EVENT_VALUE, NULL)));
    tide_status status = tide_send_after_id(world->core, seconds, target, type->id, value);
    tl_scratch_free(&scratch);
    tl_check(L, world, status);
    return 0;
}

static tide_entity check_timed_entity(lua_State *L) {
    if (lua_isnoneornil(L, 3)) tl_raise_value(L, 3, "a timer's entity", "an id");
    return tl_check_entity(L, 3);
}

static int remove_after(lua_State *L) {
    tl_world *world = tl_check_world(L, 1);
    double seconds = check_seconds(L);
    tide_entity entity = check_timed_entity(L);
    tide_type_id type = tl_check_struct(L, world, 4)->id;
    tl_check(L, world, tide_remove_after_id(world->core, seconds, entity, type));
    return 0;
}

static int destroy_after(lua_State *L) {
    tl_world *world = tl_check_world(L, 1);
    double seconds = check_seconds(L);
    tide_entity entity = check_timed_entity(L);
    tl_check(L, world, tide_destroy_after(world->core, seconds, entity));
    return 0;
}

const luaL_Reg tl_timer_methods[] = {
    {"send_after", send_after},
    {"remove_after", remove_after},
    {"destroy_after", destroy_after},
    {NULL, NULL},
};
