#include "query/spans.h"

#include "query/linked.h"
#include "query/order.h"

#include <stdlib.h>

// A callback that can gather gets a roster instead of spans if there are this many, and they are this short on average.
enum { MANY_SPANS = 16, SHORT_SPAN = 4 };

// A roster notes a stretch of at least this many entries, whose packed values it then need not look up.
enum { LONG_STRETCH = 8 };

typedef struct search {
    td_spans *spans;
    td_roster *roster;
    td_filter *filter;
    td_state *state;
    uint64_t since;
    bool watches; // it applies the change filters
    size_t count, enough;
    size_t unseen;      // at least as many as the accepted dirty entities not yet found
    uint64_t number;    // the `accepted` of the matching archetypes, or zero if it is not set
    uint32_t archetype; // otherwise the last one tested, since neighbours are often alike
    bool accepted;
} search;

// Spans.

static inline bool add_run(search *s, td_chunk *chunk, const td_match *match, uint32_t from, uint32_t to) {
    s->count += to - from;
    return TD_PUSH(s->state->heap, *s->spans, (td_span){chunk, match->sources, (uint16_t)from, (uint16_t)to});
}

// Adds a span for each run of clear bits in `skipped`.
static bool add_runs(search *s, td_chunk *chunk, const td_match *match, const uint64_t *skipped) {
    for (uint32_t from = 0, to = 0; (from = td_bit_find(skipped, to, chunk->count, false)) < chunk->count;) {
        to = td_bit_find(skipped, from, chunk->count, true);
        if (!add_run(s, chunk, match, from, to)) return false;
    }
    return true;
}

// A bit for each of 64 rows that was written, or added, after `since`. Bits for rows from `count` on mean nothing.
static uint64_t changed_rows(const td_marks *marks, uint32_t word, uint32_t count, bool added, uint64_t since) {
    if (!added && marks->recent[word].others <= since) return marks->recent[word].rows;
    uint64_t bits = 0;
    for (uint32_t row = (word + 1) * 64 < count ? (word + 1) * 64 : count; row-- > word * 64;)
        bits = bits * 2 + ((added ? marks->rows[row].added : marks->rows[row].changed) > since);
    return bits;
}

// Whether `changed_any` can be tested for a chunk at a time. Otherwise each entity is tested, as the roster is made.
static bool tests_any_by_chunk(const td_filter *filter) {
    return filter->changed_any && !(filter->changed_any & filter->unpacked);
}

static int by_place(const void *a, const void *b) {
    return (*(const uint32_t *)a > *(const uint32_t *)b) - (*(const uint32_t *)a < *(const uint32_t *)b);
}

static bool list_traced(search *s) {
    td_filter *filter = s->filter;
    const td_entities *entities = &s->state->entities;
    filter->traced.count = 0;
    for (uint32_t i = filter->column_count; i < filter->watch_end; i++) {
        const td_trace *trace = td_type_data_of(s->state, filter->terms[i].type).trace;
        const td_links *links = td_links_of(s->state, filter->terms[i].type);
        if (!(filter->changed_any >> i & 1) || !(s->since || links)) continue;
        for (const td_traced *at = td_trace_next(trace, entities, 0, s->since); at;
             at = td_trace_next(trace, entities, td_slot(at->entity), s->since))
            if ((s->since || td_links_any(links, TD_TARGETS, td_slot(at->entity))) &&
                !TD_PUSH(s->state->heap, filter->traced, entities->records.items[td_slot(at->entity)].place))
                return false;
    }
    if (filter->traced.count > 1) qsort(filter->traced.items, filter->traced.count, sizeof(uint32_t), by_place);
    return true;
}

