// Observers of entities that enter or leave a query. A *monitor* is a query's terms, shared by all its observers, and
// listed under each type that it names. So a change costs nothing for the monitors that name none of its types.
//
// A monitor keeps no set of its matches. Between calls, each observer is taken to know exactly which entities match,
// so a restore has nothing to rebuild. During a change an observer may be behind, or ahead when it has been told of an
// exit before the value goes. It then has a *belief* about that entity, which says what it last heard. A change that
// is made by an observer in the meantime is judged against the belief, so enters and exits always alternate.
//
// A change goes in three steps, of which observers.c takes the last two:
//   expect   right after it, with no observer run in between, gives a belief to the observers that it concerns;
//   turn     calls an observer, in its place among the others, if its belief is wrong in the way that it asked for;
//   end      drops the beliefs that are no longer needed.
#ifndef TIDE_WORLD_MONITORS_H
#define TIDE_WORLD_MONITORS_H

#include "world/observers.h"

typedef struct td_monitor {
    td_term terms[TIDE_MAX_TERMS]; // those that decide which entities match, by type
    uint32_t term_count;
    uint32_t with, without, any; // a bit for each term
    bool disabled, linked;
    td_chain chain;
    uint64_t visit; // the last walk that has met it
} td_monitor;

// The types that a call which is under way has yet to remove from an entity.
typedef struct td_parting {
    struct td_parting *outer;
    tide_entity entity;
    const tide_type_id *types;
    size_t count;
} td_parting;

// Stands for the archetype that an entity had before it was spawned.
#define TD_UNBORN UINT32_MAX

// A change of one entity, as the set of monitors that it may concern.
typedef struct td_crossing {
    tide_entity entity;
    tide_type_id type;  // those that name this type, if it is not zero
    uint32_t archetype; // and those that name one of these types
    uint32_t except;    // which is not one of these
    bool whole;         // and those that name one of its relations, or match an entity that has nothing
} td_crossing;

// For a change that concerns every monitor that the entity could match: its spawn, its death or its hiding.
static inline td_crossing td_crossing_of_all(const tide_world *world, tide_entity entity) {
    const td_record *record = td_record_of(&world->state.entities, entity);
    return (td_crossing){entity, .archetype = record ? record->archetype : 0, .whole = true};
}

// A stage's entities do not exist for monitors until its commit.
static inline bool td_has_monitors(const tide_world *world) {
    return TD_UNLIKELY(world->observers.monitor_count) && !world->staging;
}

// Whether a monitor matches entities that have no types, and so may hear of any spawn.
static inline bool td_has_universal_monitor(const tide_world *world) {
    return TD_UNLIKELY(world->observers.monitor_count) && world->observers.monitors.items[0].count;
}

// Whether the spawn or the death of an entity with these types may concern a monitor.
static inline bool td_any_monitored(const tide_world *world, uint32_t archetype) {
    return td_has_monitors(world) && (td_has_universal_monitor(world) || world->observers.linked_monitors ||
                                      td_any_observed(world, archetype, TIDE_ON_ENTER));
}

// The entity had the archetype `before` until just now.
void td_monitors_expect(tide_world *world, td_crossing crossing, uint32_t before);

// The last two steps, for a change that no other observer hears of. Errors wait for td_take_error.
void td_notify_monitors(tide_world *world, td_crossing crossing);

// Call this before an entity gains or loses a relation. It expects the change, and postpones the rest.
void td_monitors_foresee(tide_world *world, tide_entity entity, tide_type_id relation);

// For a change that is one step of a call: the last two steps wait until the call catches up, when its work is whole.
void td_monitors_postpone(tide_world *world, td_crossing crossing);
void td_monitors_tell_postponed(tide_world *world);
static inline void td_monitors_catch_up(tide_world *world) {
    if (TD_UNLIKELY(world->observers.postponed.count || world->observers.forgetful) && !world->staging)
        td_monitors_tell_postponed(world);
}

// The rest is for observers.c, declarations and rollbacks.

// Finds or makes the monitor for a query. The second frees one that has no observers.
tide_status td_monitor_open(tide_world *world, const tide_query *query, td_monitor **out);
void td_monitor_close(tide_world *world, td_monitor *monitor);

// Call this when a component becomes a relation, so that the monitors that name it look at links from now on.
void td_monitors_follow_relation(tide_world *world, tide_type_id relation);

// Adds to `called` the observers below the index `end` that have a belief. False when out of memory.
bool td_monitors_invite(tide_world *world, td_crossing crossing, size_t end);

// Whether the observer at `index` is to be called now. If so, it counts as told.
bool td_monitor_take_turn(tide_world *world, size_t index, tide_entity entity);
void td_monitors_end(tide_world *world, td_crossing crossing);

// Drops all beliefs, which are about a state that has been replaced.
void td_monitors_forget(tide_world *world);

// An enter that a host's observer is owed once a rollback has swapped the state.
typedef struct td_return {
    tide_observer observer;
    tide_entity entity;
} td_return;
typedef TD_ARRAY(td_return) td_returns;

// Before a rollback to `before`, tells a host's observers of the exits that it brings, and lists the enters. The second
// tells them of those, and frees the list.
void td_monitors_withdraw(tide_world *world, const td_state *before, td_returns *returns);
void td_monitors_return(tide_world *world, td_returns *returns);

#endif
