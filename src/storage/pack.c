// Packing: moves dirty entities into their clusters, holes first, then closes the holes that are left from the end.
// The outcome depends only on the state, so it replays. All memory is taken before anything moves.
#include "storage/upkeep.h"

// Free loose rows are kept up to this amount, since the next frame is likely to need them again.
enum { KEPT_ROWS = 4096, KEPT_SHARE = 8 };

// How far ahead in the dirty list to fetch records.
enum { LOOKAHEAD = 16 };

static td_cluster *cluster_of(const td_state *state, const td_record *record) {
    return record->place ? td_chunk_at(&state->clusters, record->place)->cluster : NULL;
}

static inline void look_ahead(const td_state *state, size_t at) {
    if (at + LOOKAHEAD < state->dirty.count)
        TD_PREFETCH(&state->entities.records.items[td_slot(state->dirty.items[at + LOOKAHEAD])]);
}

// A *newcomer* is a dirty entity that has no place yet. This finds the end of the run of newcomers of one archetype
// that starts at `first` in the dirty list. Spawning makes long runs.
static inline size_t newcomers_end(const td_state *state, size_t first, size_t end, uint32_t archetype) {
    for (; first < end; first++) {
        const td_record *record = td_record_of(&state->entities, state->dirty.items[first]);
        if (!record || record->archetype != archetype || record->place) break;
    }
    return first;
}

static void forget_arrivals(td_state *state) {
    for (td_cluster *cluster = state->clusters.touched; cluster; cluster = cluster->next_touched) cluster->arriving = 0;
}

static tide_status count_arrivals(td_state *state) {
    if (state->clusters.misgrouped) TD_TRY(td_state_regroup(state));
    for (size_t i = 0, count = state->dirty.count; i < count;) {
        look_ahead(state, i);
        const td_record *record = td_record_of(&state->entities, state->dirty.items[i++]);
        if (!record) continue;
        td_cluster *home = td_state_home(state, record->archetype);
        if (!home) return TIDE_NO_MEMORY;
        size_t end = newcomers_end(state, i, count, record->archetype);
        if (record->place)
            TD_PREFETCH(&td_chunk_at(&state->clusters, record->place)->entities[td_row_offset(record->place)]);
        home->arriving += (uint32_t)(end - i) + (home != cluster_of(state, record));
        td_cluster_touch(&state->clusters, home);
        i = end;
    }
    return TIDE_OK;
}

static bool fills_empty_cluster(const td_state *state) {
    for (const td_cluster *cluster = state->clusters.touched; cluster; cluster = cluster->next_touched)
        if (cluster->arriving && !cluster->count) return true;
    return false;
}

static tide_status make_room(td_state *state) {
    TD_TRY(count_arrivals(state));
    if (fills_empty_cluster(state)) td_state_limit_clusters(state);
    if (state->clusters.misgrouped) {
        forget_arrivals(state);
        TD_TRY(count_arrivals(state));
    }
    for (td_cluster *cluster = state->clusters.touched; cluster; cluster = cluster->next_touched)
        if (cluster->arriving > cluster->hole_count)
            TD_TRY(td_cluster_reserve(state->heap, &state->clusters, cluster,
                                      (size_t)cluster->count + cluster->arriving - cluster->hole_count));
    return TIDE_OK;
}

// During a pack, a cluster's holes form a linked list, with each link stored where the entity's id was.
static void push_hole(td_chunk *chunk, uint32_t offset) {
    chunk->entities[offset] = chunk->cluster->free_place;
    chunk->cluster->free_place = chunk->place + offset;
}

