// What a handle shows. Each list is made afresh, and the type is looked up again after every allocation.
#include <string.h>

#include "state/object.h"
#include "type/type.h"
#include "value/read.h"

// A field, a case or a member.
typedef struct part {
    const tl_type *handle;
    size_t at;
} part;

static const tide_type *type_of(lua_State *L, const tl_type *handle) {
    const tide_type *type = tide_type_get(tl_core(L, handle->world), handle->id);
    if (!type) tl_raise(L, "the type %s no longer exists", handle->name);
    return type;
}

static size_t count_parts(const tide_type *type) { return type->field_count + type->member_count; }

// A member is seen as a field with no type.
static tide_field part_of(lua_State *L, const part *which) {
    const tide_type *type = type_of(L, which->handle);
    if (which->at >= count_parts(type)) tl_raise(L, "%s was declared again while it was being read", type->name);
    if (type->field_count) return type->fields[which->at];
    return (tide_field){.name = type->members[which->at].name, .attributes = type->members[which->at].attributes};
}

static tl_location find_default(lua_State *L, const void *which) {
    tide_field field = part_of(L, which);
    if (!field.default_value) tl_raise(L, "%s was declared again while it was being read", field.name);
    return (tl_location){field.type, (void *)field.default_value, true};
}

// Replaces the name on top of the stack, which is empty for the type itself.
static void swap_for_meta(lua_State *L, const tl_type *handle) {
    int name = lua_gettop(L);
    tl_core(L, handle->world);
    tl_push_slot(L, handle->world, TL_META);
    if (lua_rawgeti(L, -1, handle->id) != LUA_TNIL) {
        lua_pushvalue(L, name);
        lua_rawget(L, -2);
    }
    lua_copy(L, -1, name);
    lua_settop(L, name);
}

static void push_part(lua_State *L, const part *which) {
    lua_newtable(L);
    lua_pushstring(L, part_of(L, which).name);
    lua_pushvalue(L, -1);
    lua_setfield(L, -3, "name");
    swap_for_meta(L, which->handle);
    lua_setfield(L, -2, "meta");
    for (const char *const *key = tl_attribute_keys; *key; key++) {
        tide_field field = part_of(L, which);
        if (tl_attribute_push(L, &field.attributes, *key)) lua_setfield(L, -2, *key);
    }
    tide_field field = part_of(L, which);
    if (!field.type) {
        lua_pushinteger(L, type_of(L, which->handle)->members[which->at].value);
        lua_setfield(L, -2, "value");
        return;
    }
    tl_handle_push(L, which->handle->world, field.type->id);
    lua_setfield(L, -2, "type");
    lua_pushinteger(L, (lua_Integer)field.offset);
    lua_setfield(L, -2, "offset");
    if (!field.default_value) return;
    tl_push_copy(L, which->handle->world, find_default, which, TL_DEFAULT, NULL);
    lua_setfield(L, -2, "default");
}

static void push_parts(lua_State *L, const tl_type *handle) {
    lua_newtable(L);
    for (part which = {handle, 0}; which.at < count_parts(type_of(L, handle)); which.at++) {
        push_part(L, &which);
        lua_rawseti(L, -2, (lua_Integer)which.at + 1);
    }
}

static void push_members(lua_State *L, const tl_type *handle) {
    lua_newtable(L);
    const tide_type *type;
    for (size_t at = 0; at < (type = type_of(L, handle))->member_count; at++) {
        int64_t value = type->members[at].value;
        lua_pushstring(L, type->members[at].name);
        lua_pushinteger(L, value);
        lua_rawset(L, -3);
    }
}

static void push_requirements(lua_State *L, const tl_type *handle) {
    lua_newtable(L);
    const tide_type *type;
    for (size_t at = 0; at < (type = type_of(L, handle))->attributes.required_count; at++) {
        tide_type_id id = tide_type_find(handle->world->core, type->attributes.required[at]);
        if (id)
            tl_handle_push(L, handle->world, id);
        else
            lua_pushstring(L, type->attributes.required[at]);
        lua_rawseti(L, -2, (lua_Integer)at + 1);
    }
}

// Pushes nothing for a property that types of this kind lack.
static bool push_by_kind(lua_State *L, const tl_type *handle, const tide_type *type, const char *key) {
    bool has_members = type->kind == TIDE_KIND_ENUM || type->kind == TIDE_KIND_FLAGS;
    if (strcmp(key, "fields") == 0) {
        if (type->kind == TIDE_KIND_STRUCT) push_parts(L, handle);
    } else if (strcmp(key, "requires") == 0) {
        if (type->attributes.required_count) push_requirements(L, handle);
    } else if (strcmp(key, "cases") == 0) {
        if (type->kind == TIDE_KIND_VARIANT) push_parts(L, handle);
    } else if (strcmp(key, "members") == 0) {
        if (has_members) push_members(L, handle);
    } else if (strcmp(key, "member_list") == 0) {
        if (has_members) push_parts(L, handle);
    } else if (strcmp(key, "element") == 0) {
        if (type->element && !has_members) tl_handle_push(L, handle->world, type->element->id);
    } else if (strcmp(key, "key") == 0) {
        if (type->key) tl_handle_push(L, handle->world, type->key->id);
    } else if (strcmp(key, "relation") == 0) {
        if (type->attributes.relation) lua_pushboolean(L, true);
    } else if (strcmp(key, "exclusive") == 0) {
        if (type->attributes.exclusive) lua_pushboolean(L, true);
    } else if (strcmp(key, "symmetric") == 0) {
        if (type->attributes.symmetric) lua_pushboolean(L, true);
    } else if (strcmp(key, "cascade") == 0) {
        if (type->attributes.cascade) lua_pushboolean(L, true);
    } else if (strcmp(key, "length") == 0) {
        if (type->kind == TIDE_KIND_ARRAY) lua_pushinteger(L, (lua_Integer)type->length);
    } else {
        return false;
    }
    return true;
}

int tl_handle_index(lua_State *L) {
    const tl_type *handle = tl_check_object(L, 1, &tl_type_class);
    const char *key = tl_check_name(L, 2, "the property of a type");
    lua_settop(L, 2);
    lua_pushnil(L);
    if (strcmp(key, "name") == 0) {
        // The type may have been renamed, or be gone.
        bool exists = tide_type_get(handle->world->core, handle->id) != NULL;
        lua_pushstring(L, exists ? tl_handle_of(L, handle->world, handle->id)->name : handle->name);
        return 1;
    }
    const tide_type *type = type_of(L, handle);
    if (strcmp(key, "kind") == 0) {
        lua_pushstring(L, tide_kind_name(type->kind));
    } else if (strcmp(key, "size") == 0) {
        lua_pushinteger(L, (lua_Integer)type->size);
    } else if (strcmp(key, "align") == 0) {
        lua_pushinteger(L, (lua_Integer)type->align);
    } else if (strcmp(key, "native") == 0) {
        lua_pushboolean(L, !type->scripted);
    } else if (strcmp(key, "meta") == 0) {
        lua_pushliteral(L, "");
        swap_for_meta(L, handle);
    } else if (!push_by_kind(L, handle, type, key) && !tl_attribute_push(L, &type->attributes, key)) {
        tl_raise(
            L,
            "the type %s has no property '%s' (it has name, kind, size, align, native, its attributes and, by kind, "
            "fields, members, cases, element, key and length)",
            handle->name, key);
    }
    return 1;
}
