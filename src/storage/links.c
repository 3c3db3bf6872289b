#include "storage/links.h"

#include "storage/tree.h"

enum { FIRST_BLOCK_SIZE = 2 };

static td_link_header *header_at(const td_links *links, td_side side, uint32_t slot) {
    return td_sparse_at(&links->headers[side], slot, sizeof(td_link_header));
}

// Zero for a list that has no block.
static unsigned block_size_of(const td_link_header *header) {
    return header->only & TD_IN_BLOCK ? (unsigned)(header->only >> 32) & 31 : 0;
}

static bool is_large_list(const td_link_header *header) { return block_size_of(header) >= TD_LARGE_LIST; }

static void set_block(td_link_header *header, uint32_t start, unsigned size) {
    header->only = TD_IN_BLOCK | size * (UINT64_C(1) << 32) | start;
}

// The hash table.

typedef struct large_entry {
    uint64_t key;
    uint32_t number;
} large_entry;

// A link is entered under the position in its source's list. Of a symmetric link, that is the end with the lower slot.
static large_entry entry_for(const td_links *links, td_side side, uint32_t slot, uint32_t at, uint32_t other,
                             uint32_t twin) {
    if (links->options.symmetric ? slot <= other : side == TD_TARGETS)
        return (large_entry){td_hash_mix(0, (uint64_t)slot << 32 | other), at + 1};
    return (large_entry){td_hash_mix(0, (uint64_t)other << 32 | slot), (twin & ~TD_REVERSED) + 1};
}

static TD_NOINLINE uint32_t find_among_large(const td_links *links, tide_entity source, tide_entity target) {
    bool turned = links->options.symmetric && td_slot(source) > td_slot(target);
    td_link_list list = td_link_list_of(links, TD_TARGETS, td_slot(turned ? target : source));
    uint64_t key = entry_for(links, TD_TARGETS, td_slot(source), 0, td_slot(target), 0).key;
    size_t cursor = 0;
    for (uint32_t number; (number = td_lookup_next(&links->large, key, &cursor));)
        if (number <= list.used && list.others[number - 1] == (turned ? source : target))
            return turned ? list.cells[number - 1].twin & ~TD_REVERSED : number - 1;
    return TD_NO_CELL;
}

static uint32_t scan_list(td_link_list list, tide_entity other) {
    for (uint32_t at = 0; at < list.used; at++)
        if (list.others[at] == other) return at;
    return TD_NO_CELL;
}

uint32_t td_links_find(const td_links *links, tide_entity source, tide_entity target) {
    td_link_header *from = td_link_header_of(links, TD_TARGETS, td_slot(source));
    if (!from) return TD_NO_CELL;
    if (!is_large_list(from)) return scan_list(td_link_list_at(links, from), target);
    td_link_header *to = td_link_header_of(links, td_far_side(links, TD_TARGETS), td_slot(target));
    if (!to) return TD_NO_CELL;
    if (is_large_list(to)) return find_among_large(links, source, target);
    td_link_list list = td_link_list_at(links, to);
    uint32_t at = scan_list(list, source);
    return at == TD_NO_CELL ? at : list.cells[at].twin & ~TD_REVERSED;
}

// Blocks.

static tide_status extend_arrays(td_heap *heap, td_links *links, size_t more) {
    size_t total = links->others.count + more;
    if (total >= UINT32_MAX) return td_fail(heap, TIDE_LIMIT, "%s has no more room for links", td_links_name(links));
    if (!TD_RESERVE(heap, links->others, total) || !TD_RESERVE(heap, links->cells, total)) return TIDE_NO_MEMORY;
    links->others.count = links->cells.count = total;
    return TIDE_OK;
}

static tide_status take_block(td_heap *heap, td_links *links, unsigned size, uint32_t *start) {
    *start = (uint32_t)links->others.count;
    if (!links->free_blocks[size]) return extend_arrays(heap, links, (size_t)1 << size);
    *start = links->free_blocks[size] - 1;
    links->free_blocks[size] = links->cells.items[*start].twin;
    return TIDE_OK;
}

