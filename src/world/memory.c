// Accounting for a world's memory, reserving it, and giving it back.
#include "storage/upkeep.h"
#include "world/query.h"

tide_allocator tide_world_allocator(tide_world *world) { return td_heap_allocator(&world->heap); }

size_t tide_memory(const tide_world *world, tide_type_id type) {
    if (!type) return sizeof *world + world->heap.used;
    td_type_data data = td_type_data_of(&world->state, type);
    return (data.pool ? td_pool_memory(data.pool) : 0) + (data.resource ? td_resource_memory(data.resource) : 0) +
           (data.queue ? td_queue_memory(data.queue) : 0) + (data.links ? td_links_memory(data.links) : 0) +
           (data.parcels ? td_parcels_memory(data.parcels) : 0);
}

// The worst case, in bytes. A value may have both a loose row and a packed one, with marks, in partly empty chunks.
// Arrays leave their old blocks behind as they double, and the reserve rounds sizes up to a power of two.
enum {
    FOR_EACH_ENTITY = 200,
    FOR_EACH_LINK = 400,
    FOR_EACH_VALUE = 84,
    SLACK = 5,
    SPARE_ROWS = 4 * TD_PAGE_ROWS,
    SPARE_BYTES = 1 << 20
};

tide_status tide_reserve(tide_world *world, size_t entities, size_t bytes) {
    TD_TRY(td_require_writable(world));
    if (entities > TIDE_MAX_ENTITIES)
        return td_fail(&world->heap, TIDE_LIMIT, "cannot reserve %zu entities: a world holds at most %d", entities,
                       TIDE_MAX_ENTITIES);
    double row = FOR_EACH_ENTITY + FOR_EACH_LINK;
    for (tide_type_id id = 0; (id = tide_type_next(world, id));) {
        const tide_type *type = td_registry_get(&world->registry, id);
        if (type->kind == TIDE_KIND_STRUCT) row += (double)(SLACK * type->size + FOR_EACH_VALUE);
        if (type->attributes.relation) row += FOR_EACH_LINK;
    }
    size_t rows = entities + (entities < SPARE_ROWS / 8 ? 8 * entities + 16 : SPARE_ROWS);
    double total = SPARE_BYTES + row * (double)rows + SLACK * (double)bytes;
    return td_heap_reserve(&world->heap, total < (double)(SIZE_MAX / 2) ? (size_t)total : SIZE_MAX);
}

tide_status tide_pack(tide_world *world) {
    TD_TRY(td_require_idle(world, "packing"));
    td_moves_end_loans(&world->moves);
    if (!td_state_needs_pack(&world->state)) return TIDE_OK;
    TD_TRY(td_before_change(world));
    return td_state_pack(&world->state);
}

tide_status tide_shrink(tide_world *world) {
    TD_TRY(tide_pack(world));
    TD_TRY(td_before_change(world));
    td_state_sweep(&world->state);
    td_state_shrink(&world->state);
    td_queries_reset(world);
    td_journals_free(world);
    TD_RELEASE(&world->heap, world->spans);
    td_slabs_trim(&world->heap.slabs);
    return TIDE_OK;
}
