// Destroying an entity and its subtree. It cannot fail for want of memory, and does not recurse.
#include "world/dormant.h"
#include "world/observers.h"
#include "world/structure.h"

static TD_NOINLINE void erase_value(tide_world *world, tide_entity entity, td_pool *pool) {
    if (world->dormant) td_dormant_forget(world, pool->type->id, entity);
    td_pool_erase(pool, td_slot(entity));
}

static inline void erase(tide_world *world, tide_entity entity, const td_record *record) {
    td_state *state = &world->state;
    td_archetype *archetype = td_archetype_of(state, record);
    uint32_t place = record->place;
    bool clean = !(record->stamp & TD_DIRTY);
    td_archetype_leave(archetype);
    if (place) td_place_vacate(&state->clusters, place);
    td_moves_note_retype(&world->moves, entity);
    td_loops_interrupt(world, place != 0);
    td_entity_release(&state->entities, entity);
    for (const tide_type_id *type = archetype->types, *end = type + archetype->type_count; type < end; type++) {
        td_pool *pool = state->by_type.items[*type].pool;
        if (TD_UNLIKELY(!pool->type->plain || world->dormant)) {
            erase_value(world, entity, pool);
        } else {
            td_pool_unlink(pool, td_slot(entity), clean);
        }
    }
}

// The whole subtree is marked first, which stops observers from changing its shape. One of them may still destroy an
// ancestor, and all of the subtree with it.
static TD_NOINLINE tide_status destroy_subtree(tide_world *world, tide_entity root) {
    td_entities *entities = &world->state.entities;
    const td_tree *tree = &world->state.tree;
    for (uint32_t slot = td_slot(root); slot; slot = td_tree_next(tree, td_slot(root), slot))
        entities->records.items[slot].stamp |= TD_DYING;
    for (uint32_t slot = td_slot(root); td_record_of(entities, root);) {
        while (td_tree_node(tree, slot).first) slot = td_tree_node(tree, slot).first;
        tide_entity entity = td_entity_at(entities, slot);
        if (td_any_observed(world, entities->records.items[slot].archetype, TIDE_ON_REMOVE))
            td_notify_remove(world, entity, 0);
        const td_record *record = td_record_of(entities, entity);
        slot = td_tree_node(tree, slot).parent;
        if (!record) continue;
        td_state_drop_extras(&world->state, td_slot(entity));
        erase(world, entity, record);
    }
    return td_take_error(world);
}

tide_status tide_destroy(tide_world *world, tide_entity entity) {
    const td_record *record = td_record_of(&world->state.entities, entity);
    if (!record || (record->stamp & TD_DYING)) return TIDE_ABSENT;
    TD_TRY(td_before_change(world));
    if ((record->stamp & TD_EXTRA) || world->observers.all.count) return destroy_subtree(world, entity);
    erase(world, entity, record);
    return TIDE_OK;
}
