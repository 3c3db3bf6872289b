// Destroys an entity and its subtree, and keeps what it takes to make them again. An id is never used twice, so they
// come back under new ones.
#include "undo.h"
#include "value.h"

#include <stdlib.h>

enum { MAX_REMAINS = 10000 }; // entities

typedef struct remnant {
    tide_entity id, parent;
    tide_entity revived;
    size_t name_at; // in `names`; zero for none
    size_t first_component, component_count;
} remnant;

typedef struct remains {
    tide_bytes entities;   // remnants, each after its parent
    tide_bytes components; // ti_kept
    tide_bytes names;      // each ends with a zero byte, and so does an empty one at the start
} remains;

static void free_remains(void *data) {
    remains *all = data;
    for (size_t i = 0; i < TI_COUNT(ti_kept, all->components); i++) ti_kept_free(&TI_ITEMS(ti_kept, all->components)[i]);
    tide_bytes_free(&all->entities);
    tide_bytes_free(&all->components);
    tide_bytes_free(&all->names);
    free(all);
}

static bool list_entity(ti_request *request, remains *all, tide_entity entity) {
    remnant one = {.id = entity, .parent = tide_parent(request->world, entity)};
    return ti_append(request, &all->entities, (tide_string){(const char *)&one, sizeof one});
}

// Stops short once there are too many.
static bool list_subtree(ti_request *request, remains *all) {
    if (!list_entity(request, all, request->entity)) return false;
    for (size_t i = 0; i < TI_COUNT(remnant, all->entities); i++) {
        tide_entity child = tide_first_child(request->world, TI_ITEMS(remnant, all->entities)[i].id);
        for (; child && TI_COUNT(remnant, all->entities) <= MAX_REMAINS; child = tide_next_sibling(request->world, child))
            if (!list_entity(request, all, child)) return false;
    }
    return true;
}

static bool keep_entity(ti_request *request, remains *all, remnant *one) {
    const char *name = tide_name(request->world, one->id);
    one->name_at = name ? all->names.length : 0;
    if (name && !ti_append(request, &all->names, (tide_string){name, strlen(name) + 1})) return false;
    const tide_type_id *types = tide_inspect(request->world, one->id, &one->component_count);
    one->first_component = TI_COUNT(ti_kept, all->components);
    for (size_t i = 0; i < one->component_count; i++) {
        ti_kept none = {0};
        if (!ti_append(request, &all->components, (tide_string){(const char *)&none, sizeof none}) ||
            !ti_keep(request, &TI_ITEMS(ti_kept, all->components)[one->first_component + i],
                     ti_stored(request->world, one->id, tide_type_get(request->world, types[i]))))
            return false;
    }
    return true;
}

// Pairs of an old id and its new one, sorted by the old.
typedef struct renaming {
    tide_entity (*pairs)[2];
    size_t count;
} renaming;

static int by_old_id(const void *a, const void *b) {
    tide_entity left = *(const tide_entity *)a, right = *(const tide_entity *)b;
    return (left > right) - (left < right);
}

static tide_entity new_id(void *context, tide_entity entity) {
    const renaming *ids = context;
    const tide_entity *pair = bsearch(&entity, ids->pairs, ids->count, sizeof *ids->pairs, by_old_id);
    return pair ? pair[1] : entity;
}

static bool give_components(ti_request *request, const remains *all, const remnant *one, renaming *ids) {
    tide_component *list = calloc(one->component_count + 1, sizeof *list);
    if (!list) return ti_refuse(request, TI_NO_MEMORY, "out of memory");
    size_t count = 0;
    bool done = true;
    for (size_t i = 0; done && i < one->component_count; i++) {
        const ti_kept *kept = &TI_ITEMS(ti_kept, all->components)[one->first_component + i];
        const tide_type *type = tide_type_get(request->world, kept->type->id);
        if (!type) continue;
        void *value = ti_kept_as(request, kept, type);
        if (value) list[count++] = (tide_component){type->id, value};
        done = value && ti_check(request, tide_value_remap(type, value, new_id, ids));
    }
    done = done && ti_check_change(request, tide_set_many(request->world, one->revived, list, count));
    while (count--) tide_value_free(tide_type_get(request->world, list[count].type), (void *)list[count].value);
    free(list);
    return done;
}

static bool rebuild(ti_request *request, remains *all, renaming *ids) {
    tide_world *world = request->world;
    remnant *entities = TI_ITEMS(remnant, all->entities);
    for (size_t i = 0; i < ids->count; i++) {
        if (!ti_check(request, tide_spawn_many(world, 1, NULL, 0, &entities[i].revived))) return false;
        ids->pairs[i][0] = entities[i].id;
        ids->pairs[i][1] = entities[i].revived;
    }
    qsort(ids->pairs, ids->count, sizeof *ids->pairs, by_old_id);
    for (const remnant *one = entities; one < entities + ids->count; one++) {
        tide_entity parent = new_id(ids, one->parent);
        if (one->name_at && !ti_check(request, tide_set_name(world, one->revived, all->names.data + one->name_at)))
            return false;
        if (tide_alive(world, parent) && !ti_check_change(request, tide_set_parent(world, one->revived, parent)))
            return false;
    }
    for (size_t i = 0; i < ids->count; i++)
        if (!give_components(request, all, &entities[i], ids)) return false;
    return true;
}

static bool revive(ti_request *request, const ti_undo *undo) {
    remains *all = undo->data;
    remnant *entities = TI_ITEMS(remnant, all->entities);
    renaming ids = {.count = TI_COUNT(remnant, all->entities)};
    if (ids.count > MAX_REMAINS)
        return ti_refuse(request, TI_CONFLICT, "more than %d entities went with it", MAX_REMAINS);
    if (!(ids.pairs = calloc(ids.count, sizeof *ids.pairs))) return ti_refuse(request, TI_NO_MEMORY, "out of memory");
    entities[0].parent = undo->other; // which may itself have come back meanwhile
    bool done = rebuild(request, all, &ids);
    if (done) {
        ti_undo_remap(request->inspector, new_id, &ids);
        ti_json_entity(&request->reply, "id", entities[0].revived);
    }
    for (size_t i = 0; !done && i < ids.count; i++) (void)tide_destroy(request->world, entities[i].revived);
    free(ids.pairs);
    return done;
}

static bool keep_subtree(ti_request *request, remains *all) {
    if (!ti_append(request, &all->names, (tide_string){"", 1}) || !list_subtree(request, all)) return false;
    size_t count = TI_COUNT(remnant, all->entities);
    for (size_t i = 0; count <= MAX_REMAINS && i < count; i++)
        if (!keep_entity(request, all, &TI_ITEMS(remnant, all->entities)[i])) return false;
    return true;
}

void ti_destroy(ti_request *request) {
    remains *all = calloc(1, sizeof *all);
    if (!all) {
        ti_refuse(request, TI_NO_MEMORY, "out of memory");
        return;
    }
    ti_undo undo = {
        .revert = revive, .other = tide_parent(request->world, request->entity), .data = all, .free_data = free_remains};
    char title[TI_TITLE_SIZE];
    ti_entity_title(request->world, request->entity, title);
    if (keep_subtree(request, all) && ti_check_change(request, tide_destroy(request->world, request->entity)))
        ti_undo_push(request, &undo, "destroying", title);
    ti_undo_release(&undo);
}
