// A roster lists, one by one, the entities of a loop that do not simply fill stretches of chunks: those that wait for
// a pack, those of a query that names a transient type, and those that come parents first. It holds the address of each
// of their values, so that a batch can gather them wherever they lie.
//
// A filter keeps its last roster, and uses it again for as long as none of its entities has come, gone or moved.
#ifndef TIDE_QUERY_ROSTER_H
#define TIDE_QUERY_ROSTER_H

#include "query/filter.h"

// A filter keeps room for this many entries, however few its last roster had.
enum { TD_KEPT_ENTRIES = 4096 };

// How many entries, from this one on, can be one batch.
typedef struct td_reach {
    uint16_t adjacent; // as plain arrays, since their values lie side by side
    uint16_t gathered; // through their addresses. Until the roster is located, 1 forces a batch to end here.
} td_reach;

typedef struct td_roster {
    size_t references; // its filter's, and one for each loop over it
    bool whole;        // it lists all that the filter matched at `stamp`, and so can be used again
    bool everything;   // it also lists the entities that fill stretches of chunks
    bool located;      // `rows` and `reaches` are filled in
    uint64_t stamp;
    TD_ARRAY(tide_entity) entities;
    TD_ARRAY(td_reach) reaches;
    TD_ARRAY(void *) rows; // for each column in turn, each entity's value, or NULL if it lacks an optional type
} td_roster;

static inline void *const *td_roster_rows(const td_roster *roster, uint32_t column) {
    return roster->rows.items + column * roster->entities.count;
}

// Makes the filter's roster an empty one that no loop is using. NULL when out of memory.
td_roster *td_roster_renew(td_heap *heap, td_filter *filter);

// Drops one reference. `roster` may be NULL.
void td_roster_release(td_heap *heap, td_roster *roster);

// Orders the entities by their depth in the tree, and otherwise keeps their order. It fills in `reaches` with where
// batches must end.
tide_status td_roster_sort(td_roster *roster, const td_state *state);

// Finds the entities' values.
tide_status td_roster_locate(td_roster *roster, const td_filter *filter, const td_state *state);

// How many entries from `first` on, up to `most`, still match and have their values where they were found.
size_t td_roster_current(const td_roster *roster, const td_filter *filter, const td_state *state, size_t first,
                         size_t most);

#endif
