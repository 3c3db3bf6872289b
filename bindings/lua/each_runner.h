// The runner behind each.h, shared by its parts: each.c (its life), each_interpret.c (rows in the interpreter) and
// each_kernel.c (rows in a kernel).
#ifndef TL_EACH_RUNNER_H
#define TL_EACH_RUNNER_H

#include "compile/arena.h"
#include "each.h"
#include "ref.h"

enum { TL_MAX_ARGUMENTS = TIDE_MAX_TERMS + 1 }; // after the entity: the columns, then `dt` or the event

typedef struct tl_column {
    tide_type_id type;
    bool readonly, optional, tag;
} tl_column;

struct tl_each {
    tl_world *world;
    lua_State *keeper; // holds the functions, and above them a reference or nil for each argument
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

    // Of the run that is going on, or else of the last one.
    lua_State *L;
    bool running;
    bool failed;
    bool traced; // a line hook is set
    size_t interpreted;
};

// Whether the batch's `row` may still be used, after code that may have changed the world.
static inline bool tl_row_is_current(tide_batch *batch, size_t row) {
    return row < batch->limit || tide_batch_resume(batch, row) > row;
}

// Calls the functions for the rows from `row` to `end`, and returns the row it got to: it stops at one that is out of
// date. After an error it sets `failed`; a q:each's error is then left on the stack of `L`. Never raises.
size_t tl_interpret(tl_each *each, tide_batch *batch, size_t row, size_t end);

#endif
