// Entities' names and their places in the tree.
#include "world/world.h"

#include <inttypes.h>

tide_status tide_set_name(tide_world *world, tide_entity entity, const char *name) {
    TD_TRY(td_before_change(world));
    td_record *record = td_require_entity(world, entity);
    if (!record) return td_fail(&world->heap, TIDE_INVALID, "cannot set a name: %s", tide_error(world));
    if (!name) {
        td_name_clear(&world->heap, &world->state.names, td_slot(entity));
        return TIDE_OK;
    }
    record->stamp |= TD_EXTRA;
    return td_name_set(&world->heap, &world->state.names, td_slot(entity), name);
}

const char *tide_name(const tide_world *world, tide_entity entity) {
    const td_name *name = tide_alive(world, entity) ? td_name_of(&world->state.names, td_slot(entity)) : NULL;
    return name ? name->text : NULL;
}

// Slot zero gives the entity zero.
static tide_entity entity_at(const tide_world *world, uint32_t slot) {
    return td_entity_at(&world->state.entities, slot);
}

tide_entity tide_find(const tide_world *world, const char *name) {
    return name ? entity_at(world, td_name_find(&world->state.names, name)) : 0;
}

tide_status tide_set_parent(tide_world *world, tide_entity entity, tide_entity parent) {
    td_tree *tree = &world->state.tree;
    TD_TRY(td_before_change(world));
    td_record *record = td_require_entity(world, entity);
    td_record *above = record && parent ? td_require_entity(world, parent) : record;
    if (!above) return td_fail(&world->heap, TIDE_INVALID, "cannot set a parent: %s", tide_error(world));
    if (!parent) {
        td_tree_detach(tree, td_slot(entity));
        return TIDE_OK;
    }
    if (td_tree_contains(tree, td_slot(entity), td_slot(parent)))
        return td_fail(&world->heap, TIDE_INVALID,
                       "entity %" PRIu64 " cannot be the parent of entity %" PRIu64 ": that would make a cycle", parent,
                       entity);
    record->stamp |= TD_EXTRA;
    above->stamp |= TD_EXTRA;
    return td_tree_attach(&world->heap, tree, td_slot(entity), td_slot(parent));
}

static td_node node_of(const tide_world *world, tide_entity entity) {
    return tide_alive(world, entity) ? td_tree_node(&world->state.tree, td_slot(entity)) : (td_node){0};
}

tide_entity tide_parent(const tide_world *world, tide_entity entity) {
    return entity_at(world, node_of(world, entity).parent);
}

tide_entity tide_first_child(const tide_world *world, tide_entity entity) {
    return entity_at(world, node_of(world, entity).first);
}

tide_entity tide_next_sibling(const tide_world *world, tide_entity entity) {
    return entity_at(world, node_of(world, entity).next);
}
