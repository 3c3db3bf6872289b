// The links of one relation, indexed from both ends and kept apart from archetypes and clusters.
//
// Each entity has a *list* on each *side*: its targets, and its sources. A link is two *cells*, one in the list of each
// end. A cell holds the entity at the other end, the position of its *twin* in that entity's list, and the row of the
// link's value. A list of one cell lies in its header. A longer one is a *block* of the relation's arrays, so walking
// it reads ids that lie side by side.
//
//     targets of e1   | e5 |                     sources of e5   | e3 | gap of 2  | e1 |
//            twin        3                                twin      0                0
//
// Removing a cell leaves a *gap*, so that no other cell moves. Gaps that touch are joined: the first cell of a gap has
// its length for a walk to skip, and the last has it in `twin` for the next join. An append that finds its block full
// closes the gaps or doubles the block.
//
// To find a link, the list of either end is searched if it is short. Only a link between two *large* lists has an entry
// in the hash table, so a million links to one entity never touch it.
//
// A symmetric relation has one side. Both cells of a link are then in lists of targets, and the one at the end that was
// linked to is *reversed*. A link from an entity to itself is then a single cell, which is its own twin.
//
// td_links_validate checks that twins agree, that gaps are joined and no list ends in one, that the hash table has
// exactly the links between large lists, and that both ends of each link are alive and have TD_EXTRA.
#ifndef TIDE_STORAGE_LINKS_H
#define TIDE_STORAGE_LINKS_H

#include "storage/entities.h"
#include "storage/pool.h"

#include <tide/relation.h>

typedef enum td_side { TD_TARGETS, TD_SOURCES } td_side;

enum { TD_BLOCK_SIZES = 31, TD_LARGE_LIST = 5 }; // a block has 2^size cells, and is large from this size on

#define TD_GAP (UINT64_C(1) << 63)      // in a cell's entity; the low half is how far to skip
#define TD_IN_BLOCK (UINT64_C(1) << 63) // in a header's `only`; the low half is the block's start, then its size
#define TD_REVERSED (UINT32_C(1) << 31) // in a cell's `twin`
#define TD_NO_CELL UINT32_MAX

typedef struct td_cell {
    uint32_t twin, row;
} td_cell;

// Zero is empty.
typedef struct td_link_header {
    tide_entity only;
    union {
        td_cell cell;
        struct {
            uint32_t used, count; // the cells with the gaps, and without
        };
    };
} td_link_header;

typedef struct td_link_options {
    bool exclusive, symmetric, cascade;
} td_link_options;

typedef struct td_links {
    tide_type_id id;
    td_link_options options;
    td_sparse headers[2]; // by side
    TD_ARRAY(tide_entity) others;
    TD_ARRAY(td_cell) cells;              // as many as `others`
    uint32_t free_blocks[TD_BLOCK_SIZES]; // for each size, a start plus one; its first `twin` has the next
    td_lookup large;                      // from the ends' slots to the position in the source's list, plus one
    td_pool *values;                      // loose rows, each indexed by its own number; NULL for the tree
    size_t count;
    uint64_t changes; // how many links have been made or removed
} td_links;

// One list as arrays. It lasts until the next td_links_prepare.
typedef struct td_link_list {
    tide_entity *others;
    td_cell *cells;
    uint32_t used, count;
} td_link_list;

// One link, with its ends as they were first linked.
typedef struct td_link {
    tide_entity source, target;
    uint32_t row;
} td_link;

static inline td_link_options td_link_options_of(const tide_type *type) {
    return (td_link_options){type->attributes.exclusive, type->attributes.symmetric, type->attributes.cascade};
}

static inline bool td_link_options_equal(td_link_options a, td_link_options b) {
    return a.exclusive == b.exclusive && a.symmetric == b.symmetric && a.cascade == b.cascade;
}

static inline const char *td_links_name(const td_links *links) {
    return links->values ? links->values->type->name : "ChildOf";
}

