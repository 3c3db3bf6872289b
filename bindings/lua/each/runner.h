// The runner behind each.h, shared by its parts: each.c (its life, and the choice of a tier for each row),
// interpret.c and kernel.c (rows in those two tiers), and reason.c (what it tells the scripter).
#ifndef TL_EACH_RUNNER_H
#define TL_EACH_RUNNER_H

#include "compile/compile.h"
#include "each/each.h"
#include "ref/ref.h"

enum { TL_MAX_ARGUMENTS = TIDE_MAX_TERMS + 1 }; // after the entity: the columns, then `dt` or the event

// The rows since the kernel was last judged.
typedef struct tl_window {
    size_t rows, exits, surprises, unlikely;
} tl_window;

typedef struct tl_blocks {
    tlc_program *program; // NULL until it is compiled, and when it must be again
    tlc_hints hints;
    tl_window window;
    size_t rest; // rows for other tiers to run before a kernel is tried
    size_t steady_rows;
    unsigned recent_compilations;
    unsigned failures; // compilations in a row that gave no kernel
    bool fresh;        // the cells are as Lua has them, but for the kernel's own stores
    bool gave_up;      // most rows exit
    bool new_root;
    char failure[320];
} tl_blocks;

struct tl_each {
    tl_routine routine; // its keeper also holds the kernel's program, and a reference or nil for each argument
    uint64_t reusable;  // the arguments that no function lets escape
    tl_ref *reused[TL_MAX_ARGUMENTS]; // made on first use
    bool tags[TIDE_MAX_TERMS];        // which columns are
    tl_blocks blocks;
    size_t warm_up; // rows that a q:each must see before it is worth compiling

    // Of the run that is going on, or else of the last one.
    lua_State *L;
    bool running, failed, timed;
    td_stopwatch watch;
    double trial_seconds; // of this run
    size_t trial_left;    // rows
    size_t rows_timed;
    size_t rows[TL_TIER_COUNT];
    uint64_t frame;
};

static inline int tl_kernel_slot(const tl_each *each) { return each->routine.function_count + TL_ROUTINE_SLOTS + 1; }

// Calls the functions for the rows from `row` to `end`, and returns the row it got to: it stops at one that is out of
// date. After an error it sets `failed`; a q:each's error is then left on the stack of `L`. Never raises.
size_t tl_interpret(tl_each *each, tide_batch *batch, size_t row, size_t end);

// Whether the kernel can take the next row. If not, `rest` says for how many rows not to ask again.
bool tl_blocks_ready(tl_each *each, double dt);

// Runs rows up to the first that exits, and returns that or `end`. Other tiers may run once it has exited, or after
// tl_blocks_leave.
size_t tl_blocks_run(tl_each *each, tide_batch *batch, size_t row, size_t end);
void tl_blocks_leave(tl_each *each);

// Runs a batch on a worker, which may not touch Lua. tl_blocks_end returns the first entity that a worker could not
// finish, or zero.
void tl_blocks_run_parallel(tl_each *each, tide_batch *batch);
tide_entity tl_blocks_end(tl_each *each);

#endif
