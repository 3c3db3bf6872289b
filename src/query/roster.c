#include "query/roster.h"

#include "query/linked.h"

static void free_arrays(td_heap *heap, td_roster *roster) {
    TD_RELEASE(heap, roster->entities);
    TD_RELEASE(heap, roster->stretches);
    TD_RELEASE(heap, roster->ends);
    TD_RELEASE(heap, roster->adjacent);
    TD_RELEASE(heap, roster->owners);
    TD_RELEASE(heap, roster->rows);
}

void td_roster_release(td_heap *heap, td_roster *roster) {
    if (!roster || --roster->references) return;
    free_arrays(heap, roster);
    td_free(heap, roster, sizeof *roster);
}

td_roster *td_roster_renew(td_heap *heap, td_roster **kept) {
    td_roster *roster = *kept;
    if (!roster || roster->references > 1) {
        td_roster_release(heap, roster);
        roster = *kept = td_alloc_zero(heap, sizeof *roster);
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

// The pool's members are copied to locals, so that the compiler knows that writing `rows` cannot change them.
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
}

static tide_status locate_via(td_roster *roster, const td_state *state, td_term term, uint32_t column) {
    size_t count = roster->entities.count;
    if (!TD_RESERVE(state->heap, roster->owners, (column + 1) * count)) return TIDE_NO_MEMORY;
    tide_entity *owners = roster->owners.items + column * count;
    for (size_t i = 0; i < count; i++) owners[i] = td_term_owner(term, state, roster->entities.items[i]);
    roster->owners.count = (column + 1) * count;
    look_up(td_pool_of(state, term.type), true, owners, count, roster->rows.items + column * count);
    return TIDE_OK;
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
        bool optional = term.access >= TIDE_OPTIONAL_READ;
        void **rows = roster->rows.items + i * count;
        if (term.via)
            TD_TRY(locate_via(roster, state, term, i));
        else
            locate_column(roster, td_pool_of(state, term.type), optional, rows);
        // A batch has an optional column in all of its rows or in none.
        for (size_t at = 1; optional && at < count; at++)
            if (!rows[at - 1] != !rows[at]) td_roster_end_batch(roster, at - 1);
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
        if (filter->terms[i].via) reach = 1; // where other entities' values lie is not state
        if (reach == 1 || !*values || !pool->size) continue;
        // An array must stay within one page, even if the next page happens to follow it in memory.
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
        if (filter->linked && !td_filter_links_pass(filter, state, td_slot(entity))) return at - first;
        for (uint32_t i = 0; i < filter->column_count; i++) {
            const td_pool *pool = td_pool_of(state, filter->terms[i].type);
            tide_entity owner = td_term_owner(filter->terms[i], state, entity);
            if (filter->terms[i].via && owner != roster->owners.items[i * roster->entities.count + at])
                return at - first;
            uint32_t row = td_pool_row(pool, td_slot(owner));
            if (td_roster_rows(roster, i)[at] != (row ? td_pool_value(pool, row) : NULL)) return at - first;
        }
    }
    return most;
}

// Orders a roster's entities parents first, in time linear in their number and that of their ancestors.

// A batch ends with each level of the tree, so that no entity is in a batch with its parent and a kernel can run the
// rows together. Levels narrower than this are not worth a batch each.
enum { WIDE_LEVEL = 8 };

// The depths found so far, counted from one. Only entities that have a parent need an entry.
typedef struct depths {
    const td_state *state;
    td_sparse known;
} depths;

static uint32_t known_depth(const depths *d, uint32_t slot) {
    if (!td_tree_parent(d->state->tree, slot)) return 1;
    const uint32_t *depth = td_sparse_find(&d->known, slot, sizeof *depth);
    return depth ? *depth : 0;
}

// Zero when out of memory.
static uint32_t find_depth(depths *d, uint32_t slot) {
    uint32_t steps = 0, top = slot;
    for (; !known_depth(d, top); steps++) top = td_slot(td_tree_parent(d->state->tree, top));
    uint32_t depth = known_depth(d, top) + steps;
    for (uint32_t i = 0; i < steps; i++, slot = td_slot(td_tree_parent(d->state->tree, slot))) {
        uint32_t *entry = td_sparse_ensure(d->state->heap, &d->known, slot, sizeof *entry);
        if (!entry) return 0;
        *entry = depth - i;
    }
    return depth;
}

// `ends` has the index after the last entity of each depth.
static void end_batches(td_roster *roster, const uint32_t *ends, uint32_t deepest) {
    for (uint32_t depth = 0, start = 0; depth < deepest; start = ends[depth++]) {
        if (ends[depth] - start < WIDE_LEVEL) continue;
        td_roster_end_batch(roster, ends[depth] - 1);
        if (start) td_roster_end_batch(roster, start - 1);
    }
}

// `found` has room for a number for each entity.
static tide_status counting_sort(depths *d, td_roster *roster, const tide_entity *unsorted, uint32_t *found) {
    size_t count = roster->entities.count;
    uint32_t deepest = 0;
    for (size_t i = 0; i < count; i++) {
        found[i] = find_depth(d, td_slot(unsorted[i]));
        if (!found[i]) return TIDE_NO_MEMORY;
        if (found[i] > deepest) deepest = found[i];
    }
    size_t size = ((size_t)deepest + 1) * sizeof(uint32_t);
    uint32_t *ends = td_alloc_zero(d->state->heap, size);
    if (!ends) return TIDE_NO_MEMORY;
    for (size_t i = 0; i < count; i++) ends[found[i]]++;
    for (uint32_t depth = 1; depth <= deepest; depth++) ends[depth] += ends[depth - 1];
    for (size_t i = 0; i < count; i++) roster->entities.items[ends[found[i] - 1]++] = unsorted[i];
    roster->stretches.count = 0;
    end_batches(roster, ends, deepest);
    td_free(d->state->heap, ends, size);
    return TIDE_OK;
}

tide_status td_roster_sort(td_roster *roster, const td_state *state) {
    size_t count = roster->entities.count, size = count * (sizeof(tide_entity) + sizeof(uint32_t));
    if (!count) return TIDE_OK;
    TD_TRY(td_roster_reserve_ends(state->heap, roster));
    tide_entity *unsorted = td_alloc(state->heap, size);
    if (!unsorted) return TIDE_NO_MEMORY;
    memcpy(unsorted, roster->entities.items, count * sizeof *unsorted);
    depths d = {.state = state};
    tide_status status = counting_sort(&d, roster, unsorted, (uint32_t *)(unsorted + count));
    td_sparse_free(state->heap, &d.known, sizeof(uint32_t));
    td_free(state->heap, unsorted, size);
    return status;
}
