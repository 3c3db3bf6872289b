// `tide dump`: a save as JSON. Unlike a scene it gives every field and the entities' own ids, since its reader has no
// script to look defaults up in.
#include "cli.h"

#ifdef TIDE_JSON

#include <stdio.h>
#include <string.h>
#include <tide/json.h>

typedef struct dump {
    tide_world *world;
    tide_json json;
    tide_bytes value;
    tide_status status;
} dump;

// Prints what has been written, but for the last byte, from which the writer knows whether a comma is due.
static void flush(dump *d) {
    tide_bytes *text = &d->json.text;
    if (d->status != TIDE_OK || d->json.failed) return;
    fwrite(text->data, 1, text->length - 1, stdout);
    text->data[0] = text->data[text->length - 1];
    text->length = 1;
}

static void put_member(dump *d, unsigned level, tide_type_id id, const void *value) {
    const tide_type *type = tide_type_get(d->world, id);
    if (d->status == TIDE_OK) d->status = tide_value_to_json(type, value, &d->value);
    if (d->status != TIDE_OK) return;
    tide_json_line(&d->json, level);
    tide_json_raw(&d->json, type->name, type->field_count > 0 ? d->value.data : "true");
}

// A relation is listed among the components, as in a scene.
static void put_links(dump *d, tide_entity entity, const tide_type *relation) {
    tide_links targets = tide_targets_id(d->world, entity, relation->id);
    if (!targets.count) return;
    tide_json_line(&d->json, 3);
    tide_json_open(&d->json, relation->name, '[');
    for (tide_entity target; d->status == TIDE_OK && (target = tide_links_next(&targets));) {
        d->status = tide_value_to_json(relation, tide_linked_id(d->world, entity, relation->id, target), &d->value);
        tide_json_open(&d->json, NULL, '{');
        tide_json_integer(&d->json, "target", (int64_t)target, true);
        if (d->status == TIDE_OK && relation->field_count > 0) tide_json_raw(&d->json, "value", d->value.data);
        tide_json_close(&d->json, '}');
    }
    tide_json_close(&d->json, ']');
}

static void put_entity(dump *d, tide_entity entity) {
    tide_json *json = &d->json;
    const char *name = tide_name(d->world, entity);
    tide_entity parent = tide_parent(d->world, entity);
    tide_json_line(json, 2);
    tide_json_open(json, NULL, '{');
    tide_json_integer(json, "id", (int64_t)entity, true);
    if (name) tide_json_string(json, "name", name, strlen(name));
    if (parent) tide_json_integer(json, "parent", (int64_t)parent, true);
    tide_json_open(json, "components", '{');
    size_t count = 0;
    const tide_type_id *types = tide_inspect(d->world, entity, &count);
    for (size_t i = 0; i < count; i++) put_member(d, 3, types[i], tide_get_id(d->world, entity, types[i]));
    for (tide_type_id id = 0; (id = tide_type_next(d->world, id));) put_links(d, entity, tide_type_get(d->world, id));
    tide_json_line(json, 2);
    tide_json_close(json, '}');
    tide_json_close(json, '}');
    flush(d);
}

// The entity after this one in a walk of the tree under `root`, parents first, which keeps the order of children.
static tide_entity next_in_tree(const tide_world *world, tide_entity entity, tide_entity root) {
    tide_entity next = tide_first_child(world, entity);
    for (; !next && entity != root; entity = tide_parent(world, entity)) next = tide_next_sibling(world, entity);
    return next;
}

static void print_world(dump *d) {
    tide_world *world = d->world;
    tide_json *json = &d->json;
    tide_json_open(json, NULL, '{');
    tide_json_line(json, 1);
    tide_json_integer(json, "frame", (int64_t)tide_frame(world), true);
    tide_json_line(json, 1);
    tide_json_float(json, "time", tide_time(world));
    tide_json_line(json, 1);
    tide_json_open(json, "resources", '{');
    for (tide_type_id id = tide_type_next(world, 0); id; id = tide_type_next(world, id)) {
        const void *value = tide_type_get(world, id)->kind == TIDE_KIND_STRUCT ? tide_get_resource_id(world, id) : NULL;
        if (value) put_member(d, 2, id, value);
    }
    tide_json_line(json, 1);
    tide_json_close(json, '}');
    tide_json_line(json, 1);
    tide_json_open(json, "entities", '[');
    for (tide_entity root = tide_entity_next(world, 0); root; root = tide_entity_next(world, root)) {
        if (tide_parent(world, root)) continue;
        for (tide_entity entity = root; entity; entity = next_in_tree(world, entity, root)) put_entity(d, entity);
    }
    tide_json_line(json, 1);
    tide_json_close(json, ']');
    tide_json_line(json, 0);
    tide_json_close(json, '}');
    if (d->status == TIDE_OK && json->failed) d->status = tide_fail(world, "not enough memory");
    if (d->status == TIDE_OK) puts(json->text.data);
}

int tc_dump(const tc_options *options) {
    dump d = {.world = tide_world_new(NULL)};
    if (!d.world) {
        fputs("tide: not enough memory\n", stderr);
        return TC_FAILED;
    }
    d.status = tide_load(d.world, options->file, NULL);
    if (d.status == TIDE_OK) print_world(&d);
    if (d.status != TIDE_OK) fprintf(stderr, "tide: %s\n", tide_error(d.world));
    tide_bytes_free(&d.value);
    tide_bytes_free(&d.json.text);
    tide_world_free(d.world);
    return d.status == TIDE_OK ? tc_output("", 0) : TC_FAILED;
}

#else

// This build has no JSON, and the call's error says so.
int tc_dump(const tc_options *options) { return tc_schema(options); }

#endif
