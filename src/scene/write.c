// Writing a scene. Only entities that something links to get an id, so that the rest of a file does not change when
// one is added. A rehearsal over the values with links finds out which those are.
#include "base/file.h"
#include "scene/census.h"
#include "scene/read.h"
#include "serial/json/value_write.h"

#include <stdlib.h>
#include <tide/scene.h>

// A seat's label is zero, one of these, or the n of the id "e<n>".
#define WANTED UINT32_MAX
#define BY_NAME (UINT32_MAX - 1)

// In the rehearsal a link is this byte, which JSON never holds, and a slot.
#define LINK_MARK '\1'

enum { ITEM_LEVEL = 2, KEY_LEVEL = 3 }; // of indentation

typedef struct scene_writer {
    tide_world *world;
    td_census census;
    td_output out;
    td_value_writer values;
    td_output id;    // the one being put together
    td_keys types;   // of the entity being written, by name
    td_lookup names; // slots of the entities whose id is their name
    bool rehearsing;
} scene_writer;

static uint32_t rank_of(void *context, tide_entity entity) {
    const td_seat *seat = td_seat_of(&((scene_writer *)context)->census, entity);
    return seat ? seat->rank : 0;
}

static void put_id(scene_writer *w, td_output *out) {
    td_output_check(out, w->id.status);
    td_put_string(out, w->id.bytes.data, w->id.bytes.length);
    w->id.bytes.length = 0;
}

static void put_link(void *context, td_output *out, tide_entity entity) {
    scene_writer *w = context;
    const td_seat *seat = &w->census.seats[td_slot(entity)];
    const td_instance *instance = td_instance_of(&w->census, seat);
    tide_entity item = instance ? instance->members[0] : entity;
    if (w->rehearsing) {
        td_put_bytes(out, &(char){LINK_MARK}, 1);
        td_put_integer(out, td_slot(item), true);
        return;
    }
    uint32_t label = w->census.seats[td_slot(item)].label;
    td_put(&w->id, label == BY_NAME ? tide_name(w->world, item) : "e");
    if (label != BY_NAME) td_put_integer(&w->id, label, true);
    if (item != entity) {
        td_put(&w->id, "/");
        td_put_member_name(&w->id, instance->prefab.scene, seat->member);
    }
    put_id(w, out);
}

// Links that were written and taken back, being the same as the prefab's, are not found here.
static void want_links(scene_writer *w) {
    td_output *text = &w->values.out;
    td_put_bytes(text, "", 1);
    for (const char *at = text->bytes.data; text->status == TIDE_OK && (at = strchr(at, LINK_MARK)) != NULL;)
        w->census.seats[strtoul(++at, NULL, 10)].label = WANTED;
}

static void put_line_key(scene_writer *w, unsigned level, const char *key) {
    td_put_line(&w->out, level);
    if (!td_put_text(&w->out, key) && w->out.status == TIDE_OK)
        w->out.status = td_fail(w->out.heap, TIDE_INVALID, "cannot write %s: its name is not UTF-8", key);
    td_put(&w->out, ": ");
}

// Starts an object, and returns what close_object needs to take it back if it stays empty.
static size_t open_object(scene_writer *w, unsigned level, const char *key) {
    size_t start = w->out.bytes.length;
    put_line_key(w, level, key);
    td_put(&w->out, "{");
    return start;
}

static void close_object(scene_writer *w, unsigned level, size_t start) {
    if (w->out.status == TIDE_OK && w->out.bytes.data[w->out.bytes.length - 1] == '{')
        w->out.bytes.length = start;
    else
        td_put_last_line(&w->out, level, "}");
}

// With `inherited` the value is left out if it is the prefab's.
static void put_value(scene_writer *w, unsigned level, const tide_type *type, const void *value,
                      const void *inherited) {
    td_value_writer *values = &w->values;
    if (w->out.status != TIDE_OK || (w->rehearsing && !type->has_entities)) return;
    values->out.bytes.length = 0;
    values->depth = level;
    bool changed = false;
    if (type->field_count || type->proxy)
        changed = td_value_write(values, type, value, inherited ? inherited : td_type_default(type),
                                 &(td_trail){.name = type->name});
    else
        td_put(&values->out, "true");
    if (inherited && !changed) values->out.bytes.length = 0;
    if (w->rehearsing) want_links(w);
    td_output_check(&w->out, values->out.status);
    if (w->rehearsing || w->out.status != TIDE_OK || !values->out.bytes.length) return;
    put_line_key(w, level, type->name);
    td_put_folded(&w->out, values->out.bytes.data, values->out.bytes.length, level);
}

