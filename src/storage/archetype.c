#include "storage/archetype.h"

#include <string.h>

enum { FIRST_EDGES = 4 };

// The bits, the first edges and the types share one block.
static size_t block_size(const td_archetype *archetype) {
    return archetype->word_count * sizeof(uint64_t) + FIRST_EDGES * sizeof(td_edge) +
           archetype->type_count * sizeof(tide_type_id);
}

static void free_edges(td_heap *heap, td_edge *edges, size_t count) {
    if (count > FIRST_EDGES) td_free(heap, edges, count * sizeof *edges);
}

static void free_archetype(td_heap *heap, td_archetype *archetype) {
    td_free(heap, archetype->bits, block_size(archetype));
    free_edges(heap, archetype->edges, (size_t)archetype->edge_mask + 1);
}

tide_status td_archetype_intern(td_heap *heap, td_archetypes *index, const tide_type_id *types, size_t count,
                                uint32_t *out) {
    size_t size = count * sizeof *types, cursor = 0;
    uint64_t hash = td_hash_bytes(0, types, size);
    for (uint32_t found; (found = td_lookup_next(&index->by_types, hash, &cursor));) {
        const td_archetype *known = &index->all.items[found - 1];
        if (known->type_count != count || (count && memcmp(known->types, types, size) != 0)) continue;
        *out = found - 1;
        return TIDE_OK;
    }
    size_t number = index->free_number ? index->free_number : index->all.count;
    if (!TD_RESERVE(heap, index->all, number + 1) || !TD_RESERVE(heap, index->used, index->used.count + 1))
        return TIDE_NO_MEMORY;
    td_archetype fresh = {.hash = hash,
                          .type_count = (uint32_t)count,
                          .word_count = count ? types[count - 1] / 64 + 1 : 0,
                          .edge_mask = FIRST_EDGES - 1};
    fresh.bits = td_alloc_zero(heap, block_size(&fresh));
    if (!fresh.bits || td_lookup_insert(heap, &index->by_types, hash, (uint32_t)number + 1) != TIDE_OK) {
        free_archetype(heap, &fresh);
        return TIDE_NO_MEMORY;
    }
    fresh.edges = (td_edge *)(fresh.bits + fresh.word_count);
    fresh.types = (tide_type_id *)(fresh.edges + FIRST_EDGES);
    for (size_t i = 0; i < count; i++) {
        fresh.types[i] = types[i];
        fresh.bits[types[i] / 64] |= UINT64_C(1) << (types[i] % 64);
    }
    if (index->free_number) {
        index->free_number = index->all.items[number].edge_count;
    } else {
        index->all.count++;
    }
    index->all.items[number] = fresh;
    *out = index->used.items[index->used.count++] = (uint32_t)number;
    return TIDE_OK;
}

static void put_edge(td_edge *edges, uint32_t mask, td_edge edge) {
    uint32_t at = edge.type & mask;
    while (edges[at].type) at = (at + 1) & mask;
    edges[at] = edge;
}

static tide_status reserve_edge(td_heap *heap, td_archetype *archetype) {
    size_t size = (size_t)archetype->edge_mask + 1;
    if (archetype->edge_count < size / 2) return TIDE_OK;
    td_edge *grown = td_alloc_zero(heap, 2 * size * sizeof *grown);
    if (!grown) return TIDE_NO_MEMORY;
    archetype->edge_mask = archetype->edge_mask * 2 + 1;
    for (size_t i = 0; i < size; i++)
        if (archetype->edges[i].type) put_edge(grown, archetype->edge_mask, archetype->edges[i]);
    free_edges(heap, archetype->edges, size);
    archetype->edges = grown;
    return TIDE_OK;
}

tide_status td_archetype_add_edge(td_heap *heap, td_archetypes *index, uint32_t *archetype, tide_type_id type) {
    td_archetype *from = &index->all.items[*archetype];
    TD_TRY(reserve_edge(heap, from));
    size_t size = ((size_t)from->type_count + 1) * sizeof type, count = 0, i = 0;
    tide_type_id few[TD_FEW_TYPES], *types = size <= sizeof few ? few : td_alloc(heap, size);
    if (!types) return TIDE_NO_MEMORY;
    while (i < from->type_count && from->types[i] < type) types[count++] = from->types[i++];
    if (td_archetype_has(from, type)) {
        i++;
    } else {
        types[count++] = type;
    }
    while (i < from->type_count) types[count++] = from->types[i++];
    td_edge edge = {type, 0};
    tide_status status = td_archetype_intern(heap, index, types, count, &edge.to);
    if (types != few) td_free(heap, types, size);
    TD_TRY(status);
    from = &index->all.items[*archetype];
    put_edge(from->edges, from->edge_mask, edge);
    from->edge_count++;
    *archetype = edge.to;
    return TIDE_OK;
}

void td_archetypes_sweep(td_heap *heap, td_archetypes *index) {
    size_t kept = 0;
    for (size_t i = 0; i < index->used.count; i++) {
        uint32_t number = index->used.items[i];
        td_archetype *archetype = &index->all.items[number];
        if (!number || archetype->entity_count || archetype->cluster) {
            if (archetype->edge_count)
                memset(archetype->edges, 0, ((size_t)archetype->edge_mask + 1) * sizeof(td_edge));
            archetype->edge_count = 0;
            index->used.items[kept++] = number;
            continue;
        }
        td_lookup_remove(&index->by_types, archetype->hash, number + 1);
        free_archetype(heap, archetype);
        *archetype = (td_archetype){.edge_count = index->free_number};
        index->free_number = number;
    }
    index->swept_count = index->used.count = kept;
}

void td_archetypes_free(td_heap *heap, td_archetypes *index) {
    for (size_t i = 0; i < index->all.count; i++) free_archetype(heap, &index->all.items[i]);
    TD_RELEASE(heap, index->all);
    TD_RELEASE(heap, index->used);
    td_lookup_free(heap, &index->by_types);
}
