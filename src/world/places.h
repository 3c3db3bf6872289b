// The index of *places* of a query that has `at`: its matches and their positions. It is a cache and not state.
//
// A grid cannot change once it is built, so the index has several, in *layers*. The first holds most entities. One that
// moves leaves a dead spot behind and joins the smallest of the other layers. A layer that outgrows its size is merged
// into the next, and all are merged into the first once they are a good part of it. So a move costs a constant on
// average. When most entities have moved, the first layer is simply built again.
//
// The index is brought up to date by a search, unless it is *fixed*, which it is from its first search in a system's
// turn until that turn ends. A fixed index keeps the entities that stop matching, since they may match again. When
// searches for the nearest have passed over too many of those, they go on a *shelf*: the second of then only two
// layers, which such searches skip for as long as the log shows that none has returned.
#ifndef TIDE_WORLD_PLACES_H
#define TIDE_WORLD_PLACES_H

#include "query/grid.h"
#include "world/query.h"

enum { TD_PLACE_LAYERS = 6 };

typedef struct td_axis {
    const tide_field *root; // the field of the component that it lies in
    size_t offset;
    tide_kind kind;
} td_axis;

typedef struct td_places {
    td_atomic turn; // in which it was last fixed

    tide_type_id type;
    char *path;             // NULL for the component itself
    uint64_t types_version; // as of `axes`
    unsigned dimensions;    // zero if `axes` are not known
    td_axis axes[3];

    bool built;
    bool converted;                    // the types have changed since, so a migration may have changed any position
    uint64_t read, structure, retyped; // the moves' `written`, the world's counter and the moves' own, as of the layers
    td_grid layers[TD_PLACE_LAYERS];
    unsigned layer_count; // the rest are empty
    size_t count;         // of live spots
    td_atomic wasted;     // about how many dead spots searches have read, where many lie together
    bool mapped;          // `spots` is filled in, which waits until few enough entities move to make it useful
    td_sparse spots;      // by slot, the address of its live spot
    bool shelved;         // the second layer is a shelf, and `spots` has only that
    bool shelf_idle;      // nothing on the shelf matches, as of `read`
    uint64_t unnoted;     // while shelved: the structural changes that were not in the log
    td_spots arrivals;    // that wait for a layer
    tide_outward *open;   // the innermost search that must be finished before the layers change
} td_places;

// Gives the query the index that its description may ask for, which is empty until the first search.
tide_status td_places_new(tide_query *query, const tide_query_desc *desc);
void td_places_free(td_heap *heap, td_places *places);

// Frees all that the index has derived from the state. `places` may be NULL, as above.
void td_places_reset(td_heap *heap, td_places *places);
void td_moves_free(td_heap *heap, td_moves *moves);

// The first has writes to a type noted from now on. The second makes the ring long enough for `count` entities.
void td_moves_begin_following(tide_world *world, tide_type_id type);
tide_status td_moves_lengthen(td_heap *heap, td_moves *moves, size_t count);

// Finds the coordinates in the type as it is now.
tide_status td_places_resolve(tide_world *world, td_places *places);

// Whether a search that began now would see other layers than these.
bool td_places_behind(tide_world *world, const td_places *places);
tide_status td_places_update(tide_query *query);

// How many of the layers a search for the nearest must read. It may rearrange those of a fixed index.
unsigned td_places_nearest_layers(tide_query *query);

static inline bool td_places_fixed(const tide_world *world, const td_places *places) {
    return world->maker.turn && td_atomic_get(&places->turn) == world->maker.turn;
}

// search.c: the parts of a search, for kernels.

// Makes the index ready to be searched. A kernel, whose rows may be dropped, leaves fixing it until it knows.
tide_status td_search_prepare(tide_query *query, bool fixes);
void td_search_fix(tide_query *query);

// The radius is not negative or NaN.
void td_search_ball(const tide_query *query, tide_point point, double radius, td_region *region);
void td_search_box(const tide_query *query, tide_point low, tide_point high, td_region *region);

// Appends what lies in one of some regions, which must be searched in order. False when out of memory.
bool td_search_region(const tide_query *query, td_region *regions, size_t count, size_t index, tide_found *found);

// `expected` is how many entities the caller is likely to take. Often an `accept` refuses only the one that searches.
enum { TD_FIRST_ASKED = 2 };
void td_outward_start(tide_outward *outward, tide_query *query, tide_point point, double radius, size_t expected);

#endif
