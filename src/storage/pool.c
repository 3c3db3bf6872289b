#include "storage/pool.h"

enum { PAGE_BYTES = 1 << 18, PAGE_ALIGN = 64, FIRST_LOOSE_ROWS = 16 };

static size_t page_align(const tide_type *type) { return type->align > PAGE_ALIGN ? type->align : PAGE_ALIGN; }

// A tag's rows need an address but no memory. Where entities have many tags, most pages are of this kind.
char *td_values_alloc(td_heap *heap, const tide_type *type, size_t rows) {
    if (!type->size && type->align == 1) return &heap->no_values;
    return td_alloc_aligned(heap, type->size * rows, page_align(type));
}

void td_values_free(td_heap *heap, const tide_type *type, char *values, size_t rows) {
    if (values != &heap->no_values) td_free_aligned(heap, values, type->size * rows, page_align(type));
}

uint32_t td_page_rows(const tide_type *type) {
    uint32_t rows = TD_PAGE_ROWS;
    while (rows > 1 && rows * type->size > PAGE_BYTES) rows /= 2;
    return rows;
}

uint32_t td_pool_add_page(td_heap *heap, td_pool *pool, uint32_t capacity) {
    if (!pool->free_page) {
        if (pool->pages.count > UINT32_MAX >> TD_ROW_BITS) {
            td_fail(heap, TIDE_NO_MEMORY, "%s has no more room for values", pool->type->name);
            return 0;
        }
        if (!TD_PUSH(heap, pool->pages, (td_page){0})) return 0;
        pool->free_page = (uint32_t)pool->pages.count - 1;
    }
    td_page page = {.values = td_values_alloc(heap, pool->type, capacity), .capacity = capacity};
    if (!page.values) return 0;
    if (pool->tracked) page.marks = td_alloc_zero(heap, td_marks_size(capacity));
    if (pool->tracked && !page.marks) {
        td_values_free(heap, pool->type, page.values, capacity);
        return 0;
    }
    uint32_t number = pool->free_page;
    pool->free_page = pool->pages.items[number].capacity;
    pool->pages.items[number] = page;
    return number << TD_ROW_BITS;
}

void td_pool_free_page(td_heap *heap, td_pool *pool, uint32_t row) {
    td_page *page = td_pool_page(pool, row);
    td_values_free(heap, pool->type, page->values, page->capacity);
    td_free(heap, page->marks, td_marks_size(page->capacity));
    if (page->loose) pool->loose_capacity -= page->capacity;
    *page = (td_page){.capacity = pool->free_page};
    pool->free_page = row >> TD_ROW_BITS;
}

tide_status td_pool_add_loose_page(td_heap *heap, td_pool *pool) {
    size_t wanted = pool->loose_capacity < FIRST_LOOSE_ROWS ? FIRST_LOOSE_ROWS : pool->loose_capacity;
    uint32_t capacity = td_page_rows(pool->type);
    if (wanted < capacity) capacity = (uint32_t)wanted;
    if (!TD_RESERVE(heap, pool->free_rows, pool->loose_capacity + capacity)) return TIDE_NO_MEMORY;
    uint32_t first = td_pool_add_page(heap, pool, capacity), *free_rows = pool->free_rows.items + pool->free_rows.count;
    if (!first) return TIDE_NO_MEMORY;
    td_pool_page(pool, first)->loose = true;
    for (uint32_t i = 0; i < capacity; i++) free_rows[i] = first + capacity - 1 - i;
    pool->free_rows.count += capacity;
    pool->loose_capacity += capacity;
    return TIDE_OK;
}

void td_pool_erase(td_pool *pool, uint32_t slot) {
    if (!pool->type->plain) {
        void *value = td_pool_value(pool, *td_pool_entry(pool, slot));
        tide_value_destroy(pool->type, value);
        memset(value, 0, pool->size);
    }
    td_pool_unlink(pool, slot, false);
}

static void free_marks(td_heap *heap, td_pool *pool) {
    for (size_t i = 1; i < pool->pages.count; i++) {
        td_page *page = &pool->pages.items[i];
        td_free(heap, page->marks, td_marks_size(page->capacity));
        page->marks = NULL;
    }
}

