// Keeping scenes, and looking through their nested prefabs.
#include "scene/library.h"

#include "world/requirements.h"

#include "reflect/value.h"

#include <stdlib.h>

void *td_library_alloc(td_library *library, size_t count, size_t size) {
    void *memory = td_arena_take(library->heap, &library->arena, count * size, TD_ALIGN);
    return memory ? memset(memory, 0, count * size) : NULL;
}

td_scene *td_library_add(td_library *library) {
    td_scene *scene = td_arena_take(library->heap, &library->arena, sizeof *scene, _Alignof(td_scene));
    if (!scene) return NULL;
    *scene = (td_scene){0};
    return TD_PUSH(library->heap, library->scenes, scene) ? scene : NULL;
}

void td_authored_links_clear(const tide_type *relation, td_authored_links *list) {
    for (size_t i = 0; i < list->count; i++)
        if (list->items[i].value.value) tide_value_destroy(relation, list->items[i].value.value);
    *list = (td_authored_links){0};
}

static void destroy_values(const td_library *library, const td_authored *components, size_t count) {
    for (size_t i = 0; i < count; i++) {
        const tide_type *type = components[i].value ? library->types.items[components[i].type] : NULL;
        if (type && type->attributes.relation)
            td_authored_links_clear(type, components[i].value);
        else if (type && !type->plain)
            tide_value_destroy(type, components[i].value);
    }
}

void td_library_free(td_library *library) {
    td_heap *heap = library->heap;
    for (size_t i = 0; i < library->scenes.count; i++) {
        td_scene *scene = library->scenes.items[i];
        destroy_values(library, scene->components.items, scene->components.count);
        destroy_values(library, scene->resources.items, scene->resources.count);
        TD_RELEASE(heap, scene->nodes);
        TD_RELEASE(heap, scene->components);
        TD_RELEASE(heap, scene->resources);
        TD_RELEASE(heap, scene->reshapes);
        TD_RELEASE(heap, scene->extents);
        TD_RELEASE(heap, scene->outline);
        td_lookup_free(heap, &scene->ids);
        td_lookup_free(heap, &scene->skipped);
        td_arena_free(&scene->strings);
        tide_bytes_free(&scene->source.storage);
    }
    for (size_t i = 0; i < library->types.count; i++)
        if (library->types.items[i]) td_type_release(library->types.items[i]);
    TD_RELEASE(heap, library->scenes);
    TD_RELEASE(heap, library->spellings);
    TD_RELEASE(heap, library->types);
    td_lookup_free(heap, &library->by_path);
    td_arena_free(&library->arena);
}

const td_scene *td_library_find(const td_library *library, const char *path) {
    uint64_t hash = td_hash_bytes(0, path, strlen(path));
    size_t cursor = 0;
    for (uint32_t number = 0; (number = td_lookup_next(&library->by_path, hash, &cursor)) != 0;)
        if (strcmp(library->spellings.items[number - 1].path, path) == 0)
            return library->spellings.items[number - 1].scene;
    return NULL;
}

tide_status td_library_remember(td_library *library, const char *path, const td_scene *scene) {
    size_t length = strlen(path);
    td_spelling spelling = {td_arena_text(library->heap, &library->arena, path, length), scene};
    if (!spelling.path || !TD_PUSH(library->heap, library->spellings, spelling)) return TIDE_NO_MEMORY;
    return td_lookup_insert(library->heap, &library->by_path, td_hash_bytes(0, path, length),
                            (uint32_t)library->spellings.count);
}

static tide_status retain_library_type(td_library *library, const tide_type *type) {
    while (library->types.count <= type->id)
        if (!TD_PUSH(library->heap, library->types, NULL)) return TIDE_NO_MEMORY;
    if (!library->types.items[type->id]) library->types.items[type->id] = td_type_retain(type);
    return TIDE_OK;
}

tide_status td_library_links(td_library *library, const tide_type *relation, void **out) {
    TD_TRY(retain_library_type(library, relation));
    *out = td_library_alloc(library, 1, sizeof(td_authored_links));
    return *out ? TIDE_OK : TIDE_NO_MEMORY;
}

tide_status td_library_value(td_library *library, const tide_type *type, const void *from, void **out) {
    TD_TRY(retain_library_type(library, type));
    void *value = td_arena_take(library->heap, &library->arena, type->size, type->align ? type->align : 1);
    if (!value) return TIDE_NO_MEMORY;
    TD_TRY(td_value_make(type, value, from));
    *out = value;
    return TIDE_OK;
}

