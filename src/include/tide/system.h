// Systems, their order, and the frame that runs them.
#ifndef TIDE_SYSTEM_H
#define TIDE_SYSTEM_H

#include <tide/query.h>

TIDE_BEGIN_DECLS

// Zero is none. It stays the same when the system is replaced, and is not reused.
typedef uint64_t tide_system;

// A point in the order in which a world's systems and observers are declared. Their handles are numbered in the same
// sequence, so the lower of two came first.
typedef uint64_t tide_serial;

// A frame runs startup, pre_update, fixed_update, update, post_update and render, in that order. The phases that
// tide_phase_declare adds have the values after these.
typedef enum tide_phase {
    TIDE_UPDATE,
    TIDE_STARTUP,
    TIDE_PRE_UPDATE,
    TIDE_FIXED_UPDATE,
    TIDE_POST_UPDATE,
    TIDE_RENDER,
    TIDE_NO_PHASE = 0xFFFF,
} tide_phase;

typedef struct tide_run {
    tide_world *world;
    void *context;
    double dt;
    const void *event; // with `on`
    uint64_t event_number;
    tide_entity target;
} tide_run;

typedef struct tide_line_cost {
    const char *source;
    int line;
    double share; // of the system's time, from 0 to 1
} tide_line_cost;

// What a binding knows of its own system's last run.
typedef struct tide_script_info {
    bool compiled;
    size_t interpreted;          // entities
    const char *reason;          // what kept it, or part of it, from a faster tier; may be NULL
    const char *tier;            // "blocks", "general" or "interpreter"; NULL for a native system
    size_t general;              // entities that the general tier took
    const tide_line_cost *lines; // the costliest first, as of the frames that were profiled
    size_t line_count;
} tide_script_info;

// The world copies all that this points to, but `context`. Callbacks report an error with tide_fail or
// tide_batch_fail, which ends this system's run for the frame.
typedef struct tide_system_desc {
    const char *name;
    tide_phase phase;
    const char *const *after; // names, ended by NULL
    const char *const *before;
    tide_query_desc query;
    tide_type_id on;                         // an event type: `run` and `each` are then called for each event
    tide_status (*run)(const tide_run *run); // once a frame, before `each`
    tide_batch_fn each;
    tide_status (*when)(const tide_run *run, bool *open);
    double every;  // seconds
    bool parallel; // `each` may run on several threads at once, where only reading calls and commands work
    void *context;
    void (*release)(void *context); // when the world is done with `context`; not if the declaration fails

    // For bindings. `begin` is called after `run` and before the loop, and may choose for this run whether it is
    // parallel; `end` follows the loop, even one that failed. A system with `describe` is not native.
    tide_status (*begin)(const tide_run *run, bool *parallel);
    tide_status (*end)(const tide_run *run);
    void (*describe)(void *context, tide_script_info *info);
    void (*undone)(void *context, tide_serial since); // a startup run failed, and all it did after `since` is undone
} tide_system_desc;

// Sums over a system's life. The difference between two readings is what it did in the frames between them.
typedef struct tide_system_total {
    uint64_t runs, entities;
    double seconds; // with its `when`, and the packing of what it changed
} tide_system_total;

// The strings last until the system next runs, or is replaced or removed.
typedef struct tide_system_info {
    const char *name;
    tide_phase phase;
    bool enabled;
    bool native;
    size_t entities; // in the last run
    double seconds;  // in the latest frame: the sum of its fixed steps, and zero if it had no turn
    tide_script_info script;
    void *context;
    tide_system_total total;
    size_t runs;       // in the latest frame
    const char *error; // what ended its last turn, or NULL
    const char *phase_name;
} tide_system_info;

// Declaring a name again replaces that system and keeps its position, but a script cannot replace a native system.
// During a step, a declaration takes effect in the next one. `out` may be NULL.
TIDE_API tide_status tide_system_declare(tide_world *world, const tide_system_desc *desc, tide_system *out);
TIDE_API tide_status tide_system_remove(tide_world *world, tide_system system); // TIDE_ABSENT if it is gone
TIDE_API tide_status tide_system_enable(tide_world *world, tide_system system, bool enabled);
// Forgets that a startup system has run, so that it runs again, even if it is first removed and declared anew.
TIDE_API tide_status tide_system_restart(tide_world *world, tide_system system);
TIDE_API tide_system tide_system_find(const tide_world *world, const char *name);
TIDE_API bool tide_system_get(const tide_world *world, tide_system system, tide_system_info *info);

// The system after `system` in the order they run; zero starts and ends the walk.
TIDE_API tide_system tide_system_next(const tide_world *world, tide_system system);

typedef struct tide_placement {
    uint64_t handle; // of a system, an observer or a phase; one that is gone is passed over
    tide_serial place;
} tide_placement;

// These are for code that reloads scripts. tide_serial_next marks the present end of the declaration order.
// tide_rearrange orders each system or observer as if it had been declared at the serial in its `place`. Those with the
// same `place` go in list order, so the list must have all of them. It allocates nothing, and is TIDE_BUSY inside a
// callback or a transaction.
TIDE_API tide_serial tide_serial_next(tide_world *world);
TIDE_API tide_status tide_rearrange(tide_world *world, const tide_placement *list, size_t count);

// The same for the phases in the list. Their order decides whether the systems have one, so call this inside the
// transaction, whose commit then judges the systems.
TIDE_API tide_status tide_rearrange_phases(tide_world *world, const tide_placement *list, size_t count);

// While this is on, bindings time the lines of their systems, which run several times slower for it.
TIDE_API void tide_profile(tide_world *world, bool on);
TIDE_API bool tide_is_profiling(const tide_world *world);

// "startup", "pre_update" and so on; NULL for what is no built-in phase. tide_phase_get names any.
TIDE_API const char *tide_phase_name(tide_phase phase);

// Runs one frame of `dt` seconds. Every system runs whatever the others do; the first error is then returned.
// A startup system that fails is undone, as a transaction is, and runs again once it is replaced.
TIDE_API tide_status tide_step(tide_world *world, double dt);

TIDE_API double tide_time(const tide_world *world);    // the sum of `dt`, this frame's included
TIDE_API uint64_t tide_frame(const tide_world *world); // how many frames, this one included
TIDE_API double tide_dt(const tide_world *world);      // the running system's, or else the last frame's

// Paces TIDE_FIXED_UPDATE: 1/60 s and at most 8 a frame at first. Time beyond that is dropped.
TIDE_API tide_status tide_set_fixed_step(tide_world *world, double seconds, unsigned max_steps);
TIDE_API double tide_fixed_alpha(const tide_world *world); // the fraction of a step left over

TIDE_END_DECLS

#endif