static void add_type(scene_writer *w, tide_type_id id, const void *value) {
    const tide_type *type = tide_type_get(w->world, id);
    td_key key = {.text = {type->name, strlen(type->name)}, .key = type, .value = value};
    if (!type->attributes.transient && !TD_PUSH(w->out.heap, w->types, key)) td_output_check(&w->out, TIDE_NO_MEMORY);
}

// With `instance`, only how they differ from those of `w->census.member`.
static void put_components(scene_writer *w, unsigned level, const char *key, tide_entity entity,
                           const td_instance *instance) {
    const td_member *base = &w->census.member;
    size_t count = 0;
    const tide_type_id *ids = tide_inspect(w->world, entity, &count);
    w->types.count = 0;
    for (size_t i = 0; i < count; i++) add_type(w, ids[i], tide_get_id(w->world, entity, ids[i]));
    for (size_t i = 0; instance && i < base->pieces.count; i++)
        if (!tide_has_id(w->world, entity, base->pieces.items[i].part->type))
            add_type(w, base->pieces.items[i].part->type, NULL);
    td_keys_sort(&w->types);
    size_t start = open_object(w, level, key);
    for (size_t i = 0; i < w->types.count && w->out.status == TIDE_OK; i++) {
        const tide_type *type = w->types.items[i].key;
        const td_piece *piece = instance ? td_member_piece(base, type->id) : NULL;
        w->values.members = piece ? instance->members + piece->shift : NULL;
        w->values.member_count = piece ? instance->found - piece->shift : 0;
        if (w->types.items[i].value) {
            put_value(w, level + 1, type, w->types.items[i].value, piece ? piece->part->value : NULL);
        } else {
            put_line_key(w, level + 1, type->name);
            td_put(&w->out, "null");
        }
        if (w->out.status == TIDE_INVALID)
            td_fail(w->out.heap, TIDE_INVALID, "%s (in entity %llu)", w->out.heap->message, (unsigned long long)entity);
    }
    close_object(w, level, start);
}

static void put_overrides(scene_writer *w, const td_instance *instance) {
    td_output name = {.heap = w->out.heap};
    size_t start = open_object(w, KEY_LEVEL, "overrides");
    for (uint32_t i = 1; i < instance->found; i++) {
        name.bytes.length = 0;
        td_put_member_name(&name, instance->prefab.scene, i);
        td_put_bytes(&name, "", 1);
        td_output_check(&w->out, name.status);
        td_output_check(&w->out, td_scene_member(name.heap, instance->prefab.scene, i, &w->census.member));
        if (w->out.status != TIDE_OK) break;
        put_components(w, KEY_LEVEL + 1, name.bytes.data, instance->members[i], instance);
    }
    close_object(w, KEY_LEVEL, start);
    tide_bytes_free(&name.bytes);
}

static void put_name(scene_writer *w, tide_entity entity, const char *name) {
    put_line_key(w, KEY_LEVEL, "name");
    if (!name)
        td_put(&w->out, "null");
    else if (!td_put_text(&w->out, name) && w->out.status == TIDE_OK)
        w->out.status = td_fail(w->out.heap, TIDE_INVALID, "cannot write entity %llu: its name is not UTF-8",
                                (unsigned long long)entity);
}

static void put_item(scene_writer *w, tide_entity entity) {
    const td_seat *seat = &w->census.seats[td_slot(entity)];
    const td_instance *instance = td_instance_of(&w->census, seat);
    const td_member *base = &w->census.member;
    if (instance) td_output_check(&w->out, td_scene_member(w->out.heap, instance->prefab.scene, 0, &w->census.member));
    td_put_line(&w->out, ITEM_LEVEL);
    td_put(&w->out, "{");
    if (seat->label && !w->rehearsing) {
        put_line_key(w, KEY_LEVEL, "id");
        put_link(w, &w->out, entity);
    }
    const char *name = tide_name(w->world, entity);
    if (!td_same_name(name, instance ? base->name : NULL)) put_name(w, entity, name);
    tide_entity parent = instance && base->parent ? 0 : tide_parent(w->world, entity);
    td_seat *above = td_seat_of(&w->census, parent);
    if (above && w->rehearsing) {
        above->label = WANTED;
    } else if (above) {
        put_line_key(w, KEY_LEVEL, "parent");
        put_link(w, &w->out, parent);
    }
    if (instance) {
        put_line_key(w, KEY_LEVEL, "prefab");
        td_put_text(&w->out, instance->prefab.name);
    }
    put_components(w, KEY_LEVEL, "components", entity, instance);
    if (instance) put_overrides(w, instance);
    td_put_last_line(&w->out, ITEM_LEVEL, "}");
}

