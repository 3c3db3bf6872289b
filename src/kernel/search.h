// Searches by place in a kernel. search.c runs their steps, and window.c keeps the lanes of their loops full.
//
// A search step lists what each row has found, and gives the row a *cursor*, from which a loop takes one entity in each
// iteration. Such a loop lasts as long as the longest list of its block. So the rows of a *window*, which is a good
// part of a batch, are searched first, and then dealt into blocks by how many entities they found.
#ifndef TIDE_KERNEL_SEARCH_H
#define TIDE_KERNEL_SEARCH_H

#include "kernel/kernel.h"
#include "world/places.h"

enum { TD_WINDOW_ROWS = 1024 };

// A block whose lists come to more entities than this is run again with fewer rows.
enum { TD_MOST_FOUND = 1 << 18 };

// What one search step keeps while its executor runs. A step is not run again until its last loop has ended.
typedef struct td_search_state {
    struct td_search_state *next;
    const td_step *step;
    uint64_t unfixed; // the rows that have searched an index that is yet to be fixed
    tide_found found; // the rows' lists, each ending with zero
    const tide_entity *cursors[TD_LANES];
    tide_outward *outwards; // for each lane, if the step is a TIDE_SEARCH_OUTWARD
} td_search_state;

typedef struct td_window {
    const td_step *step; // the search that it is for
    bool surveying;      // its rows are being searched, in their own order, and go no further
    tide_batch batch;    // its rows in their new order
    size_t first;        // of its rows in the real batch
    // These two are by a row's position in the window; a count is zero if the row does not search.
    uint32_t starts[TD_WINDOW_ROWS], counts[TD_WINDOW_ROWS];
    uint16_t order[TD_WINDOW_ROWS]; // the position of each row of `batch`
    tide_entity entities[TD_WINDOW_ROWS];
    uint64_t marks[TIDE_MAX_TERMS][TD_WINDOW_ROWS / 64];
    void **rows[TIDE_MAX_TERMS];
    void *memory[]; // for `rows`, and then the old values of the columns that are written
} td_window;

// search.c

// The loop for a step of a search, or NULL.
td_loop_fn *td_search_loop(const td_step *step);

// Fixes the indexes that these rows have searched, now that it is known that they count, and forgets the others.
void td_searches_finish(tide_executor *executor, uint64_t rows);
void td_searches_free(tide_executor *executor);

// window.c

// Finds out whether the executor's rows may run out of order, and which search is worth it.
void td_window_plan(tide_executor *executor);

// Runs some rows from `row` on, and returns how many. Zero, with nothing changed, if they must run in order.
size_t td_window_run(tide_executor *executor, size_t row, size_t end);
void td_window_mark(tide_executor *executor, const td_step *step, uint64_t rows);

#endif
