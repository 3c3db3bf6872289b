// Searches by place. They read a query's index (places.h), and leave out what has stopped matching since it was fixed.
#include "world/places.h"

#include <math.h>

// How many times more entities an outward search finds in each round than in the last.
enum { OUTWARD_GROWTH = 4 };

// An index of fewer spots stays in the processor's cache. A larger one is prefetched so many searches ahead.
enum { PREFETCHED_SPOTS = 1 << 15, SEARCHES_AHEAD = 3 };

static void note_waste(td_places *places, size_t dead_spots) {
    if (dead_spots > TD_CROWD) td_atomic_add(&places->wasted, (int)dead_spots);
}

// Nearest first.

static tide_neighbor *outward_items(tide_outward *outward) {
    return outward->count > TIDE_FEW_NEIGHBORS ? outward->many : outward->few;
}

void tide_outward_free(tide_outward *outward) {
    if (outward->many)
        outward->allocator.release(outward->allocator.context, outward->many, outward->capacity * sizeof *outward->many,
                                   _Alignof(tide_neighbor));
    outward->many = NULL;
    outward->capacity = 0;
}

static bool reserve_outward(tide_outward *outward, size_t count) {
    if (count <= TIDE_FEW_NEIGHBORS || count <= outward->capacity) return true;
    td_heap *heap = &outward->query->world->heap;
    if (!outward->allocator.allocate) outward->allocator = td_heap_allocator(heap);
    tide_outward_free(outward);
    outward->many =
        outward->allocator.allocate(outward->allocator.context, count * sizeof *outward->many, _Alignof(tide_neighbor));
    if (outward->many)
        outward->capacity = count;
    else
        outward->status = td_fail(heap, TIDE_NO_MEMORY, "out of memory for the results of a search");
    return outward->many;
}

static bool may_have_departed(const tide_query *query) {
    return query->places->structure != query->world->counters.structure;
}

// Replaces the entities that were found last with those that follow the ones that have been given.
static void find_further(tide_outward *outward) {
    tide_query *query = outward->query;
    const td_places *places = query->places;
    td_closest closest = {.limit = outward->limit, .after = {-1, 0}, .query = query};
    memcpy(closest.center, outward->center, sizeof closest.center);
    if (outward->next) closest.after = outward_items(outward)[outward->next - 1];
    if (may_have_departed(query)) closest.counts = tide_query_matches;
    closest.wanted = outward->wanted <= places->count ? outward->wanted : places->count + 1;
    outward->next = outward->count = outward->wanted = 0;
    if (!reserve_outward(outward, closest.wanted)) return;
    closest.items = closest.wanted > TIDE_FEW_NEIGHBORS ? outward->many : outward->few;
    for (unsigned i = 0, layers = td_places_nearest_layers(query); i < layers; i++)
        td_grid_closest(&places->layers[i], &closest);
    td_closest_sort(&closest);
    note_waste(query->places, closest.wasted);
    outward->count = closest.count;
    if (closest.count == closest.wanted) outward->wanted = closest.wanted * OUTWARD_GROWTH;
    if (closest.items != outward_items(outward))
        memcpy(outward->few, closest.items, closest.count * sizeof *outward->few);
}

static bool is_nan_point(const double at[3]) { return isnan(at[0]) || isnan(at[1]) || isnan(at[2]); }

static void coordinates_of(const tide_query *query, tide_point point, double at[3]) {
    at[0] = point.x;
    at[1] = point.y;
    at[2] = query->places->dimensions == 3 ? point.z : 0;
}

void td_outward_start(tide_outward *outward, tide_query *query, tide_point point, double radius, size_t expected) {
    coordinates_of(query, point, outward->center);
    outward->query = query;
    outward->limit = radius * radius;
    outward->next = outward->count = 0;
    outward->wanted = is_nan_point(outward->center) ? 0 : expected;
    outward->status = TIDE_OK;
}

tide_entity tide_outward_next(tide_outward *outward) {
    for (;;) {
        if (outward->next == outward->count && outward->wanted) find_further(outward);
        if (outward->next == outward->count) return 0;
        tide_entity entity = outward_items(outward)[outward->next++].entity;
        if (tide_query_matches(outward->query, entity)) return entity;
    }
}

// Making the index ready.

static tide_status require_places(tide_query *query) {
    if (query->places) return td_places_resolve(query->world, query->places);
    return td_fail(&query->world->heap, TIDE_INVALID,
                   "this query cannot be searched, since it has no `at` to say where its entities are");
}

