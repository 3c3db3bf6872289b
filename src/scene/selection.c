// Selects the entities of a scene, and folds instances into single items. An instance is compared with the version of
// the prefab that it was made from, so a later edit of the file is not mistaken for a change to the instance. It is
// saved in full if the prefab no longer loads, has lost some of its parts, or is the file being written.
#include "scene/selection.h"

#include "scene/match.h"
#include "scene/paths.h"
#include "scene/read.h"

// The next entity of a subtree, parents first. Without `descend` it passes over the children of `at`.
static tide_entity next_below(const tide_world *world, tide_entity top, tide_entity at, bool descend) {
    tide_entity next = descend ? tide_first_child(world, at) : 0;
    for (; !next && at != top; at = tide_parent(world, at)) next = tide_next_sibling(world, at);
    return next;
}

static tide_status list_subtree(td_selection *selection, tide_entity top) {
    for (tide_entity at = top; at; at = next_below(selection->library.world, top, at, true)) {
        if (!TD_PUSH(selection->library.heap, selection->items, at)) return TIDE_NO_MEMORY;
        selection->by_slot[td_slot(at)].rank = (uint32_t)selection->items.count;
    }
    return TIDE_OK;
}

// Lists the roots in the order they were spawned. That is the order of their slots, except in `late`, which takes the
// roots in reused slots. The birth of each says how many slots there were when it was spawned.
static tide_status list_roots(td_selection *selection, td_keys *late) {
    const tide_world *world = selection->library.world;
    const td_entities *entities = &world->state.entities;
    for (tide_entity entity = 0; entities->births.count && (entity = tide_entity_next(world, entity)) != 0;) {
        td_birth birth = td_birth_of(entities, td_slot(entity));
        td_key key = {birth.slots, -(double)(entities->reuses - birth.reuse), .integer = (int64_t)entity};
        if (birth.slots && !tide_parent(world, entity) && !TD_PUSH(selection->library.heap, *late, key))
            return TIDE_NO_MEMORY;
    }
    td_keys_sort(late);
    size_t next = 0;
    tide_entity entity = 0;
    do {
        entity = tide_entity_next(world, entity);
        for (; next < late->count && (!entity || late->items[next].rank <= td_slot(entity)); next++)
            TD_TRY(list_subtree(selection, (tide_entity)late->items[next].integer));
        if (entity && !tide_parent(world, entity) && !td_birth_of(entities, td_slot(entity)).slots)
            TD_TRY(list_subtree(selection, entity));
    } while (entity);
    return TIDE_OK;
}

static tide_status list_world(td_selection *selection) {
    td_keys late = {0};
    tide_status status = list_roots(selection, &late);
    TD_RELEASE(selection->library.heap, late);
    return status;
}

// An entity is listed once, even if it is given twice or lies below another that is given.
static tide_status list_given(td_selection *selection, const tide_entity *entities, size_t count) {
    const uint32_t chosen = UINT32_MAX;
    const tide_world *world = selection->library.world;
    for (size_t i = 0; i < count; i++) {
        if (!tide_alive(world, entities[i]))
            return td_fail(selection->library.heap, TIDE_INVALID, "cannot write entity %llu: it is not alive",
                           (unsigned long long)entities[i]);
        for (tide_entity at = entities[i]; at;) {
            bool is_new = !selection->by_slot[td_slot(at)].rank;
            selection->by_slot[td_slot(at)].rank = chosen;
            at = next_below(world, entities[i], at, is_new);
        }
    }
    for (size_t i = 0; i < count; i++)
        if (selection->by_slot[td_slot(entities[i])].rank == chosen &&
            !td_selected_of(selection, tide_parent(world, entities[i])))
            TD_TRY(list_subtree(selection, entities[i]));
    return TIDE_OK;
}

