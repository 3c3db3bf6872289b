// A *filter* is a query's terms, with caches of the clusters and archetypes that match them. A term *watches* its type
// if it is `changed`, `added` or `changed_any`.
//
// A term that depends only on which types an entity has is tested once for each cluster, in `may_accept` (filter.c).
// One that depends on values or links must also be tested for each entity, as in td_filter_changed and linked.h.
// docs/architecture.md has the steps for adding a kind of term, under "A query filter".
#ifndef TIDE_QUERY_FILTER_H
#define TIDE_QUERY_FILTER_H

#include "storage/state.h"

#include <tide/query.h>

enum { TD_NO_POOL = INT32_MAX };

typedef struct td_term {
    tide_type_id type;
    tide_access access;
    tide_type_id via;
} td_term;

// Where a term's values are in one cluster. A loop over many small clusters then follows no pointers to find them.
typedef struct td_source_column {
    char *first;    // the first chunk's values, once located; NULL with TD_NO_POOL
    uint32_t index; // into the cluster's pools, or TD_NO_POOL
} td_source_column;

// A cluster whose packed types the filter accepts.
typedef struct td_match {
    uint64_t rank;
    td_cluster *cluster;
    td_chunk *first;  // NULL until the cluster has been seen to have a chunk
    uint32_t sources; // where its entries in td_filter.sources begin
} td_match;

typedef struct td_filter {
    td_term terms[TIDE_MAX_TERMS]; // the columns first, then the watched types, then the rest
    uint8_t given[TIDE_MAX_TERMS]; // indices into `terms`: the columns, then the rest as they were given
    uint32_t term_count, column_count, watch_end;
    bool watches;           // it has such terms
    uint32_t changed_any;   // a bit for each term of that kind
    bool disabled;          // it accepts hidden entities too
    struct td_order *order; // NULL unless it is sorted; see order.h
    bool writes;
    bool parents_first;
    bool gathers;    // its callback has asked for scattered rows
    uint64_t marks;  // a bit for each column whose visited rows are marked as changed
    uint32_t linked; // a bit for each term that names a relation or has `via`; see linked.h

    // The caches below are valid for one state, and for one version of its clusters.
    bool ready; // its types have pools, which are tracked if it watches them
    uint64_t version;
    uint32_t unpacked;                  // a bit for each term that no cluster can answer, as its type is not packed
    TD_ARRAY(td_match) matches;         // by rank
    TD_ARRAY(td_source_column) sources; // for each match, one for each term below `watch_end`
    TD_ARRAY(uint32_t) archetypes;
    size_t clusters_seen, archetypes_seen;
    size_t dead_count; // how many dead ids began the dirty list at the last search; see add_dirty
    tide_entity last_dead;
    TD_ARRAY(uint32_t) traced; // while it lists its entities, the places of those that a trace lets pass, ascending
    struct td_roster *roster;  // the last roster made for this filter
} td_filter;

static inline bool td_term_writes(td_term term) {
    return term.access == TIDE_WRITE || term.access == TIDE_OPTIONAL_WRITE;
}
static inline bool td_term_watches(td_term term) { return term.access >= TIDE_CHANGED; }

tide_status td_filter_init(td_filter *filter, const td_registry *registry, const tide_query_desc *desc);

void td_filter_finish(td_heap *heap, td_filter *filter);

// Adds a TIDE_WITH term to a new filter, unless it requires that type already. Gives the type's id.
tide_status td_filter_require(td_filter *filter, const td_registry *registry, const tide_term *term,
                              tide_type_id *type);

// The field of a struct whose name is these bytes of a dotted path, or NULL.
const tide_field *td_field_on_path(const tide_type *type, const char *name, size_t length);

// Frees the caches. Call it before using the filter with another state.
void td_filter_reset(td_heap *heap, td_filter *filter);

// Whether an entity of the archetype may match. It does, unless the filter has `linked` terms.
bool td_filter_accepts(const td_filter *filter, const td_archetype *archetype);

// Whether an accepted entity passes the change filters, for changes after the tick `since`. A query's first run, with
// `since` zero, sees no removals, since they are recorded only once some query has asked for them.
bool td_filter_changed(const td_filter *filter, const td_state *state, uint32_t slot, uint64_t since);

static inline bool td_filter_is_ready(const td_filter *filter, const td_state *state) {
    return filter->ready && filter->version == state->clusters.version;
}

// Whether td_filter_prepare would start to keep marks for a type.
bool td_filter_starts_tracking(const td_filter *filter, const td_state *state);

// Makes the filter ready. That changes neither the order of any entities nor the hash.
tide_status td_filter_prepare(td_filter *filter, td_state *state, const td_registry *registry);

// Brings `matches` up to date. The filter is ready.
tide_status td_filter_match(td_filter *filter, const td_state *state);

// Fills in `first`, and the addresses in the sources, of a match whose cluster has a chunk.
void td_filter_locate(td_filter *filter, td_match *match);

// Brings `archetypes` up to date, and counts their entities.
tide_status td_filter_count(td_filter *filter, const td_state *state, size_t *count);

#endif
