#include "storage/upkeep.h"

static bool has_misgrouped_type(const td_state *state, const td_record *record) {
    const td_archetype *archetype = td_archetype_of(state, record);
    for (uint32_t i = 0; i < archetype->type_count; i++)
        if (td_pool_misgrouped(&state->clusters, td_pool_of(state, archetype->types[i]))) return true;
    return false;
}

// The caller has reserved enough free loose rows for all of the pool's values.
static void loosen(td_pool *pool) {
    for (uint32_t slot = td_pool_next(pool, 0); slot; slot = td_pool_next(pool, slot)) {
        uint32_t *entry = td_pool_entry(pool, slot);
        if (td_pool_page(pool, *entry)->loose) continue;
        uint32_t row = td_pool_take_loose(pool);
        td_pool_move(pool, row, *entry);
        *entry = row;
    }
}

tide_status td_state_regroup(td_state *state) {
    TD_TRY(td_state_reserve_dirty(state, state->entities.alive));
    for (size_t id = 0; id < state->by_type.count; id++) {
        td_pool *pool = state->by_type.items[id].pool;
        while (pool && pool->packed && td_pool_misgrouped(&state->clusters, pool) &&
               pool->free_rows.count < pool->count)
            TD_TRY(td_pool_add_loose_page(state->heap, pool));
    }
    // By slot, since type ids differ between worlds.
    for (uint32_t slot = 1; slot < state->entities.records.count; slot++) {
        td_record *record = &state->entities.records.items[slot];
        if (record->stamp & TD_ALIVE && has_misgrouped_type(state, record))
            td_state_mark_dirty(state, td_entity_at(&state->entities, slot), record);
    }
    for (size_t id = 0; id < state->by_type.count; id++) {
        td_pool *pool = state->by_type.items[id].pool;
        if (!pool || !td_pool_misgrouped(&state->clusters, pool)) continue;
        if (pool->packed) loosen(pool);
        pool->packed = !pool->packed;
    }
    td_state_forget_homes(state);
    state->clusters.misgrouped = false;
    return TIDE_OK;
}

static bool has_tag(const td_cluster *cluster) {
    for (uint32_t i = 0; i < cluster->pool_count; i++)
        if (!cluster->pools[i]->size && cluster->pools[i]->type->id != TD_HIDDEN) return true;
    return false;
}

void td_state_limit_clusters(td_state *state) {
    enum { ALWAYS_ALLOWED = 1024, ENTITIES_FOR_ONE_MORE = 8 };
    const td_clusters *clusters = &state->clusters;
    size_t allowed = ALWAYS_ALLOWED + state->entities.alive / ENTITIES_FOR_ONE_MORE, count = 0;
    if (clusters->loose_tags || clusters->all.count <= allowed) return;
    for (size_t i = 0; i < clusters->all.count; i++) {
        const td_cluster *cluster = clusters->all.items[i];
        count += (cluster->count || cluster->arriving) && has_tag(cluster);
    }
    if (count > allowed) td_state_loosen_tags(state);
}

void td_state_loosen_tags(td_state *state) {
    state->clusters.loose_tags = true;
    for (size_t id = 0; id < state->by_type.count; id++)
        td_clusters_note(&state->clusters, state->by_type.items[id].pool);
}

void td_state_sweep(td_state *state) {
    TD_ASSERT(!state->dirty.count && !state->clusters.touched);
    td_clusters *clusters = &state->clusters;
    size_t kept = 0;
    for (size_t i = 0; i < clusters->all.count; i++) {
        td_cluster *cluster = clusters->all.items[i];
        if (cluster->count) {
            clusters->all.items[kept++] = cluster;
            continue;
        }
        td_cluster_trim(state->heap, clusters, cluster, 0);
        state->archetypes.all.items[cluster->archetype].cluster = NULL;
        td_cluster_free(state->heap, cluster);
    }
    clusters->all.count = kept;
    clusters->emptied = 0;
    td_archetypes_sweep(state->heap, &state->archetypes);
    td_state_forget_homes(state);
}
