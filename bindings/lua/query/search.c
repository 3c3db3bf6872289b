// q:near, q:inside and q:nearest. The first two make the same kind of loop as q:iter does.
#include "private/direct.h"
#include "query/query.h"
#include "ref/ref.h"
#include "state/object.h"
#include "state/table.h"

#include <string.h>

// A query keeps room for this many results from one search to the next.
enum { KEPT_RESULTS = 4096 };

void tl_terms_read_at(lua_State *L, tl_world *world, int index, tl_terms *terms) {
    terms->at = 0;
    terms->at_path[0] = '\0';
    if (!tl_option(L, index, "at")) return;
    if (lua_istable(L, -1)) {
        if (tl_take_list(L, -1, "a query's `at`") != 2)
            tl_raise(L, "a query's `at` must be a component, or a component and a field such as { Body, \"pos\" }");
        lua_rawgeti(L, -1, 2);
        const char *path = tl_check_name(L, -1, "the field of a query's `at`");
        if (!*path || strlen(path) >= sizeof terms->at_path)
            tl_raise(L, "the field of a query's `at` must have 1 to %zu bytes", sizeof terms->at_path - 1);
        memcpy(terms->at_path, path, strlen(path) + 1);
        lua_rawgeti(L, -2, 1);
        lua_replace(L, -3);
        lua_pop(L, 1);
    }
    terms->at = tl_check_struct(L, world, -1)->id;
    lua_pop(L, 1);
}

static unsigned dimensions_of(lua_State *L, const tl_query *q) {
    unsigned dimensions = tide_query_dimensions(tl_query_core(L, q));
    if (!dimensions) tl_raise_failure(L, q->world);
    return dimensions;
}

static tide_point check_point(lua_State *L, int index, unsigned dimensions, const char *what) {
    static const char *const names[] = {"x", "y", "z"};
    double at[3] = {0};
    if (!lua_istable(L, index) && !(lua_type(L, index) == LUA_TUSERDATA && luaL_getmetafield(L, index, "__index")))
        tl_raise_value(L, index, what, dimensions == 2 ? "a point with x and y" : "a point with x, y and z");
    for (unsigned axis = 0; axis < dimensions && axis < 3; axis++) {
        if (lua_getfield(L, index, names[axis]) != LUA_TNUMBER) {
            tl_text text;
            tl_text_clear(&text);
            tl_text_add(&text, "the %s of %s", names[axis], what);
            tl_raise_value(L, -1, text.data, "a number");
        }
        at[axis] = lua_tonumber(L, -1);
        lua_pop(L, 1);
    }
    return (tide_point){at[0], at[1], at[2]};
}

// `corner` is NULL for a ball.
static int push_search_loop(lua_State *L, tl_query *q, tide_point point, const tide_point *corner, double radius) {
    for (;;) {
        lua_settop(L, 1);
        tide_query *core = tl_query_core(L, q);
        uint64_t number = ++q->searches;
        tl_check(L, q->world,
                 corner ? tide_query_inside(core, point, *corner, &q->found)
                        : tide_query_near(core, point, radius, &q->found));
        size_t size = q->found.count * sizeof(tide_entity);
        uint64_t epoch = tl_epoch(q->world);
        tl_loop *made = lua_newuserdatauv(L, sizeof *made + size, 0);
        if (q->searches != number || !q->core) continue; // a finalizer has used the query
        *made = (tl_loop){.count = q->found.count, .frame = UINT64_MAX, .epoch = epoch};
        if (size) memcpy(made->entities, q->found.entities, size);
        if (q->found.capacity > KEPT_RESULTS) tide_found_free(&q->found);
        tl_iterator_close(L);
        return 1;
    }
}

int tl_query_near(lua_State *L) {
    tl_query *q = tl_check_object(L, 1, &tl_query_class);
    lua_settop(L, 3);
    tide_point point = check_point(L, 2, dimensions_of(L, q), "the point of near");
    return push_search_loop(L, q, point, NULL, tl_check_number(L, 3, "the radius of near"));
}

int tl_query_inside(lua_State *L) {
    tl_query *q = tl_check_object(L, 1, &tl_query_class);
    lua_settop(L, 3);
    unsigned dimensions = dimensions_of(L, q);
    tide_point low = check_point(L, 2, dimensions, "the low corner of inside");
    tide_point high = check_point(L, 3, dimensions, "the high corner of inside");
    return push_search_loop(L, q, low, &high, 0);
}

enum { NEAREST_ACCEPT = 4 }; // the argument

typedef struct asking {
    lua_State *L;
    const tl_query *q;
    tide_entity entity;
    bool failed; // the error is on top of the stack, where otherwise the accepted entity and its columns are
} asking;

// Returns nothing, or the values that were accepted.
static int call_accept(lua_State *L) {
    const asking *a = lua_touserdata(L, 1);
    int count = tl_row_push(L, a->q, a->entity);
    tl_need_stack(L, 1 + (size_t)count);
    for (int i = 0; i <= count; i++) lua_pushvalue(L, 2 + i);
    lua_call(L, count, 1);
    bool accepted = lua_toboolean(L, -1);
    lua_pop(L, 1);
    return accepted ? count : 0;
}

static bool ask_accept(tide_entity entity, void *context) {
    asking *a = context;
    a->entity = entity;
    lua_pushcfunction(a->L, call_accept);
    lua_pushlightuserdata(a->L, a);
    lua_pushvalue(a->L, NEAREST_ACCEPT);
    a->failed = lua_pcall(a->L, 2, LUA_MULTRET, 0) != LUA_OK;
    return lua_gettop(a->L) > NEAREST_ACCEPT;
}

const char *tl_nearest_source_push(lua_State *L, size_t columns) {
    tl_text row;
    tl_text_clear(&row);
    tl_text_add(&row, "e");
    for (size_t i = 0; i < columns; i++) tl_text_add(&row, ", c%zu", i);
    return lua_pushfstring(
        L, "local step, state, accept = ... for %s in step, state do if accept(%s) then return %s end end return nil",
        row.data, row.data, row.data);
}

int tl_query_nearest(lua_State *L) {
    const tl_query *q = tl_check_object(L, 1, &tl_query_class);
    lua_settop(L, NEAREST_ACCEPT);
    tide_point point = check_point(L, 2, dimensions_of(L, q), "the point of nearest");
    double radius = tl_check_number(L, 3, "the radius of nearest");
    bool asks = !lua_isnil(L, NEAREST_ACCEPT);
    if (asks) tl_check_function(L, NEAREST_ACCEPT, "the third argument of nearest");
    lua_settop(L, NEAREST_ACCEPT);
    asking a = {.L = L, .q = q};
    tide_entity entity = 0;
    tide_query *core = tl_query_core(L, q);
    if (asks) tide_deferred_hold(q->world->core);
    q->world->calls++;
    tide_status status = tide_query_nearest(core, point, radius, asks ? ask_accept : NULL, &a, &entity);
    q->world->calls--;
    if (asks) {
        lua_State *outer = tl_enter(q->world, L);
        status = tide_deferred_release(q->world->core, status == TIDE_ABSENT ? TIDE_OK : status);
        tl_leave(q->world, outer);
    }
    if (a.failed) lua_error(L);
    if (tl_check(L, q->world, status) == TIDE_OK && entity)
        return asks ? lua_gettop(L) - NEAREST_ACCEPT : tl_row_push(L, q, entity);
    lua_pushnil(L);
    return 1;
}