// Sets a bit for each of the chunk's places that passes `changed_any`. Returns false if it is sure that none does.
static bool find_any_changed(const search *s, const td_chunk *chunk, const td_match *match, uint64_t *passed) {
    const td_filter *filter = s->filter;
    const uint32_t *traced = filter->traced.items;
    size_t at = 0;
    bool some = false;
    for (size_t end = filter->traced.count; at < end;) {
        size_t middle = at + (end - at) / 2;
        if (traced[middle] < chunk->place) {
            at = middle + 1;
        } else {
            end = middle;
        }
    }
    for (; at < filter->traced.count && traced[at] - chunk->place < TD_PAGE_ROWS; at++, some = true)
        passed[td_row_offset(traced[at]) / 64] |= UINT64_C(1) << traced[at] % 64;
    for (uint32_t i = filter->column_count; i < filter->watch_end; i++) {
        uint32_t column = filter->sources.items[match->sources + i].index;
        if (!(filter->changed_any >> i & 1) || column == TD_NO_POOL) continue;
        const td_page *page = td_pool_page(match->cluster->pools[column], chunk->rows[column]);
        for (uint32_t word = 0; page->newest > s->since && word < TD_PAGE_WORDS; word++, some = true)
            if (page->marks->newest[word] > s->since)
                passed[word] |= changed_rows(page->marks, word, chunk->count, false, s->since);
    }
    return some;
}

static bool add_changed(search *s, td_chunk *chunk, const td_match *match) {
    const td_filter *filter = s->filter;
    uint64_t skipped[TD_PAGE_WORDS];
    static const uint64_t none[TD_PAGE_WORDS];
    memcpy(skipped, chunk->stale_count ? chunk->stale : none, sizeof skipped);
    if (tests_any_by_chunk(filter)) {
        uint64_t passed[TD_PAGE_WORDS] = {0};
        if (!find_any_changed(s, chunk, match, passed)) return true;
        for (uint32_t word = 0; word < TD_PAGE_WORDS; word++) skipped[word] |= ~passed[word];
    }
    for (uint32_t i = filter->column_count; i < filter->watch_end; i++) {
        if ((filter->unpacked | filter->changed_any) >> i & 1) continue;
        uint32_t column = filter->sources.items[match->sources + i].index;
        const td_marks *marks = td_pool_page(match->cluster->pools[column], chunk->rows[column])->marks;
        bool added = filter->terms[i].access == TIDE_ADDED;
        for (uint32_t word = 0; word < TD_PAGE_WORDS; word++)
            skipped[word] |=
                marks->newest[word] > s->since ? ~changed_rows(marks, word, chunk->count, added, s->since) : UINT64_MAX;
    }
    return add_runs(s, chunk, match, skipped);
}

// A chunk in which the type of `term` is unchanged is skipped with one comparison.
static bool add_changed_chunks(search *s, const td_match *match, uint32_t term, size_t enough) {
    uint32_t column = s->filter->sources.items[match->sources + term].index;
    const td_pool *pool = match->cluster->pools[column];
    td_chunk *const *chunks = match->cluster->chunks.items;
    for (size_t i = 0, count = match->cluster->chunks.count; i < count; i++) {
        if (td_pool_page(pool, chunks[i]->rows[column])->newest <= s->since) continue;
        if (s->count >= enough) break;
        if (!add_changed(s, chunks[i], match)) return false;
    }
    return true;
}

static bool add_any_changed_chunks(search *s, const td_match *match, size_t enough) {
    for (size_t i = 0; i < match->cluster->chunks.count && s->count < enough; i++)
        if (!add_changed(s, match->cluster->chunks.items[i], match)) return false;
    return true;
}

// A chunk that is not full is the last in use, so for a small cluster only the first chunk is read.
static inline bool add_chunks(search *s, const td_match *match, size_t enough) {
    td_chunk *chunk = match->first;
    for (size_t next = 1; chunk->count; chunk = match->cluster->chunks.items[next++]) {
        if (!(chunk->stale_count ? add_runs(s, chunk, match, chunk->stale) : add_run(s, chunk, match, 0, chunk->count)))
            return false;
        if (chunk->count < chunk->capacity || next == match->cluster->chunks.count || s->count >= enough) break;
    }
    return true;
}

