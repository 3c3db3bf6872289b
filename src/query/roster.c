#include "query/roster.h"

static void free_arrays(td_heap *heap, td_roster *roster) {
    TD_RELEASE(heap, roster->entities);
    TD_RELEASE(heap, roster->stretches);
    TD_RELEASE(heap, roster->ends);
    TD_RELEASE(heap, roster->adjacent);
    TD_RELEASE(heap, roster->rows);
}

void td_roster_release(td_heap *heap, td_roster *roster) {
    if (!roster || --roster->references) return;
    free_arrays(heap, roster);
    td_free(heap, roster, sizeof *roster);
}

td_roster *td_roster_renew(td_heap *heap, td_filter *filter) {
    td_roster *roster = filter->roster;
    if (!roster || roster->references > 1) {
        td_roster_release(heap, roster);
        roster = filter->roster = td_alloc_zero(heap, sizeof *roster);
        if (!roster) return NULL;
        roster->references = 1;
    }
    if (roster->entities.capacity > TD_KEPT_ENTRIES + 8 * roster->entities.count) free_arrays(heap, roster);
    roster->entities.count = roster->stretches.count = roster->ends.count = 0;
    roster->whole = roster->located = false;
    return roster;
}

tide_status td_roster_reserve_ends(td_heap *heap, td_roster *roster) {
    size_t words = roster->entities.count / 64 + 1;
    if (roster->ends.count) return TIDE_OK;
    if (!TD_RESERVE(heap, roster->ends, words)) return TIDE_NO_MEMORY;
    memset(roster->ends.items, 0, words * sizeof(uint64_t));
    roster->ends.count = words;
    return TIDE_OK;
}

// Works on copies of the pool's members, which the stores cannot alias.
static void look_up(const td_pool *pool, bool optional, const tide_entity *entities, size_t count, void **rows) {
    const td_sparse index = pool->index;
    const td_page *pages = pool->pages.items;
    size_t size = pool->size;
    for (size_t i = 0; !optional && i < count; i++) {
        uint32_t row = *(const uint32_t *)td_sparse_at(&index, td_slot(entities[i]), sizeof row);
        rows[i] = pages[row >> TD_ROW_BITS].values + td_row_offset(row) * size;
    }
    for (size_t i = 0; optional && i < count; i++) {
        const uint32_t *row = td_sparse_find(&index, td_slot(entities[i]), sizeof *row);
        rows[i] = row && *row ? pages[*row >> TD_ROW_BITS].values + td_row_offset(*row) * size : NULL;
    }
}

// In a stretch only the first entity's packed value is looked up.
static void locate_column(td_roster *roster, const td_pool *pool, bool optional, void **rows) {
    const tide_entity *entities = roster->entities.items;
    size_t at = 0, count = roster->entities.count;
    for (size_t i = 0; pool->packed && i < roster->stretches.count; i++) {
        td_stretch stretch = roster->stretches.items[i];
        look_up(pool, optional, entities + at, stretch.first + 1 - at, rows + at);
        char *value = rows[stretch.first];
        size_t size = pool->size, end = (size_t)stretch.first + stretch.count;
        for (at = stretch.first + 1; value && at < end; at++) rows[at] = value += size;
        for (; at < end; at++) rows[at] = NULL;
    }
    look_up(pool, optional, entities + at, count - at, rows + at);
    // A batch has an optional column in all of its rows or in none.
    for (size_t i = 1; optional && i < count; i++)
        if (!rows[i - 1] != !rows[i]) td_roster_end_batch(roster, i - 1);
}

tide_status td_roster_locate(td_roster *roster, const td_filter *filter, const td_state *state) {
    size_t count = roster->entities.count;
    if (roster->located) return TIDE_OK;
    TD_TRY(td_roster_reserve_ends(state->heap, roster));
    if (!TD_RESERVE(state->heap, roster->adjacent, count) ||
        !TD_RESERVE(state->heap, roster->rows, count * filter->column_count))
        return TIDE_NO_MEMORY;
    memset(roster->adjacent.items, 0, count * sizeof(uint16_t));
    for (size_t end = TD_PAGE_ROWS; end < count; end += TD_PAGE_ROWS) td_roster_end_batch(roster, end - 1);
    td_roster_end_batch(roster, count - 1);
    for (uint32_t i = 0; i < filter->column_count; i++) {
        td_term term = filter->terms[i];
        locate_column(roster, td_pool_of(state, term.type), term.access >= TIDE_OPTIONAL_READ,
                      roster->rows.items + i * count);
    }
    roster->located = true;
    return TIDE_OK;
}

size_t td_roster_adjacent(const td_roster *roster, const td_filter *filter, const td_state *state, size_t first,
                          size_t reach) {
    uint16_t *known = &roster->adjacent.items[first];
    if (*known) return *known;
    for (uint32_t i = 0; i < filter->column_count && reach > 1; i++) {
        const td_pool *pool = td_pool_of(state, filter->terms[i].type);
        void *const *values = td_roster_rows(roster, i) + first;
        if (!*values || !pool->size) continue;
        // A run stays within a page, as two pages are two objects however close they lie.
        uint32_t row = td_pool_row(pool, td_slot(roster->entities.items[first]));
        size_t room = td_pool_page(pool, row)->capacity - td_row_offset(row), size = pool->size, count = 1;
        if (reach > room) reach = room;
        while (count < reach && values[count] == (char *)*values + count * size) count++;
        reach = count;
    }
    return *known = (uint16_t)reach;
}

size_t td_roster_current(const td_roster *roster, const td_filter *filter, const td_state *state, size_t first,
                         size_t most) {
    uint32_t accepted = UINT32_MAX;
    for (size_t at = first; at < first + most; at++) {
        tide_entity entity = roster->entities.items[at];
        const td_record *record = td_record_of(&state->entities, entity);
        if (!record) return at - first;
        if (record->archetype != accepted && !td_filter_accepts(filter, td_archetype_of(state, record)))
            return at - first;
        accepted = record->archetype;
        for (uint32_t i = 0; i < filter->column_count; i++) {
            const td_pool *pool = td_pool_of(state, filter->terms[i].type);
            uint32_t row = td_pool_row(pool, td_slot(entity));
            if (td_roster_rows(roster, i)[at] != (row ? td_pool_value(pool, row) : NULL)) return at - first;
        }
    }
    return most;
}
