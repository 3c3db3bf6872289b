// Phases of a game's own, pausing and running one phase, and calls that wait for the end of a step.
#ifndef TIDE_PHASE_H
#define TIDE_PHASE_H

#include <tide/system.h>

TIDE_BEGIN_DECLS

// The world copies all that this points to, but `context`. A built-in phase takes `when` alone.
typedef struct tide_phase_desc {
    const char *name;

    // At most one of these names the phase that it goes next to. Several that name the same one keep their declaration
    // order. With neither, a new phase goes after update, or after fixed_update if it is fixed, and an old one stays.
    const char *after, *before;

    tide_status (*when)(const tide_run *run, bool *open); // asked once each time that a step would run the phase
    bool fixed;                                           // it runs in each fixed step, next to another fixed phase
    bool presentation; // as TIDE_RENDER: what its systems read, and how far they have got, is neither saved nor hashed
    void *context;
    void (*release)(void *context); // when the world is done with `context`; not if the declaration fails
} tide_phase_desc;

typedef struct tide_phase_info {
    const char *name; // lasts as long as the phase
    bool enabled, fixed, presentation;
    bool conditional;   // it has a `when`
    tide_serial serial; // its handle for tide_rearrange_phases; zero for a built-in phase
} tide_phase_info;

// Declaring a name again replaces its options. During a step, a declaration takes effect in the next one. `*out` is for
// a system's `phase`, and `out` may be NULL.
TIDE_API tide_status tide_phase_declare(tide_world *world, const tide_phase_desc *desc, tide_phase *out);

// TIDE_NO_PHASE if there is none.
TIDE_API tide_phase tide_phase_find(const tide_world *world, const char *name);
TIDE_API bool tide_phase_get(const tide_world *world, tide_phase phase, tide_phase_info *info);

// The phase after `phase` in a frame. TIDE_NO_PHASE starts and ends the walk.
TIDE_API tide_phase tide_phase_next(const tide_world *world, tide_phase phase);

// tide_step passes over a disabled phase, as it does when `when` says no. Its systems' periods stand still, and they
// keep the events that were waiting but drop later ones. A phase that is under way finishes. The switch is not state.
TIDE_API tide_status tide_phase_enable(tide_world *world, tide_phase phase, bool enabled);

// Runs the phase's systems once, even if it is disabled or its `when` would say no. It moves neither time nor frame,
// and fires no timers. Errors are treated as in tide_step. TIDE_BUSY inside a callback.
TIDE_API tide_status tide_phase_run(tide_world *world, tide_phase phase, double dt);

typedef struct tide_deferred {
    tide_status (*call)(void *context, tide_world *world);
    void *context;
    void (*release)(void *context); // after the call, or when it is dropped; not if it could not be queued
} tide_deferred;

// Inside a system, an observer or a loop, queues a call for when the outermost call into the world has done its work.
// It may then restore, load, step or migrate. At any other time the call is made at once. Its error is treated as a
// system's, which gives TIDE_FAILED. A startup system that is undone takes its calls with it.
TIDE_API tide_status tide_defer(tide_world *world, const tide_deferred *deferred);

TIDE_END_DECLS

#endif
