// A *trace* records the changes to one type that leave no value to carry a change mark: for each entity, the tick at
// which it last lost the component, or at which one of its links of the relation last changed. A type has one only once
// a query has listed it in `changed_any`.
//
// An entry names its entity, so that destroying one need not clear it. validate.c checks that no entry is newer than
// its page, and no page newer than the trace.
#ifndef TIDE_STORAGE_TRACE_H
#define TIDE_STORAGE_TRACE_H

#include "storage/entities.h"
#include "storage/sparse.h"

typedef struct td_traced {
    tide_entity entity;
    uint64_t tick;
} td_traced;

typedef struct td_trace {
    td_sparse entries;           // of td_traced
    TD_ARRAY(uint64_t) by_page;  // the newest tick of each page of `entries`
    uint64_t newest, watched_at; // the second is as in td_pool
} td_trace;

// Makes room for td_trace_note on this slot.
tide_status td_trace_reserve(td_heap *heap, td_trace *trace, uint32_t slot);

// Whether there is such room. A source has had it since it was linked, so removing a link allocates nothing.
static inline bool td_trace_covers(const td_trace *trace, uint32_t slot) {
    return td_sparse_find(&trace->entries, slot, sizeof(td_traced)) != NULL;
}

static inline void td_trace_note(td_trace *trace, tide_entity entity, uint64_t tick) {
    uint64_t *page = &trace->by_page.items[td_slot(entity) >> TD_SPARSE_BITS];
    *(td_traced *)td_sparse_at(&trace->entries, td_slot(entity), sizeof(td_traced)) = (td_traced){entity, tick};
    if (*page < tick) *page = tick;
    if (trace->newest < tick) trace->newest = tick;
}

// Whether the entity was noted after the tick `since`.
static inline bool td_trace_has(const td_trace *trace, tide_entity entity, uint64_t since) {
    if (trace->newest <= since) return false;
    const td_traced *entry = td_sparse_find(&trace->entries, td_slot(entity), sizeof *entry);
    return entry && entry->entity == entity && entry->tick > since;
}

// The entry of the first live entity after `slot` that was noted after the tick `since`, or NULL.
const td_traced *td_trace_next(const td_trace *trace, const td_entities *entities, uint32_t slot, uint64_t since);

void td_trace_free(td_heap *heap, td_trace *trace);

#endif
