// A routine: the functions of a system, an observer or a q:each, with their signature and the general tier's programs
// for them. One is a Lua userdata that holds its functions, so whoever makes it anchors it, and nobody frees it.
#ifndef TL_ROUTINE_H
#define TL_ROUTINE_H

#include "base/clock.h"
#include "each/callback.h"
#include "each/chooser.h"
#include "general/general.h"

typedef struct tl_routine {
    lua_State *keeper; // holds the functions, the two programs, and then what the routine's owner likes
    int function_count;
    bool compile;
    bool raises;              // its errors are left on the stack as they are, for a q:each to raise again
    bool traced;              // a line hook was set when it last ran
    bool brief;               // its last timed run was too short to be worth the thread's own clock
    tl_tier last;             // that ran it
    tlg_program *programs[2]; // made when first needed; the second times its lines
    tl_chooser chooser;
    unsigned untimed;   // how many more calls go by before one is timed
    uint64_t calls_out; // of the first program, as of when it was last judged
    double seconds;     // that it has run for since then
    uint64_t rows;      // the same
    tl_signature signature;
} tl_routine;

enum { TL_ROUTINE_SLOTS = 2 }; // of the keeper, after the functions

// Pushes a zeroed userdata of `size` bytes that begins with a routine for the function, or the non-empty list of
// functions, at `index`. Raises if that is neither. The caller fills in the rest of the signature.
tl_routine *tl_routine_push(lua_State *L, int index, tl_world *world, bool compile, size_t size);

// Why the general tier cannot run it now, or NULL if it can. Never raises.
const char *tl_routine_refusal(tl_routine *routine, lua_State *L);

// Runs rows in the general tier, which must have just been found able to, and returns the row that it got to: it stops
// at one that is out of date. After an error it sets `*failed`, and returns the row after the one that raised.
size_t tl_routine_run(tl_routine *routine, lua_State *L, tide_batch *batch, size_t row, size_t end, bool *failed);

// These time a run. On a busy machine a long run is interrupted and a trial's few rows are not, so by the wall clock
// every rival would seem cheaper than the tier in use.
static inline td_stopwatch tl_routine_start_watch(const tl_routine *routine) {
    return td_stopwatch_start(!routine->brief);
}
double tl_routine_stop_watch(tl_routine *routine, td_stopwatch watch);

// Tells the chooser of a run. Returns the tier that is worth a trial now, if there is one, and else the one in use.
tl_tier tl_routine_account(tl_routine *routine, tl_tier tier, double seconds, size_t rows);

// Calls a `run` function or an observer in the tier that suits it, with the one row of the batch. `interpret` is the
// way to call it in the interpreter. Errors go to tide_fail, with a traceback. The caller keeps the routine alive.
tide_status tl_routine_call(tl_routine *routine, tide_batch *batch, tide_status (*interpret)(const void *context));

// Pops another closure of the one function's code, which takes its place. Never raises.
void tl_routine_replace(tl_routine *routine, lua_State *L);

#endif
