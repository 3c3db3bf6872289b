// Queries: their descriptions and methods. A loop from `iter` is a list of entities in Lua's memory and holds nothing
// in the core, so it can be abandoned, or span frames.
#include "query/query.h"

#include <string.h>

#include "ref/ref.h"
#include "state/object.h"
#include "state/table.h"

// What ecs.readonly, ecs.optional and ecs.via give. Its user values are the type, and the relation or nil.
enum { TERM_TYPE = 1, TERM_VIA };
typedef struct term {
    const tl_class *of;
    bool readonly, optional;
} term;

static void release_query(void *owner) {
    tl_query *q = owner;
    tide_found_free(&q->found);
    tide_query_free(q->core);
    q->core = NULL;
}

const tl_class tl_term_class = {"term", NULL}, tl_query_class = {"query", release_query};

static bool may_be_type(lua_State *L, int index) {
    return tl_test(L, index, &tl_type_class) || tl_test(L, index, &tl_child_of_class) ||
           lua_type(L, index) == LUA_TSTRING;
}

// Pushes a new term like the term or the type at `index`.
static term *push_term(lua_State *L, int index) {
    lua_settop(L, index);
    const term *inner = tl_test(L, index, &tl_term_class);
    if (!inner && !may_be_type(L, index)) tl_raise_value(L, index, "a term", "a type");
    term *made = tl_object_push(L, &tl_term_class, sizeof *made, TERM_VIA);
    if (inner) {
        *made = *inner;
        lua_getiuservalue(L, index, TERM_VIA);
        lua_setiuservalue(L, -2, TERM_VIA);
        lua_getiuservalue(L, index, TERM_TYPE);
    } else {
        lua_pushvalue(L, index);
    }
    lua_setiuservalue(L, -2, TERM_TYPE);
    return made;
}

int tl_ecs_via(lua_State *L) {
    if (!may_be_type(L, 1)) tl_raise_value(L, 1, "the first argument of ecs.via", "a relation");
    push_term(L, 2);
    if (lua_getiuservalue(L, -1, TERM_VIA) != LUA_TNIL)
        tl_raise(L, "ecs.via follows one link, and does not nest in itself");
    lua_copy(L, 1, -1);
    lua_setiuservalue(L, -2, TERM_VIA);
    return 1;
}

int tl_ecs_readonly(lua_State *L) {
    push_term(L, 1)->readonly = true;
    return 1;
}

int tl_ecs_optional(lua_State *L) {
    push_term(L, 1)->optional = true;
    return 1;
}

// Pops the type.
static void add_term(lua_State *L, tl_world *world, tl_terms *terms, tide_access access) {
    if (terms->count == TIDE_MAX_TERMS) tl_raise(L, "a query has at most %d terms", TIDE_MAX_TERMS);
    // The core says where a query may name a relation.
    const tide_type *type = tl_check_type(L, world, -1);
    if (!type->attributes.relation) tl_check_struct(L, world, -1);
    terms->terms[terms->count++] = (tide_term){.type = type->id, .access = access};
    lua_pop(L, 1);
}

// Pops the type or term.
static void add_column(lua_State *L, tl_world *world, tl_terms *terms) {
    const term *given = tl_test(L, -1, &tl_term_class);
    tide_access access = TIDE_WRITE;
    tide_type_id via = 0;
    if (given) {
        if (given->readonly) access = TIDE_READ;
        if (given->optional) access = given->readonly ? TIDE_OPTIONAL_READ : TIDE_OPTIONAL_WRITE;
        if (lua_getiuservalue(L, -1, TERM_VIA) != LUA_TNIL) via = tl_check_relation(L, world, -1)->id;
        lua_getiuservalue(L, -2, TERM_TYPE);
        lua_replace(L, -3);
        lua_pop(L, 1);
    }
    add_term(L, world, terms, access);
    terms->terms[terms->count - 1].via = via;
}

// Pops the key.
static void add_order_key(lua_State *L, tl_world *world, tl_terms *terms) {
    static const char *const no_keys[] = {NULL};
    if (terms->order_count == TIDE_MAX_ORDER) tl_raise(L, "a query's `order` has at most %d keys", TIDE_MAX_ORDER);
    if (!lua_istable(L, -1))
        tl_raise_value(L, -1, "a key of a query's `order`", "a table such as { Sprite, \"layer\" }");
    int key = lua_gettop(L);
    tl_take_options(L, key, "a key of a query's `order`", no_keys, 3);
    for (int i = 1; i <= 3; i++) lua_rawgeti(L, key, i);
    const void *interned = NULL;
    tide_order made = {.field.type = tl_check_struct(L, world, key + 1)->id};
    made.field.path = tl_intern(L, world, tl_check_name(L, key + 2, "the field that a query is ordered by"), &interned);
    const char *direction = lua_isnil(L, key + 3) ? "ascending" : tl_to_name(L, key + 3);
    made.descending = direction && strcmp(direction, "descending") == 0;
    if (!made.descending && (!direction || strcmp(direction, "ascending") != 0))
        tl_raise_value(L, key + 3, "the direction of a query's order", "'ascending' or 'descending'");
    terms->order[terms->order_count++] = made;
    lua_settop(L, key - 1);
}

