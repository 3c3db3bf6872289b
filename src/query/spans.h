// A loop lists what it will visit before it starts, in spans. Nothing is packed while a loop runs, so a span stays
// true but for the places that turn stale, whose entities the loop then checks one by one.
#ifndef TIDE_QUERY_SPANS_H
#define TIDE_QUERY_SPANS_H

#include "query/filter.h"

// Places of one chunk, or else one entity.
typedef struct td_span {
    td_chunk *chunk;
    union {
        struct {
            uint32_t pools; // as in td_match
            uint16_t from, to;
        };
        tide_entity entity;
    };
} td_span;

typedef TD_ARRAY(td_span) td_spans;

static inline size_t td_span_size(const td_span *span) { return span->chunk ? (size_t)(span->to - span->from) : 1; }

static inline tide_entity td_span_entity(const td_span *span, size_t index) {
    return span->chunk ? span->chunk->entities[span->from + index] : span->entity;
}

// Drops the spans from `first` on. The room for a long list is not kept.
static inline void td_spans_pop(td_heap *heap, td_spans *spans, size_t first) {
    spans->count = first;
    if (!first && spans->capacity > 1 << 16) TD_RELEASE(heap, *spans);
}

// Appends the matching entities in iteration order, and gives their number. It may stop once it has `enough`.
// The filter is prepared, unless it peeks.
tide_status td_spans_add(td_spans *spans, td_filter *filter, const td_state *state, uint64_t since, size_t enough,
                         size_t *count);

// Replaces the spans from `first` on, which hold `count` entities, with one for each: by depth in the tree, and
// otherwise in the same order.
tide_status td_spans_sort(td_spans *spans, size_t first, size_t count, const td_state *state);

#endif
