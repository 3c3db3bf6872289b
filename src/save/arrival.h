// An arrival is a state on its way into a world, from a snapshot or a save. It is built beside the world's own and
// swapped in when it is whole, so a failure at any point leaves the world, and its types, as they were.
#ifndef TIDE_SAVE_ARRIVAL_H
#define TIDE_SAVE_ARRIVAL_H

#include "world/handover.h"

typedef struct td_arrival {
    tide_world *world;
    td_state state; // the new one, and once that is adopted the old one
    size_t mark;    // in the registry's journal
    bool adopted;
    td_handover handover;
} td_arrival;

// TIDE_BUSY while a parallel system runs, when the state cannot even be read as a whole.
static inline tide_status td_require_still(tide_world *world, const char *call) {
    return world->read_only ? td_fail(&world->heap, TIDE_BUSY, "%s is not allowed during a parallel system", call)
                            : td_require_whole(world, call);
}

// `call` is the name for messages. If it fails there is nothing to end.
tide_status td_arrival_begin(td_arrival *arrival, tide_world *world, const char *call);
// If td_handover_wanted, the new state must be whole by now, and so cannot have borrowed from the old.
tide_status td_arrival_adopt(td_arrival *arrival);
// If the state was adopted, the caller goes on to td_take_error.
void td_arrival_end(td_arrival *arrival);

// Gives the new state the default of each declared resource whose type it never knew, under its name or its former one.
// `added` may be NULL, or takes their names, each followed by a newline.
typedef bool (*td_knows_fn)(const void *context, const char *name);
tide_status td_arrival_add_resources(td_arrival *arrival, td_knows_fn knows, const void *context, tide_bytes *added);

#endif
