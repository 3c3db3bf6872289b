// Spawning entities, one or many, and taking a spawn back.
#include "reflect/any.h"
#include "world/monitors.h"
#include "world/requirements.h"
#include "world/structure.h"

enum { FEW = 16 };

static inline tide_entity take_empty(td_state *state) {
    tide_entity entity = td_entity_take(&state->entities, 0);
    state->entities.records.items[td_slot(entity)].stamp |= TD_DIRTY;
    state->dirty.items[state->dirty.count++] = entity;
    state->archetypes.all.items[0].entity_count++;
    return entity;
}

tide_status td_spawn_empty(tide_world *world, tide_entity *entity) {
    TD_TRY(td_entities_reserve(&world->heap, &world->state.entities, 1));
    TD_TRY(td_state_reserve_dirty(&world->state, 1));
    *entity = take_empty(&world->state);
    return TIDE_OK;
}

static TD_NOINLINE tide_entity spawn_slowly(tide_world *world) {
    tide_entity entity = 0;
    if (td_before_change(world) != TIDE_OK || td_spawn_empty(world, &entity) != TIDE_OK) return 0;
    if (!td_has_universal_monitor(world)) return entity;
    td_monitors_expect(world, td_crossing_of_all(world, entity), TD_UNBORN);
    td_notify_spawn(world, entity, 0);
    (void)td_take_error(world); // with no status to return, it is left as the message
    return entity;
}

tide_entity tide_spawn(tide_world *world) {
    td_state *state = &world->state;
    const td_entities *entities = &state->entities;
    bool room = state->dirty.count < state->dirty.capacity && entities->alive < TIDE_MAX_ENTITIES &&
                (entities->free_slot ? entities->births.count >= entities->records.count
                                     : entities->records.count < entities->records.capacity);
    return room && !world->read_only && !world->backup_due && !td_has_universal_monitor(world) ? take_empty(state)
                                                                                               : spawn_slowly(world);
}

void td_unspawn(tide_world *world, tide_entity entity) {
    td_state *state = &world->state;
    const td_record *record = td_record_of(&state->entities, entity);
    td_archetype *archetype = td_archetype_of(state, record);
    for (uint32_t i = 0; i < archetype->type_count; i++) {
        td_pool *pool = td_pool_of(state, archetype->types[i]);
        if (td_pool_row(pool, td_slot(entity))) td_pool_erase(pool, td_slot(entity));
    }
    td_archetype_leave(archetype);
    if (record->stamp & TD_EXTRA) {
        td_state_drop_links(state, td_slot(entity));
        td_state_drop_extras(state, td_slot(entity));
    }
    if (record->stamp & TD_DIRTY) state->dirty.count--;
    if (record->place) td_cluster_pop(td_chunk_at(&state->clusters, record->place)->cluster);
    td_entity_untake(&state->entities, entity);
}

// One component of a spawn, which is the same for all its entities.
typedef struct value_template {
    td_pool *pool;
    const void *value;
    uint32_t column; // in the cluster, or TD_NO_POOL for a loose row
} value_template;

// Gives a value to each of the entities, which hold consecutive places from `place`. After a failure, the rest lack it.
static tide_status fill(tide_world *world, const value_template *t, const tide_entity *entities, size_t count,
                        uint32_t place) {
    td_pool *pool = t->pool;
    bool loose = t->column == TD_NO_POOL;
    uint32_t first = loose ? 0 : td_chunk_at(&world->state.clusters, place)->rows[t->column] + td_row_offset(place);
    for (uint32_t i = 0; i < count; i++) {
        TD_TRY(td_pool_reserve(&world->heap, pool, td_slot(entities[i]), loose));
        uint32_t row = loose ? td_pool_next_loose(pool) : first + i;
        TD_TRY(td_value_init(pool->type, td_pool_value(pool, row), t->value));
        pool->free_rows.count -= loose;
        td_pool_link(pool, td_slot(entities[i]), row, world->state.clock.tick);
    }
    return TIDE_OK;
}

// The same, for many plain values in a pool without marks. It copies them in blocks that double in size.
static tide_status fill_plain(tide_world *world, const value_template *t, const tide_entity *entities, size_t count,
                              uint32_t place) {
    td_pool *pool = t->pool;
    uint32_t first = td_chunk_at(&world->state.clusters, place)->rows[t->column] + td_row_offset(place);
    char *values = td_pool_value(pool, first);
    td_value_init(pool->type, values, t->value);
    for (size_t done = 1; done < count; done *= 2)
        memcpy(values + done * pool->size, values, (count - done < done ? count - done : done) * pool->size);
    size_t linked = 0;
    for (; linked < count; linked++) {
        uint32_t *entry = td_sparse_ensure(&world->heap, &pool->index, td_slot(entities[linked]), sizeof *entry);
        if (!entry) break;
        *entry = first + (uint32_t)linked;
    }
    pool->count += linked;
    return linked == count ? TIDE_OK : TIDE_NO_MEMORY;
}

