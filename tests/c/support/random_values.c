// Seeded random types and values. See random_values.h.
#include "random_values.h"

#include <criterion/criterion.h>
#include <float.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <tide/any.h>

enum { MOST_PARTS = 5, MOST_ELEMENTS = 4 };

static const char *const part_names[MOST_PARTS] = {"a", "b", "c", "d", "e"};

static void require(const generator *self, tide_status status) {
    if (status != TIDE_OK) cr_assert_fail("generating failed: %s", tide_error(self->world));
}

static uint64_t next_word(generator *self) {
    uint64_t word = self->seed += 0x9E3779B97F4A7C15U;
    word = (word ^ word >> 31) * 0xD6E8FEB86659FD93U;
    word = (word ^ word >> 32) * 0xD6E8FEB86659FD93U;
    return word ^ word >> 32;
}

uint64_t generate_below(generator *self, uint64_t bound) { return next_word(self) % bound; }

static tide_type_id declare(generator *self, tide_type_desc desc) {
    char name[16];
    if (desc.kind < TIDE_KIND_ARRAY) {
        (void)snprintf(name, sizeof name, "T%u", ++self->types);
        desc.name = name;
    }
    desc.scripted = true;
    tide_type_id id = 0;
    require(self, tide_type_declare(self->world, &desc, &id));
    return id;
}

static tide_type_id generate_members(generator *self, tide_kind kind) {
    tide_member members[MOST_PARTS] = {0};
    size_t count = 1 + generate_below(self, MOST_PARTS);
    int64_t step = kind == TIDE_KIND_ENUM ? -3 : 0;
    for (size_t i = 0; i < count; i++) {
        step += 1 + (int64_t)generate_below(self, 12);
        members[i] = (tide_member){.name = part_names[i], .value = kind == TIDE_KIND_ENUM ? step : INT64_C(1) << step};
    }
    return declare(self, (tide_type_desc){.kind = kind, .members = members, .member_count = count});
}

static tide_type_id generate_fields(generator *self, tide_kind kind, unsigned depth) {
    tide_field_desc fields[MOST_PARTS] = {0};
    size_t count = 1 + generate_below(self, MOST_PARTS);
    if (kind == TIDE_KIND_STRUCT && generate_below(self, 12) == 0) count = 0;
    for (size_t i = 0; i < count; i++) {
        fields[i] = (tide_field_desc){.name = part_names[i], .type.id = generate_type(self, depth ? depth - 1 : 0)};
        const tide_type *type = tide_type_get(self->world, fields[i].type.id);
        if (generate_below(self, 4) == 0 && !type->has_entities)
            fields[i].default_value = generate_new_value(self, type);
        fields[i].attributes.transient = self->with_transient && kind == TIDE_KIND_STRUCT && !generate_below(self, 5);
    }
    tide_type_id id = declare(self, (tide_type_desc){.kind = kind, .fields = fields, .field_count = count});
    for (size_t i = 0; i < count; i++)
        tide_value_free(tide_type_get(self->world, fields[i].type.id), (void *)fields[i].default_value);
    return id;
}

tide_type_id generate_struct(generator *self, unsigned depth) { return generate_fields(self, TIDE_KIND_STRUCT, depth); }

static tide_type_id generate_key(generator *self) {
    switch (generate_below(self, 5)) {
    case 0: return TIDE_ENTITY;
    case 1: return generate_members(self, TIDE_KIND_ENUM);
    case 2: return (tide_type_id)(TIDE_I8 + generate_below(self, TIDE_U64 - TIDE_I8 + 1));
    default: return TIDE_STRING;
    }
}

tide_type_id generate_type(generator *self, unsigned depth) {
    if (!depth || generate_below(self, 5) < 2)
        return (tide_type_id)(TIDE_BOOL + generate_below(self, self->with_any ? TIDE_ANY : TIDE_ENTITY));
    tide_kind kind = (tide_kind)(TIDE_KIND_STRUCT + generate_below(self, TIDE_KIND_SET - TIDE_KIND_STRUCT + 1));
    if (kind == TIDE_KIND_ENUM || kind == TIDE_KIND_FLAGS) return generate_members(self, kind);
    if (kind == TIDE_KIND_STRUCT || kind == TIDE_KIND_VARIANT) return generate_fields(self, kind, depth);
    tide_type_desc desc = {.kind = kind};
    if (kind == TIDE_KIND_ARRAY) desc.length = 1 + generate_below(self, MOST_ELEMENTS);
    if (kind == TIDE_KIND_MAP || kind == TIDE_KIND_SET) desc.key.id = generate_key(self);
    if (kind != TIDE_KIND_SET) desc.element.id = generate_type(self, depth - 1);
    return declare(self, desc);
}

static void generate_integer(generator *self, const tide_type *type, void *value) {
    uint64_t top = UINT64_C(1) << (type->size * 8 - 1), word = next_word(self);
    const uint64_t choices[] = {0, 1, UINT64_MAX, top, top - 1, word % 100, word, word};
    uint64_t bits = choices[generate_below(self, sizeof choices / sizeof *choices)] & (top | (top - 1));
    if (type->kind <= TIDE_I64 && (bits & top)) bits |= ~(top - 1);
    require(self, tide_integer_set(type, value, (int64_t)bits));
}

