// Timers: events, removals and destructions that wait for some seconds of world time.
//
// A timer fires at the start of the first later step whose time reaches its own, before any system. Timers fire by due
// time, and then in the order of the calls. They are state, but clones and scenes leave them out. INFINITY never fires,
// and a negative or NaN time is TIDE_INVALID.
#ifndef TIDE_TIMER_H
#define TIDE_TIMER_H

#include <tide/base.h>

TIDE_BEGIN_DECLS

// Sends a copy of `value` as it is now, or the default if that is NULL. `target` may be zero.
TIDE_API tide_status tide_send_after_id(tide_world *world, double seconds, tide_entity target, tide_type_id type,
                                        const void *value);

// The entity must have the component. A second call replaces the first, and removing the component cancels it.
TIDE_API tide_status tide_remove_after_id(tide_world *world, double seconds, tide_entity entity, tide_type_id type);

// A second call replaces the first.
TIDE_API tide_status tide_destroy_after(tide_world *world, double seconds, tide_entity entity);

// The rest is for tools.

// Names a waiting timer until the next restore or load. Zero is none.
typedef uint64_t tide_timer;

typedef enum tide_timer_kind { TIDE_TIMER_SEND, TIDE_TIMER_REMOVE, TIDE_TIMER_DESTROY } tide_timer_kind;

typedef struct tide_timer_info {
    tide_timer timer;
    tide_timer_kind kind;
    tide_type_id type;  // zero for a destruction
    double seconds;     // that are left
    tide_entity entity; // an event's target, which may be zero or dead
    const void *value;  // of an event; it lasts until the world next changes
} tide_timer_info;

TIDE_API size_t tide_timer_count(const tide_world *world);

// Describes up to `capacity` timers, the next to fire first, and returns how many it wrote. Unless `entity` is zero it
// takes only that entity's, with the events that target it. It looks at every timer.
TIDE_API size_t tide_timer_list(const tide_world *world, tide_entity entity, tide_timer_info *out, size_t capacity);

// Gives a timer a new time from now, or with INFINITY cancels it. TIDE_ABSENT if it is not waiting.
TIDE_API tide_status tide_timer_set(tide_world *world, tide_timer timer, double seconds);

TIDE_END_DECLS

#endif