static uint32_t pop_hole(const td_clusters *clusters, td_cluster *cluster) {
    uint32_t place = cluster->free_place;
    TD_ASSERT(place);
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

static bool is_bytes(const td_pool *pool) { return pool->type->plain && !pool->tracked; }

// Several short loops let the processor overlap more cache misses than one long loop would.
static void move_bytes(td_pool *pool) {
    size_t size = pool->size;
    const td_page *pages = pool->pages.items;
    char *sources[TD_MOVES], *targets[TD_MOVES];
    uint32_t rows[TD_MOVES], count = pool->move_count, freed = 0;
    bool loose[TD_MOVES];
    for (uint32_t i = 0; i < count; i++) {
        td_move move = pool->moves[i];
        uint32_t from = rows[i] = *move.entry;
        *move.entry = move.to;
        loose[i] = pages[from >> TD_ROW_BITS].loose;
        sources[i] = pages[from >> TD_ROW_BITS].values + td_row_offset(from) * size;
        targets[i] = pages[move.to >> TD_ROW_BITS].values + td_row_offset(move.to) * size;
    }
    for (uint32_t i = 0; size && i < count; i++) td_copy_small(targets[i], sources[i], size);
    for (uint32_t i = 0; i < count; i++) {
        rows[freed] = rows[i];
        freed += loose[i];
    }
    if (freed) memcpy(pool->free_rows.items + pool->free_rows.count, rows, freed * sizeof *rows);
    pool->free_rows.count += freed;
}

static void move_values(td_pool *pool) {
    for (const td_move *move = pool->moves; move < pool->moves + pool->move_count; move++) {
        uint32_t from = *move->entry;
        if (from == move->to) continue;
        *move->entry = move->to;
        td_pool_move(pool, move->to, from);
        td_pool_release(pool, from);
    }
}

// Carries out the pool's queued moves in order, so a row that one move leaves is empty before another fills it.
static void flush_moves(td_pool *pool) {
    if (!pool->move_count) return;
    (is_bytes(pool) ? move_bytes : move_values)(pool);
    pool->move_count = 0;
}

// Entities that change at random lie far apart, so their moves are queued and done together to overlap cache misses.
static inline void queue_move(td_pool *pool, tide_entity entity, uint32_t to) {
    uint32_t *entry = td_pool_entry(pool, td_slot(entity)), waiting = pool->move_count++;
    TD_PREFETCH(entry);
    pool->moves[waiting] = (td_move){entry, to};
    if (waiting + 1 == TD_MOVES) flush_moves(pool);
}

// Moves loose values to the unused rows from `to` on. Newcomers' values are adjacent, so they need no queue.
static void move_newcomers(td_pool *pool, const tide_entity *entities, uint32_t count, uint32_t to) {
    if (!is_bytes(pool)) {
        for (uint32_t i = 0; i < count; i++) queue_move(pool, entities[i], to + i);
        return;
    }
    const td_sparse index = pool->index;
    const td_page *pages = pool->pages.items;
    size_t size = pool->size;
    char *values = td_pool_value(pool, to);
    uint32_t *freed = pool->free_rows.items + pool->free_rows.count;
    pool->free_rows.count += count;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t *entry = td_sparse_at(&index, td_slot(entities[i]), sizeof *entry), from = freed[i] = *entry;
        *entry = to + i;
        td_copy_small(values + i * size, pages[from >> TD_ROW_BITS].values + td_row_offset(from) * size, size);
    }
}

static inline void join(td_state *state, tide_entity entity, uint32_t place) {
    td_chunk *chunk = td_chunk_at(&state->clusters, place);
    uint32_t offset = td_row_offset(place);
    chunk->entities[offset] = entity;
    state->entities.records.items[td_slot(entity)].place = place;
    if (chunk->stale_count) freshen(chunk, offset);
    const td_cluster *cluster = chunk->cluster;
    for (uint32_t i = 0, count = cluster->pool_count; i < count; i++)
        queue_move(cluster->pools[i], entity, chunk->rows[i] + offset);
}

