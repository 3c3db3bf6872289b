// Writing through a reference of any kind. The value is checked in full before the component is marked as changed.
#include <string.h>

#include "access/access.h"
#include "bytecode/known.h"
#include "ref/displace.h"
#include "state/scalar.h"

typedef struct store {
    lua_State *L;
    const tl_ref *ref;
    int key, value;
    tl_location location;
    tl_trail parent, trail;
    tl_scratch scratch;
    tl_displacement displaced;
} store;

static void finish(store *s, tide_status status) {
    tl_scratch_free(&s->scratch);
    if (status > TIDE_ABSENT) tl_raise_at(s->L, &s->trail, ": %s", tide_error(s->ref->world->core));
    tl_displacement_finish(&s->displaced);
}

static void mark(store *s) {
    tide_status status = tl_displacement_copy(&s->displaced);
    if (status != TIDE_OK) finish(s, status);
    if (!tl_ref_mark(s->ref, &s->location)) finish(s, TIDE_NO_MEMORY);
}

static bool check_boolean(const store *s) {
    if (lua_isboolean(s->L, s->value)) return lua_toboolean(s->L, s->value);
    tl_text value;
    tl_text_clear(&value);
    tl_text_add_value(&value, s->L, s->value);
    tl_raise_at(s->L, &s->trail, " is true or false, and cannot hold %s", value.data);
}

static void store_flag(store *s) {
    const tide_type *type = s->location.type;
    int64_t bit = tl_flag_find(s->L, s->ref, type, s->key), bits = tide_integer_get(type, s->location.value);
    bits = check_boolean(s) ? bits | bit : bits & ~bit;
    mark(s);
    tl_scalar_store(s->location.value, type->element->kind, (tl_scalar){bits});
}

// Whether the store is made by a function such as table.remove or table.sort, which moves elements by assigning them.
static bool is_table_library_store(lua_State *L) {
    lua_Debug caller;
    if (!lua_getstack(L, 1, &caller) || !lua_getinfo(L, "f", &caller)) return false;
    lua_CFunction function = lua_tocfunction(L, -1);
    lua_pop(L, 1);
    const char *name = function ? tlb_known_name(tlb_known_of(L), function) : NULL;
    return name && strncmp(name, "table.", strlen("table.")) == 0;
}

// Assigning a vector changes the element that is there, and displaces nothing.
static bool displaces(const store *s, const tide_type *type) {
    if (!tide_vector_size(type)) return type && tl_reads_as_reference(type);
    return !s->location.type->field_count && (lua_isnil(s->L, s->value) || is_table_library_store(s->L));
}

// Each of these returns false to start again.

// Notes the references to a value that is about to go.
static bool displace(store *s, const tide_type *type, const tl_segment *segment, const char *key) {
    if (!displaces(s, type)) return true;
    if (tl_displacement_begin(&s->displaced)) tl_displacement_add(&s->displaced, segment, key);
    return !s->displaced.again;
}

static bool displace_child(store *s, const tl_child *child) {
    return !child->value || displace(s, child->type, &child->segment, child->key);
}

static const void *convert(store *s, const tl_child *child) {
    return child->segment.field ? tl_convert_field(&s->scratch, child->segment.field, s->value, &s->trail, NULL)
                                : tl_convert(&s->scratch, child->type, NULL, s->value, &s->trail);
}

static bool store_entry(store *s, const tl_child *child) {
    const tide_type *type = s->location.type;
    bool is_set = type->kind == TIDE_KIND_SET;
    bool removing = lua_isnil(s->L, s->value) || (is_set && !check_boolean(s));
    const void *value = NULL;
    tl_map_key key;
    tl_check_map_key(s->L, s->ref, type, s->key, &key);
    if (!displace_child(s, child) || (!is_set && !removing && !(value = convert(s, child)))) return false;
    mark(s);
    finish(s, removing ? tide_map_remove(type, s->location.value, &key)
                       : tide_map_set(type, s->location.value, &key, value));
    return true;
}

static bool store_case(store *s, const tl_child *child) {
    const tide_type *type = s->location.type;
    const tide_field *former = tide_variant_case(type, s->location.value);
    tl_segment segment = {.kind = TL_SEGMENT_CASE, .path_key = former ? tl_field_path_key(type, former) : 0};
    const void *value = !former || displace(s, former->type, &segment, NULL) ? convert(s, child) : NULL;
    if (!value) return false;
    mark(s);
    finish(s, tide_variant_set(type, s->location.value, (size_t)(child->segment.field - type->fields), value));
    return true;
}

static bool can_be_nil(const tide_type *type) { return type->kind == TIDE_ENTITY || type->kind == TIDE_ANY; }

