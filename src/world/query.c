// Making queries, and asking them things without running a loop.
#include "world/query.h"

tide_query *td_query_new(tide_world *world, const tide_query_desc *desc, tide_status *status) {
    td_filter filter;
    *status = td_require_writable(world);
    if (*status == TIDE_OK) *status = td_filter_init(&filter, &world->registry, desc);
    if (*status != TIDE_OK) return NULL;
    tide_query *query = td_alloc(&world->heap, sizeof *query);
    if (!query) {
        *status = TIDE_NO_MEMORY;
        return NULL;
    }
    *query = (tide_query){.filter = filter, .world = world, .next = world->queries};
    if (query->next) query->next->previous = query;
    return world->queries = query;
}

enum { TERM_BITS = 20 };

// The same program makes the same queries in the same order, so a query's serial number, above a hash of its terms,
// names it in another world too.
static uint64_t cursor_key(tide_world *world, const td_filter *filter) {
    uint64_t key = 0;
    for (uint32_t i = 0; i < filter->term_count; i++)
        key = td_hash_mix(key + filter->terms[i].access,
                          td_registry_get(&world->registry, filter->terms[i].type)->name_hash);
    return ++world->query_serial << TERM_BITS | key >> (64 - TERM_BITS);
}

tide_query *tide_query_new(tide_world *world, const tide_query_desc *desc) {
    tide_status status = TIDE_OK;
    tide_query *query = td_query_new(world, desc ? desc : &(tide_query_desc){0}, &status);
    if (query && query->filter.watches && !query->filter.peek) query->key = cursor_key(world, &query->filter);
    return query;
}

// NULL if the query has consumed nothing.
static td_cursor *find_cursor(tide_query *query) {
    td_state *state = &query->world->state;
    if (!query->key) return NULL;
    if (query->cursor >= state->cursors.count || state->cursors.items[query->cursor].key != query->key) {
        query->cursor = 0;
        while (query->cursor < state->cursors.count && state->cursors.items[query->cursor].key != query->key)
            query->cursor++;
    }
    return query->cursor < state->cursors.count ? &state->cursors.items[query->cursor] : NULL;
}

static void keep_cursor(td_state *state, td_cursor *cursor, size_t *kept) {
    td_cursor moved = *cursor;
    *cursor = state->cursors.items[*kept];
    state->cursors.items[(*kept)++] = moved;
}

void td_drop_dead_cursors(tide_world *world) {
    td_state *state = &world->state;
    size_t kept = 0;
    for (tide_query *query = world->queries; query; query = query->next)
        if (find_cursor(query)) keep_cursor(state, find_cursor(query), &kept);
    for (size_t i = kept; i < state->cursors.count; i++)
        if (state->cursors.items[i].key >> TERM_BITS > world->query_serial)
            keep_cursor(state, &state->cursors.items[i], &kept);
    state->cursors.count = kept;
}

static uint64_t since(tide_query *query) {
    const td_cursor *cursor = find_cursor(query);
    return cursor ? cursor->since : 0;
}

void tide_query_free(tide_query *query) {
    if (!query) return;
    tide_world *world = query->world;
    query->freed = true;
    if (query->running) return;
    td_cursor *cursor = find_cursor(query);
    if (cursor) *cursor = world->state.cursors.items[--world->state.cursors.count];
    *(query->previous ? &query->previous->next : &world->queries) = query->next;
    if (query->next) query->next->previous = query->previous;
    td_filter_reset(&world->heap, &query->filter);
    td_free(&world->heap, query, sizeof *query);
}

tide_status td_query_prepare(tide_query *query) {
    tide_world *world = query->world;
    TD_TRY(td_require_writable(world));
    if (query->filter.ready || query->filter.peek) return TIDE_OK;
    if (td_filter_is_new(&query->filter, &world->state)) {
        TD_TRY(td_before_change(world));
        td_loops_interrupt(world);
    }
    return td_filter_prepare(&query->filter, &world->state, &world->registry);
}

// After this, consuming cannot fail.
static tide_status add_cursor(tide_query *query) {
    TD_TRY(td_query_prepare(query));
    if (!query->key) return TIDE_OK;
    TD_TRY(td_before_change(query->world));
    if (find_cursor(query) || TD_PUSH(&query->world->heap, query->world->state.cursors, (td_cursor){query->key, 0}))
        return TIDE_OK;
    return TIDE_NO_MEMORY;
}

tide_status tide_query_consume(tide_query *query) {
    if (!query) return TIDE_INVALID;
    TD_TRY(add_cursor(query));
    if (query->key) td_consume(query->world, &find_cursor(query)->since);
    return TIDE_OK;
}

tide_status tide_query_each(tide_query *query, tide_batch_fn each, void *context) {
    if (!query) return TIDE_INVALID;
    if (!each) return td_fail(&query->world->heap, TIDE_INVALID, "tide_query_each needs a callback");
    TD_TRY(add_cursor(query));
    size_t visited = 0;
    query->running++;
    tide_status status =
        td_loop_run(query, &(td_loop_desc){.each = each, .context = context, .since = since(query)}, &visited);
    if (query->key && (status == TIDE_OK || visited)) td_consume(query->world, &find_cursor(query)->since);
    query->running--;
    if (query->freed) tide_query_free(query);
    return status;
}

// Writes no entities if `out` is NULL.
static tide_status list(tide_query *query, tide_entity *out, size_t capacity, size_t *count) {
    tide_world *world = query->world;
    size_t first = world->spans.count, written = 0;
    *count = 0;
    TD_TRY(td_query_prepare(query));
    if (!capacity) return TIDE_OK;
    TD_TRY(td_spans_add(&world->spans, &query->filter, &world->state, since(query), capacity, count));
    if (*count > capacity) *count = capacity;
    for (size_t s = first; out && written < *count; s++)
        for (size_t i = 0; i < td_span_size(&world->spans.items[s]) && written < *count; i++)
            out[written++] = td_span_entity(&world->spans.items[s], i);
    td_spans_pop(&world->heap, &world->spans, first);
    return TIDE_OK;
}

tide_status tide_query_count(tide_query *query, size_t *count) {
    if (!query) return TIDE_INVALID;
    if (!count) return td_fail(&query->world->heap, TIDE_INVALID, "tide_query_count has nowhere to write");
    TD_TRY(td_require_writable(query->world));
    if (since(query)) return list(query, NULL, SIZE_MAX, count);
    return td_filter_count(&query->filter, &query->world->state, count);
}

tide_status tide_query_entities(tide_query *query, tide_entity *out, size_t capacity, size_t *count) {
    if (!query) return TIDE_INVALID;
    if (!count || (capacity && !out))
        return td_fail(&query->world->heap, TIDE_INVALID, "tide_query_entities has nowhere to write");
    return list(query, out, capacity, count);
}

bool tide_query_matches(const tide_query *query, tide_entity entity) {
    if (!query) return false;
    const td_state *state = &query->world->state;
    const td_record *record = td_record_of(&state->entities, entity);
    return record && td_filter_accepts(&query->filter, td_archetype_of(state, record));
}
