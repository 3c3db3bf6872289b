// The life of a runner: making one, the beginning and end of its runs, and the runners that a query keeps for q:each.
#include "bytecode/bytecode.h"
#include "each_runner.h"

#include <string.h>

enum {
    STACK_ROOM = 8,  // what a run needs of its caller's stack
    WARM_UP = 128,   // rows that a q:each interprets before it is compiled
    MAX_CACHED = 32, // runners that one query keeps
    LAST_RUNNER = 1, // keys of a query's cache, beside the dumps of functions
    CACHED_COUNT = 2,
};

static int collect(lua_State *L) {
    tl_each *each = (tl_each *)luaL_checkudata(L, 1, "ecs.each");
    tl_arena_free(&each->scratch);
    return 0;
}

static void take_terms(lua_State *L, tl_each *each, const tl_each_desc *desc) {
    if (desc->term_count > TIDE_MAX_TERMS) tl_raise(L, "a query has at most %d terms", TIDE_MAX_TERMS);
    each->term_count = (int)desc->term_count;
    for (int i = 0; i < each->term_count; i++) {
        tide_term term = each->terms[i] = desc->terms[i];
        if (term.access > TIDE_OPTIONAL_WRITE) continue;
        tl_column *column = &each->columns[each->column_count++];
        column->type = term.type;
        column->readonly = term.access == TIDE_READ || term.access == TIDE_OPTIONAL_READ;
        column->optional = term.access >= TIDE_OPTIONAL_READ;
    }
}

// Moves the function on top of the stack into the keeper.
static void take_function(lua_State *L, tl_each *each) {
    if (!lua_isfunction(L, -1))
        tl_raise(L, "each must be a function or a list of functions, not %s", luaL_typename(L, -1));
    const tlb_function *proto = tlb_read(L, -1, &each->scratch);
    for (int i = 0; i <= each->column_count; i++)
        if (!proto || tlb_argument_escapes(proto, 1 + i)) each->reusable &= ~((uint64_t)1 << i);
    tl_arena_free(&each->scratch);
    if (!lua_checkstack(each->keeper, each->column_count + STACK_ROOM)) tl_raise(L, "not enough memory");
    lua_xmove(L, each->keeper, 1);
    each->function_count++;
}

static tl_each *push_runner(lua_State *L, int index, const tl_each_desc *desc, size_t extra) {
    index = lua_absindex(L, index);
    luaL_checkstack(L, STACK_ROOM, NULL);
    tl_each *each = (tl_each *)lua_newuserdatauv(L, sizeof *each + extra, 1);
    memset(each, 0, sizeof *each);
    if (luaL_newmetatable(L, "ecs.each")) {
        lua_pushcfunction(L, collect);
        lua_setfield(L, -2, "__gc");
    }
    lua_setmetatable(L, -2);
    each->keeper = lua_newthread(L);
    lua_setiuservalue(L, -2, 1);
    each->world = desc->world;
    each->scratch.allocator = tl_state_allocator(desc->world->module->main);
    each->on = desc->on;
    each->compile = desc->compile;
    each->reusable = UINT64_MAX;
    take_terms(L, each, desc);

    if (!lua_istable(L, index)) {
        lua_pushvalue(L, index);
        take_function(L, each);
    }
    for (lua_Unsigned i = 1; lua_istable(L, index) && i <= lua_rawlen(L, index); i++) {
        lua_rawgeti(L, index, (lua_Integer)i);
        take_function(L, each);
    }
    if (!each->function_count) tl_raise(L, "each must be a function or a list of functions, not an empty list");
    lua_settop(each->keeper, each->function_count + each->column_count + 2);
    return each;
}

tl_each *tl_each_push(lua_State *L, int index, const tl_each_desc *desc) {
    tl_each *each = push_runner(L, index, desc, TL_REASON_SIZE);
    each->is_system = true;
    each->reason = (char *)(each + 1);
    return each;
}

static void begin(tl_each *each, lua_State *L) {
    const tide_world *world = each->world->core;
    // A system that reads events begins anew for each.
    if (!each->on || each->frame != tide_frame(world)) each->interpreted = each->tier.rows = 0;
    each->frame = tide_frame(world);
    each->L = L;
    each->running = true;
    each->failed = false;
    each->traced = (lua_gethookmask(L) & LUA_MASKLINE) != 0;
    // A migration can make a tag of a component, or the reverse.
    for (int i = 0; i < each->column_count; i++) {
        const tide_type *type = tide_type_get(world, each->columns[i].type);
        each->columns[i].tag = type && type->field_count == 0;
    }
}