// The side on which the twins of a side's cells lie. That of TD_TARGETS is also where an entity's sources are listed.
static inline td_side td_far_side(const td_links *links, td_side side) {
    return links->options.symmetric || side == TD_SOURCES ? TD_TARGETS : TD_SOURCES;
}

static inline td_link_header *td_link_header_of(const td_links *links, td_side side, uint32_t slot) {
    return td_sparse_find(&links->headers[side], slot, sizeof(td_link_header));
}

static inline td_link_list td_link_list_at(const td_links *links, td_link_header *header) {
    if (!(header->only & TD_IN_BLOCK))
        return (td_link_list){&header->only, &header->cell, !!header->only, !!header->only};
    uint32_t start = (uint32_t)header->only;
    return (td_link_list){links->others.items + start, links->cells.items + start, header->used, header->count};
}

static inline td_link_list td_link_list_of(const td_links *links, td_side side, uint32_t slot) {
    td_link_header *header = td_link_header_of(links, side, slot);
    return header ? td_link_list_at(links, header) : (td_link_list){0};
}

// The position of the first link from `at` on, or `used`. `at` must not lie inside a gap that begins before it.
static inline uint32_t td_link_skip(td_link_list list, uint32_t at) {
    return at < list.used && list.others[at] & TD_GAP ? at + (uint32_t)list.others[at] : at;
}

static inline bool td_links_any(const td_links *links, td_side side, uint32_t slot) {
    const td_link_header *header = td_link_header_of(links, side, slot);
    return header && header->only;
}

// The other end of the oldest link, or zero.
static inline tide_entity td_links_first(const td_links *links, td_side side, uint32_t slot) {
    td_link_header *header = td_link_header_of(links, side, slot);
    if (!header || !(header->only & TD_IN_BLOCK)) return header ? header->only : 0;
    td_link_list list = td_link_list_at(links, header);
    return list.others[td_link_skip(list, 0)];
}

// The link that has a cell at this position of a list of `entity`.
static inline td_link td_link_at(td_link_list list, td_side side, tide_entity entity, uint32_t at) {
    bool reversed = side == TD_SOURCES || list.cells[at].twin & TD_REVERSED;
    return (td_link){reversed ? list.others[at] : entity, reversed ? entity : list.others[at], list.cells[at].row};
}

// A link of the tree has no row, and gives a pointer that is only not NULL.
static inline void *td_link_value(const td_links *links, uint32_t row) {
    return links->values ? td_pool_value(links->values, row) : (void *)links;
}

// The position of `target` among the targets of `source`, or TD_NO_CELL. Both are alive.
uint32_t td_links_find(const td_links *links, tide_entity source, tide_entity target);

// A link is made in two steps. The first takes all the memory, and copies `value`, or the default if that is NULL. It
// assumes that the links which `exclusive` rules out will be removed in between. Either of the others must follow it.
tide_status td_links_prepare(td_heap *heap, td_links *links, tide_entity source, tide_entity target, const void *value);
void td_links_abandon(td_links *links);
uint32_t td_links_commit(td_heap *heap, td_links *links, tide_entity source, tide_entity target); // gives the row

// The raw memory or value that the next td_links_commit will take. The relation is not the tree.
static inline void *td_links_pending(const td_links *links) {
    return td_pool_value(links->values, td_pool_next_loose(links->values));
}

// Removes the link that has a cell at this position, and destroys its value. It allocates nothing.
void td_links_erase(td_links *links, td_side side, uint32_t slot, uint32_t at);

// `type` is NULL for the tree. NULL when out of memory.
td_links *td_links_new(td_heap *heap, const tide_type *type, td_link_options options);
void td_links_free(td_heap *heap, td_links *links);
size_t td_links_memory(const td_links *links);

// Gives back the blocks and pages that are not in use. It does less when out of memory.
void td_links_shrink(td_heap *heap, td_links *links);

void td_links_validate(const td_links *links, const td_entities *entities);

#endif
