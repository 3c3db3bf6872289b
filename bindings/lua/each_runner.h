// The runner behind each.h, shared by its parts: each.c (its life), each_interpret.c (rows in the interpreter),
// each_kernel.c (rows in a kernel, and the choice between the two) and each_reason.c (what it tells the scripter).
#ifndef TL_EACH_RUNNER_H
#define TL_EACH_RUNNER_H

#include "compile/compile.h"
#include "each.h"
#include "ref.h"

enum { TL_MAX_ARGUMENTS = TIDE_MAX_TERMS + 1 }; // after the entity: the columns, then `dt` or the event

typedef struct tl_column {
    tide_type_id type;
    bool readonly, optional, tag;
} tl_column;

// The rows since the kernel was last judged.
typedef struct tl_window {
    size_t rows, exits, ordered, surprises, unlikely;
} tl_window;

enum { TL_REASON_SIZE = 2048, TL_SHORT_REASON_SIZE = 320 };

typedef struct tl_tier {
    tlc_program *program; // NULL until it is compiled, and when it must be again
    tlc_hints hints;
    tl_window window;
    size_t rest;        // rows to interpret before a kernel is tried
    size_t warm_up;     // rows that a q:each must see before it is worth compiling
    size_t serial_rows; // since a block kernel was last tried
    size_t steady_rows;
    unsigned serial_trials;
    unsigned recent_compilations;
    unsigned rests; // of programs that had no kernel
    bool fresh;     // the cells are as Lua has them, but for the kernel's own stores
    bool gave_up;   // most rows exit
    bool new_root;
    size_t rows; // that a kernel has finished in this run
    char failure[TL_SHORT_REASON_SIZE], why_serial[TL_SHORT_REASON_SIZE];
} tl_tier;

struct tl_each {
    tl_world *world;
    lua_State *keeper; // holds the functions, a reference or nil for each argument, and the program
    int function_count;
    tide_term terms[TIDE_MAX_TERMS];
    tl_column columns[TIDE_MAX_TERMS];
    int term_count, column_count;
    tide_type_id on;
    bool is_system; // and not a q:each, which passes no `dt` and raises the error as it is
    bool compile;
    uint64_t reusable;                // the arguments that no function lets escape
    tl_ref *reused[TL_MAX_ARGUMENTS]; // made on first use
    tl_arena scratch;
    tl_tier tier;
    char *reason; // for a system: TL_REASON_SIZE bytes

    // Of the run that is going on, or else of the last one.
    lua_State *L;
    bool running;
    bool failed;
    bool traced; // a line hook is set
    size_t interpreted;
    uint64_t frame;
};

// Whether the batch's `row` may still be used, after code that may have changed the world.
static inline bool tl_row_is_current(tide_batch *batch, size_t row) {
    return row < batch->limit || tide_batch_resume(batch, row) > row;
}

// Calls the functions for the rows from `row` to `end`, and returns the row it got to: it stops at one that is out of
// date. After an error it sets `failed`; a q:each's error is then left on the stack of `L`. Never raises.
size_t tl_interpret(tl_each *each, tide_batch *batch, size_t row, size_t end);

// Go around the batches of a run. The first says whether they may run on several threads.
bool tl_tier_begin(tl_each *each, double dt, bool may_split);
tide_status tl_tier_end(tl_each *each, double dt);

// Writes the line that says why rows are taken one at a time.
void tl_note_serial(tl_tier *tier, const tlc_site *site);

#endif
