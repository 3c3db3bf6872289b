// A loop makes a *listing* of its entities before it starts: first *spans*, which are ranges of a chunk with no stale
// place, and then a roster of the rest. Nothing is packed while a loop runs, so a span stays valid, except for places
// that turn stale. The loop tests the entities of those one by one.
#ifndef TIDE_QUERY_SPANS_H
#define TIDE_QUERY_SPANS_H

#include "query/roster.h"

// Up to this length, reading the whole dirty list costs less than any way of avoiding that.
enum { TD_LONG_DIRTY_LIST = 64 };

// Places of one chunk.
typedef struct td_span {
    td_chunk *chunk;
    uint32_t sources; // as in td_match
    uint16_t from, to;
} td_span;

// The spans of all open loops, as a stack.
typedef TD_ARRAY(td_span) td_spans;

// The entities of one loop, in iteration order.
typedef struct td_listing {
    size_t first, end; // its spans
    td_roster *roster; // NULL if it would be empty
    size_t count;      // of entities in both
} td_listing;

// The first passes over the filter's order. The second is for a filter whose order has been resolved.
tide_status td_listing_begin_unsorted(td_listing *listing, td_spans *spans, td_filter *filter, td_state *state,
                                      uint64_t since, size_t enough);
tide_status td_listing_begin_sorted(td_listing *listing, td_spans *spans, td_filter *filter, td_state *state,
                                    uint64_t since);

// Lists the entities that a ready filter matches, and may stop once it has `enough`. Call td_listing_end on success.
static inline tide_status td_listing_begin(td_listing *listing, td_spans *spans, td_filter *filter, td_state *state,
                                           uint64_t since, size_t enough) {
    return TD_UNLIKELY(filter->order) ? td_listing_begin_sorted(listing, spans, filter, state, since)
                                      : td_listing_begin_unsorted(listing, spans, filter, state, since, enough);
}

// The room for a long list of spans is not kept.
static inline void td_listing_end(const td_listing *listing, td_spans *spans, td_heap *heap) {
    spans->count = listing->first;
    if (!listing->first && spans->capacity > 1 << 16) TD_RELEASE(heap, *spans);
    if (listing->roster) td_roster_release(heap, listing->roster);
}

#endif
