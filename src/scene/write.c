// Writing a scene. Only entities that something links to get an id, so that the rest of a file does not change when
// one is added. A dry run over the values with links finds out which those are.
#include "scene/write.h"

#include "scene/links.h"

// An entity's label is zero, one of these, or the n of the id "e<n>".
#define WANTED UINT32_MAX
#define BY_NAME (UINT32_MAX - 1)

enum { ITEM_LEVEL = 2, KEY_LEVEL = 3 }; // of indentation

static uint32_t rank_of(void *context, tide_entity entity) {
    const td_selected *entry = td_selected_of(&((td_scene_writer *)context)->selection, entity);
    return entry ? entry->rank : 0;
}

static void put_id(td_scene_writer *w, td_output *out) {
    td_output_check(out, w->id.status);
    td_put_string(out, w->id.bytes.data, w->id.bytes.length);
    w->id.bytes.length = 0;
}

// The id that an item has in the text being edited.
static const char *given_id(const td_scene_writer *w, const td_selected *entry) {
    return entry->node ? w->edited->nodes.items[entry->node - 1].id : NULL;
}

static void put_link(void *context, td_output *out, tide_entity entity) {
    td_scene_writer *w = context;
    const td_selected *entry = &w->selection.by_slot[td_slot(entity)];
    const td_instance *instance = td_instance_of(&w->selection, entry);
    tide_entity item = instance ? instance->members[0] : entity;
    td_selected *named = &w->selection.by_slot[td_slot(item)];
    const char *id = named->label == BY_NAME ? tide_name(w->world, item) : given_id(w, named);
    if (w->dry_run) {
        if (!id) named->label = WANTED;
        td_put(out, "null");
        return;
    }
    td_put(&w->id, id ? id : "e");
    if (!id) td_put_integer(&w->id, named->label, true);
    if (item != entity) {
        td_put(&w->id, "/");
        td_put_member_name(&w->id, instance->prefab, entry->member);
    }
    put_id(w, out);
}

void td_write_link(td_scene_writer *w, td_output *out, tide_entity entity) {
    if (entity)
        put_link(w, out, entity);
    else
        td_put(out, "null");
}

void td_write_name(td_output *out, const tide_world *world, tide_entity entity) {
    const char *name = tide_name(world, entity);
    if (!name)
        td_put(out, "null");
    else if (!td_put_text(out, name) && out->status == TIDE_OK)
        out->status = td_fail(out->heap, TIDE_INVALID, "cannot write entity %llu: its name is not UTF-8",
                              (unsigned long long)entity);
}

void td_writer_aim(td_scene_writer *w, const td_instance *instance, const td_piece *piece) {
    w->values.members = piece ? instance->targets + piece->shift : NULL;
    w->values.member_count = piece ? instance->base->size - piece->shift : 0;
}

void td_write_component(td_scene_writer *w, const tide_type *type, const void *value, const void *base) {
    w->values.over_default = base && base == td_type_default(type);
    if (type->field_count || type->proxy)
        td_value_write(&w->values, type, value, base, &(td_trail){.name = type->name});
    else
        td_put(&w->values.out, "true");
    w->values.over_default = false;
}

static void put_line_key(td_scene_writer *w, unsigned level, const char *key) {
    td_put_line(&w->out, level);
    if (!td_put_text(&w->out, key) && w->out.status == TIDE_OK)
        w->out.status = td_fail(w->out.heap, TIDE_INVALID, "cannot write %s: its name is not UTF-8", key);
    td_put(&w->out, ": ");
}

// Starts an object, and returns what close_object needs to take it back if it stays empty.
static size_t open_object(td_scene_writer *w, unsigned level, const char *key) {
    size_t start = w->out.bytes.length;
    put_line_key(w, level, key);
    td_put(&w->out, "{");
    return start;
}

static void close_object(td_scene_writer *w, unsigned level, size_t start) {
    if (w->out.status == TIDE_OK && w->out.bytes.data[w->out.bytes.length - 1] == '{')
        w->out.bytes.length = start;
    else
        td_put_last_line(&w->out, level, "}");
}

// Moves the text of a value from the value writer to its key's line.
static void put_written(td_scene_writer *w, unsigned level, const tide_type *type) {
    const td_output *text = &w->values.out;
    td_output_check(&w->out, text->status);
    if (w->dry_run || w->out.status != TIDE_OK || !text->bytes.length) return;
    put_line_key(w, level, type->name);
    td_put_folded(&w->out, text->bytes.data, text->bytes.length, level);
}

