#include "storage/cluster.h"

// Small clusters get small chunks. The size depends only on where the chunk starts, so batches are cut the same way
// after a restore.
static uint32_t next_capacity(const td_cluster *cluster) {
    static const uint32_t ends[] = {16, 128, 512, TD_PAGE_ROWS};
    uint32_t capacity = TD_PAGE_ROWS;
    for (size_t i = sizeof ends / sizeof *ends; i-- > 0 && ends[i] > cluster->capacity;)
        capacity = ends[i] - cluster->capacity;
    for (uint32_t i = 0; i < cluster->pool_count; i++) {
        uint32_t most = td_page_rows(cluster->pools[i]->type);
        if (most < capacity) capacity = most;
    }
    return capacity;
}

static void free_chunk(td_heap *heap, td_chunk *chunk, bool with_pages) {
    const td_cluster *cluster = chunk->cluster;
    for (uint32_t i = 0; with_pages && i < cluster->pool_count; i++)
        if (chunk->rows[i]) td_pool_free_page(heap, cluster->pools[i], chunk->rows[i]);
    td_free(heap, chunk->entities, chunk->capacity * sizeof(tide_entity));
    td_free(heap, chunk, td_chunk_size(cluster));
}

// Makes sure that a chunk number is free. The free list has room for every number, so freeing a chunk cannot fail.
static tide_status reserve_number(td_heap *heap, td_clusters *clusters) {
    if (clusters->free_chunks.count) return TIDE_OK;
    if (!clusters->chunks.count && !TD_PUSH(heap, clusters->chunks, NULL)) return TIDE_NO_MEMORY;
    size_t number = clusters->chunks.count;
    if (number > UINT32_MAX >> TD_ROW_BITS) return td_fail(heap, TIDE_NO_MEMORY, "the world has no more room for rows");
    if (!TD_RESERVE(heap, clusters->free_chunks, number) || !TD_PUSH(heap, clusters->chunks, NULL))
        return TIDE_NO_MEMORY;
    clusters->free_chunks.items[clusters->free_chunks.count++] = (uint32_t)number;
    return TIDE_OK;
}

// The new chunk has no entity array and no pages yet.
static tide_status add_chunk(td_heap *heap, td_clusters *clusters, td_cluster *cluster) {
    TD_TRY(reserve_number(heap, clusters));
    if (!TD_RESERVE(heap, cluster->chunks, cluster->chunks.count + 1)) return TIDE_NO_MEMORY;
    td_chunk *chunk = td_alloc_zero(heap, td_chunk_size(cluster));
    if (!chunk) return TIDE_NO_MEMORY;
    uint32_t number = clusters->free_chunks.items[--clusters->free_chunks.count];
    chunk->cluster = cluster;
    chunk->start = cluster->capacity;
    chunk->capacity = next_capacity(cluster);
    chunk->place = number << TD_ROW_BITS;
    clusters->chunks.items[number] = chunk;
    cluster->chunks.items[cluster->chunks.count++] = chunk;
    cluster->capacity += chunk->capacity;
    return TIDE_OK;
}

static void pop_chunk(td_heap *heap, td_clusters *clusters, td_cluster *cluster) {
    td_chunk *chunk = cluster->chunks.items[--cluster->chunks.count];
    TD_ASSERT(!chunk->count);
    uint32_t number = chunk->place >> TD_ROW_BITS;
    cluster->capacity -= chunk->capacity;
    clusters->chunks.items[number] = NULL;
    clusters->free_chunks.items[clusters->free_chunks.count++] = number;
    free_chunk(heap, chunk, true);
}

// A large cluster grows by several chunks, one column at a time. A column's pages then tend to lie end to end, which
// keeps the processor's prefetcher going from one batch to the next.
static tide_status grow(td_heap *heap, td_clusters *clusters, td_cluster *cluster, size_t total) {
    size_t first = cluster->chunks.count;
    while (cluster->capacity < total || cluster->chunks.count < first + td_cluster_spare(first) / 2)
        TD_TRY(add_chunk(heap, clusters, cluster));
    td_chunk **begin = cluster->chunks.items + first, **end = cluster->chunks.items + cluster->chunks.count;
    for (uint32_t i = 0; i < cluster->pool_count; i++) {
        for (td_chunk **chunk = begin; chunk < end; chunk++) {
            (*chunk)->rows[i] = td_pool_add_page(heap, cluster->pools[i], (*chunk)->capacity);
            if (!(*chunk)->rows[i]) return TIDE_NO_MEMORY;
        }
    }
    for (td_chunk **chunk = begin; chunk < end; chunk++) {
        (*chunk)->entities = td_alloc(heap, (*chunk)->capacity * sizeof(tide_entity));
        if (!(*chunk)->entities) return TIDE_NO_MEMORY;
    }
    return TIDE_OK;
}

tide_status td_cluster_reserve(td_heap *heap, td_clusters *clusters, td_cluster *cluster, size_t total) {
    size_t count = cluster->chunks.count;
    tide_status status = cluster->capacity < total ? grow(heap, clusters, cluster, total) : TIDE_OK;
    while (status != TIDE_OK && cluster->chunks.count > count) pop_chunk(heap, clusters, cluster);
    return status;
}

uint32_t td_cluster_pop(td_cluster *cluster) {
    if (cluster->filling == cluster->chunks.count || !cluster->chunks.items[cluster->filling]->count)
        cluster->filling--;
    td_chunk *chunk = cluster->chunks.items[cluster->filling];
    cluster->count--;
    return chunk->place + --chunk->count;
}

void td_cluster_trim(td_heap *heap, td_clusters *clusters, td_cluster *cluster, size_t spare) {
    while (cluster->chunks.count > spare && !cluster->chunks.items[cluster->chunks.count - 1 - spare]->count)
        pop_chunk(heap, clusters, cluster);
}

void td_cluster_free(td_heap *heap, td_cluster *cluster) {
    TD_RELEASE(heap, cluster->chunks);
    td_free(heap, cluster, sizeof *cluster + cluster->pool_count * sizeof(td_pool *));
}

void td_clusters_free(td_heap *heap, td_clusters *clusters) {
    for (size_t i = 0; i < clusters->chunks.count; i++)
        if (clusters->chunks.items[i]) free_chunk(heap, clusters->chunks.items[i], false);
    for (size_t i = 0; i < clusters->all.count; i++) td_cluster_free(heap, clusters->all.items[i]);
    TD_RELEASE(heap, clusters->all);
    TD_RELEASE(heap, clusters->chunks);
    TD_RELEASE(heap, clusters->free_chunks);
}
