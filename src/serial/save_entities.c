// Writes the entities and their components.
//
// A cluster is written as a group: the slots of its entities in order, then a column for each of its types, with the
// values of the entities that are not dirty. Every other value is loose, and is written with its slot.
#include "serial/format.h"
#include "serial/sections.h"
#include "serial/walks.h"

#include <stdlib.h>

enum { BATCH = 256, GATHERED_SIZE = 64 };

static size_t batch_of(size_t left) { return left < BATCH ? left : BATCH; }

static void write_slots(td_writer *writer, const td_entities *entities) {
    const td_record *records = entities->records.items;
    size_t unused = 0;
    td_write_count(writer, entities->records.count - 1);
    for (size_t slot = 1, now; (now = batch_of(entities->records.count - slot)); slot += now) {
        unsigned char *to = td_write_room(writer, now * sizeof(uint32_t));
        for (size_t i = 0; i < now; i++)
            td_store_u32(to + i * sizeof(uint32_t), records[slot + i].stamp >> TD_STAMP_BITS);
    }
    for (uint32_t slot = entities->free_slot; slot; slot = records[slot].place) unused++;
    td_write_count(writer, unused);
    for (uint32_t slot = entities->free_slot; slot; slot = records[slot].place) td_write_u32(writer, slot);
}

static void write_dirty(td_writer *writer, const td_state *state) {
    size_t alive = 0;
    for (size_t i = 0; i < state->dirty.count; i++)
        alive += td_record_of(&state->entities, state->dirty.items[i]) != NULL;
    td_write_count(writer, alive);
    for (size_t i = 0; i < state->dirty.count; i++) {
        tide_entity entity = state->dirty.items[i];
        if (alive == state->dirty.count || td_record_of(&state->entities, entity))
            td_write_u32(writer, td_slot(entity));
    }
}

// A hash covers the marks that a system of the simulation depends on.
static bool has_marks(const td_saver *saver, const td_pool *pool) {
    return saver->codecs.hashing ? pool->watched_at : pool->tracked;
}

static void write_components(td_saver *saver) {
    td_write_count(&saver->writer, saver->pools);
    for (size_t i = 0; i < saver->stores.count; i++) {
        const td_pool *pool = saver->stores.items[i].store.pool;
        if (!pool) continue;
        td_save_type(saver, pool->type);
        td_write_u8(&saver->writer,
                    (pool->packed ? TD_STORED_PACKED : 0) | (has_marks(saver, pool) ? TD_STORED_TRACKED : 0));
        if (pool->tracked && !saver->codecs.hashing) td_write_u64(&saver->writer, pool->watched_at);
    }
}

static tide_status failed_on(const td_saver *saver, tide_status status, tide_entity entity) {
    return td_fail(saver->heap, status, "%s (in entity %llu)", saver->heap->message, (unsigned long long)entity);
}

// Change marks from before a system watched the type exist only if a tool or a render system watched it first. So a
// hash treats all such marks as made at the moment when the system began to watch.
static void write_marks(td_saver *saver, const td_pool *pool, uint32_t row, size_t count) {
    _Static_assert(sizeof(td_mark) == 2 * sizeof(uint64_t) && offsetof(td_mark, changed) == 0,
                   "a mark is stored as it is");
    const td_mark *marks = &td_pool_page(pool, row)->marks->rows[td_row_offset(row)];
    if (!saver->codecs.hashing) {
        td_write_scalars(&saver->writer, TD_SCALAR_64, marks, count * 2);
        return;
    }
    uint64_t from = pool->watched_at, word = 0;
    for (size_t i = 0; i < count; i++) {
        td_mark mark = marks[i];
        if (!i || mark.changed != marks[i - 1].changed || mark.added != marks[i - 1].added)
            word = td_hashed_tick(saver, mark.changed > from ? mark.changed : from) << 32 |
                   td_hashed_tick(saver, mark.added > from ? mark.added : from);
        td_write_u64(&saver->writer, word);
    }
}

