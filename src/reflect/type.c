// Looking things up in a type.
#include "reflect/declare.h"

#include <string.h>

uint64_t tide_name_hash(const char *name) {
    uint64_t hash = 0xCBF29CE484222325U;
    for (; name && *name; name++) hash = (hash ^ (unsigned char)*name) * 0x100000001B3U;
    return hash;
}

const char *tide_kind_name(tide_kind kind) {
    static const char names[][8] = {"?",    "bool",  "i8",      "i16",   "i32",    "i64",    "u8",  "u16",
                                    "u32",  "u64",   "f32",     "f64",   "string", "entity", "any", "struct",
                                    "enum", "flags", "variant", "array", "list",   "map",    "set", "opaque"};
    return names[(unsigned)kind <= TIDE_KIND_OPAQUE ? kind : 0];
}

void tide_type_retain(const tide_type *type) {
    if (type) td_type_retain(type);
}

void tide_type_release(const tide_type *type) { td_type_release(type); }

uint64_t td_member_value_hash(int64_t value) { return td_hash_mix(1, (uint64_t)value); }

// The next of `count` fields or members that may have the hash, counting from one: all of them, without a table.
static size_t next_candidate(const tide_type *type, size_t count, uint64_t hash, size_t *cursor) {
    const td_lookup *names = &td_type_of(type)->names;
    if (names->capacity) return count ? td_lookup_next(names, hash, cursor) : 0;
    return *cursor < count ? ++*cursor : 0;
}

const tide_field *tide_field_find(const tide_type *type, const char *name) {
    if (!type || !name) return NULL;
    uint64_t hash = tide_name_hash(name);
    for (size_t cursor = 0, at; (at = next_candidate(type, type->field_count, hash, &cursor));)
        if (strcmp(type->fields[at - 1].name, name) == 0) return &type->fields[at - 1];
    return NULL;
}

const tide_member *tide_member_find(const tide_type *type, const char *name) {
    if (!type || !name) return NULL;
    uint64_t hash = tide_name_hash(name);
    for (size_t cursor = 0, at; (at = next_candidate(type, type->member_count, hash, &cursor));)
        if (strcmp(type->members[at - 1].name, name) == 0) return &type->members[at - 1];
    return NULL;
}

const tide_member *tide_member_of(const tide_type *type, int64_t value) {
    if (!type) return NULL;
    if ((uint64_t)value < type->member_count && type->members[value].value == value) return &type->members[value];
    uint64_t hash = td_member_value_hash(value);
    for (size_t cursor = 0, at; (at = next_candidate(type, type->member_count, hash, &cursor));)
        if (type->members[at - 1].value == value) return &type->members[at - 1];
    return NULL;
}

const tide_trait *tide_trait_find(const tide_attributes *attributes, const char *name) {
    for (size_t i = 0; attributes && name && i < attributes->trait_count; i++)
        if (strcmp(attributes->traits[i].name, name) == 0) return &attributes->traits[i];
    return NULL;
}
