// The systems of a world, in declaration order, and the order they run in.
#ifndef TIDE_SCHEDULE_SYSTEMS_H
#define TIDE_SCHEDULE_SYSTEMS_H

#include "schedule/labels.h"
#include "schedule/passing.h"
#include "schedule/phases.h"
#include "world/query.h"

#include <tide/system.h>

// One declaration. A running step and a checkpoint hold it too, so it outlives being replaced.
typedef struct td_definition {
    tide_system_desc desc; // with no terms, `after` or `before`; its name is the label's
    tide_query *query;     // NULL if it has neither terms nor `each`
    td_label *label;
    td_mention *mentions; // those of `after`, then those of `before`
    size_t mention_count;
    uint64_t serial; // the world's, as it was declared
    size_t references, bytes;
    bool warned;  // of changing the world in parallel
    bool checked; // for unknown names in its constraints
    bool failed;  // as a startup system, so it waits to be replaced
    bool erring;  // its last turn ended in `error`
    char *error;  // TD_MESSAGE_SIZE bytes, or NULL until the first
} td_definition;

typedef struct td_system {
    tide_system handle;
    td_definition *definition; // NULL once it is removed, until td_live_systems closes the gap
    td_progress *progress;
    td_rank rank;
    uint64_t visit;    // marks it during a walk of the constraints
    uint32_t position; // in the order
    uint32_t node;     // while the order is worked out
    bool enabled;
    size_t entities;
    tide_system_total total;
    tide_system_total frame; // its part of the step that `billed_step` numbers
    uint64_t billed_step;
    td_passing passing;
} td_system;

typedef TD_ARRAY(td_system) td_systems;

// A system's turn in the running step.
typedef struct td_turn {
    tide_system handle;
    size_t index; // where the system was when the step began
    td_definition *definition;
    bool over; // its period has fired, or it has failed, in an earlier pass of the fixed step
} td_turn;

// A phase's part of the running step: the turns from `first` up to `end`.
typedef struct td_stint {
    tide_phase phase;
    td_gate *gate;
    size_t first, end;
    bool fixed;
    bool over; // its `when` has failed in an earlier pass of the fixed step
} td_stint;

typedef struct td_pace {
    double seconds;
    unsigned max_steps;
} td_pace;

// Two nodes, of which one must run after the other.
typedef struct td_constraint {
    uint32_t later, earlier;
} td_constraint;

// A system while the order is worked out. Nodes are in order of phase, and then of declaration.
typedef struct td_order_node {
    uint32_t phase; // its position
    td_rank rank;
    size_t next;    // its first constraint that is still to be met
    uint32_t index; // of the system
    enum { TD_NODE_NEW, TD_NODE_OPEN, TD_NODE_SORTED } state;
} td_order_node;

typedef struct td_schedule {
    td_systems systems;       // handles ascend
    size_t removed;           // how many of them are gaps
    TD_ARRAY(uint32_t) order; // indices of systems; it means nothing while `stale`
    td_labels labels;
    td_phases phases;
    TD_ARRAY(td_turn) turns;
    TD_ARRAY(td_stint) stints;
    bool looking; // tide_phase_run is running a presentation phase, so nothing may be packed
    td_pace fixed;
    double dt;      // of the running system
    uint64_t steps; // how many have begun; unlike the frame number, a restore leaves it alone
    bool stale;
    bool unchecked;
    struct td_checkpoint *checkpoint; // the innermost

    // During a transaction, only declarations made after this serial must agree with each other, since the older ones
    // may be about to change. It is zero outside a transaction.
    uint64_t lenient_since;
    bool doubtful; // a new declaration has conflicted with an older one

    // Each declaration reserves what ordering needs, so that the order can wait until it is asked for.
    TD_ARRAY(td_order_node) nodes;
    TD_ARRAY(td_constraint) constraints;
    TD_ARRAY(uint32_t) open;
    size_t mention_count;
    uint64_t visits;
} td_schedule;

static const td_pace TD_DEFAULT_PACE = {1.0 / 60, 8};

// Makes the schedule if the world has none. NULL when out of memory.
td_schedule *td_schedule_of(tide_world *world);

// NULL if it is gone.
td_system *td_system_of(const tide_world *world, tide_system handle);

// The systems, with no gaps among them. It may move them.
td_systems *td_live_systems(td_schedule *schedule);

// Takes a system out of the schedule, and releases its definition.
void td_system_drop(tide_world *world, td_system *system);

void td_definition_release(tide_world *world, td_definition *definition);

// Whether two declarations filter by changes to the same types, so that one can go on from where the other was.
bool td_watch_alike(const td_definition *a, const td_definition *b);

// The number that the next event of a type will have.
uint64_t td_next_event(const td_state *state, tide_type_id type);

// Counts each event type's readers afresh. It does not allocate.
void td_count_readers(tide_world *world);

// Where a phase comes in a frame.
static inline int td_phase_rank(const td_schedule *schedule, tide_phase phase) {
    return (int)td_phase_at(&schedule->phases, phase)->position;
}

// Makes room to order one more system.
tide_status td_order_reserve(tide_world *world);

// Works out the order from the constraints between declarations made after the serial `since`. It fails, with a message
// that names the systems, only if those contradict each other.
tide_status td_schedule_order(tide_world *world, uint64_t since);

// Brings the order up to date, which cannot fail.
void td_schedule_refresh(tide_world *world);

// Whether the system's constraints contradict the phases, or close a cycle, among declarations made after `since`.
bool td_system_conflicts(tide_world *world, td_system *system, uint64_t since);

// Warns, once for each declaration, of constraints that name no system.
void td_schedule_check_names(tide_world *world);

#endif
