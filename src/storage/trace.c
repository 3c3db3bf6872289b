#include "storage/trace.h"

tide_status td_trace_reserve(td_heap *heap, td_trace *trace, uint32_t slot) {
    size_t pages = (size_t)(slot >> TD_SPARSE_BITS) + 1;
    if (!TD_RESERVE(heap, trace->by_page, pages)) return TIDE_NO_MEMORY;
    while (trace->by_page.count < pages) trace->by_page.items[trace->by_page.count++] = 0;
    return td_sparse_ensure(heap, &trace->entries, slot, sizeof(td_traced)) ? TIDE_OK : TIDE_NO_MEMORY;
}

const td_traced *td_trace_next(const td_trace *trace, const td_entities *entities, uint32_t slot, uint64_t since) {
    size_t end = trace->newest > since ? trace->by_page.count << TD_SPARSE_BITS : 0;
    for (size_t at = (size_t)slot + 1; at < end; at++) {
        if (trace->by_page.items[at >> TD_SPARSE_BITS] <= since) {
            at |= TD_SPARSE_PAGE - 1;
            continue;
        }
        const td_traced *entry = td_sparse_at(&trace->entries, (uint32_t)at, sizeof *entry);
        if (entry->tick > since && td_record_of(entities, entry->entity)) return entry;
    }
    return NULL;
}

void td_trace_free(td_heap *heap, td_trace *trace) {
    if (!trace) return;
    td_sparse_free(heap, &trace->entries, sizeof(td_traced));
    TD_RELEASE(heap, trace->by_page);
    td_free(heap, trace, sizeof *trace);
}
