// The archetype index. An *archetype* is a set of component types, stored once and shared by all the entities that have
// exactly those types. It holds no component data. An *edge* caches the result of adding or removing one type.
//
//     {} <--Pos--> {Pos} <--Vel--> {Pos, Vel}
//
// validate.c checks that each archetype's `types` ascend and are set in its `bits`, that each is in `by_types`, that
// its cluster points back at it, and that the entity counts add up to the number of live entities.
#ifndef TIDE_STORAGE_ARCHETYPE_H
#define TIDE_STORAGE_ARCHETYPE_H

#include "base/lookup.h"

// A set of up to this many types is put together on the stack.
enum { TD_FEW_TYPES = 64 };

// Leads to the archetype that differs by having, or lacking, `type`.
typedef struct td_edge {
    tide_type_id type;
    uint32_t to;
} td_edge;

typedef struct td_archetype {
    tide_type_id *types; // ascending; the array does not move until the archetype is freed
    uint64_t *bits;      // one for each id below 64 * word_count
    td_edge *edges;      // a hash table of edge_mask + 1
    uint32_t type_count, word_count, edge_mask, edge_count;
    size_t entity_count;
    uint64_t departures;        // counts the entities that have left, so rosters can detect a change
    tide_entity newcomer;       // the last to come here from another archetype; see world/lineup.c
    uint64_t newcomer_at;       // the number of that structural change
    uint64_t accepted;          // the number of the last search whose filter accepted these types
    struct td_cluster *cluster; // the cluster whose packed types are exactly these, or NULL
    struct td_cluster *home;    // caches the cluster that these entities are packed into
    uint64_t hash;              // of the types
} td_archetype;

// An archetype's number is its index in `all`, and number zero is the empty set. Adding an archetype may move the
// array. A freed one is zeroed, except that its `edge_count` holds the next free number.
typedef struct td_archetypes {
    TD_ARRAY(td_archetype) all;
    TD_ARRAY(uint32_t) used; // the numbers of those that are not free, oldest first
    td_lookup by_types;
    uint32_t free_number;
    uint64_t searches;  // the last number given to a search; see `accepted`
    size_t swept_count; // how many the last sweep left
} td_archetypes;

static inline bool td_archetype_has(const td_archetype *archetype, tide_type_id type) {
    return type / 64 < archetype->word_count && (archetype->bits[type / 64] >> (type % 64) & 1);
}

static inline void td_archetype_leave(td_archetype *archetype) {
    TD_ASSERT(archetype->entity_count);
    archetype->entity_count--;
    archetype->departures++;
}

// `types` is ascending, without repeats.
tide_status td_archetype_intern(td_heap *heap, td_archetypes *index, const tide_type_id *types, size_t count,
                                uint32_t *out);

tide_status td_archetype_add_edge(td_heap *heap, td_archetypes *index, uint32_t *archetype, tide_type_id type);

// NULL if it is not cached.
static inline const td_edge *td_archetype_edge(const td_archetype *from, tide_type_id type) {
    for (uint32_t at = type & from->edge_mask;; at = (at + 1) & from->edge_mask) {
        if (from->edges[at].type == type) return &from->edges[at];
        if (!from->edges[at].type) return NULL;
    }
}

// Moves `*archetype` to the one with `type` added, or removed if it had it.
static inline tide_status td_archetype_toggle(td_heap *heap, td_archetypes *index, uint32_t *archetype,
                                              tide_type_id type) {
    const td_edge *edge = td_archetype_edge(&index->all.items[*archetype], type);
    if (!edge) return td_archetype_add_edge(heap, index, archetype, type);
    *archetype = edge->to;
    return TIDE_OK;
}

// Frees the archetypes that have neither entities nor a cluster, and forgets all edges.
void td_archetypes_sweep(td_heap *heap, td_archetypes *index);

void td_archetypes_free(td_heap *heap, td_archetypes *index);

#endif
