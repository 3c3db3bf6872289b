// Queries: their descriptions and methods. A loop from `iter` is a list of entities in Lua's memory and holds nothing
// in the core, so it can be abandoned, or span frames.
#include "query/query.h"

#include <string.h>

#include "api/api.h"
#include "each/each.h"
#include "state/message.h"
#include "state/object.h"
#include "reload/script_private.h"
#include "state/table.h"

// What ecs.readonly and ecs.optional give. Its user value is the type.
typedef struct term {
    const tl_class *of;
    bool readonly, optional;
} term;

enum { ITS_WORLD = 1, LAST_RUNNER };

static void release_query(void *owner) {
    tl_query *q = owner;
    tide_query_free(q->core);
    q->core = NULL;
}

static const tl_class term_class = {"term", NULL};
const tl_class tl_query_class = {"query", release_query};

static term *push_term(lua_State *L) {
    lua_settop(L, 1);
    const term *inner = tl_test(L, 1, &term_class);
    if (!inner && !tl_test(L, 1, &tl_type_class) && lua_type(L, 1) != LUA_TSTRING)
        tl_raise_value(L, 1, "a term", "a type");
    term *made = tl_object_push(L, &term_class, sizeof *made, 1);
    if (inner) {
        *made = *inner;
        lua_getiuservalue(L, 1, 1);
    } else {
        lua_pushvalue(L, 1);
    }
    lua_setiuservalue(L, -2, 1);
    return made;
}

int tl_ecs_readonly(lua_State *L) {
    push_term(L)->readonly = true;
    return 1;
}

int tl_ecs_optional(lua_State *L) {
    push_term(L)->optional = true;
    return 1;
}

// Pops the type.
static void add_term(lua_State *L, tl_world *world, tl_terms *terms, tide_access access) {
    if (terms->count == TIDE_MAX_TERMS) tl_raise(L, "a query has at most %d terms", TIDE_MAX_TERMS);
    terms->terms[terms->count++] = (tide_term){tl_check_struct(L, world, -1)->id, access, NULL};
    lua_pop(L, 1);
}

// Pops the type or term.
static void add_column(lua_State *L, tl_world *world, tl_terms *terms) {
    const term *given = tl_test(L, -1, &term_class);
    tide_access access = TIDE_WRITE;
    if (given) {
        access = !given->optional ? TIDE_READ : given->readonly ? TIDE_OPTIONAL_READ : TIDE_OPTIONAL_WRITE;
        lua_getiuservalue(L, -1, 1);
        lua_remove(L, -2);
    }
    add_term(L, world, terms, access);
}

void tl_terms_read(lua_State *L, tl_world *world, int index, tl_terms *terms) {
    // The filters are in the order of tide_access.
    static const char *const keys[] = {"with", "without", "any", "changed", "added", "order", NULL};
    const tl_query *given = tl_test(L, index, &tl_query_class);
    if (given && given->world != world) tl_raise(L, "this query belongs to another world");
    if (given) {
        *terms = given->terms;
        return;
    }
    index = lua_absindex(L, index);
    terms->count = 0;
    terms->columns = tl_take_options(L, index, "a query", keys, SIZE_MAX);
    for (size_t i = 1; i <= terms->columns; i++) {
        lua_rawgeti(L, index, (lua_Integer)i);
        add_column(L, world, terms);
    }
    for (int access = TIDE_WITH; access <= TIDE_ADDED; access++) {
        if (!tl_option(L, index, keys[access - TIDE_WITH])) continue;
        tl_text what;
        tl_text_clear(&what);
        tl_text_add(&what, "a query's `%s`", keys[access - TIDE_WITH]);
        size_t count = tl_take_list(L, -1, what.data);
        for (size_t i = 1; i <= count; i++) {
            lua_rawgeti(L, -1, (lua_Integer)i);
            add_term(L, world, terms, (tide_access)access);
        }
        lua_pop(L, 1);
    }
    terms->parents_first = tl_option(L, index, "order");
    if (!terms->parents_first) return;
    const char *order = tl_to_name(L, -1);
    if (!order || strcmp(order, "parents_first") != 0) tl_raise_value(L, -1, "a query's `order`", "'parents_first'");
    lua_pop(L, 1);
}

