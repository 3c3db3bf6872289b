// Packing: moves dirty entities into their clusters, holes first, then closes the holes that are left from the end.
// The outcome depends only on the state, so it replays. All memory is taken before anything moves.
#include "storage/state.h"

// Loose rows and empty chunks up to these shares are kept, since the next frame is likely to want them again.
enum { KEPT_ROWS = 4096, KEPT_SHARE = 8 };

// How far ahead in the dirty list to fetch records.
enum { LOOKAHEAD = 8 };

static td_cluster *cluster_of(const td_state *state, const td_record *record) {
    return record->place ? td_chunk_at(&state->clusters, record->place)->cluster : NULL;
}

static tide_status make_room(td_state *state) {
    for (td_cluster *cluster = state->clusters.touched; cluster; cluster = cluster->next_touched) cluster->arriving = 0;
    for (size_t i = 0; i < state->dirty.count; i++) {
        if (i + LOOKAHEAD < state->dirty.count)
            TD_PREFETCH(&state->entities.records.items[td_slot(state->dirty.items[i + LOOKAHEAD])]);
        const td_record *record = td_record_of(&state->entities, state->dirty.items[i]);
        if (!record) continue;
        td_cluster *home = td_state_home(state, record->archetype);
        if (!home) return TIDE_NO_MEMORY;
        td_cluster_touch(&state->clusters, home);
        home->arriving += home != cluster_of(state, record);
    }
    for (td_cluster *cluster = state->clusters.touched; cluster; cluster = cluster->next_touched)
        if (cluster->arriving > cluster->hole_count)
            TD_TRY(td_cluster_reserve(state->heap, &state->clusters, cluster,
                                      (size_t)cluster->count + cluster->arriving - cluster->hole_count));
    return TIDE_OK;
}

// During a pack a cluster's holes form a list, each holding the next in place of an entity.
static void push_hole(td_chunk *chunk, uint32_t offset) {
    chunk->entities[offset] = chunk->cluster->free_place;
    chunk->cluster->free_place = chunk->place + offset;
}

static uint32_t pop_hole(const td_clusters *clusters, td_cluster *cluster) {
    uint32_t place = cluster->free_place;
    cluster->free_place = (uint32_t)td_chunk_at(clusters, place)->entities[td_row_offset(place)];
    return place;
}

static void list_holes(td_cluster *cluster) {
    uint32_t left = cluster->hole_count;
    for (size_t i = 0; left; i++) {
        td_chunk *chunk = cluster->chunks.items[i];
        if (!chunk->stale_count) continue;
        for (uint32_t at = 0; (at = td_bit_find(chunk->holes, at, chunk->count, true)) < chunk->count; at++, left--)
            push_hole(chunk, at);
    }
}

static void freshen(td_chunk *chunk, uint32_t offset) {
    uint64_t bit = UINT64_C(1) << (offset % 64);
    chunk->cluster->hole_count -= td_bit(chunk->holes, offset);
    chunk->stale_count -= td_bit(chunk->stale, offset);
    chunk->holes[offset / 64] &= ~bit;
    chunk->stale[offset / 64] &= ~bit;
}

// Brings the entity's packed values to a place's rows, from wherever they are.
static void settle(td_state *state, tide_entity entity, uint32_t place) {
    td_chunk *chunk = td_chunk_at(&state->clusters, place);
    const td_cluster *cluster = chunk->cluster;
    uint32_t offset = td_row_offset(place);
    for (uint32_t i = 0; i < cluster->pool_count; i++) {
        td_pool *pool = cluster->pools[i];
        uint32_t *entry = td_pool_entry(pool, td_slot(entity)), from = *entry, to = chunk->rows[i] + offset;
        if (from == to) continue;
        td_pool_move(pool, to, from);
        td_pool_release(pool, from);
        *entry = to;
    }
    chunk->entities[offset] = entity;
    state->entities.records.items[td_slot(entity)].place = place;
    if (chunk->stale_count) freshen(chunk, offset);
}

static void prefetch_rows(const td_state *state, tide_entity entity) {
    const td_record *record = &state->entities.records.items[td_slot(entity)];
    const td_cluster *home = td_archetype_of(state, record)->home;
    for (uint32_t i = 0; home && i < home->pool_count; i++)
        TD_PREFETCH(td_sparse_find(&home->pools[i]->index, td_slot(entity), sizeof(uint32_t)));
}

static void move_dirty(td_state *state) {
    td_clusters *clusters = &state->clusters;
    for (size_t i = 0; i < state->dirty.count; i++) {
        if (i + LOOKAHEAD < state->dirty.count) prefetch_rows(state, state->dirty.items[i + LOOKAHEAD]);
        tide_entity entity = state->dirty.items[i];
        td_record *record = td_record_of(&state->entities, entity);
        if (!record) continue;
        td_cluster *home = td_archetype_of(state, record)->home;
        uint32_t old = record->place, place = old;
        if (home != cluster_of(state, record))
            place = home->free_place ? pop_hole(clusters, home) : td_cluster_append(home, entity);
        settle(state, entity, place);
        record->stamp &= ~(uint32_t)TD_DIRTY;
        if (!old || old == place) continue;
        td_place_vacate(clusters, old);
        push_hole(td_chunk_at(clusters, old), td_row_offset(old));
    }
    state->dirty.count = 0;
}

// The holes past the final count fall away; each of the others takes the last entity.
static void close_holes(td_state *state, td_cluster *cluster) {
    uint32_t count = cluster->count - cluster->hole_count;
    while (cluster->count > count) {
        uint32_t last = td_cluster_pop(cluster), hole = 0;
        td_chunk *chunk = td_chunk_at(&state->clusters, last);
        if (td_bit(chunk->holes, td_row_offset(last))) {
            freshen(chunk, td_row_offset(last));
            continue;
        }
        do {
            hole = pop_hole(&state->clusters, cluster);
        } while (td_chunk_at(&state->clusters, hole)->start + td_row_offset(hole) >= count);
        settle(state, chunk->entities[td_row_offset(last)], hole);
    }
    cluster->free_place = 0;
}

static void give_back(td_state *state, td_cluster *cluster) {
    td_cluster_trim(state->heap, &state->clusters, cluster, 1 + cluster->chunks.count / KEPT_SHARE);
    for (uint32_t i = 0; i < cluster->pool_count; i++) {
        td_pool *pool = cluster->pools[i];
        if (pool->loose_capacity > KEPT_ROWS + pool->count / KEPT_SHARE) td_pool_drop_loose(state->heap, pool);
    }
}

tide_status td_state_pack(td_state *state) {
    TD_TRY(make_room(state));
    for (td_cluster *cluster = state->clusters.touched; cluster; cluster = cluster->next_touched) list_holes(cluster);
    move_dirty(state);
    while (state->clusters.touched) {
        td_cluster *cluster = state->clusters.touched;
        close_holes(state, cluster);
        give_back(state, cluster);
        state->clusters.touched = cluster->next_touched;
        cluster->touched = false;
        cluster->arriving = 0;
    }
    if (state->dirty.capacity > KEPT_ROWS + state->entities.alive / KEPT_SHARE) TD_RELEASE(state->heap, state->dirty);
    return TIDE_OK;
}
