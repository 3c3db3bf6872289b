// The storage's invariants, as code. Each function checks one structure, and how it agrees with the others.
#include "storage/upkeep.h"

// NOLINTBEGIN(clang-analyzer-deadcode.DeadStores): with assertions off, nothing reads the values that they would check

static void validate_free_slots(const td_entities *entities, size_t dead) {
    size_t listed = 0;
    for (uint32_t slot = entities->free_slot; slot; slot = entities->records.items[slot].place) {
        TD_ASSERT(slot < entities->records.count && !(entities->records.items[slot].stamp & TD_ALIVE));
        listed++;
        TD_ASSERT(listed <= dead);
    }
    TD_ASSERT(listed == dead);
}

// A clean entity's packed values are in the rows of its place. Any other value is in a row that exists.
static void validate_entity(const td_state *state, uint32_t slot) {
    const td_record *record = &state->entities.records.items[slot];
    TD_ASSERT(record->archetype < state->archetypes.all.count);
    const td_archetype *archetype = td_archetype_of(state, record);
    const td_chunk *chunk = record->place ? td_chunk_at(&state->clusters, record->place) : NULL;
    uint32_t offset = td_row_offset(record->place), column = 0;
    bool dirty = record->stamp & TD_DIRTY;
    TD_ASSERT(archetype->entity_count && (chunk || dirty));
    if (chunk) {
        TD_ASSERT(offset < chunk->count && chunk->entities[offset] == td_entity_at(&state->entities, slot));
        TD_ASSERT(td_bit(chunk->stale, offset) == dirty && !td_bit(chunk->holes, offset));
    }
    for (uint32_t i = 0; i < archetype->type_count; i++) {
        const td_pool *pool = td_pool_of(state, archetype->types[i]);
        TD_ASSERT(pool);
        uint32_t row = td_pool_row(pool, slot);
        TD_ASSERT(row && row >> TD_ROW_BITS < pool->pages.count);
        const td_page *page = td_pool_page(pool, row);
        TD_ASSERT(page->values && td_row_offset(row) < page->capacity && (pool->packed || page->loose));
        TD_ASSERT(!pool->tracked || td_pool_mark(pool, row).changed <= page->newest);
        if (dirty || !pool->packed) continue;
        TD_ASSERT(column < chunk->cluster->pool_count && chunk->cluster->pools[column] == pool);
        TD_ASSERT(row == chunk->rows[column] + offset);
        column++;
    }
    TD_ASSERT(dirty || column == chunk->cluster->pool_count);
}

static void validate_extras(const td_state *state, uint32_t slot) {
    uint32_t stamp = state->entities.records.items[slot].stamp;
    bool extra = td_name_of(&state->names, slot) || td_origin_of(&state->origins, slot);
    TD_ASSERT(!extra || (stamp & TD_ALIVE && stamp & TD_EXTRA));
}

// Returns how many entities have a place.
static size_t validate_entities(const td_state *state) {
    const td_entities *entities = &state->entities;
    size_t alive = 0, dead = 0, dirty = 0, placed = 0;
    for (uint32_t slot = 1; slot < entities->records.count; slot++) {
        const td_record *record = &entities->records.items[slot];
        validate_extras(state, slot);
        if (!(record->stamp & TD_ALIVE)) {
            dead += record->stamp >> TD_STAMP_BITS < TD_GENERATIONS;
            continue;
        }
        validate_entity(state, slot);
        TD_ASSERT(td_state_hides_rightly(state, slot));
        alive++;
        dirty += (record->stamp & TD_DIRTY) != 0;
        placed += record->place != 0;
    }
    TD_ASSERT(alive == entities->alive);
    validate_free_slots(entities, dead);
    for (size_t i = 0; i < state->dirty.count; i++) {
        const td_record *record = td_record_of(entities, state->dirty.items[i]);
        TD_ASSERT(!record || record->stamp & TD_DIRTY);
        dirty -= record != NULL;
    }
    TD_ASSERT(!dirty);
    return placed;
}

// Returns how many values the entities have in all.
static size_t validate_archetypes(const td_state *state) {
    const td_archetypes *index = &state->archetypes;
    size_t entities = 0, values = 0;
    for (size_t i = 0; i < index->used.count; i++) {
        const td_archetype *archetype = &index->all.items[index->used.items[i]];
        TD_ASSERT(archetype->edges && (!archetype->cluster || archetype->cluster->archetype == index->used.items[i]));
        for (uint32_t k = 0; k < archetype->type_count; k++) {
            TD_ASSERT(td_archetype_has(archetype, archetype->types[k]));
            TD_ASSERT(!k || archetype->types[k - 1] < archetype->types[k]);
        }
        entities += archetype->entity_count;
        values += archetype->entity_count * archetype->type_count;
    }
    TD_ASSERT(entities == state->entities.alive && index->by_types.count == index->used.count);
    return values;
}