// A scene that never completes stands for the file being written, so every prefab that reaches it fails to load.
static tide_status bar_file(td_library *library, const char *path) {
    tide_bytes real_path = {0};
    const td_scene *barred = td_library_add(library);
    tide_status status = barred ? td_real_path(library->heap, path, &real_path) : TIDE_NO_MEMORY;
    if (status == TIDE_OK) status = td_library_remember(library, real_path.data, barred);
    tide_bytes_free(&real_path);
    return status;
}

static bool reads_back(const tide_bytes *name) {
    for (size_t at = 0, size = 0; at < name->length; at += size) {
        size = td_utf8_length(name->data + at, name->length - at);
        if (!size || name->data[at] == '\\') return false;
    }
    return true;
}

bool td_member_name_holds(td_output *scratch, const td_scene *scene, uint32_t member, const td_scene *now) {
    uint32_t found = 0;
    scratch->bytes.length = 0;
    td_put_member_name(scratch, scene, member);
    size_t length = scratch->bytes.length;
    const char *name = length ? scratch->bytes.data : "";
    if (!td_scene_find(now, name, length, &found)) return false;
    // An id with a slash or a # in it may hide another, and a name with a # goes by place.
    return now == scene || memchr(name, '#', length) ? found == member : found != 0;
}

static tide_status check_names(td_heap *heap, const td_scene *then, const td_scene *now, bool *hold) {
    td_output scratch = {.heap = heap};
    *hold = true;
    for (uint32_t i = 1; *hold && i < then->size; i++) *hold = td_member_name_holds(&scratch, then, i, now);
    return td_output_finish(&scratch, NULL);
}

static tide_status open_prefab(td_library *library, const char *path, td_prefab_file *file) {
    const td_scene *now = NULL;
    char message[TD_MESSAGE_SIZE]; // a prefab that does not load is no failure of this call
    memcpy(message, library->heap->message, sizeof message);
    tide_status status = td_is_special_file(file->origin) ? TIDE_IO : td_prefab_open(library, file->origin, &now);
    if (status == TIDE_NO_MEMORY) return status;
    memcpy(library->heap->message, message, sizeof message);
    if (status != TIDE_OK || !now->complete || !now->size) return TIDE_OK;
    const td_scene *scene = now;
    if (file->version && file->version != now->version) {
        bool hold = false;
        TD_TRY(td_prefab_reread(library, file->version, &scene));
        TD_TRY(check_names(library->heap, scene, now, &hold));
        if (!hold) return TIDE_OK;
    }
    tide_bytes name = {0};
    status = td_prefab_name(library->heap, path, file->origin, &name);
    if (status == TIDE_OK && reads_back(&name)) {
        file->scene = scene;
        file->name = td_arena_text(library->heap, &library->arena, name.data, name.length);
        if (!file->name) status = TIDE_NO_MEMORY;
    }
    tide_bytes_free(&name);
    return status;
}

static tide_status find_prefab(td_selection *selection, const char *path, const td_origin *origin,
                               td_prefab_file *file) {
    td_heap *heap = selection->library.heap;
    uint64_t hash = td_hash_mix(origin->version, (uintptr_t)origin->path);
    size_t cursor = 0;
    for (uint32_t number = 0; (number = td_lookup_next(&selection->by_origin, hash, &cursor)) != 0;) {
        *file = selection->files.items[number - 1];
        if (file->origin == origin->path && file->digest == origin->version) return TIDE_OK;
    }
    *file =
        (td_prefab_file){origin->path, origin->version, .version = td_origin_version(selection->library.world, origin)};
    TD_TRY(open_prefab(&selection->library, path, file));
    if (!TD_PUSH(heap, selection->files, *file)) return TIDE_NO_MEMORY;
    return td_lookup_insert(heap, &selection->by_origin, hash, (uint32_t)selection->files.count);
}

static const td_origin *origin_of(const td_selection *selection, tide_entity entity) {
    return td_origin_of(&selection->library.world->state.origins, td_slot(entity));
}

