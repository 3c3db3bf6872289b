#include "world/lineup.h"

#include "query/linked.h"
#include "world/query.h"

// Whether no entity has come to match, or moved within the listing, since the last call. It also catches up.
static bool lineup_holds(tide_query *query) {
    const td_state *state = &query->world->state;
    const td_filter *filter = &query->filter;
    td_lineup *lineup = &query->lineup;
    // An entity often passes through an accepted archetype on its way out. Such an arrival is harmless.
    uint64_t arrivals = 0, harmless = 0, openings = td_filter_openings(filter, state);
    for (size_t i = 0; i < filter->archetypes.count; i++) {
        const td_archetype *archetype = &state->archetypes.all.items[filter->archetypes.items[i]];
        arrivals += archetype->departures + archetype->entity_count;
        harmless += archetype->newcomer_at > lineup->structure && !tide_query_matches(query, archetype->newcomer);
    }
    bool holds = lineup->version == state->clusters.version && lineup->packs == state->clusters.packs &&
                 lineup->arrivals + harmless == arrivals && lineup->openings == openings;
    lineup->version = state->clusters.version;
    lineup->packs = state->clusters.packs;
    lineup->structure = query->world->counters.structure;
    lineup->arrivals = arrivals;
    lineup->openings = openings;
    return holds;
}

static tide_status make_lineup(tide_query *query, size_t length) {
    td_lineup *lineup = &query->lineup;
    lineup->entities.count = lineup->next = 0;
    if (!TD_RESERVE(&query->world->heap, lineup->entities, length)) return TIDE_NO_MEMORY;
    TD_TRY(td_query_list(query, lineup->entities.items, length, &lineup->entities.count));
    lineup->whole = lineup->entities.count < length;
    return TIDE_OK;
}

// Whether the search that found this entity first may have tested many before it.
static bool was_sifted(const tide_query *query, tide_entity first) {
    const td_state *state = &query->world->state;
    return query->filter.unpacked ||
           (state->dirty.count > TD_LONG_DIRTY_LIST && td_record_of(&state->entities, first)->stamp & TD_DIRTY);
}

static tide_status search_for_first(tide_query *query, tide_entity *out, size_t *count) {
    td_lineup *lineup = &query->lineup;
    td_heap *heap = &query->world->heap;
    size_t total = 0;
    lineup->entities.count = lineup->next = 0;
    if (TD_UNLIKELY(lineup->entities.capacity > TD_KEPT_ENTRIES)) TD_RELEASE(heap, lineup->entities);
    TD_TRY(td_query_list(query, out, 1, count));
    if (!*count || !was_sifted(query, *out)) return TIDE_OK;
    TD_TRY(td_filter_count(&query->filter, &query->world->state, &total)); // for its archetypes
    (void)lineup_holds(query);
    lineup->whole = false;
    return TD_PUSH(heap, lineup->entities, *out) ? TIDE_OK : TIDE_NO_MEMORY;
}

tide_status td_lineup_first(tide_query *query, tide_entity *out, size_t *count) {
    td_filter *filter = &query->filter;
    td_lineup *lineup = &query->lineup;
    size_t total = 0;
    if (filter->order || filter->parents_first || filter->watches) return td_query_list(query, out, 1, count);
    if (!lineup->entities.count) return search_for_first(query, out, count);
    *count = 0;
    TD_TRY(td_query_prepare(query));
    TD_TRY(td_filter_count(filter, &query->world->state, &total));
    if (!lineup_holds(query)) return search_for_first(query, out, count);
    while (lineup->next < lineup->entities.count && !tide_query_matches(query, lineup->entities.items[lineup->next]))
        lineup->next++;
    if (lineup->next == lineup->entities.count && !lineup->whole)
        TD_TRY(make_lineup(query, 2 * lineup->entities.count));
    *count = lineup->next < lineup->entities.count;
    if (*count) *out = lineup->entities.items[lineup->next];
    return TIDE_OK;
}
