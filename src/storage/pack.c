// Packing: moves dirty entities into their clusters, holes first, then closes the holes that are left from the end.
// The outcome depends only on the state, so it replays. All memory is taken before anything moves.
#include "storage/state.h"

// Loose rows up to this share are kept, since the next frame is likely to want them again.
enum { KEPT_ROWS = 4096, KEPT_SHARE = 8 };

// How far ahead in the dirty list to fetch records.
enum { LOOKAHEAD = 8 };

// After a party of more than a few, the next entities are likely to be neighbours too.
enum { PARTY_SIZE = 64, FEW = 2 };

static td_cluster *cluster_of(const td_state *state, const td_record *record) {
    return record->place ? td_chunk_at(&state->clusters, record->place)->cluster : NULL;
}

// Where the entities end, from `first` on in the dirty list, that have this archetype and no place yet. Spawning makes
// long runs of them.
static inline size_t newcomers_end(const td_state *state, size_t first, size_t end, uint32_t archetype) {
    for (; first < end; first++) {
        const td_record *record = td_record_of(&state->entities, state->dirty.items[first]);
        if (!record || record->archetype != archetype || record->place) break;
    }
    return first;
}

static tide_status make_room(td_state *state) {
    for (td_cluster *cluster = state->clusters.touched; cluster; cluster = cluster->next_touched) cluster->arriving = 0;
    for (size_t i = 0, count = state->dirty.count; i < count;) {
        if (i + LOOKAHEAD < count)
            TD_PREFETCH(&state->entities.records.items[td_slot(state->dirty.items[i + LOOKAHEAD])]);
        const td_record *record = td_record_of(&state->entities, state->dirty.items[i++]);
        if (!record) continue;
        td_cluster *home = td_state_home(state, record->archetype);
        if (!home) return TIDE_NO_MEMORY;
        size_t end = newcomers_end(state, i, count, record->archetype);
        home->arriving += (uint32_t)(end - i) + (home != cluster_of(state, record));
        td_cluster_touch(&state->clusters, home);
        i = end;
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

// Neighbours in the dirty list that go to the same chunk, which are moved one pool at a time.
typedef struct party {
    td_chunk *chunk;
    uint32_t count;
    uint32_t slots[PARTY_SIZE], offsets[PARTY_SIZE];
} party;

// For plain values without marks. With `size` a constant, the copy is one instruction.
static inline void move_bytes(td_pool *pool, uint32_t first, const party *p, size_t size) {
    const td_page *pages = pool->pages.items;
    char *const *index = pool->index.pages.items;
    char *values = td_pool_page(pool, first)->values;
    uint32_t *free_rows = pool->free_rows.items;
    size_t free_count = pool->free_rows.count;
    for (uint32_t i = 0, count = p->count; i < count; i++) {
        uint32_t *entry = (uint32_t *)index[p->slots[i] >> TD_SPARSE_BITS] + p->slots[i] % TD_SPARSE_PAGE;
        uint32_t from = *entry, offset = p->offsets[i];
        const td_page *page = &pages[from >> TD_ROW_BITS];
        if (page->loose) free_rows[free_count++] = from;
        memmove(values + offset * size, page->values + td_row_offset(from) * size, size);
        *entry = first + offset;
    }
    pool->free_rows.count = free_count;
}

static void move_values(td_pool *pool, uint32_t first, const party *p) {
    for (uint32_t i = 0; i < p->count; i++) {
        uint32_t *entry = td_pool_entry(pool, p->slots[i]), from = *entry;
        if (from == first + p->offsets[i]) continue;
        *entry = first + p->offsets[i];
        td_pool_move(pool, *entry, from);
        td_pool_release(pool, from);
    }
}

// Brings the party's packed values to their places' rows, from wherever they are.
static void settle(party *p) {
    for (uint32_t i = 0; p->count && i < p->chunk->cluster->pool_count; i++) {
        td_pool *pool = p->chunk->cluster->pools[i];
        uint32_t first = p->chunk->rows[i];
        switch (pool->type->plain && !pool->tracked ? pool->size : SIZE_MAX) {
        case 0: move_bytes(pool, first, p, 0); break;
        case 4: move_bytes(pool, first, p, 4); break;
        case 8: move_bytes(pool, first, p, 8); break;
        case 12: move_bytes(pool, first, p, 12); break;
        case 16: move_bytes(pool, first, p, 16); break;
        default: move_values(pool, first, p);
        }
    }
    p->count = 0;
}

// A party settles before another begins, so a hole that it leaves is empty by the time it is filled.
static inline void join(td_state *state, party *p, tide_entity entity, uint32_t place) {
    td_chunk *chunk = td_chunk_at(&state->clusters, place);
    uint32_t offset = td_row_offset(place);
    if (chunk != p->chunk || p->count == PARTY_SIZE) settle(p);
    p->chunk = chunk;
    p->slots[p->count] = td_slot(entity);
    p->offsets[p->count++] = offset;
    chunk->entities[offset] = entity;
    state->entities.records.items[td_slot(entity)].place = place;
    if (chunk->stale_count) freshen(chunk, offset);
}

// Entities that change at random lie far apart, so their index entries are fetched ahead, and then their values.
static inline void prefetch(const td_state *state, tide_entity entity, bool values) {
    const td_record *record = td_record_of(&state->entities, entity);
    const td_cluster *home = record && record->place ? td_archetype_of(state, record)->home : NULL;
    for (uint32_t i = 0; home && i < home->pool_count; i++) {
        const uint32_t *entry = td_pool_entry(home->pools[i], td_slot(entity));
        TD_PREFETCH(values ? td_pool_value(home->pools[i], *entry) : (const void *)entry);
    }
}

// Appends the newcomers from `first` on in the dirty list, as many as make a party. Returns how many.
static size_t append_newcomers(td_state *state, party *p, td_cluster *home, size_t first, uint32_t archetype) {
    td_chunk *chunk = home->chunks.items[home->filling];
    size_t room = chunk->capacity - chunk->count < PARTY_SIZE ? chunk->capacity - chunk->count : PARTY_SIZE;
    size_t end = first + room < state->dirty.count ? first + room : state->dirty.count;
    uint32_t count = (uint32_t)(newcomers_end(state, first, end, archetype) - first);
    const tide_entity *entities = state->dirty.items + first;
    td_record *records = state->entities.records.items;
    settle(p);
    memcpy(chunk->entities + chunk->count, entities, count * sizeof *entities);
    for (uint32_t i = 0, offset = chunk->count; i < count; i++) {
        p->slots[i] = td_slot(entities[i]);
        p->offsets[i] = offset + i;
    }
    for (uint32_t i = 0, place = chunk->place + chunk->count; i < count; i++) {
        records[p->slots[i]].stamp &= ~(uint32_t)TD_DIRTY;
        records[p->slots[i]].place = place + i;
    }
    p->chunk = chunk;
    p->count = count;
    td_cluster_extend(home, count);
    return count;
}

static void move_dirty(td_state *state, party *p) {
    td_clusters *clusters = &state->clusters;
    const tide_entity *dirty = state->dirty.items;
    for (size_t i = 0, count = state->dirty.count; i < count; i++) {
        if (p->count <= FEW && i + LOOKAHEAD < count) {
            prefetch(state, dirty[i + LOOKAHEAD], false);
            prefetch(state, dirty[i + LOOKAHEAD / 2], true);
        }
        td_record *record = td_record_of(&state->entities, dirty[i]);
        if (!record) continue;
        td_cluster *home = td_archetype_of(state, record)->home;
        uint32_t old = record->place, place = old;
        if (!old && !home->free_place && p->count > FEW) {
            i += append_newcomers(state, p, home, i, record->archetype) - 1;
            continue;
        }
        if (home != cluster_of(state, record))
            place = home->free_place ? pop_hole(clusters, home) : td_cluster_append(home, dirty[i]);
        record->stamp &= ~(uint32_t)TD_DIRTY;
        join(state, p, dirty[i], place);
        if (!old || old == place) continue;
        td_place_vacate(clusters, old);
        push_hole(td_chunk_at(clusters, old), td_row_offset(old));
    }
    settle(p);
    state->dirty.count = 0;
}

// The holes past the final count fall away; each of the others takes the last entity.
static void close_holes(td_state *state, td_cluster *cluster, party *p) {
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
        join(state, p, chunk->entities[td_row_offset(last)], hole);
    }
    settle(p);
    cluster->free_place = 0;
}

static void give_back(td_state *state, td_cluster *cluster) {
    td_cluster_trim(state->heap, &state->clusters, cluster, td_cluster_spare(cluster->chunks.count));
    for (uint32_t i = 0; i < cluster->pool_count; i++) {
        td_pool *pool = cluster->pools[i];
        if (pool->loose_capacity > KEPT_ROWS + pool->count / KEPT_SHARE) td_pool_drop_loose(state->heap, pool);
    }
}

tide_status td_state_pack(td_state *state) {
    TD_TRY(make_room(state));
    for (td_cluster *cluster = state->clusters.touched; cluster; cluster = cluster->next_touched) list_holes(cluster);
    party p;
    p.chunk = NULL;
    p.count = 0;
    move_dirty(state, &p);
    while (state->clusters.touched) {
        td_cluster *cluster = state->clusters.touched;
        close_holes(state, cluster, &p);
        give_back(state, cluster);
        state->clusters.touched = cluster->next_touched;
        cluster->touched = false;
        cluster->arriving = 0;
    }
    if (state->dirty.capacity > KEPT_ROWS + state->entities.alive / KEPT_SHARE) TD_RELEASE(state->heap, state->dirty);
    return TIDE_OK;
}
