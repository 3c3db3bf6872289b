// The operations that every structural change is made of. None of them calls observers.
#ifndef TIDE_WORLD_STRUCTURE_H
#define TIDE_WORLD_STRUCTURE_H

#include "world/query.h"

tide_status td_make_pool(tide_world *world, tide_type_id type, td_pool **pool);

// Checks that the type is a component.
static inline tide_status td_find_pool(tide_world *world, tide_type_id type, td_pool **pool) {
    *pool = type >= TIDE_FIRST_TYPE ? td_pool_of(&world->state, type) : NULL;
    return *pool ? TIDE_OK : td_make_pool(world, type, pool);
}

// Checks a list of components, and gives the archetype of exactly their types.
tide_status td_check_components(tide_world *world, const tide_component *components, size_t count, uint32_t *archetype);

// Moves an entity to another archetype. `packed` says that a packed type came or went, and the caller has then reserved
// room for one more dirty entity.
static inline void td_retype(tide_world *world, tide_entity entity, td_record *record, uint32_t archetype,
                             bool packed) {
    td_state *state = &world->state;
    td_archetype *from = td_archetype_of(state, record), *to = &state->archetypes.all.items[archetype];
    bool dirties = packed && !(record->stamp & TD_DIRTY);
    record->archetype = archetype;
    td_archetype_leave(from);
    to->entity_count++;
    if (dirties) td_state_mark_dirty(state, entity, record);
    td_moves_note_retype(&world->moves, entity);
    td_loops_interrupt(world, dirties);
    to->newcomer = entity;
    to->newcomer_at = world->counters.structure;
}

// Adds a component that the entity lacks.
tide_status td_add(tide_world *world, tide_entity entity, td_record *record, td_pool *pool, const void *value);

// Spawns an entity without components.
tide_status td_spawn_empty(tide_world *world, tide_entity *entity);

// Undoes the spawn of the newest entity, with all it has been given since.
void td_unspawn(tide_world *world, tide_entity entity);

#endif
