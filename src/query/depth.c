// Orders a loop's entities parents first, in time linear in their number and that of their ancestors.
#include "query/spans.h"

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

static tide_status counting_sort(depths *d, const tide_entity *entities, size_t count, td_span *out) {
    uint32_t deepest = 0;
    for (size_t i = 0; i < count; i++) {
        uint32_t depth = find_depth(d, td_slot(entities[i]));
        if (!depth) return TIDE_NO_MEMORY;
        if (depth > deepest) deepest = depth;
    }
    size_t size = ((size_t)deepest + 1) * sizeof(uint32_t);
    uint32_t *ends = td_alloc_zero(d->state->heap, size);
    if (!ends) return TIDE_NO_MEMORY;
    for (size_t i = 0; i < count; i++) ends[known_depth(d, td_slot(entities[i]))]++;
    for (uint32_t depth = 1; depth <= deepest; depth++) ends[depth] += ends[depth - 1];
    for (size_t i = 0; i < count; i++)
        out[ends[known_depth(d, td_slot(entities[i])) - 1]++] = (td_span){.entity = entities[i]};
    td_free(d->state->heap, ends, size);
    return TIDE_OK;
}

tide_status td_spans_sort(td_spans *spans, size_t first, size_t count, const td_state *state) {
    if (!count) return TIDE_OK;
    if (!TD_RESERVE(state->heap, *spans, first + count)) return TIDE_NO_MEMORY;
    tide_entity *entities = td_alloc(state->heap, count * sizeof *entities), *next = entities;
    if (!entities) return TIDE_NO_MEMORY;
    for (const td_span *span = spans->items + first; span < spans->items + spans->count; span++)
        for (size_t i = 0; i < td_span_size(span); i++) *next++ = td_span_entity(span, i);
    depths d = {.state = state};
    tide_status status = counting_sort(&d, entities, count, spans->items + first);
    if (status == TIDE_OK) spans->count = first + count;
    td_sparse_free(state->heap, &d.known, sizeof(uint32_t));
    td_free(state->heap, entities, count * sizeof *entities);
    return status;
}
