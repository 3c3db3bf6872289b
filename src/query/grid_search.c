// Searches a grid. Cells only choose which spots to test, so every bound here errs on the wide side.
#include "query/grid.h"

#include <math.h>

// More than the rounding of a sum of squares, and more than a difference whose square underflows to zero.
static const double GRID_SLACK = 1 + 1e-12, GRID_TINY = 1e-150;

// A ball over more rows than this is worth fitting to each row.
enum { GRID_FEW_ROWS = 6, GRID_PREFETCHED_ROWS = 16 };

// The nearest entities are first sought this many cells to either side.
enum { GRID_FIRST_CELLS = 3 };

// Learning that an entity no longer counts costs as much as reading this many dead spots.
enum { GRID_DEPARTED_WASTE = 4 };

static inline double squared_distance(const td_spot *spot, const double center[3]) {
    double dx = spot->at[0] - center[0], dy = spot->at[1] - center[1], dz = spot->at[2] - center[2];
    return dx * dx + dy * dy + dz * dz;
}

void td_region_of_ball(td_region *region, const double center[3], double radius) {
    double reach = radius * GRID_SLACK + GRID_TINY;
    region->limit = radius * radius;
    region->ball = true;
    region->empty = isnan(center[0]) || isnan(center[1]) || isnan(center[2]);
    for (int axis = 0; axis < 3; axis++) {
        region->center[axis] = center[axis];
        region->low[axis] = region->limit < HUGE_VAL ? center[axis] - reach : -HUGE_VAL;
        region->high[axis] = region->limit < HUGE_VAL ? center[axis] + reach : HUGE_VAL;
    }
}

// Along one axis, no spot of the node is closer to the coordinate than this.
static inline double gap_to_node(const td_grid_node *node, int axis, double coordinate) {
    double below = node->low[axis] - coordinate, above = coordinate - node->high[axis];
    return below > 0 ? below : above > 0 ? above : 0;
}

static inline bool is_out_of_reach(const td_grid_node *node, const double center[3], double limit) {
    double dx = gap_to_node(node, 0, center[0]), dy = gap_to_node(node, 1, center[1]);
    double dz = gap_to_node(node, 2, center[2]);
    return dx * dx + dy * dy + dz * dz > limit;
}

// The square of the same for the spots in one layer of cells. The cells at the border reach outwards without end.
static inline double squared_gap(const td_grid_node *node, int axis, double coordinate, uint32_t cell) {
    double at = (coordinate - node->origin[axis]) * node->scale[axis], gap = gap_to_node(node, axis, coordinate);
    double cells = cell && at < cell ? cell - at : cell < node->last[axis] ? at - cell - 1 : 0;
    cells = (cells < 1e12 ? cells : 1e12) * (1 - 1e-12) - 1e-6;
    if (cells > 0 && cells / node->scale[axis] > gap) gap = cells / node->scale[axis];
    return gap * gap;
}

// Narrows a range of a row's cells to those that a ball may touch. `gap` is the row's. False if none is left.
static inline bool fit_to_ball(const td_grid_node *node, double x, double limit, double gap, uint32_t *from,
                               uint32_t *to) {
    double wide = limit * GRID_SLACK;
    if (!(wide < HUGE_VAL)) return true;
    if (gap > wide) return false;
    double reach = sqrt(wide - gap) + GRID_TINY;
    uint32_t low = td_grid_cell(node, 0, x - reach), high = td_grid_cell(node, 0, x + reach);
    *from = *from > low ? *from : low;
    *to = *to < high ? *to : high;
    return *from <= *to;
}

static inline const uint32_t *row_starts(const td_grid *grid, const td_grid_node *node, uint32_t y, uint32_t z) {
    return grid->table.items + node->starts + ((size_t)z * node->size[1] + y) * node->size[0];
}

static inline const uint32_t *child_entry(const td_grid *grid, const td_grid_node *node, uint32_t start) {
    return &grid->table.items[node->children + (start - node->first) / TD_CROWD];
}

// The node of the crowded cell that starts at that spot, or NULL if it could not be divided.
static inline const td_grid_node *child_node(const td_grid *grid, const td_grid_node *node, uint32_t start) {
    uint32_t child = *child_entry(grid, node, start);
    return child ? &grid->nodes.items[child] : NULL;
}

// Judges a range by its middle.
static inline size_t guess_dead_spots(const td_grid *grid, uint32_t first, uint32_t end) {
    return first < end && isnan(grid->spots.items[first + (end - first) / 2].at[0]) ? end - first : 0;
}