// Adds the spans of all matching clusters. It tests only packed types.
static bool add_clusters(search *s, size_t enough) {
    td_filter *filter = s->filter;
    uint32_t watched = filter->column_count;
    while (watched < filter->watch_end && (filter->unpacked | filter->changed_any) >> watched & 1) watched++;
    bool watches = s->watches && watched < filter->watch_end, sifts = filter->unpacked;
    bool watches_any = s->watches && tests_any_by_chunk(filter);
    if (watches_any && !list_traced(s)) return false;
    for (size_t m = 0, count = filter->matches.count; m < count && s->count < enough; m++) {
        td_match *match = &filter->matches.items[m];
        if (TD_UNLIKELY(!match->first)) {
            if (!match->cluster->chunks.count) continue;
            td_filter_locate(filter, match);
        }
        if (sifts && !match->cluster->wanted) continue;
        bool added = watches       ? add_changed_chunks(s, match, watched, enough)
                     : watches_any ? add_any_changed_chunks(s, match, enough)
                                   : add_chunks(s, match, enough);
        if (!added) return false;
    }
    return true;
}

// The roster.

// Marks the accepted archetypes, so that the terms need not be tested for each entity. Call td_filter_count first.
static void number_archetypes(search *s) {
    td_archetypes *index = &s->state->archetypes;
    s->number = ++index->searches;
    for (size_t i = 0; i < s->filter->archetypes.count; i++)
        index->all.items[s->filter->archetypes.items[i]].accepted = s->number;
}

static inline bool is_accepted(search *s, const td_record *record) {
    if (s->number) return td_archetype_of(s->state, record)->accepted == s->number;
    if (record->archetype != s->archetype) {
        s->archetype = record->archetype;
        s->accepted = td_filter_accepts(s->filter, td_archetype_of(s->state, record));
    }
    return s->accepted;
}

// Tests what an entity's archetype cannot tell.
static inline bool passes_tests(const search *s, tide_entity entity) {
    if (s->filter->linked && !td_filter_links_pass(s->filter, s->state, td_slot(entity))) return false;
    return !s->watches || td_filter_changed(s->filter, s->state, td_slot(entity), s->since);
}

// Sets each cluster's `wanted` to the number of accepted entities that belong there. A query for a rare unpacked type
// can then skip the clusters that have none, and leave a cluster once it has found them all.
static tide_status count_wanted(td_filter *filter, td_state *state) {
    for (size_t i = 0; i < filter->archetypes.count; i++) {
        uint32_t number = filter->archetypes.items[i];
        if (state->archetypes.all.items[number].entity_count && !td_state_home(state, number)) return TIDE_NO_MEMORY;
    }
    TD_TRY(td_filter_match(filter, state));
    for (size_t m = 0; m < filter->matches.count; m++) filter->matches.items[m].cluster->wanted = 0;
    for (size_t i = 0; i < filter->archetypes.count; i++) {
        const td_archetype *archetype = &state->archetypes.all.items[filter->archetypes.items[i]];
        if (archetype->entity_count) archetype->home->wanted += (uint32_t)archetype->entity_count;
    }
    return TIDE_OK;
}

// Tests a span's entities for the unpacked types, and writes those that pass to `out`. Returns how many it wrote.
static size_t sift(search *s, td_span span, tide_entity *out, size_t most) {
    const td_record *records = s->state->entities.records.items;
    const td_archetype *archetypes = s->state->archetypes.all.items;
    const tide_entity *entities = span.chunk->entities;
    uint32_t wanted = span.chunk->cluster->wanted;
    uint64_t number = s->number;
    bool tests = s->filter->watches || s->filter->linked;
    size_t count = 0;
    for (uint32_t at = span.from; at < span.to && wanted && count < most; at++) {
        tide_entity entity = out[count] = entities[at];
        bool accepted = archetypes[records[td_slot(entity)].archetype].accepted == number;
        wanted -= accepted;
        count += tests ? accepted && passes_tests(s, entity) : accepted;
    }
    span.chunk->cluster->wanted = wanted;
    return count;
}

