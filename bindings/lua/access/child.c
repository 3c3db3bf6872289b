// Reading through a reference of any kind: which child a key names, and what a script gets for it.
#include "access/access.h"
#include "base/hash.h"
#include "ref/part.h"
#include "state/scalar.h"
#include "value/read.h"

TL_COLD TL_NORETURN static void raise_unknown(lua_State *L, const tl_ref *ref, const tide_type *type, int key) {
    tl_text text;
    tl_text_clear(&text);
    tl_text_add_unknown(&text, L, type, key);
    tl_raise_at(L, &(tl_trail){&(tl_trail){.ref = ref}, .name = tl_to_name(L, key), .key = key}, "%s", text.data);
}

void tl_child_of_field(tl_location location, const tide_field *field, tl_child *child) {
    child->type = field->type;
    child->readonly = location.readonly || field->attributes.readonly;
    if (location.type->kind != TIDE_KIND_VARIANT || tide_variant_case(location.type, location.value) == field)
        child->value = (char *)location.value + field->offset;
}

static void find_field(lua_State *L, const tl_ref *ref, tl_location location, int key, tl_child *child) {
    bool is_case = location.type->kind == TIDE_KIND_VARIANT;
    const tl_field *cached = tl_field_by_key(ref->handle, lua_topointer(L, key));
    const char *name = cached ? cached->name : tl_to_name(L, key);
    const tide_field *field = cached ? cached->field : name ? tide_field_find(location.type, name) : NULL;
    if (!field) raise_unknown(L, ref, location.type, key);
    uint64_t path_key = cached ? cached->path_key : tl_field_path_key(location.type, field);
    child->segment = (tl_segment){is_case ? TL_SEGMENT_CASE : TL_SEGMENT_FIELD, 0, path_key, field, {name}};
    child->interned = cached;
    tl_child_of_field(location, field, child);
}

static void find_element(lua_State *L, const tl_ref *ref, tl_location location, int key, tl_child *child) {
    lua_Integer position = 0;
    if (!tl_to_integer(L, key, &position) && lua_type(L, key) != LUA_TNUMBER)
        tl_raise_at(
            L, &(tl_trail){&(tl_trail){.ref = ref}, .key = key}, ": %s is indexed by position%s", location.type->name,
            location.type->kind == TIDE_KIND_LIST ? ", and has the methods push, insert, remove, swap, sort and clear"
                                                  : "");
    uint64_t index = (uint64_t)position - 1;
    child->segment = (tl_segment){location.type->kind == TIDE_KIND_LIST ? TL_SEGMENT_ITEM : TL_SEGMENT_SLOT,
                                  0,
                                  index,
                                  NULL,
                                  {.index = (int64_t)index}};
    child->type = location.type->element;
    if (index == (size_t)index) child->value = tide_list_at(location.type, location.value, (size_t)index);
}

void tl_check_map_key(lua_State *L, const tl_ref *ref, const tide_type *type, int key, tl_map_key *out) {
    if (tl_to_map_key(L, key, type->key, out)) return;
    tl_text text;
    tl_text_clear(&text);
    tl_text_add_misfit(&text, L, type->key, key);
    tl_raise_at(L, &(tl_trail){.ref = ref}, "'s key%s", text.data);
}

static void find_entry(lua_State *L, const tl_ref *ref, tl_location location, int key, tl_child *child) {
    const tide_type *key_type = location.type->key;
    tl_map_key found;
    child->type = location.type->element;
    if (!tl_to_map_key(L, key, key_type, &found)) {
        // Like a table, a map simply lacks nil and the numbers that it cannot hold.
        if (lua_isnil(L, key) || (tl_is_scalar_kind(key_type->kind) && lua_type(L, key) == LUA_TNUMBER)) return;
        tl_check_map_key(L, ref, location.type, key, &found);
    }
    child->value = tide_map_find(location.type, location.value, &found);
    if (tl_is_scalar_kind(key_type->kind)) {
        int64_t integer = tide_integer_get(key_type, &found);
        child->segment = (tl_segment){TL_SEGMENT_INTEGER_KEY, 0, (uint64_t)integer, NULL, {.index = integer}};
        return;
    }
    if (key_type->kind == TIDE_KIND_ENUM) { // by name, which is what survives a migration
        found.string.data = tide_member_of(key_type, tide_integer_get(key_type, &found))->name;
        found.string.length = strlen(found.string.data);
    }
    if (!child->value || !tl_element_has_part(child->type)) return;
    if (found.string.length >= UINT32_MAX) tl_raise_at(L, &(tl_trail){.ref = ref}, "'s key is 4 GiB or longer");
    uint64_t hash = td_hash_bytes(0, found.string.data, found.string.length);
    child->segment = (tl_segment){TL_SEGMENT_STRING_KEY, (uint32_t)found.string.length, hash, NULL, {NULL}};
    child->key = found.string.data;
}

