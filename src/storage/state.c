#include "storage/state.h"

tide_status td_state_init(td_state *state, td_heap *heap) {
    uint32_t empty = 0;
    *state = (td_state){.heap = heap, .clock.tick = 1};
    td_clock_seed(&state->clock, 0);
    if (!TD_PUSH(heap, state->entities.records, (td_record){0})) return TIDE_NO_MEMORY;
    return td_archetype_intern(heap, &state->archetypes, NULL, 0, &empty);
}

static void free_store(td_heap *heap, td_store *store) {
    td_pool_free(heap, store->pool);
    td_resource_free(heap, store->resource);
    td_queue_free(heap, store->queue);
    *store = (td_store){0};
}

void td_state_finish(td_state *state) {
    td_heap *heap = state->heap;
    if (!heap) return;
    td_clusters_free(heap, &state->clusters);
    for (size_t i = 0; i < state->stores.count; i++) free_store(heap, &state->stores.items[i]);
    td_progress_table_free(heap, &state->progress);
    td_archetypes_free(heap, &state->archetypes);
    td_sparse_free(heap, &state->tree.nodes, sizeof(td_node));
    td_names_free(heap, &state->names);
    td_origins_free(heap, &state->origins);
    TD_RELEASE(heap, state->entities.records);
    TD_RELEASE(heap, state->entities.births);
    TD_RELEASE(heap, state->stores);
    TD_RELEASE(heap, state->dirty);
    TD_RELEASE(heap, state->cursors);
    TD_RELEASE(heap, state->unfinished);
    *state = (td_state){0};
}

static td_store *store_for(td_state *state, const tide_type *type) {
    if (!TD_RESERVE(state->heap, state->stores, (size_t)type->id + 1)) return NULL;
    while (state->stores.count <= type->id) state->stores.items[state->stores.count++] = (td_store){0};
    return &state->stores.items[type->id];
}

td_pool *td_state_pool(td_state *state, const tide_type *type) {
    td_store *store = store_for(state, type);
    if (store && !store->pool) store->pool = td_pool_new(state->heap, type, td_clusters_take(&state->clusters, type));
    return store ? store->pool : NULL;
}

td_resource *td_state_resource(td_state *state, const tide_type *type) {
    td_store *store = store_for(state, type);
    if (store && !store->resource) store->resource = td_resource_new(state->heap, type);
    return store ? store->resource : NULL;
}

td_queue *td_state_queue(td_state *state, const tide_type *type) {
    td_store *store = store_for(state, type);
    if (store && !store->queue) store->queue = td_queue_new(state->heap, type, 1);
    return store ? store->queue : NULL;
}

static void rank_cluster(td_cluster *cluster) {
    cluster->rank = 0;
    for (uint32_t i = 0; i < cluster->pool_count; i++)
        cluster->rank += td_hash_mix(0, cluster->pools[i]->type->name_hash);
}

void td_state_follow_names(td_state *state) {
    for (size_t i = 0; i < state->clusters.all.count; i++) rank_cluster(state->clusters.all.items[i]);
    state->clusters.version++;
}

static td_cluster *new_cluster(td_state *state, uint32_t key) {
    td_archetype *archetype = &state->archetypes.all.items[key];
    if (!TD_RESERVE(state->heap, state->clusters.all, state->clusters.all.count + 1)) return NULL;
    td_cluster *cluster = td_alloc_zero(state->heap, sizeof *cluster + archetype->type_count * sizeof(td_pool *));
    if (!cluster) return NULL;
    cluster->archetype = key;
    cluster->pool_count = archetype->type_count;
    for (uint32_t i = 0; i < cluster->pool_count; i++) cluster->pools[i] = td_pool_of(state, archetype->types[i]);
    rank_cluster(cluster);
    state->clusters.all.items[state->clusters.all.count++] = cluster;
    return archetype->cluster = cluster;
}

