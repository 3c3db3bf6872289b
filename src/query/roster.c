#include "query/roster.h"

static void free_arrays(td_heap *heap, td_roster *roster) {
    TD_RELEASE(heap, roster->entities);
    TD_RELEASE(heap, roster->reaches);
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
    roster->entities.count = roster->reaches.count = 0;
    roster->whole = roster->located = false;
    return roster;
}

// Works on a copy of the pool's header, which the stores cannot alias. The walk goes backwards, since an entry reaches
// one further than the next.
static void locate_column(td_roster *roster, const td_pool *found, void **rows) {
    const td_sparse index = found->index;
    const td_page *pages = found->pages.items;
    const tide_entity *entities = roster->entities.items;
    td_reach *reaches = roster->reaches.items;
    size_t size = found->size;
    uintptr_t next = 0;
    for (size_t i = roster->entities.count; i-- > 0;) {
        const uint32_t *row = td_sparse_find(&index, td_slot(entities[i]), sizeof *row);
        char *value = row && *row ? pages[*row >> TD_ROW_BITS].values + td_row_offset(*row) * size : NULL;
        // A run stays within a page, as two pages are two objects however close they lie.
        bool adjacent =
            !value || !size ||
            ((uintptr_t)value + size == next && td_row_offset(*row) + 1 < pages[*row >> TD_ROW_BITS].capacity);
        reaches[i].adjacent |= !adjacent;
        reaches[i].gathered |= !value != !next;
        next = (uintptr_t)(rows[i] = value);
    }
}

tide_status td_roster_locate(td_roster *roster, const td_filter *filter, const td_state *state) {
    size_t count = roster->entities.count;
    if (roster->located) return TIDE_OK;
    if (!TD_RESERVE(state->heap, roster->reaches, count) ||
        !TD_RESERVE(state->heap, roster->rows, count * filter->column_count))
        return TIDE_NO_MEMORY;
    td_reach *reaches = roster->reaches.items;
    if (!roster->reaches.count) memset(reaches, 0, count * sizeof *reaches);
    roster->reaches.count = count;
    for (uint32_t i = 0; i < filter->column_count; i++)
        locate_column(roster, td_pool_of(state, filter->terms[i].type), roster->rows.items + i * count);

    // So far each member only says whether a batch must end after its entry.
    td_reach reach = {0};
    for (size_t i = count; i-- > 0;) {
        if (reaches[i].gathered || i % TD_PAGE_ROWS == TD_PAGE_ROWS - 1) reach = (td_reach){0};
        reach.adjacent = reaches[i].adjacent ? 1 : reach.adjacent + 1;
        reach.gathered++;
        reaches[i] = reach;
    }
    roster->located = true;
    return TIDE_OK;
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