static void release_block(td_links *links, const td_link_header *header) {
    uint32_t start = (uint32_t)header->only, *first = &links->free_blocks[block_size_of(header)];
    links->cells.items[start].twin = *first;
    *first = start + 1;
}

static void close_gaps(td_links *links, td_side side, uint32_t slot, td_link_header *header) {
    td_link_list list = td_link_list_at(links, header);
    uint32_t kept = 0;
    for (uint32_t at = 0; (at = td_link_skip(list, at)) < list.used; at++, kept++) {
        uint32_t other = td_slot(list.others[at]), twin = list.cells[at].twin & ~TD_REVERSED;
        td_link_header *there = header_at(links, td_far_side(links, side), other);
        if (is_large_list(header) && is_large_list(there)) {
            large_entry old = entry_for(links, side, slot, at, other, twin);
            td_lookup_renumber(&links->large, old.key, old.number,
                               entry_for(links, side, slot, kept, other, twin).number);
        }
        td_cell *cell = &td_link_list_at(links, there).cells[twin];
        cell->twin = (cell->twin & TD_REVERSED) | kept;
        list.others[kept] = list.others[at];
        list.cells[kept] = list.cells[at];
    }
    header->used = kept;
}

// For a list that has just become large. The table has room.
static void enter_links(td_heap *heap, td_links *links, td_side side, uint32_t slot, td_link_list list) {
    for (uint32_t at = 0; (at = td_link_skip(list, at)) < list.used; at++) {
        uint32_t other = td_slot(list.others[at]);
        if (!is_large_list(header_at(links, td_far_side(links, side), other))) continue;
        large_entry entry = entry_for(links, side, slot, at, other, list.cells[at].twin);
        (void)td_lookup_insert(heap, &links->large, entry.key, entry.number);
    }
}

// The cells keep their positions. The last block of the arrays grows where it is.
static TD_NOINLINE tide_status widen_list(td_heap *heap, td_links *links, td_side side, uint32_t slot) {
    td_link_header *header = header_at(links, side, slot);
    unsigned old = block_size_of(header), size = old ? old + 1 : FIRST_BLOCK_SIZE;
    if (old && header->count <= header->used / 2) {
        close_gaps(links, side, slot, header);
        return TIDE_OK;
    }
    if (size == TD_LARGE_LIST) TD_TRY(td_lookup_reserve(heap, &links->large, links->large.count + header->count));
    uint32_t start = (uint32_t)header->only;
    if (old && !links->free_blocks[size] && (size_t)start + header->used == links->others.count) {
        TD_TRY(extend_arrays(heap, links, header->used));
    } else {
        TD_TRY(take_block(heap, links, size, &start));
        td_link_list list = td_link_list_at(links, header);
        memcpy(links->others.items + start, list.others, list.used * sizeof *list.others);
        memcpy(links->cells.items + start, list.cells, list.used * sizeof *list.cells);
        if (old) release_block(links, header);
        header->used = list.used;
        header->count = list.count;
    }
    set_block(header, start, size);
    if (size == TD_LARGE_LIST) enter_links(heap, links, side, slot, td_link_list_at(links, header));
    return TIDE_OK;
}

// Making and removing links.

// An exclusive list is emptied before it is appended to, and so needs only its header.
static inline tide_status reserve_cell(td_heap *heap, td_links *links, td_side side, uint32_t slot, bool *large) {
    const td_link_header *header = td_sparse_ensure(heap, &links->headers[side], slot, sizeof *header);
    if (!header) return TIDE_NO_MEMORY;
    if (!header->only || (side == TD_TARGETS && links->options.exclusive)) return TIDE_OK;
    if (!(header->only & TD_IN_BLOCK) || header->used >> block_size_of(header))
        TD_TRY(widen_list(heap, links, side, slot));
    *large = is_large_list(header);
    return TIDE_OK;
}

