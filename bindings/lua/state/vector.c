// Recognising, reading and making vectors. Each metatable also holds the names of the raw fields at its positions, and
// its size under an address, so that C can use them without making a string.
#include "state/vector.h"

#include <string.h>

const char *const tl_vector_fields[] = {"_x", "_y", "_z", "_w", "_owner", "_key"};
const char *const tl_coordinate_names[] = {"x", "y", "z", "w"};

// The address at a size is the key of its metatable in the registry. The first is the key of the size in the metatable,
// and the second that of the set of sealed values.
static const char vector_keys[5] = {0};

const tide_type_desc *tl_vector_desc(int size) {
    return size == 2 ? TIDE_DESC(tide_vec2) : size == 3 ? TIDE_DESC(tide_vec3) : TIDE_DESC(tide_quat);
}

void tl_vector_register(lua_State *L, int size) {
    for (int i = 0; i < TL_VECTOR_FIELDS; i++) {
        lua_pushstring(L, tl_vector_fields[i]);
        lua_rawseti(L, -2, i + 1);
    }
    lua_pushinteger(L, size);
    lua_rawsetp(L, -2, vector_keys);
    lua_rawsetp(L, LUA_REGISTRYINDEX, &vector_keys[size]);
}

bool tl_is_sealed(lua_State *L, int index) {
    const void *identity = lua_topointer(L, index);
    bool sealed = lua_rawgetp(L, LUA_REGISTRYINDEX, &vector_keys[1]) == LUA_TTABLE;
    if (sealed) {
        sealed = lua_rawgetp(L, -1, identity) != LUA_TNIL;
        lua_pop(L, 1);
    }
    lua_pop(L, 1);
    return sealed;
}

void tl_seal(lua_State *L) {
    int value = lua_gettop(L);
    luaL_checkstack(L, 6, NULL);
    if (lua_type(L, value) > LUA_TSTRING && !tl_is_sealed(L, value)) {
        if (lua_rawgetp(L, LUA_REGISTRYINDEX, &vector_keys[1]) == LUA_TNIL) {
            lua_newtable(L);
            lua_pushvalue(L, -1);
            lua_rawsetp(L, LUA_REGISTRYINDEX, &vector_keys[1]);
        }
        lua_pushvalue(L, value);
        lua_rawsetp(L, -2, lua_topointer(L, value));
        for (int i = 1; lua_getupvalue(L, value, i); i++) tl_seal(L);
        for (lua_pushnil(L); lua_istable(L, value) && lua_next(L, value);) tl_seal(L);
        if (lua_isuserdata(L, value) && lua_getmetatable(L, value)) tl_seal(L);
    }
    lua_settop(L, value - 1);
}

void tl_vector_metatable_push(lua_State *L, int size) { lua_rawgetp(L, LUA_REGISTRYINDEX, &vector_keys[size]); }

int tl_vector_metatable_size(lua_State *L, int index) {
    int size = lua_rawgetp(L, index, vector_keys) == LUA_TNUMBER ? (int)lua_tointeger(L, -1) : 0;
    lua_pop(L, 1);
    return size;
}

int tl_vector_size(lua_State *L, int index) {
    if (!lua_istable(L, index) || !lua_getmetatable(L, index)) return 0;
    int size = tl_vector_metatable_size(L, -1);
    lua_pop(L, 1);
    return size;
}

bool tl_to_vector(lua_State *L, int index, tl_vector *vector) {
    index = lua_absindex(L, index);
    if (!lua_istable(L, index) || !lua_getmetatable(L, index)) return false;
    bool sound = (vector->size = tl_vector_metatable_size(L, -1)) != 0;
    for (int i = 0; i < vector->size; i++) {
        lua_rawgeti(L, -1, i + 1);
        sound &= lua_rawget(L, index) == LUA_TNUMBER;
        vector->at[i] = lua_tonumber(L, -1);
        lua_pop(L, 1);
    }
    lua_pop(L, 1);
    return sound;
}

tl_vector tl_vector_at(const tide_type *type, const void *value) {
    tl_vector vector = {(int)type->field_count, {0}};
    for (int i = 0; i < vector.size; i++) {
        float coordinate;
        memcpy(&coordinate, (const char *)value + (size_t)i * sizeof coordinate, sizeof coordinate);
        vector.at[i] = coordinate;
    }
    return vector;
}