// A search that is still asking its `accept` must go on with the positions that it began with.
static void finish_open_searches(td_places *places) {
    for (tide_outward *open = places->open; open; open = open->outer) {
        if (!open->wanted) continue;
        open->wanted = SIZE_MAX;
        find_further(open);
    }
}

static tide_status refuse_racing(tide_world *world, tide_type_id type) {
    const td_filter *filter = world->read_only ? world->moves.writers : NULL;
    for (uint32_t i = 0; filter && i < filter->column_count; i++)
        if (filter->terms[i].type == type && td_term_writes(filter->terms[i]))
            return td_fail(&world->heap, TIDE_BUSY,
                           "a parallel system that writes %s cannot search by it, unless its `run` searches first",
                           td_registry_get(&world->registry, type)->name);
    return TIDE_OK;
}

static tide_status bring_up_to_date(tide_query *query) {
    TD_TRY(require_places(query));
    if (td_places_fixed(query->world, query->places) && query->places->built) return TIDE_OK;
    TD_TRY(refuse_racing(query->world, query->places->type));
    if (!td_places_behind(query->world, query->places)) return TIDE_OK;
    finish_open_searches(query->places);
    return td_places_update(query);
}

// Workers share one lock for all indexes, since they also share the log of moves.
static bool lock_places(tide_world *world) {
    while (world->heap.shared && td_atomic_replace(&world->moves.updating, 0, 1))
        while (td_atomic_get(&world->moves.updating)) {}
    return world->heap.shared;
}

static void unlock_places(tide_world *world) { td_atomic_set(&world->moves.updating, 0); }

void td_search_fix(tide_query *query) {
    if (td_places_fixed(query->world, query->places)) return;
    td_atomic_set(&query->places->turn, query->world->maker.turn);
}

static TD_NOINLINE tide_status prepare_search_slowly(tide_query *query, bool fixes) {
    bool locked = lock_places(query->world);
    tide_status status = bring_up_to_date(query);
    if (status == TIDE_OK && (fixes || locked)) td_search_fix(query);
    if (locked) unlock_places(query->world);
    return status;
}

tide_status td_search_prepare(tide_query *query, bool fixes) {
    const td_places *places = query->places;
    bool ready = places && td_places_fixed(query->world, places) && places->built &&
                 places->types_version == query->world->registry.version;
    return ready ? TIDE_OK : prepare_search_slowly(query, fixes);
}

unsigned tide_query_dimensions(tide_query *query) {
    if (!query) return 0;
    bool locked = lock_places(query->world);
    unsigned dimensions = require_places(query) == TIDE_OK ? query->places->dimensions : 0;
    if (locked) unlock_places(query->world);
    return dimensions;
}

const tide_field *tide_query_axis(const tide_query *query, unsigned axis) { return query->places->axes[axis].root; }

// Regions.

static void prefetch_regions(const td_grid *grid, td_region *regions, size_t count, size_t index) {
    if (!index) td_grid_aim(grid, regions, count);
    for (size_t next = index ? index + SEARCHES_AHEAD : 0; next <= index + SEARCHES_AHEAD && next < count; next++)
        td_grid_prefetch(grid, &regions[next]);
}

bool td_search_region(const tide_query *query, td_region *regions, size_t count, size_t index, tide_found *found) {
    const td_places *places = query->places;
    td_region *region = &regions[index];
    if (places->layers->spots.count >= PREFETCHED_SPOTS) prefetch_regions(places->layers, regions, count, index);
    if (region->empty) return true;
    td_heap *heap = &query->world->heap;
    size_t first = found->count;
    region->wasted = 0;
    for (unsigned i = 0; i < places->layer_count; i++)
        if (!td_grid_find(heap, &places->layers[i], region, found)) return false;
    note_waste(query->places, region->wasted);
    if (TD_UNLIKELY(may_have_departed(query))) {
        size_t kept = first;
        for (size_t i = first; i < found->count; i++)
            if (tide_query_matches(query, found->entities[i])) found->entities[kept++] = found->entities[i];
        found->count = kept;
    }
    return td_found_sort(heap, found, first);
}

void td_search_ball(const tide_query *query, tide_point point, double radius, td_region *region) {
    double center[3];
    coordinates_of(query, point, center);
    td_region_of_ball(region, center, radius);
}

void td_search_box(const tide_query *query, tide_point low, tide_point high, td_region *region) {
    coordinates_of(query, low, region->low);
    coordinates_of(query, high, region->high);
    region->ball = region->empty = false;
    for (int axis = 0; axis < 3; axis++) region->empty |= !(region->low[axis] <= region->high[axis]);
}