// Regions.

typedef struct grid_finder {
    td_heap *heap;
    const td_grid *grid;
    td_region *region;
    tide_found *found;
} grid_finder;

// Every entity is written, and only those that pass are counted, since a branch here could not be predicted.
static inline bool find_in_spots(const grid_finder *f, uint32_t first, uint32_t end) {
    tide_found *found = f->found;
    size_t most = found->count + (end - first);
    if (TD_UNLIKELY(most >= found->capacity) && !td_found_grow(f->heap, found, most + 1)) return false;
    const td_spot *spot = f->grid->spots.items + first, *stop = f->grid->spots.items + end;
    const td_region *r = f->region;
    tide_entity *out = found->entities + found->count;
    if (r->ball) {
        const double center[3] = {r->center[0], r->center[1], r->center[2]}, limit = r->limit;
        for (; spot < stop; spot++) {
            *out = spot->entity;
            out += squared_distance(spot, center) <= limit;
        }
    } else {
        for (; spot < stop; spot++) {
            bool within = true;
            for (int axis = 0; axis < 3; axis++)
                within &= (spot->at[axis] >= r->low[axis]) & (spot->at[axis] <= r->high[axis]);
            *out = spot->entity;
            out += within;
        }
    }
    found->count = (size_t)(out - found->entities);
    return true;
}

static bool find_in_node(const grid_finder *f, const td_grid_node *node);

// Halving finds the crowded cells of a long range, and passes over its empty stretches.
static bool find_in_cells(const grid_finder *f, const td_grid_node *node, const uint32_t *starts, uint32_t from,
                          uint32_t to) {
    if (starts[to + 1] - starts[from] > TD_CROWD) {
        uint32_t middle = from + (to - from) / 2;
        if (from < to)
            return find_in_cells(f, node, starts, from, middle) && find_in_cells(f, node, starts, middle + 1, to);
        const td_grid_node *child = child_node(f->grid, node, starts[from]);
        if (child && f->region->ball && is_out_of_reach(child, f->region->center, f->region->limit)) return true;
        if (child) return find_in_node(f, child);
    }
    f->region->wasted += guess_dead_spots(f->grid, starts[from], starts[to + 1]);
    return find_in_spots(f, starts[from], starts[to + 1]);
}

static inline bool cells_of_region(const td_grid_node *node, const td_region *r, uint32_t low[3], uint32_t high[3]) {
    bool apart = false;
    for (int axis = 0; axis < 3; axis++) {
        apart |= (r->low[axis] > node->high[axis]) | (r->high[axis] < node->low[axis]);
        bool flat = axis == 2 && node->size[2] == 1;
        low[axis] = flat ? 0 : td_grid_cell(node, axis, r->low[axis]);
        high[axis] = flat ? 0 : td_grid_cell(node, axis, r->high[axis]);
    }
    return !apart;
}

static bool find_in_node(const grid_finder *f, const td_grid_node *node) {
    const td_region *r = f->region;
    uint32_t low[3], high[3];
    if (!cells_of_region(node, r, low, high)) return true;
    bool fits = r->ball && high[1] - low[1] + high[2] - low[2] > GRID_FEW_ROWS;
    for (uint32_t z = low[2]; z <= high[2]; z++) {
        for (uint32_t y = low[1]; y <= high[1]; y++) {
            const uint32_t *starts = row_starts(f->grid, node, y, z);
            uint32_t from = low[0], to = high[0];
            if (TD_UNLIKELY(fits) &&
                (starts[from] == starts[to + 1] ||
                 !fit_to_ball(node, r->center[0], r->limit,
                              squared_gap(node, 1, r->center[1], y) + squared_gap(node, 2, r->center[2], z), &from,
                              &to)))
                continue;
            bool few = starts[to + 1] - starts[from] <= TD_CROWD;
            if (!(few ? find_in_spots(f, starts[from], starts[to + 1]) : find_in_cells(f, node, starts, from, to)))
                return false;
        }
    }
    return true;
}

bool td_grid_find(td_heap *heap, const td_grid *grid, td_region *region, tide_found *found) {
    return !grid->spots.count || find_in_node(&(grid_finder){heap, grid, region, found}, grid->nodes.items);
}

// Prefetching.