int tl_coordinate_named(const char *name, int size) {
    for (int i = 0; name && i < size; i++)
        if (name[0] == tl_coordinate_names[i][0] && !name[1]) return i;
    return -1;
}

int tl_vector_size_like(const tide_type *type) {
    if (type->kind != TIDE_KIND_STRUCT || type->field_count < 2 || type->field_count > 4) return 0;
    int size = (int)type->field_count;
    for (const tide_field *field = type->fields; field < type->fields + size; field++)
        if (tl_coordinate_named(field->name, size) < 0 || field->type->kind < TIDE_I8 || field->type->kind > TIDE_F64)
            return 0;
    return size;
}

// The table and its metatable are on top of the stack.
static void set_coordinates(lua_State *L, const tl_vector *vector) {
    for (int i = 0; i < vector->size; i++) {
        lua_rawgeti(L, -1, i + 1);
        lua_pushnumber(L, vector->at[i]);
        lua_rawset(L, -4);
    }
}

void tl_vector_push(lua_State *L, const tl_vector *vector, bool bound) {
    lua_createtable(L, 0, vector->size + (bound ? 2 : 0));
    tl_vector_metatable_push(L, vector->size);
    set_coordinates(L, vector);
    for (int field = TL_VECTOR_OWNER; bound && field <= TL_VECTOR_KEY; field++) {
        lua_rawgeti(L, -1, field + 1);
        lua_pushvalue(L, field - TL_VECTOR_OWNER - 5);
        lua_rawset(L, -4);
    }
    lua_setmetatable(L, -2);
    if (!bound) return;
    lua_replace(L, -3);
    lua_pop(L, 1);
}

// Each suffix of this that has two underscores or more is a mark.
static const char vector_marks[] = "______________________________________________________________" TL_VECTOR_MARK;

// The table's mark, within `vector_marks`, if it has just that and the coordinates of a vector; or NULL.
static const char *find_vector_mark(lua_State *L, int table, tl_vector *vector) {
    const char *mark = NULL;
    int present = 0;
    vector->size = 0;
    for (lua_pushnil(L); lua_next(L, table); lua_pop(L, 1)) {
        size_t length = 0;
        const char *key = lua_type(L, -2) == LUA_TSTRING ? lua_tolstring(L, -2, &length) : NULL;
        int coordinate = length == 1 ? tl_coordinate_named(key, 4) : -1;
        if (coordinate >= 0 && lua_type(L, -1) == LUA_TNUMBER) {
            vector->at[coordinate] = lua_tonumber(L, -1);
            vector->size++;
            present |= 1 << coordinate;
            continue;
        }
        bool fits = !mark && length >= strlen(TL_VECTOR_MARK) && length < sizeof vector_marks;
        mark = fits ? vector_marks + (sizeof vector_marks - 1 - length) : NULL;
        if (!mark || memcmp(key, mark, length) != 0 || !lua_isboolean(L, -1) || !lua_toboolean(L, -1)) {
            lua_pop(L, 2);
            return NULL;
        }
    }
    return vector->size >= 2 && present == (1 << vector->size) - 1 ? mark : NULL;
}

const char *tl_vector_escaped_mark(lua_State *L, int index) {
    tl_vector vector;
    const char *mark = find_vector_mark(L, index, &vector);
    return mark && mark != vector_marks ? mark - 1 : NULL;
}

void tl_vector_revive(lua_State *L) {
    int table = lua_gettop(L);
    tl_vector vector;
    const char *mark = find_vector_mark(L, table, &vector);
    if (!mark) return;
    lua_pushnil(L);
    lua_setfield(L, table, mark);
    if (strcmp(mark, TL_VECTOR_MARK) != 0) {
        lua_pushboolean(L, true);
        lua_setfield(L, table, mark + 1);
        return;
    }
    for (int i = 0; i < vector.size; i++) {
        lua_pushnil(L);
        lua_setfield(L, table, tl_coordinate_names[i]);
    }
    tl_vector_metatable_push(L, vector.size);
    set_coordinates(L, &vector);
    lua_setmetatable(L, table);
}
