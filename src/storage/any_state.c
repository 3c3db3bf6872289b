#include "storage/any_state.h"

typedef struct td_stand_in {
    tide_any_box *original, *copy; // each with a reference counted
} stand_in;

static tide_status each_in_state(td_state *state, td_any_fn visit, void *context) {
    for (size_t id = 0; id < state->by_type.count; id++) {
        const td_links *links = state->by_type.items[id].links;
        td_pool *pool = links ? links->values : state->by_type.items[id].pool;
        const td_resource *resource = state->by_type.items[id].resource;
        const td_queue *queue = state->by_type.items[id].queue;
        if (pool && pool->type->has_any)
            for (uint32_t slot = td_pool_next(pool, 0); slot; slot = td_pool_next(pool, slot))
                TD_TRY(td_any_each(pool->type, td_pool_value(pool, td_pool_row(pool, slot)), visit, context));
        if (resource && resource->present) TD_TRY(td_any_each(resource->type, resource->value, visit, context));
        if (queue && queue->type->has_any)
            for (uint64_t number = queue->first; number < queue->next; number++)
                TD_TRY(td_any_each(queue->type, td_queue_value(queue, number), visit, context));
        const td_parcels *parcels = state->by_type.items[id].parcels;
        for (size_t i = 0; parcels && parcels->type->has_any && i < parcels->all.count; i++)
            if (parcels->all.items[i].value)
                TD_TRY(td_any_each(parcels->type, parcels->all.items[i].value, visit, context));
    }
    return TIDE_OK;
}

tide_status td_state_separate(td_state *state, size_t *bytes) {
    td_separator separator = {state->heap, TIDE_TO_COPY, NULL};
    tide_status status = each_in_state(state, td_separate, &separator);
    *bytes = td_separator_end(&separator);
    return status;
}

static uint64_t hash_box(const tide_any_box *box) { return td_hash_mix(0, (uintptr_t)box); }

static const stand_in *stand_in_for(const td_any_undo *undo, const tide_any_box *box) {
    size_t cursor = 0;
    for (uint32_t number; (number = td_lookup_next(&undo->by_box, hash_box(box), &cursor));)
        if (undo->stand_ins.items[number - 1].original == box) return &undo->stand_ins.items[number - 1];
    return NULL;
}

static tide_status record(void *context, tide_any *any) {
    td_any_undo *undo = context;
    td_heap *heap = undo->unread.heap;
    tide_datum value;
    if (!undo->tables) undo->tables = td_graph_open(heap->allocator, TIDE_TO_REVERT);
    tide_status status = undo->tables ? td_graph_freeze(undo->tables, any->box, &value) : TIDE_NO_MEMORY;
    if (status == TIDE_NO_MEMORY) return td_fail(heap, status, "out of memory recording the data of an `any` value");
    if (status == TIDE_OK || stand_in_for(undo, any->box)) return TIDE_OK;

    if (!TD_RESERVE(heap, undo->stand_ins, undo->stand_ins.count + 1)) return TIDE_NO_MEMORY;
    tide_any copy = *any;
    any->box->references++;
    status = td_separate(&undo->unread, &copy);
    if (copy.box == any->box) {
        any->box->references--;
        return status;
    }
    any->box->references++;
    undo->stand_ins.items[undo->stand_ins.count++] = (stand_in){any->box, copy.box};
    return td_lookup_insert(heap, &undo->by_box, hash_box(any->box), (uint32_t)undo->stand_ins.count);
}

tide_status td_any_undo_record(td_any_undo *undo, td_state *state) {
    undo->unread = (td_separator){state->heap, TIDE_TO_COPY, NULL};
    tide_status status = each_in_state(state, record, undo);
    td_separator_end(&undo->unread);
    return status;
}

static tide_status put_back(void *context, tide_any *any) {
    const stand_in *found = stand_in_for(context, any->box);
    if (!found) return TIDE_OK;
    any->box->references--;
    any->box = found->copy;
    any->box->references++;
    return TIDE_OK;
}

void td_any_undo_apply(td_any_undo *undo, td_state *state) {
    if (undo->stand_ins.count) (void)each_in_state(state, put_back, undo);
    const tide_datum *entries = NULL;
    for (size_t table = 0, count = 0; undo->tables && (entries = tide_graph_entries(undo->tables, table, &count));
         table++)
        entries[1].as.handle->of->revert(entries, count);
}

void td_any_undo_finish(td_any_undo *undo, td_heap *heap) {
    for (size_t i = 0; i < undo->stand_ins.count; i++) {
        td_box_release(undo->stand_ins.items[i].original);
        td_box_release(undo->stand_ins.items[i].copy);
    }
    TD_RELEASE(heap, undo->stand_ins);
    td_lookup_free(heap, &undo->by_box);
    td_graph_close(undo->tables);
}