static void write_places(td_writer *writer, const td_cluster *cluster) {
    _Static_assert(TD_PAGE_ROWS * sizeof(uint32_t) <= TD_MAX_ROOM, "a chunk's slots are written at once");
    td_write_count(writer, cluster->count);
    for (size_t c = 0; c < cluster->chunks.count; c++) {
        const td_chunk *chunk = cluster->chunks.items[c];
        const tide_entity *entities = chunk->entities;
        uint32_t count = chunk->count;
        unsigned char *to = td_write_room(writer, count * sizeof(uint32_t));
        for (size_t i = 0; i < count; i++) td_store_u32(to + i * sizeof(uint32_t), td_slot(entities[i]));
        for (uint32_t at = 0; (at = td_bit_find(chunk->holes, at, count, true)) < count; at++)
            td_store_u32(to + at * sizeof(uint32_t), 0);
    }
}

static tide_status write_column(td_saver *saver, const td_cluster *cluster, td_named_store *component) {
    const td_pool *pool = component->store.pool;
    const td_codec *codec = NULL;
    if (!pool->count || td_struct_transient(pool->type)) return TIDE_OK;
    TD_TRY(td_save_codec(saver, pool->type, &codec));
    for (td_packed_run run = td_packed_run_start(cluster, pool); td_packed_run_next(&run);) {
        size_t failed = 0;
        tide_status status = td_encode(&saver->writer, codec, td_pool_value(pool, run.row), run.count, &failed);
        if (status != TIDE_OK) return failed_on(saver, status, run.entities[failed]);
        component->grouped += run.count;
    }
    for (td_packed_run run = td_packed_run_start(cluster, pool); has_marks(saver, pool) && td_packed_run_next(&run);)
        write_marks(saver, pool, run.row, run.count);
    return TIDE_OK;
}

static int ascending(const void *a, const void *b) {
    return (*(const uint32_t *)a > *(const uint32_t *)b) - (*(const uint32_t *)a < *(const uint32_t *)b);
}

// `indices` has room for one for each of the cluster's pools.
static tide_status write_group(td_saver *saver, const td_cluster *cluster, uint32_t *indices) {
    td_named_store *stores = saver->stores.items;
    uint32_t count = cluster->pool_count;
    for (uint32_t i = 0; i < count; i++) indices[i] = saver->indices.items[cluster->pools[i]->type->id];
    if (count > 1) qsort(indices, count, sizeof *indices, ascending);
    td_write_count(&saver->writer, count);
    for (uint32_t i = 0; i < count; i++) td_write_u32(&saver->writer, stores[indices[i]].number);
    write_places(&saver->writer, cluster);
    for (uint32_t i = 0; i < count; i++) TD_TRY(write_column(saver, cluster, &stores[indices[i]]));
    return TIDE_OK;
}

static int by_rank(const void *a, const void *b) {
    uint64_t left = (*(const td_cluster *const *)a)->rank, right = (*(const td_cluster *const *)b)->rank;
    return (left > right) - (left < right);
}

static tide_status write_groups(td_saver *saver) {
    const td_clusters *clusters = &saver->state->clusters;
    TD_ARRAY(const td_cluster *) groups = {0};
    if (!TD_RESERVE(saver->heap, groups, clusters->all.count)) return TIDE_NO_MEMORY;
    for (size_t i = 0; i < clusters->all.count; i++)
        if (clusters->all.items[i]->count) groups.items[groups.count++] = clusters->all.items[i];
    if (groups.count) qsort((void *)groups.items, groups.count, sizeof(const td_cluster *), by_rank);
    td_write_count(&saver->writer, groups.count);
    uint32_t *indices = td_alloc(saver->heap, saver->pools * sizeof *indices);
    tide_status status = indices ? TIDE_OK : TIDE_NO_MEMORY;
    for (size_t i = 0; i < groups.count && status == TIDE_OK; i++)
        status = write_group(saver, groups.items[i], indices);
    td_free(saver->heap, indices, saver->pools * sizeof *indices);
    TD_RELEASE(saver->heap, groups);
    return status;
}

