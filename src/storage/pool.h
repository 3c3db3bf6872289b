// A *pool* is the sparse set of one component type. Its index maps an entity's slot to a *row*, which holds one value.
// Rows lie in *pages*, which never move. A page either is a column of a cluster's chunk, or holds *loose* rows in no
// order. A tag has rows too, of size zero.
//
//     index (by slot)        pages
//     slot 2 -> row 1:0      1, of a chunk  | v2 | v7 |    |
//     slot 7 -> row 1:1      2, loose       |free| v5 |free|
//     slot 5 -> row 2:1
//
// validate.c checks that `count` is the number of index entries, that each loose row either holds a value or is in
// `free_rows`, that an unpacked pool has only loose values, and that pages have marks exactly if the pool is tracked.
#ifndef TIDE_STORAGE_POOL_H
#define TIDE_STORAGE_POOL_H

#include "reflect/registry.h"
#include "storage/sparse.h"

#include <string.h>
#include <tide/value.h>

// A row has the page's number in its high bits and the offset in its low. Page zero is not used, so row zero is none.
enum { TD_ROW_BITS = 10, TD_PAGE_ROWS = 1 << TD_ROW_BITS, TD_PAGE_WORDS = TD_PAGE_ROWS / 64 };

// A change *mark*: the ticks at which a row's value was last written, and was added.
typedef struct td_mark {
    uint64_t changed, added;
} td_mark;

// A page's marks, with a summary of each 64 rows, which usually tells a query what changed without reading each mark.
typedef struct td_marks {
    uint64_t newest[TD_PAGE_WORDS]; // no row of the word changed later
    struct td_recent {
        uint64_t rows;   // a bit for each that changed at `newest`
        uint64_t others; // none of the rest changed later
    } recent[TD_PAGE_WORDS];
    td_mark rows[];
} td_marks;

static inline size_t td_marks_size(uint32_t rows) { return sizeof(td_marks) + rows * sizeof(td_mark); }

typedef struct td_page {
    char *values;      // from td_values_alloc; NULL if the page is not in use
    td_marks *marks;   // only in a tracked pool
    uint64_t newest;   // no row of the page changed later
    uint32_t capacity; // in rows; for a page not in use, the next such page
    bool loose;
} td_page;

enum { TD_MOVES = 32 };

// Packing has queued this value to move to the row `to`. Until then the index entry still points at its old row.
typedef struct td_move {
    uint32_t *entry;
    uint32_t to;
} td_move;

typedef struct td_pool {
    const tide_type *type;
    size_t size;     // the type's
    td_sparse index; // of uint32_t rows
    TD_ARRAY(td_page) pages;
    TD_ARRAY(uint32_t) free_rows; // loose ones; it always has room for all of them
    size_t count;                 // of values
    size_t loose_capacity;
    uint32_t free_page;
    // A running batch may point at loose rows, and `pins` counts such batches. A row that is freed meanwhile must not
    // be reused, so it joins the `held` rows at the bottom of `free_rows`.
    uint32_t pins, held;
    bool packed;         // its values lie in clusters; see td_clusters_take
    bool tracked;        // a query has filtered by its changes
    uint64_t watched_at; // the tick at which a non-render system first did, or zero
    uint32_t move_count; // zero but during a pack
    td_move moves[TD_MOVES];
} td_pool;

static inline uint32_t td_row_offset(uint32_t row) { return row & (TD_PAGE_ROWS - 1); }
static inline td_page *td_pool_page(const td_pool *pool, uint32_t row) {
    return &pool->pages.items[row >> TD_ROW_BITS];
}

static inline void *td_pool_value(const td_pool *pool, uint32_t row) {
    return td_pool_page(pool, row)->values + td_row_offset(row) * pool->size;
}

// Zero if the slot has no value.
static inline uint32_t td_pool_row(const td_pool *pool, uint32_t slot) {
    const uint32_t *row = td_sparse_find(&pool->index, slot, sizeof *row);
    return row ? *row : 0;
}

// The index entry of a slot that has a value.
static inline uint32_t *td_pool_entry(const td_pool *pool, uint32_t slot) {
    return td_sparse_at(&pool->index, slot, sizeof(uint32_t));
}

// These two are for a tracked pool.
static inline td_mark td_pool_mark(const td_pool *pool, uint32_t row) {
    return td_pool_page(pool, row)->marks->rows[td_row_offset(row)];
}

static inline void td_pool_set_mark(td_pool *pool, uint32_t row, td_mark mark) {
    td_page *page = td_pool_page(pool, row);
    uint64_t *newest = &page->marks->newest[td_row_offset(row) / 64], bit = UINT64_C(1) << row % 64;
    struct td_recent *recent = &page->marks->recent[td_row_offset(row) / 64];
    page->marks->rows[td_row_offset(row)] = mark;
    if (mark.changed == *newest) {
        recent->rows |= bit;
        return;
    }
    if (mark.changed > *newest) {
        *recent = (struct td_recent){bit, *newest};
        *newest = mark.changed;
    } else {
        recent->rows &= ~bit;
        if (recent->others < mark.changed) recent->others = mark.changed;
    }
    if (page->newest < mark.changed) page->newest = mark.changed;
}

static inline void td_pool_touch(td_pool *pool, uint32_t row, uint64_t tick) {
    if (TD_UNLIKELY(pool->tracked)) td_pool_set_mark(pool, row, (td_mark){tick, td_pool_mark(pool, row).added});
}