tide_status td_selection_add(td_selection *selection, td_instance instance) {
    if (!TD_PUSH(selection->library.heap, selection->instances, instance)) return TIDE_NO_MEMORY;
    for (uint32_t i = 0; i < instance.size; i++) {
        td_selected *entry = td_selected_of(selection, instance.members[i]);
        if (entry && !entry->instance && (!i || !entry->node)) {
            entry->instance = (uint32_t)selection->instances.count;
            entry->member = i;
        } else {
            instance.members[i] = 0;
        }
    }
    return TIDE_OK;
}

tide_status td_selection_may_root(td_selection *selection, const td_scene *prefab, tide_entity root, bool *may) {
    TD_TRY(td_scene_member(selection->library.heap, prefab, 0, &selection->member));
    *may = !selection->member.parent || td_selection_parent(selection, root);
    return TIDE_OK;
}

// The prefab of an entity that can be written as a new instance; else its `scene` is NULL.
static tide_status prefab_of(td_selection *selection, const char *path, tide_entity entity, td_prefab_file *file) {
    const td_origin *origin = origin_of(selection, entity);
    const td_selected *entry = &selection->by_slot[td_slot(entity)];
    *file = (td_prefab_file){0};
    if (!origin || origin->root != entity || origin->index || entry->node || entry->instance) return TIDE_OK;
    bool may = false;
    TD_TRY(find_prefab(selection, path, origin, file));
    if (file->scene) TD_TRY(td_selection_may_root(selection, file->scene, entity, &may));
    if (!may) file->scene = NULL;
    return TIDE_OK;
}

// If an instance's version is unknown, a destroyed part cannot be told from one that the file has gained, so only a
// whole instance is folded. Its members are counted before memory is taken, as the file may now be of any size.
static tide_status open_lists(td_selection *selection, const char *path, td_member_list *lists) {
    for (size_t i = 0; i < selection->items.count; i++) {
        const td_origin *origin = origin_of(selection, selection->items.items[i]);
        if (origin && td_selected_of(selection, origin->root)) lists[td_slot(origin->root)].size++;
    }
    for (size_t i = 0; i < selection->items.count; i++) {
        td_prefab_file file;
        td_member_list *list = &lists[td_slot(selection->items.items[i])];
        TD_TRY(prefab_of(selection, path, selection->items.items[i], &file));
        if (!file.scene || (!file.version && list->size != file.scene->size)) continue;
        list->size = file.scene->size;
        list->members = td_library_alloc(&selection->library, list->size, sizeof(tide_entity));
        if (!list->members) return TIDE_NO_MEMORY;
    }
    return TIDE_OK;
}

static tide_status add_instances(td_selection *selection, const char *path, td_member_list *lists) {
    TD_TRY(open_lists(selection, path, lists));
    td_member_lists_fill(selection->library.world, lists);
    td_output scratch = {.heap = selection->library.heap};
    for (size_t i = 0; i < selection->items.count && scratch.status == TIDE_OK; i++) {
        td_prefab_file file = {0};
        td_member_list list = lists[td_slot(selection->items.items[i])];
        if (list.members) scratch.status = prefab_of(selection, path, selection->items.items[i], &file);
        bool named = file.scene != NULL;
        for (uint32_t member = 1; named && member < list.size; member++)
            named = td_member_name_holds(&scratch, file.scene, member, file.scene);
        td_instance instance = {file.scene, file.name, list.members, list.size, file.scene, 0, list.members};
        if (named) td_output_check(&scratch, td_selection_add(selection, instance));
    }
    return td_output_finish(&scratch, NULL);
}

void td_put_member_name(td_output *out, const td_scene *scene, uint32_t member) {
    for (;; td_put(out, "/")) {
        const td_scene_node *node = td_scene_node_of(scene, member);
        td_put(out, node->id ? node->id : "#");
        if (!node->id) td_put_integer(out, node - scene->nodes.items, true);
        member -= node->first;
        scene = node->prefab;
        if (!member) return;
    }
}

