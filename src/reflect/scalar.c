// Integers, enums, flags, strings and variants: reading, writing with checks, and their text.
#include "reflect/declare.h"
#include "reflect/value.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

bool td_integer_fits(tide_kind kind, int64_t integer) {
    switch (kind) {
    case TIDE_BOOL: return integer == 0 || integer == 1;
    case TIDE_I8: return integer >= INT8_MIN && integer <= INT8_MAX;
    case TIDE_I16: return integer >= INT16_MIN && integer <= INT16_MAX;
    case TIDE_I32: return integer >= INT32_MIN && integer <= INT32_MAX;
    case TIDE_U8: return integer >= 0 && integer <= UINT8_MAX;
    case TIDE_U16: return integer >= 0 && integer <= UINT16_MAX;
    case TIDE_U32: return integer >= 0 && integer <= UINT32_MAX;
    default: return true;
    }
}

int64_t td_integer_load(tide_kind kind, const void *value) {
    switch (kind) {
    case TIDE_BOOL: return *(const uint8_t *)value != 0;
    case TIDE_I8: return *(const int8_t *)value;
    case TIDE_I16: return *(const int16_t *)value;
    case TIDE_I32: return *(const int32_t *)value;
    case TIDE_U8: return *(const uint8_t *)value;
    case TIDE_U16: return *(const uint16_t *)value;
    case TIDE_U32: return *(const uint32_t *)value;
    default: return *(const int64_t *)value;
    }
}

void td_integer_store(tide_kind kind, void *value, int64_t integer) {
    switch (kind) {
    case TIDE_BOOL:
    case TIDE_I8:
    case TIDE_U8: *(uint8_t *)value = (uint8_t)integer; break;
    case TIDE_I16:
    case TIDE_U16: *(uint16_t *)value = (uint16_t)integer; break;
    case TIDE_I32:
    case TIDE_U32: *(uint32_t *)value = (uint32_t)integer; break;
    default: *(int64_t *)value = integer; break;
    }
}

static bool holds_integer(const tide_type *type) {
    tide_kind kind = td_storage_kind(type);
    return kind == TIDE_BOOL || kind == TIDE_ENTITY || td_kind_is_integer(kind);
}

// The bits of `integer` that no member of the flags has.
static uint64_t stray_bits(const tide_type *type, int64_t integer) {
    uint64_t bits = (uint64_t)integer;
    for (size_t i = 0; i < type->member_count; i++) bits &= ~(uint64_t)type->members[i].value;
    return bits;
}

static tide_status check_integer(const tide_type *type, int64_t integer) {
    td_heap *heap = td_type_heap(type);
    if (type->kind == TIDE_KIND_ENUM && !tide_member_of(type, integer))
        return td_fail(heap, TIDE_INVALID, "%s has no member with the value %" PRId64, type->name, integer);
    if (type->kind == TIDE_KIND_FLAGS && stray_bits(type, integer))
        return td_fail(heap, TIDE_INVALID, "%s has no members for the bits 0x%" PRIx64, type->name,
                       stray_bits(type, integer));
    if (!td_integer_fits(td_storage_kind(type), integer))
        return td_fail(heap, TIDE_INVALID, "%s cannot hold %" PRId64, type->name, integer);
    return TIDE_OK;
}

int64_t tide_integer_get(const tide_type *type, const void *value) {
    return type && value && holds_integer(type) ? td_integer_load(td_storage_kind(type), value) : 0;
}

tide_status tide_integer_set(const tide_type *type, void *value, int64_t integer) {
    TD_TRY(td_expect(type, value, type && holds_integer(type), "an integer"));
    TD_TRY(check_integer(type, integer));
    td_integer_store(td_storage_kind(type), value, integer);
    return TIDE_OK;
}

static bool has_members(const tide_type *type) {
    return type && (type->kind == TIDE_KIND_ENUM || type->kind == TIDE_KIND_FLAGS);
}

tide_status td_value_check(const tide_type *type, const void *value) {
    if (has_members(type)) return check_integer(type, tide_integer_get(type, value));
    const tide_field *held = tide_variant_case(type, value);
    if (type->kind == TIDE_KIND_VARIANT && !held)
        return td_fail(td_type_heap(type), TIDE_INVALID, "%s has no case with the index %" PRIu32, type->name,
                       *(const uint32_t *)value);
    return held ? td_value_check(held->type, (const char *)value + held->offset) : TIDE_OK;
}

tide_status td_fail_unknown_name(const tide_type *type, const char *name) {
    enum { SHOWN = 12 };
    char known[512] = "none";
    size_t count = type->field_count + type->member_count, used = 0;
    for (size_t i = 0; i < count && i <= SHOWN && used < sizeof known; i++) {
        const char *next = i == SHOWN ? "..." : type->field_count ? type->fields[i].name : type->members[i].name;
        used += (size_t)snprintf(known + used, sizeof known - used, "%s%s", i ? ", " : "", next);
    }
    const char *what = has_members(type) ? "member" : type->kind == TIDE_KIND_VARIANT ? "case" : "field";
    return td_fail(td_type_heap(type), TIDE_INVALID, "%s has no %s '%s' (it has %s)", type->name, what, name, known);
}

tide_status tide_members_format(const tide_type *type, const void *value, tide_bytes *out) {
    TD_TRY(td_expect(type, out ? value : NULL, has_members(type), "an enum or flags"));
    td_heap *heap = td_type_heap(type);
    int64_t integer = tide_integer_get(type, value);
    TD_TRY(check_integer(type, integer));
    if (type->kind == TIDE_KIND_ENUM) {
        const char *name = tide_member_of(type, integer)->name;
        return td_bytes_append(heap, out, name, strlen(name));
    }
    size_t start = out->length;
    tide_status status = td_bytes_append(heap, out, "", 0);
    for (size_t i = 0; i < type->member_count && status == TIDE_OK; i++) {
        const tide_member *member = &type->members[i];
        if (!(integer & member->value)) continue;
        if (out->length > start) status = td_bytes_append(heap, out, "|", 1);
        if (status == TIDE_OK) status = td_bytes_append(heap, out, member->name, strlen(member->name));
    }
    if (status != TIDE_OK && out->data) out->data[out->length = start] = '\0';
    return status;
}