// Whether all of a cluster's entities are known to match, so that its spans need no sifting.
static bool is_all_wanted(const search *s, const td_cluster *cluster) {
    if (!s->filter->unpacked) return true;
    if (s->filter->linked) return false;
    return !s->filter->watches && !s->state->dirty.count && cluster->wanted == cluster->count - cluster->hole_count;
}

// Moves the entities of the spans from `first` on into the roster.
static bool enrol_spans(search *s, size_t first) {
    td_roster *roster = s->roster;
    for (size_t i = first; i < s->spans->count && roster->entities.count < s->enough; i++) {
        td_span span = s->spans->items[i];
        size_t size = (size_t)(span.to - span.from), count = roster->entities.count;
        if (!TD_RESERVE(s->state->heap, roster->entities, count + size)) return false;
        if (is_all_wanted(s, span.chunk->cluster)) {
            if (size > s->enough - count) size = s->enough - count;
            memcpy(roster->entities.items + count, span.chunk->entities + span.from, size * sizeof(tide_entity));
        } else {
            size = sift(s, span, roster->entities.items + count, s->enough - count);
        }
        if (size >= LONG_STRETCH && size == (size_t)(span.to - span.from) &&
            !TD_PUSH(s->state->heap, roster->stretches, (td_stretch){(uint32_t)count, (uint32_t)size}))
            return false;
        roster->entities.count += size;
    }
    s->spans->count = first;
    s->count = roster->entities.count;
    return true;
}

// Moves the dead ids in a range of the dirty list to its start. That is safe, as only the order of live ids is state.
static void gather_dead(const td_state *state, size_t from, size_t to) {
    tide_entity *dirty = state->dirty.items;
    for (size_t at = to; at-- > from;) {
        tide_entity entity = dirty[at];
        if (!td_record_of(&state->entities, entity)) continue;
        dirty[at] = dirty[--to];
        dirty[to] = entity;
    }
}

// Adds the matching dirty entities. A loop that changes many entities may run a small query for each, so this must not
// read the whole list each time. It stops once it has found them all, and it moves dead ids to the front and remembers
// how many there are. If the list has been rebuilt since, `last_dead` is no longer in it, and the count is discarded.
static bool add_dirty(search *s) {
    const tide_entity *dirty = s->state->dirty.items;
    size_t count = s->state->dirty.count, at = s->filter->dead_count, dead = 0;
    if (!at || at > count || dirty[at - 1] != s->filter->last_dead) at = 0;
    while (at < count && !td_record_of(&s->state->entities, dirty[at])) s->filter->last_dead = dirty[at++];
    s->filter->dead_count = at;
    for (; at < count && s->count < s->enough && s->unseen; at++) {
        const td_record *record = td_record_of(&s->state->entities, dirty[at]);
        dead += !record;
        if (!record || !is_accepted(s, record)) continue;
        s->unseen--;
        if (!passes_tests(s, dirty[at])) continue;
        if (!TD_PUSH(s->state->heap, s->roster->entities, dirty[at])) return false;
        s->count++;
    }
    if (dead > TD_LONG_DIRTY_LIST) gather_dead(s->state, s->filter->dead_count, at);
    return true;
}

// How many of the `total` accepted entities are dirty, or more. The spans so far hold all the clean ones, unless a
// change filter left some out.
static size_t count_unseen(const search *s, size_t total) {
    const td_filter *filter = s->filter;
    if (!filter->watches) return total - s->count;
    for (size_t m = 0; !filter->unpacked && m < filter->matches.count; m++) {
        const td_cluster *cluster = filter->matches.items[m].cluster;
        for (size_t i = 0; i < cluster->chunks.count; i++)
            total -= cluster->chunks.items[i]->count - cluster->chunks.items[i]->stale_count;
    }
    return total;
}