static bool is_nil(const tide_type *type, const void *value) {
    return type->kind == TIDE_ANY ? !((const tide_any *)value)->box
                                  : type->kind == TIDE_ENTITY && !tide_integer_get(type, value);
}

// As in a table, a store beyond the end leaves nils before it, if the list can hold those.
static bool append(store *s, const tl_child *child) {
    const tide_type *type = s->location.type;
    size_t count = tide_list_count(type, s->location.value), end = count;
    uint64_t holes = child->segment.path_key - count;
    if (type->kind == TIDE_KIND_ARRAY || holes > (can_be_nil(child->type) ? TL_MOST_HOLES : 0) ||
        child->segment.as.index < 0)
        tl_raise_at(s->L, &s->trail, " is out of range: the length is %zu", count);
    const void *value = convert(s, child);
    if (!value) return false;
    mark(s);
    tide_status status = TIDE_OK;
    while (end <= count + holes &&
           (status = tide_list_insert(type, s->location.value, end, end < count + holes ? NULL : value)) == TIDE_OK)
        end++;
    while (status != TIDE_OK && end > count) tide_list_remove(type, s->location.value, --end);
    finish(s, status);
    return true;
}

static bool is_at_end(const store *s, const tl_child *child) {
    return !child->value || child->segment.path_key + 1 == tide_list_count(s->location.type, s->location.value);
}

// Stores nil in the last element of a list, or beyond it. As in a table, the nils before a last value go with it.
static bool pop(store *s, const tl_child *child) {
    const tide_type *type = s->location.type;
    if (!child->value) return true;
    if (!displace_child(s, child)) return false;
    mark(s);
    size_t end = (size_t)child->segment.path_key;
    bool was_border = !is_nil(child->type, tide_list_at(type, s->location.value, end));
    tide_status status = tide_list_remove(type, s->location.value, end);
    while (status == TIDE_OK && was_border && end &&
           is_nil(child->type, tide_list_at(type, s->location.value, end - 1)))
        status = tide_list_remove(type, s->location.value, --end);
    finish(s, status);
    return true;
}

static bool overwrite(store *s, const tl_child *child) {
    if (!displace_child(s, child) || !convert(s, child)) return false;
    mark(s);
    tl_scratch_move_last(&s->scratch, child->type,
                         child->segment.field
                             ? (char *)s->location.value + child->segment.field->offset
                             : tide_list_at(s->location.type, s->location.value, (size_t)child->segment.as.index));
    finish(s, TIDE_OK);
    return true;
}

// Storing a reference in its own place displaces nothing, as storing a table where it is does not.
static bool is_already_there(const store *s, const tl_child *child) {
    const tl_ref *given = child->value ? tl_to_ref(s->L, s->value) : NULL;
    tl_location from;
    return given && given->depth == s->ref->depth + 1 && tl_ref_find(given, &from) && from.value == child->value &&
           from.type == child->type;
}

static bool try_store(store *s) {
    tl_child child = {0};
    s->displaced.first = NULL;
    s->location = tl_ref_read(s->L, s->ref);
    tide_kind kind = s->location.type->kind;
    bool named = kind == TIDE_KIND_STRUCT || kind == TIDE_KIND_VARIANT || kind == TIDE_KIND_FLAGS;
    s->trail.name = named ? tl_to_name(s->L, s->key) : NULL;
    if (kind != TIDE_KIND_FLAGS) tl_child_find(s->L, s->ref, s->location, s->key, &child);
    if (s->location.readonly || child.readonly) tl_raise_readonly(s->L, s->ref, &s->trail);
    if (is_already_there(s, &child)) {
        mark(s);
        return true;
    }
    if (kind == TIDE_KIND_LIST && lua_isnil(s->L, s->value) && is_at_end(s, &child)) return pop(s, &child);
    switch (kind) {
    case TIDE_KIND_FLAGS: store_flag(s); return true;
    case TIDE_KIND_MAP:
    case TIDE_KIND_SET: return store_entry(s, &child);
    case TIDE_KIND_VARIANT: return store_case(s, &child);
    default: return child.value ? overwrite(s, &child) : append(s, &child);
    }
}

void tl_ref_set(lua_State *L, const tl_ref *ref, int key, int value) {
    store s;
    s.L = L;
    s.ref = ref;
    s.key = key;
    s.value = value;
    s.parent = (tl_trail){.ref = ref};
    s.trail = (tl_trail){&s.parent, .key = key};
    tl_scratch_start(&s.scratch, L, ref->world);
    tl_displacement_start(&s.displaced, L, ref);
    while (!try_store(&s)) {}
}