// With `inherited` the value is left out if it is the prefab's.
static void put_value(td_scene_writer *w, unsigned level, const tide_type *type, const void *value,
                      const void *inherited) {
    td_value_writer *values = &w->values;
    if (w->out.status != TIDE_OK || (w->dry_run && !type->has_entities)) return;
    values->out.bytes.length = 0;
    values->depth = level;
    if (!inherited || td_value_differs(values, type, value, inherited))
        td_write_component(w, type, value, inherited ? inherited : td_type_default(type));
    put_written(w, level, type);
}

static void put_links(td_scene_writer *w, unsigned level, const tide_type *relation, tide_entity entity) {
    w->values.out.bytes.length = 0;
    w->values.depth = level;
    td_write_links(w, relation, entity);
    put_written(w, level, relation);
}

static void add_type(td_scene_writer *w, tide_type_id id, const void *value) {
    const tide_type *type = tide_type_get(w->world, id);
    td_key key = {.text = {type->name, strlen(type->name)}, .key = type, .value = value};
    if (!type->attributes.transient && !TD_PUSH(w->out.heap, w->types, key)) td_output_check(&w->out, TIDE_NO_MEMORY);
}

bool td_writer_implies(td_scene_writer *w, tide_entity entity, const tide_type *type) {
    bool implied = false;
    td_output_check(&w->values.out, td_member_implies(w->world, &w->selection.member, entity, type->id, &implied));
    td_writer_aim(w, NULL, NULL);
    return implied &&
           !td_value_differs(&w->values, type, tide_get_id(w->world, entity, type->id), td_type_default(type));
}

// Writes the key if the entity is not as `inherited` says.
static void put_disabled(td_scene_writer *w, unsigned level, const char *key, tide_entity entity, bool inherited) {
    if (tide_disabled_itself(w->world, entity) == inherited) return;
    put_line_key(w, level, key);
    td_put(&w->out, inherited ? "false" : "true");
}

// Adds the relations in which the entity differs from its prefab, or has links if it has none.
static void add_relations(td_scene_writer *w, tide_entity entity, const td_instance *instance) {
    const td_member *base = &w->selection.member;
    const td_state *state = &w->world->state;
    for (size_t i = 1; i < state->relations.count; i++) {
        const tide_type *type = state->relations.items[i]->values->type;
        if (!(instance && td_member_piece(base, type->id)) && td_has_listed_links(w, type, entity))
            add_type(w, type->id, type);
    }
    for (size_t i = 0; instance && i < base->pieces.count; i++) {
        const tide_type *type = tide_type_get(w->world, base->pieces.items[i].authored->type);
        if (type->attributes.relation && td_listed_links_differ(w, type, entity, instance, &base->pieces.items[i]))
            add_type(w, type->id, td_has_listed_links(w, type, entity) ? type : NULL);
    }
}

// Writes the components. With `instance`, it writes only how they differ from those of `w->selection.member`.
static void put_components(td_scene_writer *w, unsigned level, tide_entity entity, const td_instance *instance) {
    const td_member *base = &w->selection.member;
    size_t count = 0;
    const tide_type_id *ids = tide_inspect(w->world, entity, &count);
    w->types.count = 0;
    for (size_t i = 0; i < count; i++)
        if (!instance || !td_writer_implies(w, entity, tide_type_get(w->world, ids[i])))
            add_type(w, ids[i], tide_get_id(w->world, entity, ids[i]));
    td_output_check(&w->out, w->values.out.status);
    for (size_t i = 0; instance && i < base->pieces.count; i++)
        if (!tide_has_id(w->world, entity, base->pieces.items[i].authored->type) &&
            !td_authored_is_links(&w->selection.library, base->pieces.items[i].authored))
            add_type(w, base->pieces.items[i].authored->type, NULL);
    add_relations(w, entity, instance);
    td_keys_sort(&w->types);
    for (size_t i = 0; i < w->types.count && w->out.status == TIDE_OK; i++) {
        const tide_type *type = w->types.items[i].key;
        const td_piece *piece = instance ? td_member_piece(base, type->id) : NULL;
        td_writer_aim(w, instance, piece);
        if (w->types.items[i].value && type->attributes.relation) {
            put_links(w, level + 1, type, entity);
        } else if (w->types.items[i].value) {
            put_value(w, level + 1, type, w->types.items[i].value, piece ? piece->authored->value : NULL);
        } else {
            put_line_key(w, level + 1, type->name);
            td_put(&w->out, "null");
        }
        if (w->out.status == TIDE_INVALID)
            td_fail(w->out.heap, TIDE_INVALID, "%s (in entity %llu)", w->out.heap->message, (unsigned long long)entity);
    }
}