// A number that grows whenever an accepted entity comes, goes or moves. It is comparable while the caches are valid.
static uint64_t stamp_of(const td_filter *filter, const td_state *state) {
    uint64_t stamp = filter->parents_first ? state->tree->changes : 0;
    if (filter->linked) stamp += td_filter_links_stamp(filter, state);
    for (size_t i = 0; i < filter->archetypes.count; i++) {
        const td_archetype *archetype = &state->archetypes.all.items[filter->archetypes.items[i]];
        stamp += 2 * archetype->departures + archetype->entity_count;
    }
    for (size_t m = 0; m < filter->matches.count; m++) stamp += filter->matches.items[m].cluster->packs;
    return stamp;
}

static bool has_changed_value(const td_pool *pool, uint64_t since) {
    for (size_t page = 1; pool && page < pool->pages.count; page++)
        if (pool->pages.items[page].newest > since) return true;
    return false;
}

// Whether the change filters let no entity pass, as far as that shows without testing any.
static bool is_all_unchanged(const search *s) {
    const td_filter *filter = s->filter;
    bool any_changed = !filter->changed_any;
    for (uint32_t i = filter->column_count; i < filter->watch_end; i++) {
        td_type_data data = td_type_data_of(s->state, filter->terms[i].type);
        if (filter->changed_any >> i & 1) {
            any_changed = any_changed || data.trace->newest > s->since || has_changed_value(data.pool, s->since);
        } else if (filter->unpacked >> i & 1 && !has_changed_value(data.pool, s->since)) {
            return true;
        }
    }
    return !any_changed;
}

// `listed` says whether the spans from `first` on are there already. With `everything`, they end up in the roster.
static tide_status make_roster(search *s, size_t first, bool listed, bool everything) {
    td_filter *filter = s->filter;
    size_t total = 0;
    bool counted = everything || s->state->dirty.count > TD_LONG_DIRTY_LIST;
    if (counted) TD_TRY(td_filter_count(filter, s->state, &total));
    bool lasts = counted && !filter->watches;
    uint64_t stamp = lasts ? stamp_of(filter, s->state) : 0;
    td_roster *last = filter->roster;
    if (lasts && last && last->whole && last->stamp == stamp && last->everything == everything) {
        if (everything) s->spans->count = first;
        s->count = last->entities.count + (everything ? 0 : s->count);
        s->roster = last;
        return TIDE_OK;
    }

    if (counted) number_archetypes(s);
    if (filter->unpacked) TD_TRY(count_wanted(filter, s->state));
    if (!listed && !add_clusters(s, filter->unpacked ? SIZE_MAX : s->enough)) return TIDE_NO_MEMORY;
    s->roster = td_roster_renew(s->state->heap, &filter->roster);
    if (!s->roster || (everything && !enrol_spans(s, first))) return TIDE_NO_MEMORY;
    if (counted) s->unseen = count_unseen(s, total);
    if (!add_dirty(s)) return TIDE_NO_MEMORY;
    if (filter->parents_first) TD_TRY(td_roster_sort(s->roster, s->state));
    s->roster->whole = lasts && (s->count == total || s->count < s->enough);
    s->roster->everything = everything;
    s->roster->stamp = stamp;
    return TIDE_OK;
}

static tide_status search_all(search *s, size_t first) {
    const td_filter *filter = s->filter;
    TD_TRY(td_filter_match(s->filter, s->state));
    if (filter->unpacked && s->watches && is_all_unchanged(s)) return TIDE_OK;
    if (filter->unpacked || filter->parents_first) return make_roster(s, first, false, true);
    if (!add_clusters(s, s->enough)) return TIDE_NO_MEMORY;
    if (s->count >= s->enough) return TIDE_OK;
    size_t spans = s->spans->count - first;
    bool fragmented = filter->gathers && spans >= MANY_SPANS && s->count < spans * SHORT_SPAN;
    if (fragmented || s->state->dirty.count) return make_roster(s, first, true, fragmented);
    // A large roster, left from before a pack, is no longer needed.
    if (filter->roster && filter->roster->entities.capacity > TD_KEPT_ENTRIES) {
        td_roster_release(s->state->heap, filter->roster);
        s->filter->roster = NULL;
    }
    return TIDE_OK;
}

