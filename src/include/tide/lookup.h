// A handle for reading one component type of many entities. Its `get` is inlined, and still refuses dead ids.
#ifndef TIDE_LOOKUP_H
#define TIDE_LOOKUP_H

#include <tide/base.h>

TIDE_BEGIN_DECLS

// The members are private. They point at the headers of the world's tables, so the handle follows spawns, destroys,
// sets and removals. Threads may share it.
typedef struct tide_lookup {
    const tide_world *world;
    tide_type_id type;
    size_t size;
    void *const *records, *const *index, *const *pages;
    const size_t *index_count;
} tide_lookup;

// It takes no memory and cannot fail. Make it in the system or before the loop that uses it, and do not keep it: it
// ends with the next step, restore, load, rollback, migration or tide_shrink, none of which can happen inside a loop.
TIDE_API tide_lookup tide_lookup_id(const tide_world *world, tide_type_id type);

// The layout of those tables, which the library checks against its own as it compiles.
enum {
    TIDE_DETAIL_RECORD_SIZE = 12,
    TIDE_DETAIL_STAMP_BITS = 5,
    TIDE_DETAIL_PAGE_BITS = 10,
    TIDE_DETAIL_PAGE_SIZE = 2 * sizeof(void *) + 16,
};

// This is tide_get_id. A compiler that knows that it changes nothing can read the headers once for a whole loop.
#ifdef __GNUC__
#define TIDE_DETAIL_PURE_COLD __attribute__((pure, cold))
#else
#define TIDE_DETAIL_PURE_COLD
#endif
TIDE_API const void *tide_detail_lookup_slowly(const tide_world *world, tide_entity entity,
                                               tide_type_id type) TIDE_DETAIL_PURE_COLD;

// The typed forms pass the type and its size as constants. A tag has a size of one in C and of zero in the world.
static inline const void *tide_detail_lookup(const tide_lookup *lookup, tide_entity entity, tide_type_id type,
                                             size_t size) {
    const char *records = (const char *)*lookup->records, *pages = (const char *)*lookup->pages;
    void *const *index = (void *const *)*lookup->index;
    size_t index_count = *lookup->index_count & (0 - (size_t)(lookup->type == type));
    size_t slot = (uint32_t)entity, mask = ((size_t)1 << TIDE_DETAIL_PAGE_BITS) - 1;
    if (slot >> TIDE_DETAIL_PAGE_BITS >= index_count) return tide_detail_lookup_slowly(lookup->world, entity, type);
    const uint32_t *rows = (const uint32_t *)index[slot >> TIDE_DETAIL_PAGE_BITS];
    size_t row = rows ? rows[slot & mask] : 0;
    if (!row) return NULL;
    // Only a live slot has a row, so the generation is all that is left to compare.
    const void *record = records + slot * TIDE_DETAIL_RECORD_SIZE;
    if (*(const uint32_t *)record >> TIDE_DETAIL_STAMP_BITS != entity >> 32) return NULL;
    const void *page = pages + (row >> TIDE_DETAIL_PAGE_BITS) * TIDE_DETAIL_PAGE_SIZE;
    return *(char *const *)page + (row & mask) * (size == 1 ? lookup->size : size);
}

// Gives what tide_get_id would.
static inline const void *tide_lookup_get_id(const tide_lookup *lookup, tide_entity entity) {
    return tide_detail_lookup(lookup, entity, lookup->type, lookup->size);
}

TIDE_END_DECLS

#endif
