// The methods about a world as a whole: stepping it, its clock, its random numbers and its memory.
#include "api/api.h"
#include "state/message.h"

void tl_keep_failure(lua_State *L, const tl_world *world, tide_status status, int first) {
    if (status != TIDE_FAILED) {
        tl_check(L, world, status);
    } else if (lua_isnil(L, first)) {
        lua_pushstring(L, tide_error(tl_core(L, world)));
        lua_replace(L, first);
    }
}

void tl_raise_kept(lua_State *L, int first) {
    if (lua_isnil(L, first)) return;
    lua_pushvalue(L, first);
    tl_raise_message(L);
}

static int step(lua_State *L) {
    tl_world *world = tl_check_world(L, 1);
    double dt = tl_check_number(L, 2, "dt");
    tl_check_idle(L, world, "step");
    lua_State *outer = tl_enter(world, L);
    tide_status status = tide_step(world->core, dt);
    tl_leave(world, outer);
    tl_check(L, world, status);
    return 0;
}

static int number(lua_State *L, double value) {
    lua_pushnumber(L, value);
    return 1;
}

static int get_time(lua_State *L) { return number(L, tide_time(tl_check_world(L, 1)->core)); }
static int get_dt(lua_State *L) { return number(L, tide_dt(tl_check_world(L, 1)->core)); }
static int fixed_alpha(lua_State *L) { return number(L, tide_fixed_alpha(tl_check_world(L, 1)->core)); }

static int frame(lua_State *L) {
    lua_pushinteger(L, (lua_Integer)tide_frame(tl_check_world(L, 1)->core));
    return 1;
}

static int set_fixed_step(lua_State *L) {
    const tl_world *world = tl_check_world(L, 1);
    double seconds = tl_check_number(L, 2, "the fixed step");
    lua_Integer most = lua_isnoneornil(L, 3) ? 8 : tl_check_integer(L, 3, "max_steps");
    if (most < 1 || most > TIDE_MAX_FIXED_STEPS)
        tl_raise(L, "max_steps must be from 1 to %d, not %lld", TIDE_MAX_FIXED_STEPS, (long long)most);
    tl_check(L, world, tide_set_fixed_step(world->core, seconds, (unsigned)most));
    return 0;
}

static int draw(lua_State *L) {
    tide_world *core = tl_check_world(L, 1)->core;
    int top = lua_gettop(L);
    if (top == 1) return number(L, tide_random(core));
    if (top > 3) tl_raise(L, "world:random takes at most two numbers");
    lua_Integer low = top == 3 ? tl_check_integer(L, 2, "the lower bound of random") : 1;
    lua_Integer high = tl_check_integer(L, top, "the upper bound of random");
    if (top == 2 && high == 0) { // any integer, as in math.random
        low = LUA_MININTEGER;
        high = LUA_MAXINTEGER;
    }
    if (low > high) tl_raise(L, "the interval of random, from %lld to %lld, is empty", (long long)low, (long long)high);
    lua_pushinteger(L, tide_random_range(core, low, high));
    return 1;
}

static int seed(lua_State *L) {
    tide_world *core = tl_check_world(L, 1)->core;
    tide_seed(core, (uint64_t)tl_check_integer(L, 2, "the seed"));
    return 0;
}

static int memory(lua_State *L) {
    const tl_world *world = tl_check_world(L, 1);
    lua_createtable(L, 0, 2);
    lua_newtable(L);
    for (tide_type_id id = 0; (id = tide_type_next(tl_core(L, world), id));) {
        const tide_type *type = tide_type_get(world->core, id);
        if (type->kind != TIDE_KIND_STRUCT) continue;
        lua_pushinteger(L, (lua_Integer)tide_memory(world->core, id));
        lua_setfield(L, -2, type->name);
    }
    lua_setfield(L, -2, "types");
    lua_pushinteger(L, (lua_Integer)tide_memory(tl_core(L, world), 0));
    lua_setfield(L, -2, "total");
    return 1;
}

const luaL_Reg tl_world_methods[] = {
    {"close", tl_world_close_method},
    {"step", step},
    {"time", get_time},
    {"dt", get_dt},
    {"frame", frame},
    {"set_fixed_step", set_fixed_step},
    {"fixed_alpha", fixed_alpha},
    {"random", draw},
    {"seed", seed},
    {"memory", memory},
    {NULL, NULL},
};
