// An instance is compared with the version of the prefab that it was made from, so an edit of the file that it has not
// taken in is not mistaken for a change of its own. It is saved as that prefab only if the file still loads and has its
// parts, so a prefab that has gone since, or that the scene is about to replace, loses nothing.
#include "scene/census.h"

#include "scene/match.h"
#include "scene/paths.h"
#include "scene/read.h"

// The next entity of a subtree, parents first. Without `descend` it passes over the children of `at`.
static tide_entity next_below(const tide_world *world, tide_entity top, tide_entity at, bool descend) {
    tide_entity next = descend ? tide_first_child(world, at) : 0;
    for (; !next && at != top; at = tide_parent(world, at)) next = tide_next_sibling(world, at);
    return next;
}

static tide_status list_subtree(td_census *census, tide_entity top) {
    for (tide_entity at = top; at; at = next_below(census->library.world, top, at, true)) {
        if (!TD_PUSH(census->library.heap, census->items, at)) return TIDE_NO_MEMORY;
        census->seats[td_slot(at)].rank = (uint32_t)census->items.count;
    }
    return TIDE_OK;
}

// A root in a slot that was used before was made after all the new slots that there were then, and before the next.
static tide_status list_roots(td_census *census, td_keys *late) {
    const tide_world *world = census->library.world;
    const td_entities *entities = &world->state.entities;
    for (tide_entity entity = 0; entities->births.count && (entity = tide_entity_next(world, entity)) != 0;) {
        td_birth birth = td_birth_of(entities, td_slot(entity));
        td_key key = {birth.slots, -(double)(entities->reuses - birth.reuse), .integer = (int64_t)entity};
        if (birth.slots && !tide_parent(world, entity) && !TD_PUSH(census->library.heap, *late, key))
            return TIDE_NO_MEMORY;
    }
    td_keys_sort(late);
    size_t next = 0;
    tide_entity entity = 0;
    do {
        entity = tide_entity_next(world, entity);
        for (; next < late->count && (!entity || late->items[next].rank <= td_slot(entity)); next++)
            TD_TRY(list_subtree(census, (tide_entity)late->items[next].integer));
        if (entity && !tide_parent(world, entity) && !td_birth_of(entities, td_slot(entity)).slots)
            TD_TRY(list_subtree(census, entity));
    } while (entity);
    return TIDE_OK;
}

static tide_status list_world(td_census *census) {
    td_keys late = {0};
    tide_status status = list_roots(census, &late);
    TD_RELEASE(census->library.heap, late);
    return status;
}

