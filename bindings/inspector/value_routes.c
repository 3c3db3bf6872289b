// Routes that read and edit a component or a resource. An edit is made on a copy, which then replaces the value: a
// rejected edit changes nothing, and observers and change filters see an accepted one as they see any set.
#include "value.h"

#include <inttypes.h>

static tide_string pointer_of(const ti_request *request) { return ti_argument_text(request, "path"); }

static const void *stored(const ti_request *request) {
    return request->entity ? tide_get_id(request->world, request->entity, request->type->id)
                           : tide_get_resource_id(request->world, request->type->id);
}

static const void *expect_stored(ti_request *request) {
    const void *value = stored(request);
    if (!value && request->entity)
        ti_refuse(request, TI_NOT_FOUND, "entity %" PRIu64 " has no %s", request->entity, request->type->name);
    else if (!value)
        ti_refuse(request, TI_NOT_FOUND, "there is no resource %s", request->type->name);
    return value;
}

static void store(ti_request *request, const void *value) {
    ti_check_change(request, request->entity ? tide_set_id(request->world, request->entity, request->type->id, value)
                                             : tide_set_resource_id(request->world, request->type->id, value));
}

void ti_get_resources(ti_request *request) {
    tide_json_open(&request->reply, "resources", '[');
    for (tide_type_id id = 0; (id = tide_type_next(request->world, id));) {
        const void *value = tide_get_resource_id(request->world, id);
        if (value) ti_show_whole(request, tide_type_get(request->world, id), value);
    }
    tide_json_close(&request->reply, ']');
}

static bool show_place(ti_request *request, tide_place place, tide_string step) {
    (void)step;
    uint64_t offset = 0, limit = 0;
    if (!ti_argument_number(request, "offset", &offset) || !ti_argument_limit(request, &limit)) return false;
    ti_json_string(&request->reply, "type", place.type->name);
    ti_show(request, place, pointer_of(request), offset, limit);
    return true;
}

void ti_get_value(ti_request *request) {
    ti_walk walk = {.request = request, .arrive = show_place};
    const void *value = expect_stored(request);
    if (value) ti_follow(&walk, (tide_place){request->type, (void *)value}, pointer_of(request));
}

static void edit(const ti_walk *walk) {
    ti_request *request = walk->request;
    const tide_type *type = request->type;
    const void *value = expect_stored(request);
    void *copy = value ? ti_value_new(request, type, value) : NULL;
    if (!copy) return;
    if (ti_follow(walk, (tide_place){type, copy}, pointer_of(request))) store(request, copy);
    tide_value_free(type, copy);
}

static bool patch_place(ti_request *request, tide_place place, tide_string step) {
    (void)step;
    void *before = ti_value_new(request, place.type, place.value);
    if (!before) return false;
    bool done = ti_read_body(request, place.type, place.value) &&
                ti_expect_readonly_kept(request, place.type, before, place.value);
    tide_value_free(place.type, before);
    return done;
}

void ti_patch_value(ti_request *request) {
    edit(&(ti_walk){.request = request, .writing = true, .arrive = patch_place});
}

// What is added starts as its default, and the body, if there is one, patches that.
static bool fill(ti_request *request, const tide_type *type, void *value) {
    return !request->body.length || patch_place(request, (tide_place){type, value}, (tide_string){0});
}

static bool add_item(ti_request *request, tide_place list, tide_string step) {
    size_t index = tide_list_count(list.type, list.value);
    if (!ti_text_is(step, "-") && !ti_step_index(request, list, step, index + 1, &index)) return false;
    return ti_check(request, tide_list_insert(list.type, list.value, index, NULL)) &&
           fill(request, list.type->element, tide_list_at(list.type, list.value, index));
}

static bool add_entry(ti_request *request, tide_place map, tide_string step) {
    void *key = ti_step_key(request, map.type, step);
    if (!key) return false;
    bool done = !tide_map_find(map.type, map.value, key) ||
                ti_refuse(request, TI_CONFLICT, "the key '%s' is there already", step.data);
    done = done && ti_check(request, tide_map_set(map.type, map.value, key, NULL));
    if (done && map.type->kind == TIDE_KIND_MAP)
        done = fill(request, map.type->element, tide_map_find(map.type, map.value, key));
    tide_value_free(map.type->key, key);
    return done;
}

static bool switch_case(ti_request *request, tide_place variant, tide_string step) {
    const tide_field *next = ti_step_field(request, variant.type, step);
    return next && ti_expect_writable(request, &next->attributes, next->name) &&
           ti_check(request, tide_variant_set(variant.type, variant.value, next - variant.type->fields, NULL)) &&
           fill(request, next->type, (char *)variant.value + next->offset);
}

static bool add_part(ti_request *request, tide_place place, tide_string step) {
    switch (place.type->kind) {
    case TIDE_KIND_LIST: return add_item(request, place, step);
    case TIDE_KIND_MAP:
    case TIDE_KIND_SET: return add_entry(request, place, step);
    case TIDE_KIND_VARIANT: return switch_case(request, place, step);
    default: return ti_refuse(request, TI_REJECTED, "nothing can be added to a %s", place.type->name);
    }
}

void ti_add_value(ti_request *request) {
    const tide_type *type = request->type;
    if (pointer_of(request).length) {
        edit(&(ti_walk){.request = request, .writing = true, .to_parent = true, .arrive = add_part});
    } else if (stored(request)) {
        ti_refuse(request, TI_CONFLICT, "%s is there already", type->name);
    } else if (ti_expect_writable(request, &type->attributes, type->name)) {
        void *value = ti_value_new(request, type, NULL);
        if (!value) return;
        if (fill(request, type, value)) store(request, value);
        tide_value_free(type, value);
    }
}

static bool remove_entry(ti_request *request, tide_place map, tide_string step) {
    void *key = ti_step_key(request, map.type, step);
    if (!key) return false;
    tide_status status = tide_map_remove(map.type, map.value, key);
    tide_value_free(map.type->key, key);
    if (status != TIDE_ABSENT) return ti_check(request, status);
    return ti_refuse(request, TI_NOT_FOUND, "this %s has no key '%s'", map.type->name, step.data);
}

static bool remove_part(ti_request *request, tide_place place, tide_string step) {
    if (place.type->kind == TIDE_KIND_MAP || place.type->kind == TIDE_KIND_SET)
        return remove_entry(request, place, step);
    if (place.type->kind != TIDE_KIND_LIST)
        return ti_refuse(request, TI_REJECTED, "nothing can be removed from a %s", place.type->name);
    size_t index = 0;
    return ti_step_index(request, place, step, tide_list_count(place.type, place.value), &index) &&
           ti_check(request, tide_list_remove(place.type, place.value, index));
}

void ti_remove_value(ti_request *request) {
    const tide_type *type = request->type;
    if (pointer_of(request).length)
        edit(&(ti_walk){.request = request, .writing = true, .to_parent = true, .arrive = remove_part});
    else if (expect_stored(request) && ti_expect_writable(request, &type->attributes, type->name))
        ti_check_change(request, request->entity ? tide_remove_id(request->world, request->entity, type->id)
                                                 : tide_remove_resource_id(request->world, type->id));
}
