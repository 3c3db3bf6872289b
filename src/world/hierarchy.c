// Entities' names and their places in the tree. links.c changes the tree.
#include "world/world.h"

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

tide_entity tide_parent(const tide_world *world, tide_entity entity) {
    return tide_alive(world, entity) ? td_tree_parent(world->state.tree, td_slot(entity)) : 0;
}

tide_entity tide_first_child(const tide_world *world, tide_entity entity) {
    return tide_alive(world, entity) ? td_links_first(world->state.tree, TD_SOURCES, td_slot(entity)) : 0;
}

tide_entity tide_next_sibling(const tide_world *world, tide_entity entity) {
    return tide_alive(world, entity) ? td_tree_next_sibling(world->state.tree, td_slot(entity)) : 0;
}
