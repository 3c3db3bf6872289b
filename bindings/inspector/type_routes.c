// Describes the world's types, from which the page builds its forms. A container is described where it is used, since
// it may have no name of its own; every other type is referred to by name.
#include "request.h"

#include <tide/vector.h>

static void describe(ti_request *request, const char *key, const tide_type *type);

static void refer(ti_request *request, const char *key, const tide_type *type) {
    if (!type) return;
    if (type->kind >= TIDE_KIND_ARRAY && type->kind <= TIDE_KIND_SET)
        describe(request, key, type);
    else
        ti_json_string(&request->reply, key, type->name);
}

static void write_attributes(ti_request *request, const tide_attributes *attributes) {
    tide_json *json = &request->reply;
    if (attributes->readonly) ti_json_bool(json, "readonly", true);
    if (attributes->transient) ti_json_bool(json, "transient", true);
    if (attributes->hidden) ti_json_bool(json, "hidden", true);
    if (attributes->relation) ti_json_bool(json, "relation", true);
    if (attributes->exclusive) ti_json_bool(json, "exclusive", true);
    if (attributes->symmetric) ti_json_bool(json, "symmetric", true);
    if (attributes->cascade) ti_json_bool(json, "cascade", true);
    if (attributes->min.given) tide_json_float(json, "min", attributes->min.value);
    if (attributes->max.given) tide_json_float(json, "max", attributes->max.value);
    if (attributes->step.given) tide_json_float(json, "step", attributes->step.value);
    if (attributes->label) ti_json_string(json, "label", attributes->label);
    if (attributes->tooltip) ti_json_string(json, "tooltip", attributes->tooltip);
    if (attributes->category) ti_json_string(json, "category", attributes->category);
}

static void write_fields(ti_request *request, const char *key, const tide_type *type) {
    tide_json *json = &request->reply;
    tide_json_open(json, key, '[');
    for (size_t i = 0; i < type->field_count; i++) {
        tide_json_open(json, NULL, '{');
        ti_json_string(json, "name", type->fields[i].name);
        refer(request, "type", type->fields[i].type);
        write_attributes(request, &type->fields[i].attributes);
        tide_json_close(json, '}');
    }
    tide_json_close(json, ']');
}

static void write_members(ti_request *request, const tide_type *type) {
    tide_json *json = &request->reply;
    tide_json_open(json, "members", '[');
    for (size_t i = 0; i < type->member_count; i++) {
        tide_json_open(json, NULL, '{');
        ti_json_string(json, "name", type->members[i].name);
        write_attributes(request, &type->members[i].attributes);
        tide_json_close(json, '}');
    }
    tide_json_close(json, ']');
}

static void describe(ti_request *request, const char *key, const tide_type *type) {
    tide_json *json = &request->reply;
    tide_json_open(json, key, '{');
    ti_json_string(json, "name", type->name);
    ti_json_string(json, "kind", tide_kind_name(type->kind));
    ti_json_bool(json, "native", !type->scripted);
    ti_json_unsigned(json, "size", type->size);
    if (tide_vector_size(type)) ti_json_unsigned(json, "vector", (uint64_t)tide_vector_size(type));
    write_attributes(request, &type->attributes);
    if (type->kind == TIDE_KIND_STRUCT) write_fields(request, "fields", type);
    if (type->kind == TIDE_KIND_VARIANT) write_fields(request, "cases", type);
    if (type->kind == TIDE_KIND_ENUM || type->kind == TIDE_KIND_FLAGS) write_members(request, type);
    if (type->kind == TIDE_KIND_ARRAY) ti_json_unsigned(json, "length", type->length);
    refer(request, "key", type->key);
    refer(request, "element", type->element);
    refer(request, "proxy", type->proxy);
    tide_json_close(json, '}');
}

void ti_get_types(ti_request *request) {
    tide_json_open(&request->reply, "types", '[');
    for (tide_type_id id = 0; (id = tide_type_next(request->world, id));)
        describe(request, NULL, tide_type_get(request->world, id));
    tide_json_close(&request->reply, ']');
}