// Takes as many ids as fit in the cluster's next chunk. With no cluster, it takes a page's worth, as dirty entities.
static size_t take_ids(td_state *state, td_cluster *home, uint32_t archetype, tide_entity *entities, size_t count) {
    const td_chunk *chunk = home ? home->chunks.items[home->filling] : NULL;
    size_t room = chunk ? chunk->capacity - chunk->count : TD_PAGE_ROWS;
    if (count > room) count = room;
    for (size_t i = 0; i < count; i++) {
        tide_entity entity = entities[i] = td_entity_take(&state->entities, archetype);
        td_record *record = &state->entities.records.items[td_slot(entity)];
        if (home) {
            record->place = td_cluster_append(home, entity);
        } else {
            td_state_mark_dirty(state, entity, record);
        }
    }
    state->archetypes.all.items[archetype].entity_count += count;
    return count;
}

// New entities go straight to the end of their cluster, which saves moving them later. But only a pack closes holes, so
// once half of the cluster is holes, new entities take loose rows, which are reused without a pack.
static bool takes_newcomers(const td_cluster *home) { return home->hole_count <= home->count / 2; }

// TD_NO_POOL if the pool is not packed.
static uint32_t column_of(const td_cluster *home, const td_pool *pool) {
    uint32_t column = pool->packed ? 0 : TD_NO_POOL;
    while (column != TD_NO_POOL && home->pools[column] != pool) column++;
    return column;
}

// The fast path for one entity of plain values that needs no allocation. Otherwise it returns zero and changes nothing.
static tide_entity spawn_plain(td_state *state, uint32_t archetype, const tide_component *components, size_t count) {
    td_cluster *home = state->archetypes.all.items[archetype].home;
    if (!home || home->count == home->capacity || !takes_newcomers(home)) return 0;
    uint32_t slot = state->entities.free_slot ? state->entities.free_slot : (uint32_t)state->entities.records.count;
    for (size_t i = 0; i < count; i++) {
        const td_pool *pool = state->by_type.items[components[i].type].pool;
        if (!pool->type->plain || !(pool->packed || td_pool_has_loose(pool))) return 0;
        if (!td_sparse_find(&pool->index, slot, sizeof(uint32_t))) return 0;
    }
    const td_chunk *chunk = home->chunks.items[home->filling];
    for (size_t i = 0; i < count; i++) {
        td_pool *pool = state->by_type.items[components[i].type].pool;
        uint32_t row = pool->packed ? chunk->rows[column_of(home, pool)] + chunk->count : td_pool_take_loose(pool);
        td_value_init(pool->type, td_pool_value(pool, row), components[i].value);
        td_pool_link(pool, slot, row, state->clock.tick);
    }
    tide_entity entity = td_entity_take(&state->entities, archetype);
    state->entities.records.items[slot].place = td_cluster_append(home, entity);
    state->archetypes.all.items[archetype].entity_count++;
    return entity;
}

tide_status tide_any_separate(tide_world *world, const tide_component *components, size_t count) {
    td_separator separator = {&world->heap, TIDE_TO_SPAWN, NULL};
    tide_status status = TIDE_OK;
    for (size_t i = 0; i < count && status == TIDE_OK; i++) {
        const tide_type *type = td_registry_get(&world->registry, components[i].type);
        if (type && components[i].value)
            status = td_any_each(type, (void *)components[i].value, td_separate, &separator);
    }
    td_separator_end(&separator);
    return status;
}

// Gives each new entity its own copy of the plain data in its `any` values.
static tide_status separate(td_heap *heap, const value_template *templates, size_t template_count,
                            const tide_entity *entities, size_t count) {
    const value_template *end = templates + template_count;
    while (templates < end && !templates->pool->type->has_any) templates++;
    td_separator separator = {heap, TIDE_TO_SPAWN, NULL};
    tide_status status = TIDE_OK;
    for (size_t i = 0; templates < end && i < count && status == TIDE_OK; i++) {
        for (const value_template *t = templates; t < end && status == TIDE_OK; t++) {
            if (!t->value || !t->pool->type->has_any) continue;
            void *value = td_pool_value(t->pool, td_pool_row(t->pool, td_slot(entities[i])));
            status = td_any_each(t->pool->type, value, td_separate, &separator);
        }
        td_separator_end(&separator);
    }
    return status;
}

