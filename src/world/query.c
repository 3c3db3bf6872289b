// Making queries, and asking them things without running a loop.
#include "world/query.h"

#include "query/linked.h"
#include "query/order.h"
#include "world/leaders.h"
#include "world/places.h"

tide_query *td_query_new(tide_world *world, const tide_query_desc *desc, tide_status *status) {
    td_filter filter;
    *status = td_require_writable(world);
    if (*status == TIDE_OK) *status = td_filter_init(&filter, &world->registry, desc);
    if (*status != TIDE_OK) return NULL;
    tide_query *query = td_alloc(&world->heap, sizeof *query);
    if (!query) {
        td_filter_finish(&world->heap, &filter);
        *status = TIDE_NO_MEMORY;
        return NULL;
    }
    *query = (tide_query){.filter = filter, .world = world, .next = world->queries};
    if (query->next) query->next->previous = query;
    world->queries = query;
    if ((*status = td_places_new(query, desc)) == TIDE_OK) return query;
    tide_query_free(query);
    return NULL;
}

tide_query *tide_query_new(tide_world *world, const tide_query_desc *desc) {
    static const tide_query_desc everything = {0};
    if (!desc) desc = &everything;
    tide_status status = TIDE_OK;
    tide_query *query = td_query_new(world, desc, &status);
    if (!query || !query->filter.watches || desc->peek || td_cursor_name(query, desc->name) == TIDE_OK) return query;
    tide_query_free(query);
    return NULL;
}

static uint64_t since(tide_query *query) {
    const td_cursor *cursor = query->key ? td_cursor_find(query) : NULL;
    return cursor ? cursor->since : 0;
}

void tide_query_free(tide_query *query) {
    if (!query) return;
    tide_world *world = query->world;
    query->freed = true;
    if (query->running) return;
    if (query->key) td_cursor_drop(query);
    *(query->previous ? &query->previous->next : &world->queries) = query->next;
    if (query->next) query->next->previous = query->previous;
    td_filter_finish(&world->heap, &query->filter);
    td_places_free(&world->heap, query->places);
    TD_RELEASE(&world->heap, query->lineup.entities);
    if (!world->queries) td_moves_free(&world->heap, &world->moves);
    td_free(&world->heap, query, sizeof *query);
}

void td_queries_reset(tide_world *world) {
    td_moves_free(&world->heap, &world->moves);
    for (tide_query *query = world->queries; query; query = query->next) {
        td_places_reset(&world->heap, query->places);
        td_filter_reset(&world->heap, &query->filter);
        TD_RELEASE(&world->heap, query->lineup.entities);
    }
}

tide_status td_query_prepare_slowly(tide_query *query) {
    tide_world *world = query->world;
    TD_TRY(td_require_writable(world));
    if (query->filter.order) TD_TRY(td_order_resolve(query->filter.order, &world->registry));
    if (query->places) TD_TRY(td_places_resolve(world, query->places));
    // tide_batch_mark may have told the callbacks of open loops that their writes need no marks, so they are
    // interrupted.
    if (td_filter_starts_tracking(&query->filter, &world->state)) {
        TD_TRY(td_before_change(world));
        td_loops_interrupt(world, true);
    }
    return td_filter_prepare(&query->filter, &world->state, &world->registry);
}

void td_query_watch(const tide_query *query) {
    const td_state *state = &query->world->state;
    for (uint32_t i = query->filter.column_count; i < query->filter.watch_end; i++) {
        td_pool *pool = td_pool_of(state, query->filter.terms[i].type);
        if (pool && !pool->watched_at) pool->watched_at = state->clock.tick;
        td_trace *trace = td_type_data_of(state, query->filter.terms[i].type).trace;
        if (query->filter.changed_any >> i & 1 && !trace->watched_at) trace->watched_at = state->clock.tick;
    }
}

// After this, consuming cannot fail.
static inline tide_status add_cursor(tide_query *query) {
    TD_TRY(td_query_prepare(query));
    if (!query->key) return TIDE_OK;
    TD_TRY(td_before_change(query->world));
    return td_cursor_ensure(query);
}

static void consume(tide_query *query, const td_remainder *remainder) {
    td_cursor *cursor = td_cursor_find(query);
    cursor->lasting |= query->made != query->world->state.clock.frame;
    td_consume(query->world, &cursor->since, remainder);
}

