// Builds a grid: one counting sort for each node.
#include "query/grid.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

// Each level sets apart at least the outermost spots of a crowd. Only positions that are spread over hundreds of powers
// of two need more levels than this, and their last cell is then read in full.
enum { GRID_DEPTH = 24 };

// A node of many spots takes its extent from a sample, without the sample's ends, so that strays do not stretch it.
enum { GRID_SAMPLE = 33, GRID_TRIMMED = 2, GRID_SAMPLED_FROM = 8 * GRID_SAMPLE };

// How far ahead the sort prefetches its scattered writes.
enum { GRID_AHEAD = 16 };

static void bound_spots(td_grid_node *node, const td_spot *spots, size_t count) {
    double low[3], high[3];
    for (int axis = 0; axis < 3; axis++) low[axis] = high[axis] = spots->at[axis];
    for (const td_spot *spot = spots; spot < spots + count; spot++) {
        for (int axis = 0; axis < 3; axis++) {
            low[axis] = spot->at[axis] < low[axis] ? spot->at[axis] : low[axis];
            high[axis] = spot->at[axis] > high[axis] ? spot->at[axis] : high[axis];
        }
    }
    memcpy(node->low, low, sizeof low);
    memcpy(node->high, high, sizeof high);
    node->piled = low[0] == high[0] && low[1] == high[1] && low[2] == high[2];
}

// Keeps differences of coordinates finite.
static double tamed(double coordinate) { return fmax(-1e300, fmin(coordinate, 1e300)); }

static void narrow_to_sample(const td_spot *spots, size_t count, int axis, double *low, double *high) {
    double sample[GRID_SAMPLE];
    for (size_t i = 0; i < GRID_SAMPLE; i++) {
        // Steps of the golden ratio do not fall in with the rows of a lattice.
        double value = tamed(spots[(uint64_t)(uint32_t)(i * 2654435769u) * count >> 32].at[axis]);
        size_t at = i;
        for (; at && sample[at - 1] > value; at--) sample[at] = sample[at - 1];
        sample[at] = value;
    }
    double from = sample[GRID_TRIMMED], to = sample[GRID_SAMPLE - 1 - GRID_TRIMMED], margin = (to - from) / 2;
    *low = fmax(*low, from - margin);
    *high = fmin(*high, to + margin);
}

// Sets the origin, and gives the extents. False if they are all too small to divide.
static bool measure_node(td_grid_node *node, const td_spot *spots, size_t count, bool sampled, double extents[3]) {
    bool divisible = false;
    for (int axis = 0; axis < 3; axis++) {
        double low = tamed(node->low[axis]), high = tamed(node->high[axis]);
        if (sampled && low < high) narrow_to_sample(spots, count, axis, &low, &high);
        node->origin[axis] = low;
        extents[axis] = high - low > 1e-290 ? high - low : 0;
        divisible |= extents[axis] > 0;
    }
    return divisible;
}

// Shares about `count` cells among the axes. An axis that would get less than one cell drops out. Logarithms keep the
// volume from overflowing.
static void divide_node(td_grid_node *node, const double extents[3], size_t count) {
    double tall = extents[1] > 0 && extents[2] > 0 ? 6 : 4, lengths[3], side = 0;
    bool used[3];
    for (int axis = 0; axis < 3; axis++) {
        used[axis] = extents[axis] > 0;
        lengths[axis] = used[axis] ? log(extents[axis] / (axis ? tall : 1)) : 0;
    }
    for (bool again = true; again;) {
        side = (used[0] * lengths[0] + used[1] * lengths[1] + used[2] * lengths[2] - log((double)count)) /
               (used[0] + used[1] + used[2]);
        again = false;
        for (int axis = 0; axis < 3; axis++) {
            again |= used[axis] && lengths[axis] < side;
            used[axis] &= lengths[axis] >= side;
        }
    }
    for (int axis = 0; axis < 3; axis++) {
        if (!used[axis]) continue;
        node->size[axis] = (uint32_t)(exp(lengths[axis] - side) + 0.5);
        node->last[axis] = node->size[axis] - 1;
        node->scale[axis] = node->size[axis] / extents[axis];
    }
}

static int compare_spot_ids(const void *a, const void *b) {
    tide_entity left = ((const td_spot *)a)->entity, right = ((const td_spot *)b)->entity;
    return (left > right) - (left < right);
}