static void aim_at_node(const td_grid *grid, const td_grid_node *node, td_region *r) {
    bool worthwhile = !r->empty && cells_of_region(node, r, r->from, r->to) &&
                      (uint64_t)(r->to[1] - r->from[1] + 1) * (r->to[2] - r->from[2] + 1) <= GRID_PREFETCHED_ROWS;
    r->node = worthwhile ? node : NULL;
    for (uint32_t z = r->from[2]; worthwhile && z <= r->to[2]; z++) {
        for (uint32_t y = r->from[1]; y <= r->to[1]; y++) {
            TD_PREFETCH(row_starts(grid, node, y, z) + r->from[0]);
            TD_PREFETCH(row_starts(grid, node, y, z) + r->to[0] + 1);
        }
    }
}

// The entry that names the child in the middle of the region. NULL if that cell is not crowded.
static const uint32_t *middle_child(const td_grid *grid, const td_region *r) {
    const uint32_t *cell = row_starts(grid, r->node, (r->from[1] + r->to[1]) / 2, (r->from[2] + r->to[2]) / 2);
    cell += (r->from[0] + r->to[0]) / 2;
    return cell[1] - cell[0] > TD_CROWD ? child_entry(grid, r->node, cell[0]) : NULL;
}

// Each round asks for what the next will read, for all the regions, so that their cache misses overlap.
void td_grid_aim(const td_grid *grid, td_region *regions, size_t count) {
    const uint32_t *entries[TD_MOST_REGIONS];
    for (size_t i = 0; i < count; i++) aim_at_node(grid, grid->nodes.items, &regions[i]);
    for (bool deeper = grid->nodes.count > 1; deeper;) {
        deeper = false;
        for (size_t i = 0; i < count; i++) {
            entries[i] = regions[i].node ? middle_child(grid, &regions[i]) : NULL;
            if (entries[i]) TD_PREFETCH(entries[i]);
        }
        for (size_t i = 0; i < count; i++) {
            if (!entries[i]) continue;
            const td_grid_node *child = &grid->nodes.items[*entries[i]];
            TD_PREFETCH(child);
            TD_PREFETCH(child->low);
            TD_PREFETCH(&child->piled);
            deeper |= *entries[i] != 0;
        }
        for (size_t i = 0; deeper && i < count; i++)
            if (entries[i] && *entries[i]) aim_at_node(grid, &grid->nodes.items[*entries[i]], &regions[i]);
    }
}

void td_grid_prefetch(const td_grid *grid, const td_region *r) {
    if (!r->node) return;
    for (uint32_t z = r->from[2]; z <= r->to[2]; z++) {
        for (uint32_t y = r->from[1]; y <= r->to[1]; y++) {
            const uint32_t *starts = row_starts(grid, r->node, y, z);
            uint32_t first = starts[r->from[0]], count = starts[r->to[0] + 1] - first;
            if (!count) continue;
            // A cache line has two spots. The processor finds the rest of a long range by itself.
            const td_spot *spots = grid->spots.items + first;
            for (uint32_t i = 0; i < count && i < TD_CROWD; i += 2) TD_PREFETCH(spots + i);
            TD_PREFETCH(&spots[count - 1].entity);
        }
    }
}

// The nearest.

static inline bool comes_before(tide_neighbor a, tide_neighbor b) {
    return a.squared < b.squared || (a.squared == b.squared && a.entity < b.entity);
}

// Puts the item in a heap of `count` whose top is vacant.
static void sink_neighbor(tide_neighbor *items, size_t count, tide_neighbor item) {
    size_t at = 0;
    for (size_t child = 1; child < count; at = child, child = 2 * at + 1) {
        child += child + 1 < count && comes_before(items[child], items[child + 1]);
        if (!comes_before(item, items[child])) break;
        items[at] = items[child];
    }
    items[at] = item;
}

static void take_neighbor(td_closest *c, tide_neighbor item) {
    if (c->count == c->wanted) {
        sink_neighbor(c->items, c->count, item);
    } else {
        size_t at = c->count++;
        for (; at && comes_before(c->items[(at - 1) / 2], item); at = (at - 1) / 2)
            c->items[at] = c->items[(at - 1) / 2];
        c->items[at] = item;
    }
    if (c->count == c->wanted) c->limit = c->items->squared;
}

void td_closest_sort(td_closest *c) {
    for (size_t end = c->count; end-- > 1;) {
        tide_neighbor last = c->items[end];
        c->items[end] = c->items[0];
        sink_neighbor(c->items, end, last);
    }
}

