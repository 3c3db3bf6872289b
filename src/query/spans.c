#include "query/spans.h"

enum { LONG_DIRTY_LIST = 64 };

typedef struct search {
    td_spans *spans;
    td_filter *filter;
    const td_state *state;
    uint64_t since;
    size_t count;
    size_t unseen;      // accepted entities that are dirty and not yet met, or more
    uint32_t archetype; // the last one tested, since neighbours are often alike
    bool accepted;
} search;

static bool add_run(search *s, td_chunk *chunk, td_match match, uint32_t from, uint32_t to) {
    s->count += to - from;
    return TD_PUSH(s->state->heap, *s->spans,
                   (td_span){.chunk = chunk, .pools = match.pools, .from = (uint16_t)from, .to = (uint16_t)to});
}

// A run for each stretch of clear bits.
static bool add_runs(search *s, td_chunk *chunk, td_match match, const uint64_t *skipped) {
    for (uint32_t from = 0, to = 0; (from = td_bit_find(skipped, to, chunk->count, false)) < chunk->count;) {
        to = td_bit_find(skipped, from, chunk->count, true);
        if (!add_run(s, chunk, match, from, to)) return false;
    }
    return true;
}

static const td_page *term_page(const search *s, const td_chunk *chunk, td_match match, uint32_t term) {
    uint32_t index = s->filter->pools.items[match.pools + term];
    return td_pool_page(match.cluster->pools[index], chunk->rows[index]);
}

// Which of a word's rows were stored to, or added, after `since`. Its bits for rows from `count` on mean nothing.
static uint64_t changed_rows(const td_marks *marks, uint32_t word, uint32_t count, bool added, uint64_t since) {
    if (!added && marks->recent[word].others <= since) return marks->recent[word].rows;
    uint64_t bits = 0;
    for (uint32_t row = (word + 1) * 64 < count ? (word + 1) * 64 : count; row-- > word * 64;)
        bits = bits * 2 + ((added ? marks->rows[row].added : marks->rows[row].changed) > since);
    return bits;
}

static bool add_changed(search *s, td_chunk *chunk, td_match match) {
    const td_filter *filter = s->filter;
    uint64_t skipped[TD_PAGE_WORDS];
    static const uint64_t none[TD_PAGE_WORDS];
    memcpy(skipped, chunk->stale_count ? chunk->stale : none, sizeof skipped);
    for (uint32_t i = filter->column_count; i < filter->term_count; i++) {
        if (!td_term_watches(filter->terms[i])) continue;
        const td_marks *marks = term_page(s, chunk, match, i)->marks;
        bool added = filter->terms[i].access == TIDE_ADDED;
        for (uint32_t word = 0; word < TD_PAGE_WORDS; word++)
            skipped[word] |=
                marks->newest[word] > s->since ? ~changed_rows(marks, word, chunk->count, added, s->since) : UINT64_MAX;
    }
    return add_runs(s, chunk, match, skipped);
}

// Passes over a chunk at the cost of one comparison, if the first type that the filter watches is unchanged in it.
static bool add_changed_chunks(search *s, td_match match, size_t enough) {
    uint32_t term = s->filter->column_count;
    while (!td_term_watches(s->filter->terms[term])) term++;
    uint32_t column = s->filter->pools.items[match.pools + term];
    const td_pool *pool = match.cluster->pools[column];
    td_chunk *const *chunks = match.cluster->chunks.items;
    for (size_t i = 0, count = match.cluster->chunks.count; i < count; i++) {
        if (td_pool_page(pool, chunks[i]->rows[column])->newest <= s->since) continue;
        if (s->count >= enough) break;
        if (!add_changed(s, chunks[i], match)) return false;
    }
    return true;
}

static bool add_chunks(search *s, td_match match, size_t enough) {
    for (size_t i = 0; i < match.cluster->chunks.count && s->count < enough; i++) {
        td_chunk *chunk = match.cluster->chunks.items[i];
        if (!chunk->count) break;
        if (!(chunk->stale_count ? add_runs(s, chunk, match, chunk->stale) : add_run(s, chunk, match, 0, chunk->count)))
            return false;
    }
    return true;
}