td_cluster *td_state_find_home(td_state *state, uint32_t archetype) {
    const td_archetype *all = &state->archetypes.all.items[archetype];
    size_t size = all->type_count * sizeof(tide_type_id), count = 0;
    tide_type_id few[TD_FEW_TYPES] = {0}, *packed = size <= sizeof few ? few : td_alloc(state->heap, size);
    if (!packed) return NULL;
    for (uint32_t i = 0; i < all->type_count; i++) {
        const td_pool *pool = td_pool_of(state, all->types[i]);
        if (pool && pool->packed) packed[count++] = all->types[i];
    }
    uint32_t key = 0;
    tide_status status = td_archetype_intern(state->heap, &state->archetypes, packed, count, &key);
    if (packed != few) td_free(state->heap, packed, size);
    if (status != TIDE_OK) return NULL;
    td_cluster *home = state->archetypes.all.items[key].cluster;
    return state->archetypes.all.items[archetype].home = home ? home : new_cluster(state, key);
}

// A list longer than the live entities drops its dead before it grows, so that a world that is never packed does not
// grow for ever.
tide_status td_state_grow_dirty(td_state *state, size_t count) {
    size_t kept = state->dirty.count <= state->entities.alive ? state->dirty.count : 0;
    for (size_t i = kept; i < state->dirty.count; i++)
        if (td_record_of(&state->entities, state->dirty.items[i])) state->dirty.items[kept++] = state->dirty.items[i];
    state->dirty.count = kept;
    return TD_RESERVE(state->heap, state->dirty, kept + kept / 2 + count) ? TIDE_OK : TIDE_NO_MEMORY;
}

void td_state_drop_extras(td_state *state, uint32_t slot) {
    td_tree_detach(&state->tree, slot);
    td_name_clear(state->heap, &state->names, slot);
    td_origin_clear(&state->origins, slot);
}

void td_state_forget_homes(td_state *state) {
    for (size_t i = 0; i < state->archetypes.all.count; i++) state->archetypes.all.items[i].home = NULL;
    state->clusters.version++;
}

// Frees a cluster if it has nothing but holes.
static bool dissolve(td_state *state, td_cluster *cluster) {
    if (cluster->count > cluster->hole_count) return false;
    for (size_t i = 0; i < cluster->chunks.count; i++) cluster->chunks.items[i]->count = 0;
    td_cluster_trim(state->heap, &state->clusters, cluster, 0);
    for (td_cluster **link = &state->clusters.touched; *link; link = &(*link)->next_touched) {
        if (*link != cluster) continue;
        *link = cluster->next_touched;
        break;
    }
    state->archetypes.all.items[cluster->archetype].cluster = NULL;
    td_cluster_free(state->heap, cluster);
    return true;
}

bool td_state_forget(td_state *state, tide_type_id type) {
    if (type >= state->stores.count) return true;
    size_t kept = 0;
    bool gone = true;
    for (size_t i = 0; i < state->clusters.all.count; i++) {
        td_cluster *cluster = state->clusters.all.items[i];
        bool has = td_archetype_has(&state->archetypes.all.items[cluster->archetype], type);
        if (has && dissolve(state, cluster)) continue;
        gone = gone && !has;
        state->clusters.all.items[kept++] = cluster;
    }
    state->clusters.all.count = kept;
    td_state_forget_homes(state);
    if (gone) free_store(state->heap, &state->stores.items[type]);
    return gone;
}

void td_state_shrink(td_state *state) {
    td_heap *heap = state->heap;
    for (size_t i = 0; i < state->clusters.all.count; i++)
        td_cluster_trim(heap, &state->clusters, state->clusters.all.items[i], 0);
    for (size_t i = 0; i < state->stores.count; i++)
        if (state->stores.items[i].pool) td_pool_shrink(heap, state->stores.items[i].pool);
    td_sparse_shrink(heap, &state->tree.nodes, sizeof(td_node));
    td_sparse_shrink(heap, &state->names.by_slot, sizeof(td_name));
    td_sparse_shrink(heap, &state->origins.by_slot, sizeof(td_origin));
    TD_FIT(heap, state->entities.records, state->entities.records.count);
    TD_RELEASE(heap, state->dirty);
    state->clusters.version++;
}
