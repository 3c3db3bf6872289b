// Runs a value's metamethods ahead of its conversion, leaving plain tables, and unties what goes in an `any`. Either
// may change the world, so types are kept by id. What is wrong with a value is left in it, for the conversion to
// report.
#include "state/table.h"
#include "state/vector.h"
#include "value/read.h"
#include "value/untie.h"
#include "value/write.h"

// What __len may claim.
enum { LONGEST_SEQUENCE = 1 << 26 };

typedef struct flattener {
    lua_State *L;
    tl_world *world;
    bool copy_any;
    int depth;
} flattener;

static void flatten(const flattener *f, tide_type_id id, int index);

static const tide_type *type_of(const flattener *f, tide_type_id id) { return tl_handle_of(f->L, f->world, id)->type; }

static bool has_metafield(lua_State *L, int index, const char *name) {
    if (luaL_getmetafield(L, index, name) == LUA_TNIL) return false;
    lua_pop(L, 1);
    return true;
}

// Pushes the copy of a struct's or a variant's table, with the fields that it only inherits.
static void push_fields(const flattener *f, tide_type_id id, int index) {
    lua_State *L = f->L;
    tl_push_pairs(L, index);
    int copy = lua_gettop(L);
    bool inherits = has_metafield(L, index, "__index");
    for (size_t i = 0;; i++) {
        const tide_type *type = type_of(f, id);
        if (i >= type->field_count) break;
        tide_type_id field_type = type->fields[i].type->id;
        lua_pushstring(L, type->fields[i].name);
        lua_pushvalue(L, -1);
        if (lua_rawget(L, copy) == LUA_TNIL && inherits) {
            lua_copy(L, -2, -1);
            lua_gettable(L, index);
        }
        flatten(f, field_type, copy + 2);
        lua_rawset(L, copy);
    }
}

static void push_sequence(lua_State *L, int index) {
    bool counted = has_metafield(L, index, "__len");
    if (!counted) tl_push_pairs(L, index);
    if (!counted && !has_metafield(L, index, "__index")) return;
    if (counted) lua_newtable(L);
    lua_Integer length = counted ? luaL_len(L, index) : 0;
    if (length < 0 || length > LONGEST_SEQUENCE)
        tl_raise(L, "a sequence cannot have the length %lld; the limit is %d", (long long)length, LONGEST_SEQUENCE);
    if (!counted) {
        // A class's __index is no source of elements, but a proxy's table is.
        luaL_getmetafield(L, index, "__index");
        length = lua_istable(L, -1) ? (lua_Integer)lua_rawlen(L, -1) : 0;
        lua_pop(L, 1);
    }
    for (lua_Integer position = 1; position <= length; position++) {
        lua_geti(L, index, position);
        lua_rawseti(L, -2, position);
    }
}

// Flattens each value of the table on top of the stack, which no script can reach.
static void flatten_values(const flattener *f, tide_type_id id) {
    lua_State *L = f->L;
    int table = lua_gettop(L);
    for (lua_pushnil(L); lua_next(L, table); lua_rawset(L, table)) {
        flatten(f, id, table + 2);
        lua_pushvalue(L, -2);
        lua_insert(L, -2);
    }
}

static void flatten(const flattener *outer, tide_type_id id, int index) {
    lua_State *L = outer->L;
    if (!lua_istable(L, index) && !tl_to_ref(L, index)) return;
    const flattener *f = &(flattener){L, outer->world, outer->copy_any, outer->depth + 1};
    // No type is this deep, but metamethods can declare the types anew at each level.
    if (f->depth > 2 * TIDE_MAX_TYPE_DEPTH) tl_raise(L, "a value's types kept changing while it was being read");
    tl_need_stack(L, 0);
    const tide_type *type = type_of(f, id);
    tide_kind kind = type->kind;
    tide_type_id element = type->element ? type->element->id : 0;
    if (kind == TIDE_KIND_OPAQUE && type->proxy) {
        flatten(f, type->proxy->id, index);
        return;
    }
    if (kind == TIDE_ANY && f->copy_any) {
        tl_push_deep_copy(L, index);
        lua_replace(L, index);
    }
    if (kind == TIDE_ANY) tl_untie(L, index);
    if (kind <= TIDE_ANY || kind == TIDE_KIND_ENUM || kind == TIDE_KIND_OPAQUE) return;

    const tl_ref *ref = tl_to_ref(L, index);
    if (ref) {
        tl_location from;
        if (!tl_ref_find(ref, &from) || from.type->kind == TIDE_KIND_OPAQUE) return;
        if (from.type == type && !(f->copy_any && type->has_any)) return;
        tl_ref_push_copy(L, ref, TL_WRITTEN);
        lua_replace(L, index);
    }
    if (kind == TIDE_KIND_STRUCT && tl_vector_size(L, index)) return;
    if (kind == TIDE_KIND_STRUCT || kind == TIDE_KIND_VARIANT) {
        push_fields(f, id, index);
    } else {
        if (kind == TIDE_KIND_MAP)
            tl_push_pairs(L, index);
        else
            push_sequence(L, index);
        if (kind != TIDE_KIND_SET && kind != TIDE_KIND_FLAGS) flatten_values(f, element);
    }
    lua_replace(L, index);
}

void tl_flatten(lua_State *L, tl_world *world, tide_type_id type, int index, bool copy_any) {
    flatten(&(flattener){L, world, copy_any, 0}, type, lua_absindex(L, index));
}
