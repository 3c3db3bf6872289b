// A *grid* sorts points by place, so that a search reads few of them. It is built in one go, and fits itself to the
// points: it has about as many cells as points, and covers the region where most of them lie. The others fall in the
// cells at its border. A *crowded* cell has a finer grid of its own, so a grid is a tree of *nodes*.
//
//     cells of a node    | 0 | 1 | 2 | 3 |    row after row; cell 2 is crowded
//     spots              |a b|   |c ... z|y|  so the cells of a row are one range of spots
//     its child node             |c|..|z|     sorts the same range again
//
// Cells are narrow along x, since a longer range costs less than one more row does. The shape of a grid depends on its
// history, so nothing that a user sees may depend on the order of its spots.
#ifndef TIDE_QUERY_GRID_H
#define TIDE_QUERY_GRID_H

#include "base/heap.h"
#include "private/search.h"

// A cell with more spots than this is crowded.
enum { TD_CROWD = 32 };

// A *spot* is an entity at a finite position. Once the entity has left it, `at[0]` is NaN, which no search finds.
typedef struct td_spot {
    double at[3];
    tide_entity entity;
} td_spot;

typedef TD_ARRAY(td_spot) td_spots;

typedef struct td_grid_node {
    double origin[3], scale[3]; // a coordinate's cell is (it - origin) * scale, rounded down
    double last[3];             // the highest cell
    double low[3], high[3];     // the bounds of its spots
    uint32_t size[3];           // in cells
    uint32_t first;             // its first spot
    uint32_t starts;            // in `table`: each cell's first spot, and then the end of the last
    uint32_t children;          // in `table`: for each TD_CROWD spots, the node of a crowded cell that starts there
    bool piled;                 // all its spots are at one position, in order of id
} td_grid_node;

// A zeroed one is empty.
typedef struct td_grid {
    td_spots spots;
    TD_ARRAY(td_grid_node) nodes; // the first is the root
    TD_ARRAY(uint32_t) table;
} td_grid;

// Never decreases as the coordinate grows, whatever is rounded or overflows. Searches rely on nothing else.
static inline uint32_t td_grid_cell(const td_grid_node *node, int axis, double coordinate) {
    double cell = (coordinate - node->origin[axis]) * node->scale[axis];
    cell = cell > 0 ? cell : 0;
    return (uint32_t)(int32_t)(cell < node->last[axis] ? cell : node->last[axis]);
}

// Replaces the grid's spots with `count` others, and overwrites those. After a failure the grid is empty.
tide_status td_grid_build(td_heap *heap, td_grid *grid, td_spot *spots, size_t count);
void td_grid_free(td_heap *heap, td_grid *grid);

// A box, or a ball and a box around it. In two dimensions every z is zero.
typedef struct td_region {
    double low[3], high[3];
    double center[3], limit; // the square of the radius
    bool ball, empty;
    size_t wasted; // a search adds about how many dead spots it has read in crowded places
    // For td_grid_aim: the node in which it mostly lies, or NULL, and its cells there.
    const td_grid_node *node;
    uint32_t from[3], to[3];
} td_region;

// The radius is not negative or NaN.
void td_region_of_ball(td_region *region, const double center[3], double radius);

// Makes room for `total` entities. False when out of memory.
bool td_found_grow(td_heap *heap, tide_found *found, size_t total);

// Appends the entities in the region, in no order. False when out of memory, as for the next.
bool td_grid_find(td_heap *heap, const td_grid *grid, td_region *region, tide_found *found);

// A search of a large grid mostly waits for memory: for its cells, and then for their spots. The first of these asks
// for the cells of several regions at once. The second asks for the spots of one of them, a few searches ahead of its
// own.
enum { TD_MOST_REGIONS = 64 };
void td_grid_aim(const td_grid *grid, td_region *regions, size_t count);
void td_grid_prefetch(const td_grid *grid, const td_region *region);

// Sorts the entities from `first` on by slot, which is an order that depends on nothing but the entities.
bool td_found_sort(td_heap *heap, tide_found *found, size_t first);

// A search for the `wanted` nearest entities that come after `after`, in order of distance and then of id.
typedef struct td_closest {
    double center[3], limit; // `limit` shrinks once there are `wanted`
    tide_neighbor after;
    tide_neighbor *items; // a heap with the farthest on top, until td_closest_sort
    size_t count, wanted;
    size_t wasted;                                               // as for a region
    bool (*counts)(const tide_query *query, tide_entity entity); // if given, which entities to consider
    const tide_query *query;
} td_closest;

void td_grid_closest(const td_grid *grid, td_closest *closest);
void td_closest_sort(td_closest *closest);

#endif
