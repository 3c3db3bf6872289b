// Walks over parts of a state, in an order that does not depend on where they lie in memory.
#ifndef TIDE_SERIAL_WALKS_H
#define TIDE_SERIAL_WALKS_H

#include "storage/state.h"

static inline uint32_t td_origin_next(const td_origins *origins, uint32_t slot) {
    do slot = td_paged_next(&origins->by_slot, slot);
    while (slot && !td_origin_of(origins, slot));
    return slot;
}

// Walks the entities of a cluster that are packed and not dirty, in runs whose rows lie side by side.
typedef struct td_packed_run {
    const td_cluster *cluster;
    uint32_t column, chunk, end;
    const tide_entity *entities; // the run
    uint32_t row, count;
} td_packed_run;

// `pool` is one of the cluster's.
static inline td_packed_run td_packed_run_start(const td_cluster *cluster, const td_pool *pool) {
    return (td_packed_run){.cluster = cluster, .column = td_cluster_column(cluster, pool->type->id)};
}

static inline bool td_packed_run_next(td_packed_run *run) {
    for (; run->chunk < run->cluster->chunks.count; run->chunk++, run->end = 0) {
        const td_chunk *chunk = run->cluster->chunks.items[run->chunk];
        uint32_t first = td_bit_find(chunk->stale, run->end, chunk->count, false);
        if (first == chunk->count) continue;
        run->end = td_bit_find(chunk->stale, first, chunk->count, true);
        run->entities = chunk->entities + first;
        run->row = chunk->rows[run->column] + first;
        run->count = run->end - first;
        return true;
    }
    return false;
}

#endif
