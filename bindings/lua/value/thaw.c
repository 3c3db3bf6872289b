// Making Lua values of boxes that are not Lua's. All the boxes of a graph are thawed together, so that they share the
// tables that they shared before.
//
// A finalizer may read the same graph, which is then gone. So after anything that allocates an object, the box is
// checked to be still frozen before the graph is touched.
#include "state/message.h"
#include "state/object.h"
#include "value/box_private.h"
#include "value/data.h"

typedef struct thawing {
    lua_State *L;
    tl_world *world;
    const tide_any_box *box;
    const tide_graph *graph;
    int tables; // the index of a list of the graph's tables
} thawing;

void tl_datum_push(lua_State *L, tide_datum datum) {
    switch (datum.tag) {
    case TIDE_DATA_FALSE:
    case TIDE_DATA_TRUE: lua_pushboolean(L, datum.tag == TIDE_DATA_TRUE); break;
    case TIDE_DATA_INTEGER: lua_pushinteger(L, datum.as.integer); break;
    case TIDE_DATA_FLOAT: lua_pushnumber(L, datum.as.number); break;
    case TIDE_DATA_STRING: lua_pushlstring(L, datum.as.text, datum.length); break;
    default: lua_pushnil(L);
    }
}

// These return false if the box has been thawed meanwhile.

static bool still_frozen(const thawing *t) { return tide_any_graph(t->box, NULL); }

static bool push(const thawing *t, tide_datum datum) {
    if (datum.tag == TIDE_DATA_TABLE) {
        lua_rawgeti(t->L, t->tables, (lua_Integer)datum.as.table + 1);
    } else if (datum.tag != TIDE_DATA_HANDLE) {
        tl_datum_push(t->L, datum);
    } else if (!tl_box_push(t->L, t->world, datum.as.handle)) {
        tide_any_box *handle = datum.as.handle;
        tl_buffer *holder = tl_buffer_push(t->L);
        if (!still_frozen(t)) return false;
        if (!tl_buffer_hold(holder, handle)) tl_raise_no_memory(t->L);
        tl_box_read(t->L, t->world, handle, false);
        tl_release(&holder->owner);
        lua_remove(t->L, -2);
    }
    return still_frozen(t);
}

static bool make_tables(const thawing *t) {
    const tide_datum *entry;
    size_t count = 0;
    lua_newtable(t->L);
    for (size_t table = 0; still_frozen(t) && (entry = tide_graph_entries(t->graph, table, &count)); table++) {
        size_t listed = 0;
        while (listed < count && entry[2 * listed].tag == TIDE_DATA_INTEGER &&
               entry[2 * listed].as.integer == (int64_t)listed + 1)
            listed++;
        bool huge = count >= 1 << 28;
        lua_createtable(t->L, huge ? 0 : (int)listed, huge ? 0 : (int)(count - listed));
        lua_rawseti(t->L, t->tables, (lua_Integer)table + 1);
    }
    for (size_t table = 0; still_frozen(t) && (entry = tide_graph_entries(t->graph, table, &count)); table++) {
        lua_rawgeti(t->L, t->tables, (lua_Integer)table + 1);
        bool may_be_vector = count > 2 && count <= 5;
        for (; count--; entry += 2) {
            if (!push(t, entry[0]) || !push(t, entry[1])) return false;
            lua_rawset(t->L, -3);
        }
        if (may_be_vector) tl_vector_revive(t->L);
        lua_pop(t->L, 1);
    }
    return still_frozen(t);
}

// Makes each box of the graph Lua's. Nothing is changed until nothing can fail, and `made` frees what it holds.
static bool adopt_all(const thawing *t, tl_buffer *made) {
    lua_State *L = t->L;
    tide_datum value;
    tide_any_box *box;
    size_t count = 0;
    lua_newtable(L);
    for (size_t cursor = 0; still_frozen(t) && (box = tide_graph_box(t->graph, &cursor));) {
        tide_any_graph(box, &value);
        if (!push(t, value)) return false;
        lua_rawseti(L, -2, (lua_Integer)cursor);
    }
    if (!still_frozen(t)) return false;
    tl_core(L, t->world);
    for (size_t cursor = 0; tide_graph_box(t->graph, &cursor); lua_pop(L, 1), count++) {
        lua_rawgeti(L, -1, (lua_Integer)cursor);
        box = tl_box_make(L, t->world->pool, -1);
        bool held = tl_buffer_hold(made, box);
        tl_box_release(box);
        if (!held) tl_raise_no_memory(L);
    }
    tide_any_box **cells = (tide_any_box **)(void *)made->boxes.data;
    made->boxes.length = 0;
    for (size_t cursor = 0, i = 0; i < count; i++) {
        box = tide_graph_box(t->graph, &cursor);
        tide_any_thaw(box);
        tl_box_adopt(box, cells[i]);
    }
    return true;
}

static bool has_foreign_handle(const tl_world *world, const tide_graph *graph) {
    const tide_datum *entry;
    for (size_t table = 0, count = 0; (entry = tide_graph_entries(graph, table, &count)); table++)
        for (size_t i = 0; i < 2 * count; i++)
            if (entry[i].tag == TIDE_DATA_HANDLE && !tl_box_is_local(world, entry[i].as.handle)) return true;
    return false;
}

// Pushes a new value from the box's encoding. Another Lua state's box stays that state's, and is decoded at each read.
static bool decode(lua_State *L, tl_world *world, tide_any_box *box, bool copy, tl_buffer *buffer) {
    const char *why = "an `any` of another Lua state is not plain data";
    if (!box->of->encode || box->of->encode(box, &buffer->bytes, &why) != TIDE_OK) tl_raise(L, "%s", why);
    tl_data_decode(&(tl_decoder){L, world, (const unsigned char *)buffer->bytes.data, false, false});
    if (tl_box_is_local(world, box)) return false;
    if (copy || tl_is_lua_box(box) || lua_isnil(L, -1)) return true;
    tl_core(L, world);
    tide_any_box *made = tl_box_make(L, world->pool, -1);
    if (tide_any_graph(box, NULL)) tide_any_thaw(box);
    tl_box_adopt(box, made);
    return true;
}

bool tl_box_thaw(lua_State *L, tl_world *world, tide_any_box *box, bool copy) {
    tl_need_stack(L, 0);
    tl_buffer *buffer = tl_buffer_push(L);
    int base = lua_gettop(L);
    tide_datum value;
    thawing t = {L, world, box, tide_any_graph(box, &value), base + 1};
    bool pushed = false;
    // A handle of another Lua state cannot be read. That must spoil only the values that hold it.
    if (!t.graph || has_foreign_handle(world, t.graph))
        pushed = !tl_box_is_local(world, box) && decode(L, world, box, copy, buffer);
    else if (make_tables(&t))
        pushed = copy ? push(&t, value) : adopt_all(&t, buffer) && tl_box_push(L, world, box);
    tl_release(&buffer->owner);
    lua_copy(L, -1, base);
    lua_settop(L, base - !pushed);
    return pushed;
}