static const tide_member *flag_named(const tide_type *type, const char *name, size_t length) {
    for (size_t i = 0; i < type->member_count; i++)
        if (strncmp(type->members[i].name, name, length) == 0 && !type->members[i].name[length])
            return &type->members[i];
    return NULL;
}

static tide_status parse_flags(const tide_type *type, const char *text, int64_t *bits) {
    for (bool more = *text; more;) {
        size_t length = strcspn(text, "|");
        const char *name = text;
        more = text[length];
        text += length + more;
        const tide_member *member = flag_named(type, name, length);
        if (!member) { // "swim | fly" is fine too
            for (; length && *name == ' '; length--) name++;
            while (length && name[length - 1] == ' ') length--;
            member = flag_named(type, name, length);
        }
        if (!member) {
            char shown[128];
            (void)snprintf(shown, sizeof shown, "%.*s", (int)(length < sizeof shown ? length : sizeof shown), name);
            return td_fail_unknown_name(type, shown);
        }
        *bits |= member->value;
    }
    return TIDE_OK;
}

tide_status tide_members_parse(const tide_type *type, void *value, const char *text) {
    TD_TRY(td_expect(type, text ? value : NULL, has_members(type), "an enum or flags"));
    int64_t integer = 0;
    if (type->kind == TIDE_KIND_FLAGS) {
        TD_TRY(parse_flags(type, text, &integer));
    } else {
        const tide_member *member = tide_member_find(type, text);
        if (!member) return td_fail_unknown_name(type, text);
        integer = member->value;
    }
    td_integer_store(type->element->kind, value, integer);
    return TIDE_OK;
}

tide_status tide_string_set(const tide_type *type, tide_string *string, const char *data, size_t length) {
    TD_TRY(td_expect(type, string, type && type->kind == TIDE_STRING, "a string"));
    if (length && data && length == string->length) {
        memmove((char *)string->data, data, length);
        return TIDE_OK;
    }
    tide_string copy;
    TD_TRY(tide_value_copy(type, &copy, &(tide_string){data, length}));
    tide_value_destroy(type, string);
    *string = copy;
    return TIDE_OK;
}

const tide_field *tide_variant_case(const tide_type *type, const void *variant) {
    if (!type || type->kind != TIDE_KIND_VARIANT || !variant) return NULL;
    uint32_t index = *(const uint32_t *)variant;
    return index < type->field_count ? &type->fields[index] : NULL;
}

tide_status tide_variant_set(const tide_type *type, void *variant, size_t index, const void *value) {
    TD_TRY(td_expect(type, variant, type && type->kind == TIDE_KIND_VARIANT, "a variant"));
    if (index >= type->field_count)
        return td_fail(td_type_heap(type), TIDE_INVALID, "%s has no case with the index %zu (it has %zu cases)",
                       type->name, index, type->field_count);
    const tide_field *chosen = &type->fields[index];
    td_spare spare;
    TD_TRY(td_spare_open(&spare, chosen->type));
    tide_status status =
        value ? tide_value_copy(chosen->type, spare.value, value) : td_field_construct(chosen, spare.value);
    if (status == TIDE_OK) {
        tide_value_destroy(type, variant);
        memset(variant, 0, type->size);
        *(uint32_t *)variant = (uint32_t)index;
        tide_value_move(chosen->type, (char *)variant + chosen->offset, spare.value);
    }
    td_spare_close(&spare);
    return status;
}

// With the fewest digits that give the number back.
static void describe_float(double number, bool single, char *text, size_t size) {
    for (int digits = 6; digits <= 17; digits++) {
        (void)snprintf(text, size, "%.*g", digits, number);
        double read = strtod(text, NULL);
        if (single ? (float)read == (float)number : read == number) return;
    }
}

void td_value_describe(const tide_type *type, const void *value, char *text, size_t size) {
    enum { SHOWN = 40 };
    int64_t integer = tide_integer_get(type, value);
    const tide_member *member = tide_member_of(type, integer);
    const tide_field *held = tide_variant_case(type, value);
    if (type->kind == TIDE_F32 || type->kind == TIDE_F64) {
        bool single = type->kind == TIDE_F32;
        describe_float(single ? *(const float *)value : *(const double *)value, single, text, size);
    } else if (type->kind == TIDE_STRING) {
        const tide_string *string = value;
        bool cut = string->length > SHOWN;
        (void)snprintf(text, size, "\"%.*s%s\"", cut ? SHOWN : (int)string->length, string->data ? string->data : "",
                       cut ? "..." : "");
    } else if (type->kind == TIDE_BOOL) {
        (void)snprintf(text, size, "%s", integer ? "true" : "false");
    } else if (member || held) {
        (void)snprintf(text, size, "'%s'", member ? member->name : held->name);
    } else if (td_storage_kind(type) == TIDE_U64) {
        (void)snprintf(text, size, "%" PRIu64, (uint64_t)integer);
    } else if (holds_integer(type)) {
        (void)snprintf(text, size, "%" PRId64, integer);
    } else if (td_kind_is_sequence(type->kind)) {
        (void)snprintf(text, size, "%zu elements", tide_list_count(type, value));
    } else {
        (void)snprintf(text, size, "a value");
    }
}
