// A *roster* lists, one *entry* each, the entities of a loop that spans cannot cover: those that are dirty, or all of
// them if the query names an unpacked type or has an order. It holds the address of each of their values, so
// that a batch can *gather* them wherever they lie.
//
//     entities     e4   e9   e2   e7
//     rows         &p4  &p9  &p2  &p7  |  &v4  &v9  NULL NULL       one column after another
//     ends         0    1    0    1                                 where a batch must end
//
// A batch has an optional column in all of its rows or in none, and never crosses a multiple of TD_PAGE_ROWS entries. A
// filter reuses its last roster until one of its entities comes, goes or moves. A roster is a cache and not state.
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
    bool everything;   // it also lists the entities that spans could have covered
    bool located;      // `rows` and `ends` are filled in
    uint64_t stamp;
    TD_ARRAY(tide_entity) entities;
    TD_ARRAY(td_stretch) stretches; // only the long ones, ascending
    TD_ARRAY(uint64_t) ends;        // a bit for each entry that must be the last of its batch; empty until there is one
    TD_ARRAY(uint16_t) adjacent;    // for each entry, what td_roster_adjacent has found, or zero
    TD_ARRAY(tide_entity) owners;   // like `rows`, the entity that each value is of; filled for columns with `via`
    TD_ARRAY(void *) rows; // for each column in turn, each entity's value, or NULL if it lacks an optional type
} td_roster;

static inline void *const *td_roster_rows(const td_roster *roster, uint32_t column) {
    return roster->rows.items + column * roster->entities.count;
}

// Makes `*kept`, which may be NULL, an empty roster that no loop is using. NULL when out of memory.
td_roster *td_roster_renew(td_heap *heap, td_roster **kept);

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

// How many entries from `first` on can be one gathered batch. The roster must have been located.
static inline size_t td_roster_reach(const td_roster *roster, size_t first) {
    return td_bit_find(roster->ends.items, (uint32_t)first, (uint32_t)roster->entities.count, true) + 1 - first;
}

// How many of those `reach` entries can be one batch of plain arrays. Entry `first` must be up to date. Threads may
// call this at the same time for different entries.
size_t td_roster_adjacent(const td_roster *roster, const td_filter *filter, const td_state *state, size_t first,
                          size_t reach);

// How many entries from `first` on, up to `most`, still match and have their values where they were found.
size_t td_roster_current(const td_roster *roster, const td_filter *filter, const td_state *state, size_t first,
                         size_t most);

#endif
