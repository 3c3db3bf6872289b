// The metamethods of references. Reading and writing a struct's number is what interpreted systems spend their time
// on, so that is done here with the fewest calls, and all else is left to child.c and store.c.
#include "access.h"

#include "read.h"
#include "scalar.h"

const tl_ref *tl_check_ref(lua_State *L) {
    const tl_ref *ref = tl_to_ref(L, 1);
    if (!ref) tl_raise_value(L, 1, "the first argument", "a reference");
    return ref;
}

// Only the debug library can call these metamethods with another value, so a userdata's size goes unchecked.
TL_INLINE const tl_ref *indexed_reference(lua_State *L) {
    const tl_ref *ref = lua_touserdata(L, 1);
    return ref && ref->of == &tl_ref_class ? ref : NULL;
}

// The field that the key names, if the reference is up to date and leads to a struct.
TL_INLINE const tl_field *cached_field(const tl_ref *ref, const void *key) {
    return ref && ref->version == *ref->world->types_version ? tl_field_by_key(ref->handle, key) : NULL;
}

// Gives the reference its handle, so that the next access finds its field at once.
static const tl_ref *check_and_prepare(lua_State *L) {
    tl_ref *ref = (tl_ref *)tl_check_ref(L);
    if (ref->version == *ref->world->types_version && ref->handle != &tl_blank_handle) return ref;
    const tl_type *handle = tl_handle_of(L, ref->world, tl_ref_read(L, ref).type->id);
    if (handle->version == ref->version) ref->handle = handle;
    return ref;
}

TL_NOINLINE static int index_slowly(lua_State *L) {
    lua_settop(L, 2);
    const tl_ref *ref = check_and_prepare(L);
    if (lua_type(L, 2) == LUA_TSTRING && ref->version == *ref->world->types_version && ref->handle->type &&
        ref->handle->type->kind == TIDE_KIND_LIST) {
        lua_pushvalue(L, 2);
        if (lua_rawget(L, lua_upvalueindex(1)) != LUA_TNIL) return 1;
    }
    tl_ref_get(L, ref, 2);
    return 1;
}

TL_NOINLINE static int index_by_look_up(lua_State *L, const tl_ref *ref, const void *key) {
    const tl_field *field = cached_field(ref, key);
    if (!TL_LIKELY(field && field->kind <= TIDE_ENTITY)) return index_slowly(L);
    const char *value;
    tl_place place;
    if (TL_LIKELY(ref->direct && ref->root == TL_COMPONENT)) {
        if (!(value = tide_get_id(ref->world->core, ref->owner, ref->root_type))) return index_slowly(L);
        value += ref->offset + field->offset;
    } else {
        if (!tl_ref_find(ref, &place)) return index_slowly(L);
        value = (const char *)place.value + field->offset;
    }
    if (!tl_scalar_push(L, field->kind, value)) tl_push_simple(L, ref->world, field->field->type, value);
    return 1;
}

// No loop sees its types migrate, so the offsets of a leased reference hold even if its handle is out of date.
static int index_reference(lua_State *L) {
    const void *key = lua_topointer(L, 2);
    const tl_ref *ref = indexed_reference(L);
    if (TL_LIKELY(ref && ref->lease && *ref->lease)) {
        const tl_field *field = tl_field_by_key(ref->handle, key);
        if (TL_LIKELY(field && tl_scalar_push(L, field->kind, ref->row + field->offset))) return 1;
    }
    return index_by_look_up(L, ref, key);
}

TL_NOINLINE static int store_slowly(lua_State *L) {
    lua_settop(L, 3);
    tl_ref_set(L, check_and_prepare(L), 2, 3);
    return 0;
}

static int store_in_reference(lua_State *L) {
    const tl_ref *ref = indexed_reference(L);
    const tl_field *field = cached_field(ref, lua_topointer(L, 2));
    tl_scalar scalar;
    if (!TL_LIKELY(field && !field->readonly && !ref->readonly && tl_scalar_take(L, 3, field->kind, &scalar)))
        return store_slowly(L);
    char *value;
    tl_place place;
    if (TL_LIKELY(ref->lease && ref->unwatched && *ref->lease)) {
        value = ref->row;
    } else if (ref->direct && ref->root == TL_COMPONENT) {
        if (!(value = tide_edit_id(ref->world->core, ref->owner, ref->root_type))) return store_slowly(L);
        value += ref->offset;
    } else {
        if (!tl_ref_find(ref, &place) || !tl_ref_mark(ref, &place)) return store_slowly(L);
        value = place.value;
    }
    tl_scalar_store(value + field->offset, field->kind, scalar);
    return 0;
}

