// The world: a state, the types it is made of, and the code that watches it.
#ifndef TIDE_WORLD_WORLD_H
#define TIDE_WORLD_WORLD_H

#include "query/spans.h"
#include "world/lapses.h"
#include "world/moves.h"

#include "private/direct.h"
#include <tide/entity.h>
#include <tide/event.h>
#include <tide/phase.h>
#include <tide/query.h>
#include <tide/world.h>

// A system's or an observer's position in the declaration order. `serial` is its handle, until tide_rearrange moves it.
typedef struct td_rank {
    uint64_t serial, index;
} td_rank;

static inline int td_rank_compare(td_rank a, td_rank b) {
    if (a.serial != b.serial) return a.serial < b.serial ? -1 : 1;
    return (a.index > b.index) - (a.index < b.index);
}

typedef struct td_observer {
    tide_observer_desc desc;
    tide_observer handle;
    td_rank rank;
    uint64_t removed; // zero, or the world's `serial` as it was removed
    bool scripted;
    bool restores;           // see handover.h
    uint32_t number;         // its index plus one, which is how the links name it
    uint32_t previous, next; // in its type's chain
    uint32_t next_removed;
    struct td_monitor *monitor; // NULL unless it hears of enters or exits, and is then in that chain
    tide_status (*call_match)(void *context, tide_world *world, tide_entity entity); // in place of `desc.call`
    td_sparse beliefs; // a byte for each slot; see monitors.h
    // In place of `desc.call`, for an observer of links.
    tide_status (*call_link)(void *context, tide_world *world, tide_entity source, tide_type_id relation,
                             tide_entity target);
} td_observer;

// The observers of one type, linked in their order. Each end is an index plus one, or zero.
typedef struct td_chain {
    uint32_t first, last;
    uint32_t counts[TIDE_ON_EXIT + 1]; // for each tide_change
} td_chain;

// A change that a host's observer was told of during a transaction.
typedef struct td_heard {
    tide_entity entity;
    tide_entity target; // of a link, or zero
    tide_type_id type;
    tide_change change;
    uint64_t number; // ascends
    td_pool *pool;   // during a rollback, the abandoned pool of a replaced component or link
    uint32_t row;    // its row there, or zero
    bool owns_pool;
} td_heard;

typedef enum td_amending { TD_NOT_AMENDING, TD_WITHDRAWING, TD_RESTORING } td_amending;

typedef TD_ARRAY(struct td_monitor *) td_monitors;
typedef TD_ARRAY(struct td_crossing) td_crossings;

typedef struct td_observers {
    TD_ARRAY(td_observer) all; // in declaration order; a released one leaves a gap that is all zero
    td_lookup by_handle;
    TD_ARRAY(uint8_t) watched;  // by type id, a bit for each tide_change that may have an observer
    TD_ARRAY(td_chain) chains;  // by type id
    TD_ARRAY(uint32_t) called;  // for each change that is being told, the indices of its audience, as a stack
    struct td_removal *removal; // the innermost whose observers are running
    unsigned depth;
    bool overflowed;          // they nested too deep, so the rest of this cascade is cut short
    uint32_t first_removed;   // heads the list of those that are removed but not yet released
    unsigned checkpoints;     // that are open
    TD_ARRAY(td_heard) heard; // since the outermost began
    td_amending amending;
    TD_ARRAY(td_monitors) monitors;        // by type id, those that name it; then `watched` has the bit TIDE_ON_ENTER
    size_t monitor_count, linked_monitors; // the second counts those that name a relation
    td_crossings postponed;                // changes that monitors have yet to hear of
    unsigned catching_up;                  // how many lists of those are being told
    uint64_t visits;                       // the number of the last walk over monitors
    bool forgetful;                        // there was no memory for a belief
    struct td_parting *parting;            // the innermost
    td_lapses lapses;
    struct td_old_value *old;     // the innermost
    struct td_handover *handover; // NULL unless one is under way
} td_observers;

typedef struct td_errors {
    tide_error_fn handler;
    void *handler_context;
    tide_warning_fn warn;
    void *warn_context;
    bool handling;
    bool pending;  // `first` waits for the outermost call to end
    unsigned held; // by calls that are made of other calls
    char first[TD_MESSAGE_SIZE];
} td_errors;

typedef struct td_attachment {
    const void *key;
    void *data;
    void (*release)(void *data);
} td_attachment;

// The queries without a name that have the same terms and were made by the same system. See cursors.c.
typedef struct td_family {
    uint64_t key;
    uint64_t maker; // the serial of the system declaration that made the newest query
    uint32_t count; // how many it has made
} td_family;

typedef struct td_families {
    TD_ARRAY(td_family) all;
    td_lookup by_key;
    td_lookup live_keys; // holds the key of each unnamed query, as often as queries have it
} td_families;

// The system whose turn it is, or zero.
typedef struct td_maker {
    uint64_t serial;
    const char *name;
    uint64_t turn; // no two turns have the same number
} td_maker;