// memmove, without the call for the sizes that most components have.
static inline void td_copy_small(void *to, const void *from, size_t size) {
    if (size == 8) {
        memmove(to, from, 8);
    } else if (size == 4) {
        memmove(to, from, 4);
    } else if (size == 12) {
        memmove(to, from, 12);
    } else if (size == 16) {
        memmove(to, from, 16);
    } else if (size) {
        memmove(to, from, size);
    }
}

// Constructs a copy of `value` in raw memory, or the default if that is NULL.
static inline tide_status td_value_init(const tide_type *type, void *to, const void *value) {
    if (!type->plain) return value ? tide_value_copy(type, to, value) : tide_value_construct(type, to);
    td_copy_small(to, value ? value : td_type_default(type), type->size);
    return TIDE_OK;
}

// Moves a value, with its mark, to a row that holds none.
static inline void td_pool_move(td_pool *pool, uint32_t to, uint32_t from) {
    if (pool->type->plain) {
        td_copy_small(td_pool_value(pool, to), td_pool_value(pool, from), pool->size);
    } else {
        tide_value_move(pool->type, td_pool_value(pool, to), td_pool_value(pool, from));
    }
    if (TD_UNLIKELY(pool->tracked)) td_pool_set_mark(pool, to, td_pool_mark(pool, from));
}

tide_status td_pool_add_loose_page(td_heap *heap, td_pool *pool);

static inline bool td_pool_has_loose(const td_pool *pool) { return pool->free_rows.count > pool->held; }

// Makes room for td_pool_link on this slot; with `loose`, also for one td_pool_take_loose.
static inline tide_status td_pool_reserve(td_heap *heap, td_pool *pool, uint32_t slot, bool loose) {
    if (!td_sparse_ensure(heap, &pool->index, slot, sizeof(uint32_t))) return TIDE_NO_MEMORY;
    return !loose || td_pool_has_loose(pool) ? TIDE_OK : td_pool_add_loose_page(heap, pool);
}

// The row that td_pool_take_loose will give.
static inline uint32_t td_pool_next_loose(const td_pool *pool) {
    return pool->free_rows.items[pool->free_rows.count - 1];
}

static inline uint32_t td_pool_take_loose(td_pool *pool) {
    TD_ASSERT(td_pool_has_loose(pool));
    return pool->free_rows.items[--pool->free_rows.count];
}

// Frees a row that holds no value. Only loose rows are reused; a row of a chunk belongs to its place.
static inline void td_pool_release(td_pool *pool, uint32_t row) {
    if (!td_pool_page(pool, row)->loose) return;
    TD_ASSERT(pool->free_rows.count < pool->loose_capacity);
    uint32_t *rows = pool->free_rows.items, top = (uint32_t)pool->free_rows.count++;
    rows[top] = row;
    if (!TD_UNLIKELY(pool->pins)) return;
    rows[top] = rows[pool->held];
    rows[pool->held++] = row;
}

// Gives the slot the value in `row`, added at `tick`.
static inline void td_pool_link(td_pool *pool, uint32_t slot, uint32_t row, uint64_t tick) {
    TD_ASSERT(!*td_pool_entry(pool, slot));
    *td_pool_entry(pool, slot) = row;
    pool->count++;
    if (TD_UNLIKELY(pool->tracked)) td_pool_set_mark(pool, row, (td_mark){tick, tick});
}

// Removes the slot's value without destroying it. `clean` says that the entity is not dirty. Its packed value is then
// known not to be loose, so the index need not be read, which saves a cache miss.
static inline void td_pool_unlink(td_pool *pool, uint32_t slot, bool clean) {
    uint32_t *entry = td_pool_entry(pool, slot);
    TD_ASSERT(*entry && pool->count);
    if (!clean || !pool->packed) td_pool_release(pool, *entry);
    *entry = 0;
    pool->count--;
}

// Destroys the slot's value. A value that owned memory is zeroed, since a running batch may still read the row.
void td_pool_erase(td_pool *pool, uint32_t slot);

// Raw memory for `rows` values of a type. It is not NULL for a tag.
char *td_values_alloc(td_heap *heap, const tide_type *type, size_t rows);
void td_values_free(td_heap *heap, const tide_type *type, char *values, size_t rows);

// How many rows a page of this type should have at most.
uint32_t td_page_rows(const tide_type *type);

// The first row of a new page, or zero when out of memory.
uint32_t td_pool_add_page(td_heap *heap, td_pool *pool, uint32_t capacity);
void td_pool_free_page(td_heap *heap, td_pool *pool, uint32_t row);

// Starts keeping marks. The values that are there count as added at `tick`.
tide_status td_pool_track(td_heap *heap, td_pool *pool, uint64_t tick);

// Frees the loose pages, if they hold no value.
void td_pool_drop_loose(td_heap *heap, td_pool *pool);

// Moves loose values into as few pages as will do, and frees what is left over.
void td_pool_shrink(td_heap *heap, td_pool *pool);

// The first slot after `slot` that has a value, or zero.
uint32_t td_pool_next(const td_pool *pool, uint32_t slot);

td_pool *td_pool_new(td_heap *heap, const tide_type *type, bool packed);
void td_pool_free(td_heap *heap, td_pool *pool); // destroys the values that the index leads to
size_t td_pool_memory(const td_pool *pool);

#endif
