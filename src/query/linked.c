#include "query/linked.h"

static bool has_term(const td_filter *filter, const td_state *state, uint32_t slot, uint32_t index) {
    td_term term = filter->terms[index];
    if (term.via) return td_pool_row(td_pool_of(state, term.type), td_slot(td_term_owner(term, state, slot)));
    if (!(filter->linked >> index & 1))
        return td_archetype_has(td_archetype_of(state, &state->entities.records.items[slot]), term.type);
    const td_links *links = td_links_of(state, term.type);
    return links && td_links_any(links, TD_TARGETS, slot);
}

bool td_filter_links_pass(const td_filter *filter, const td_state *state, uint32_t slot) {
    bool wants_any = false, has_any = false;
    for (uint32_t i = 0; i < filter->term_count; i++) {
        tide_access access = filter->terms[i].access;
        if (access == TIDE_ANY_OF) {
            wants_any = true;
            has_any = has_any || has_term(filter, state, slot, i);
        } else if (filter->linked >> i & 1 && access != TIDE_OPTIONAL_READ && access != TIDE_OPTIONAL_WRITE) {
            if (has_term(filter, state, slot, i) == (access == TIDE_WITHOUT)) return false;
        }
    }
    return has_any || !wants_any;
}

// A value comes, goes or moves only when an entity enters or leaves an archetype that has its type, or in a pack.
static uint64_t stamp_of_type(const td_state *state, tide_type_id type) {
    uint64_t stamp = 0;
    for (size_t i = 0; i < state->archetypes.used.count; i++) {
        const td_archetype *archetype = &state->archetypes.all.items[state->archetypes.used.items[i]];
        if (!td_archetype_has(archetype, type)) continue;
        stamp += 2 * archetype->departures + archetype->entity_count;
        if (archetype->cluster) stamp += archetype->cluster->packs;
    }
    return stamp;
}

uint64_t td_filter_links_stamp(const td_filter *filter, const td_state *state) {
    uint64_t stamp = 0;
    for (uint32_t i = 0; i < filter->term_count; i++) {
        td_term term = filter->terms[i];
        const td_links *links = td_links_of(state, term.via ? term.via : term.type);
        if (links) stamp += links->changes;
        if (term.via) stamp += stamp_of_type(state, term.type);
    }
    return stamp;
}

uint64_t td_filter_openings(const td_filter *filter, const td_state *state) {
    uint64_t openings = 0;
    for (uint32_t i = 0; i < filter->term_count; i++) {
        td_term term = filter->terms[i];
        if (!(filter->linked >> i & 1) || term.access == TIDE_OPTIONAL_READ || term.access == TIDE_OPTIONAL_WRITE)
            continue;
        const td_links *links = td_links_of(state, term.via ? term.via : term.type);
        if (!links) continue;
        // Each change makes a link or removes one, so these grow with the removals alone, or the makings alone.
        openings += term.access == TIDE_WITHOUT ? links->changes - links->count : links->changes + links->count;
        // A removal may also put another target first.
        if (term.via && !links->options.exclusive) openings += links->changes;
        if (term.via) openings += stamp_of_type(state, term.type);
    }
    return openings;
}

bool td_filter_shares_values(const td_filter *filter) {
    for (uint32_t i = 0; i < filter->column_count; i++)
        for (uint32_t k = 0; filter->terms[i].via && k < filter->column_count; k++)
            if (filter->terms[k].type == filter->terms[i].type && td_term_writes(filter->terms[k])) return true;
    return false;
}
