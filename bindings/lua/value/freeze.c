// Showing the core the plain data in a box, and putting it back after a rollback.
//
// The core asks for both in the midst of its work, so no finalizer may run. They make no Lua object, which is what
// would let the collector take a step, and they only grow tables, in a protected call on the store's keeper.
#include <string.h>

#include "state/vector.h"
#include "value/box_private.h"

typedef struct freezer {
    tl_lua_box *lua_box;
    tide_freeze purpose;
    tide_graph *graph;
    tide_datum *value;
    lua_Integer queued;   // how many tables it has put in TL_QUEUE
    tide_any_box *handle; // that of a key, while its value is being described
} freezer;

enum { CONTEXT = TL_QUEUE + 1, TABLE, KEY, VALUE };

// The function finds the keeper's own stack where it always is, as its first arguments.
static bool protect(lua_State *keeper, lua_CFunction function, const void *context) {
    if (!lua_checkstack(keeper, 2 * LUA_MINSTACK)) return false; // so that the call need not grow it, and collect
    lua_pushcfunction(keeper, function);
    lua_pushvalue(keeper, TL_SLOTS);
    lua_pushvalue(keeper, TL_QUEUE);
    lua_pushlightuserdata(keeper, (void *)context);
    if (lua_pcall(keeper, CONTEXT, 0, 0) == LUA_OK) return true;
    lua_pop(keeper, 1);
    return false;
}

// The error is never shown, and a message would be a new object.
TL_NORETURN static void give_up(lua_State *L) {
    lua_pushnil(L);
    lua_error(L);
    for (;;) {}
}

// A vector counts as one.
static bool is_plain_table(lua_State *L, int index) {
    tl_vector vector;
    if (!lua_istable(L, index)) return false;
    if (!lua_getmetatable(L, index)) return true;
    lua_pop(L, 1);
    return tl_to_vector(L, index, &vector);
}

static const char *why_not_plain(int type) {
    switch (type) {
    case LUA_TTABLE: return "it holds a table with a metatable, which is not plain data";
    case LUA_TFUNCTION: return "it holds a function, which is not plain data";
    case LUA_TTHREAD: return "it holds a coroutine, which is not plain data";
    default: return "it holds a userdata, which is not plain data";
    }
}

// For anything but a plain table. A handle is described as if to encode it.
static tide_datum describe_simple(lua_State *L, int index) {
    tide_datum datum = {TIDE_DATA_NIL, 0, {0}};
    int type = lua_type(L, index);
    switch (type) {
    case LUA_TNIL: return datum;
    case LUA_TBOOLEAN: return (tide_datum){lua_toboolean(L, index) ? TIDE_DATA_TRUE : TIDE_DATA_FALSE, 0, {0}};
    case LUA_TNUMBER:
        if (lua_isinteger(L, index)) return (tide_datum){TIDE_DATA_INTEGER, 0, {lua_tointeger(L, index)}};
        return (tide_datum){TIDE_DATA_FLOAT, 0, {.number = lua_tonumber(L, index)}};
    case LUA_TSTRING:
        datum.tag = TIDE_DATA_STRING;
        datum.as.text = lua_tolstring(L, index, &datum.length);
        return datum;
    default: return (tide_datum){TIDE_DATA_HANDLE, 0, {.why = why_not_plain(type)}};
    }
}

static tide_datum make_handle(lua_State *L, const freezer *f, int index) {
    tide_any made = {NULL};
    tl_box_pool *pool = f->lua_box->pool;
    if (!pool->first_free) tl_pool_grow(L, pool);
    if (tl_box_new(L, pool, index, &made.box) != TIDE_OK) give_up(L);
    if (!f->lua_box->slot && lua_istable(L, index)) { // no script may get hold of a table in a default
        tide_any_box *original = made.box;
        const char *why = NULL;
        tide_status status = original->of->duplicate(original, &made, &why);
        tl_box_release(original);
        if (status != TIDE_OK) give_up(L);
    }
    return (tide_datum){TIDE_DATA_HANDLE, 0, {.handle = made.box}};
}

// Queues the table if it is new. The users of one default are to have different tables, so each is a scope.
static tide_datum describe_table(lua_State *L, freezer *f, int index) {
    tide_datum table;
    bool is_new = false;
    if (!tide_graph_table(f->graph, lua_topointer(L, index), f->lua_box->slot ? NULL : f->lua_box, &table, &is_new))
        give_up(L);
    if (!is_new) return table;
    lua_pushvalue(L, index);
    lua_rawseti(L, TL_QUEUE, f->queued + 1);
    f->queued++;
    return table;
}

static tide_datum describe(lua_State *L, freezer *f, int index) {
    if (is_plain_table(L, index)) {
        tide_datum table = describe_table(L, f, index);
        return f->purpose == TIDE_TO_REVERT ? make_handle(L, f, index) : table;
    }
    tide_datum datum = describe_simple(L, index);
    if (datum.tag == TIDE_DATA_STRING && f->purpose == TIDE_TO_REVERT) return make_handle(L, f, index);
    return datum.tag == TIDE_DATA_HANDLE && f->purpose != TIDE_TO_ENCODE ? make_handle(L, f, index) : datum;
}

static tide_datum name_datum(const char *name) { return (tide_datum){TIDE_DATA_STRING, strlen(name), {.text = name}}; }

