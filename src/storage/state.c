#include "storage/state.h"

tide_status td_state_init(td_state *state, td_heap *heap) {
    uint32_t empty = 0;
    *state = (td_state){.heap = heap, .clock.tick = 1};
    td_clock_seed(&state->clock, 0);
    if (!TD_PUSH(heap, state->entities.records, (td_record){0})) return TIDE_NO_MEMORY;
    TD_TRY(
        td_state_add_relation(state, td_links_new(heap, NULL, (td_link_options){.exclusive = true, .cascade = true})));
    state->tree = state->relations.items[0];
    return td_archetype_intern(heap, &state->archetypes, NULL, 0, &empty);
}

static void free_type_data(td_heap *heap, td_type_data *data) {
    td_pool_free(heap, data->pool);
    td_resource_free(heap, data->resource);
    td_queue_free(heap, data->queue);
    td_trace_free(heap, data->trace);
    td_parcels_free(heap, data->parcels);
    td_links_free(heap, data->links);
    *data = (td_type_data){0};
}

void td_state_finish(td_state *state) {
    td_heap *heap = state->heap;
    if (!heap) return;
    td_clusters_free(heap, &state->clusters);
    for (size_t i = 0; i < state->by_type.count; i++) free_type_data(heap, &state->by_type.items[i]);
    td_progress_table_free(heap, &state->progress);
    td_archetypes_free(heap, &state->archetypes);
    TD_RELEASE(heap, state->relations);
    TD_RELEASE(heap, state->doomed);
    td_names_free(heap, &state->names);
    td_origins_free(heap, &state->origins);
    td_timers_free(heap, &state->timers);
    TD_RELEASE(heap, state->entities.records);
    TD_RELEASE(heap, state->entities.births);
    TD_RELEASE(heap, state->by_type);
    TD_RELEASE(heap, state->dirty);
    TD_RELEASE(heap, state->cursors);
    td_lookup_free(heap, &state->cursors_by_key);
    TD_RELEASE(heap, state->unfinished);
    *state = (td_state){0};
}

td_type_data *td_state_type_data(td_state *state, tide_type_id type) {
    if (!TD_RESERVE(state->heap, state->by_type, (size_t)type + 1)) return NULL;
    while (state->by_type.count <= type) state->by_type.items[state->by_type.count++] = (td_type_data){0};
    return &state->by_type.items[type];
}

td_pool *td_state_pool(td_state *state, const tide_type *type) {
    td_type_data *data = td_state_type_data(state, type->id);
    if (data && !data->pool) data->pool = td_pool_new(state->heap, type, td_clusters_take(&state->clusters, type));
    return data ? data->pool : NULL;
}

td_resource *td_state_resource(td_state *state, const tide_type *type) {
    td_type_data *data = td_state_type_data(state, type->id);
    if (data && !data->resource) data->resource = td_resource_new(state->heap, type);
    return data ? data->resource : NULL;
}

td_queue *td_state_queue(td_state *state, const tide_type *type) {
    td_type_data *data = td_state_type_data(state, type->id);
    if (data && !data->queue) data->queue = td_queue_new(state->heap, type, 1);
    return data ? data->queue : NULL;
}

td_parcels *td_state_parcels(td_state *state, const tide_type *type) {
    td_type_data *data = td_state_type_data(state, type->id);
    if (data && !data->parcels) data->parcels = td_parcels_new(state->heap, type);
    return data ? data->parcels : NULL;
}

td_trace *td_state_trace(td_state *state, tide_type_id type) {
    td_type_data *data = td_state_type_data(state, type);
    if (data && !data->trace) data->trace = td_alloc_zero(state->heap, sizeof(td_trace));
    return data ? data->trace : NULL;
}

bool td_state_hides_rightly(const td_state *state, uint32_t slot) {
    const td_record *records = state->entities.records.items;
    const td_record *parent = &records[td_slot(td_tree_parent(state->tree, slot))];
    return td_archetype_has(td_archetype_of(state, &records[slot]), TD_HIDDEN) ==
           (records[slot].stamp & TD_DISABLED || td_archetype_has(td_archetype_of(state, parent), TD_HIDDEN));
}

