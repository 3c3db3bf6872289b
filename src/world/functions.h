// Host functions as the world keeps them, and what a kernel needs to call one for many rows.
#ifndef TIDE_WORLD_FUNCTIONS_H
#define TIDE_WORLD_FUNCTIONS_H

#include "world/world.h"

#include <tide/function.h>

typedef struct td_function {
    tide_function head; // first, so that the public pointer is this one
    tide_world *world;
    void (*call)(tide_call *call);
    size_t (*call_many)(tide_call *call, void *const *columns, void *results, size_t row, size_t end);
    void *context;
    void (*release)(void *context);
    size_t index;
    bool warned; // of a change that was refused
    tide_parameter parameters[TIDE_MAX_PARAMETERS];
} td_function;

// Compiled code cannot raise, so after a call has failed it has the script make its calls again. The *replay* answers
// those without running them twice: it passes over the effects that were made, and then fails as the call did.
typedef struct td_replay {
    const td_function *failed; // NULL while there is no replay
    size_t effects;
    char message[TD_MESSAGE_SIZE];
} td_replay;

typedef struct td_functions {
    TD_ARRAY(td_function *) all;
    td_lookup by_name;
    td_function *sealing; // the pure function or the effect that has made the world read-only
    td_replay replay;
    td_function timer; // see tide_timer_effect
} td_functions;

static inline td_function *td_function_of(const tide_function *function) { return (td_function *)function; }

static inline tide_call td_call_of(const td_function *function) {
    return (tide_call){.world = function->world, .context = function->context, .function = &function->head};
}

// These go around the calls of a function. On a worker thread, or inside a call that sealed it, the world is busy and
// read-only already, and the first returns false.
static inline bool td_function_enter(td_function *function) {
    tide_world *world = function->world;
    if (world->read_only) return false;
    world->busy++;
    world->read_only = function->head.kind != TIDE_ORDINARY;
    if (world->read_only) world->functions->sealing = function;
    return true;
}

static inline void td_function_leave(tide_world *world, bool entered) {
    if (!entered) return;
    world->busy--;
    world->read_only = false;
    world->functions->sealing = NULL;
}

// Starts a replay of a call that has just failed, after so many effects of its row.
void td_function_replay(const td_function *function, size_t effects);

// TIDE_BUSY, for a change that the function in `sealing` tried to make.
tide_status td_function_refuse_write(tide_world *world);

void td_functions_free(tide_world *world);

#endif
