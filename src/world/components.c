// Adding, replacing, removing and reading one entity's components.
#include "private/direct.h"
#include "world/dormant.h"
#include "world/monitors.h"
#include "world/old_values.h"
#include "world/requirements.h"
#include "world/structure.h"

tide_status td_make_pool(tide_world *world, tide_type_id type, td_pool **pool) {
    const tide_type *found = td_require_struct(world, type, "component");
    if (!found) return TIDE_INVALID;
    *pool = td_state_pool(&world->state, found);
    return *pool ? TIDE_OK : TIDE_NO_MEMORY;
}

tide_status td_check_components(tide_world *world, const tide_component *components, size_t count,
                                uint32_t *archetype) {
    td_archetypes *index = &world->state.archetypes;
    if (count && !components) return td_fail(&world->heap, TIDE_INVALID, "%zu components were given as NULL", count);
    *archetype = 0;
    for (size_t i = 0; i < count; i++) {
        td_pool *pool = NULL;
        TD_TRY(td_find_pool(world, components[i].type, &pool));
        if (td_archetype_has(&index->all.items[*archetype], components[i].type))
            return td_fail(&world->heap, TIDE_INVALID, "%s is given twice", pool->type->name);
        TD_TRY(td_archetype_toggle(&world->heap, index, archetype, components[i].type));
    }
    return TIDE_OK;
}

tide_status td_add(tide_world *world, tide_entity entity, td_record *record, td_pool *pool, const void *value) {
    td_state *state = &world->state;
    uint32_t archetype = record->archetype;
    TD_TRY(td_archetype_toggle(&world->heap, &state->archetypes, &archetype, pool->type->id));
    TD_TRY(td_pool_reserve(&world->heap, pool, td_slot(entity), true));
    if (pool->packed) TD_TRY(td_state_reserve_dirty(state, 1));
    TD_TRY(td_value_init(pool->type, td_pool_value(pool, td_pool_next_loose(pool)), value));
    td_pool_link(pool, td_slot(entity), td_pool_take_loose(pool), state->clock.tick);
    td_retype(world, entity, record, archetype, pool->packed);
    return TIDE_OK;
}

// Whether changing a pool's values only takes copying bytes: they own no memory, and nothing observes or tracks them.
static inline bool is_quiet(const tide_world *world, const td_pool *pool) {
    return pool && pool->type->plain && !world->read_only && !world->backup_due && !pool->tracked &&
           !td_watched(world, pool->type->id);
}

// The cached edge for adding or removing the type. NULL if the change would have to allocate.
static inline const td_edge *free_edge(const td_state *state, const td_archetype *from, tide_type_id type) {
    return state->dirty.count < state->dirty.capacity ? td_archetype_edge(from, type) : NULL;
}

static TD_NOINLINE tide_status set_slowly(tide_world *world, tide_entity entity, tide_type_id type, const void *value) {
    return tide_set_many(world, entity, &(tide_component){type, value}, 1);
}

// The usual case is written out with no calls, which halves its cost. It reads all that it needs before it writes. When
// adding, it does not read the pool's index, since that would probably miss the cache.
tide_status tide_set_id(tide_world *world, tide_entity entity, tide_type_id type, const void *value) {
    td_state *state = &world->state;
    td_pool *pool = td_pool_of(state, type);
    td_record *record = td_record_of(&state->entities, entity);
    if (!record || (record->stamp & TD_DYING) || type < TIDE_FIRST_TYPE || !is_quiet(world, pool))
        return set_slowly(world, entity, type, value);
    uint32_t *entry = td_sparse_find(&pool->index, td_slot(entity), sizeof *entry);
    const td_archetype *archetype = td_archetype_of(state, record);
    size_t size = pool->size;
    void *to = NULL;
    if (td_archetype_has(archetype, type)) {
        to = td_pool_value(pool, *entry);
        td_moves_note_write(&world->moves, type, entity);
    } else {
        const td_edge *edge = free_edge(state, archetype, type);
        if (!entry || !edge || !td_pool_has_loose(pool) || pool->type->attributes.required_count)
            return set_slowly(world, entity, type, value);
        uint32_t row = td_pool_take_loose(pool), after = edge->to;
        to = td_pool_value(pool, row);
        pool->count++;
        *entry = row;
        td_retype(world, entity, record, after, pool->packed);
    }
    td_copy_small(to, value ? value : td_type_default(pool->type), size);
    return TIDE_OK;
}

// All the values are built in free loose rows before any is committed, since one may fail or be a copy of another.
static tide_status build(tide_world *world, uint32_t slot, const tide_component *components, size_t count) {
    for (size_t i = 0; i < count; i++)
        TD_TRY(td_pool_reserve(&world->heap, td_pool_of(&world->state, components[i].type), slot, true));
    for (size_t i = 0; i < count; i++) {
        td_pool *pool = td_pool_of(&world->state, components[i].type);
        tide_status status =
            td_value_init(pool->type, td_pool_value(pool, td_pool_next_loose(pool)), components[i].value);
        if (status == TIDE_OK) continue;
        while (i--) {
            pool = td_pool_of(&world->state, components[i].type);
            tide_value_destroy(pool->type, td_pool_value(pool, td_pool_next_loose(pool)));
        }
        return status;
    }
    return TIDE_OK;
}

