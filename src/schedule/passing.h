// What becomes of a system's events while steps pass over its phase.
//
// The system is *held*, as when its own `when` refuses a turn (storage/backlog.h). It keeps the events that were
// waiting as the phase was disabled, or as the phase's `when` first said no. Later ones stay *undecided* until the next
// pass, so that tide_phase_run can take them, and are then dropped. A presentation phase has TD_GRACE_STEPS for that.
//
// A phase's switch is not state, so disabling it only notes how many events were waiting, and the next pass acts on
// that. All the numbers here count undecided events from the oldest, so compacting a queue leaves them true.
#ifndef TIDE_SCHEDULE_PASSING_H
#define TIDE_SCHEDULE_PASSING_H

#include "world/world.h"

#include <tide/system.h>

enum { TD_GRACE_STEPS = 16 };

typedef struct td_passing {
    bool marked;                      // the phase has been disabled since the last pass
    uint64_t kept;                    // and this many events were waiting
    uint64_t step;                    // of the last pass
    uint64_t graced;                  // the sum of `by_step`
    uint32_t by_step[TD_GRACE_STEPS]; // how many events each of the last passes found new, the oldest first
} td_passing;

struct td_system;

// A step passes over the system's phase.
tide_status td_passing_hold(tide_world *world, struct td_system *system);

// A step is about to run the system's phase, so it drops the events that were left for tide_phase_run.
void td_passing_resume(tide_world *world, struct td_system *system);

// Call this after the system has had a turn in a phase that steps may pass over, after it is declared, and after a
// restore. If the phase is disabled, the events that now wait are the ones to keep.
void td_passing_restart(const tide_world *world, const td_state *state, struct td_system *system);

// Call this before a phase's switch changes.
tide_status td_passing_switch(tide_world *world, tide_phase phase, bool enabled);

#endif
