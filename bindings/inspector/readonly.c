// Keeps edits off what is read-only. A body may be a whole struct or container, so after reading one into a copy, its
// read-only parts are compared with what they were. Adding or removing an item is not a write to its fields.
#include "value.h"

bool ti_expect_writable(ti_request *request, const tide_attributes *attributes, const char *name) {
    return !attributes->readonly || ti_refuse(request, TI_FORBIDDEN, "%s is read-only", name);
}

// Lua reads entity 0 as nil, which ends a loop over the keys.
bool ti_expect_usable_key(ti_request *request, const tide_type *map, const void *key) {
    return map->key->kind != TIDE_ENTITY || *(const tide_entity *)key ||
           ti_refuse(request, TI_REJECTED, "a key must be an entity, and 0 is none");
}

static bool field_kept(ti_request *request, const tide_field *field, const void *before, const void *after) {
    const char *old = (const char *)before + field->offset;
    const char *now = (const char *)after + field->offset;
    return tide_value_equal(field->type, old, now) || (ti_expect_writable(request, &field->attributes, field->name) &&
                                                       ti_expect_readonly_kept(request, field->type, old, now));
}

static bool case_kept(ti_request *request, const tide_type *type, const void *before, const void *after) {
    const tide_field *old = tide_variant_case(type, before);
    const tide_field *now = tide_variant_case(type, after);
    if (old == now) return field_kept(request, now, before, after);
    return ti_expect_writable(request, &now->attributes, now->name) &&
           ti_expect_readonly_kept(request, now->type, now->default_value, (const char *)after + now->offset);
}

static bool flags_kept(ti_request *request, const tide_type *type, const void *before, const void *after) {
    uint64_t changed = (uint64_t)tide_integer_get(type, before) ^ (uint64_t)tide_integer_get(type, after);
    for (const tide_member *member = type->members; member < type->members + type->member_count; member++)
        if (changed & (uint64_t)member->value && !ti_expect_writable(request, &member->attributes, member->name))
            return false;
    return true;
}

static bool member_allowed(ti_request *request, const tide_type *type, const void *after) {
    const tide_member *member = tide_member_of(type, tide_integer_get(type, after));
    return !member || ti_expect_writable(request, &member->attributes, member->name);
}

static bool entries_kept(ti_request *request, const tide_type *type, const void *before, const void *after) {
    for (tide_map_entry entry = {0}; tide_map_next(type, after, &entry);) {
        const void *old = tide_map_find(type, before, entry.key);
        if (!old && !ti_expect_usable_key(request, type, entry.key)) return false;
        if (type->element && !ti_expect_readonly_kept(request, type->element, old, entry.value)) return false;
    }
    return true;
}

static bool proxy_kept(ti_request *request, const tide_type *type, const void *before, const void *after) {
    void *old = ti_proxy_new(request, type, before);
    void *now = old ? ti_proxy_new(request, type, after) : NULL;
    bool kept = now && ti_expect_readonly_kept(request, type->proxy, old, now);
    if (old) tide_value_free(type->proxy, old);
    if (now) tide_value_free(type->proxy, now);
    return kept;
}

static bool parts_kept(ti_request *request, const tide_type *type, const void *before, const void *after) {
    bool kept = true;
    switch (type->kind) {
    case TIDE_KIND_STRUCT:
        for (size_t i = 0; kept && i < type->field_count; i++)
            kept = field_kept(request, &type->fields[i], before, after);
        return kept;
    case TIDE_KIND_ARRAY:
    case TIDE_KIND_LIST:
        for (size_t i = 0; kept && i < tide_list_count(type, after); i++)
            kept = ti_expect_readonly_kept(request, type->element, tide_list_at(type, before, i),
                                           tide_list_at(type, after, i));
        return kept;
    case TIDE_KIND_MAP:
    case TIDE_KIND_SET: return entries_kept(request, type, before, after);
    case TIDE_KIND_ENUM: return member_allowed(request, type, after);
    case TIDE_KIND_VARIANT: return case_kept(request, type, before, after);
    case TIDE_KIND_FLAGS: return flags_kept(request, type, before, after);
    default: return true;
    }
}

bool ti_expect_readonly_kept(ti_request *request, const tide_type *type, const void *before, const void *after) {
    if (!before) {
        void *fresh = ti_value_new(request, type, NULL);
        if (!fresh) return false;
        bool kept = ti_expect_readonly_kept(request, type, fresh, after);
        tide_value_free(type, fresh);
        return kept;
    }
    if (tide_value_equal(type, before, after)) return true;
    if (!ti_expect_writable(request, &type->attributes, type->name)) return false;
    return type->proxy ? proxy_kept(request, type, before, after) : parts_kept(request, type, before, after);
}
