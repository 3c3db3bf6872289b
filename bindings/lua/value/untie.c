// Finding and replacing the tied vectors in plain tables.
#include "value/untie.h"

#include "state/message.h"
#include "state/vector.h"

enum { GLANCE_TABLES = 32, GLANCE_ENTRIES = 128 };

// Its address is the key in the registry of a weak set: the tables that were searched as part of a large value.
static const char untied_tables_key = 0;

// The value must be a table.
static bool is_tied_vector(lua_State *L, int index) {
    if (!tl_vector_size(L, index)) return false;
    lua_getmetatable(L, index);
    lua_rawgeti(L, -1, TL_VECTOR_OWNER + 1);
    bool tied = lua_rawget(L, index) != LUA_TNIL;
    lua_pop(L, 2);
    return tied;
}

static bool needs_search(lua_State *L, int index) {
    if (!lua_istable(L, index)) return false;
    int top = lua_gettop(L);
    bool needed = !lua_getmetatable(L, index);
    if (needed && lua_rawgetp(L, LUA_REGISTRYINDEX, &untied_tables_key) == LUA_TTABLE) {
        lua_pushvalue(L, index);
        needed = lua_rawget(L, -2) == LUA_TNIL;
    }
    lua_settop(L, top);
    return needed;
}

typedef struct glance {
    const void *tables[GLANCE_TABLES];
    int table_count, entry_count;
} glance;

// False if it finds a tied vector or reaches a limit, and the stack is then left for the caller to cut.
static bool glance_at(lua_State *L, glance *g, int table) {
    if (!needs_search(L, table)) return true;
    const void *identity = lua_topointer(L, table);
    for (int i = 0; i < g->table_count; i++)
        if (g->tables[i] == identity) return true;
    if (g->table_count == GLANCE_TABLES || !lua_checkstack(L, 6)) return false;
    g->tables[g->table_count++] = identity;
    int key = lua_gettop(L) + 1, value = key + 1;
    for (lua_pushnil(L); lua_next(L, table); lua_pop(L, 1)) {
        if (++g->entry_count > GLANCE_ENTRIES || !glance_at(L, g, key)) return false;
        if (lua_istable(L, value) && (is_tied_vector(L, value) || !glance_at(L, g, value))) return false;
    }
    return true;
}

bool tl_is_untied(lua_State *L, int index) {
    glance g;
    g.table_count = g.entry_count = 0;
    int top = lua_gettop(L);
    bool untied = glance_at(L, &g, index);
    lua_settop(L, top);
    return untied;
}

// `found` lists the tables to search, and has each as a key too.
static void queue_for_search(lua_State *L, int found, lua_Integer *count, int index) {
    if (!needs_search(L, index)) return;
    lua_pushvalue(L, index);
    if (lua_rawget(L, found) == LUA_TNIL) {
        lua_pushvalue(L, index);
        lua_pushboolean(L, true);
        lua_rawset(L, found);
        lua_pushvalue(L, index);
        lua_rawseti(L, found, ++*count);
    }
    lua_pop(L, 1);
}

// Places that shared the vector share its copy, which `copies` keeps.
static void push_untied_copy(lua_State *L, int copies, int index) {
    tl_vector vector;
    lua_pushvalue(L, index);
    if (lua_rawget(L, copies) != LUA_TNIL) return;
    lua_pop(L, 1);
    tl_to_vector(L, index, &vector);
    tl_vector_push(L, &vector, false);
    lua_pushvalue(L, index);
    lua_pushvalue(L, -2);
    lua_rawset(L, copies);
}

static void remember_untied(lua_State *L, int found, lua_Integer count) {
    if (lua_rawgetp(L, LUA_REGISTRYINDEX, &untied_tables_key) == LUA_TNIL) {
        lua_newtable(L);
        lua_createtable(L, 0, 1);
        lua_pushliteral(L, "k");
        lua_setfield(L, -2, "__mode");
        lua_setmetatable(L, -2);
        lua_pushvalue(L, -1);
        lua_rawsetp(L, LUA_REGISTRYINDEX, &untied_tables_key);
    }
    for (; count; count--) {
        lua_rawgeti(L, found, count);
        lua_pushboolean(L, true);
        lua_rawset(L, -3);
    }
}

void tl_untie(lua_State *L, int index) {
    tl_need_stack(L, 0);
    if (tl_is_untied(L, index)) return;
    int found = lua_gettop(L) + 1, table = found + 1, key = found + 2, value = found + 3;
    lua_Integer count = 0;
    lua_newtable(L);
    queue_for_search(L, found, &count, index);
    for (lua_Integer next = 1; next <= count; next++, lua_settop(L, found)) {
        lua_rawgeti(L, found, next);
        for (lua_pushnil(L); lua_next(L, table); lua_settop(L, key)) {
            queue_for_search(L, found, &count, key);
            queue_for_search(L, found, &count, value);
            if (!lua_istable(L, value) || !is_tied_vector(L, value)) continue;
            lua_pushvalue(L, key);
            push_untied_copy(L, found, value);
            lua_rawset(L, table);
        }
    }
    if (!tl_is_untied(L, index)) remember_untied(L, found, count);
    lua_settop(L, found - 1);
}
