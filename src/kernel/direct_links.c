// What compiled code must know of a world's links.
#include "world/monitors.h"

// A new parent may hide or show a subtree, which concerns every monitor.
bool tide_relinking_observed(const tide_world *world, tide_type_id relation) {
    return td_watched(world, relation) || (relation == TIDE_CHILD_OF && td_has_monitors(world));
}

// What a cascade reaches is not searched, and may have observers.
bool tide_links_observed(const tide_world *world, tide_entity entity) {
    const td_record *record = td_record_of(&world->state.entities, entity);
    for (size_t i = 0; record && record->stamp & TD_EXTRA && i < world->state.relations.count; i++) {
        const td_links *links = world->state.relations.items[i];
        bool observed = tide_relinking_observed(world, links->id);
        if ((observed || links->options.cascade) && td_links_any(links, TD_SOURCES, td_slot(entity))) return true;
        if (observed && td_links_any(links, TD_TARGETS, td_slot(entity))) return true;
    }
    return false;
}

tide_entity tide_link_after(const tide_world *world, tide_entity entity, tide_type_id relation, bool of_sources,
                            tide_entity previous) {
    const td_links *links = td_links_of(&world->state, relation);
    if (!links || !td_record_of(&world->state.entities, entity)) return 0;
    td_side side = of_sources ? td_far_side(links, TD_TARGETS) : TD_TARGETS;
    if (!previous) return td_links_first(links, side, td_slot(entity));
    uint32_t at = side == TD_SOURCES ? td_links_find(links, previous, entity) : td_links_find(links, entity, previous);
    if (at == TD_NO_CELL) return 0;
    if (side == TD_SOURCES) at = td_link_list_of(links, TD_TARGETS, td_slot(previous)).cells[at].twin;
    td_link_list list = td_link_list_of(links, side, td_slot(entity));
    at = td_link_skip(list, at + 1);
    return at < list.used ? list.others[at] : 0;
}
