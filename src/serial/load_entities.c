// Reads the entities and their components, as save_entities.c wrote them.
//
// It checks the invariants of storage/state.h: each live entity is either dirty or packed in exactly one cluster, and
// only a dirty one has a loose value of a packed type. A pool's index points at a row only once that holds a value.
#include "reflect/value.h"
#include "serial/counterpart.h"
#include "serial/format.h"
#include "serial/sections.h"
#include "serial/walks.h"

enum { SLOT_SIZE = 4, MARK_SIZE = 16, COMPONENT_SIZE = 5, LEAST_GROUP = 12 };

// After much churn the slots of a group are in no order, so their records are fetched this far ahead.
enum { LOOKAHEAD = 24 };

typedef struct component {
    td_column column;
    td_pool *pool;
    bool transient; // when it was saved, so its entities come back without it
} component;

typedef struct entity_loader {
    td_loader *loader;
    td_reader *reader;
    td_state *state;
    TD_ARRAY(component) components;
    TD_ARRAY(tide_type_id) type_ids; // of one group
    size_t packed;                   // entities, in all the groups so far
} entity_loader;

static uint32_t slot_at(const unsigned char *slots, size_t index) { return td_load_u32(slots + index * SLOT_SIZE); }

static const unsigned char *read_slot_list(td_reader *reader, size_t *count) {
    *count = td_read_count(reader, SLOT_SIZE);
    return td_read_items(reader, *count, SLOT_SIZE);
}

static tide_status read_slots(td_loader *loader) {
    td_entities *entities = &loader->state->entities;
    size_t count = 0, retired = 0;
    const unsigned char *generations = read_slot_list(&loader->reader, &count);
    if (!generations) return loader->reader.status;
    if (!TD_RESERVE(loader->heap, entities->records, count + 1)) return TIDE_NO_MEMORY;
    td_record *records = entities->records.items + 1;
    for (size_t i = 0; i < count; i++) {
        uint32_t generation = slot_at(generations, i);
        records[i] = (td_record){generation << TD_STAMP_BITS | TD_ALIVE, 0, 0};
        if (!TD_UNLIKELY(generation >= TD_GENERATIONS)) continue;
        if (generation > TD_GENERATIONS)
            return td_read_fail(&loader->reader, "slot %zu has too high a generation", i + 1);
        records[i].stamp &= ~(uint32_t)TD_ALIVE;
        retired++;
    }
    entities->records.count = count + 1;
    entities->alive = count - retired;
    return TIDE_OK;
}

static tide_status read_free_slots(td_loader *loader) {
    td_entities *entities = &loader->state->entities;
    size_t count = 0;
    const unsigned char *slots = read_slot_list(&loader->reader, &count);
    while (count--) {
        td_record *record = td_loaded_record(loader, slot_at(slots, count));
        if (!record) return loader->reader.status;
        record->stamp &= ~(uint32_t)TD_ALIVE;
        record->place = entities->free_slot;
        entities->free_slot = slot_at(slots, count);
        entities->alive--;
    }
    if (entities->alive > TIDE_MAX_ENTITIES)
        td_read_fail(&loader->reader, "it has more entities than a world can hold");
    return loader->reader.status;
}

static tide_status read_dirty(td_loader *loader) {
    td_state *state = loader->state;
    size_t count = 0;
    const unsigned char *slots = read_slot_list(&loader->reader, &count);
    TD_TRY(td_state_reserve_dirty(state, count));
    for (size_t i = 0; i < count; i++) {
        uint32_t slot = slot_at(slots, i);
        td_record *record = td_loaded_record(loader, slot);
        if (!record || record->stamp & TD_DIRTY)
            return td_read_fail(&loader->reader, "slot %lu is waiting twice", (unsigned long)slot);
        td_state_mark_dirty(state, td_entity_at(&state->entities, slot), record);
    }
    state->archetypes.all.items[0].entity_count = count;
    return loader->reader.status;
}

static tide_status read_components(entity_loader *self) {
    size_t count = td_read_count(self->reader, COMPONENT_SIZE);
    if (count > TIDE_MAX_TYPES) return td_read_fail(self->reader, "it has more components than a world has types");
    if (!TD_RESERVE(self->state->heap, self->components, count)) return TIDE_NO_MEMORY;
    while (self->components.count < count) {
        component *next = &self->components.items[self->components.count++];
        TD_TRY(td_column_open(self->loader, &next->column));
        const tide_type *type = next->column.type;
        unsigned flags = td_read_u8(self->reader);
        if (flags > (TD_STORED_PACKED | TD_STORED_TRACKED))
            return td_read_fail(self->reader, "%s has unknown flags", type->name);
        if (td_pool_of(self->state, type->id)) return td_read_fail(self->reader, "%s is a component twice", type->name);
        next->transient = td_struct_transient(next->column.stored->type);
        next->pool = td_state_pool(self->state, type);
        if (!next->pool) return TIDE_NO_MEMORY;
        next->pool->packed = flags & TD_STORED_PACKED;
        td_clusters_note(&self->state->clusters, next->pool);
        if (!(flags & TD_STORED_TRACKED)) continue;
        TD_TRY(td_pool_track(self->state->heap, next->pool, 1));
        next->pool->watched_at = self->loader->version >= 2 ? td_read_u64(self->reader) : 1;
    }
    return self->reader->status;
}

