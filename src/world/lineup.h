// The next few entities of an unsorted query. A game may take a query's first entity, make it stop matching, and ask
// again. Each search would then pass over all those that were dealt with and have stayed where they were: in the dirty
// list, or in their places, after a change of links or of a transient type. So the query keeps a *lineup*, the start of
// its listing, which holds for as long as entities only leave. One that is used up is followed by a longer one.
#ifndef TIDE_WORLD_LINEUP_H
#define TIDE_WORLD_LINEUP_H

#include "base/heap.h"

#include <tide/query.h>

typedef struct td_lineup {
    TD_ARRAY(tide_entity) entities; // empty if there is no lineup
    size_t next;                    // those before it have left
    bool whole;                     // no other entity matched

    // The counters by which it knows that it holds, as of the last call.
    uint64_t version, packs, structure, arrivals, openings;
} td_lineup;

// What tide_query_entities does with room for one entity.
tide_status td_lineup_first(tide_query *query, tide_entity *out, size_t *count);

#endif