// The calls of tide_defer. One that is being made may call into the world, and what is deferred meanwhile then waits
// only for that inner call.
typedef struct td_deferred_calls {
    TD_ARRAY(tide_deferred) queue;
    size_t taken;   // those before this one belong to outer calls
    unsigned holds; // see tide_deferred_hold
    unsigned depth; // how many are being made
} td_deferred_calls;

struct tide_world {
    td_state state;
    td_registry registry;
    uint64_t state_version; // moves when `state` is replaced
    tide_counters counters;
    bool profiling;

    bool backup_due;   // a transaction is open, and `state` must be copied before it changes
    bool read_only;    // a parallel system, a pure function or an effect is running
    td_atomic refused; // and has tried to change the world
    bool stepping;
    bool ended; // observers have heard of its end
    bool closing;
    bool staging;         // a td_stage is being filled
    bool may_have_events; // of types beyond `readers`
    unsigned busy;        // steps, loops and observers that are running

    struct td_loop *loop; // the innermost
    td_spans spans;       // their spans, as a stack
    tide_query *queries;  // a list of all
    uint64_t query_serial;
    td_families families;
    td_maker maker;
    uint64_t turns; // that systems have had
    td_moves moves;
    tide_commands *buffers; // a list of all
    uint64_t serial;        // the last number given to a system, an observer or a checkpoint, or by tide_serial_next
    td_observers observers;
    TD_ARRAY(tide_entity) hiding;       // those that the prepared change will hide or show; see hiding.h
    struct td_destruction *destruction; // the innermost that is under way; see destroy.c
    TD_ARRAY(uint32_t) readers;         // by type id, how many systems read its events
    TD_ARRAY(td_attachment) attachments;

    struct td_workers *workers;
    struct td_journal *journals; // one for each thread, once a split loop has needed them
    tide_jobs jobs;
    unsigned threads;

    struct td_schedule *schedule; // made by the layer above, when first needed
    void (*free_schedule)(tide_world *world);
    struct td_dormant *dormant;     // NULL while no dropped field has values
    struct td_functions *functions; // NULL until the host declares one
    struct td_backup *transaction;  // NULL unless one is open

    td_deferred_calls deferred;
    td_errors errors;
    td_heap heap;
};

tide_status td_refuse_write(tide_world *world);
tide_status td_backup_take(tide_world *world);

// TIDE_BUSY inside a parallel system.
static inline tide_status td_require_writable(tide_world *world) {
    return TD_UNLIKELY(world->read_only) ? td_refuse_write(world) : TIDE_OK;
}

// Every call that changes the state starts with this.
static inline tide_status td_before_change(tide_world *world) {
    TD_TRY(td_require_writable(world));
    world->counters.changes++;
    return TD_UNLIKELY(world->backup_due) ? td_backup_take(world) : TIDE_OK;
}

// TIDE_BUSY, naming `call`, inside a step, a loop or an observer.
tide_status td_require_idle(tide_world *world, const char *call);

// The struct type with this id. NULL, with a message that calls it a `role` such as "component", if it is none.
const tide_type *td_require_struct(tide_world *world, tide_type_id type, const char *role);

// The record of an entity that can be stored to. NULL, with a message, if it is dead or being destroyed.
td_record *td_require_entity(tide_world *world, tide_entity entity);

// What uses a type besides values and other types, such as "a query"; NULL if nothing does.
const char *td_type_user(const tide_world *world, tide_type_id type);

// Whether a command buffer has a command for the type.
bool td_commands_hold(const tide_world *world, tide_type_id type);

// If a callback failed without leaving a message, as the heap's `failures` shows, this replaces the stale message.
void td_explain_status(tide_world *world, tide_status status, uint64_t failures);

// Calls a user's `release`, if there is one, as a callback: it cannot step, restore or free the world.
void td_call_release(tide_world *world, void (*release)(void *context), void *context);

// Sends the current message to the error handler, or keeps it for td_take_error if it is the first.
void td_report_error(tide_world *world);

// TIDE_FAILED with the kept error, if there is one and no observer or step is still running. It ends with
// td_finish_call.
tide_status td_take_error(tide_world *world);

// For a call that failed with `status` after observers ran: drops the error that td_take_error would give.
tide_status td_take_error_after(tide_world *world, tide_status status);

tide_status td_deferred_run(tide_world *world, tide_status status);

// Makes the deferred calls, if this is the outermost call, and returns `status` or else their first error. They may
// replace the state. So a caller that has more to do afterwards goes between tide_deferred_hold and its release.
static inline tide_status td_finish_call(tide_world *world, tide_status status) {
    return TD_UNLIKELY(world->deferred.queue.count > world->deferred.taken) ? td_deferred_run(world, status) : status;
}

// Releases the deferred calls after the first `kept`, without making them.
void td_deferred_drop(tide_world *world, size_t kept);

#endif