static void freeze_vector(lua_State *L, const freezer *f, size_t table, const tl_vector *vector) {
    if (!tide_graph_add(f->graph, table, name_datum(TL_VECTOR_MARK), (tide_datum){TIDE_DATA_TRUE, 0, {0}})) give_up(L);
    for (int i = 0; i < vector->size; i++) {
        tide_datum number = {TIDE_DATA_FLOAT, 0, {.number = vector->at[i]}};
        if (!tide_graph_add(f->graph, table, name_datum(tl_coordinate_names[i]), number)) give_up(L);
    }
}

static int freeze_tables(lua_State *L) {
    freezer *f = lua_touserdata(L, CONTEXT);
    tl_lua_box_push(L, f->lua_box);
    *f->value = describe_table(L, f, TABLE);
    for (lua_Integer next = 0; next < f->queued; next++) {
        size_t table = f->value->as.table + (size_t)next;
        lua_settop(L, CONTEXT);
        lua_rawgeti(L, TL_QUEUE, next + 1);
        tl_vector vector;
        if (f->purpose != TIDE_TO_REVERT && tl_to_vector(L, TABLE, &vector)) {
            freeze_vector(L, f, table, &vector);
            continue;
        }
        if (f->purpose == TIDE_TO_REVERT &&
            !tide_graph_add(f->graph, table, (tide_datum){TIDE_DATA_NIL, 0, {0}}, make_handle(L, f, TABLE)))
            give_up(L);
        for (lua_pushnil(L); lua_next(L, TABLE); lua_pop(L, 1)) {
            tide_datum key = describe(L, f, KEY);
            bool may_be_mark = key.tag == TIDE_DATA_STRING && key.as.text[0] == '_';
            const char *mark = may_be_mark ? tl_vector_escaped_mark(L, TABLE) : NULL;
            if (mark) key = name_datum(mark);
            if (key.tag == TIDE_DATA_HANDLE && f->purpose != TIDE_TO_ENCODE) f->handle = key.as.handle;
            tide_datum value = describe(L, f, VALUE);
            f->handle = NULL;
            if (!tide_graph_add(f->graph, table, key, value)) give_up(L);
        }
    }
    return 0;
}

tide_status tl_box_freeze(const tide_any_box *box, tide_freeze purpose, tide_graph *graph, tide_datum *value) {
    tl_lua_box *lua_box = tl_lua_box_of(box);
    lua_State *keeper = lua_box->pool->keeper;
    *value = (tide_datum){TIDE_DATA_NIL, 0, {0}};
    if (!keeper) return purpose == TIDE_TO_ENCODE ? TIDE_OK : TIDE_ABSENT;
    if (!lua_box->slot && purpose == TIDE_TO_REVERT) return TIDE_ABSENT;
    if (!lua_box->slot && purpose == TIDE_TO_SPAWN) {
        tide_any copy = {NULL};
        tide_status status = box->of->duplicate(box, &copy, &(const char *){NULL});
        *value = (tide_datum){TIDE_DATA_HANDLE, 0, {.handle = copy.box}};
        return status;
    }

    tl_lua_box_push(keeper, lua_box);
    bool is_table = is_plain_table(keeper, -1);
    if (!is_table) *value = describe_simple(keeper, -1);
    lua_pop(keeper, 1);
    if (!is_table) return purpose == TIDE_TO_ENCODE ? TIDE_OK : TIDE_ABSENT;

    freezer f = {lua_box, purpose, graph, value, 0, NULL};
    bool done = protect(keeper, freeze_tables, &f);
    if (f.handle) tl_box_release(f.handle);
    for (; f.queued; f.queued--) {
        lua_pushnil(keeper);
        lua_rawseti(keeper, TL_QUEUE, f.queued);
    }
    return done ? TIDE_OK : TIDE_NO_MEMORY;
}

// Reverting.

typedef struct reversion {
    const tide_datum *entries;
    size_t count;
} reversion;

static void push_recorded(lua_State *L, tide_datum datum) {
    if (datum.tag == TIDE_DATA_HANDLE)
        tl_lua_box_push(L, tl_lua_box_of(datum.as.handle));
    else
        tl_datum_push(L, datum);
}

// Only values are changed if the keys are the same, so that `pairs` keeps its order.
static int revert_table(lua_State *L) {
    const reversion *r = lua_touserdata(L, CONTEXT);
    push_recorded(L, r->entries[1]);
    if (!tl_vector_size(L, TABLE)) {
        lua_pushnil(L);
        lua_setmetatable(L, TABLE);
    }
    size_t present = 1, kept = 1;
    for (lua_pushnil(L); lua_next(L, TABLE); lua_pop(L, 1)) present++;
    for (size_t i = 1; i < r->count; i++, lua_pop(L, 1)) {
        push_recorded(L, r->entries[2 * i]);
        kept += lua_rawget(L, TABLE) != LUA_TNIL;
    }
    for (lua_pushnil(L); present != kept && lua_next(L, TABLE); lua_pop(L, 1)) {
        lua_pushvalue(L, KEY);
        lua_pushnil(L);
        lua_rawset(L, TABLE);
    }
    for (size_t i = 1; i < r->count; i++) {
        push_recorded(L, r->entries[2 * i]);
        push_recorded(L, r->entries[2 * i + 1]);
        lua_rawset(L, TABLE);
    }
    return 0;
}

void tl_box_revert(const tide_datum *entries, size_t count) {
    lua_State *keeper = tl_lua_box_of(entries[1].as.handle)->pool->keeper;
    if (keeper) protect(keeper, revert_table, &(reversion){entries, count});
}