// A walk over a pool's loose values in order of slot, a batch at a time.
typedef struct loose_walk {
    const td_state *state;
    const td_pool *pool;
    size_t next_slot, left;
    size_t count;
    uint32_t slots[BATCH], rows[BATCH];
} loose_walk;

static bool next_loose(loose_walk *walk) {
    const td_record *records = walk->state->entities.records.items;
    const td_sparse *index = &walk->pool->index;
    size_t slot = walk->next_slot, count = 0, wanted = batch_of(walk->left);
    bool packed = walk->pool->packed;
    while (count < wanted && slot >> TD_SPARSE_BITS < index->pages.count) {
        const uint32_t *row = td_sparse_find(index, (uint32_t)slot, sizeof *row);
        size_t end = (slot | (TD_SPARSE_PAGE - 1)) + 1;
        if (!row) slot = end;
        for (; slot < end && count < wanted; slot++, row++) {
            walk->slots[count] = (uint32_t)slot;
            walk->rows[count] = *row;
            count += *row && (!packed || records[slot].stamp & TD_DIRTY);
        }
    }
    walk->next_slot = slot;
    walk->left -= count;
    walk->count = count;
    return count;
}

// Small values are gathered first, since a codec is fastest on many side by side.
static tide_status write_loose_values(td_saver *saver, const td_codec *codec, const loose_walk *walk) {
    const td_pool *pool = walk->pool;
    if (codec->flat && pool->size <= GATHERED_SIZE) {
        char gathered[BATCH * GATHERED_SIZE];
        for (size_t i = 0; i < walk->count; i++)
            td_copy_small(gathered + i * pool->size, td_pool_value(pool, walk->rows[i]), pool->size);
        return td_encode(&saver->writer, codec, gathered, walk->count, NULL);
    }
    for (size_t i = 0; i < walk->count; i++) {
        tide_status status = td_encode(&saver->writer, codec, td_pool_value(pool, walk->rows[i]), 1, NULL);
        if (status != TIDE_OK) return failed_on(saver, status, td_entity_at(&saver->state->entities, walk->slots[i]));
    }
    return TIDE_OK;
}

static tide_status write_loose(td_saver *saver, const td_named_store *component) {
    const td_pool *pool = component->store.pool;
    size_t count = td_struct_transient(pool->type) ? 0 : pool->count - component->grouped;
    td_write_count(&saver->writer, count);
    if (!count) return TIDE_OK;
    const td_codec *codec = NULL;
    TD_TRY(td_save_codec(saver, pool->type, &codec));
    const loose_walk start = {.state = saver->state, .pool = pool, .left = count};
    for (loose_walk walk = start; next_loose(&walk);)
        td_write_scalars(&saver->writer, TD_SCALAR_32, walk.slots, walk.count);
    for (loose_walk walk = start; !(codec->flat && !codec->least) && next_loose(&walk);)
        TD_TRY(write_loose_values(saver, codec, &walk));
    for (loose_walk walk = start; has_marks(saver, pool) && next_loose(&walk);)
        for (size_t i = 0; i < walk.count; i++) write_marks(saver, pool, walk.rows[i], 1);
    return TIDE_OK;
}

tide_status td_save_entities(td_saver *saver) {
    write_slots(&saver->writer, &saver->state->entities);
    write_dirty(&saver->writer, saver->state);
    write_components(saver);
    TD_TRY(write_groups(saver));
    for (size_t i = 0; i < saver->stores.count; i++)
        if (saver->stores.items[i].store.pool) TD_TRY(write_loose(saver, &saver->stores.items[i]));
    return TIDE_OK;
}
