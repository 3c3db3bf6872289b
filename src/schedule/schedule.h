// What transactions and restores need from the schedule. No loop or observer is running.
#ifndef TIDE_SCHEDULE_SCHEDULE_H
#define TIDE_SCHEDULE_SCHEDULE_H

#include "world/world.h"

// Swaps `*fresh` with the world's state, or fails leaving both as they were. The systems take up
// their progress by name, and queries drop their caches.
tide_status td_world_adopt(tide_world *world, td_state *fresh);

// Remembers the systems, their progress and `enabled`, the fixed step, and the observers. Those that are replaced or
// removed are released at the commit. With `lenient`, a declaration is until then checked only against those made
// since, as the others may be about to change. Checkpoints nest, once the outer one is preserved.
tide_status td_schedule_checkpoint(tide_world *world, bool lenient);

// Must come before any change to the systems that the checkpoint began with, to their progress, or to the state.
tide_status td_schedule_preserve(tide_world *world);

// Ends the checkpoint and keeps the systems as they are.
void td_schedule_abandon(tide_world *world);

// Fails, with the checkpoint still open, if the systems now have no order.
tide_status td_schedule_commit(tide_world *world);

// To put back the state of the checkpoint too, swap it in just before the rollback. Neither can fail.
void td_world_swap(tide_world *world, td_state *fresh);
void td_schedule_rollback(tide_world *world);

// How a step undoes a startup system. Transactions belong to the layer above, which fills this in.
typedef struct td_undo {
    tide_status (*begin)(tide_world *world);
    void (*end)(tide_world *world, bool keep);
} td_undo;

tide_status td_step(tide_world *world, double dt, const td_undo *undo);

#endif