static inline tide_status list_changed(td_listing *listing, td_spans *spans, td_filter *filter, td_state *state,
                                       uint64_t since, bool watches, size_t enough) {
    search s = {.spans = spans,
                .filter = filter,
                .state = state,
                .since = since,
                .watches = watches,
                .enough = filter->parents_first ? SIZE_MAX : enough,
                .unseen = SIZE_MAX,
                .archetype = UINT32_MAX};
    size_t first = spans->count;
    tide_status status = search_all(&s, first);
    if (status != TIDE_OK) {
        spans->count = first;
        return status;
    }
    if (s.roster && !s.roster->entities.count) s.roster = NULL;
    if (s.roster) s.roster->references++;
    *listing = (td_listing){first, spans->count, s.roster, s.count};
    return TIDE_OK;
}

static bool enrol_pending(td_roster *roster, const td_filter *filter, const td_state *state, uint64_t since,
                          const tide_entity *entities, size_t count) {
    for (const tide_entity *entity = entities; entity < entities + count; entity++) {
        bool pending = td_filter_changed(filter, state, td_slot(*entity), since) ||
                       td_unfinished_has(&state->unfinished, since, *entity);
        if (pending && !TD_PUSH(state->heap, roster->entities, *entity)) return false;
    }
    return true;
}

// After a failed run, lists the matching entities that have changed or were left unfinished, in their usual order.
static TD_NOINLINE tide_status list_pending(td_listing *listing, td_spans *spans, td_filter *filter, td_state *state,
                                            uint64_t since) {
    td_listing all;
    TD_TRY(list_changed(&all, spans, filter, state, 0, false, SIZE_MAX));
    td_roster *roster = td_roster_renew(state->heap, &filter->roster);
    bool listed = roster != NULL;
    for (size_t i = all.first; listed && i < all.end; i++) {
        td_span span = spans->items[i];
        listed = enrol_pending(roster, filter, state, since, span.chunk->entities + span.from,
                               (size_t)(span.to - span.from));
    }
    if (listed && all.roster)
        listed = enrol_pending(roster, filter, state, since, all.roster->entities.items, all.roster->entities.count);
    td_listing_end(&all, spans, state->heap);
    if (!listed) return TIDE_NO_MEMORY;
    size_t count = roster->entities.count;
    if (count && filter->parents_first) TD_TRY(td_roster_sort(roster, state));
    if (count) roster->references++;
    *listing = (td_listing){spans->count, spans->count, count ? roster : NULL, count};
    return TIDE_OK;
}

tide_status td_listing_begin_unsorted(td_listing *listing, td_spans *spans, td_filter *filter, td_state *state,
                                      uint64_t since, size_t enough) {
    size_t first = 0;
    if (TD_UNLIKELY(state->unfinished.count) && filter->watches &&
        td_unfinished_find(&state->unfinished, since, &first))
        return list_pending(listing, spans, filter, state, since);
    return list_changed(listing, spans, filter, state, since, filter->watches, enough);
}

tide_status td_listing_begin_sorted(td_listing *listing, td_spans *spans, td_filter *filter, td_state *state,
                                    uint64_t since) {
    td_listing unsorted;
    td_roster *roster = NULL;
    size_t total = 0;
    TD_TRY(td_filter_count(filter, state, &total)); // for the stamp
    TD_TRY(td_listing_begin_unsorted(&unsorted, spans, filter, state, since, SIZE_MAX));
    tide_status status =
        td_order_sort(filter->order, state, &unsorted, spans, !filter->watches, stamp_of(filter, state), &roster);
    td_listing_end(&unsorted, spans, state->heap);
    TD_TRY(status);
    if (roster) roster->references++;
    *listing = (td_listing){spans->count, spans->count, roster, unsorted.count};
    return TIDE_OK;
}
