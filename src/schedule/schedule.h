// What transactions and restores need from the schedule. The world is idle.
#ifndef TIDE_SCHEDULE_SCHEDULE_H
#define TIDE_SCHEDULE_SCHEDULE_H

#include "world/world.h"

// Swaps `*fresh` with the world's state, or fails leaving both as they were. The systems take up
// their progress by name, and queries drop their caches.
tide_status td_world_adopt(tide_world *world, td_state *fresh);

// Remembers the systems, their progress and `enabled`, the fixed step, and the observers. Those that are replaced or
// removed are released at the commit. Until then a declaration is checked only against those made since, as the
// others may be about to change.
tide_status td_schedule_checkpoint(tide_world *world);

// Fails, with the checkpoint still open, if the systems now have no order.
tide_status td_schedule_commit(tide_world *world);

// To put back the state of the checkpoint too, swap it in just before the rollback. Neither can fail.
void td_world_swap(tide_world *world, td_state *fresh);
void td_schedule_rollback(tide_world *world);

#endif