static void closest_in_spots(const td_grid *grid, td_closest *c, uint32_t first, uint32_t end, bool piled) {
    for (const td_spot *spot = grid->spots.items + first; spot < grid->spots.items + end; spot++) {
        tide_neighbor item = {squared_distance(spot, c->center), spot->entity};
        c->wasted += isnan(item.squared) != 0;
        if (!(item.squared <= c->limit)) continue;
        if (c->count == c->wanted && !comes_before(item, *c->items)) {
            if (piled) return;
        } else if (comes_before(c->after, item)) {
            if (!c->counts || c->counts(c->query, item.entity))
                take_neighbor(c, item);
            else
                c->wasted += GRID_DEPARTED_WASTE;
        }
    }
}

typedef struct grid_row {
    const td_grid *grid;
    const td_grid_node *node;
    const uint32_t *starts;
    uint32_t home; // the center's cell
    double gap;
} grid_row;

static void closest_in_node(const td_grid *grid, const td_grid_node *node, td_closest *c);

// The nearer half goes first, so that the limit has shrunk for the other.
static void closest_in_cells(const grid_row *row, td_closest *c, uint32_t from, uint32_t to) {
    if (row->starts[from] == row->starts[to + 1]) return;
    if (!fit_to_ball(row->node, c->center[0], c->limit, row->gap, &from, &to)) return;
    uint32_t first = row->starts[from], end = row->starts[to + 1], middle = from + (to - from) / 2;
    if (end - first > TD_CROWD / 2 && from < to) {
        bool rising = row->home <= middle;
        closest_in_cells(row, c, rising ? from : middle + 1, rising ? middle : to);
        closest_in_cells(row, c, rising ? middle + 1 : from, rising ? to : middle);
        return;
    }
    const td_grid_node *child = end - first > TD_CROWD ? child_node(row->grid, row->node, first) : NULL;
    if (child)
        closest_in_node(row->grid, child, c);
    else
        closest_in_spots(row->grid, c, first, end, row->node->piled);
}

static void closest_in_row(const grid_row *row, td_closest *c) {
    uint32_t last = row->node->size[0] - 1;
    if (c->count == c->wanted) {
        closest_in_cells(row, c, 0, last);
        return;
    }
    uint32_t from = row->home > GRID_FIRST_CELLS ? row->home - GRID_FIRST_CELLS : 0;
    uint32_t to = row->home + GRID_FIRST_CELLS < last ? row->home + GRID_FIRST_CELLS : last;
    closest_in_cells(row, c, from, to);
    if (from) closest_in_cells(row, c, 0, from - 1);
    if (to < last) closest_in_cells(row, c, to + 1, last);
}

// Goes through the layers of cells along one axis, outwards from the center in both directions by turns.
typedef struct grid_walk {
    int64_t next[2]; // downwards, and upwards
    int side;
    uint32_t cell;
    double gap; // squared
} grid_walk;

static grid_walk begin_grid_walk(const td_grid_node *node, const td_closest *c, int axis) {
    int64_t home = td_grid_cell(node, axis, c->center[axis]);
    return (grid_walk){.next = {home, home + 1}, .side = 1};
}

// `spent` is the square of the distance along the other axes. False once both directions are out of reach.
static inline bool walk_outwards(grid_walk *w, const td_grid_node *node, const td_closest *c, int axis, double spent) {
    for (int tries = 0; tries < 2; tries++) {
        int64_t *next = &w->next[w->side ^= 1];
        if (*next < 0 || *next >= node->size[axis]) continue;
        w->cell = (uint32_t)*next;
        w->gap = squared_gap(node, axis, c->center[axis], w->cell);
        bool reached = !(spent + w->gap > c->limit * GRID_SLACK);
        *next = reached ? *next + 2 * w->side - 1 : -1;
        if (reached) return true;
    }
    return false;
}

static void closest_in_node(const td_grid *grid, const td_grid_node *node, td_closest *c) {
    if (is_out_of_reach(node, c->center, c->limit)) return;
    grid_row row = {.grid = grid, .node = node, .home = td_grid_cell(node, 0, c->center[0])};
    double dx = gap_to_node(node, 0, c->center[0]);
    for (grid_walk z = begin_grid_walk(node, c, 2); walk_outwards(&z, node, c, 2, dx * dx);) {
        for (grid_walk y = begin_grid_walk(node, c, 1); walk_outwards(&y, node, c, 1, dx * dx + z.gap);) {
            row.starts = row_starts(grid, node, y.cell, z.cell);
            row.gap = y.gap + z.gap;
            closest_in_row(&row, c);
        }
    }
}

void td_grid_closest(const td_grid *grid, td_closest *closest) {
    if (grid->spots.count) closest_in_node(grid, grid->nodes.items, closest);
}
