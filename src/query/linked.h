// The terms of a filter that depend on links: a relation in `with`, `without` or `any`, and a column that is reached
// `via` one. No archetype can answer them, so they are tested for each entity, and the query's loops use a roster.
#ifndef TIDE_QUERY_LINKED_H
#define TIDE_QUERY_LINKED_H

#include "query/filter.h"

// Tests them for an entity whose archetype the filter accepts.
bool td_filter_links_pass(const td_filter *filter, const td_state *state, uint32_t slot);

// Whether a live entity matches, apart from the change filters.
static inline bool td_filter_matches(const td_filter *filter, const td_state *state, const td_record *record,
                                     uint32_t slot) {
    return td_filter_accepts(filter, td_archetype_of(state, record)) &&
           (!filter->linked || td_filter_links_pass(filter, state, slot));
}

// The entity whose value a column gives for a live entity: itself, or its first target, or zero if it has none.
static inline tide_entity td_term_owner(td_term term, const td_state *state, tide_entity entity) {
    if (!term.via) return entity;
    const td_links *links = td_links_of(state, term.via);
    return links ? td_links_first(links, TD_TARGETS, td_slot(entity)) : 0;
}

static inline bool td_filter_has_via(const td_filter *filter) {
    for (uint32_t i = 0; filter->linked && i < filter->column_count; i++)
        if (filter->terms[i].via) return true;
    return false;
}

// A number that grows whenever the outcome of such a term may change, or a value that it leads to may move.
uint64_t td_filter_links_stamp(const td_filter *filter, const td_state *state);

// A number that grows whenever such a term may come to pass for an entity that it refused.
uint64_t td_filter_openings(const td_filter *filter, const td_state *state);

// Whether a `via` column may be a value that the loop also writes for another entity, so that the order matters.
bool td_filter_shares_values(const td_filter *filter);

#endif