static void generate_float(generator *self, const tide_type *type, void *value) {
    double fraction = (double)(int32_t)next_word(self) / 977;
    const double choices[] = {0, -0.0, NAN, INFINITY, -INFINITY, FLT_MAX, FLT_TRUE_MIN, 3, 0.1, fraction, fraction};
    double number = choices[generate_below(self, sizeof choices / sizeof *choices)];
    require(self, tide_path_set(type, value, "", TIDE_F64, &number));
}

static void generate_string(generator *self, const tide_type *type, void *value) {
    static const char *const pieces[] = {"a", "Z", " ", "\"", "\\", "\n", "\xC3\xA9", "\xF0\x9F\x8C\x8A", "tide"};
    char text[64];
    size_t length = 0;
    for (uint64_t left = generate_below(self, 8); left > 0; left--) {
        const char *piece = pieces[generate_below(self, sizeof pieces / sizeof *pieces)];
        while (*piece) text[length++] = *piece++;
        if (!self->text_only) text[length++] = (char)generate_below(self, 256);
    }
    require(self, tide_string_set(type, value, text, length));
}

static void generate_any(generator *self, const tide_type *type, void *value) {
    char digit = (char)('0' + generate_below(self, 10));
    const char table[] = {TIDE_DATA_TABLE, 1, 0, 0, 0, TIDE_DATA_STRING, 1, 0, 0, 0, digit, TIDE_DATA_TRUE};
    const char simple = (char)generate_below(self, TIDE_DATA_TRUE + 1);
    bool nested = generate_below(self, 2);
    require(self, tide_any_set_data(type, value, nested ? table : &simple, nested ? sizeof table : 1));
}

static void generate_list(generator *self, const tide_type *type, void *value) {
    tide_list_clear(type, value);
    for (uint64_t left = type->length ? 0 : generate_below(self, MOST_ELEMENTS); left > 0; left--)
        require(self, tide_list_insert(type, value, 0, NULL));
    for (size_t i = 0; i < tide_list_count(type, value); i++)
        generate_value(self, type->element, tide_list_at(type, value, i));
}

// Some entries are removed again, which leaves gaps in the table.
static void generate_map(generator *self, const tide_type *type, void *value) {
    for (tide_map_entry entry = {0}; tide_map_next(type, value, &entry); entry = (tide_map_entry){0})
        require(self, tide_map_remove(type, value, entry.key));
    for (uint64_t left = generate_below(self, MOST_ELEMENTS + 1); left > 0; left--) {
        void *key = generate_new_value(self, type->key);
        if (type->key->kind != TIDE_ENTITY || *(tide_entity *)key) {
            require(self, tide_map_set(type, value, key, NULL));
            if (type->element) generate_value(self, type->element, tide_map_find(type, value, key));
            if (generate_below(self, 5) == 0) require(self, tide_map_remove(type, value, key));
        }
        tide_value_free(type->key, key);
    }
}

void generate_value(generator *self, const tide_type *type, void *value) {
    size_t choice = 0;
    int64_t bits = 0;
    switch (type->kind) {
    case TIDE_BOOL: *(bool *)value = generate_below(self, 2); break;
    case TIDE_F32:
    case TIDE_F64: generate_float(self, type, value); break;
    case TIDE_STRING: generate_string(self, type, value); break;
    case TIDE_ANY: generate_any(self, type, value); break;
    case TIDE_ENTITY:
        choice = generate_below(self, self->entity_count + 1);
        *(tide_entity *)value = choice ? self->entities[choice - 1] : 0;
        break;
    case TIDE_KIND_ENUM:
        require(self, tide_integer_set(type, value, type->members[generate_below(self, type->member_count)].value));
        break;
    case TIDE_KIND_FLAGS:
        for (size_t i = 0; i < type->member_count; i++) bits |= generate_below(self, 2) ? type->members[i].value : 0;
        require(self, tide_integer_set(type, value, bits));
        break;
    case TIDE_KIND_STRUCT:
        for (size_t i = 0; i < type->field_count; i++)
            generate_value(self, type->fields[i].type, (char *)value + type->fields[i].offset);
        break;
    case TIDE_KIND_VARIANT:
        choice = generate_below(self, type->field_count);
        require(self, tide_variant_set(type, value, choice, NULL));
        generate_value(self, type->fields[choice].type, (char *)value + type->fields[choice].offset);
        break;
    case TIDE_KIND_ARRAY:
    case TIDE_KIND_LIST: generate_list(self, type, value); break;
    case TIDE_KIND_MAP:
    case TIDE_KIND_SET: generate_map(self, type, value); break;
    case TIDE_KIND_OPAQUE: break;
    default: generate_integer(self, type, value); break;
    }
}

void *generate_new_value(generator *self, const tide_type *type) {
    void *value = tide_value_new(type, NULL);
    require(self, value ? TIDE_OK : TIDE_NO_MEMORY);
    generate_value(self, type, value);
    return value;
}