static void put_patch(td_scene_writer *w, const td_instance *instance, const char *key, tide_entity entity) {
    enum { LEVEL = KEY_LEVEL + 2 };
    const td_selection *selection = &w->selection;
    if (!entity) {
        if (td_selection_lacks(selection, instance)) return;
        put_line_key(w, LEVEL - 1, key);
        td_put(&w->out, "null");
        return;
    }
    size_t start = open_object(w, LEVEL - 1, key);
    uint32_t place = selection->by_slot[td_slot(entity)].place;
    bool moved = td_selection_moved(selection, instance, entity);
    if (!td_same_name(tide_name(w->world, entity), selection->member.name)) {
        put_line_key(w, LEVEL, td_reshape_keys[TD_NEW_NAME]);
        td_write_name(&w->out, w->world, entity);
    }
    if (moved) {
        put_line_key(w, LEVEL, td_reshape_keys[TD_NEW_PARENT]);
        td_write_link(w, &w->out, td_selection_parent(selection, entity));
    }
    if (place && (moved || place != selection->member.place)) {
        put_line_key(w, LEVEL, td_reshape_keys[TD_NEW_PLACE]);
        td_put_integer(&w->out, place - 1, true);
    }
    put_disabled(w, LEVEL, td_reshape_keys[TD_NEW_DISABLED], entity, selection->member.disabled);
    put_components(w, LEVEL - 1, entity, instance);
    close_object(w, LEVEL - 1, start);
}

static void put_overrides(td_scene_writer *w, const td_instance *instance) {
    td_output name = {.heap = w->out.heap};
    size_t start = open_object(w, KEY_LEVEL, "overrides");
    for (uint32_t i = 1; i < instance->size; i++) {
        name.bytes.length = 0;
        td_put_member_name(&name, instance->prefab, i);
        td_put_bytes(&name, "", 1);
        td_output_check(&w->out, name.status);
        td_output_check(&w->out, td_selection_describe(&w->selection, instance, i));
        if (w->out.status != TIDE_OK) break;
        put_patch(w, instance, name.bytes.data, instance->members[i]);
    }
    close_object(w, KEY_LEVEL, start);
    tide_bytes_free(&name.bytes);
}

void td_write_item(td_scene_writer *w, tide_entity entity) {
    const td_selected *entry = &w->selection.by_slot[td_slot(entity)];
    const td_instance *instance = td_instance_of(&w->selection, entry);
    if (instance) td_output_check(&w->out, td_selection_describe(&w->selection, instance, 0));
    if (w->out.status != TIDE_OK) return;
    td_put(&w->out, "{");
    if (entry->label && !w->dry_run) {
        put_line_key(w, KEY_LEVEL, "id");
        put_link(w, &w->out, entity);
    }
    if (!td_same_name(tide_name(w->world, entity), instance ? w->selection.member.name : NULL)) {
        put_line_key(w, KEY_LEVEL, "name");
        td_write_name(&w->out, w->world, entity);
    }
    tide_entity parent = td_selection_parent(&w->selection, entity);
    if (instance ? td_selection_moved(&w->selection, instance, entity) : parent != 0) {
        put_line_key(w, KEY_LEVEL, "parent");
        put_link(w, &w->out, parent);
    }
    put_disabled(w, KEY_LEVEL, "disabled", entity, instance && w->selection.member.disabled);
    if (instance) {
        put_line_key(w, KEY_LEVEL, "prefab");
        td_put_text(&w->out, instance->name);
    }
    size_t start = open_object(w, KEY_LEVEL, "components");
    put_components(w, KEY_LEVEL, entity, instance);
    close_object(w, KEY_LEVEL, start);
    if (instance) put_overrides(w, instance);
    td_put_last_line(&w->out, ITEM_LEVEL, "}");
    w->values.out.bytes.length = 0;
}