// The archetype of a group's components, or of those that come back.
static tide_status find_archetype(entity_loader *self, const unsigned char *numbers, size_t count, bool with_transient,
                                  uint32_t *archetype) {
    size_t kept = 0;
    if (!TD_RESERVE(self->state->heap, self->type_ids, count)) return TIDE_NO_MEMORY;
    for (size_t i = 0; i < count; i++) {
        uint32_t number = slot_at(numbers, i);
        if (number >= self->components.count || (i && number <= slot_at(numbers, i - 1)) ||
            !self->components.items[number].pool->packed)
            return td_read_fail(self->reader, "a group cannot have component %lu here", (unsigned long)number);
        const component *part = &self->components.items[number];
        if (with_transient || !part->transient) td_insert_type_id(self->type_ids.items, kept++, part->pool->type->id);
    }
    return td_archetype_intern(self->state->heap, &self->state->archetypes, self->type_ids.items, kept, archetype);
}

static tide_status fill_chunk(entity_loader *self, td_chunk *chunk, const unsigned char *slots, uint32_t archetype) {
    td_clusters *clusters = &self->state->clusters;
    tide_entity *entities = chunk->entities;
    for (uint32_t i = 0, count = chunk->count, place = chunk->place; i < count; i++, place++) {
        uint32_t slot = slot_at(slots, i), ahead = i + LOOKAHEAD < count ? slot_at(slots, i + LOOKAHEAD) : 0;
        if (ahead < self->state->entities.records.count) TD_PREFETCH(&self->state->entities.records.items[ahead]);
        if (TD_UNLIKELY(!slot)) {
            entities[i] = 0;
            td_place_vacate(clusters, place);
            continue;
        }
        td_record *record = td_loaded_record(self->loader, slot);
        if (TD_UNLIKELY(!record || record->place))
            return td_read_fail(self->reader, "slot %lu has two places", (unsigned long)slot);
        entities[i] = td_entity_at(&self->state->entities, slot);
        record->place = place;
        if (TD_UNLIKELY(record->stamp & TD_DIRTY))
            td_place_stale(clusters, place);
        else
            record->archetype = archetype;
    }
    self->packed += chunk->count - chunk->stale_count;
    self->state->archetypes.all.items[archetype].entity_count += chunk->count - chunk->stale_count;
    return TIDE_OK;
}

static tide_status read_places(entity_loader *self, td_cluster *cluster, uint32_t archetype) {
    size_t count = 0;
    const unsigned char *slots = read_slot_list(self->reader, &count);
    if (!count || cluster->count) return td_read_fail(self->reader, "a group is empty, or is there twice");
    TD_TRY(td_cluster_reserve(self->state->heap, &self->state->clusters, cluster, count));
    while (cluster->count < count) {
        td_chunk *chunk = cluster->chunks.items[cluster->filling];
        chunk->count = count - cluster->count < chunk->capacity ? (uint32_t)count - cluster->count : chunk->capacity;
        cluster->count += chunk->count;
        cluster->filling += chunk->count == chunk->capacity;
        TD_TRY(fill_chunk(self, chunk, slots + (size_t)chunk->start * SLOT_SIZE, archetype));
    }
    return TIDE_OK;
}

static tide_status read_marks(td_reader *reader, td_pool *pool, uint32_t row, size_t count) {
    const unsigned char *marks = td_read_items(reader, count, MARK_SIZE);
    for (size_t i = 0; marks && i < count; i++, marks += MARK_SIZE)
        td_pool_set_mark(pool, row + (uint32_t)i, (td_mark){td_load_u64(marks), td_load_u64(marks + MARK_SIZE / 2)});
    return reader->status;
}

static tide_status read_column(entity_loader *self, const td_cluster *cluster, component *part) {
    td_pool *pool = part->pool;
    for (td_packed_run run = td_packed_run_start(cluster, pool); td_packed_run_next(&run);) {
        TD_TRY(td_column_read(&part->column, td_pool_value(pool, run.row), run.count));
        for (uint32_t i = 0; i < run.count; i++) {
            if (i + LOOKAHEAD < run.count)
                TD_PREFETCH(td_sparse_find(&pool->index, td_slot(run.entities[i + LOOKAHEAD]), sizeof(uint32_t)));
            uint32_t *entry =
                td_sparse_ensure(self->state->heap, &pool->index, td_slot(run.entities[i]), sizeof *entry);
            if (TD_UNLIKELY(!entry)) {
                td_values_destroy(pool->type, td_pool_value(pool, run.row + i), run.count - i);
                return TIDE_NO_MEMORY;
            }
            *entry = run.row + i;
        }
        pool->count += run.count;
    }
    for (td_packed_run run = td_packed_run_start(cluster, pool); pool->tracked && td_packed_run_next(&run);)
        TD_TRY(read_marks(self->reader, pool, run.row, run.count));
    return TIDE_OK;
}