tide_status td_pool_track(td_heap *heap, td_pool *pool, uint64_t tick) {
    if (pool->tracked) return TIDE_OK;
    for (size_t i = 1; i < pool->pages.count; i++) {
        td_page *page = &pool->pages.items[i];
        if (!page->values) continue;
        page->marks = td_alloc_zero(heap, td_marks_size(page->capacity));
        if (!page->marks) {
            free_marks(heap, pool);
            return TIDE_NO_MEMORY;
        }
        for (uint32_t offset = 0; offset < page->capacity; offset++)
            td_pool_set_mark(pool, (uint32_t)i << TD_ROW_BITS | offset, (td_mark){tick, tick});
    }
    pool->tracked = true;
    return TIDE_OK;
}

// Frees the loose pages from `first` on, which hold no value.
static void free_loose_pages(td_heap *heap, td_pool *pool, size_t first) {
    for (size_t i = pool->pages.count - 1; i >= first; i--)
        if (pool->pages.items[i].loose) td_pool_free_page(heap, pool, (uint32_t)i << TD_ROW_BITS);
}

void td_pool_drop_loose(td_heap *heap, td_pool *pool) {
    if (pool->free_rows.count != pool->loose_capacity) return;
    free_loose_pages(heap, pool, 1);
    TD_RELEASE(heap, pool->free_rows);
}

void td_pool_shrink(td_heap *heap, td_pool *pool) {
    td_sparse_shrink(heap, &pool->index, sizeof(uint32_t));
    td_pool_drop_loose(heap, pool);
    if (!pool->loose_capacity) return;

    size_t needed = pool->loose_capacity - pool->free_rows.count, cut = 1, kept = 0;
    for (size_t room = 0; room < needed; cut++)
        if (pool->pages.items[cut].loose) room += pool->pages.items[cut].capacity;
    for (size_t i = 0; i < pool->free_rows.count; i++)
        if (pool->free_rows.items[i] >> TD_ROW_BITS < cut) pool->free_rows.items[kept++] = pool->free_rows.items[i];
    pool->free_rows.count = kept;
    for (uint32_t slot = td_pool_next(pool, 0); slot; slot = td_pool_next(pool, slot)) {
        uint32_t *entry = td_pool_entry(pool, slot);
        if (*entry >> TD_ROW_BITS < cut || !td_pool_page(pool, *entry)->loose) continue;
        uint32_t row = td_pool_take_loose(pool);
        td_pool_move(pool, row, *entry);
        *entry = row;
    }
    free_loose_pages(heap, pool, cut);
    TD_FIT(heap, pool->free_rows, pool->loose_capacity);
}

uint32_t td_pool_next(const td_pool *pool, uint32_t slot) {
    size_t end = pool->index.pages.count << TD_SPARSE_BITS;
    for (size_t at = (size_t)slot + 1; at < end; at++) {
        const uint32_t *row = td_sparse_find(&pool->index, (uint32_t)at, sizeof *row);
        if (!row) at |= TD_SPARSE_PAGE - 1;
        if (row && *row) return (uint32_t)at;
    }
    return 0;
}

td_pool *td_pool_new(td_heap *heap, const tide_type *type, bool packed) {
    td_pool *pool = td_alloc(heap, sizeof *pool);
    if (!pool) return NULL;
    *pool = (td_pool){.type = type, .size = type->size, .packed = packed};
    if (TD_PUSH(heap, pool->pages, (td_page){0})) return pool;
    td_free(heap, pool, sizeof *pool);
    return NULL;
}

void td_pool_free(td_heap *heap, td_pool *pool) {
    if (!pool) return;
    if (!pool->type->plain)
        for (uint32_t slot = td_pool_next(pool, 0); slot; slot = td_pool_next(pool, slot))
            tide_value_destroy(pool->type, td_pool_value(pool, td_pool_row(pool, slot)));
    for (size_t i = 1; i < pool->pages.count; i++) td_pool_free_page(heap, pool, (uint32_t)i << TD_ROW_BITS);
    td_sparse_free(heap, &pool->index, sizeof(uint32_t));
    TD_RELEASE(heap, pool->pages);
    TD_RELEASE(heap, pool->free_rows);
    td_free(heap, pool, sizeof *pool);
}

size_t td_pool_memory(const td_pool *pool) {
    size_t bytes = sizeof *pool + td_sparse_memory(&pool->index, sizeof(uint32_t)) +
                   pool->pages.capacity * sizeof(td_page) + pool->free_rows.capacity * sizeof(uint32_t);
    for (size_t i = 1; i < pool->pages.count; i++) {
        const td_page *page = &pool->pages.items[i];
        if (page->values) bytes += page->capacity * pool->size + (page->marks ? td_marks_size(page->capacity) : 0);
    }
    return bytes;
}