static void put_resources(scene_writer *w) {
    w->types.count = w->values.member_count = 0;
    for (tide_type_id id = 0; (id = tide_type_next(w->world, id)) != 0;) {
        const td_resource *resource = td_store_of(&w->world->state, id).resource;
        if (resource && resource->present) add_type(w, id, resource->value);
    }
    td_keys_sort(&w->types);
    size_t start = open_object(w, 1, "resources");
    for (size_t i = 0; i < w->types.count; i++) put_value(w, 2, w->types.items[i].key, w->types.items[i].value, NULL);
    close_object(w, 1, start);
}

static void put_scene(scene_writer *w, bool with_resources) {
    w->out.bytes.length = 0;
    td_put(&w->out, "{");
    put_line_key(w, 1, "format");
    td_put_integer(&w->out, TD_SCENE_FORMAT, true);
    if (with_resources) put_resources(w);
    put_line_key(w, 1, "entities");
    td_put(&w->out, "[");
    for (size_t i = 0; i < w->census.items.count && w->out.status == TIDE_OK; i++) {
        if (w->rehearsing) w->out.bytes.length = 0;
        put_item(w, w->census.items.items[i]);
    }
    td_put_last_line(&w->out, 1, "]");
    td_put(&w->out, "\n}\n");
}

static bool is_taken(const scene_writer *w, const char *id) {
    uint64_t hash = td_hash_bytes(0, id, strlen(id));
    size_t cursor = 0;
    for (uint32_t slot = 0; (slot = td_lookup_next(&w->names, hash, &cursor)) != 0;)
        if (strcmp(tide_name(w->world, td_entity_at(&w->world->state.entities, slot)), id) == 0) return true;
    return false;
}

// A name is the id that lasts best. The others are numbered.
static tide_status choose_ids(scene_writer *w) {
    const td_census *census = &w->census;
    for (size_t i = 0; i < census->items.count; i++) {
        uint32_t slot = td_slot(census->items.items[i]);
        const char *name = census->seats[slot].label ? tide_name(w->world, census->items.items[i]) : NULL;
        if (!name || !*name || strpbrk(name, "/#") || is_taken(w, name)) continue;
        TD_TRY(td_lookup_insert(w->out.heap, &w->names, td_hash_bytes(0, name, strlen(name)), slot));
        census->seats[slot].label = BY_NAME;
    }
    uint32_t number = 0;
    for (size_t i = 0; i < census->items.count; i++) {
        td_seat *seat = &census->seats[td_slot(census->items.items[i])];
        while (seat->label == WANTED) {
            char id[TD_NUMBER_SIZE] = "e";
            td_whole_format(id + 1, (td_whole){++number, false});
            if (!is_taken(w, id)) seat->label = number;
        }
    }
    return TIDE_OK;
}

// Writes to the file if there is a `path`, and else over `out`.
static tide_status write_scene(tide_world *world, const tide_entity *entities, size_t count, const char *path,
                               tide_bytes *out) {
    td_heap *heap = &world->heap;
    TD_TRY(td_scene_allowed(world));
    scene_writer w = {world, .census.library = {.world = world, .heap = heap}, .out.heap = heap, .id.heap = heap,
                      .rehearsing = true};
    const td_linker linker = {rank_of, put_link, &w};
    w.values = (td_value_writer){.out.heap = heap, .linker = &linker};
    w.out.status = td_census_take(&w.census, entities, count, path);
    if (w.out.status == TIDE_OK) put_scene(&w, !entities);
    if (w.out.status == TIDE_OK) w.out.status = choose_ids(&w);
    w.rehearsing = false;
    if (w.out.status == TIDE_OK) put_scene(&w, !entities);
    if (w.out.status == TIDE_OK && path)
        w.out.status = td_file_replace(heap, path, w.out.bytes.data, w.out.bytes.length);
    tide_bytes_free(&w.values.out.bytes);
    tide_bytes_free(&w.id.bytes);
    TD_RELEASE(heap, w.types);
    td_lookup_free(heap, &w.names);
    td_census_free(&w.census);
    return td_output_finish(&w.out, out);
}

tide_status tide_to_json(tide_world *world, const tide_entity *entities, size_t count, tide_bytes *out) {
    if (!world) return TIDE_INVALID;
    if (!out) return td_fail(&world->heap, TIDE_INVALID, "there is no place to put the scene");
    return write_scene(world, entities, count, NULL, out);
}

tide_status tide_save_scene(tide_world *world, const char *path, const tide_entity *entities, size_t count) {
    if (!world) return TIDE_INVALID;
    if (!path) return td_fail(&world->heap, TIDE_INVALID, "the path is NULL");
    return write_scene(world, entities, count, path, NULL);
}
