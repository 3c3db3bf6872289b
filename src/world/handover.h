// Telling the observers that have `restores` when the whole state is replaced, or ends.
//
// A *handover* has two halves. While *leaving*, the old state is still in place, and those observers hear of the
// removal of each component that the new state does not have just as it is. Whatever they change is about to be
// discarded, so no other observer hears of anything, and they hear only of further removals. While *arriving*, the new
// state is in place, and they hear of the addition of each component that did not stay. An addition is *owed* until
// then, and they hear of no other change to a component whose addition is owed.
#ifndef TIDE_WORLD_HANDOVER_H
#define TIDE_WORLD_HANDOVER_H

#include "world/world.h"

typedef struct td_newcomer {
    tide_entity entity;
    tide_type_id type;
    bool owed;
} td_newcomer;

// A zeroed one tells nobody.
typedef struct td_handover {
    bool wanted, leaving;
    TD_ARRAY(td_newcomer) newcomers; // the new state's components of the observed types, by type and then by slot
    tide_type_id type;               // leaving goes down the types and up the slots, and has got this far
    uint32_t slot;
} td_handover;

// Whether any observer has `restores`.
bool td_handover_wanted(const tide_world *world);

// Compares the world's state with the whole state that is to replace it. Nothing after this can fail.
tide_status td_handover_plan(tide_world *world, td_handover *handover, const td_state *fresh);

// Call these just before and after the swap. Errors wait for td_take_error.
void td_handover_leave(tide_world *world, td_handover *handover);
void td_handover_arrive(tide_world *world, td_handover *handover);

// Whether the observer is to hear of a change during the world's handover.
bool td_handover_permits(tide_world *world, const td_observer *observer, tide_entity entity);

// TIDE_BUSY while leaving, when the systems already belong to the new state and the rest does not.
static inline tide_status td_require_whole(tide_world *world, const char *call) {
    if (!world->observers.handover || !world->observers.handover->leaving || world->ended) return TIDE_OK;
    return td_fail(&world->heap, TIDE_BUSY, "%s is not allowed while a restore or a load removes components", call);
}

#endif
