// Searching by place, for a query whose description has `at`. There is no cell size or world bound to give.
//
// In a system, searches use the matches and their positions as of that query's first search in the system's turn.
// Outside systems they use the present ones, at a cost that follows what has changed. Either way they leave out the
// entities that no longer match. Outside systems, call tide_edit again for a write that follows a search: one through
// an older pointer may count only once the world has been packed.
//
// The workers of a parallel system may search at the same time. If that system writes the type of `at`, its `run` must
// make the query's first search, or else the workers get TIDE_BUSY.
#ifndef TIDE_SEARCH_H
#define TIDE_SEARCH_H

#include <tide/query.h>

TIDE_BEGIN_DECLS

// `z` is ignored if the query's positions have none. A point with a NaN finds nothing.
typedef struct tide_point {
    double x, y, z;
} tide_point;

// What a search has found. Start with a zeroed one, use it for any number of searches on one thread at a time, and free
// it when you are done. If it has no allocator it takes the world's, and must then be freed before the world is.
typedef struct tide_found {
    tide_entity *entities;
    size_t count, capacity;
    tide_allocator allocator;
} tide_found;

TIDE_API void tide_found_free(tide_found *found);

// These replace what `found` holds with the matches at most `radius` away, or in the box with its edges. Their order is
// not nearest first, and depends only on the world's state. After a failure `found` is empty.
TIDE_API tide_status tide_query_near(tide_query *query, tide_point point, double radius, tide_found *found);
TIDE_API tide_status tide_query_inside(tide_query *query, tide_point low, tide_point high, tide_found *found);

// The same as tide_query_near for each of `count` points, and several times as fast where the matches are too many for
// the processor's cache. The lists follow one another in `found`, and that of `points[i]` stops before `ends[i]`.
TIDE_API tide_status tide_query_near_many(tide_query *query, const tide_point *points, size_t count, double radius,
                                          tide_found *found, size_t *ends);

typedef bool (*tide_accept_fn)(tide_entity entity, void *context);

// Gives the closest match within `radius`, which may be HUGE_VAL, and of equals the lowest id. If there is none it
// gives zero, and returns TIDE_ABSENT. `accept` may be NULL. It is asked nearest first, and may search and change
// entities.
TIDE_API tide_status tide_query_nearest(tide_query *query, tide_point point, double radius, tide_accept_fn accept,
                                        void *context, tide_entity *nearest);

// How many coordinates the query's positions have: 2 or 3. Zero, with a message, if it cannot be searched.
TIDE_API unsigned tide_query_dimensions(tide_query *query);

TIDE_END_DECLS

#endif
