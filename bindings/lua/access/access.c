// The metamethods of references. Interpreted systems spend their time on fields, elements and entries that are
// there, so those have short paths here. All else, and every error, is left to child.c and assign.c.
#include "access/access.h"

#include "ref/methods.h"
#include "state/scalar.h"
#include "value/read.h"

#include "private/direct.h"

const tl_ref *tl_check_ref(lua_State *L) {
    const tl_ref *ref = tl_to_ref(L, 1);
    if (!ref) tl_raise_value(L, 1, "the first argument", "a reference (call a list's methods with ':')");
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

// The reference's type, if it is at hand.
static const tide_type *cached_type(const tl_ref *ref) {
    return ref && ref->version == *ref->world->types_version ? ref->type : NULL;
}

static bool is_sequence(const tide_type *type) { return type->kind == TIDE_KIND_ARRAY || type->kind == TIDE_KIND_LIST; }

// The second argument as an index from zero, if it is a position.
static inline bool to_index(lua_State *L, size_t *index) {
    if (!lua_isinteger(L, 2)) return false;
    lua_Unsigned from_zero = (lua_Unsigned)lua_tointeger(L, 2) - 1;
    *index = (size_t)from_zero;
    return *index == from_zero;
}

// These two give the address of an up-to-date reference's place, or NULL for the general path to say why not.

TL_INLINE char *address_to_read(const tl_ref *ref) {
    tl_location location;
    if (ref->lease && *ref->lease) return ref->row;
    if (!ref->direct || ref->root >= TL_EVENT) return tl_ref_find(ref, &location) ? location.value : NULL;
    char *root = (char *)(ref->root == TL_COMPONENT ? tide_get_id(ref->world->core, ref->owner, ref->root_type)
                                                    : tide_get_resource_id(ref->world->core, ref->root_type));
    return root ? root + ref->offset : NULL;
}

TL_INLINE char *address_to_write(const tl_ref *ref) {
    tl_location location;
    if (TL_LIKELY(ref->lease && ref->unwatched && *ref->lease)) return ref->row;
    if (!ref->direct || ref->root >= TL_EVENT)
        return tl_ref_find(ref, &location) && !location.readonly && tl_ref_mark(ref, &location) ? location.value : NULL;
    char *root = ref->root == TL_COMPONENT ? tide_edit_now(ref->world->core, ref->owner, ref->root_type)
                                           : tide_edit_resource_id(ref->world->core, ref->root_type);
    return root ? root + ref->offset : NULL;
}

// Whether `ipairs` is asking a reference that has no positions, where it is to find none as it would in a table.
static bool ends_ipairs(lua_State *L, const tide_type *type) {
    lua_Debug caller;
    if (!lua_isinteger(L, 2) || is_sequence(type)) return false;
    if (type->key && tl_is_scalar_kind(type->key->kind)) return false;
    return lua_getstack(L, 1, &caller) && lua_getinfo(L, "nS", &caller) && strcmp(caller.what, "C") == 0 &&
           strcmp(caller.namewhat, "for iterator") == 0;
}

TL_NOINLINE static int index_slowly(lua_State *L) {
    lua_settop(L, 2);
    if (tl_method_push(L, tl_check_ref(L), 2)) return 1;
    const tl_ref *ref = check_and_prepare(L);
    const tide_type *type = cached_type(ref);
    if (type && type->kind == TIDE_KIND_LIST && lua_type(L, 2) == LUA_TSTRING) {
        lua_pushvalue(L, 2);
        if (lua_rawget(L, lua_upvalueindex(1)) != LUA_TNIL) return 1;
    }
    if (type && ends_ipairs(L, type)) return 0;
    tl_ref_get(L, 1, 2);
    return 1;
}

static bool push_element(lua_State *L, const tl_ref *ref, const tide_type *type) {
    size_t index;
    const char *list = to_index(L, &index) ? address_to_read(ref) : NULL;
    if (!list) return false;
    void *value = tide_list_at(type, list, index);
    if (!value) {
        lua_pushnil(L);
        return true;
    }
    if (tl_scalar_push(L, type->element->kind, value)) return true;
    if (!tl_reads_as_reference(type->element)) return tl_push_simple(L, ref->world, type->element, value);
    tl_segment segment = {
        type->kind == TIDE_KIND_LIST ? TL_SEGMENT_ITEM : TL_SEGMENT_SLOT, 0, index, NULL, {.index = (int64_t)index}};
    bool readonly = ref->readonly || type->element->attributes.readonly;
    tl_ref_push_child(L, ref, &(tl_child){segment, NULL, type->element, value, readonly, false});
    return true;
}

static bool push_entry(lua_State *L, const tl_ref *ref, const tide_type *type) {
    tl_map_key key;
    if (type->key->kind == TIDE_KIND_ENUM || (type->element && tl_reads_as_reference(type->element))) return false;
    const char *map = tl_to_map_key(L, 2, type->key, &key) ? address_to_read(ref) : NULL;
    if (!map) return false;
    const void *value = tide_map_find(type, map, &key);
    if (value && type->element) return tl_push_simple(L, ref->world, type->element, value);
    if (value)
        lua_pushboolean(L, true);
    else
        lua_pushnil(L);
    return true;
}

static bool push_held(lua_State *L, const tl_ref *ref) {
    const tide_type *type = cached_type(ref);
    return type && (is_sequence(type) ? push_element(L, ref, type) : type->key && push_entry(L, ref, type));
}

static bool push_field(lua_State *L, const tl_ref *ref, const tl_field *field) {
    char *value = address_to_read(ref);
    if (!value) return false;
    value += field->offset;
    if (tl_scalar_push(L, field->kind, value)) return true;
    const tide_type *type = field->field->type;
    if (tide_vector_size(type)) {
        tl_ref_push_vector(L, 1, 2, type, value);
        return true;
    }
    if (!tl_reads_as_reference(type)) return tl_push_simple(L, ref->world, type, value);
    tl_segment segment = {TL_SEGMENT_FIELD, 0, field->path_key, field->field, {field->name}};
    tl_ref_push_child(L, ref, &(tl_child){segment, NULL, type, value, ref->readonly || field->readonly, true});
    return true;
}

TL_NOINLINE static int index_by_look_up(lua_State *L, const tl_ref *ref, const void *key) {
    const tl_field *field = cached_field(ref, key);
    return (field ? push_field(L, ref, field) : push_held(L, ref)) ? 1 : index_slowly(L);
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

// Each of these returns false for the general path to do the store, or to say why it cannot be done.

static bool store_element(lua_State *L, const tl_ref *ref, const tide_type *type) {
    size_t index;
    tl_scalar scalar;
    tide_kind kind = type->element->kind;
    if (!to_index(L, &index) || lua_isnil(L, 3) || !tl_scalar_take(L, 3, kind, &scalar)) return false;
    char *list = address_to_read(ref);
    size_t count = tide_list_count(type, list);
    if (!list || index >= count + (type->kind == TIDE_KIND_LIST) || !(list = address_to_write(ref))) return false;
    tl_scalar appended;
    tl_scalar_store(index < count ? tide_list_at(type, list, index) : &appended, kind, scalar);
    return index < count || tide_list_insert(type, list, index, &appended) == TIDE_OK;
}

static bool store_entry(lua_State *L, const tl_ref *ref, const tide_type *type) {
    tl_map_key key;
    tl_scalar scalar = {0}, stored;
    const tide_type *element = type->element;
    int given = lua_type(L, 3);
    if (element ? !tl_is_scalar_kind(element->kind) : given > LUA_TBOOLEAN) return false;
    bool removing = element ? given == LUA_TNIL : !lua_toboolean(L, 3);
    if (element && !removing && !tl_scalar_take(L, 3, element->kind, &scalar)) return false;
    char *map = tl_to_map_key(L, 2, type->key, &key) ? address_to_write(ref) : NULL;
    if (!map) return false;
    if (removing) return tide_map_remove(type, map, &key) <= TIDE_ABSENT;
    void *there = element ? tide_map_find(type, map, &key) : NULL;
    if (element) tl_scalar_store(there ? there : &stored, element->kind, scalar);
    return there || tide_map_set(type, map, &key, element ? &stored : NULL) == TIDE_OK;
}

static bool store_held(lua_State *L, const tl_ref *ref) {
    const tide_type *type = cached_type(ref);
    if (!type || ref->readonly) return false;
    return is_sequence(type) ? store_element(L, ref, type) : type->key && store_entry(L, ref, type);
}

static bool store_string(lua_State *L, const tl_ref *ref, const tl_field *field) {
    if (field->readonly || ref->readonly || lua_type(L, 3) != LUA_TSTRING) return false;
    size_t length;
    const char *text = lua_tolstring(L, 3, &length);
    char *value = address_to_write(ref);
    return value && tide_string_set(field->field->type, (void *)(value + field->offset), text, length) == TIDE_OK;
}

static bool store_member(lua_State *L, const tl_ref *ref, const tl_field *field) {
    if (field->kind != TIDE_KIND_ENUM || field->readonly || ref->readonly) return false;
    const tide_member *member = tl_to_member(L, 3, field->field->type);
    char *value = member ? address_to_write(ref) : NULL;
    if (value) tl_scalar_store(value + field->offset, field->field->type->element->kind, (tl_scalar){member->value});
    return value;
}

TL_NOINLINE static int store_slowly(lua_State *L, const tl_ref *ref, const tl_field *field) {
    if (!field                       ? store_held(L, ref)
        : field->kind == TIDE_STRING ? store_string(L, ref, field)
                                     : store_member(L, ref, field))
        return 0;
    lua_settop(L, 3);
    tl_ref_set(L, check_and_prepare(L), 2, 3);
    return 0;
}

static int store_in_reference(lua_State *L) {
    const tl_ref *ref = indexed_reference(L);
    const tl_field *field = cached_field(ref, lua_topointer(L, 2));
    tl_scalar scalar;
    char *value;
    if (!TL_LIKELY(field && !field->readonly && !ref->readonly && tl_scalar_take(L, 3, field->kind, &scalar) &&
                   (value = address_to_write(ref))))
        return store_slowly(L, ref, field);
    tl_scalar_store(value + field->offset, field->kind, scalar);
    return 0;
}

static size_t length_of(tl_location location) {
    switch (location.type->kind) {
    case TIDE_KIND_ARRAY:
    case TIDE_KIND_LIST: return tide_list_count(location.type, location.value);
    case TIDE_KIND_MAP:
    case TIDE_KIND_SET: return tide_map_count(location.type, location.value);
    case TIDE_KIND_FLAGS: return location.type->member_count;
    case TIDE_KIND_VARIANT: return 1;
    default: return location.type->field_count;
    }
}

static int length(lua_State *L) {
    const tl_ref *ref = indexed_reference(L);
    tl_location location = {cached_type(ref), NULL, false};
    if (!location.type || !(location.value = address_to_read(ref))) location = tl_ref_read(L, tl_check_ref(L));
    lua_pushinteger(L, (lua_Integer)length_of(location));
    return 1;
}

static int equals(lua_State *L) {
    const tl_ref *a = tl_to_ref(L, 1), *b = tl_to_ref(L, 2);
    lua_pushboolean(L, a && b && tl_ref_same_location(a, b));
    return 1;
}

int tl_ecs_case(lua_State *L) {
    const tl_ref *ref = tl_to_ref(L, 1);
    if (!ref) tl_raise_value(L, 1, "the argument of ecs.case", "a reference to a variant");
    tl_location location = tl_ref_read(L, ref);
    if (location.type->kind != TIDE_KIND_VARIANT)
        tl_raise_at(L, &(tl_trail){.ref = ref}, " is %s, which is not a variant", location.type->name);
    lua_pushstring(L, tide_variant_case(location.type, location.value)->name);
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
        {"__newindex", store_in_reference}, {"__len", length}, {"__pairs", tl_ref_pairs}, {"__eq", equals},
        {"__tostring", tl_ref_to_string},   {NULL, NULL},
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
