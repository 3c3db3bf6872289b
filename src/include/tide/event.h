// Observers, which are called as a component changes, and events, which wait for the systems that read them.
#ifndef TIDE_EVENT_H
#define TIDE_EVENT_H

#include <tide/query.h>

TIDE_BEGIN_DECLS

// Zero is none. Not reused.
typedef uint64_t tide_observer;

typedef enum tide_change {
    TIDE_ON_ADD,     // once all the values of a spawn or a scene are in place
    TIDE_ON_REPLACE, // after a set over an existing value, which tide_get_old_id gives
    TIDE_ON_REMOVE,  // while the value can still be read, on destroy too
    TIDE_ON_ENTER,   // after an entity has come to match a query
    TIDE_ON_EXIT,    // as it stops matching: before a value goes, or after one has come
} tide_change;

// An observer may change the world in any way. Its error neither undoes nor interrupts the change: it goes to
// tide_on_error, or the outermost call returns TIDE_FAILED.
typedef struct tide_observer_desc {
    tide_type_id type;
    tide_change on;
    tide_status (*call)(void *context, tide_world *world, tide_entity entity, tide_type_id type);
    void *context;
    void (*release)(void *context); // when the world is done with `context`; not if the declaration fails
} tide_observer_desc;

// `out` may be NULL.
TIDE_API tide_status tide_observe(tide_world *world, const tide_observer_desc *desc, tide_observer *out);
TIDE_API tide_status tide_observer_remove(tide_world *world, tide_observer observer); // TIDE_ABSENT if it is gone

// For a component that owns something outside the world. The observer also hears of a restore or a load: first as the
// removal of each component that the new state does not have just as it is, and then as the addition of each that did
// not stay. It hears of the world's end as the removal of all.
TIDE_API tide_status tide_observe_restores(tide_world *world, const tide_observer_desc *desc, tide_observer *out);

// In a replace observer, the value that the component had. It lasts until the observer returns. NULL anywhere else.
TIDE_API const void *tide_get_old_id(const tide_world *world, tide_entity entity, tide_type_id type);

// For bindings: an observer that belongs to a script, and so is not told of what a rollback undoes
// (tide/transaction.h).
TIDE_API tide_status tide_observe_scripted(tide_world *world, const tide_observer_desc *desc, tide_observer *out);

// An observer of the entities that start or stop matching a query. Those that match already do not enter.
typedef struct tide_query_observer_desc {
    const tide_query *query; // with no change filter and no `via`; it may be freed once the observer is declared
    tide_change on;          // TIDE_ON_ENTER or TIDE_ON_EXIT
    tide_status (*call)(void *context, tide_world *world, tide_entity entity);
    void *context;
    void (*release)(void *context);
    bool scripted; // for bindings, as above
} tide_query_observer_desc;

// `out` may be NULL. tide_observer_remove removes it.
TIDE_API tide_status tide_observe_query(tide_world *world, const tide_query_observer_desc *desc, tide_observer *out);

// Queues a copy of `value`, or the default if that is NULL, for the systems whose `on` is `type`. `target` may be zero.
TIDE_API tide_status tide_send_id(tide_world *world, tide_entity target, tide_type_id type, const void *value);

// An event by the number its system was given. NULL once every system has seen it.
TIDE_API const void *tide_event_get(const tide_world *world, tide_type_id type, uint64_t number);

TIDE_END_DECLS

#endif
