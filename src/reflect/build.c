// Makes a type from a draft, and frees it with its last reference.
//
// One block holds the type and copies of its fields, members, names and traits. Default values are allocated apart.
#include "reflect/declare.h"
#include "reflect/value.h"

#include <inttypes.h>
#include <string.h>

enum { FEW_NAMES = 8 }; // are searched faster without a table

// Hands out the parts of a type's block. With `memory` NULL it only adds up their sizes.
typedef struct block {
    char *memory;
    size_t used;
} block;

static void *put(block *into, const void *data, size_t size, size_t align) {
    if (!data) return NULL;
    size_t offset = td_round_up(into->used, align);
    into->used = offset + size;
    return into->memory ? memcpy(into->memory + offset, data, size) : NULL;
}

static const char *put_text(block *into, const char *text) { return put(into, text, text ? strlen(text) + 1 : 0, 1); }

static tide_attributes put_attributes(block *into, tide_attributes attributes) {
    const tide_trait *given = attributes.trait_count ? attributes.traits : NULL;
    tide_trait *traits = put(into, given, attributes.trait_count * sizeof *traits, TD_ALIGN);
    for (size_t i = 0; i < attributes.trait_count; i++) {
        const char *name = put_text(into, given[i].name);
        const void *data = put(into, given[i].data, given[i].size, TD_ALIGN);
        if (traits) traits[i] = (tide_trait){name, data, given[i].size};
    }
    attributes.traits = traits;
    const char *const *names = attributes.required_count ? attributes.required : NULL;
    const char **required = put(into, names, attributes.required_count * sizeof *required, TD_ALIGN);
    for (size_t i = 0; i < attributes.required_count; i++) {
        const char *name = put_text(into, names[i]);
        if (required) required[i] = name;
    }
    attributes.required = required;
    attributes.was = put_text(into, attributes.was);
    attributes.label = put_text(into, attributes.label);
    attributes.tooltip = put_text(into, attributes.tooltip);
    attributes.category = put_text(into, attributes.category);
    return attributes;
}

// Copies what a type points to, except for other types and defaults. Returns the type, pointing at the copies.
static tide_type put_parts(block *into, const tide_type *given) {
    tide_type type = *given;
    tide_field *fields = put(into, type.field_count ? type.fields : NULL, type.field_count * sizeof *fields, TD_ALIGN);
    for (size_t i = 0; i < type.field_count; i++) {
        tide_field field = given->fields[i];
        field.name = put_text(into, field.name);
        field.attributes = put_attributes(into, field.attributes);
        field.default_value = NULL;
        if (fields) fields[i] = field;
    }
    tide_member *members =
        put(into, type.member_count ? type.members : NULL, type.member_count * sizeof *members, TD_ALIGN);
    for (size_t i = 0; i < type.member_count; i++) {
        tide_member member = given->members[i];
        member.name = put_text(into, member.name);
        member.attributes = put_attributes(into, member.attributes);
        if (members) members[i] = member;
    }
    type.fields = fields;
    type.members = members;
    type.name = put_text(into, type.name);
    type.attributes = put_attributes(into, type.attributes);
    type.list_ops = put(into, type.list_ops, sizeof *type.list_ops, TD_ALIGN);
    type.map_ops = put(into, type.map_ops, sizeof *type.map_ops, TD_ALIGN);
    return type;
}

// Derives flags such as `plain` and `has_entities` from the types inside.
static void derive_traits(td_type *self) {
    tide_type *type = &self->type;
    tide_kind kind = type->kind;
    bool indirect = kind == TIDE_KIND_LIST || kind == TIDE_KIND_MAP || kind == TIDE_KIND_SET;
    bool hooked = td_has_lifecycle_hooks(type) || type->list_ops || type->map_ops;
    type->plain = !hooked && !indirect && kind != TIDE_STRING && kind != TIDE_ANY;
    type->has_entities = kind == TIDE_ENTITY;
    type->has_any = kind == TIDE_ANY;
    type->has_elements = kind == TIDE_KIND_LIST || kind == TIDE_KIND_MAP || kind == TIDE_KIND_VARIANT;
    self->bitwise_move = !type->hooks.move;
    self->bitwise_default = !type->hooks.construct;
    for (size_t i = 0; i < td_child_count(type); i++) {
        const tide_type *child = td_child(type, i);
        if (!child) continue;
        const td_type *inner = td_type_of(child);
        if (self->depth <= inner->depth) self->depth = inner->depth + 1;
        bool is_proxy = i == td_child_count(type) - 1;
        if (is_proxy && child->has_entities && !type->has_entities) self->remap_allocates = self->remap_by_proxy = true;
        type->has_entities |= child->has_entities;
        type->has_any |= child->has_any;
        type->has_elements |= child->has_elements;
        self->has_transient |= inner->has_transient;
        self->remap_allocates |= inner->remap_allocates;
        if (is_proxy || indirect) continue;
        type->plain &= child->plain;
        self->bitwise_move &= inner->bitwise_move;
        self->bitwise_default &= inner->bitwise_default;
    }
    for (size_t i = 0; i < type->field_count; i++) {
        const tide_field *field = &type->fields[i];
        self->has_transient |= td_field_transient(field);
        if (field->default_value && !field->type->plain) self->bitwise_default = false;
    }
    if (type->map_ops && type->key->has_entities) self->remap_allocates = true;
    if (kind > TIDE_ANY && !self->depth) self->depth = 1;
}