const td_scene_node *td_scene_node_named(const td_scene *scene, const char *id, size_t length) {
    uint64_t hash = td_hash_bytes(0, id, length);
    size_t cursor = 0;
    for (uint32_t number = 0; (number = td_lookup_next(&scene->ids, hash, &cursor)) != 0;) {
        const td_scene_node *node = &scene->nodes.items[number - 1];
        if (strlen(node->id) == length && memcmp(node->id, id, length) == 0) return node;
    }
    return NULL;
}

const td_scene_node *td_scene_node_of(const td_scene *scene, uint32_t member) {
    if (scene->size == scene->nodes.count) return &scene->nodes.items[member];
    size_t low = 0;
    for (size_t high = scene->nodes.count; high - low > 1;) {
        size_t middle = low + (high - low) / 2;
        *(scene->nodes.items[middle].first <= member ? &low : &high) = middle;
    }
    return &scene->nodes.items[low];
}

static const td_scene_node *named_node(const td_scene *scene, const char *name, size_t length) {
    const td_scene_node *node = td_scene_node_named(scene, name, length);
    if (node || length < 2 || name[0] != '#') return node;
    uint64_t place = 0;
    for (size_t i = 1; i < length; i++) {
        if (name[i] < '0' || name[i] > '9' || place > scene->nodes.count) return NULL;
        place = place * 10 + (uint64_t)(name[i] - '0');
    }
    return place < scene->nodes.count ? &scene->nodes.items[place] : NULL;
}

bool td_scene_find(const td_scene *scene, const char *name, size_t length, uint32_t *member) {
    const td_scene_node *node = named_node(scene, name, length);
    if (node) {
        *member = node->first;
        return true;
    }
    const char *slash = length ? memchr(name, '/', length) : NULL;
    size_t head = slash ? (size_t)(slash - name) : 0;
    node = slash ? named_node(scene, name, head) : NULL;
    if (!node || !node->prefab || !td_scene_find(node->prefab, slash + 1, length - head - 1, member)) return false;
    *member += node->first;
    return true;
}

bool td_scene_link(const td_scene *scene, const td_scene_node *instance, const char *name, size_t length,
                   uint32_t *member) {
    if (td_scene_find(scene, name, length, member)) return true;
    if (!instance || !td_scene_find(instance->prefab, name, length, member)) return false;
    *member += instance->first;
    return true;
}

const td_piece *td_member_piece(const td_member *member, tide_type_id type) {
    for (size_t i = 0; i < member->pieces.count; i++)
        if (member->pieces.items[i].authored->type == type) return &member->pieces.items[i];
    return NULL;
}

// Adds the node's components for one member, except the types that an outer scene has overridden.
static tide_status add_pieces(td_heap *heap, const td_scene *scene, const td_scene_node *node, uint32_t index,
                              uint32_t shift, td_member *member) {
    size_t at = node->first_component, overridden = member->pieces.count;
    size_t end = node + 1 < scene->nodes.items + scene->nodes.count ? node[1].first_component : scene->components.count;
    for (size_t high = end; index && at < high;) {
        size_t middle = at + (high - at) / 2;
        if (scene->components.items[middle].member < index)
            at = middle + 1;
        else
            high = middle;
    }
    for (; at < end && scene->components.items[at].member == index; at++) {
        const td_authored *authored = &scene->components.items[at];
        if (overridden && td_member_piece(member, authored->type)) continue;
        if (!TD_PUSH(heap, member->pieces, (td_piece){authored, shift})) return TIDE_NO_MEMORY;
    }
    return TIDE_OK;
}

static int compare_reshape(const void *member, const void *reshape) {
    uint32_t a = *(const uint32_t *)member, b = ((const td_reshape *)reshape)->member;
    return (a > b) - (a < b);
}

// What a scene itself says of a member's name and parent.
static td_reshape shape_of(const td_scene *scene, const td_scene_node *node, uint32_t index) {
    if (index == node->first)
        return (td_reshape){
            node->name,         index,         node->parent, 0, node->has_name, node->parent != 0, false,
            node->has_disabled, node->disabled};
    size_t count = scene->reshapes.count;
    const td_reshape *found =
        count ? bsearch(&index, scene->reshapes.items, count, sizeof *found, compare_reshape) : NULL;
    return found ? *found : (td_reshape){0};
}

