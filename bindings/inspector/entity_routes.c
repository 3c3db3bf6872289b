// Routes that list, spawn, name, move and disable entities.
#include "links.h"
#include "search.h"
#include "value.h"

#include <string.h>

enum { MAX_ANCESTORS = 100 };

static void write_identity(ti_request *request, tide_entity entity) {
    tide_json *json = &request->reply;
    ti_json_entity(json, "id", entity);
    ti_json_string(json, "name", tide_name(request->world, entity));
    ti_json_entity(json, "parent", tide_parent(request->world, entity));
    ti_json_bool(json, "has_children", tide_first_child(request->world, entity) != 0);
    ti_json_bool(json, "enabled", tide_enabled(request->world, entity));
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
    ti_search search;
    uint64_t room = 0;
    if (!ti_expect_arguments(request, "parent, search, with, without, limit, after")) return;
    if (!ti_search_begin(request, &search) || !ti_argument_limit(request, &room)) return;
    tide_json_open(&request->reply, "entities", '[');
    for (tide_entity entity; room && (entity = ti_search_next(&search)); room--) write_summary(request, entity);
    tide_json_close(&request->reply, ']');
    ti_search_end(&search);
}

void ti_get_lineage(ti_request *request) {
    tide_entity entity = request->entity;
    tide_json_open(&request->reply, "entities", '[');
    for (int i = 0; entity && i <= MAX_ANCESTORS; i++, entity = tide_parent(request->world, entity))
        write_summary(request, entity);
    tide_json_close(&request->reply, ']');
}

void ti_get_entity(ti_request *request) {
    size_t count = 0;
    const tide_type_id *types = tide_inspect(request->world, request->entity, &count);
    write_identity(request, request->entity);
    ti_json_bool(&request->reply, "disabled_itself", tide_disabled_itself(request->world, request->entity));
    tide_json_open(&request->reply, "components", '[');
    for (size_t i = 0; i < count; i++)
        ti_show_whole(request, tide_type_get(request->world, types[i]),
                      tide_get_id(request->world, request->entity, types[i]));
    tide_json_close(&request->reply, ']');
}

static bool unspawn(ti_request *request, const ti_undo *undo) {
    return ti_check_change(request, tide_destroy(request->world, undo->entity));
}

static void note_spawned(ti_request *request, tide_entity entity) {
    ti_json_entity(&request->reply, "id", entity);
    ti_undo_push(request, &(ti_undo){.revert = unspawn, .entity = entity}, "making", NULL);
}

void ti_spawn(ti_request *request) {
    tide_entity entity = 0;
    if (request->body.length && !ti_text_is(request->body, "{}"))
        ti_refuse(request, TI_BAD_REQUEST, "a new entity is empty; give it a name and components afterwards");
    else if (ti_check(request, tide_spawn_many(request->world, 1, NULL, 0, &entity)))
        note_spawned(request, entity);
}

void ti_clone(ti_request *request) {
    tide_entity clone = 0;
    if (ti_check_change(request, tide_clone(request->world, request->entity, &clone))) note_spawned(request, clone);
}

static bool is_null(tide_string body) {
    size_t start = body.length ? strspn(body.data, " \t\r\n") : 0;
    return body.length && ti_text_is((tide_string){body.data + start, body.length - start}, "null");
}

static bool put_name_back(ti_request *request, const ti_undo *undo) {
    return ti_check(request, tide_set_name(request->world, undo->entity, undo->text.data));
}

static void give_name(ti_request *request, const char *name) {
    ti_undo undo = {.revert = put_name_back, .entity = request->entity};
    const char *old = tide_name(request->world, request->entity);
    if ((!old || ti_append(request, &undo.text, ti_text(old))) &&
        ti_check(request, tide_set_name(request->world, request->entity, name)))
        ti_undo_push(request, &undo, "naming", NULL);
    ti_undo_release(&undo);
}

void ti_set_name(ti_request *request) {
    const tide_type *type = tide_type_get(request->world, TIDE_STRING);
    tide_string name = {0};
    if (!is_null(request->body) && !ti_read_body(request, type, &name)) return;
    if (name.length && strlen(name.data) != name.length)
        ti_refuse(request, TI_REJECTED, "a name cannot hold a zero byte");
    else
        give_name(request, name.length ? name.data : NULL);
    tide_value_destroy(type, &name);
}

static bool put_parent_back(ti_request *request, const ti_undo *undo) {
    return ti_set_parent_before(request, undo->entity, undo->other, undo->sibling);
}

void ti_set_parent(ti_request *request) {
    tide_entity parent = 0;
    ti_undo undo = {.revert = put_parent_back,
                    .entity = request->entity,
                    .other = tide_parent(request->world, request->entity),
                    .sibling = tide_next_sibling(request->world, request->entity)};
    if (ti_read_body(request, tide_type_get(request->world, TIDE_ENTITY), &parent) &&
        ti_check_change(request, tide_set_parent(request->world, request->entity, parent)))
        ti_undo_push(request, &undo, "moving", NULL);
}

static bool switch_entity(ti_request *request, tide_entity entity, bool on) {
    return ti_check_change(request, on ? tide_enable(request->world, entity) : tide_disable(request->world, entity));
}

static bool switch_entity_back(ti_request *request, const ti_undo *undo) {
    return switch_entity(request, undo->entity, undo->was_on);
}

void ti_enable_entity(ti_request *request) {
    bool on = false;
    ti_undo undo = {.revert = switch_entity_back,
                    .entity = request->entity,
                    .was_on = !tide_disabled_itself(request->world, request->entity)};
    if (ti_read_bool(request, &on) && switch_entity(request, request->entity, on))
        ti_undo_push(request, &undo, on ? "enabling" : "disabling", NULL);
}
