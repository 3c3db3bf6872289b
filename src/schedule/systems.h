// The systems of a world, in declaration order, and the order they run in.
#ifndef TIDE_SCHEDULE_SYSTEMS_H
#define TIDE_SCHEDULE_SYSTEMS_H

#include "world/query.h"

#include <tide/system.h>

// One declaration. A running step and a checkpoint hold it too, so it outlives being replaced.
typedef struct td_definition {
    tide_system_desc desc; // with its own copies of the names, and no terms
    tide_query *query;     // NULL if it has neither terms nor `each`
    uint64_t name_hash;
    size_t references, bytes;
    bool warned;  // of changing the world in parallel
    bool checked; // for unknown names in its constraints
} td_definition;

typedef struct td_system {
    tide_system handle;
    td_definition *definition;
    td_progress *progress;
    uint32_t position; // in the order
    bool enabled;
    bool recent; // declared since the checkpoint
    size_t entities;
    double seconds;
} td_system;

typedef TD_ARRAY(td_system) td_systems;

// A system's turn in the running step.
typedef struct td_turn {
    tide_system handle;
    size_t index; // where the system was when the step began
    td_definition *definition;
    bool over; // its period has fired, or it has failed, in an earlier pass of the fixed step
} td_turn;

typedef struct td_pace {
    double seconds;
    unsigned max_steps;
} td_pace;

typedef struct td_schedule {
    td_systems systems;       // handles ascend
    TD_ARRAY(uint32_t) order; // indices of systems
    TD_ARRAY(td_turn) turns;
    tide_system last_handle;
    td_pace fixed;
    double dt;  // of the running system
    bool stale; // the order is valid, but a removal may have changed what it should be
    bool unchecked;
    struct td_checkpoint *checkpoint;
} td_schedule;

static const td_pace TD_DEFAULT_PACE = {1.0 / 60, 8};

// Makes the schedule if the world has none. NULL when out of memory.
td_schedule *td_schedule_of(tide_world *world);

// NULL if it is gone.
td_system *td_system_of(const tide_world *world, tide_system handle);

void td_definition_release(tide_world *world, td_definition *definition);

// Whether two declarations filter by changes to the same types, so that one can go on from where the other was.
bool td_watch_alike(const td_definition *a, const td_definition *b);

// The number that the next event of a type will have.
uint64_t td_next_event(const td_state *state, tide_type_id type);

// Counts each event type's readers afresh. It does not allocate.
void td_count_readers(tide_world *world);

// Where a phase comes in a frame.
int td_phase_rank(tide_phase phase);

// Works out the order, or fails and leaves the old one. With `recent_only`, only constraints between recent systems
// can fail.
tide_status td_schedule_order(tide_world *world, bool recent_only);

// Warns, once for each declaration, of constraints that name no system.
void td_schedule_check_names(tide_world *world);

#endif