// Returns whether a packed type was added.
static bool commit_value(td_state *state, uint32_t slot, tide_type_id type) {
    td_pool *pool = td_pool_of(state, type);
    uint32_t row = td_pool_row(pool, slot);
    if (!row) {
        td_pool_link(pool, slot, td_pool_take_loose(pool), state->clock.tick);
        return pool->packed;
    }
    tide_value_destroy(pool->type, td_pool_value(pool, row));
    tide_value_move(pool->type, td_pool_value(pool, row), td_pool_value(pool, td_pool_next_loose(pool)));
    td_pool_touch(pool, row, state->clock.tick);
    return false;
}

static tide_status set_components(tide_world *world, tide_entity entity, const tide_component *components,
                                  size_t count) {
    td_state *state = &world->state;
    uint32_t given = 0;
    TD_TRY(td_before_change(world));
    TD_TRY(td_check_components(world, components, count, &given));
    td_record *record = td_require_entity(world, entity);
    if (!record) {
        if (!count) return TIDE_INVALID;
        return td_fail(&world->heap, TIDE_INVALID, "cannot set %s: %s",
                       td_pool_of(state, components[0].type)->type->name, tide_error(world));
    }
    td_components all = {0};
    if (td_has_requirements(world)) TD_TRY(td_add_required(world, record->archetype, components, count, &all));
    if (all.count) {
        tide_status status = tide_set_many(world, entity, all.items, all.count);
        TD_RELEASE(&world->heap, all);
        return status;
    }
    uint32_t before = record->archetype, after = before;
    for (size_t i = 0; i < count; i++)
        if (!td_archetype_has(td_archetype_of(state, record), components[i].type))
            TD_TRY(td_archetype_toggle(&world->heap, &state->archetypes, &after, components[i].type));
    TD_TRY(td_state_reserve_dirty(state, 1));
    TD_TRY(build(world, td_slot(entity), components, count));

    bool packed = false;
    for (size_t i = 0; i < count; i++) packed |= commit_value(state, td_slot(entity), components[i].type);
    td_retype(world, entity, record, after, packed);
    if (!td_any_observed(world, given, TIDE_ON_ADD) && !td_any_observed(world, given, TIDE_ON_REPLACE) &&
        !(td_has_monitors(world) && td_any_observed(world, given, TIDE_ON_ENTER)))
        return TIDE_OK;
    td_notify_set(world, entity, components, count, before);
    return td_take_error(world);
}

tide_status tide_set_many(tide_world *world, tide_entity entity, const tide_component *components, size_t count) {
    if (!world->observers.all.count) return set_components(world, entity, components, count);
    return td_set_keeping_old(world, entity, components, count, set_components);
}

static tide_status reserve_removal(tide_world *world, tide_entity entity, const td_pool *pool, uint32_t *archetype) {
    td_trace *trace = td_type_data_of(&world->state, pool->type->id).trace;
    if (trace) TD_TRY(td_trace_reserve(&world->heap, trace, td_slot(entity)));
    TD_TRY(td_archetype_toggle(&world->heap, &world->state.archetypes, archetype, pool->type->id));
    return td_state_reserve_dirty(&world->state, 1);
}

static tide_status erase(tide_world *world, tide_entity entity, td_record *record, td_pool *pool) {
    uint32_t archetype = record->archetype;
    TD_TRY(reserve_removal(world, entity, pool, &archetype));
    if (world->dormant) td_dormant_forget(world, pool->type->id, entity);
    if (world->state.timers.agenda.count) td_timers_cancel_removal(&world->state, td_slot(entity), pool->type->id);
    td_pool_erase(pool, td_slot(entity));
    td_note_lapse(world, (td_lapse){entity, 0, pool->type->id});
    td_trace *trace = td_type_data_of(&world->state, pool->type->id).trace;
    if (trace) td_trace_note(trace, entity, world->state.clock.tick);
    td_retype(world, entity, record, archetype, pool->packed);
    return TIDE_OK;
}

static TD_NOINLINE tide_status remove_slowly(tide_world *world, tide_entity entity, tide_type_id type) {
    if (!td_require_struct(world, type, "component")) return TIDE_INVALID;
    if (!tide_has_id(world, entity, type) || td_removing(world, entity, type)) return TIDE_ABSENT;
    TD_TRY(td_before_change(world));
    td_pool *pool = td_pool_of(&world->state, type);
    td_record *record = td_record_of(&world->state.entities, entity);
    if (!td_observed(world, type, TIDE_ON_REMOVE) && !td_observed(world, type, TIDE_ON_ENTER))
        return erase(world, entity, record, pool);

    // Observers should not hear of a removal that then fails for want of memory.
    uint32_t archetype = record->archetype;
    TD_TRY(reserve_removal(world, entity, pool, &archetype));
    td_notify_remove(world, entity, type);
    record = td_record_of(&world->state.entities, entity);
    archetype = record ? record->archetype : 0;
    tide_status status = tide_has_id(world, entity, type) ? erase(world, entity, record, pool) : TIDE_OK;
    if (td_has_monitors(world)) {
        td_crossing crossing = {entity, type, .archetype = 0};
        td_monitors_expect(world, crossing, archetype);
        td_notify_monitors(world, crossing);
    }
    tide_status reported = td_take_error(world);
    return status == TIDE_OK ? reported : status;
}