static void put_resources(td_scene_writer *w) {
    w->types.count = w->values.member_count = 0;
    for (tide_type_id id = 0; (id = tide_type_next(w->world, id)) != 0;) {
        const td_resource *resource = td_type_data_of(&w->world->state, id).resource;
        if (resource && resource->present) add_type(w, id, resource->value);
    }
    td_keys_sort(&w->types);
    size_t start = open_object(w, 1, "resources");
    for (size_t i = 0; i < w->types.count; i++) put_value(w, 2, w->types.items[i].key, w->types.items[i].value, NULL);
    close_object(w, 1, start);
}

static void put_scene(td_scene_writer *w, bool with_resources) {
    w->out.bytes.length = 0;
    td_put(&w->out, "{");
    put_line_key(w, 1, "format");
    td_put_integer(&w->out, TD_SCENE_FORMAT, true);
    if (with_resources) put_resources(w);
    put_line_key(w, 1, "entities");
    td_put(&w->out, "[");
    for (size_t i = 0; i < w->selection.items.count && w->out.status == TIDE_OK; i++) {
        if (w->dry_run) w->out.bytes.length = 0;
        td_put_line(&w->out, ITEM_LEVEL);
        td_write_item(w, w->selection.items.items[i]);
    }
    td_put_last_line(&w->out, 1, "]");
    td_put(&w->out, "\n}\n");
}

// Whether an id must not be given out. That includes the id of a removed item, an id in a prefab, which a link in a
// patch may be using, and an id that the file has gained on disk.
static bool is_taken(const td_scene_writer *w, const char *id) {
    const td_library *library = &w->selection.library;
    for (size_t i = 0; w->edited && i < library->scenes.count; i++)
        if (td_scene_node_named(library->scenes.items[i], id, strlen(id))) return true;
    if (w->on_disk && td_scene_node_named(w->on_disk, id, strlen(id))) return true;
    uint64_t hash = td_hash_bytes(0, id, strlen(id));
    size_t cursor = 0;
    for (uint32_t slot = 0; (slot = td_lookup_next(&w->names, hash, &cursor)) != 0;)
        if (strcmp(tide_name(w->world, td_entity_at(&w->world->state.entities, slot)), id) == 0) return true;
    return false;
}

// An entity's name becomes its id where it can, since that survives edits best. Other ids are numbered.
tide_status td_writer_choose_ids(td_scene_writer *w) {
    w->dry_run = false;
    const td_selection *selection = &w->selection;
    for (size_t i = 0; i < selection->items.count; i++) {
        uint32_t slot = td_slot(selection->items.items[i]);
        const char *name = selection->by_slot[slot].label ? tide_name(w->world, selection->items.items[i]) : NULL;
        if (!name || !*name || strpbrk(name, "/#") || is_taken(w, name)) continue;
        TD_TRY(td_lookup_insert(w->out.heap, &w->names, td_hash_bytes(0, name, strlen(name)), slot));
        selection->by_slot[slot].label = BY_NAME;
    }
    uint32_t number = 0;
    for (size_t i = 0; i < selection->items.count; i++) {
        td_selected *entry = &selection->by_slot[td_slot(selection->items.items[i])];
        while (entry->label == WANTED) {
            char id[TD_NUMBER_SIZE] = "e";
            td_whole_format(id + 1, (td_whole){++number, false});
            if (!is_taken(w, id)) entry->label = number;
        }
    }
    return TIDE_OK;
}

void td_writer_open(td_scene_writer *w, tide_world *world) {
    td_heap *heap = &world->heap;
    *w = (td_scene_writer){world,
                           .selection.library = {world, heap, .skip_unknown = true},
                           .out.heap = heap,
                           .id.heap = heap,
                           .linker = {rank_of, put_link, w},
                           .dry_run = true};
    w->values = (td_value_writer){.out.heap = heap, .linker = &w->linker};
}

void td_writer_close(td_scene_writer *w) {
    tide_bytes_free(&w->out.bytes);
    tide_bytes_free(&w->values.out.bytes);
    tide_bytes_free(&w->id.bytes);
    TD_RELEASE(w->out.heap, w->types);
    td_lookup_free(w->out.heap, &w->names);
    td_selection_free(&w->selection);
}

tide_status td_write_scene(td_scene_writer *w, const char *path, bool with_resources) {
    TD_TRY(td_selection_fold(&w->selection, path));
    TD_TRY(td_selection_rank(&w->selection));
    put_scene(w, with_resources);
    TD_TRY(w->out.status);
    TD_TRY(td_writer_choose_ids(w));
    put_scene(w, with_resources);
    return w->out.status;
}
