// Items are paired by ever weaker evidence: an id, an unchanged text, a name, the same set of components, and last the
// place between neighbours that are paired already. Two items with different ids are never the same.
#include "scene/match.h"

#include "world/world.h"

typedef enum evidence { BY_ID, BY_TEXT, BY_NAME, BY_SHAPE } evidence;

typedef struct matcher {
    td_heap *heap;
    const td_scene *old, *now;
    uint32_t *old_to_new;
    bool *claimed; // by node of `now`
    td_keys keys;
} matcher;

static bool pair(const matcher *m, size_t old, size_t now, bool despite_ids) {
    const td_scene_node *a = &m->old->nodes.items[old], *b = &m->now->nodes.items[now];
    if (m->old_to_new[old] || m->claimed[now] || (!despite_ids && a->id && b->id && strcmp(a->id, b->id) != 0))
        return false;
    if (!td_same_name(a->prefab ? a->prefab->path : NULL, b->prefab ? b->prefab->path : NULL)) return false;
    m->old_to_new[old] = (uint32_t)now + 1;
    return m->claimed[now] = true;
}

// Zero if the node has no such evidence.
static uint64_t key_of(const td_scene *scene, size_t index, evidence by) {
    const td_scene_node *node = &scene->nodes.items[index];
    const td_extent *extent = &scene->extents.items[index];
    if (by == BY_TEXT) return td_hash_bytes(0, scene->source.text + extent->at, extent->end - extent->at) | 1;
    if (by != BY_SHAPE) {
        const char *text = by == BY_ID ? node->id : node->name;
        return text ? td_hash_bytes(0, text, strlen(text)) | 1 : 0;
    }
    uint64_t shape = node->prefab ? td_hash_bytes(0, node->prefab->path, strlen(node->prefab->path)) : 0;
    size_t end = index + 1 < scene->nodes.count ? node[1].first_component : scene->components.count;
    for (size_t i = node->first_component; i < end; i++) shape += td_hash_mix(0, scene->components.items[i].type);
    return shape | 1;
}

static tide_status add_keys(matcher *m, const td_scene *scene, evidence by) {
    bool is_new = scene == m->now;
    for (size_t i = 0; i < scene->nodes.count; i++) {
        if (is_new ? m->claimed[i] : m->old_to_new[i] != 0) continue;
        td_key key = {key_of(scene, i, by), is_new, .integer = (int64_t)i};
        if (key.rank && !TD_PUSH(m->heap, m->keys, key)) return TIDE_NO_MEMORY;
    }
    return TIDE_OK;
}

// Items that share a key are paired in order. Unless `uneven`, both sides must have as many of them.
static tide_status pair_by(matcher *m, evidence by, bool uneven) {
    m->keys.count = 0;
    TD_TRY(add_keys(m, m->old, by));
    TD_TRY(add_keys(m, m->now, by));
    td_keys_sort(&m->keys);
    const td_key *keys = m->keys.items;
    for (size_t start = 0, end = 0; start < m->keys.count; start = end) {
        size_t middle = start;
        for (end = start; end < m->keys.count && keys[end].rank == keys[start].rank; end++)
            middle += keys[end].number == 0;
        if (!uneven && middle - start != end - middle) continue;
        for (size_t i = 0; start + i < middle && middle + i < end; i++)
            pair(m, (size_t)keys[start + i].integer, (size_t)keys[middle + i].integer, false);
    }
    return TIDE_OK;
}

// The unchanged items at each end are paired first, which tells apart items whose texts are the same.
static void pair_ends(const matcher *m) {
    size_t old = m->old->nodes.count, now = m->now->nodes.count, head = 0;
    for (; head < old && head < now && key_of(m->old, head, BY_TEXT) == key_of(m->now, head, BY_TEXT); head++)
        pair(m, head, head, false);
    while (old > head && now > head && key_of(m->old, --old, BY_TEXT) == key_of(m->now, --now, BY_TEXT))
        pair(m, old, now, false);
}

static void pair_gaps(const matcher *m) {
    size_t count = m->old->nodes.count;
    for (size_t start = 0, end = 0; start < count; start = end + 1) {
        for (end = start; end < count && !m->old_to_new[end];) end++;
        size_t from = start ? m->old_to_new[start - 1] : 0, to = from;
        while (end > start && to < m->now->nodes.count && !m->claimed[to] && to - from <= end - start) to++;
        for (size_t i = 0; to - from == end - start && start + i < end; i++) pair(m, start + i, from + i, false);
    }
}

static tide_status match(matcher *m, bool as_prefab) {
    if (as_prefab) pair(m, 0, 0, true);
    TD_TRY(pair_by(m, BY_ID, false));
    pair_ends(m);
    TD_TRY(pair_by(m, BY_TEXT, false));
    TD_TRY(pair_by(m, BY_NAME, false));
    pair_gaps(m);
    TD_TRY(pair_by(m, BY_TEXT, true));
    return pair_by(m, BY_SHAPE, false);
}

tide_status td_match_nodes(td_heap *heap, const td_scene *old, const td_scene *now, bool as_prefab,
                           uint32_t *old_to_new) {
    for (size_t i = 0; i < old->nodes.count; i++) old_to_new[i] = 0;
    if (!old->nodes.count || !now->nodes.count) return TIDE_OK;
    matcher m = {heap, old, now, old_to_new, .claimed = td_alloc_zero(heap, now->nodes.count)};
    tide_status status = m.claimed ? match(&m, as_prefab) : TIDE_NO_MEMORY;
    td_free(heap, m.claimed, now->nodes.count);
    TD_RELEASE(heap, m.keys);
    return status;
}

void td_member_lists_fill(const tide_world *world, const td_member_list *lists) {
    for (tide_entity entity = 0; (entity = tide_entity_next(world, entity)) != 0;) {
        const td_origin *origin = td_origin_of(&world->state.origins, td_slot(entity));
        if (!origin || !tide_alive(world, origin->root) || (!origin->index && entity != origin->root)) continue;
        const td_member_list *list = &lists[td_slot(origin->root)];
        if (list->members && origin->index < list->size) list->members[origin->index] = entity;
    }
}
