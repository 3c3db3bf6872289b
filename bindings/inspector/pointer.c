// Follows a JSON Pointer (RFC 6901) into a value. Unlike a path of tide/value.h, it can name any key of a map, and it
// passes through proxies.
#include "value.h"

#include <string.h>

tide_place ti_stored(const tide_world *world, tide_entity entity, const tide_type *type) {
    const void *value = entity ? tide_get_id(world, entity, type->id) : tide_get_resource_id(world, type->id);
    return (tide_place){type, (void *)value};
}

bool ti_is_number(const tide_type *type) { return type->kind >= TIDE_I8 && type->kind <= TIDE_F64; }

double ti_number(tide_place place) {
    if (place.type->kind == TIDE_F32) return *(const float *)place.value;
    if (place.type->kind == TIDE_F64) return *(const double *)place.value;
    int64_t integer = tide_integer_get(place.type, place.value);
    return place.type->kind == TIDE_U64 ? (double)(uint64_t)integer : (double)integer;
}

void *ti_value_new(ti_request *request, const tide_type *type, const void *from) {
    void *value = tide_value_new(type, from);
    if (!value) ti_check(request, TIDE_NO_MEMORY);
    return value;
}

void *ti_proxy_new(ti_request *request, const tide_type *type, const void *value) {
    void *proxy = ti_value_new(request, type->proxy, NULL);
    if (!proxy || type->hooks.to_proxy(type, proxy, value) == TIDE_OK) return proxy;
    ti_refuse(request, TI_REJECTED, "this %s does not convert to %s", type->name, type->proxy->name);
    tide_value_free(type->proxy, proxy);
    return NULL;
}

const tide_field *ti_step_field(ti_request *request, const tide_type *type, tide_string step) {
    for (size_t i = 0; i < type->field_count; i++)
        if (ti_text_is(step, type->fields[i].name)) return &type->fields[i];
    ti_refuse(request, TI_NOT_FOUND, "%s has no %s '%s'", type->name,
              type->kind == TIDE_KIND_VARIANT ? "case" : "field", step.data);
    return NULL;
}

bool ti_step_index(ti_request *request, tide_place place, tide_string step, size_t end, size_t *index) {
    uint64_t number = 0;
    if (!ti_parse_number(step, &number) || number >= end)
        return ti_refuse(request, TI_NOT_FOUND, "this %s has %zu items, so no index '%s'", place.type->name,
                         tide_list_count(place.type, place.value), step.data);
    *index = (size_t)number;
    return true;
}

void *ti_step_key(ti_request *request, const tide_type *map, tide_string step) {
    const tide_type *type = map->key;
    void *key = ti_value_new(request, type, NULL);
    if (!key) return NULL;
    tide_status status;
    if (type->kind == TIDE_STRING)
        status = tide_string_set(type, key, step.data, step.length);
    else if (type->kind == TIDE_KIND_ENUM)
        status = tide_members_parse(type, key, step.data);
    else
        status = tide_value_from_json(type, key, step.data, step.length);
    if (ti_check(request, status)) return key;
    tide_value_free(type, key);
    return NULL;
}

static bool enter_field(const ti_walk *walk, tide_place *place, tide_string step) {
    const tide_field *field = ti_step_field(walk->request, place->type, step);
    if (!field) return false;
    if (place->type->kind == TIDE_KIND_VARIANT && field != tide_variant_case(place->type, place->value))
        return ti_refuse(walk->request, TI_NOT_FOUND, "this %s does not hold '%s'", place->type->name, field->name);
    *place = (tide_place){field->type, (char *)place->value + field->offset};
    return !walk->writing || ti_expect_writable(walk->request, &field->attributes, field->name);
}

static bool enter_item(ti_request *request, tide_place *place, tide_string step) {
    size_t index = 0;
    if (!ti_step_index(request, *place, step, tide_list_count(place->type, place->value), &index)) return false;
    *place = (tide_place){place->type->element, tide_list_at(place->type, place->value, index)};
    return true;
}

static bool enter_entry(ti_request *request, tide_place *place, tide_string step) {
    void *key = ti_step_key(request, place->type, step);
    if (!key) return false;
    void *value = tide_map_find(place->type, place->value, key);
    tide_value_free(place->type->key, key);
    if (!value) return ti_refuse(request, TI_NOT_FOUND, "this %s has no key '%s'", place->type->name, step.data);
    *place = (tide_place){place->type->element, value};
    return true;
}

static bool enter(const ti_walk *walk, tide_place *place, tide_string step) {
    switch (place->type->kind) {
    case TIDE_KIND_STRUCT:
    case TIDE_KIND_VARIANT: return enter_field(walk, place, step);
    case TIDE_KIND_ARRAY:
    case TIDE_KIND_LIST: return enter_item(walk->request, place, step);
    case TIDE_KIND_MAP: return enter_entry(walk->request, place, step);
    default: return ti_refuse(walk->request, TI_NOT_FOUND, "a %s has no part '%s'", place->type->name, step.data);
    }
}

// Moves the pointer's first step, unescaped, into `step`.
static bool take_step(ti_request *request, tide_string *pointer, tide_bytes *step) {
    if (pointer->data[0] != '/') return ti_refuse(request, TI_BAD_REQUEST, "a path starts with '/', as in /items/0");
    if (!tide_bytes_append(step, NULL, pointer->length)) return ti_refuse(request, TI_NO_MEMORY, "out of memory");
    size_t at = 1;
    for (step->length = 0; at < pointer->length && pointer->data[at] != '/'; at++) {
        char c = pointer->data[at];
        if (c == '~') {
            if (++at == pointer->length || (pointer->data[at] != '0' && pointer->data[at] != '1'))
                return ti_refuse(request, TI_BAD_REQUEST, "in a path, write '~' as ~0 and '/' as ~1");
            c = pointer->data[at] == '0' ? '~' : '/';
        }
        step->data[step->length++] = c;
    }
    step->data[step->length] = '\0';
    *pointer = (tide_string){pointer->data + at, pointer->length - at};
    return true;
}

static bool follow_proxy(const ti_walk *walk, tide_place place, tide_string pointer) {
    const tide_type *type = place.type;
    void *proxy = ti_proxy_new(walk->request, type, place.value);
    if (!proxy) return false;
    bool done = ti_follow(walk, (tide_place){type->proxy, proxy}, pointer);
    if (done && walk->writing && type->hooks.from_proxy(type, place.value, proxy) != TIDE_OK)
        done = ti_refuse(walk->request, TI_REJECTED, "%s does not take this %s", type->name, type->proxy->name);
    tide_value_free(type->proxy, proxy);
    return done;
}

bool ti_follow(const ti_walk *walk, tide_place place, tide_string pointer) {
    if (walk->writing && !ti_expect_writable(walk->request, &place.type->attributes, place.type->name)) return false;
    if (place.type->proxy) return follow_proxy(walk, place, pointer);
    if (!pointer.length) return walk->arrive(walk, place, (tide_string){0});

    tide_bytes bytes = {0};
    bool done = take_step(walk->request, &pointer, &bytes);
    tide_string step = {bytes.data, bytes.length};
    if (done && walk->to_parent && !pointer.length)
        done = walk->arrive(walk, place, step);
    else if (done)
        done = enter(walk, &place, step) && ti_follow(walk, place, pointer);
    tide_bytes_free(&bytes);
    return done;
}
