// What compiled code needs of searches by place, beyond tide/search.h. Like kernel.h, it is not installed.
#ifndef TIDE_PRIVATE_SEARCH_H
#define TIDE_PRIVATE_SEARCH_H

#include <tide/search.h>
#include <tide/type.h>

typedef struct tide_neighbor {
    double squared; // distance
    tide_entity entity;
} tide_neighbor;

enum { TIDE_FEW_NEIGHBORS = 4 };

// Gives a query's matches nearest first. It finds a few at a time, and more each time. A zeroed one has ended.
typedef struct tide_outward {
    tide_query *query;
    double center[3], limit;
    size_t next, count, wanted; // of those found last; `wanted` is for the next time, and zero if there are no more
    tide_neighbor few[TIDE_FEW_NEIGHBORS], *many;
    size_t capacity;            // of `many`
    tide_allocator allocator;   // for `many`; the world's own if it is zero
    struct tide_outward *outer; // while tide_query_nearest runs it
    tide_status status;
} tide_outward;

// Begins a search in one that is zeroed or has been used. TIDE_ABSENT outside a system, where the positions could
// change before it ends.
TIDE_API tide_status tide_outward_begin(tide_outward *outward, tide_query *query, tide_point point, double radius);

// The next entity that still matches. Zero at the end, or after a failure, which sets `status`.
TIDE_API tide_entity tide_outward_next(tide_outward *outward);
TIDE_API void tide_outward_free(tide_outward *outward);

// The field of the type of `at` that holds the coordinate. The query can be searched, and has that many dimensions.
TIDE_API const tide_field *tide_query_axis(const tide_query *query, unsigned axis);

#endif