static bool add_if_matching(search *s, tide_entity entity) {
    const td_record *record = td_record_of(&s->state->entities, entity);
    if (!record) return true;
    if (record->archetype != s->archetype) {
        s->archetype = record->archetype;
        s->accepted = td_filter_accepts(s->filter, td_archetype_of(s->state, record));
    }
    s->unseen -= s->accepted;
    if (!s->accepted || !td_filter_changed(s->filter, s->state, td_slot(entity), s->since)) return true;
    s->count++;
    return TD_PUSH(s->state->heap, *s->spans, (td_span){.entity = entity});
}

static bool add_by_slot(search *s, size_t enough) {
    const td_entities *entities = &s->state->entities;
    for (uint32_t slot = 1; slot < entities->records.count && s->count < enough; slot++)
        if (!add_if_matching(s, td_entity_at(entities, slot))) return false;
    return true;
}

static bool count_unseen(search *s) {
    if (td_filter_count(s->filter, s->state, &s->unseen) != TIDE_OK) return false;
    for (size_t m = 0; m < s->filter->matches.count; m++) {
        const td_cluster *cluster = s->filter->matches.items[m].cluster;
        for (size_t i = 0; i < cluster->chunks.count; i++)
            s->unseen -= cluster->chunks.items[i]->count - cluster->chunks.items[i]->stale_count;
    }
    return true;
}

// Moves the dead of a stretch of the dirty list to its start. Only the order of the living is state.
static void gather_dead(const td_state *state, size_t from, size_t to) {
    tide_entity *dirty = state->dirty.items;
    for (size_t at = to; at-- > from;) {
        tide_entity entity = dirty[at];
        if (!td_record_of(&state->entities, entity)) continue;
        dirty[at] = dirty[--to];
        dirty[to] = entity;
    }
}

// A loop that changes many entities may run a small query for each, so a long list is not searched further than it
// must be, and the dead are gathered at its start and passed over once. A dead id leaves the list for good when that
// is rewritten, so finding the last of them in its place shows that those before it are the same.
static bool add_dirty(search *s, size_t enough) {
    const tide_entity *dirty = s->state->dirty.items;
    size_t count = s->state->dirty.count, at = s->filter->dead_count, dead = 0;
    if (count > LONG_DIRTY_LIST && !count_unseen(s)) return false;
    if (!at || at > count || dirty[at - 1] != s->filter->last_dead) at = 0;
    while (at < count && !td_record_of(&s->state->entities, dirty[at])) s->filter->last_dead = dirty[at++];
    s->filter->dead_count = at;
    for (; at < count && s->count < enough && s->unseen; at++) {
        dead += !td_record_of(&s->state->entities, dirty[at]);
        if (!add_if_matching(s, dirty[at])) return false;
    }
    if (dead > LONG_DIRTY_LIST) gather_dead(s->state, s->filter->dead_count, at);
    return true;
}

static bool add_by_cluster(search *s, size_t enough) {
    for (size_t m = 0; m < s->filter->matches.count; m++) {
        td_match match = s->filter->matches.items[m];
        if (!(s->filter->watches ? add_changed_chunks(s, match, enough) : add_chunks(s, match, enough))) return false;
    }
    return s->count >= enough || add_dirty(s, enough);
}

tide_status td_spans_add(td_spans *spans, td_filter *filter, const td_state *state, uint64_t since, size_t enough,
                         size_t *count) {
    search s = {spans, filter, state, since, .unseen = SIZE_MAX, .archetype = UINT32_MAX};
    size_t first = spans->count;
    if (filter->parents_first) enough = SIZE_MAX;
    if (!filter->peek) TD_TRY(td_filter_match(filter, state));
    bool whole = filter->peek ? add_by_slot(&s, enough) : add_by_cluster(&s, enough);
    if (whole && filter->parents_first) whole = td_spans_sort(spans, first, s.count, state) == TIDE_OK;
    if (!whole) spans->count = first;
    *count = s.count;
    return whole ? TIDE_OK : TIDE_NO_MEMORY;
}
