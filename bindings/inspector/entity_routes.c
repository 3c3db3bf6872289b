// Routes that list, spawn, name and destroy entities. Listing walks the entities and uses no query, since running a
// query would pack its types and so change the order of iteration.
#include "value.h"

#include <inttypes.h>
#include <string.h>

// A search looks at the clock after so many entities, so it gets that far however late in the poll it starts.
enum { SCAN_STRIDE = 1024 };

typedef struct filter {
    bool in_tree; // only the children of `parent`, or with zero the roots
    tide_entity parent;
    tide_string search;
    tide_entity search_id;
    tide_term terms[TI_MAX_ARGUMENTS];
    size_t term_count;
} filter;

static bool read_filter(ti_request *request, filter *out) {
    if (!ti_expect_arguments(request, "parent, search, with, without, limit, after")) return false;
    out->in_tree = ti_argument_text(request, "parent").data != NULL;
    if (!ti_argument_number(request, "parent", &out->parent)) return false;
    if (out->parent && !ti_expect_alive(request, out->parent)) return false;
    out->search = ti_argument_text(request, "search");
    ti_parse_number(out->search, &out->search_id);
    for (size_t i = 0; i < request->argument_count; i++) {
        const ti_argument *argument = &request->arguments[i];
        bool with = strcmp(argument->name, "with") == 0;
        if (!with && strcmp(argument->name, "without") != 0) continue;
        const tide_type *type = ti_expect_struct(request, argument->value.data);
        if (!type) return false;
        out->terms[out->term_count++] = (tide_term){.type = type->id, .access = with ? TIDE_WITH : TIDE_WITHOUT};
    }
    return true;
}

// ASCII only, where tolower would follow the host's locale.
static int fold(char c) { return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c; }

static bool contains(const char *name, tide_string part) {
    for (; name && *name; name++) {
        size_t i = 0;
        while (i < part.length && name[i] && fold(name[i]) == fold(part.data[i])) i++;
        if (i == part.length) return true;
    }
    return false;
}

static bool passes(const tide_world *world, const filter *by, tide_entity entity) {
    if (by->in_tree && tide_parent(world, entity) != by->parent) return false;
    for (size_t i = 0; i < by->term_count; i++)
        if (tide_has_id(world, entity, by->terms[i].type) != (by->terms[i].access == TIDE_WITH)) return false;
    return !by->search.length || entity == by->search_id || contains(tide_name(world, entity), by->search);
}

static tide_entity following(const tide_world *world, const filter *by, tide_entity entity) {
    if (!by->parent) return tide_entity_next(world, entity);
    return entity ? tide_next_sibling(world, entity) : tide_first_child(world, by->parent);
}

static void write_identity(ti_request *request, tide_entity entity) {
    tide_json *json = &request->reply;
    ti_json_entity(json, "id", entity);
    ti_json_string(json, "name", tide_name(request->world, entity));
    ti_json_entity(json, "parent", tide_parent(request->world, entity));
    ti_json_bool(json, "has_children", tide_first_child(request->world, entity) != 0);
}

static void write_summary(ti_request *request, tide_entity entity) {
    tide_json *json = &request->reply;
    size_t count = 0;
    const tide_type_id *types = tide_inspect(request->world, entity, &count);
    tide_json_open(json, NULL, '{');
    write_identity(request, entity);
    tide_json_open(json, "types", '[');
    for (size_t i = 0; i < count; i++) ti_json_string(json, NULL, tide_type_get(request->world, types[i])->name);
    tide_json_close(json, ']');
    tide_json_close(json, '}');
}

void ti_list_entities(ti_request *request) {
    const tide_world *world = request->world;
    filter by = {0};
    tide_entity last = 0;
    uint64_t room = 0;
    if (!read_filter(request, &by) || !ti_argument_number(request, "after", &last)) return;
    if (!ti_argument_limit(request, &room)) return;
    if (by.parent && last && tide_parent(world, last) != by.parent) {
        ti_refuse(request, TI_NOT_FOUND, "entity %" PRIu64 " is not a child of %" PRIu64, last, by.parent);
        return;
    }
    tide_json_open(&request->reply, "entities", '[');
    tide_entity entity = following(world, &by, last);
    for (size_t seen = 1; entity && room; seen++) {
        if (passes(world, &by, entity)) {
            write_summary(request, entity);
            room--;
        }
        last = entity;
        entity = following(world, &by, last);
        if (seen % SCAN_STRIDE == 0 && td_seconds() > request->inspector->deadline) break;
    }
    tide_json_close(&request->reply, ']');
    ti_json_entity(&request->reply, "next", entity ? last : 0);
}

void ti_get_entity(ti_request *request) {
    size_t count = 0;
    const tide_type_id *types = tide_inspect(request->world, request->entity, &count);
    write_identity(request, request->entity);
    tide_json_open(&request->reply, "components", '[');
    for (size_t i = 0; i < count; i++)
        ti_show_whole(request, tide_type_get(request->world, types[i]),
                      tide_get_id(request->world, request->entity, types[i]));
    tide_json_close(&request->reply, ']');
}

void ti_spawn(ti_request *request) {
    tide_entity entity = 0;
    if (request->body.length && !ti_text_is(request->body, "{}"))
        ti_refuse(request, TI_BAD_REQUEST, "a new entity is empty; give it a name and components afterwards");
    else if (ti_check(request, tide_spawn_many(request->world, 1, NULL, 0, &entity)))
        ti_json_entity(&request->reply, "id", entity);
}

void ti_clone(ti_request *request) {
    tide_entity clone = 0;
    if (ti_check_change(request, tide_clone(request->world, request->entity, &clone)))
        ti_json_entity(&request->reply, "id", clone);
}

void ti_destroy(ti_request *request) { ti_check_change(request, tide_destroy(request->world, request->entity)); }

static bool is_null(tide_string body) {
    size_t start = body.length ? strspn(body.data, " \t\r\n") : 0;
    return body.length && ti_text_is((tide_string){body.data + start, body.length - start}, "null");
}

void ti_set_name(ti_request *request) {
    const tide_type *type = tide_type_get(request->world, TIDE_STRING);
    tide_string name = {0};
    if (!is_null(request->body) && !ti_read_body(request, type, &name)) return;
    if (name.length && strlen(name.data) != name.length)
        ti_refuse(request, TI_REJECTED, "a name cannot hold a zero byte");
    else
        ti_check(request, tide_set_name(request->world, request->entity, name.length ? name.data : NULL));
    tide_value_destroy(type, &name);
}

void ti_set_parent(ti_request *request) {
    tide_entity parent = 0;
    if (ti_read_body(request, tide_type_get(request->world, TIDE_ENTITY), &parent))
        ti_check(request, tide_set_parent(request->world, request->entity, parent));
}
