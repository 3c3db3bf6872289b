// An instance is saved as its prefab only if loading that would give back its entities, their names and their tree.
// So a prefab that has changed or gone since, or that the scene is about to replace, loses nothing.
#include "scene/census.h"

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

static tide_status list_world(td_census *census) {
    const tide_world *world = census->library.world;
    for (tide_entity entity = 0; (entity = tide_entity_next(world, entity)) != 0;)
        if (!tide_parent(world, entity)) TD_TRY(list_subtree(census, entity));
    return TIDE_OK;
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

static tide_status open_prefab(td_library *library, const char *path, td_prefab_file *file) {
    const td_scene *scene = NULL;
    char message[TD_MESSAGE_SIZE]; // a prefab that does not load is no failure of this call
    memcpy(message, library->heap->message, sizeof message);
    tide_status status = td_is_special_file(file->origin) ? TIDE_IO : td_scene_open(library, file->origin, &scene);
    if (status == TIDE_NO_MEMORY) return status;
    memcpy(library->heap->message, message, sizeof message);
    if (status != TIDE_OK || !scene->complete) return TIDE_OK;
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

static tide_status find_prefab(td_census *census, const char *path, const char *origin, td_prefab_file *file) {
    td_heap *heap = census->library.heap;
    uint64_t hash = td_hash_mix(0, (uintptr_t)origin);
    size_t cursor = 0;
    for (uint32_t number = 0; (number = td_lookup_next(&census->by_origin, hash, &cursor)) != 0;) {
        *file = census->files.items[number - 1];
        if (file->origin == origin) return TIDE_OK;
    }
    *file = (td_prefab_file){.origin = origin};
    TD_TRY(open_prefab(&census->library, path, file));
    if (!TD_PUSH(heap, census->files, *file)) return TIDE_NO_MEMORY;
    return td_lookup_insert(heap, &census->by_origin, hash, (uint32_t)census->files.count);
}

static const td_origin *origin_of(const td_census *census, tide_entity entity) {
    return td_origin_of(&census->library.world->state.origins, td_slot(entity));
}

static tide_status find_roots(td_census *census, const char *path) {
    for (size_t i = 0; i < census->items.count; i++) {
        tide_entity entity = census->items.items[i];
        const td_origin *origin = origin_of(census, entity);
        td_instance instance = {0};
        if (!origin || origin->root != entity || origin->index) continue;
        TD_TRY(find_prefab(census, path, origin->path, &instance.prefab));
        if (!instance.prefab.scene) continue;
        if (!TD_PUSH(census->library.heap, census->instances, instance)) return TIDE_NO_MEMORY;
        census->seats[td_slot(entity)].instance = (uint32_t)census->instances.count;
    }
    return TIDE_OK;
}

// Members are counted before room is taken for them, since the file may have grown to any size.
static tide_status find_members(td_census *census) {
    for (size_t i = 0; i < census->items.count; i++) {
        const td_origin *origin = origin_of(census, census->items.items[i]);
        const td_seat *root = origin ? td_seat_of(census, origin->root) : NULL;
        if (!root || !root->instance || root->member) continue;
        td_instance *instance = &census->instances.items[root->instance - 1];
        if (origin->index >= instance->prefab.scene->size) continue;
        td_seat *seat = &census->seats[td_slot(census->items.items[i])];
        if (seat != root && !origin->index) continue;
        seat->instance = root->instance;
        seat->member = origin->index;
        instance->found++;
    }
    for (size_t i = 0; i < census->items.count; i++) {
        const td_seat *seat = &census->seats[td_slot(census->items.items[i])];
        td_instance *instance = seat->instance ? &census->instances.items[seat->instance - 1] : NULL;
        if (!instance || instance->found != instance->prefab.scene->size) continue;
        if (!instance->members) {
            size_t size = instance->found * sizeof(tide_entity);
            instance->members = td_arena_take(census->library.heap, &census->library.arena, size, sizeof(tide_entity));
            if (!instance->members) return TIDE_NO_MEMORY;
            memset(instance->members, 0, size);
        }
        instance->members[seat->member] = census->items.items[i];
    }
    return TIDE_OK;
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

// An id with a slash or a # in it may hide another.
static bool has_own_name(td_output *scratch, const td_scene *scene, uint32_t member) {
    uint32_t found = 0;
    scratch->bytes.length = 0;
    td_put_member_name(scratch, scene, member);
    const char *name = scratch->bytes.length ? scratch->bytes.data : "";
    return td_scene_find(scene, name, scratch->bytes.length, &found) && found == member;
}

// `census->member` describes it.
static bool keeps_its_place(const td_census *census, const td_instance *instance, uint32_t index) {
    const tide_world *world = census->library.world;
    const td_member *member = &census->member;
    tide_entity entity = instance->members[index], parent = tide_parent(world, entity);
    if (!entity) return false;
    if (member->parent ? parent != instance->members[member->parent - 1] : index && parent) return false;
    if (!member->parent && td_instance_of(census, td_seat_of(census, parent)) == instance) return false;
    uint32_t least = 0;
    for (tide_entity child = tide_first_child(world, entity); child; child = tide_next_sibling(world, child)) {
        const td_seat *seat = td_seat_of(census, child);
        if (td_instance_of(census, seat) != instance || seat->member < least) return false;
        least = seat->member;
    }
    return !index || td_same_name(tide_name(world, entity), member->name);
}

static tide_status check_instances(td_census *census) {
    td_output scratch = {.heap = census->library.heap};
    for (size_t i = 0; i < census->instances.count; i++) {
        td_instance *instance = &census->instances.items[i];
        const td_scene *scene = instance->prefab.scene;
        for (uint32_t index = 0; instance->members && index < scene->size && scratch.status == TIDE_OK; index++) {
            scratch.status = td_scene_member(scratch.heap, scene, index, &census->member);
            if (!keeps_its_place(census, instance, index) || (index && !has_own_name(&scratch, scene, index)))
                instance->members = NULL;
        }
    }
    return td_output_finish(&scratch, NULL);
}

// Leaves one item for each instance, and ranks entities in the order that a load will spawn them.
static void fold_instances(td_census *census) {
    size_t kept = 0;
    uint32_t rank = 0;
    for (size_t i = 0; i < census->items.count; i++) {
        tide_entity entity = census->items.items[i];
        td_seat *seat = &census->seats[td_slot(entity)];
        const td_instance *instance = td_instance_of(census, seat);
        if (instance && seat->member) continue;
        census->items.items[kept++] = entity;
        seat->rank = ++rank;
        for (uint32_t member = 1; instance && member < instance->found; member++)
            census->seats[td_slot(instance->members[member])].rank = ++rank;
    }
    census->items.count = kept;
}

tide_status td_census_take(td_census *census, const tide_entity *entities, size_t count, const char *path) {
    td_library *library = &census->library;
    census->seat_count = library->world->state.entities.records.count;
    census->seats = td_alloc_zero(library->heap, census->seat_count * sizeof *census->seats);
    if (!census->seats) return TIDE_NO_MEMORY;
    TD_TRY(entities ? list_given(census, entities, count) : list_world(census));
    if (path) TD_TRY(bar_file(library, path));
    TD_TRY(find_roots(census, path));
    if (!census->instances.count) return TIDE_OK;
    TD_TRY(find_members(census));
    TD_TRY(check_instances(census));
    fold_instances(census);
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
