// An array indexed by entity slot, of which only the pages in use exist. Items start as zero and never move.
#ifndef TIDE_STORAGE_SPARSE_H
#define TIDE_STORAGE_SPARSE_H

#include "base/heap.h"

enum { TD_SPARSE_BITS = 10, TD_SPARSE_PAGE = 1 << TD_SPARSE_BITS };

// A zeroed one is empty. Every call must give the same `item_size`.
typedef struct td_sparse {
    TD_ARRAY(char *) pages;
} td_sparse;

// NULL if the item's page does not exist.
static inline void *td_sparse_find(const td_sparse *sparse, uint32_t slot, size_t item_size) {
    size_t page = slot >> TD_SPARSE_BITS;
    if (page >= sparse->pages.count || !sparse->pages.items[page]) return NULL;
    return sparse->pages.items[page] + (slot & (TD_SPARSE_PAGE - 1)) * item_size;
}

// The item's page must exist.
static inline void *td_sparse_at(const td_sparse *sparse, uint32_t slot, size_t item_size) {
    return sparse->pages.items[slot >> TD_SPARSE_BITS] + (slot & (TD_SPARSE_PAGE - 1)) * item_size;
}

void *td_sparse_add_page(td_heap *heap, td_sparse *sparse, uint32_t slot, size_t item_size);

// NULL when out of memory.
static inline void *td_sparse_ensure(td_heap *heap, td_sparse *sparse, uint32_t slot, size_t item_size) {
    void *item = td_sparse_find(sparse, slot, item_size);
    return item ? item : td_sparse_add_page(heap, sparse, slot, item_size);
}

// The next slot whose page exists. Pass zero to start; zero is returned at the end.
static inline uint32_t td_paged_next(const td_sparse *sparse, uint32_t slot) {
    for (size_t at = (size_t)slot + 1; at >> TD_SPARSE_BITS < sparse->pages.count; at = (at | (TD_SPARSE_PAGE - 1)) + 1)
        if (sparse->pages.items[at >> TD_SPARSE_BITS]) return (uint32_t)at;
    return 0;
}

// Frees the pages that are all zero.
void td_sparse_shrink(td_heap *heap, td_sparse *sparse, size_t item_size);
void td_sparse_free(td_heap *heap, td_sparse *sparse, size_t item_size);
size_t td_sparse_memory(const td_sparse *sparse, size_t item_size);

#endif
