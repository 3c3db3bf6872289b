// Look-up handles, whose inlined `get` in tide/lookup.h reads the storage's tables directly.
#include "world/world.h"

#include <tide/lookup.h>

_Static_assert(sizeof(td_record) == TIDE_DETAIL_RECORD_SIZE && offsetof(td_record, stamp) == 0 &&
                   (int)TD_STAMP_BITS == (int)TIDE_DETAIL_STAMP_BITS,
               "tide/lookup.h must know the layout of a record");
_Static_assert(sizeof(td_page) == TIDE_DETAIL_PAGE_SIZE && offsetof(td_page, values) == 0 &&
                   (int)TD_ROW_BITS == (int)TIDE_DETAIL_PAGE_BITS && (int)TD_SPARSE_BITS == (int)TIDE_DETAIL_PAGE_BITS,
               "tide/lookup.h must know the layout of a pool");

// Making a pool would change the world, so a type that has none gets an empty index, which sends each `get` the slow
// way.
tide_lookup tide_lookup_id(const tide_world *world, tide_type_id type) {
    static const td_pool no_pool = {0};
    const td_pool *pool = td_pool_of(&world->state, type);
    if (!pool) pool = &no_pool;
    return (tide_lookup){.world = world,
                         .type = type,
                         .size = pool->size,
                         .records = (void *const *)&world->state.entities.records.items,
                         .index = (void *const *)&pool->index.pages.items,
                         .pages = (void *const *)&pool->pages.items,
                         .index_count = &pool->index.pages.count};
}

const void *tide_detail_lookup_slowly(const tide_world *world, tide_entity entity, tide_type_id type) {
    return tide_get_id(world, entity, type);
}
