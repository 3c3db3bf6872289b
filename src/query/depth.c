// Orders a roster's entities parents first, in time linear in their number and that of their ancestors.
#include "query/roster.h"

// A batch ends with a level of the tree, so that no entity shares one with its parent and a kernel can take its rows
// together. Levels narrower than this are not worth a batch each.
enum { WIDE_LEVEL = 8 };

// The depths found so far, counted from one. Only entities that have a parent need an entry.
typedef struct depths {
    const td_state *state;
    td_sparse known;
} depths;

static uint32_t known_depth(const depths *d, uint32_t slot) {
    if (!td_tree_node(&d->state->tree, slot).parent) return 1;
    const uint32_t *depth = td_sparse_find(&d->known, slot, sizeof *depth);
    return depth ? *depth : 0;
}

// Zero when out of memory.
static uint32_t find_depth(depths *d, uint32_t slot) {
    uint32_t steps = 0, top = slot;
    for (; !known_depth(d, top); steps++) top = td_tree_node(&d->state->tree, top).parent;
    uint32_t depth = known_depth(d, top) + steps;
    for (uint32_t i = 0; i < steps; i++, slot = td_tree_node(&d->state->tree, slot).parent) {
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