// The public calls.

static tide_status refuse_no_result(tide_query *query, const char *call) {
    return query ? td_fail(&query->world->heap, TIDE_INVALID, "%s was given NULL for its result", call) : TIDE_INVALID;
}

static tide_status begin_search(tide_query *query, double radius) {
    if (!query) return TIDE_INVALID;
    if (!(radius >= 0))
        return td_fail(&query->world->heap, TIDE_INVALID, "the radius of a search must be zero or more, not %g",
                       isnan(radius) ? fabs(radius) : radius);
    return td_search_prepare(query, true);
}

static tide_status end_search(bool filled, tide_found *found) {
    if (!filled) found->count = 0;
    return filled ? TIDE_OK : TIDE_NO_MEMORY;
}

tide_status tide_query_near(tide_query *query, tide_point point, double radius, tide_found *found) {
    if (!found) return refuse_no_result(query, "tide_query_near");
    found->count = 0;
    TD_TRY(begin_search(query, radius));
    td_region region;
    td_search_ball(query, point, radius, &region);
    return end_search(td_search_region(query, &region, 1, 0, found), found);
}

tide_status tide_query_near_many(tide_query *query, const tide_point *points, size_t count, double radius,
                                 tide_found *found, size_t *ends) {
    if (!found) return refuse_no_result(query, "tide_query_near_many");
    found->count = 0;
    if (query && count && (!points || !ends))
        return td_fail(&query->world->heap, TIDE_INVALID, "tide_query_near_many was given NULL for `points` or `ends`");
    TD_TRY(begin_search(query, radius));
    td_region regions[TD_MOST_REGIONS];
    for (size_t first = 0; first < count; first += TD_MOST_REGIONS) {
        size_t some = count - first < TD_MOST_REGIONS ? count - first : TD_MOST_REGIONS;
        for (size_t i = 0; i < some; i++) td_search_ball(query, points[first + i], radius, &regions[i]);
        for (size_t i = 0; i < some; i++) {
            if (!td_search_region(query, regions, some, i, found)) return end_search(false, found);
            ends[first + i] = found->count;
        }
    }
    return TIDE_OK;
}

tide_status tide_query_inside(tide_query *query, tide_point low, tide_point high, tide_found *found) {
    if (!found) return refuse_no_result(query, "tide_query_inside");
    found->count = 0;
    TD_TRY(begin_search(query, 0));
    td_region region;
    td_search_box(query, low, high, &region);
    return end_search(td_search_region(query, &region, 1, 0, found), found);
}

tide_status tide_outward_begin(tide_outward *outward, tide_query *query, tide_point point, double radius) {
    if (query && !query->world->maker.turn) return TIDE_ABSENT;
    TD_TRY(begin_search(query, radius));
    td_outward_start(outward, query, point, radius, TD_FIRST_ASKED);
    return TIDE_OK;
}

// `accept` runs as the callback of a loop does: it cannot step, restore or free the world, and may free the query.
static tide_entity first_accepted(tide_outward *outward, tide_accept_fn accept, void *context) {
    tide_query *query = outward->query;
    bool guards = !query->world->read_only;
    if (guards) {
        query->world->busy++;
        query->running++;
        outward->outer = query->places->open;
        query->places->open = outward;
    }
    tide_entity entity = tide_outward_next(outward);
    while (entity && !accept(entity, context)) entity = tide_outward_next(outward);
    if (!guards) return entity;
    query->places->open = outward->outer;
    query->running--;
    query->world->busy--;
    if (query->freed) tide_query_free(query);
    return entity;
}

tide_status tide_query_nearest(tide_query *query, tide_point point, double radius, tide_accept_fn accept, void *context,
                               tide_entity *nearest) {
    if (!nearest) return refuse_no_result(query, "tide_query_nearest");
    *nearest = 0;
    TD_TRY(begin_search(query, radius));
    tide_world *world = query->world;
    tide_outward outward = {0};
    td_outward_start(&outward, query, point, radius, accept ? TD_FIRST_ASKED : 1);
    *nearest = accept ? first_accepted(&outward, accept, context) : tide_outward_next(&outward);
    tide_outward_free(&outward);
    tide_status status = *nearest ? TIDE_OK : outward.status;
    if (accept && !world->read_only) status = td_finish_call(world, status);
    return status == TIDE_OK && !*nearest ? TIDE_ABSENT : status;
}