bool td_selection_moved(const td_selection *selection, const td_instance *instance, tide_entity entity) {
    uint32_t parent = selection->member.parent;
    tide_entity now = td_selection_parent(selection, entity);
    return parent ? !now || now != instance->targets[parent - 1] : now != 0;
}

bool td_selection_lacks(const td_selection *selection, const td_instance *instance) {
    uint32_t parent = selection->member.parent - 1 - instance->first;
    return selection->member.removed ||
           (selection->member.parent && parent < instance->size && !instance->members[parent]);
}

tide_status td_selection_list(td_selection *selection, const tide_entity *entities, size_t count) {
    selection->slot_count = selection->library.world->state.entities.records.count;
    selection->by_slot = td_alloc_zero(selection->library.heap, selection->slot_count * sizeof *selection->by_slot);
    if (!selection->by_slot) return TIDE_NO_MEMORY;
    return entities ? list_given(selection, entities, count) : list_world(selection);
}

tide_status td_selection_fold(td_selection *selection, const char *path) {
    td_library *library = &selection->library;
    if (!library->world->state.origins.paths.count) return TIDE_OK;
    if (path) TD_TRY(bar_file(library, path));
    size_t size = selection->slot_count * sizeof(td_member_list), kept = 0;
    td_member_list *lists = td_alloc_zero(library->heap, size);
    tide_status status = lists ? add_instances(selection, path, lists) : TIDE_NO_MEMORY;
    td_free(library->heap, lists, size);
    for (size_t i = 0; i < selection->items.count; i++)
        if (!selection->by_slot[td_slot(selection->items.items[i])].member)
            selection->items.items[kept++] = selection->items.items[i];
    selection->items.count = kept;
    return status;
}

// A load attaches children in order of rank, except those with a "$place". If that would give the wrong order, every
// part among the children gets a "$place". Plain items are in the right order already.
static void place_children(td_selection *selection, tide_entity parent) {
    const tide_world *world = selection->library.world;
    uint32_t place = 0, least = 0;
    bool right = true;
    for (tide_entity at = tide_first_child(world, parent); at && right; at = tide_next_sibling(world, at)) {
        const td_selected *entry = &selection->by_slot[td_slot(at)];
        place++;
        right = entry->place ? entry->place == place : entry->rank > least;
        if (!entry->place) least = entry->rank;
    }
    place = 0;
    for (tide_entity at = tide_first_child(world, parent); at && !right; at = tide_next_sibling(world, at)) {
        td_selected *entry = &selection->by_slot[td_slot(at)];
        place++;
        if (entry->member) entry->place = place;
    }
}

tide_status td_selection_rank(td_selection *selection) {
    uint32_t rank = 0;
    for (size_t i = 0; i < selection->items.count; i++) {
        td_selected *entry = &selection->by_slot[td_slot(selection->items.items[i])];
        const td_instance *instance = td_instance_of(selection, entry);
        entry->rank = ++rank;
        for (uint32_t index = 1; instance && index < instance->size; index++) {
            td_selected *part = td_selected_of(selection, instance->members[index]);
            rank++;
            if (!part) continue;
            part->rank = rank;
            if (!instance->base->reshaped) continue;
            TD_TRY(td_selection_describe(selection, instance, index));
            if (!td_selection_moved(selection, instance, instance->members[index]))
                part->place = selection->member.place;
        }
    }
    for (uint32_t slot = 1; selection->instances.count && slot < selection->slot_count; slot++)
        if (selection->by_slot[slot].rank)
            place_children(selection, td_entity_at(&selection->library.world->state.entities, slot));
    return TIDE_OK;
}

void td_selection_free(td_selection *selection) {
    td_heap *heap = selection->library.heap;
    td_free(heap, selection->by_slot, selection->slot_count * sizeof *selection->by_slot);
    TD_RELEASE(heap, selection->items);
    TD_RELEASE(heap, selection->instances);
    TD_RELEASE(heap, selection->files);
    TD_RELEASE(heap, selection->member.pieces);
    td_lookup_free(heap, &selection->by_origin);
    td_library_free(&selection->library);
}