tide_status td_links_prepare(td_heap *heap, td_links *links, tide_entity source, tide_entity target,
                             const void *value) {
    bool from_large = false, to_large = false;
    TD_TRY(reserve_cell(heap, links, TD_TARGETS, td_slot(source), &from_large));
    TD_TRY(reserve_cell(heap, links, td_far_side(links, TD_TARGETS), td_slot(target), &to_large));
    if (from_large && to_large) TD_TRY(td_lookup_reserve(heap, &links->large, links->large.count + 1));
    td_pool *pool = links->values;
    if (!pool) return TIDE_OK;
    if (!td_pool_has_loose(pool)) TD_TRY(td_pool_add_loose_page(heap, pool));
    TD_TRY(td_pool_reserve(heap, pool, td_pool_next_loose(pool), false));
    return td_value_init(pool->type, td_links_pending(links), value);
}

void td_links_abandon(td_links *links) {
    if (links->values) tide_value_destroy(links->values->type, td_links_pending(links));
}

static inline uint32_t next_position(const td_link_header *header) {
    TD_ASSERT(!header->only || (header->only & TD_IN_BLOCK && !(header->used >> block_size_of(header))));
    return header->only ? header->used : 0;
}

static inline void append_cell(td_links *links, td_link_header *header, tide_entity other, td_cell cell) {
    if (!header->only) {
        header->only = other;
        header->cell = cell;
        return;
    }
    size_t at = (size_t)(uint32_t)header->only + header->used++;
    header->count++;
    links->others.items[at] = other;
    links->cells.items[at] = cell;
}

uint32_t td_links_commit(td_heap *heap, td_links *links, tide_entity source, tide_entity target) {
    td_link_header *from = header_at(links, TD_TARGETS, td_slot(source));
    td_link_header *to = header_at(links, td_far_side(links, TD_TARGETS), td_slot(target));
    uint32_t at = next_position(from), twin = next_position(to), row = 0;
    if (links->values) {
        row = td_pool_take_loose(links->values);
        td_pool_link(links->values, row, row, 0);
    }
    append_cell(links, from, target, (td_cell){twin, row});
    if (to != from) append_cell(links, to, source, (td_cell){links->options.symmetric ? at | TD_REVERSED : at, row});
    if (TD_UNLIKELY(is_large_list(from) && is_large_list(to))) {
        large_entry entry = entry_for(links, TD_TARGETS, td_slot(source), at, td_slot(target), twin);
        (void)td_lookup_insert(heap, &links->large, entry.key, entry.number);
    }
    links->count++;
    links->changes++;
    return row;
}

static inline void remove_cell(td_links *links, td_link_header *header, uint32_t at) {
    if (!(header->only & TD_IN_BLOCK) || !--header->count) {
        if (header->only & TD_IN_BLOCK) release_block(links, header);
        *header = (td_link_header){0};
        return;
    }
    td_link_list list = td_link_list_at(links, header);
    uint32_t before = at && list.others[at - 1] & TD_GAP ? list.cells[at - 1].twin : 0;
    if (at + 1 == list.used) {
        header->used = at - before;
        return;
    }
    uint32_t after = td_link_skip(list, at + 1) - (at + 1), length = before + 1 + after;
    list.others[at] = TD_GAP | (after + 1);
    list.others[at - before] = TD_GAP | length;
    list.cells[at + after].twin = length;
}

// The freed row goes below the top of the free list, which a prepared link may have filled already.
static inline void release_value(td_pool *pool, uint32_t row) {
    if (pool->type->plain) {
        *td_pool_entry(pool, row) = 0;
        pool->count--;
        pool->free_rows.items[pool->free_rows.count++] = row;
    } else {
        td_pool_erase(pool, row);
    }
    uint32_t *top = &pool->free_rows.items[pool->free_rows.count - 1];
    if (pool->free_rows.count == 1) return;
    top[0] = top[-1];
    top[-1] = row;
}

void td_links_erase(td_links *links, td_side side, uint32_t slot, uint32_t at) {
    td_link_header *here = header_at(links, side, slot);
    td_link_list list = td_link_list_at(links, here);
    TD_ASSERT(at < list.used && !(list.others[at] & TD_GAP));
    uint32_t other = td_slot(list.others[at]), twin = list.cells[at].twin & ~TD_REVERSED, row = list.cells[at].row;
    td_link_header *there = header_at(links, td_far_side(links, side), other);
    if (TD_UNLIKELY(is_large_list(here) && is_large_list(there))) {
        large_entry entry = entry_for(links, side, slot, at, other, twin);
        td_lookup_remove(&links->large, entry.key, entry.number);
    }
    remove_cell(links, here, at);
    if (there != here) remove_cell(links, there, twin);
    if (links->values) release_value(links->values, row);
    links->count--;
    links->changes++;
}

