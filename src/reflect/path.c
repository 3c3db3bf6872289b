// Follows a path such as "slots[2].count" into a value.
#include "reflect/declare.h"
#include "reflect/value.h"

#include <string.h>

static bool parse_integer(const char *text, tide_kind kind, int64_t *integer) {
    bool negative = *text == '-';
    uint64_t magnitude = 0;
    const char *at = text + negative;
    if (!*at) return false;
    for (; *at; at++) {
        unsigned digit = (unsigned)(*at - '0');
        if (digit > 9 || magnitude > (UINT64_MAX - digit) / 10) return false;
        magnitude = magnitude * 10 + digit;
    }
    bool is_signed = td_kind_is_signed(kind);
    if (negative && !is_signed) return false;
    if (magnitude > (uint64_t)INT64_MAX + negative && kind != TIDE_U64 && kind != TIDE_ENTITY) return false;
    *integer = (int64_t)(negative ? 0 - magnitude : magnitude);
    return td_integer_fits(kind, *integer);
}

static tide_status enter_field(tide_place *place, const char *name) {
    const tide_type *type = place->type;
    const tide_field *field = tide_field_find(type, name), *held = tide_variant_case(type, place->value);
    if (!field && (type->kind == TIDE_KIND_STRUCT || type->kind == TIDE_KIND_VARIANT))
        return td_fail_unknown_name(type, name);
    if (!field)
        return td_fail(td_type_heap(type), TIDE_INVALID, "%s has no fields, so none named '%s'", type->name, name);
    if (type->kind == TIDE_KIND_VARIANT && field != held)
        return td_fail(td_type_heap(type), TIDE_INVALID, "this %s holds '%s', not '%s'", type->name,
                       held ? held->name : "?", name);
    *place = (tide_place){field->type, (char *)place->value + field->offset};
    return TIDE_OK;
}

static tide_status enter_entry(tide_place *place, const char *text) {
    const tide_type *type = place->type, *key_type = type->key;
    td_heap *heap = td_type_heap(type);
    union {
        tide_string string;
        int64_t integer;
    } key = {.string = {text, strlen(text)}};
    int64_t integer = 0;
    if (key_type->kind == TIDE_KIND_ENUM) {
        TD_TRY(tide_members_parse(key_type, &key, text));
    } else if (key_type->kind != TIDE_STRING) {
        if (!parse_integer(text, key_type->kind, &integer))
            return td_fail(heap, TIDE_INVALID, "'%s' is not a key of type %s", text, key_type->name);
        td_integer_store(key_type->kind, &key, integer);
    }
    void *value = tide_map_find(type, place->value, &key);
    if (!value) return td_fail(heap, TIDE_INVALID, "this %s has no key '%s'", type->name, text);
    *place = (tide_place){type->element, value};
    return TIDE_OK;
}

static tide_status enter_element(tide_place *place, const char *text) {
    const tide_type *type = place->type;
    td_heap *heap = td_type_heap(type);
    if (type->kind == TIDE_KIND_MAP) return enter_entry(place, text);
    if (!td_kind_is_sequence(type->kind)) return td_fail(heap, TIDE_INVALID, "%s cannot be indexed", type->name);
    int64_t index = 0;
    void *value = parse_integer(text, TIDE_U32, &index) ? tide_list_at(type, place->value, (size_t)index) : NULL;
    if (!value)
        return td_fail(heap, TIDE_INVALID, "index '%s' is out of range: this %s has %zu elements", text, type->name,
                       tide_list_count(type, place->value));
    *place = (tide_place){type->element, value};
    return TIDE_OK;
}

// Follows the field name or index at `*path`, and moves `*path` past it.
static tide_status enter_segment(tide_place *place, const char **path, bool first) {
    td_heap *heap = td_type_heap(place->type);
    const char *at = *path;
    bool indexed = *at == '[';
    if (!indexed && !first && *at != '.') return td_fail(heap, TIDE_INVALID, "'.' or '[' must follow ']'");
    at += indexed || !first;
    size_t length = strcspn(at, indexed ? "]" : ".[");
    if (indexed && !at[length]) return td_fail(heap, TIDE_INVALID, "a ']' is missing");
    *path = at + length + indexed;
    char room[128], *text = length < sizeof room ? room : td_alloc(heap, length + 1);
    if (!text) return TIDE_NO_MEMORY;
    memcpy(text, at, length);
    text[length] = '\0';
    tide_status status = indexed ? enter_element(place, text) : enter_field(place, text);
    if (text != room) td_free(heap, text, length + 1);
    return status;
}

static const char *joint(const char *path) { return !*path || *path == '[' ? "" : "."; }

tide_status tide_path_find(const tide_type *type, const void *value, const char *path, tide_place *place) {
    TD_TRY(td_expect(type, path && place ? value : NULL, true, ""));
    td_heap *heap = td_type_heap(type);
    tide_place here = {type, (void *)value};
    for (const char *at = path; *at;) {
        tide_status status = enter_segment(&here, &at, at == path);
        if (status != TIDE_OK) return td_fail(heap, status, "%s%s%s: %s", type->name, joint(path), path, heap->message);
    }
    *place = here;
    return TIDE_OK;
}

// An enum or flags goes to and from a number by its value.
static tide_status assign(tide_place to, tide_place from) {
    bool to_number = to.type->kind >= TIDE_I8 && to.type->kind <= TIDE_F64;
    bool from_number = from.type->kind >= TIDE_I8 && from.type->kind <= TIDE_F64;
    if (from.type->member_count && to_number) from.type = from.type->element;
    if (!to.type->member_count || !from_number) return tide_value_assign(to.type, to.value, from.type, from.value);
    int64_t storage = 0;
    TD_TRY(tide_value_assign(to.type->element, &storage, from.type, from.value));
    return tide_integer_set(to.type, to.value, tide_integer_get(to.type->element, &storage));
}

// Converts between the place at the end of a path and the caller's value, in either direction.
static tide_status transfer(const tide_type *type, const void *value, const char *path, tide_type_id as, void *theirs,
                            bool setting) {
    tide_place place;
    TD_TRY(tide_path_find(type, theirs ? value : NULL, path, &place));
    td_heap *heap = td_type_heap(type);
    const tide_type *their_type = td_registry_get(td_type_of(type)->registry, as);
    if (!their_type) return td_fail(heap, TIDE_INVALID, "there is no type with id %u", (unsigned)as);
    tide_place outside = {their_type, theirs};
    tide_status status = setting ? assign(place, outside) : assign(outside, place);
    return status == TIDE_OK ? status
                             : td_fail(heap, status, "%s%s%s: %s", type->name, joint(path), path, heap->message);
}

tide_status tide_path_get(const tide_type *type, const void *value, const char *path, tide_type_id as, void *out) {
    return transfer(type, value, path, as, out, false);
}

tide_status tide_path_set(const tide_type *type, void *value, const char *path, tide_type_id as, const void *in) {
    return transfer(type, value, path, as, (void *)in, true);
}
