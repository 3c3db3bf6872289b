#include "storage/sparse.h"

#include <string.h>

void *td_sparse_add_page(td_heap *heap, td_sparse *sparse, uint32_t slot, size_t item_size) {
    size_t page = slot >> TD_SPARSE_BITS;
    if (!TD_RESERVE(heap, sparse->pages, page + 1)) return NULL;
    while (sparse->pages.count <= page) sparse->pages.items[sparse->pages.count++] = NULL;
    sparse->pages.items[page] = td_alloc_zero(heap, TD_SPARSE_PAGE * item_size);
    return td_sparse_find(sparse, slot, item_size);
}

void td_sparse_shrink(td_heap *heap, td_sparse *sparse, size_t item_size) {
    size_t size = TD_SPARSE_PAGE * item_size;
    for (size_t i = 0; i < sparse->pages.count; i++) {
        char *page = sparse->pages.items[i];
        if (!page || page[0] || memcmp(page, page + 1, size - 1) != 0) continue;
        td_free(heap, page, size);
        sparse->pages.items[i] = NULL;
    }
    while (sparse->pages.count && !sparse->pages.items[sparse->pages.count - 1]) sparse->pages.count--;
    if (!sparse->pages.count) TD_RELEASE(heap, sparse->pages);
}

void td_sparse_free(td_heap *heap, td_sparse *sparse, size_t item_size) {
    for (size_t i = 0; i < sparse->pages.count; i++) td_free(heap, sparse->pages.items[i], TD_SPARSE_PAGE * item_size);
    TD_RELEASE(heap, sparse->pages);
}

size_t td_sparse_memory(const td_sparse *sparse, size_t item_size) {
    size_t bytes = sparse->pages.capacity * sizeof(char *);
    for (size_t i = 0; i < sparse->pages.count; i++)
        if (sparse->pages.items[i]) bytes += TD_SPARSE_PAGE * item_size;
    return bytes;
}
