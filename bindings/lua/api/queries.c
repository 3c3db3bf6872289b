// world:query, and the methods of queries.
#include "api/api.h"
#include "each/each.h"
#include "query/query.h"
#include "ref/ref.h"
#include "reload/script.h"
#include "state/object.h"

enum { ITS_WORLD = 1, LAST_RUNNER }; // a query's user values

// About what the index of a query with `at` will take for each match.
enum { INDEX_BYTES = 100 };

// A change query that a script's top level makes has the same name whenever the script runs. Any other has nil.
static const char *push_name(lua_State *L, tl_world *world, const tl_terms *terms) {
    lua_Unsigned hash = 0;
    for (const tide_term *each = terms->terms; each < terms->terms + terms->count; each++)
        hash = hash * 1000003 + (lua_Unsigned)each->type * 16 + each->access + ((lua_Unsigned)each->via << 32);
    if (world->loading && tl_watches_changes(terms)) {
        lua_pushinteger(L, (lua_Integer)hash);
        tl_script_call(L, world, "name_query", 1, 1);
    } else {
        lua_pushnil(L);
    }
    return lua_tostring(L, -1);
}

static int new_query(lua_State *L) {
    tl_world *world = tl_check_world(L, 1);
    lua_settop(L, 2);
    tl_query *q = tl_object_push(L, &tl_query_class, sizeof *q, LAST_RUNNER);
    q->world = world;
    lua_pushvalue(L, 1);
    lua_setiuservalue(L, -2, ITS_WORLD);
    tl_terms_read(L, world, 2, &q->terms);
    tide_query_desc desc = tl_terms_desc(&q->terms);
    desc.name = push_name(L, world, &q->terms);
    if (!(q->core = tide_query_new(tl_core(L, world), &desc))) tl_raise_failure(L, world);
    lua_pop(L, 1);
    tl_own(&world->owners, &q->owner);
    if (q->terms.at) tl_report_memory(L, tl_query_count(L, q) * INDEX_BYTES);
    return 1;
}

static tl_query *check_query(lua_State *L) {
    tl_query *q = tl_check_object(L, 1, &tl_query_class);
    tl_query_core(L, q);
    return q;
}

static int iter(lua_State *L) {
    const tl_query *q = check_query(L);
    lua_settop(L, 1);
    tl_iterator_push(L, q);
    return 1;
}

static int each(lua_State *L) {
    tl_query *q = check_query(L);
    tl_check_function(L, 2, "the argument of each");
    lua_settop(L, 2);
    lua_getiuservalue(L, 1, LAST_RUNNER);
    tl_each_desc desc = {q->world, q->terms.terms, q->terms.count, 0, q->world->compile};
    tl_each *runner = tl_each_for_query(L, 2, &desc);
    lua_pushvalue(L, -1);
    lua_setiuservalue(L, 1, LAST_RUNNER);
    tl_each_run_query(L, runner, tl_query_core(L, q));
    q->suits_blocks = tl_each_suits_blocks(runner);
    return 0;
}

static int count(lua_State *L) {
    lua_pushinteger(L, (lua_Integer)tl_query_count(L, check_query(L)));
    return 1;
}

static int first(lua_State *L) {
    const tl_query *q = check_query(L);
    tide_entity entity = 0;
    size_t found = 0;
    tl_check(L, q->world, tide_query_entities(q->core, &entity, 1, &found));
    if (found) return tl_row_push(L, q, entity);
    lua_pushnil(L);
    return 1;
}

static int entities(lua_State *L) {
    const tl_loop *all = tl_loop_push(L, check_query(L));
    tl_entities_push(L, all->entities, all->count);
    return 1;
}

static int destroy_matches(lua_State *L) {
    const tl_query *q = check_query(L);
    tl_world *world = q->world;
    lua_Integer destroyed = 0;
    lua_settop(L, 1);
    lua_pushnil(L);
    tl_loop *open = tl_loop_push(L, q);
    for (tide_entity entity; (entity = tl_loop_next(L, q, open));) {
        lua_State *outer = tl_enter(world, L);
        tide_status status = tide_destroy(world->core, entity);
        tl_leave(world, outer);
        tl_keep_failure(L, world, status, 2);
        destroyed += status != TIDE_ABSENT;
    }
    tl_raise_kept(L, 2);
    lua_pushinteger(L, destroyed);
    return 1;
}

static int destroy_all(lua_State *L) { return tl_call_as_one(L, check_query(L)->world, destroy_matches); }

static int refuse_loop(lua_State *L) { tl_raise(L, "a query is looped over with `for e, ... in query:iter()`"); }

const luaL_Reg tl_query_object_methods[] = {
    {"iter", iter},
    {"each", each},
    {"count", count},
    {"first", first},
    {"entities", entities},
    {"destroy_all", destroy_all},
    {"near", tl_query_near},
    {"inside", tl_query_inside},
    {"nearest", tl_query_nearest},
    {NULL, NULL},
};

void tl_queries_open(lua_State *L) {
    static const luaL_Reg metamethods[] = {{"__call", refuse_loop}, {"__pairs", refuse_loop}, {NULL, NULL}};
    tl_class_register(L, &tl_term_class, NULL, NULL);
    tl_class_register(L, &tl_query_class, metamethods, tl_query_object_methods);
}

const luaL_Reg tl_query_methods[] = {{"query", new_query}, {NULL, NULL}};