tide_status td_tree_attach(td_heap *heap, td_links *tree, tide_entity child, tide_entity parent) {
    bool large;
    td_link_header *from = td_sparse_ensure(heap, &tree->headers[TD_TARGETS], td_slot(child), sizeof *from);
    if (!from) return TIDE_NO_MEMORY;
    TD_TRY(reserve_cell(heap, tree, TD_SOURCES, td_slot(parent), &large));
    td_link_header *to = header_at(tree, TD_SOURCES, td_slot(parent));
    *from = (td_link_header){.only = parent, .cell = {next_position(to), 0}};
    append_cell(tree, to, child, (td_cell){0, 0});
    tree->count++;
    tree->changes++;
    return TIDE_OK;
}

tide_entity td_tree_shed(td_links *tree, uint32_t child) {
    td_link_header *from = header_at(tree, TD_TARGETS, child), *to = header_at(tree, TD_SOURCES, td_slot(from->only));
    td_link_list siblings = td_link_list_at(tree, to);
    uint32_t next = td_link_skip(siblings, from->cell.twin + 1);
    *from = (td_link_header){0};
    tree->count--;
    tree->changes++;
    if (next < siblings.used) return siblings.others[next];
    if (to->only & TD_IN_BLOCK) release_block(tree, to);
    *to = (td_link_header){0};
    return 0;
}

// The whole index.

td_links *td_links_new(td_heap *heap, const tide_type *type, td_link_options options) {
    td_links *links = td_alloc(heap, sizeof *links);
    if (!links) return NULL;
    *links = (td_links){.id = type ? type->id : TIDE_CHILD_OF, .options = options};
    if (!type || (links->values = td_pool_new(heap, type, false))) return links;
    td_free(heap, links, sizeof *links);
    return NULL;
}

void td_links_free(td_heap *heap, td_links *links) {
    if (!links) return;
    td_pool_free(heap, links->values);
    td_sparse_free(heap, &links->headers[TD_TARGETS], sizeof(td_link_header));
    td_sparse_free(heap, &links->headers[TD_SOURCES], sizeof(td_link_header));
    TD_RELEASE(heap, links->others);
    TD_RELEASE(heap, links->cells);
    td_lookup_free(heap, &links->large);
    td_free(heap, links, sizeof *links);
}

size_t td_links_memory(const td_links *links) {
    return sizeof *links + td_sparse_memory(&links->headers[TD_TARGETS], sizeof(td_link_header)) +
           td_sparse_memory(&links->headers[TD_SOURCES], sizeof(td_link_header)) +
           links->others.capacity * sizeof(tide_entity) + links->cells.capacity * sizeof(td_cell) +
           links->large.capacity * sizeof *links->large.slots + (links->values ? td_pool_memory(links->values) : 0);
}

// Closes a list's gaps, and moves it to the end of `fresh` if that is given. A large list stays large, so that the hash
// table keeps its entries. Returns how many cells it needs.
static size_t fit_list(td_links *links, td_side side, uint32_t slot, td_links *fresh) {
    td_link_header *header = header_at(links, side, slot);
    if (!(header->only & TD_IN_BLOCK)) return 0;
    if (header->count < header->used) close_gaps(links, side, slot, header);
    unsigned size = is_large_list(header) ? TD_LARGE_LIST : FIRST_BLOCK_SIZE;
    while (header->count > UINT32_C(1) << size) size++;
    if (fresh) {
        td_link_list list = td_link_list_at(links, header);
        memcpy(fresh->others.items + fresh->others.count, list.others, list.used * sizeof *list.others);
        memcpy(fresh->cells.items + fresh->others.count, list.cells, list.used * sizeof *list.cells);
        set_block(header, (uint32_t)fresh->others.count, size);
        fresh->cells.count = fresh->others.count += (size_t)1 << size;
    }
    return (size_t)1 << size;
}