static void read_order(lua_State *L, tl_world *world, int index, tl_terms *terms) {
    terms->order_count = 0;
    terms->parents_first = false;
    if (!tl_option(L, index, "order")) return;
    const char *name = tl_to_name(L, -1);
    terms->parents_first = name && strcmp(name, "parents_first") == 0;
    if (!terms->parents_first && !lua_istable(L, -1))
        tl_raise_value(L, -1, "a query's `order`", "'parents_first' or a list of keys");
    size_t count = terms->parents_first ? 0 : tl_take_list(L, -1, "a query's `order`");
    for (size_t i = 1; i <= count; i++) {
        lua_rawgeti(L, -1, (lua_Integer)i);
        add_order_key(L, world, terms);
    }
    lua_pop(L, 1);
}

void tl_terms_read(lua_State *L, tl_world *world, int index, tl_terms *terms) {
    // The filters are in the order of tide_access.
    static const char *const keys[] = {"with",        "without", "any",      "changed", "added",
                                       "changed_any", "order",   "disabled", "at",      NULL};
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
    tl_terms_read_at(L, world, index, terms);
    for (int access = TIDE_WITH; access <= TIDE_CHANGED_ANY; access++) {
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
    read_order(L, world, index, terms);
    terms->disabled = false;
    if (tl_option(L, index, "disabled")) {
        terms->disabled = tl_check_boolean(L, -1, "a query's `disabled`");
        lua_pop(L, 1);
    }
}

tide_query *tl_query_core(lua_State *L, const tl_query *q) {
    tl_core(L, q->world);
    if (!q->core) tl_raise(L, "this query has been collected");
    return q->core;
}

size_t tl_query_count(lua_State *L, const tl_query *q) {
    size_t count = 0;
    tl_check(L, q->world, tide_query_count(tl_query_core(L, q), &count));
    return count;
}

tl_loop *tl_loop_push(lua_State *L, const tl_query *q) {
    for (size_t capacity = tl_query_count(L, q) + 1;; capacity *= 2) {
        tl_loop *made = lua_newuserdatauv(L, sizeof *made + capacity * sizeof(tide_entity), 0);
        tl_check(L, q->world, tide_query_entities(tl_query_core(L, q), made->entities, capacity, &made->count));
        made->next = 0;
        made->frame = tide_frame(q->world->core);
        made->epoch = tl_epoch(q->world);
        if (made->count < capacity) return made;
        lua_pop(L, 1); // a finalizer has spawned more
    }
}

tide_entity tl_loop_next(lua_State *L, const tl_query *q, tl_loop *open) {
    const tide_query *core = tl_query_core(L, q);
    while (open->next < open->count && open->epoch == tl_epoch(q->world)) {
        tide_entity entity = open->entities[open->next++];
        if (tide_query_matches(core, entity)) return entity;
    }
    return 0;
}

int tl_row_push(lua_State *L, const tl_query *q, tide_entity entity) {
    if (q->terms.columns > LUA_MINSTACK / 2) tl_need_stack(L, q->terms.columns);
    lua_pushinteger(L, (lua_Integer)entity);
    for (const tide_term *column = q->terms.terms; column < q->terms.terms + q->terms.columns; column++) {
        const tide_world *core = tl_core(L, q->world);
        const tide_type *type = tide_type_get(core, column->type);
        tide_entity owner = tl_owner_via(core, column->via, entity);
        if (type && (column->access <= TIDE_WRITE || tide_has_id(core, owner, column->type)))
            tl_component_push(L, q->world, owner, type,
                              column->access == TIDE_READ || column->access == TIDE_OPTIONAL_READ);
        else
            lua_pushnil(L);
    }
    return 1 + (int)q->terms.columns;
}

static tide_entity advance(lua_State *L, const tl_query *q, tl_loop *open) {
    tide_entity entity = tl_loop_next(L, q, open);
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
    if (entity) return tl_row_push(L, q, entity);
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
        const tl_loop *open = upvalue_of(keeper, -1, 2);
        if (failed && q->core && open->next && open->frame != UINT64_MAX && open->epoch == tl_epoch(world))
            tide_query_keep(q->core, open->entities + open->next - 1, open->count - open->next + 1);
        lua_pushboolean(keeper, false);
        lua_rawseti(keeper, TL_OPEN_LOOPS, world->open_loops);
        lua_pop(keeper, 1);
    }
}

void tl_iterator_close(lua_State *L) { lua_pushcclosure(L, next_row, 2); }

void tl_iterator_push(lua_State *L, const tl_query *q) {
    tl_loop_push(L, q);
    tl_iterator_close(L);
    if (tl_watches_changes(&q->terms) && q->world->protected_calls) list_open_loop(L, q);
    tl_check(L, q->world, tide_query_consume(tl_query_core(L, q)));
}
