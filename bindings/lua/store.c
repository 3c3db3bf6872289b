// Writing through a reference of any kind. The value is checked in full before the component is marked as changed.
#include "access.h"
#include "scalar.h"
#include "ticket.h"

typedef struct store {
    lua_State *L;
    const tl_ref *ref;
    int key, value;
    tl_place place;
    tl_trail parent, trail;
    tl_scratch scratch;
} store;

static void finish(store *s, tide_status status) {
    tl_scratch_free(&s->scratch);
    if (status > TIDE_ABSENT) tl_raise_at(s->L, &s->trail, ": %s", tide_error(s->ref->world->core));
}

static void mark(store *s) {
    if (!tl_ref_mark(s->ref, &s->place)) finish(s, TIDE_NO_MEMORY);
}

static bool check_boolean(const store *s) {
    if (lua_isboolean(s->L, s->value)) return lua_toboolean(s->L, s->value);
    tl_text value;
    tl_text_clear(&value);
    tl_text_add_value(&value, s->L, s->value);
    tl_raise_at(s->L, &s->trail, " is true or false, and cannot hold %s", value.data);
}

static void store_flag(store *s) {
    const tide_type *type = s->place.type;
    int64_t bit = tl_flag_find(s->L, s->ref, type, s->key), bits = tide_integer_get(type, s->place.value);
    bits = check_boolean(s) ? bits | bit : bits & ~bit;
    mark(s);
    tl_scalar_store(s->place.value, type->element->kind, (tl_scalar){bits});
}

// Each of these returns false to start again.

static bool store_entry(store *s, const tl_child *child) {
    const tide_type *type = s->place.type;
    bool is_set = type->kind == TIDE_KIND_SET;
    bool removing = lua_isnil(s->L, s->value) || (is_set && !check_boolean(s));
    const void *value = NULL;
    tl_map_key key;
    tl_check_map_key(s->L, s->ref, type, s->key, &key);
    if (!is_set && !removing && !(value = tl_convert(&s->scratch, type->element, NULL, s->value, &s->trail)))
        return false;
    mark(s);
    finish(s, removing ? tide_map_remove(type, s->place.value, &key) : tide_map_set(type, s->place.value, &key, value));
    if (child->value && !is_set && tl_reads_as_reference(child->type))
        tl_ticket_drop(s->ref->world, tl_ref_ticket(s->ref), child->step.ticket_key);
    return true;
}

static bool store_case(store *s, const tl_child *child) {
    const tide_type *type = s->place.type;
    const void *value = tl_convert(&s->scratch, child->type, NULL, s->value, &s->trail);
    if (!value) return false;
    mark(s);
    const tide_field *former = tide_variant_case(type, s->place.value);
    finish(s, tide_variant_set(type, s->place.value, (size_t)(child->step.field - type->fields), value));
    tl_ticket_drop(s->ref->world, tl_ref_ticket(s->ref), tl_field_ticket_key(type, former));
    return true;
}

static bool append(store *s, const tl_child *child) {
    const tide_type *type = s->place.type;
    size_t count = tide_list_count(type, s->place.value);
    if (type->kind == TIDE_KIND_ARRAY || child->step.ticket_key != count)
        tl_raise_at(s->L, &s->trail, " is out of range: the length is %zu", count);
    const void *value = tl_convert(&s->scratch, child->type, NULL, s->value, &s->trail);
    if (!value) return false;
    mark(s);
    finish(s, tide_list_insert(type, s->place.value, count, value));
    return true;
}

static bool overwrite(store *s, const tl_child *child) {
    if (!tl_convert(&s->scratch, child->type, NULL, s->value, &s->trail)) return false;
    mark(s);
    tl_scratch_move_last(&s->scratch, child->type,
                         child->step.field ? (char *)s->place.value + child->step.field->offset
                                           : tide_list_at(s->place.type, s->place.value, (size_t)child->step.as.index));
    finish(s, TIDE_OK);
    if (tl_reads_as_reference(child->type))
        tl_ticket_drop(s->ref->world, tl_ref_ticket(s->ref), child->step.ticket_key);
    return true;
}

static bool try_store(store *s) {
    tl_child child = {0};
    s->place = tl_ref_read(s->L, s->ref);
    tide_kind kind = s->place.type->kind;
    bool named = kind == TIDE_KIND_STRUCT || kind == TIDE_KIND_VARIANT || kind == TIDE_KIND_FLAGS;
    s->trail.name = named ? tl_to_name(s->L, s->key) : NULL;
    if (kind != TIDE_KIND_FLAGS) tl_child_find(s->L, s->ref, s->place, s->key, &child);
    if (s->place.readonly || child.readonly) tl_raise_at(s->L, &s->trail, " is readonly");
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
    while (!try_store(&s)) {}
}