// Adds the fields and members one by one, so that looking each up first finds any duplicate.
static tide_status index_names(td_type *self) {
    tide_type *type = &self->type;
    size_t field_count = type->field_count, member_count = type->member_count;
    bool many = field_count + member_count > FEW_NAMES;
    if (many) TD_TRY(td_lookup_reserve(self->heap, &self->names, field_count + 2 * member_count));
    for (uint32_t i = 0; i < field_count; i++) {
        const char *name = type->fields[i].name;
        if (many) TD_TRY(td_lookup_insert(self->heap, &self->names, tide_name_hash(name), i + 1));
        if (tide_field_find(type, name) != &type->fields[i])
            return td_fail(self->heap, TIDE_INVALID, "%s.%s is declared twice", type->name, name);
    }
    for (uint32_t i = 0; i < member_count; i++) {
        const tide_member *member = &type->members[i];
        if (many) TD_TRY(td_lookup_insert(self->heap, &self->names, tide_name_hash(member->name), i + 1));
        if (many) TD_TRY(td_lookup_insert(self->heap, &self->names, td_member_value_hash(member->value), i + 1));
        if (tide_member_find(type, member->name) != member)
            return td_fail(self->heap, TIDE_INVALID, "%s.%s is declared twice", type->name, member->name);
        const tide_member *other = tide_member_of(type, member->value);
        if (other != member)
            return td_fail(self->heap, TIDE_INVALID, "%s.%s has the same value as %s.%s, %" PRId64, type->name,
                           member->name, type->name, other->name, member->value);
    }
    return TIDE_OK;
}

// A new field's key must differ from that of a field which once had its name and was renamed.
static uint64_t fresh_key(const char *name, const tide_type *previous) {
    uint64_t key = tide_name_hash(name);
    for (size_t i = 0; previous && i < previous->field_count;) {
        bool taken = td_type_of(previous)->field_keys[i] == key;
        key += taken;
        i = taken ? 0 : i + 1;
    }
    return key;
}

static bool is_key_taken(const td_type *self, size_t count, uint64_t key) {
    for (size_t i = 0; i < count; i++)
        if (self->field_keys[i] == key) return true;
    return false;
}

// A field keeps the key of the field that it replaces. A new field's key comes from its `was`, if it has one, since
// dormant values may be kept under that name.
static void inherit_keys(td_type *self, const tide_type *previous) {
    const tide_type *type = &self->type;
    for (size_t i = 0; i < type->field_count; i++) {
        const char *name = type->fields[i].name, *was = type->fields[i].attributes.was;
        const tide_field *old = tide_field_find(previous, name);
        bool renamed = !old && was && !tide_field_find(type, was);
        if (renamed) old = tide_field_find(previous, was);
        uint64_t key =
            old ? td_type_of(previous)->field_keys[old - previous->fields] : fresh_key(renamed ? was : name, previous);
        self->field_keys[i] = renamed && is_key_taken(self, i, key) ? fresh_key(name, previous) : key;
    }
}

static tide_status make_defaults(td_type *self, const td_draft *draft) {
    const tide_type *type = &self->type;
    tide_field *fields = (tide_field *)type->fields;
    for (size_t i = 0; i < type->field_count; i++) {
        const void *given = draft->fields[i].default_value;
        if (!given) continue;
        void *copy = NULL;
        tide_status status = td_value_check(fields[i].type, given);
        if (status == TIDE_OK) status = td_value_new(fields[i].type, given, &copy);
        if (status != TIDE_OK)
            return td_fail(self->heap, status, "the default of %s.%s: %s", type->name, fields[i].name,
                           self->heap->message);
        fields[i].default_value = copy;
    }
    derive_traits(self);
    void *initial = td_alloc_aligned(self->heap, type->size, type->align);
    if (!initial) return TIDE_NO_MEMORY;
    tide_status status = td_value_construct_parts(type, initial);
    if (status == TIDE_OK)
        self->initial = initial;
    else
        td_free_aligned(self->heap, initial, type->size, type->align);
    return status;
}

tide_status td_type_build(td_registry *registry, const td_draft *draft, const tide_type *previous, td_type **out) {
    size_t head = sizeof(td_type) + draft->type.field_count * sizeof(uint64_t);
    block measure = {NULL, head};
    put_parts(&measure, &draft->type);
    td_type *self = td_alloc(registry->heap, measure.used);
    if (!self) return TIDE_NO_MEMORY;
    block into = {(char *)self, head};
    *self = (td_type){.type = put_parts(&into, &draft->type),
                      .heap = registry->heap,
                      .registry = registry,
                      .field_keys = (uint64_t *)(self + 1),
                      .references = {1},
                      .bytes = measure.used,
                      .given_align = draft->given_align,
                      .unnamed = draft->unnamed};
    tide_type *type = &self->type;
    type->id = previous ? previous->id : 0;
    type->name_hash = tide_name_hash(type->name);
    for (size_t i = 0; i < td_child_count(type); i++) td_type_retain(td_child(type, i));
    tide_status status = index_names(self);
    if (status == TIDE_OK) status = make_defaults(self, draft);
    if (status != TIDE_OK) {
        td_type_release(type);
        return status;
    }
    inherit_keys(self, previous);
    registry->has_requirements |= type->attributes.required_count > 0;
    *out = self;
    return TIDE_OK;
}

const tide_type *td_type_retain(const tide_type *type) {
    if (type) td_atomic_add(&((td_type *)type)->references, 1);
    return type;
}

void td_type_release(const tide_type *type) {
    td_type *self = (td_type *)type;
    if (!self || td_atomic_add(&self->references, -1)) return;
    tide_value_free(type, self->initial);
    for (size_t i = 0; i < type->field_count; i++)
        tide_value_free(type->fields[i].type, (void *)type->fields[i].default_value);
    for (size_t i = 0; i < td_child_count(type); i++) td_type_release(td_child(type, i));
    td_lookup_free(self->heap, &self->names);
    td_free(self->heap, self, self->bytes);
}