static void order_pile(td_spot *spots, size_t count) {
    size_t sorted = 1;
    while (sorted < count && spots[sorted - 1].entity < spots[sorted].entity) sorted++;
    if (sorted < count) qsort(spots, count, sizeof *spots, compare_spot_ids);
}

// `starts` is zero at first. `cells` has room for each spot's cell, and for GRID_AHEAD more.
static void sort_into_cells(const td_grid_node *node, const td_spot *from, size_t count, td_spot *to, uint32_t *starts,
                            uint32_t *cells) {
    const td_grid_node n = *node; // a copy, which the stores cannot alias
    for (size_t i = 0; i < count; i++) {
        uint32_t row = td_grid_cell(&n, 1, from[i].at[1]);
        if (n.size[2] > 1) row += td_grid_cell(&n, 2, from[i].at[2]) * n.size[1];
        cells[i] = row * n.size[0] + td_grid_cell(&n, 0, from[i].at[0]);
    }
    for (size_t i = 0; i < count; i++) starts[cells[i] + 1]++;
    uint32_t next = starts[0] = n.first;
    for (size_t cell = 1, last = (size_t)n.size[0] * n.size[1] * n.size[2]; cell <= last; cell++) {
        uint32_t here = starts[cell];
        starts[cell] = next;
        next += here;
    }
    for (size_t i = 0; i < count; i++) cells[i] = starts[cells[i] + 1]++;
    memset(cells + count, 0, GRID_AHEAD * sizeof *cells);
    for (size_t i = 0; i < count; i++) {
        TD_PREFETCH(&to[cells[i + GRID_AHEAD]]);
        to[cells[i]] = from[i];
    }
}

// Sorts the `count` spots at `loose` into the grid's spots from `first` on. `loose` is then used for the children's.
static bool add_grid_node(td_heap *heap, td_grid *grid, td_spot *loose, uint32_t first, uint32_t count, int depth) {
    td_grid_node node = {.size = {1, 1, 1}, .first = first, .starts = (uint32_t)grid->table.count};
    double extents[3];
    bound_spots(&node, loose, count);
    if (node.piled) order_pile(loose, count);
    if (count > TD_CROWD && depth < GRID_DEPTH &&
        ((count >= GRID_SAMPLED_FROM && measure_node(&node, loose, count, true, extents)) ||
         measure_node(&node, loose, count, false, extents)))
        divide_node(&node, extents, count);
    size_t cells = (size_t)node.size[0] * node.size[1] * node.size[2];
    size_t end = node.starts + cells + 1 + count / TD_CROWD + 1;
    if (end > UINT32_MAX) return td_fail(heap, TIDE_NO_MEMORY, "there are too many positions to search") == TIDE_OK;
    node.children = node.starts + (uint32_t)cells + 1;
    if (!TD_RESERVE(heap, grid->table, end + count + GRID_AHEAD) || !TD_PUSH(heap, grid->nodes, node)) return false;
    grid->table.count = end;
    memset(grid->table.items + node.starts, 0, (end - node.starts) * sizeof(uint32_t));
    sort_into_cells(&node, loose, count, grid->spots.items, grid->table.items + node.starts, grid->table.items + end);

    for (size_t cell = 0; cells > 1 && cell < cells; cell++) {
        const uint32_t *starts = grid->table.items + node.starts + cell;
        uint32_t start = starts[0], crowd = starts[1] - start;
        if (crowd <= TD_CROWD) continue;
        grid->table.items[node.children + (start - first) / TD_CROWD] = (uint32_t)grid->nodes.count;
        memcpy(loose, grid->spots.items + start, crowd * sizeof *loose);
        if (!add_grid_node(heap, grid, loose, start, crowd, depth + 1)) return false;
    }
    return true;
}

tide_status td_grid_build(td_heap *heap, td_grid *grid, td_spot *spots, size_t count) {
    if (grid->spots.capacity > 4 * (count + TD_CROWD)) td_grid_free(heap, grid);
    grid->spots.count = grid->nodes.count = grid->table.count = 0;
    if (!count) return TIDE_OK;
    if (TD_RESERVE(heap, grid->spots, count) && add_grid_node(heap, grid, spots, 0, (uint32_t)count, 0)) {
        grid->spots.count = count;
        return TIDE_OK;
    }
    td_grid_free(heap, grid);
    return TIDE_NO_MEMORY;
}

void td_grid_free(td_heap *heap, td_grid *grid) {
    TD_RELEASE(heap, grid->spots);
    TD_RELEASE(heap, grid->nodes);
    TD_RELEASE(heap, grid->table);
}