// Returns how many holes it has.
static uint32_t validate_chunk(const td_chunk *chunk) {
    uint32_t holes = 0, stale = 0;
    TD_ASSERT(chunk->count <= chunk->capacity &&
              td_bit_find(chunk->stale, chunk->count, TD_PAGE_ROWS, true) == TD_PAGE_ROWS);
    for (uint32_t word = 0; word < TD_PAGE_WORDS; word++) TD_ASSERT(!(chunk->holes[word] & ~chunk->stale[word]));
    for (uint32_t at = 0; (at = td_bit_find(chunk->stale, at, chunk->count, true)) < chunk->count; at++, stale++)
        holes += td_bit(chunk->holes, at);
    TD_ASSERT(stale == chunk->stale_count);
    for (uint32_t i = 0; i < chunk->cluster->pool_count; i++) {
        const td_page *page = td_pool_page(chunk->cluster->pools[i], chunk->rows[i]);
        TD_ASSERT(page->values && !page->loose && page->capacity == chunk->capacity);
    }
    return holes;
}

// Returns how many entities have a place in it.
static size_t validate_cluster(const td_state *state, const td_cluster *cluster) {
    uint32_t count = 0, capacity = 0, holes = 0;
    TD_ASSERT(state->archetypes.all.items[cluster->archetype].cluster == cluster);
    for (size_t i = 0; i < cluster->chunks.count; i++) {
        const td_chunk *chunk = cluster->chunks.items[i];
        TD_ASSERT(chunk->cluster == cluster && td_chunk_at(&state->clusters, chunk->place) == chunk);
        TD_ASSERT(chunk->start == capacity && (i < cluster->filling) == (chunk->count == chunk->capacity));
        TD_ASSERT(i <= cluster->filling || !chunk->count);
        holes += validate_chunk(chunk);
        count += chunk->count;
        capacity += chunk->capacity;
    }
    TD_ASSERT(count == cluster->count && capacity == cluster->capacity && holes == cluster->hole_count);
    TD_ASSERT(!holes || cluster->touched);
    return count - holes;
}

// Each loose row either holds a value or is free.
static void validate_pool(const td_pool *pool) {
    size_t values = 0, loose = 0, loose_capacity = 0;
    for (size_t i = 1; i < pool->pages.count; i++) {
        const td_page *page = &pool->pages.items[i];
        TD_ASSERT(!page->values || !page->marks == !pool->tracked);
        if (page->loose) loose_capacity += page->capacity;
    }
    for (uint32_t slot = td_pool_next(pool, 0); slot; slot = td_pool_next(pool, slot), values++)
        loose += td_pool_page(pool, td_pool_row(pool, slot))->loose;
    for (size_t i = 0; i < pool->free_rows.count; i++) TD_ASSERT(td_pool_page(pool, pool->free_rows.items[i])->loose);
    TD_ASSERT(values == pool->count && loose_capacity == pool->loose_capacity);
    TD_ASSERT(loose + pool->free_rows.count == loose_capacity && loose_capacity <= pool->free_rows.capacity);
    TD_ASSERT(pool->size == pool->type->size && !pool->move_count && !pool->pins && !pool->held);
}

// Every link of the tree is reached from a root, so it has no cycle.
static void validate_relations(const td_state *state) {
    size_t cascading = 0, reached = 0;
    TD_ASSERT(state->relations.items[0] == state->tree && !state->doomed.count);
    for (size_t i = 0; i < state->relations.count; i++) {
        const td_links *links = state->relations.items[i];
        TD_ASSERT(td_links_of(state, links->id) == links);
        TD_ASSERT(i < 2 || strcmp(td_links_name(state->relations.items[i - 1]), td_links_name(links)) < 0);
        td_links_validate(links, &state->entities);
        if (links->values) validate_pool(links->values);
        if (links->options.cascade) cascading += links->count;
    }
    TD_ASSERT(cascading <= state->doomed.capacity);
    for (uint32_t root = 0; (root = td_paged_next(&state->tree->headers[TD_SOURCES], root));)
        for (uint32_t at = root; !td_tree_parent(state->tree, root) && (at = td_tree_next(state->tree, root, at));)
            reached++;
    TD_ASSERT(reached == state->tree->count);
}

static void validate_trace(const td_trace *trace) {
    TD_ASSERT(trace->entries.pages.count <= trace->by_page.count);
    for (size_t page = 0; page < trace->by_page.count; page++) {
        const td_traced *entries = td_sparse_find(&trace->entries, (uint32_t)page << TD_SPARSE_BITS, sizeof *entries);
        TD_ASSERT(trace->by_page.items[page] <= trace->newest && (entries || !trace->by_page.items[page]));
        for (size_t i = 0; entries && i < TD_SPARSE_PAGE; i++) TD_ASSERT(entries[i].tick <= trace->by_page.items[page]);
    }
}

void td_state_validate(const td_state *state) {
    if (!TD_ASSERTIONS) return;
    validate_relations(state);
    size_t placed = validate_entities(state), values = validate_archetypes(state);
    for (size_t i = 0; i < state->clusters.all.count; i++)
        placed -= validate_cluster(state, state->clusters.all.items[i]);
    for (size_t id = 0; id < state->by_type.count; id++) {
        td_type_data data = state->by_type.items[id];
        TD_ASSERT(!data.queue || (data.queue->base <= data.queue->first && data.queue->first <= data.queue->next));
        if (data.trace) validate_trace(data.trace);
        if (!data.pool) continue;
        validate_pool(data.pool);
        TD_ASSERT(!td_pool_misgrouped(&state->clusters, data.pool) || state->clusters.misgrouped);
        values -= data.pool->count;
    }
    TD_ASSERT(!placed && !values);
    td_timers_validate(state);
}

// NOLINTEND(clang-analyzer-deadcode.DeadStores)