// Entities that have lost a transient component no longer belong in their cluster.
static tide_status mark_all_dirty(entity_loader *self, const td_cluster *cluster) {
    td_state *state = self->state;
    for (td_packed_run run = td_packed_run_start(cluster, cluster->pools[0]); td_packed_run_next(&run);) {
        TD_TRY(td_state_reserve_dirty(state, run.count));
        for (uint32_t i = 0; i < run.count; i++)
            td_state_mark_dirty(state, run.entities[i], &state->entities.records.items[td_slot(run.entities[i])]);
        self->packed -= run.count;
    }
    return TIDE_OK;
}

static tide_status read_group(entity_loader *self) {
    size_t count = 0;
    const unsigned char *numbers = read_slot_list(self->reader, &count);
    uint32_t whole = 0, kept = 0;
    TD_TRY(find_archetype(self, numbers, count, true, &whole));
    TD_TRY(find_archetype(self, numbers, count, false, &kept));
    td_cluster *cluster = td_state_home(self->state, whole);
    if (!cluster) return TIDE_NO_MEMORY;
    TD_TRY(read_places(self, cluster, kept));
    for (size_t i = 0; i < count; i++) {
        component *part = &self->components.items[slot_at(numbers, i)];
        if (!part->transient) TD_TRY(read_column(self, cluster, part));
    }
    return kept == whole ? TIDE_OK : mark_all_dirty(self, cluster);
}

// Checks the owners of loose values, gives them the type, and makes room in the index.
static tide_status admit_loose(entity_loader *self, td_pool *pool, const unsigned char *slots, size_t count) {
    td_archetypes *archetypes = &self->state->archetypes;
    for (uint32_t i = 0, last = 0; i < count; i++) {
        uint32_t slot = slot_at(slots, i);
        td_record *record = td_loaded_record(self->loader, slot);
        if (!record) return self->reader->status;
        const uint32_t *entry = td_sparse_ensure(self->state->heap, &pool->index, slot, sizeof *entry);
        if (!entry) return TIDE_NO_MEMORY;
        if (slot <= last || *entry || (pool->packed && !(record->stamp & TD_DIRTY)))
            return td_read_fail(self->reader, "slot %lu cannot have a loose %s here", (unsigned long)slot,
                                pool->type->name);
        last = slot;
        archetypes->all.items[record->archetype].entity_count--;
        TD_TRY(td_archetype_toggle(self->state->heap, archetypes, &record->archetype, pool->type->id));
        archetypes->all.items[record->archetype].entity_count++;
    }
    return TIDE_OK;
}

// Takes as many loose rows as lie side by side, up to `*count`. Returns the first.
static uint32_t take_rows(td_pool *pool, size_t *count) {
    uint32_t first = td_pool_take_loose(pool), next = first + 1;
    for (; next - first < *count && td_row_offset(next) && pool->free_rows.count; next++, pool->free_rows.count--)
        if (pool->free_rows.items[pool->free_rows.count - 1] != next) break;
    *count = next - first;
    return first;
}

static tide_status read_loose(entity_loader *self, component *part) {
    td_pool *pool = part->pool;
    size_t count = td_read_count(self->reader, SLOT_SIZE + part->column.stored->least);
    const unsigned char *slots = td_read_items(self->reader, count, SLOT_SIZE);
    if (count && part->transient) return td_read_fail(self->reader, "the transient %s has values", pool->type->name);
    TD_TRY(admit_loose(self, pool, slots, count));
    for (size_t done = 0, now = 0; (now = count - done); done += now) {
        TD_TRY(td_pool_reserve(self->state->heap, pool, slot_at(slots, done), true));
        uint32_t row = take_rows(pool, &now);
        TD_TRY(td_column_read(&part->column, td_pool_value(pool, row), now));
        for (uint32_t i = 0; i < now; i++) *td_pool_entry(pool, slot_at(slots, done + i)) = row + i;
        pool->count += now;
    }
    for (size_t i = 0; pool->tracked && i < count; i++)
        TD_TRY(read_marks(self->reader, pool, td_pool_row(pool, slot_at(slots, i)), 1));
    return self->reader->status;
}

static tide_status read_values(entity_loader *self) {
    TD_TRY(read_components(self));
    for (size_t left = td_read_count(self->reader, LEAST_GROUP); left; left--) TD_TRY(read_group(self));
    if (self->packed + self->state->dirty.count != self->state->entities.alive)
        return td_read_fail(self->reader, "some entities are neither in a group nor waiting");
    for (size_t i = 0; i < self->components.count; i++) TD_TRY(read_loose(self, &self->components.items[i]));
    return self->reader->status;
}

tide_status td_load_entities(td_loader *loader) {
    TD_TRY(read_slots(loader));
    TD_TRY(read_free_slots(loader));
    TD_TRY(read_dirty(loader));
    entity_loader self = {.loader = loader, .reader = &loader->reader, .state = loader->state};
    tide_status status = read_values(&self);
    for (size_t i = 0; i < self.components.count; i++) td_column_close(&self.components.items[i].column);
    TD_RELEASE(loader->heap, self.components);
    TD_RELEASE(loader->heap, self.type_ids);
    return status;
}
