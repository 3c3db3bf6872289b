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

// Entries whose entities hold consecutive places of one chunk, so that their packed values lie side by side.
typedef struct td_stretch {
    uint32_t first, count;
} td_stretch;

typedef struct td_roster {
    size_t references; // its filter's, and one for each loop over it
    bool whole;        // it lists all that the filter matched at `stamp`, and so can be used again
    bool everything;   // it also lists the entities that fill stretches of chunks
    bool located;      // `rows` and `ends` are filled in
    uint64_t stamp;
    TD_ARRAY(tide_entity) entities;
    TD_ARRAY(td_stretch) stretches; // some of those that there are, ascending
    TD_ARRAY(uint64_t) ends;        // a bit for each entry that must be the last of its batch; empty until there is one
    TD_ARRAY(uint16_t) adjacent;    // for each entry, what td_roster_adjacent has found, or zero
    TD_ARRAY(void *) rows; // for each column in turn, each entity's value, or NULL if it lacks an optional type
} td_roster;

static inline void *const *td_roster_rows(const td_roster *roster, uint32_t column) {
    return roster->rows.items + column * roster->entities.count;
}

// Makes the filter's roster an empty one that no loop is using. NULL when out of memory.
td_roster *td_roster_renew(td_heap *heap, td_filter *filter);

// Drops one reference. `roster` may be NULL.
void td_roster_release(td_heap *heap, td_roster *roster);

// Orders the entities by their depth in the tree, and otherwise keeps their order. A batch ends with each wide level.
tide_status td_roster_sort(td_roster *roster, const td_state *state);

// Makes `ends` ready for td_roster_end_batch, once all the entities are listed.
tide_status td_roster_reserve_ends(td_heap *heap, td_roster *roster);

static inline void td_roster_end_batch(td_roster *roster, size_t last) {
    roster->ends.items[last / 64] |= UINT64_C(1) << last % 64;
}

// Finds the entities' values.
tide_status td_roster_locate(td_roster *roster, const td_filter *filter, const td_state *state);

// How many entries from `first` on can be one batch, through their addresses. The roster is located.
static inline size_t td_roster_reach(const td_roster *roster, size_t first) {
    return td_bit_find(roster->ends.items, (uint32_t)first, (uint32_t)roster->entities.count, true) + 1 - first;
}

// How many of those `reach` entries can be one batch of plain arrays. The first is up to date. Threads may ask at once
// about different entries.
size_t td_roster_adjacent(const td_roster *roster, const td_filter *filter, const td_state *state, size_t first,
                          size_t reach);

// How many entries from `first` on, up to `most`, still match and have their values where they were found.
size_t td_roster_current(const td_roster *roster, const td_filter *filter, const td_state *state, size_t first,
                         size_t most);

#endif
