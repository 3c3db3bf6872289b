// The phases of a world, and the order in which a frame runs them.
//
// Each phase that a game declares has an *anchor*, the phase that it goes next to, so the phases form trees whose roots
// are the built-in ones. A frame walks each tree: the phases that go before one, that phase, and those that go after.
// The fixed phases are one unbroken group. A phase whose anchor is on the other side of the group's edge hangs from
// fixed_update instead: inside the group if it is fixed, and outside if it is not.
#ifndef TIDE_SCHEDULE_PHASES_H
#define TIDE_SCHEDULE_PHASES_H

#include "world/world.h"

#include <tide/phase.h>

enum { TD_BUILT_IN_PHASES = TIDE_RENDER + 1 };

// A phase's `when`. A running step and a transaction hold it too, so it outlives being replaced.
typedef struct td_gate {
    tide_status (*when)(const tide_run *run, bool *open); // NULL if only `release` was given
    void *context;
    void (*release)(void *context);
    size_t references;
} td_gate;

typedef struct td_phase {
    const char *name;
    uint32_t position; // in a frame
    tide_phase next;
    bool fixed, presentation, disabled;
    bool before; // its anchor, and not after it
    tide_phase anchor;
    td_gate *gate; // may be NULL
    uint64_t serial;
    td_rank rank;                 // among the phases with its anchor
    tide_phase first[4], sibling; // the trees, while the order is worked out
} td_phase;

// What a phase was before a change in a transaction. A `name` of NULL says that it was not there.
typedef struct td_phase_change {
    tide_phase id;
    td_phase was;
} td_phase_change;

typedef struct td_phases {
    td_phase built_in[TD_BUILT_IN_PHASES];
    TD_ARRAY(td_phase) declared;
    TD_ARRAY(td_phase_change) journal; // while a checkpoint is open
} td_phases;

static inline td_phase *td_phase_at(const td_phases *phases, tide_phase id) {
    return (unsigned)id < TD_BUILT_IN_PHASES ? (td_phase *)&phases->built_in[id]
                                             : &phases->declared.items[id - TD_BUILT_IN_PHASES];
}

// NULL if the world has no such phase.
const td_phase *td_phase_of(const tide_world *world, tide_phase id);

// The same, with a message that names `call`.
const td_phase *td_require_phase(tide_world *world, tide_phase id, const char *call);

void td_phases_init(td_phases *phases);
void td_phases_free(tide_world *world);

// `gate` may be NULL.
void td_gate_release(tide_world *world, td_gate *gate);

// Undoes the changes after the first `mark` of the journal.
void td_phases_undo(tide_world *world, size_t mark);

// Empties the journal, once the outermost checkpoint has ended.
void td_phases_commit(tide_world *world);

// Whether tide_rearrange_phases may yet change the order of two phases, in a transaction that began at the serial
// `since`. It cannot if all the game's phases are new, since they are then in the order of their declarations.
bool td_phases_may_swap(const td_phases *phases, tide_phase a, tide_phase b, uint64_t since);

#endif