tide_status td_scene_member(td_heap *heap, const td_scene *scene, uint32_t index, td_member *member) {
    const td_scene_node *node = td_scene_node_of(scene, index);
    member->instance = node->prefab ? node : NULL;
    member->name = NULL;
    member->parent = member->place = 0;
    member->removed = member->disabled = false;
    member->pieces.count = 0;
    bool named = false, attached = false, switched = false;
    for (uint32_t shift = 0;; node = td_scene_node_of(scene, index)) {
        td_reshape shape = shape_of(scene, node, index);
        index -= node->first;
        TD_TRY(add_pieces(heap, scene, node, index, shift, member));
        if (!named) member->name = shape.name;
        if (!attached && !member->place) member->place = shape.place;
        if (!attached && shape.parent) member->parent = shift + shape.parent;
        if (!switched) member->disabled = shape.disabled;
        switched |= shape.has_disabled;
        named |= shape.has_name;
        attached |= shape.has_parent;
        member->removed |= shape.removed;
        if (!node->prefab) break;
        shift += node->first;
        scene = node->prefab;
    }
    size_t kept = 0;
    for (size_t i = 0; i < member->pieces.count; i++)
        if (!member->pieces.items[i].authored->removed) member->pieces.items[kept++] = member->pieces.items[i];
    member->pieces.count = kept;
    return TIDE_OK;
}

tide_status td_member_implies(tide_world *world, const td_member *member, tide_entity entity, tide_type_id type,
                              bool *implied) {
    *implied = false;
    if (!td_has_requirements(world) || td_member_piece(member, type)) return TIDE_OK;
    td_components given = {0}, all = {0};
    if (!TD_RESERVE(&world->heap, given, member->pieces.count)) return TIDE_NO_MEMORY;
    for (size_t i = 0; i < member->pieces.count; i++) {
        tide_type_id id = member->pieces.items[i].authored->type;
        if (entity ? tide_has_id(world, entity, id) : tide_type_get(world, id) != NULL)
            given.items[given.count++] = (tide_component){id, NULL};
    }
    tide_status status = td_add_required(world, 0, given.items, given.count, &all);
    for (size_t i = given.count; i < all.count; i++) *implied |= all.items[i].type == type;
    TD_RELEASE(&world->heap, given);
    TD_RELEASE(&world->heap, all);
    return status;
}

tide_status td_scene_presence(td_heap *heap, const td_scene *scene, bool *present) {
    size_t size = scene->size * sizeof(uint32_t);
    uint32_t *above = td_alloc_zero(heap, size); // the parent whose removal would remove it, plus one; or zero
    td_member member = {0};
    tide_status status = above ? TIDE_OK : TIDE_NO_MEMORY;
    for (uint32_t i = 0; status == TIDE_OK && i < scene->size; i++) {
        status = td_scene_member(heap, scene, i, &member);
        present[i] = !member.removed;
        if (present[i] && member.instance && member.instance->first != i) above[i] = member.parent;
    }
    for (uint32_t i = 0; status == TIDE_OK && i < scene->size; i++) {
        uint32_t top = i;
        while (above[top]) top = above[top] - 1;
        for (uint32_t at = i, next = 0; above[at]; at = next) {
            next = above[at] - 1;
            above[at] = 0;
            present[at] = present[top];
        }
    }
    TD_RELEASE(heap, member.pieces);
    td_free(heap, above, size);
    return status;
}

// Slots the members that have a "$place" in among their siblings. In `keys`, each parent's other children come first.
static void merge_places(const td_keys *keys, uint32_t *order) {
    const td_key *all = keys->items;
    for (size_t start = 0, end = 0; start < keys->count; start = end) {
        size_t middle = start;
        for (end = start; end < keys->count && all[end].rank == all[start].rank; end++) middle += all[end].number == 0;
        for (size_t at = start, other = start, placed = middle; at < end; at++) {
            bool due = placed < end && (other == middle || all[placed].number <= (double)(at - start + 1));
            order[at] = (uint32_t)all[due ? placed++ : other++].integer;
        }
    }
}

tide_status td_scene_sibling_order(td_heap *heap, const td_scene *scene, const bool *present, uint32_t *order) {
    td_keys keys = {0};
    td_member member = {0};
    tide_status status = TIDE_OK;
    for (uint32_t i = 0; status == TIDE_OK && i < scene->size; i++) {
        order[i] = i;
        if (!scene->reshaped) continue;
        status = td_scene_member(heap, scene, i, &member);
        td_key key = {present[i] ? member.parent : 0, member.place, .integer = i};
        if (status == TIDE_OK && !TD_PUSH(heap, keys, key)) status = TIDE_NO_MEMORY;
    }
    td_keys_sort(&keys);
    merge_places(&keys, order);
    TD_RELEASE(heap, keys);
    TD_RELEASE(heap, member.pieces);
    return status;
}