static size_t length_of(tl_place place) {
    switch (place.type->kind) {
    case TIDE_KIND_ARRAY:
    case TIDE_KIND_LIST: return tide_list_count(place.type, place.value);
    case TIDE_KIND_MAP:
    case TIDE_KIND_SET: return tide_map_count(place.type, place.value);
    case TIDE_KIND_FLAGS: return place.type->member_count;
    case TIDE_KIND_VARIANT: return 1;
    default: return place.type->field_count;
    }
}

static int length(lua_State *L) {
    lua_pushinteger(L, (lua_Integer)length_of(tl_ref_read(L, tl_check_ref(L))));
    return 1;
}

// The upvalues are the reference, the last position, and the keys that there were at first, or nil for positions.
static int next_pair(lua_State *L) {
    const tl_ref *ref = lua_touserdata(L, lua_upvalueindex(1));
    bool by_position = lua_isnil(L, lua_upvalueindex(3));
    do {
        lua_settop(L, 0);
        lua_Integer position = lua_tointeger(L, lua_upvalueindex(2)) + 1;
        lua_pushinteger(L, position);
        lua_copy(L, 1, lua_upvalueindex(2));
        if (by_position) return tl_ref_get(L, ref, 1) ? 2 : 0;
        if (lua_rawgeti(L, lua_upvalueindex(3), position) == LUA_TNIL) return 0;
    } while (!tl_ref_get(L, ref, 2));
    return 2;
}

static int pairs(lua_State *L) {
    const tl_ref *ref = tl_check_ref(L);
    tide_kind kind = tl_ref_read(L, ref).type->kind;
    lua_settop(L, 1);
    lua_pushinteger(L, 0);
    if (kind == TIDE_KIND_ARRAY || kind == TIDE_KIND_LIST)
        lua_pushnil(L);
    else
        tl_ref_push_copy(L, ref, TL_KEYS);
    lua_pushcclosure(L, next_pair, 3);
    return 1;
}

static int equals(lua_State *L) {
    const tl_ref *a = tl_to_ref(L, 1), *b = tl_to_ref(L, 2);
    lua_pushboolean(L, a && b && tl_ref_same_place(a, b));
    return 1;
}

static int to_string(lua_State *L) {
    const tl_ref *ref = tl_check_ref(L);
    tl_place place;
    tl_text text;
    tl_text_clear(&text);
    tl_ref_add_path(&text, ref);
    if (ref->root == TL_COMPONENT)
        tl_text_add(&text, " of entity %llu", (unsigned long long)ref->owner);
    else
        tl_text_add(&text, ref->root == TL_RESOURCE ? " of the resources" : " of an event");
    if (!tl_ref_find(ref, &place)) {
        tl_text_add(&text, " (gone)");
    } else if (place.type->kind == TIDE_KIND_STRUCT) {
        for (const tide_field *field = place.type->fields; field < place.type->fields + place.type->field_count;
             field++) {
            tl_text_add(&text, "%s %s = ", field == place.type->fields ? " {" : ",", field->name);
            tl_text_add_place(&text, L, field->type, (const char *)place.value + field->offset);
        }
        if (place.type->field_count) tl_text_add(&text, " }");
    }
    lua_pushlstring(L, text.data, text.length);
    return 1;
}

int tl_ecs_case(lua_State *L) {
    const tl_ref *ref = tl_check_ref(L);
    tl_place place = tl_ref_read(L, ref);
    if (place.type->kind != TIDE_KIND_VARIANT)
        tl_raise_at(L, &(tl_trail){.ref = ref}, " is %s, which is not a variant", place.type->name);
    lua_pushstring(L, tide_variant_case(place.type, place.value)->name);
    return 1;
}

int tl_ecs_typeof(lua_State *L) {
    const tl_ref *ref = tl_to_ref(L, 1);
    if (ref)
        tl_handle_push(L, ref->world, tl_ref_read(L, ref).type->id);
    else
        lua_pushnil(L);
    return 1;
}

void tl_ref_metatable_push(lua_State *L, int index) {
    static const luaL_Reg metamethods[] = {
        {"__newindex", store_in_reference}, {"__len", length}, {"__pairs", pairs}, {"__eq", equals},
        {"__tostring", to_string},          {NULL, NULL},
    };
    lua_createtable(L, 1, 16);
    // First, so that no other key pushes it out of the slot that Lua looks in first.
    lua_newtable(L);
    luaL_setfuncs(L, tl_list_methods, 0);
    lua_pushcclosure(L, index_reference, 1);
    lua_setfield(L, -2, "__index");
    luaL_setfuncs(L, metamethods, 0);
    lua_pushstring(L, tl_ref_class.name);
    lua_setfield(L, -2, "__name");
    lua_pushstring(L, tl_ref_class.name);
    lua_setfield(L, -2, "__metatable");
    lua_pushvalue(L, index);
    lua_rawseti(L, -2, 1);
}