// A change query that a script's top level makes has the same name whenever the script runs. Any other has nil.
static const char *push_name(lua_State *L, tl_world *world, const tl_terms *terms) {
    lua_Unsigned hash = 0;
    for (const tide_term *each = terms->terms; each < terms->terms + terms->count; each++)
        hash = hash * 1000003 + (lua_Unsigned)each->type * 16 + each->access;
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
    return 1;
}

static tide_query *core_of(lua_State *L, const tl_query *q) {
    tl_core(L, q->world);
    if (!q->core) tl_raise(L, "this query has been collected");
    return q->core;
}

static tl_query *check_query(lua_State *L) {
    tl_query *q = tl_check_object(L, 1, &tl_query_class);
    core_of(L, q);
    return q;
}

// The entities of a loop, and how far it has come.
typedef struct loop {
    size_t count, next;
    uint64_t frame, epoch;
    tide_entity entities[];
} loop;

static size_t count_of(lua_State *L, const tl_query *q) {
    size_t count = 0;
    tl_check(L, q->world, tide_query_count(core_of(L, q), &count));
    return count;
}

static loop *push_loop(lua_State *L, const tl_query *q) {
    for (size_t capacity = count_of(L, q) + 1;; capacity *= 2) {
        loop *made = lua_newuserdatauv(L, sizeof *made + capacity * sizeof(tide_entity), 0);
        tl_check(L, q->world, tide_query_entities(core_of(L, q), made->entities, capacity, &made->count));
        made->next = 0;
        made->frame = tide_frame(q->world->core);
        made->epoch = tl_epoch(q->world);
        if (made->count < capacity) return made;
        lua_pop(L, 1); // a finalizer has spawned more
    }
}

// Zero at the end.
static tide_entity next_entity(lua_State *L, const tl_query *q, loop *open) {
    const tide_query *core = core_of(L, q);
    while (open->next < open->count && open->epoch == tl_epoch(q->world)) {
        tide_entity entity = open->entities[open->next++];
        if (tide_query_matches(core, entity)) return entity;
    }
    return 0;
}

static int push_row(lua_State *L, const tl_query *q, tide_entity entity) {
    if (q->terms.columns > LUA_MINSTACK / 2) tl_need_stack(L, q->terms.columns);
    lua_pushinteger(L, (lua_Integer)entity);
    for (const tide_term *column = q->terms.terms; column < q->terms.terms + q->terms.columns; column++) {
        const tide_world *core = tl_core(L, q->world);
        const tide_type *type = tide_type_get(core, column->type);
        if (type && (column->access <= TIDE_WRITE || tide_has_id(core, entity, column->type)))
            tl_component_push(L, q->world, entity, type,
                              column->access == TIDE_READ || column->access == TIDE_OPTIONAL_READ);
        else
            lua_pushnil(L);
    }
    return 1 + (int)q->terms.columns;
}

static tide_entity advance(lua_State *L, const tl_query *q, loop *open) {
    tide_entity entity = next_entity(L, q, open);
    if (entity) return entity;
    // Like a system, a loop does not see its own writes. One that spanned frames would miss others' if it did this.
    if (open->frame == tide_frame(q->world->core) && open->epoch == tl_epoch(q->world))
        tl_check(L, q->world, tide_query_consume(q->core));
    open->frame = UINT64_MAX;
    return 0;
}

static int next_row(lua_State *L) {
    const tl_query *q = lua_touserdata(L, lua_upvalueindex(1));
    tide_entity entity = advance(L, q, lua_touserdata(L, lua_upvalueindex(2)));
    if (entity) return push_row(L, q, entity);
    lua_pushnil(L);
    return 1;
}

static void *upvalue_of(lua_State *L, int iterator, int index) {
    lua_getupvalue(L, iterator, index);
    void *found = lua_touserdata(L, -1);
    lua_pop(L, 1);
    return found;
}

const tl_query *tl_iterator_query(lua_State *L, int index) {
    return lua_tocfunction(L, index) == next_row ? upvalue_of(L, index, 1) : NULL;
}