tide_status tide_remove_id(tide_world *world, tide_entity entity, tide_type_id type) {
    td_pool *pool = td_pool_of(&world->state, type);
    td_record *record = td_record_of(&world->state.entities, entity);
    if (!record || type < TIDE_FIRST_TYPE || !is_quiet(world, pool) || world->dormant)
        return remove_slowly(world, entity, type);
    const td_archetype *archetype = td_archetype_of(&world->state, record);
    if (!td_archetype_has(archetype, type)) return TIDE_ABSENT;
    const td_edge *edge = free_edge(&world->state, archetype, type);
    if (!edge || (record->stamp & TD_EXTRA && world->state.timers.agenda.count))
        return remove_slowly(world, entity, type);
    uint32_t after = edge->to;
    td_pool_unlink(pool, td_slot(entity), !(record->stamp & TD_DIRTY));
    td_retype(world, entity, record, after, pool->packed);
    return TIDE_OK;
}

tide_status tide_set_and_remove(tide_world *world, tide_entity entity, const tide_component *components, size_t count,
                                const tide_type_id *removed, size_t removed_count) {
    if (!removed_count) return tide_set_many(world, entity, components, count);
    TD_TRY(td_require_writable(world));
    td_parting parting = {world->observers.parting, entity, removed, removed_count};
    world->observers.parting = &parting;
    world->errors.held++;
    tide_deferred_hold(world);
    tide_status status = tide_set_many(world, entity, components, count);
    for (size_t i = 0; i < removed_count && status == TIDE_OK; i++) {
        status = tide_remove_id(world, entity, removed[i]);
        if (status == TIDE_ABSENT) status = TIDE_OK;
    }
    world->observers.parting = parting.outer;
    // An entity that has kept one of the types, or has got it back, may be owed an enter.
    for (size_t i = 0; td_has_monitors(world) && i < removed_count; i++)
        if (tide_has_id(world, entity, removed[i]))
            td_notify_monitors(world, (td_crossing){entity, removed[i], .archetype = 0});
    world->errors.held--;
    return tide_deferred_release(world, status == TIDE_OK ? td_take_error(world) : td_take_error_after(world, status));
}

bool tide_has_id(const tide_world *world, tide_entity entity, tide_type_id type) {
    const td_record *record = td_record_of(&world->state.entities, entity);
    return record && td_archetype_has(td_archetype_of(&world->state, record), type);
}

// Zero if there is none.
static inline uint32_t row_of(const tide_world *world, tide_entity entity, const td_pool *pool) {
    return pool && td_record_of(&world->state.entities, entity) ? td_pool_row(pool, td_slot(entity)) : 0;
}

const void *tide_get_id(const tide_world *world, tide_entity entity, tide_type_id type) {
    const td_pool *pool = td_pool_of(&world->state, type);
    uint32_t row = row_of(world, entity, pool);
    return row ? td_pool_value(pool, row) : NULL;
}

static inline void *edit_component(tide_world *world, tide_entity entity, tide_type_id type) {
    td_pool *pool = td_pool_of(&world->state, type);
    uint32_t row = row_of(world, entity, pool);
    if (!row || td_before_change(world) != TIDE_OK) return NULL;
    td_pool_touch(pool, row, world->state.clock.tick);
    td_moves_note_write(&world->moves, type, entity);
    return td_pool_value(pool, row);
}

void *tide_edit_now(tide_world *world, tide_entity entity, tide_type_id type) {
    return edit_component(world, entity, type);
}

bool tide_replaces_unheard(const tide_world *world, tide_entity entity, tide_type_id type) {
    return !world->read_only && !td_observed(world, type, TIDE_ON_REPLACE) &&
           !(td_record_of(&world->state.entities, entity)->stamp & TD_DYING);
}

void *tide_edit_id(tide_world *world, tide_entity entity, tide_type_id type) {
    uint64_t before = world->moves.written;
    void *value = edit_component(world, entity, type);
    if (value) td_moves_note_loan(&world->moves, before);
    return value;
}

const tide_type_id *tide_inspect(const tide_world *world, tide_entity entity, size_t *count) {
    const td_record *record = td_record_of(&world->state.entities, entity);
    const td_archetype *archetype = &world->state.archetypes.all.items[record ? record->archetype : 0];
    bool hidden = td_archetype_has(archetype, TD_HIDDEN); // and that is the lowest id
    if (count) *count = archetype->type_count - hidden;
    return archetype->types + hidden;
}
