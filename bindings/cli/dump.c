// `tide dump`: a save as JSON. Unlike a scene it gives every field and the entities' own ids, since its reader has no
// script to look defaults up in.
#include "cli.h"

#ifdef TIDE_JSON

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

typedef struct dump {
    tide_world *world;
    tide_bytes text;
    tide_status status;
} dump;

static void print_value(dump *d, tide_type_id type, const void *value) {
    if (d->status == TIDE_OK) d->status = tide_value_to_json(tide_type_get(d->world, type), value, &d->text);
    if (d->status == TIDE_OK) fwrite(d->text.data, 1, d->text.length, stdout);
}

static void print_string(dump *d, const char *text) { print_value(d, TIDE_STRING, &(tide_string){text, strlen(text)}); }

static void print_member(dump *d, bool first, int indent, tide_type_id id, const void *value) {
    const tide_type *type = tide_type_get(d->world, id);
    printf("%s\n%*s", first ? "" : ",", indent, "");
    print_string(d, type->name);
    fputs(type->field_count > 0 ? ": " : ": true", stdout);
    if (type->field_count > 0) print_value(d, id, value);
}

static void print_entity(dump *d, tide_entity entity) {
    printf("\n    { \"id\": %" PRIu64 ", ", entity);
    const char *name = tide_name(d->world, entity);
    if (name) {
        fputs("\"name\": ", stdout);
        print_string(d, name);
        fputs(", ", stdout);
    }
    tide_entity parent = tide_parent(d->world, entity);
    if (parent) printf("\"parent\": %" PRIu64 ", ", parent);
    fputs("\"components\": {", stdout);
    size_t count = 0;
    const tide_type_id *types = tide_inspect(d->world, entity, &count);
    for (size_t i = 0; i < count; i++) print_member(d, i == 0, 6, types[i], tide_get_id(d->world, entity, types[i]));
    fputs(count > 0 ? "\n    } }" : "} }", stdout);
}

// The entity after this one in a walk of the tree under `root`, parents first, which keeps the order of children.
static tide_entity next_in_tree(const tide_world *world, tide_entity entity, tide_entity root) {
    tide_entity next = tide_first_child(world, entity);
    for (; !next && entity != root; entity = tide_parent(world, entity)) next = tide_next_sibling(world, entity);
    return next;
}

static void print_world(dump *d) {
    tide_world *world = d->world;
    printf("{\n  \"frame\": %" PRIu64 ",\n  \"time\": ", tide_frame(world));
    print_value(d, TIDE_F64, &(double){tide_time(world)});
    fputs(",\n  \"resources\": {", stdout);
    size_t count = 0;
    for (tide_type_id id = tide_type_next(world, 0); id; id = tide_type_next(world, id)) {
        const void *value = tide_type_get(world, id)->kind == TIDE_KIND_STRUCT ? tide_get_resource_id(world, id) : NULL;
        if (value) print_member(d, count++ == 0, 4, id, value);
    }
    fputs("\n  },\n  \"entities\": [", stdout);
    count = 0;
    for (tide_entity root = tide_entity_next(world, 0); root; root = tide_entity_next(world, root)) {
        if (tide_parent(world, root)) continue;
        for (tide_entity entity = root; entity; entity = next_in_tree(world, entity, root)) {
            if (count++ > 0) putchar(',');
            print_entity(d, entity);
        }
    }
    fputs("\n  ]\n}\n", stdout);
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
    tide_bytes_free(&d.text);
    tide_world_free(d.world);
    return d.status == TIDE_OK ? tc_output("", 0) : TC_FAILED;
}

#else

// Which says that this build has no JSON.
int tc_dump(const tc_options *options) { return tc_schema(options); }

#endif