// Appends the newcomers from `first` on in the dirty list, as many as fit in a chunk. Returns how many.
static size_t append_newcomers(td_state *state, td_cluster *home, size_t first, uint32_t archetype) {
    td_chunk *chunk = home->chunks.items[home->filling];
    size_t room = chunk->capacity - chunk->count;
    size_t end = first + room < state->dirty.count ? first + room : state->dirty.count;
    uint32_t count = (uint32_t)(newcomers_end(state, first, end, archetype) - first);
    const tide_entity *entities = state->dirty.items + first;
    td_record *records = state->entities.records.items;
    memcpy(chunk->entities + chunk->count, entities, count * sizeof *entities);
    for (uint32_t i = 0, place = chunk->place + chunk->count; i < count; i++) {
        records[td_slot(entities[i])].stamp &= ~(uint32_t)TD_DIRTY;
        records[td_slot(entities[i])].place = place + i;
    }
    for (uint32_t column = 0; column < home->pool_count; column++)
        move_newcomers(home->pools[column], entities, count, chunk->rows[column] + chunk->count);
    td_cluster_extend(home, count);
    return count;
}

static void move_dirty(td_state *state) {
    td_clusters *clusters = &state->clusters;
    const tide_entity *dirty = state->dirty.items;
    for (size_t i = 0, count = state->dirty.count; i < count; i++) {
        look_ahead(state, i);
        td_record *record = td_record_of(&state->entities, dirty[i]);
        if (!record) continue;
        td_cluster *home = td_archetype_of(state, record)->home;
        uint32_t old = record->place, place = old;
        if (!old && !home->free_place) {
            i += append_newcomers(state, home, i, record->archetype) - 1;
            continue;
        }
        if (home != cluster_of(state, record))
            place = home->free_place ? pop_hole(clusters, home) : td_cluster_append(home, dirty[i]);
        record->stamp &= ~(uint32_t)TD_DIRTY;
        join(state, dirty[i], place);
        if (!old || old == place) continue;
        td_place_vacate(clusters, old);
        push_hole(td_chunk_at(clusters, old), td_row_offset(old));
    }
    state->dirty.count = 0;
}

// Holes beyond the cluster's final size are dropped, and each other hole is filled with the last entity.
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
        join(state, chunk->entities[td_row_offset(last)], hole);
    }
    for (uint32_t i = 0; i < cluster->pool_count; i++) flush_moves(cluster->pools[i]);
    cluster->free_place = 0;
}

static void give_back(td_state *state, td_cluster *cluster) {
    td_cluster_trim(state->heap, &state->clusters, cluster, td_cluster_spare(cluster->chunks.count));
    for (uint32_t i = 0; i < cluster->pool_count; i++) {
        td_pool *pool = cluster->pools[i];
        if (pool->loose_capacity > KEPT_ROWS + pool->count / KEPT_SHARE) td_pool_drop_loose(state->heap, pool);
    }
}

// Validating takes as long as the world is large, so a large one is validated only once its packs have done that much
// work. A small one, as most tests have, is validated after every pack.
static void validate_now_and_then(td_state *state, size_t moved) {
    enum { FOR_A_PACK = 256, FOR_A_MOVE = 8 };
    if (!TD_ASSERTIONS) return;
    state->clusters.checked += FOR_A_PACK + FOR_A_MOVE * moved;
    if (state->clusters.checked < state->entities.records.count + state->archetypes.all.count + state->by_type.count)
        return;
    state->clusters.checked = 0;
    td_state_validate(state);
}

tide_status td_state_pack(td_state *state) {
    tide_status status = make_room(state);
    if (status != TIDE_OK) {
        forget_arrivals(state);
        return status;
    }
    size_t moved = state->dirty.count;
    state->clusters.packs++;
    for (td_cluster *cluster = state->clusters.touched; cluster; cluster = cluster->next_touched) list_holes(cluster);
    move_dirty(state);
    while (state->clusters.touched) {
        td_cluster *cluster = state->clusters.touched;
        close_holes(state, cluster);
        give_back(state, cluster);
        state->clusters.touched = cluster->next_touched;
        cluster->touched = false;
        cluster->arriving = 0;
        cluster->packs++;
        state->clusters.emptied += !cluster->count;
    }
    if (td_state_needs_sweep(state)) td_state_sweep(state);
    validate_now_and_then(state, moved);
    if (state->dirty.capacity > KEPT_ROWS + state->entities.alive / KEPT_SHARE) TD_RELEASE(state->heap, state->dirty);
    return TIDE_OK;
}
