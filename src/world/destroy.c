// Destroying an entity and its subtree. It allocates nothing and does not recurse.
#include "world/dormant.h"
#include "world/observers.h"
#include "world/structure.h"

static inline void erase(tide_world *world, tide_entity entity, const td_record *record) {
    td_state *state = &world->state;
    td_archetype *archetype = td_archetype_of(state, record);
    for (uint32_t i = 0; i < archetype->type_count; i++) {
        if (TD_UNLIKELY(world->dormant)) td_dormant_forget(world, archetype->types[i], entity);
        td_pool_erase(state->stores.items[archetype->types[i]].pool, td_slot(entity));
    }
    archetype->entity_count--;
    if (record->stamp & TD_EXTRA) td_state_drop_extras(state, td_slot(entity));
    if (record->place) {
        td_place_vacate(&state->clusters, record->place);
        td_loops_interrupt(world);
    }
    td_entity_release(&state->entities, entity);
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
        if (record) erase(world, entity, record);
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
