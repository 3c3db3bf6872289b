// Writes a value as tide_value_to_json does, but in bounded time and space: the structure is walked here, and only the
// leaves go through that function. Beside the value it lists what was cut short or left out, by JSON Pointer, and the
// entities that the value links to.
#include "stamps.h"

#include <inttypes.h>
#include <stdio.h>

enum { MAX_PARTS = 4000, MAX_LEAF_BYTES = 16 << 10, BYTES_PER_PART = 64 };

typedef struct view {
    ti_request *request;
    tide_json *json;
    tide_json omitted, links, stamps;
    bool stamped;
    tide_bytes pointer; // of the part being written
    tide_bytes scratch;
    ptrdiff_t parts_left;
} view;

// Which items of a container to write.
typedef struct page {
    uint64_t offset, limit;
} page;

static const page first_page = {0, TI_DEFAULT_LIMIT};

static void show(view *v, const tide_type *type, const void *value, page items);

static void extend_pointer(view *v, const char *data, size_t length) {
    if (!tide_bytes_append(&v->pointer, data, length)) v->json->failed = true;
}

static void show_part(view *v, tide_string step, const tide_type *type, const void *value) {
    size_t length = v->pointer.length;
    extend_pointer(v, "/", 1);
    for (size_t i = 0; i < step.length; i++) {
        if (step.data[i] == '~' || step.data[i] == '/')
            extend_pointer(v, step.data[i] == '~' ? "~0" : "~1", 2);
        else
            extend_pointer(v, step.data + i, 1);
    }
    show(v, type, value, first_page);
    v->pointer.length = length;
}

static void begin_note(view *v) {
    tide_json_open(&v->omitted, NULL, '{');
    tide_json_string(&v->omitted, "path", v->pointer.data, v->pointer.length);
}

static void leave_out(view *v, const char *reason) {
    tide_json_raw(v->json, NULL, "null");
    begin_note(v);
    ti_json_string(&v->omitted, "reason", reason);
    tide_json_close(&v->omitted, '}');
}

static void note_count(view *v, size_t shown, size_t count) {
    if (shown == count) return;
    begin_note(v);
    ti_json_unsigned(&v->omitted, "count", count);
    tide_json_close(&v->omitted, '}');
}

static void note_link(view *v, tide_entity entity) {
    if (!tide_alive(v->request->world, entity)) return;
    tide_json_open(&v->links, NULL, '{');
    ti_json_entity(&v->links, "id", entity);
    ti_json_string(&v->links, "name", tide_name(v->request->world, entity));
    tide_json_close(&v->links, '}');
}

static void show_leaf(view *v, const tide_type *type, const void *value) {
    if (type->kind == TIDE_ENTITY) note_link(v, *(const tide_entity *)value);
    bool long_string = type->kind == TIDE_STRING && ((const tide_string *)value)->length > MAX_LEAF_BYTES;
    if (!long_string && tide_value_to_json(type, value, &v->scratch) != TIDE_OK) {
        leave_out(v, tide_error(v->request->world));
    } else if (long_string || (type->kind == TIDE_ANY && v->scratch.length > MAX_LEAF_BYTES)) {
        leave_out(v, "too long to show");
    } else {
        tide_json_raw(v->json, NULL, v->scratch.data);
        v->parts_left -= (ptrdiff_t)(v->scratch.length / BYTES_PER_PART);
    }
}

static void show_fields(view *v, const tide_field *fields, size_t count, const void *value) {
    tide_json_open(v->json, NULL, '{');
    for (const tide_field *field = fields; field < fields + count; field++) {
        tide_string name = ti_text(field->name);
        tide_json_key(v->json, name.data, name.length);
        show_part(v, name, field->type, (const char *)value + field->offset);
    }
    tide_json_close(v->json, '}');
}

static void note_stamps(view *v, tide_place list, size_t first, size_t count) {
    tide_json_open(&v->stamps, NULL, '{');
    tide_json_string(&v->stamps, "path", v->pointer.data, v->pointer.length);
    ti_write_stamps(&v->stamps, "items", list, first, count);
    tide_json_close(&v->stamps, '}');
}

static void show_items(view *v, const tide_type *type, const void *value, page items) {
    size_t count = tide_list_count(type, value), shown = 0;
    tide_json_open(v->json, NULL, '[');
    for (uint64_t i = items.offset; i < count && shown < items.limit && v->parts_left > 0; i++, shown++) {
        char digits[24];
        snprintf(digits, sizeof digits, "%" PRIu64, i);
        show_part(v, ti_text(digits), type->element, tide_list_at(type, value, (size_t)i));
    }
    tide_json_close(v->json, ']');
    note_count(v, shown, count);
    if (v->stamped && shown && type->kind == TIDE_KIND_LIST)
        note_stamps(v, (tide_place){type, (void *)value}, (size_t)items.offset, shown);
}

