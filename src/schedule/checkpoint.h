// A checkpoint is what the schedule records while a transaction is open: the systems, their progress and `enabled`,
// the phases, the fixed step, and the observers. No loop or observer is running when one begins or ends.
#ifndef TIDE_SCHEDULE_CHECKPOINT_H
#define TIDE_SCHEDULE_CHECKPOINT_H

#include "world/world.h"

// Systems and observers that are replaced or removed from now on are released only at the commit. With `lenient`, the
// order of a new system is checked only against systems declared since, because the others may be about to change.
// Checkpoints nest, once the outer one is preserved.
tide_status td_schedule_checkpoint(tide_world *world, bool lenient);

// Fills the checkpoint, if one is open. Call it before changing a system that it began with, or any progress.
tide_status td_schedule_preserve(tide_world *world);

// Both end the checkpoint and keep the systems. The commit fails, and leaves it open, if they now have no order.
void td_schedule_abandon(tide_world *world);
tide_status td_schedule_commit(tide_world *world);

// Call it before swapping in a backup. Progress that has not changed moves there, since the systems point at it.
void td_schedule_carry_progress(tide_world *world, td_state *backup);
void td_schedule_rollback(tide_world *world);

#endif