void tl_child_find(lua_State *L, const tl_ref *ref, tl_location location, int key, tl_child *child) {
    *child = (tl_child){0};
    switch (location.type->kind) {
    case TIDE_KIND_STRUCT:
    case TIDE_KIND_VARIANT: find_field(L, ref, location, key, child); break;
    case TIDE_KIND_ARRAY:
    case TIDE_KIND_LIST: find_element(L, ref, location, key, child); break;
    case TIDE_KIND_MAP:
    case TIDE_KIND_SET: find_entry(L, ref, location, key, child); break;
    default: tl_raise_at(L, &(tl_trail){.ref = ref}, " is %s, which cannot be looked into", location.type->name);
    }
    child->readonly = child->readonly || location.readonly || (child->type && child->type->attributes.readonly);
}

int64_t tl_flag_find(lua_State *L, const tl_ref *ref, const tide_type *type, int key) {
    const char *name = tl_to_name(L, key);
    const tide_member *member = name ? tide_member_find(type, name) : NULL;
    if (!member) raise_unknown(L, ref, type, key);
    return member->value;
}

typedef struct keyed {
    const tl_ref *ref;
    int key;
} keyed;

static tl_location find_keyed(lua_State *L, const void *context) {
    const keyed *at = context;
    tl_child child;
    tl_child_find(L, at->ref, tl_ref_read(L, at->ref), at->key, &child);
    if (!child.value || !child.type)
        tl_raise_at(L, &(tl_trail){&(tl_trail){.ref = at->ref}, .key = at->key},
                    " was removed while it was being read");
    return (tl_location){child.type, child.value, false};
}

void tl_ref_get_copy(lua_State *L, const tl_ref *ref, int key) {
    tl_push_copy(L, ref->world, find_keyed, &(keyed){ref, key}, TL_WRITTEN, NULL);
}

// An enum's name must be Lua's before a reference can be made with it, since the type may go meanwhile.
static bool get_by_name(lua_State *L, int index, const char *name) {
    lua_pushstring(L, name);
    bool found = tl_ref_get(L, index, lua_gettop(L));
    lua_remove(L, -2);
    return found;
}

bool tl_ref_get(lua_State *L, int index, int key) {
    const tl_ref *ref = lua_touserdata(L, index);
    tl_location location = tl_ref_read(L, ref);
    if (location.type->kind == TIDE_KIND_FLAGS) {
        lua_pushboolean(
            L, (tide_integer_get(location.type, location.value) & tl_flag_find(L, ref, location.type, key)) != 0);
        return true;
    }
    tl_child child;
    tl_child_find(L, ref, location, key, &child);
    if (!child.value) {
        lua_pushnil(L);
        return false;
    }
    if (location.type->kind == TIDE_KIND_SET) {
        lua_pushboolean(L, true);
    } else if (location.type->field_count && tide_vector_size(child.type)) {
        tl_ref_push_vector(L, index, key, child.type, child.value);
    } else if (tl_element_has_part(child.type)) {
        if (child.key && lua_type(L, key) != LUA_TSTRING) return get_by_name(L, index, child.key);
        if (child.key) child.key = lua_tostring(L, key);
        if (tide_vector_size(child.type))
            tl_ref_push_element_vector(L, ref, &child);
        else
            tl_ref_push_child(L, ref, &child);
    } else if (!tl_push_simple(L, ref->world, child.type, child.value)) {
        tl_ref_get_copy(L, ref, key);
    }
    return true;
}