static tide_string key_text(const tide_type *type, const void *key, char digits[24]) {
    if (type->kind == TIDE_STRING) return *(const tide_string *)key;
    int64_t integer = tide_integer_get(type, key);
    const tide_member *member = type->kind == TIDE_KIND_ENUM ? tide_member_of(type, integer) : NULL;
    if (member) return ti_text(member->name);
    if (type->kind == TIDE_U64)
        snprintf(digits, 24, "%" PRIu64, (uint64_t)integer);
    else
        snprintf(digits, 24, "%" PRId64, integer);
    return ti_text(digits);
}

static void show_entries(view *v, const tide_type *type, const void *value, page items) {
    bool set = type->kind == TIDE_KIND_SET;
    size_t shown = 0;
    tide_map_entry entry = {0};
    tide_json_open(v->json, NULL, set ? '[' : '{');
    for (uint64_t i = 0; shown < items.limit && v->parts_left > 0 && tide_map_next(type, value, &entry); i++) {
        if (i < items.offset) continue;
        char digits[24];
        tide_string key = key_text(type->key, entry.key, digits);
        if (!set) tide_json_key(v->json, key.data, key.length);
        if (!set && type->key->kind == TIDE_ENTITY) note_link(v, *(const tide_entity *)entry.key);
        show_part(v, key, set ? type->key : type->element, set ? entry.key : entry.value);
        shown++;
    }
    tide_json_close(v->json, set ? ']' : '}');
    note_count(v, shown, tide_map_count(type, value));
}

static void show_proxy(view *v, const tide_type *type, const void *value, page items) {
    void *proxy = tide_value_new(type->proxy, NULL);
    if (proxy && type->hooks.to_proxy(type, proxy, value) == TIDE_OK)
        show(v, type->proxy, proxy, items);
    else
        leave_out(v, "does not convert to its proxy");
    if (proxy) tide_value_free(type->proxy, proxy);
}

static void show(view *v, const tide_type *type, const void *value, page items) {
    // The fields that follow a long container are still worth seeing, so they have some parts to spare.
    if (--v->parts_left < -MAX_PARTS)
        leave_out(v, "too much to show at once");
    else if (type->proxy)
        show_proxy(v, type, value, items);
    else if (type->kind == TIDE_KIND_STRUCT && type->field_count)
        show_fields(v, type->fields, type->field_count, value);
    else if (type->kind == TIDE_KIND_VARIANT)
        show_fields(v, tide_variant_case(type, value), 1, value);
    else if (type->kind == TIDE_KIND_ARRAY || type->kind == TIDE_KIND_LIST)
        show_items(v, type, value, items);
    else if (type->kind == TIDE_KIND_MAP || type->kind == TIDE_KIND_SET)
        show_entries(v, type, value, items);
    else
        show_leaf(v, type, value);
}

static void write_notes(tide_json *json, const char *key, tide_json *notes) {
    tide_json_close(notes, ']');
    if (notes->failed)
        json->failed = true;
    else
        tide_json_raw(json, key, notes->text.data);
    tide_bytes_free(&notes->text);
}

void ti_show(ti_request *request, tide_place place, tide_string pointer, uint64_t offset, uint64_t limit) {
    view v = {.request = request, .json = &request->reply, .parts_left = MAX_PARTS};
    v.omitted.compact = v.links.compact = v.stamps.compact = true;
    v.stamped = ti_argument_text(request, "stamps").data != NULL;
    if (v.stamped) tide_json_open(&v.stamps, NULL, '[');
    extend_pointer(&v, pointer.data, pointer.length);
    tide_json_open(&v.omitted, NULL, '[');
    tide_json_open(&v.links, NULL, '[');
    tide_json_key(v.json, "value", 5);
    show(&v, place.type, place.value, (page){offset, limit});
    write_notes(v.json, "omitted", &v.omitted);
    write_notes(v.json, "links", &v.links);
    if (v.stamped) write_notes(v.json, "stamps", &v.stamps);
    tide_bytes_free(&v.pointer);
    tide_bytes_free(&v.scratch);
}

void ti_show_whole(ti_request *request, const tide_type *type, const void *value) {
    tide_json_open(&request->reply, NULL, '{');
    ti_json_string(&request->reply, "type", type->name);
    ti_show(request, (tide_place){type, (void *)value}, ti_text(""), 0, TI_DEFAULT_LIMIT);
    tide_json_close(&request->reply, '}');
}
