// The state's table of relations, and the room that destroying through them needs. See state.h.
#include "storage/state.h"

// The tree is always first.
void td_state_sort_relations(td_state *state) {
    td_links **all = state->relations.items;
    for (size_t i = 2; i < state->relations.count; i++) {
        td_links *moved = all[i];
        size_t at = i;
        for (; at > 1 && strcmp(td_links_name(all[at - 1]), td_links_name(moved)) > 0; at--) all[at] = all[at - 1];
        all[at] = moved;
    }
}

tide_status td_state_add_relation(td_state *state, td_links *links) {
    if (!links) return TIDE_NO_MEMORY;
    td_type_data *data = td_state_type_data(state, links->id);
    if (!data || !TD_PUSH(state->heap, state->relations, links)) {
        td_links_free(state->heap, links);
        return TIDE_NO_MEMORY;
    }
    TD_ASSERT(!data->links);
    data->links = links;
    td_state_sort_relations(state);
    return TIDE_OK;
}

td_links *td_state_links(td_state *state, const tide_type *type) {
    if (!td_links_of(state, type->id))
        (void)td_state_add_relation(state, td_links_new(state->heap, type, td_link_options_of(type)));
    return td_links_of(state, type->id);
}

void td_state_remove_relation(td_state *state, tide_type_id relation) {
    td_links *links = td_links_of(state, relation);
    size_t kept = 0;
    if (!links) return;
    for (size_t i = 0; i < state->relations.count; i++)
        if (state->relations.items[i] != links) state->relations.items[kept++] = state->relations.items[i];
    state->relations.count = kept;
    state->by_type.items[relation].links = NULL;
    td_links_free(state->heap, links);
}

tide_status td_state_trace_links(td_state *state, const tide_type *relation) {
    if (td_type_data_of(state, relation->id).trace) return TIDE_OK;
    const td_links *links = td_state_links(state, relation);
    td_trace *trace = links ? td_state_trace(state, relation->id) : NULL;
    if (!trace) return TIDE_NO_MEMORY;
    for (uint32_t slot = 1; links->count && slot < state->entities.records.count; slot++) {
        if (!td_links_any(links, TD_TARGETS, slot)) continue;
        if (td_trace_reserve(state->heap, trace, slot) != TIDE_OK) {
            td_trace_free(state->heap, trace);
            state->by_type.items[relation->id].trace = NULL;
            return TIDE_NO_MEMORY;
        }
        td_trace_note(trace, td_entity_at(&state->entities, slot), state->clock.tick);
    }
    return TIDE_OK;
}

tide_status td_state_reserve_doomed(td_state *state, size_t more) {
    for (size_t i = 0; i < state->relations.count; i++)
        if (state->relations.items[i]->options.cascade) more += state->relations.items[i]->count;
    state->cascade_room = 0;
    if (!TD_RESERVE(state->heap, state->doomed, state->doomed.count + more)) return TIDE_NO_MEMORY;
    state->cascade_room = state->doomed.capacity - state->doomed.count - more;
    return TIDE_OK;
}

void td_state_drop_links(td_state *state, uint32_t slot) {
    for (size_t i = 0; i < state->relations.count; i++) {
        td_links *links = state->relations.items[i];
        for (td_side side = TD_TARGETS; links->count && side <= TD_SOURCES; side++)
            for (uint32_t used; (used = td_link_list_of(links, side, slot).used);)
                td_links_erase(links, side, slot, used - 1);
    }
}