// One that lies below another, or is given twice, is listed once.
static tide_status list_given(td_census *census, const tide_entity *entities, size_t count) {
    const uint32_t chosen = UINT32_MAX;
    const tide_world *world = census->library.world;
    for (size_t i = 0; i < count; i++) {
        if (!tide_alive(world, entities[i]))
            return td_fail(census->library.heap, TIDE_INVALID, "cannot write entity %llu: it is not alive",
                           (unsigned long long)entities[i]);
        for (tide_entity at = entities[i]; at;) {
            bool is_new = !census->seats[td_slot(at)].rank;
            census->seats[td_slot(at)].rank = chosen;
            at = next_below(world, entities[i], at, is_new);
        }
    }
    for (size_t i = 0; i < count; i++)
        if (census->seats[td_slot(entities[i])].rank == chosen && !td_seat_of(census, tide_parent(world, entities[i])))
            TD_TRY(list_subtree(census, entities[i]));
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
        TD_TRY(td_prefab_recall(library, file->version, &scene));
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

static tide_status find_prefab(td_census *census, const char *path, const td_origin *origin, td_prefab_file *file) {
    td_heap *heap = census->library.heap;
    uint64_t hash = td_hash_mix(origin->version, (uintptr_t)origin->path);
    size_t cursor = 0;
    for (uint32_t number = 0; (number = td_lookup_next(&census->by_origin, hash, &cursor)) != 0;) {
        *file = census->files.items[number - 1];
        if (file->origin == origin->path && file->digest == origin->version) return TIDE_OK;
    }
    *file =
        (td_prefab_file){origin->path, origin->version, .version = td_origin_version(census->library.world, origin)};
    TD_TRY(open_prefab(&census->library, path, file));
    if (!TD_PUSH(heap, census->files, *file)) return TIDE_NO_MEMORY;
    return td_lookup_insert(heap, &census->by_origin, hash, (uint32_t)census->files.count);
}

static const td_origin *origin_of(const td_census *census, tide_entity entity) {
    return td_origin_of(&census->library.world->state.origins, td_slot(entity));
}

tide_status td_census_add(td_census *census, td_instance instance) {
    if (!TD_PUSH(census->library.heap, census->instances, instance)) return TIDE_NO_MEMORY;
    for (uint32_t i = 0; i < instance.size; i++) {
        td_seat *seat = td_seat_of(census, instance.members[i]);
        if (seat && !seat->instance && (!i || !seat->node)) {
            seat->instance = (uint32_t)census->instances.count;
            seat->member = i;
        } else {
            instance.members[i] = 0;
        }
    }
    return TIDE_OK;
}

tide_status td_census_may_root(td_census *census, const td_scene *prefab, tide_entity root, bool *may) {
    TD_TRY(td_scene_member(census->library.heap, prefab, 0, &census->member));
    *may = !census->member.parent || td_census_parent(census, root);
    return TIDE_OK;
}

// The prefab of an entity that can be written as a new instance; else its `scene` is NULL.
static tide_status prefab_of(td_census *census, const char *path, tide_entity entity, td_prefab_file *file) {
    const td_origin *origin = origin_of(census, entity);
    const td_seat *seat = &census->seats[td_slot(entity)];
    *file = (td_prefab_file){0};
    if (!origin || origin->root != entity || origin->index || seat->node || seat->instance) return TIDE_OK;
    bool may = false;
    TD_TRY(find_prefab(census, path, origin, file));
    if (file->scene) TD_TRY(td_census_may_root(census, file->scene, entity, &may));
    if (!may) file->scene = NULL;
    return TIDE_OK;
}

// Without a version there is no telling a part that was destroyed from one that the file has gained, so such an
// instance must be whole. Its members are counted before room is taken for them, since the file may have grown to any
// size.
static tide_status open_rolls(td_census *census, const char *path, td_roll *rolls) {
    for (size_t i = 0; i < census->items.count; i++) {
        const td_origin *origin = origin_of(census, census->items.items[i]);
        if (origin && td_seat_of(census, origin->root)) rolls[td_slot(origin->root)].size++;
    }
    for (size_t i = 0; i < census->items.count; i++) {
        td_prefab_file file;
        td_roll *roll = &rolls[td_slot(census->items.items[i])];
        TD_TRY(prefab_of(census, path, census->items.items[i], &file));
        if (!file.scene || (!file.version && roll->size != file.scene->size)) continue;
        roll->size = file.scene->size;
        roll->members = td_library_alloc(&census->library, roll->size, sizeof(tide_entity));
        if (!roll->members) return TIDE_NO_MEMORY;
    }
    return TIDE_OK;
}

static tide_status add_instances(td_census *census, const char *path, td_roll *rolls) {
    TD_TRY(open_rolls(census, path, rolls));
    td_rolls_fill(census->library.world, rolls);
    td_output scratch = {.heap = census->library.heap};
    for (size_t i = 0; i < census->items.count && scratch.status == TIDE_OK; i++) {
        td_prefab_file file = {0};
        td_roll roll = rolls[td_slot(census->items.items[i])];
        if (roll.members) scratch.status = prefab_of(census, path, census->items.items[i], &file);
        bool named = file.scene != NULL;
        for (uint32_t member = 1; named && member < roll.size; member++)
            named = td_member_name_holds(&scratch, file.scene, member, file.scene);
        td_instance instance = {file.scene, file.name, roll.members, roll.size, file.scene, 0, roll.members};
        if (named) td_output_check(&scratch, td_census_add(census, instance));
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

bool td_census_moved(const td_census *census, const td_instance *instance, tide_entity entity) {
    uint32_t parent = census->member.parent;
    tide_entity now = td_census_parent(census, entity);
    return parent ? !now || now != instance->targets[parent - 1] : now != 0;
}

bool td_census_lacks(const td_census *census, const td_instance *instance) {
    uint32_t parent = census->member.parent - 1 - instance->first;
    return census->member.removed || (census->member.parent && parent < instance->size && !instance->members[parent]);
}

tide_status td_census_list(td_census *census, const tide_entity *entities, size_t count) {
    census->seat_count = census->library.world->state.entities.records.count;
    census->seats = td_alloc_zero(census->library.heap, census->seat_count * sizeof *census->seats);
    if (!census->seats) return TIDE_NO_MEMORY;
    return entities ? list_given(census, entities, count) : list_world(census);
}

tide_status td_census_fold(td_census *census, const char *path) {
    td_library *library = &census->library;
    if (!library->world->state.origins.paths.count) return TIDE_OK;
    if (path) TD_TRY(bar_file(library, path));
    size_t size = census->seat_count * sizeof(td_roll), kept = 0;
    td_roll *rolls = td_alloc_zero(library->heap, size);
    tide_status status = rolls ? add_instances(census, path, rolls) : TIDE_NO_MEMORY;
    td_free(library->heap, rolls, size);
    for (size_t i = 0; i < census->items.count; i++)
        if (!census->seats[td_slot(census->items.items[i])].member)
            census->items.items[kept++] = census->items.items[i];
    census->items.count = kept;
    return status;
}

// A load attaches children in the order of their ranks, but for those with places. Items are in order already, so if
// that goes wrong, places for all the parts put it right.
static void place_children(td_census *census, tide_entity parent) {
    const tide_world *world = census->library.world;
    uint32_t place = 0, least = 0;
    bool right = true;
    for (tide_entity at = tide_first_child(world, parent); at && right; at = tide_next_sibling(world, at)) {
        const td_seat *seat = &census->seats[td_slot(at)];
        place++;
        right = seat->place ? seat->place == place : seat->rank > least;
        if (!seat->place) least = seat->rank;
    }
    place = 0;
    for (tide_entity at = tide_first_child(world, parent); at && !right; at = tide_next_sibling(world, at)) {
        td_seat *seat = &census->seats[td_slot(at)];
        place++;
        if (seat->member) seat->place = place;
    }
}

tide_status td_census_rank(td_census *census) {
    uint32_t rank = 0;
    for (size_t i = 0; i < census->items.count; i++) {
        td_seat *seat = &census->seats[td_slot(census->items.items[i])];
        const td_instance *instance = td_instance_of(census, seat);
        seat->rank = ++rank;
        for (uint32_t index = 1; instance && index < instance->size; index++) {
            td_seat *part = td_seat_of(census, instance->members[index]);
            rank++;
            if (!part) continue;
            part->rank = rank;
            if (!instance->base->reshaped) continue;
            TD_TRY(td_census_describe(census, instance, index));
            if (!td_census_moved(census, instance, instance->members[index])) part->place = census->member.place;
        }
    }
    for (uint32_t slot = 1; census->instances.count && slot < census->seat_count; slot++)
        if (census->seats[slot].rank)
            place_children(census, td_entity_at(&census->library.world->state.entities, slot));
    return TIDE_OK;
}

void td_census_free(td_census *census) {
    td_heap *heap = census->library.heap;
    td_free(heap, census->seats, census->seat_count * sizeof *census->seats);
    TD_RELEASE(heap, census->items);
    TD_RELEASE(heap, census->instances);
    TD_RELEASE(heap, census->files);
    TD_RELEASE(heap, census->member.pieces);
    td_lookup_free(heap, &census->by_origin);
    td_library_free(&census->library);
}