static void rank_cluster(td_cluster *cluster) {
    cluster->rank = 0;
    for (uint32_t i = 0; i < cluster->pool_count; i++)
        cluster->rank += td_hash_mix(0, cluster->pools[i]->type->name_hash);
}

void td_state_follow_names(td_state *state) {
    for (size_t i = 0; i < state->clusters.all.count; i++) rank_cluster(state->clusters.all.items[i]);
    td_state_sort_relations(state);
    state->clusters.version++;
}

td_cluster *td_state_cluster(td_state *state, uint32_t key) {
    td_archetype *archetype = &state->archetypes.all.items[key];
    if (archetype->cluster) return archetype->cluster;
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
    return state->archetypes.all.items[archetype].home = td_state_cluster(state, key);
}

// If the list is longer than the number of live entities, its dead ids are removed first. Otherwise a world that is
// never packed would grow for ever.
tide_status td_state_grow_dirty(td_state *state, size_t count) {
    size_t kept = state->dirty.count <= state->entities.alive ? state->dirty.count : 0;
    for (size_t i = kept; i < state->dirty.count; i++)
        if (td_record_of(&state->entities, state->dirty.items[i])) state->dirty.items[kept++] = state->dirty.items[i];
    state->dirty.count = kept;
    return TD_RESERVE(state->heap, state->dirty, kept + kept / 2 + count) ? TIDE_OK : TIDE_NO_MEMORY;
}

void td_state_drop_extras(td_state *state, uint32_t slot) {
    td_name_clear(state->heap, &state->names, slot);
    td_origin_clear(&state->origins, slot);
    if (state->timers.agenda.count) td_timers_cancel_entity(state, slot);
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
    if (type >= state->by_type.count) return true;
    td_state_remove_relation(state, type);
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
    if (gone) free_type_data(state->heap, &state->by_type.items[type]);
    return gone;
}

void td_state_shrink(td_state *state) {
    td_heap *heap = state->heap;
    for (size_t i = 0; i < state->clusters.all.count; i++)
        td_cluster_trim(heap, &state->clusters, state->clusters.all.items[i], 0);
    for (size_t i = 0; i < state->by_type.count; i++)
        if (state->by_type.items[i].pool) td_pool_shrink(heap, state->by_type.items[i].pool);
    size_t cascading = 0;
    for (size_t i = 0; i < state->relations.count; i++) {
        td_links_shrink(heap, state->relations.items[i]);
        if (state->relations.items[i]->options.cascade) cascading += state->relations.items[i]->count;
    }
    if (cascading)
        TD_FIT(heap, state->doomed, cascading);
    else
        TD_RELEASE(heap, state->doomed);
    state->cascade_room = 0;
    td_sparse_shrink(heap, &state->names.by_slot, sizeof(td_name));
    td_sparse_shrink(heap, &state->origins.by_slot, sizeof(td_origin));
    TD_FIT(heap, state->entities.records, state->entities.records.count);
    TD_RELEASE(heap, state->dirty);
    td_timers_shrink(heap, &state->timers);
    state->clusters.version++;
}

td_cursor *td_state_cursor(const td_state *state, uint64_t key) {
    size_t at = 0;
    for (uint32_t number; (number = td_lookup_next(&state->cursors_by_key, key, &at));)
        if (state->cursors.items[number - 1].key == key) return &state->cursors.items[number - 1];
    return NULL;
}

tide_status td_state_add_cursor(td_state *state, td_cursor cursor) {
    if (td_state_cursor(state, cursor.key)) return TIDE_OK;
    if (!TD_RESERVE(state->heap, state->cursors, state->cursors.count + 1)) return TIDE_NO_MEMORY;
    TD_TRY(td_lookup_insert(state->heap, &state->cursors_by_key, cursor.key, (uint32_t)state->cursors.count + 1));
    state->cursors.items[state->cursors.count++] = cursor;
    return TIDE_OK;
}
