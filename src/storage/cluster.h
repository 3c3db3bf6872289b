// A *cluster* holds the entities that have the same packed types, so that a loop reads their values as plain arrays. It
// is cut into *chunks*. A chunk owns one page in each of the cluster's pools, and an entity's *place* is its position
// in a chunk: the same offset in every one of those pages.
//
//     offset       0     1     2     3
//     entities   | e7  | e2  | e9  | e4  |
//     Pos page   | p7  |     | p9  | p4  |
//     Vel page   | v7  |     |     | v4  |
//                       hole  stale
//
// A structural change moves nothing. It only marks the entity's place as *stale* until the next pack. Above, e2 was
// destroyed and left a *hole*; e9 lost Vel, and is on the dirty list. A stale place still shows its entity's id.
//
// validate.c checks that the chunks before `filling` are full and those after it empty, that every hole is stale, that
// the counts agree with the bits, that each page has its chunk's capacity, and that a cluster with holes is `touched`.
#ifndef TIDE_STORAGE_CLUSTER_H
#define TIDE_STORAGE_CLUSTER_H

#include "base/bits.h"
#include "storage/pool.h"

typedef struct td_cluster td_cluster;

// A place is encoded as a row is: the chunk's number in the high bits, and the offset in the low. Zero is none.
typedef struct td_chunk {
    td_cluster *cluster;
    tide_entity *entities;
    uint32_t place; // the place at offset zero
    uint32_t start; // how many places of the cluster come before it
    uint32_t count, capacity;
    uint32_t stale_count;
    uint64_t holes[TD_PAGE_WORDS], stale[TD_PAGE_WORDS]; // every hole is stale
    uint32_t rows[];                                     // the row at offset zero, for each of the cluster's pools
} td_chunk;

struct td_cluster {
    uint64_t rank;      // from its types' names; queries visit clusters in order of rank
    uint32_t archetype; // its packed types
    uint32_t count;     // of places in use, stale ones too
    uint32_t capacity, hole_count;
    size_t filling; // the chunk that takes the next entity; those before it are full
    TD_ARRAY(td_chunk *) chunks;
    td_cluster *next_touched; // in td_clusters.touched
    bool touched;
    uint32_t arriving, free_place; // during a pack
    uint32_t wanted;               // while a query lists its entities, how many of them may be here
    uint64_t packs;                // how many packs have changed it
    uint32_t pool_count;
    td_pool *pools[]; // in order of type id
};

typedef struct td_clusters {
    TD_ARRAY(td_cluster *) all; // only appended to, until `version` moves
    // This increases whenever queries must drop their caches: when a cluster, its first chunk or an archetype is freed,
    // when pages or loose rows move, and when the set of packed types changes. No loop is open then.
    uint64_t version;
    uint64_t packs;              // how many there have been
    size_t emptied;              // how often a pack has left a cluster empty since the last sweep
    size_t checked;              // the packs' work since the storage was last validated
    bool misgrouped;             // some pool's `packed` may have to change
    bool loose_tags;             // tags made too many clusters, and are no longer packed
    TD_ARRAY(td_chunk *) chunks; // by number
    TD_ARRAY(uint32_t) free_chunks;
    td_cluster *touched; // those that the next pack must look at
} td_clusters;

// Whether a type's values belong in clusters.
static inline bool td_clusters_take(const td_clusters *clusters, const tide_type *type) {
    return !type->attributes.transient && (type->size || !clusters->loose_tags || type->id == TD_HIDDEN);
}

// Whether the next pack must change the pool's `packed`.
static inline bool td_pool_misgrouped(const td_clusters *clusters, const td_pool *pool) {
    return pool->packed != td_clusters_take(clusters, pool->type);
}

// Call this after a pool's type changes, and after loading a pool, whose `packed` may be out of date.
static inline void td_clusters_note(td_clusters *clusters, const td_pool *pool) {
    clusters->misgrouped |= pool && td_pool_misgrouped(clusters, pool);
}

static inline size_t td_chunk_size(const td_cluster *cluster) {
    return sizeof(td_chunk) + cluster->pool_count * sizeof(uint32_t);
}

// The index in `pools` of a type that the cluster has.
static inline uint32_t td_cluster_column(const td_cluster *cluster, tide_type_id type) {
    uint32_t low = 0;
    for (uint32_t high = cluster->pool_count - 1; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        if (cluster->pools[middle]->type->id < type) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    TD_ASSERT(cluster->pools[low]->type->id == type);
    return low;
}

static inline td_chunk *td_chunk_at(const td_clusters *clusters, uint32_t place) {
    return clusters->chunks.items[place >> TD_ROW_BITS];
}

static inline void td_cluster_touch(td_clusters *clusters, td_cluster *cluster) {
    if (cluster->touched) return;
    cluster->touched = true;
    cluster->next_touched = clusters->touched;
    clusters->touched = cluster;
}

static inline void td_place_stale(td_clusters *clusters, uint32_t place) {
    td_chunk *chunk = td_chunk_at(clusters, place);
    uint32_t offset = td_row_offset(place);
    chunk->stale_count += !td_bit(chunk->stale, offset);
    chunk->stale[offset / 64] |= UINT64_C(1) << (offset % 64);
}

static inline void td_place_vacate(td_clusters *clusters, uint32_t place) {
    td_chunk *chunk = td_chunk_at(clusters, place);
    td_place_stale(clusters, place);
    chunk->holes[td_row_offset(place) / 64] |= UINT64_C(1) << (place % 64);
    chunk->cluster->hole_count++;
    td_cluster_touch(clusters, chunk->cluster);
}

// Makes room for `total` places in all.
tide_status td_cluster_reserve(td_heap *heap, td_clusters *clusters, td_cluster *cluster, size_t total);

// Takes the next places into use, which all lie in the chunk that is filling.
static inline void td_cluster_extend(td_cluster *cluster, uint32_t count) {
    td_chunk *chunk = cluster->chunks.items[cluster->filling];
    TD_ASSERT(count <= chunk->capacity - chunk->count);
    chunk->count += count;
    cluster->count += count;
    cluster->filling += chunk->count == chunk->capacity;
}

// Gives the entity the next place, for which there is room. The caller fills its rows and its record.
static inline uint32_t td_cluster_append(td_cluster *cluster, tide_entity entity) {
    td_chunk *chunk = cluster->chunks.items[cluster->filling];
    uint32_t offset = chunk->count;
    chunk->entities[offset] = entity;
    td_cluster_extend(cluster, 1);
    return chunk->place + offset;
}

// Takes the last place out of use, and returns it.
uint32_t td_cluster_pop(td_cluster *cluster);

// How many empty chunks are worth keeping in a cluster that has `chunks` of them.
static inline size_t td_cluster_spare(size_t chunks) { return 1 + (chunks < 256 ? chunks / 4 : 64); }

// Frees all but `spare` of the empty chunks.
void td_cluster_trim(td_heap *heap, td_clusters *clusters, td_cluster *cluster, size_t spare);

// Frees a cluster that has no chunks.
void td_cluster_free(td_heap *heap, td_cluster *cluster);

// The chunks' pages are not freed here, because their pools own them.
void td_clusters_free(td_heap *heap, td_clusters *clusters);

#endif