tide_entity tl_iterator_next(lua_State *L, int index) {
    return advance(L, upvalue_of(L, index, 1), upvalue_of(L, index, 2));
}

// Lists the iterator on top of the stack, in the place of one for the same query that the call has left behind. A value
// for the `for` to close would be simpler, but before 5.4.5 Lua may fail to close one on `break`, and then raises.
static void list_open_loop(lua_State *L, const tl_query *q) {
    tl_world *world = q->world;
    int place = world->first_open_loop + 1;
    tl_push_slot(L, world, TL_OPEN_LOOPS);
    for (; place <= world->open_loops; place++) {
        lua_rawgeti(L, -1, place);
        bool same = tl_iterator_query(L, lua_gettop(L)) == q;
        lua_pop(L, 1);
        if (same) break;
    }
    lua_pushvalue(L, -2);
    lua_rawseti(L, -2, place);
    lua_pop(L, 1);
    if (place > world->open_loops) world->open_loops = place;
}

void tl_end_open_loops(tl_world *world, bool failed) {
    lua_State *keeper = world->keeper;
    for (; world->open_loops > world->first_open_loop; world->open_loops--) {
        lua_rawgeti(keeper, TL_OPEN_LOOPS, world->open_loops);
        const tl_query *q = upvalue_of(keeper, -1, 1);
        const loop *open = upvalue_of(keeper, -1, 2);
        if (failed && q->core && open->next && open->frame != UINT64_MAX && open->epoch == tl_epoch(world))
            tide_query_keep(q->core, open->entities + open->next - 1, open->count - open->next + 1);
        lua_pushboolean(keeper, false);
        lua_rawseti(keeper, TL_OPEN_LOOPS, world->open_loops);
        lua_pop(keeper, 1);
    }
}

static int iter(lua_State *L) {
    const tl_query *q = check_query(L);
    lua_settop(L, 1);
    push_loop(L, q);
    lua_pushcclosure(L, next_row, 2);
    if (tl_watches_changes(&q->terms) && q->world->protected_calls) list_open_loop(L, q);
    tl_check(L, q->world, tide_query_consume(core_of(L, q)));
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
    tl_each_run_query(L, runner, core_of(L, q));
    q->suits_blocks = tl_each_suits_blocks(runner);
    return 0;
}

static int count(lua_State *L) {
    lua_pushinteger(L, (lua_Integer)count_of(L, check_query(L)));
    return 1;
}

static int first(lua_State *L) {
    const tl_query *q = check_query(L);
    tide_entity entity = 0;
    size_t found = 0;
    tl_check(L, q->world, tide_query_entities(q->core, &entity, 1, &found));
    if (found) return push_row(L, q, entity);
    lua_pushnil(L);
    return 1;
}

static int entities(lua_State *L) {
    const loop *all = push_loop(L, check_query(L));
    tl_entities_push(L, all->entities, all->count);
    return 1;
}

static int destroy_all(lua_State *L) {
    const tl_query *q = check_query(L);
    tl_world *world = q->world;
    lua_Integer destroyed = 0;
    lua_settop(L, 1);
    lua_pushnil(L);
    loop *open = push_loop(L, q);
    for (tide_entity entity; (entity = next_entity(L, q, open));) {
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

static int refuse_call(lua_State *L) { tl_raise(L, "a query is looped over with `for e, ... in query:iter()`"); }

static const luaL_Reg methods[] = {
    {"iter", iter},   {"each", each},         {"count", count},
    {"first", first}, {"entities", entities}, {"destroy_all", destroy_all},
    {NULL, NULL},
};

lua_CFunction tl_query_method(const char *name) {
    const luaL_Reg *method = methods;
    while (method->name && strcmp(method->name, name) != 0) method++;
    return method->func;
}

void tl_queries_open(lua_State *L) {
    static const luaL_Reg metamethods[] = {{"__call", refuse_call}, {NULL, NULL}};
    tl_class_register(L, &term_class, NULL, NULL);
    tl_class_register(L, &tl_query_class, metamethods, methods);
}

const luaL_Reg tl_query_methods[] = {{"query", new_query}, {NULL, NULL}};