static tide_status spawn_all(tide_world *world, uint32_t archetype, value_template *templates, size_t template_count,
                             tide_entity *entities, size_t count) {
    td_state *state = &world->state;
    td_cluster *home = td_state_home(state, archetype);
    if (!home) return TIDE_NO_MEMORY;
    bool direct = takes_newcomers(home);
    TD_TRY(direct ? td_cluster_reserve(&world->heap, &state->clusters, home, home->count + count)
                  : td_state_reserve_dirty(state, count));
    for (size_t i = 0; i < template_count; i++)
        templates[i].column = direct ? column_of(home, templates[i].pool) : TD_NO_POOL;
    tide_status status = TIDE_OK;
    size_t made = 0;
    for (size_t taken = 0; made < count && status == TIDE_OK; made += taken) {
        taken = take_ids(state, direct ? home : NULL, archetype, entities + made, count - made);
        uint32_t place = state->entities.records.items[td_slot(entities[made])].place;
        for (const value_template *t = templates; t < templates + template_count && status == TIDE_OK; t++) {
            bool plain = taken > 1 && t->column != TD_NO_POOL && t->pool->type->plain && !t->pool->tracked;
            status = (plain ? fill_plain : fill)(world, t, entities + made, taken, place);
        }
    }
    if (status == TIDE_OK && count > 1) status = separate(&world->heap, templates, template_count, entities, count);
    if (status == TIDE_OK) return TIDE_OK;
    while (made) td_unspawn(world, entities[--made]);
    td_cluster_trim(&world->heap, &state->clusters, home, 1);
    return status;
}

tide_status tide_spawn_many(tide_world *world, size_t count, const tide_component *components, size_t component_count,
                            tide_entity *out) {
    td_heap *heap = &world->heap;
    uint32_t archetype = 0;
    TD_TRY(td_before_change(world));
    TD_TRY(td_check_components(world, components, component_count, &archetype));
    td_components all = {0};
    if (td_has_requirements(world)) TD_TRY(td_add_required(world, 0, components, component_count, &all));
    if (all.count) {
        tide_status status = tide_spawn_many(world, count, all.items, all.count, out);
        TD_RELEASE(heap, all);
        return status;
    }
    TD_TRY(td_entities_reserve(heap, &world->state.entities, count));

    value_template few_templates[FEW];
    tide_entity few_entities[FEW];
    value_template *templates =
        component_count <= FEW ? few_templates : td_alloc(heap, component_count * sizeof *templates);
    tide_entity *entities = out ? out : count <= FEW ? few_entities : td_alloc(heap, count * sizeof *entities);
    tide_status status = TIDE_NO_MEMORY;
    if (templates && count == 1 && (*entities = spawn_plain(&world->state, archetype, components, component_count))) {
        status = TIDE_OK;
    } else if (templates && entities) {
        for (size_t i = 0; i < component_count; i++)
            templates[i] = (value_template){td_pool_of(&world->state, components[i].type), components[i].value, 0};
        status = spawn_all(world, archetype, templates, component_count, entities, count);
    }
    if (status == TIDE_OK) td_moves_note(&world->moves, entities, count);
    bool monitored = status == TIDE_OK && td_any_monitored(world, archetype);
    for (size_t i = 0; monitored && i < count; i++)
        td_monitors_expect(world, td_crossing_of_all(world, entities[i]), TD_UNBORN);
    if (monitored || (status == TIDE_OK && td_any_observed(world, archetype, TIDE_ON_ADD))) {
        td_spawn_telling_begin(world);
        for (size_t i = 0; i < count; i++) td_notify_spawn(world, entities[i], archetype);
        td_spawn_telling_end(world);
        status = td_take_error(world);
    }
    if (templates != few_templates) td_free(heap, templates, component_count * sizeof *templates);
    if (entities != out && entities != few_entities) td_free(heap, entities, count * sizeof *entities);
    return status;
}

bool tide_alive(const tide_world *world, tide_entity entity) { return td_record_of(&world->state.entities, entity); }

size_t tide_count(const tide_world *world) { return world->state.entities.alive; }

tide_entity tide_entity_next(const tide_world *world, tide_entity entity) {
    const td_entities *entities = &world->state.entities;
    for (uint64_t slot = (uint64_t)td_slot(entity) + 1; slot < entities->records.count; slot++)
        if (entities->records.items[slot].stamp & TD_ALIVE) return td_entity_at(entities, (uint32_t)slot);
    return 0;
}