tide_status tl_each_begin(lua_State *L, const tide_run *run, bool *parallel) {
    tl_each *each = (tl_each *)lua_touserdata(L, -1);
    lua_pop(L, 1);
    if (!lua_checkstack(L, STACK_ROOM)) return tide_fail(run->world, "the Lua stack cannot grow");
    begin(each, L);
    *parallel = tl_tier_begin(each, run->dt, !each->on);
    return TIDE_OK;
}

tide_status tl_each_end(tl_each *each, const tide_run *run) {
    tide_status status = tl_tier_end(each, run->dt);
    each->running = false;
    return status;
}

static tl_each *push_for_query(lua_State *L, int function, const tl_each_desc *desc) {
    tl_each *each = push_runner(L, function, desc, 0);
    each->tier.warm_up = WARM_UP;
    return each;
}

static bool runs_function(lua_State *L, const tl_each *each, int function) {
    lua_pushvalue(L, function);
    lua_xmove(L, each->keeper, 1);
    bool same = lua_rawequal(each->keeper, 1, -1);
    lua_pop(each->keeper, 1);
    return same;
}

static void make_room(lua_State *L, int cache) {
    lua_rawgeti(L, cache, CACHED_COUNT);
    lua_Integer count = lua_tointeger(L, -1);
    lua_pop(L, 1);
    if (count == MAX_CACHED) {
        for (lua_pushnil(L); lua_next(L, cache); lua_rawset(L, cache)) {
            lua_copy(L, -2, -1);
            lua_pushnil(L);
        }
    }
    lua_pushinteger(L, count % MAX_CACHED + 1);
    lua_rawseti(L, cache, CACHED_COUNT);
}

// Closures of one prototype share a runner, so that a function written inside a system's `run` is compiled once.
static tl_each *push_query_runner(lua_State *L, int function, int cache, const tl_each_desc *desc) {
    if (!lua_isfunction(L, function) || lua_iscfunction(L, function)) return push_for_query(L, function, desc);
    lua_rawgeti(L, cache, LAST_RUNNER);
    tl_each *each = (tl_each *)lua_touserdata(L, -1);
    if (each && !each->running && runs_function(L, each, function)) return each;
    lua_pop(L, 1);

    tlb_dump_push(L, function, true);
    lua_pushvalue(L, -1);
    if (lua_rawget(L, cache) == LUA_TNIL) {
        make_room(L, cache);
        push_for_query(L, function, desc);
        lua_replace(L, -2);
        lua_pushvalue(L, -2);
        lua_pushvalue(L, -2);
        lua_rawset(L, cache);
    }
    lua_remove(L, -2);
    lua_pushvalue(L, -1);
    lua_rawseti(L, cache, LAST_RUNNER);
    each = (tl_each *)lua_touserdata(L, -1);
    if (each->running) {
        lua_pop(L, 1);
        return push_for_query(L, function, desc);
    }
    lua_pushvalue(L, function);
    lua_xmove(L, each->keeper, 1);
    lua_replace(each->keeper, 1);
    each->tier.new_root = true;
    return each;
}

static void run_batch(tide_batch *batch) { tl_each_batch((tl_each *)batch->context, batch); }

void tl_each_query(lua_State *L, int function, int cache, const tl_each_desc *desc) {
    tl_world *world = desc->world;
    function = lua_absindex(L, function);
    cache = lua_absindex(L, cache);
    luaL_checkstack(L, 2 * STACK_ROOM, NULL);
    tl_each *each = push_query_runner(L, function, cache, desc);
    tl_core(L, world);
    begin(each, L);
    tl_tier_begin(each, 0, false);

    lua_State *outer = tl_enter(world, L);
    tl_world *running = world->module->running;
    world->module->running = world;
    world->calls++;
    tide_status status = tide_query_each(desc->query, run_batch, each);
    tl_tier_end(each, 0);
    world->calls--;
    world->module->running = running;
    tl_leave(world, outer);

    each->running = false;
    if (each->failed) lua_error(L);
    lua_pop(L, 1);
    tl_check(L, world, status);
}