static size_t fit_lists(td_links *links, td_links *fresh) {
    size_t total = 0;
    for (td_side side = TD_TARGETS; side <= TD_SOURCES; side++)
        for (uint32_t slot = 0; (slot = td_paged_next(&links->headers[side], slot));)
            total += fit_list(links, side, slot, fresh);
    return total;
}

void td_links_shrink(td_heap *heap, td_links *links) {
    td_sparse_shrink(heap, &links->headers[TD_TARGETS], sizeof(td_link_header));
    td_sparse_shrink(heap, &links->headers[TD_SOURCES], sizeof(td_link_header));
    if (!links->large.count) td_lookup_free(heap, &links->large);
    if (links->values) {
        td_sparse_shrink(heap, &links->values->index, sizeof(uint32_t));
        td_pool_drop_loose(heap, links->values);
    }
    td_links fresh = {0};
    size_t total = fit_lists(links, NULL);
    if (total < links->others.capacity && extend_arrays(heap, &fresh, total) == TIDE_OK) {
        fresh.others.count = fresh.cells.count = 0;
        fit_lists(links, &fresh);
        td_links old = *links;
        links->others = fresh.others;
        links->cells = fresh.cells;
        memset(links->free_blocks, 0, sizeof links->free_blocks);
        fresh = old;
    }
    TD_RELEASE(heap, fresh.others);
    TD_RELEASE(heap, fresh.cells);
}

// NOLINTBEGIN(clang-analyzer-deadcode.DeadStores): with assertions off, nothing reads the values that they would check

// Counts the links that start in the list, and those of them that belong in the hash table.
static void validate_list(const td_links *links, const td_entities *entities, td_side side, uint32_t slot,
                          size_t *count, size_t *large) {
    td_link_header *header = header_at(links, side, slot);
    td_link_list list = td_link_list_at(links, header);
    if (!list.used) return;
    TD_ASSERT(slot < entities->records.count && (entities->records.items[slot].stamp & TD_EXTRA));
    TD_ASSERT(entities->records.items[slot].stamp & TD_ALIVE);
    TD_ASSERT(!(list.others[list.used - 1] & TD_GAP) && list.used <= UINT32_C(1) << block_size_of(header));
    TD_ASSERT(side == TD_SOURCES ? !links->options.symmetric : !links->options.exclusive || list.count == 1);
    tide_entity entity = td_entity_at(entities, slot);
    uint32_t live = 0;
    for (uint32_t from = 0, at; (at = td_link_skip(list, from)) < list.used; from = at + 1, live++) {
        TD_ASSERT(!(list.others[at] & TD_GAP) && (at == from || list.cells[at - 1].twin == at - from));
        td_link_header *there = td_link_header_of(links, td_far_side(links, side), td_slot(list.others[at]));
        TD_ASSERT(there && td_record_of(entities, list.others[at]));
        td_link_list twins = td_link_list_at(links, there);
        td_cell cell = list.cells[at];
        uint32_t twin = cell.twin & ~TD_REVERSED;
        TD_ASSERT(twin < twins.used && twins.others[twin] == entity && twins.cells[twin].row == cell.row);
        TD_ASSERT((twins.cells[twin].twin & ~TD_REVERSED) == at);
        TD_ASSERT(side == TD_SOURCES || td_links_find(links, entity, list.others[at]) == at);
        if (side == TD_SOURCES || cell.twin & TD_REVERSED) continue;
        TD_ASSERT(links->values ? td_pool_row(links->values, cell.row) == cell.row : !cell.row);
        ++*count;
        *large += is_large_list(header) && is_large_list(there);
    }
    TD_ASSERT(live == list.count);
}

void td_links_validate(const td_links *links, const td_entities *entities) {
    size_t count = 0, large = 0;
    for (td_side side = TD_TARGETS; side <= TD_SOURCES; side++)
        for (uint32_t slot = 0; (slot = td_paged_next(&links->headers[side], slot));)
            validate_list(links, entities, side, slot, &count, &large);
    TD_ASSERT(count == links->count && large == links->large.count);
    TD_ASSERT(!links->values || links->values->count == count);
}

// NOLINTEND(clang-analyzer-deadcode.DeadStores)
