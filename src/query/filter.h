// Which entities a query matches, with caches of the clusters and archetypes that do.
#ifndef TIDE_QUERY_FILTER_H
#define TIDE_QUERY_FILTER_H

#include "storage/state.h"

#include <tide/query.h>

enum { TD_NO_POOL = INT32_MAX };

typedef struct td_term {
    tide_type_id type;
    tide_access access;
} td_term;

typedef struct td_match {
    td_cluster *cluster;
    uint32_t pools; // where its entries in td_filter.pools begin
} td_match;

typedef struct td_filter {
    td_term terms[TIDE_MAX_TERMS]; // the columns first
    uint32_t term_count, column_count;
    bool watches; // it has `changed` or `added` terms
    bool writes;
    bool parents_first, peek;
    uint64_t marks; // a bit for each column whose visited rows are marked as changed

    bool ready;                 // its types are packed, and tracked if watched
    TD_ARRAY(td_match) matches; // by rank
    TD_ARRAY(uint32_t) pools;   // for each match and term, an index into the cluster's pools, or TD_NO_POOL
    TD_ARRAY(uint32_t) archetypes;
    size_t clusters_seen, archetypes_seen;
    uint64_t removals_seen;
    size_t dead_count; // at the start of the dirty list, when it last looked
    tide_entity last_dead;
} td_filter;

static inline bool td_term_writes(td_term term) {
    return term.access == TIDE_WRITE || term.access == TIDE_OPTIONAL_WRITE;
}
static inline bool td_term_watches(td_term term) { return term.access == TIDE_CHANGED || term.access == TIDE_ADDED; }

tide_status td_filter_init(td_filter *filter, const td_registry *registry, const tide_query_desc *desc);

// Drops the caches, as it must before it meets another state.
void td_filter_reset(td_heap *heap, td_filter *filter);

bool td_filter_accepts(const td_filter *filter, const td_archetype *archetype);

// Whether the watched types of an entity that it accepts have all changed after the tick `since`.
bool td_filter_changed(const td_filter *filter, const td_state *state, uint32_t slot, uint64_t since);

// Whether td_filter_prepare would change the state.
bool td_filter_is_new(const td_filter *filter, const td_state *state);

// Makes its types packed, and the watched ones tracked.
tide_status td_filter_prepare(td_filter *filter, td_state *state, const td_registry *registry);

// Brings `matches` up to date.
tide_status td_filter_match(td_filter *filter, const td_state *state);

// How many entities it accepts.
tide_status td_filter_count(td_filter *filter, const td_state *state, size_t *count);

#endif