tide_status tide_query_consume(tide_query *query) {
    if (!query) return TIDE_INVALID;
    TD_TRY(add_cursor(query));
    if (query->key) consume(query, &(td_remainder){0});
    return TIDE_OK;
}

tide_status tide_query_keep(tide_query *query, const tide_entity *entities, size_t count) {
    if (!query) return TIDE_INVALID;
    tide_world *world = query->world;
    if (count && !entities)
        return td_fail(&world->heap, TIDE_INVALID, "tide_query_keep was given a count, but NULL for `entities`");
    if (!since(query)) return TIDE_OK;
    TD_TRY(td_before_change(world));
    return td_unfinished_add(&world->heap, &world->state.unfinished, since(query), entities, count);
}

tide_status tide_query_each(tide_query *query, tide_batch_fn each, void *context) {
    if (!query) return TIDE_INVALID;
    if (!each) return td_fail(&query->world->heap, TIDE_INVALID, "tide_query_each needs a callback");
    TD_TRY(add_cursor(query));
    size_t visited = 0;
    query->running++;
    td_remainder remainder = {.everything = true};
    td_loop_desc loop = {
        .each = each, .context = context, .since = since(query), .remainder = query->key ? &remainder : NULL};
    tide_status status = td_loop_run(query, &loop, &visited);
    if (status == TIDE_OK) remainder.everything = false;
    if (query->key) {
        consume(query, &remainder);
        TD_RELEASE(&query->world->heap, remainder.entities);
    }
    query->running--;
    tide_world *world = query->world;
    if (query->freed) tide_query_free(query);
    return td_finish_call(world, status);
}

static size_t take(tide_entity *out, size_t room, const tide_entity *entities, size_t count) {
    if (count > room) count = room;
    memcpy(out, entities, count * sizeof *out);
    return count;
}

tide_status td_query_list(tide_query *query, tide_entity *out, size_t capacity, size_t *count) {
    tide_world *world = query->world;
    td_listing listing;
    size_t written = 0;
    *count = 0;
    TD_TRY(td_query_prepare(query));
    if (!capacity || (out && query->filter.order && td_leaders_take(query, out, capacity, count))) return TIDE_OK;
    TD_TRY(td_listing_begin(&listing, &world->spans, &query->filter, &world->state, since(query), capacity));
    *count = listing.count < capacity ? listing.count : capacity;
    for (size_t i = listing.first; out && i < listing.end && written < capacity; i++) {
        td_span span = world->spans.items[i];
        written +=
            take(out + written, capacity - written, span.chunk->entities + span.from, (size_t)(span.to - span.from));
    }
    if (out && listing.roster)
        take(out + written, capacity - written, listing.roster->entities.items, listing.roster->entities.count);
    td_listing_end(&listing, &world->spans, &world->heap);
    if (query->filter.order) td_leaders_note(query, capacity, listing.count);
    return TIDE_OK;
}

tide_status tide_query_count(tide_query *query, size_t *count) {
    if (!query) return TIDE_INVALID;
    if (!count) return td_fail(&query->world->heap, TIDE_INVALID, "tide_query_count was given NULL for `count`");
    TD_TRY(td_require_writable(query->world));
    if (since(query) || query->filter.linked || query->filter.changed_any)
        return td_query_list(query, NULL, SIZE_MAX, count);
    if (query->filter.order) TD_TRY(td_order_resolve(query->filter.order, &query->world->registry));
    if (query->places) TD_TRY(td_places_resolve(query->world, query->places));
    return td_filter_count(&query->filter, &query->world->state, count);
}

tide_status tide_query_entities(tide_query *query, tide_entity *out, size_t capacity, size_t *count) {
    if (!query) return TIDE_INVALID;
    if (!count || (capacity && !out))
        return td_fail(&query->world->heap, TIDE_INVALID, "tide_query_entities was given NULL for `out` or `count`");
    return capacity == 1 ? td_lineup_first(query, out, count) : td_query_list(query, out, capacity, count);
}

static bool matches(const td_state *state, const td_filter *filter, tide_entity entity) {
    const td_record *record = td_record_of(&state->entities, entity);
    return record && td_filter_matches(filter, state, record, td_slot(entity));
}

bool tide_query_matches(const tide_query *query, tide_entity entity) {
    return query && matches(&query->world->state, &query->filter, entity);
}

bool tide_batch_matches(const tide_batch *batch, tide_entity entity) {
    return matches(&batch->world->state, ((const td_loop *)batch)->filter, entity);
}
