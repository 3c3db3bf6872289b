// A kernel's calls of host functions. private/kernel.h describes the frame that each call has.
//
//   | the frame of the pure call that is being made  | the frames of the effects that wait, oldest first ... |
//   0                                                TD_PURE_BYTES                                           ^ used
#ifndef TIDE_KERNEL_CALLS_H
#define TIDE_KERNEL_CALLS_H

#include "kernel/kernel.h"

enum { TD_PURE_BYTES = TD_LANES * TIDE_KERNEL_FRAME_SIZE, TD_EFFECT_BYTES = 2 * TD_PURE_BYTES, TD_MAX_WAITING = 512 };

// One run of an EFFECT step, for those rows.
typedef struct td_waiting {
    const td_step *step;
    char *frame;
    size_t count; // of the rows that the frame has room for
    uint64_t rows;
} td_waiting;

typedef struct td_calls {
    char *frame; // that is open
    size_t count;
    size_t used, waiting_count;
    td_waiting waiting[TD_MAX_WAITING];
    _Alignas(16) char bytes[TD_PURE_BYTES + TD_EFFECT_BYTES];
} td_calls;

// The loop for a step of a call, or NULL.
td_loop_fn *td_call_loop(const td_step *step);

// Makes the effects of the rows before `stop`, row by row. One that fails lowers `stop` to its row.
void td_make_effects(tide_executor *executor);

#endif
